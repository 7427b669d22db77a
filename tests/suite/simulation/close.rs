//! A close room's people and jobs, and what its reviewers have really decided.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use pactroom::kernel::card::Stored;
use pactroom::kernel::digest::Digest;
use pactroom::kernel::ids::{ChannelId, UserId};
use pactroom::kernel::input::{Media, Upload};
use pactroom::kernel::record::Row;
use pactroom::rooms::close::Close;
use pactroom::rooms::close::case::{Case, Detail};
use pactroom::rooms::close::controls::Thresholds;
use pactroom::rooms::close::job::{Assignment, Outcome};
use pactroom::rooms::close::results::{Advice, Recommendation};
use pactroom::work::close::package::{self, Headings};
use serde_json::json;

use super::{Move, Returned, Rows, World, one_in, pick};

const PREPARER: u64 = 3;
/// Against a forecast of 100: clean, moderate, material, more material, and absent.
const ACTUALS: [&str; 5] = ["100", "107", "120", "130", ""];

#[derive(Clone)]
pub struct Finance {
    reviewers: Vec<u64>,
    /// Who has decided each case, and on which hash.
    decided: BTreeMap<String, (u64, Option<Digest>)>,
    /// Who has supplied something to which case.
    suppliers: BTreeSet<(String, u64)>,
    has_evidence: BTreeSet<String>,
    approvals: usize,
}

impl World for Finance {
    type Kind = Close;
    type Lesson = ();
    const WITHDRAWING: &[&str] = &["return", "reject"];

    fn new(_: &mut Rng) -> Self {
        let (decided, suppliers, has_evidence) = Default::default();
        Self { reviewers: vec![1, 2], decided, suppliers, has_evidence, approvals: 0 }
    }

    fn rules(&self) -> Close {
        Close {
            name: "simulated".into(),
            team: ChannelId(1),
            entities: BTreeMap::new(),
            reviewers: serde_json::from_value(json!({"reviewer": self.reviewers})).unwrap(),
            preparers: vec![UserId(PREPARER)],
            thresholds: Thresholds::default(),
            two_person: true,
        }
    }

    fn reconfigure(&mut self, rng: &mut Rng, _: &Rows<Self>) {
        self.reviewers = pick(rng, &[vec![1], vec![2], vec![1, 2]]);
    }

    fn people(&self) -> Vec<u64> {
        vec![1, 2, PREPARER, 9]
    }

    fn any_move(&self, rng: &mut Rng, rows: &Rows<Self>) -> Move {
        let person = pick(rng, &self.people());
        if rows.is_empty() || one_in(rng, 4) {
            // The file's size says which of the possible files it is.
            let stored = Stored { digest: Digest([0; 32]), size: rng.u64(..625) };
            let file =
                Upload { name: "close.csv".into(), media: Media::Text, stored, picture: None };
            return Move { uploads: vec![file], ..Move::by(person, "check 2026-10") };
        }
        let row = pick(rng, rows);
        let (id, named) = (&row.id, named(&row));
        let lines = [
            format!("approve {named}"),
            format!("reject {named} Wrong"),
            format!("comment {id} Because"),
            format!("waive {id} Lost"),
            format!("return {id} Look again"),
            format!("close {id} Done"),
            format!("retry {id}"),
            format!("ask {id} Approve it"),
            format!("export {id}"),
            format!("apply P{}", rng.u32(1..8)),
        ];
        Move::by(person, pick(rng, &lines))
    }

    fn helpful_move(&self, row: &Row<Detail>) -> Option<Move> {
        let (id, person) = (&row.id, row.waiting_on_people.first()?.0);
        let may_approve = !self.suppliers.contains(&(id.0.clone(), person));
        let line = match row.phase.as_str() {
            "awaiting_evidence" if person == PREPARER => format!("evidence {id} Invoice 7"),
            "awaiting_decision" if may_approve => format!("approve {}", named(row)),
            "awaiting_decision" | "awaiting_evidence" => format!("reject {} No", named(row)),
            "blocked" => format!("retry {id}"),
            _ => format!("close {id}"),
        };
        Some(Move::by(person, line))
    }

    fn make_withdrawal(&self, rng: &mut Rng, row: &Row<Detail>) -> Move {
        Move::by(pick(rng, &self.reviewers), format!("return {} Look again", row.id))
    }

    fn note_restore(&mut self, _: &Rows<Self>) {
        self.decided.clear();
    }

