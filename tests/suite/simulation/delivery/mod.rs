//! A delivery room's people and jobs.

mod agreements;
mod jobs;
mod model;

use fastrand::Rng;
use pactroom::kernel::digest::Digest;
use pactroom::kernel::ids::{ChannelId, UserId};
use pactroom::kernel::record::Row;
use pactroom::rooms::delivery::Delivery;
use pactroom::rooms::delivery::brief::Source;
use pactroom::rooms::delivery::job::Assignment;
use pactroom::rooms::delivery::task::Detail;
use serde_json::json;

use self::model::{Lesson, Model, Settings};
use super::{Move, Returned, Rows, World, one_in, pick};

const LEAD: u64 = 1;
const MOST_TASKS: usize = 4;

#[derive(Clone)]
pub struct Studio {
    model: Model,
}

impl World for Studio {
    type Kind = Delivery;
    type Lesson = Option<Lesson>;
    const WITHDRAWING: &[&str] = &["object", "change", "rework", "cancel"];

    fn new(rng: &mut Rng) -> Self {
        let seats = [("client", vec![2]), ("operations", vec![3, 4])].into();
        Self {
            model: Model::new(Settings { seats, publisher: LEAD, has_repo: rng.bool(), tests: 0 }),
        }
    }

    fn rules(&self) -> Delivery {
        let Settings { seats, publisher, has_repo, tests } = &self.model.settings;
        Delivery {
            name: "simulated".into(),
            team: ChannelId(1),
            engine: ChannelId(2),
            leads: vec![UserId(LEAD)],
            publishers: vec![UserId(*publisher)],
            seats: serde_json::from_value(json!(seats)).unwrap(),
            source: has_repo
                .then(|| Source { repository: "/srv/project".into(), branch: "main".into() }),
            test_settings: Digest::of(tests),
        }
    }

    fn reconfigure(&mut self, rng: &mut Rng, rows: &Rows<Self>) {
        let mut settings = self.model.settings.clone();
        match rng.u32(..7) {
            0 | 1 => drop(
                settings.seats.insert("operations", pick(rng, &[vec![3], vec![4], vec![3, 4]])),
            ),
            2 if settings.seats.remove("legal").is_none() => {
                drop(settings.seats.insert("legal", vec![5]))
            }
            2 => {}
            3..6 => settings.tests = rng.u32(..3),
            _ => settings.publisher = pick(rng, &[LEAD, 2]),
        }
        self.model.reconfigure(settings, rows);
    }

    fn people(&self) -> Vec<u64> {
        vec![LEAD, LEAD, LEAD, 2, 3, 4, 5, 9]
    }

    fn any_move(&self, rng: &mut Rng, rows: &Rows<Self>) -> Move {
        let person = pick(rng, &self.people());
        if rows.len() < 2 || (rows.len() < MOST_TASKS && one_in(rng, 4)) {
            return Move::by(if rows.len() < 2 { LEAD } else { person }, "start Something");
        }
        if one_in(rng, 4) {
            return Move::by(2, format!("request Feature {}", rng.u32(..)));
        }
        // Now and then a command names another task's hash or commit.
        let row = pick(rng, rows);
        let named = if one_in(rng, 4) { pick(rng, rows) } else { row.clone() };
        let (id, revision, (hash, commit)) = (&row.id, row.revision, names(&named));
        let lines = [
            format!("confirm {id} {revision} {hash}"),
            format!("accept {id} {revision} {} {commit}", names(&row).0),
            format!("publish {id} {commit}"),
            format!("object {id} No"),
            format!("object {id} No"),
            format!("change {id} Otherwise"),
            format!("rework {id} Again"),
            format!("rework {id} Again"),
            format!("retry {id}"),
            format!("refresh {id}"),
            format!("cancel {id}"),
            format!("status {id}"),
            "ask What now?".into(),
        ];
        let line = pick(rng, &lines);
        let is_for_a_seat = line.starts_with("object") || line.starts_with("confirm");
        let fitting = if is_for_a_seat { rng.u64(2..=4) } else { LEAD };
        Move::by(if one_in(rng, 3) { person } else { fitting }, line)
    }

    fn helpful_move(&self, row: &Row<Detail>) -> Option<Move> {
        let (id, revision, (hash, commit)) = (&row.id, row.revision, names(row));
        let (person, task) = (row.waiting_on_people.first()?.0, self.model.task(&id.0));
        Some(match row.phase.as_str() {
            "awaiting_decision" => Move::by(person, format!("decide {id} {} Yes", task.decision)),
            "awaiting_confirmation" => match task.objectors.first() {
                Some(gone) if self.model.seat_of(*gone).is_none() => {
                    Move::by(LEAD, format!("change {id} Anew"))
                }
                objector => Move::by(
                    *objector.unwrap_or(&person),
                    format!("confirm {id} {revision} {hash}"),
                ),
            },
            "awaiting_permission" => Move::by(person, format!("allow {id} {}", task.packages)),
            "awaiting_acceptance" => {
                Move::by(person, format!("accept {id} {revision} {hash} {commit}"))
            }
            _ => Move::by(person, format!("retry {id}")),
        })
    }

    fn make_withdrawal(&self, rng: &mut Rng, row: &Row<Detail>) -> Move {
        Move::by(rng.u64(2..=4), format!("object {} No", row.id))
    }

    fn note_restore(&mut self, rows: &Rows<Self>) {
        self.model.void_confirmations(rows);
    }

    fn heard(&mut self, sent: &Move, before: &Rows<Self>, after: &Rows<Self>) {
        let started = after.iter().find(|row| before.iter().all(|old| old.id != row.id));
        if let Some((task, card)) = started.zip(sent.card.as_ref()) {
            assert_eq!(task.title, card.quote, "a Start button started another request");
        }
        self.model.heard(sent, before, after);
    }

    fn dispatched(
        &mut self,
        rng: &mut Rng,
        (assignment, is_signed): (Assignment, bool),
        rows: &Rows<Self>,
        goes_well: bool,
    ) -> (Returned<Self>, Option<Lesson>) {
        if let Assignment::Step(step, case) = &assignment {
            let row = rows.iter().find(|row| row.id == case.task.id).unwrap();
            self.model.may_run(step, is_signed, row);
            self.model.agreements.check_job_input(step, &case.agreements);
        }
        jobs::outcome(rng, assignment, &self.model, goes_well)
    }

    fn applied(&mut self, lesson: Option<Lesson>) {
        lesson.into_iter().for_each(|lesson| self.model.learn(lesson));
    }

    fn check(&self, rows: &Rows<Self>) {
        rows.iter().for_each(|row| self.model.check(row));
    }

    fn achievements(&self) -> usize {
        self.model.acceptances
    }
}

/// The row's hash and commit, as people would type them.
fn names(row: &Row<Detail>) -> (String, String) {
    let commit = row.detail.commit.as_ref().map_or("00000000", |commit| commit.short());
    (row.hash.map_or("00000000".into(), |hash| hash.short()), commit.into())
}