    fn heard(&mut self, sent: &Move, before: &Rows<Self>, after: &Rows<Self>) {
        let find = |rows: &Rows<Self>| rows.iter().find(|row| row.id.0 == sent.word(1)).cloned();
        let (Some(row), Some(now)) = (find(before), find(after)) else { return };
        let (id, verb, is_reviewer) =
            (row.id.0.clone(), sent.word(0), self.reviewers.contains(&sent.person));
        if now.revision != row.revision && ["comment", "evidence"].contains(&verb) {
            self.suppliers.insert((id.clone(), sent.person));
        }
        if now.revision != row.revision && (verb == "evidence" || (verb == "waive" && is_reviewer))
        {
            self.has_evidence.insert(id.clone());
        }
        if verb == "return" && is_reviewer && sent.about.is_none_or(|shown| shown == row.revision) {
            self.decided.remove(&id);
        }
        match now.phase.as_str() {
            phase if phase == row.phase => {}
            "approved" | "rejected" => {
                let names_it = sent.line.starts_with(&format!("{verb} {}", named(&row)));
                assert!(
                    is_reviewer && names_it && now.phase.starts_with(verb),
                    "{id} was decided on other words"
                );
                self.decided.insert(id.clone(), (sent.person, row.hash));
            }
            "closed" => assert!(is_reviewer && verb == "close"),
            _ => {}
        }
        if now.phase == "approved" && row.phase != "approved" {
            let is_material = row.detail.controls.iter().any(|control| control.code() == "C01");
            assert!(
                !is_material || self.has_evidence.contains(&id),
                "{id} was approved without evidence"
            );
            assert!(
                !self.suppliers.contains(&(id, sent.person)),
                "someone approved their own work"
            );
            self.approvals += 1;
        }
    }

    fn dispatched(
        &mut self,
        rng: &mut Rng,
        (assignment, is_signed): (Assignment, bool),
        _: &Rows<Self>,
        goes_well: bool,
    ) -> (Returned<Self>, ()) {
        assert!(!is_signed, "an agent may write");
        let outcome = match assignment {
            Assignment::Read(submission, known) => {
                let (file, thresholds) = (file(submission.file.stored.size), Thresholds::default());
                let checked = package::check(
                    file.as_bytes(),
                    &Headings::default(),
                    &thresholds,
                    Some(submission.period),
                );
                let package =
                    checked.and_then(|checked| checked.into_package(known, &Default::default()));
                Outcome::Read(package.map_err(|why| why.to_string()))
            }
            Assignment::Investigate(cases) => {
                let answered = cases.iter().filter(|_| goes_well || !one_in(rng, 4));
                let recommendations =
                    answered.map(|case| (case.id.clone(), advice(case))).collect();
                Outcome::Investigated { recommendations, fault: "Two invalid answers.".into() }
            }
            Assignment::Summarise(_) | Assignment::Answer(..) => Outcome::Said("Approved.".into()),
            Assignment::Export(_) => Outcome::Exported(Vec::new()),
        };
        (Ok(outcome), ())
    }

    fn applied(&mut self, (): ()) {}

    fn check(&self, rows: &Rows<Self>) {
        for row in rows.iter().filter(|row| ["approved", "rejected"].contains(&&*row.phase)) {
            let stands =
                |(person, hash): &(u64, _)| self.reviewers.contains(person) && *hash == row.hash;
            assert!(
                self.decided.get(&row.id.0).is_some_and(stands),
                "no reviewer decided {} as it is",
                row.id
            );
        }
    }

    fn achievements(&self) -> usize {
        self.approvals
    }
}

fn named(row: &Row<Detail>) -> String {
    format!("{} {} {}", row.id, row.revision, row.hash.unwrap().short())
}

fn file(number: u64) -> String {
    let actuals = (0..4).map(|row| (row, ACTUALS[(number / 5u64.pow(row) % 5) as usize]));
    let rows = actuals.filter(|(_, actual)| !actual.is_empty());
    let rows = rows
        .map(|(row, actual)| format!("EX-{row},2026-10,E{},C,A{row},{actual},100,EUR,\n", row % 2));
    "record_id,period,entity,cost_centre,account,actual,forecast,currency,commentary\n".to_owned()
        + &rows.collect::<String>()
}

fn advice(case: &Case) -> Recommendation {
    let recommendation = if case.lacks_evidence() { Advice::NeedEvidence } else { Advice::Approve };
    Recommendation {
        recommendation,
        reasoning: "So it seems.".into(),
        needs: vec!["A bill".into()],
    }
}
