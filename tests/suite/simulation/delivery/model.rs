//! What the people have really agreed to, worked out without the kernel.

use std::collections::{BTreeMap, BTreeSet};

use pactroom::kernel::record::Row;
use pactroom::rooms::delivery::job::Step;
use pactroom::rooms::delivery::task::Detail;

use super::agreements::{Agreements, ShownBrief};
use super::{LEAD, names};
use crate::simulation::Move;

#[derive(Clone)]
pub struct Settings {
    pub seats: BTreeMap<&'static str, Vec<u64>>,
    pub publisher: u64,
    pub has_repo: bool,
    pub tests: u32,
}

/// A brief's hash, a commit, and the test settings.
type Tried = (String, String, u32);

#[derive(Clone, Default)]
pub struct Task {
    /// Who has sent a confirmation of which hash.
    confirmations: BTreeSet<(u64, String)>,
    pub objectors: BTreeSet<u64>,
    /// The hash that those objections are to.
    objected_to: String,
    /// Hashes that the lead has changed or cancelled.
    dead: BTreeSet<String>,
    accepted: Option<(String, String)>,
    publisher: Option<u64>,
    pub decision: String,
    pub packages: String,
}

pub enum Lesson {
    Planned {
        task: String,
        decision: String,
        brief: ShownBrief,
    },
    AskedForPackages {
        task: String,
        hash: String,
    },
    Made {
        commit: String,
        base: String,
    },
    /// With the tests that were cited for each requirement.
    Passed(Tried, BTreeMap<String, Vec<String>>),
    Approved(Tried),
}

#[derive(Clone)]
pub struct Model {
    pub agreements: Agreements,
    pub settings: Settings,
    pub acceptances: usize,
    tasks: BTreeMap<String, Task>,
    bases: BTreeMap<String, String>,
    head: Option<String>,
    passed: BTreeMap<Tried, BTreeMap<String, Vec<String>>>,
    approved: BTreeSet<Tried>,
}

impl Model {
    pub fn new(settings: Settings) -> Self {
        let (tasks, bases, passed, approved) = Default::default();
        Self {
            agreements: Agreements::default(),
            settings,
            acceptances: 0,
            tasks,
            bases,
            head: None,
            passed,
            approved,
        }
    }

    pub fn task(&self, id: &str) -> Task {
        self.tasks.get(id).cloned().unwrap_or_default()
    }

    pub fn seat_of(&self, person: u64) -> Option<&'static str> {
        self.settings
            .seats
            .iter()
            .find(|(_, holders)| holders.contains(&person))
            .map(|(seat, _)| *seat)
    }

    pub fn reconfigure(&mut self, settings: Settings, rows: &[Row<Detail>]) {
        let reissues = !settings.seats.keys().eq(self.settings.seats.keys());
        self.settings = settings;
        let seated: Vec<u64> = self.settings.seats.values().flatten().copied().collect();
        for row in rows.iter().filter(|row| row.open) {
            let task = self.tasks.entry(row.id.0.clone()).or_default();
            task.confirmations.retain(|(person, _)| seated.contains(person));
            if reissues {
                task.supersede(names(row).0);
            }
        }
    }

    pub fn heard(&mut self, sent: &Move, before: &[Row<Detail>], after: &[Row<Detail>]) {
        let id = sent.word(if sent.word(0) == "take" { 2 } else { 1 });
        let find = |rows: &[Row<Detail>]| rows.iter().find(|row| row.id.0 == id).cloned();
        let (Some(row), Some(now)) = (find(before), find(after)) else { return };
        let ((hash, commit), seat) = (names(&row), self.seat_of(sent.person));
        let is_current = sent.about.is_none_or(|shown| shown == row.revision);
        let (is_lead, mut task) = (sent.person == LEAD && is_current, self.task(id));
        if task.objected_to != hash {
            (task.objectors, task.objected_to) = (BTreeSet::new(), hash.clone());
        }
        match sent.word(0) {
            "confirm" if seat.is_some() && row.open && sent.word(2) == row.revision.to_string() => {
                task.confirmations.insert((sent.person, sent.word(3).into()));
                if sent.word(3) == hash && row.phase != "awaiting_decision" {
                    task.objectors.remove(&sent.person);
                }
            }
            "object" if seat.is_some() && row.open && row.hash.is_some() && is_current => {
                task.confirmations.retain(|(person, _)| self.seat_of(*person) != seat);
                task.objectors.insert(sent.person);
            }
            "change" if is_lead && now.phase == "planning" => task.supersede(hash),
            "cancel" if is_lead && row.open => task.supersede(hash),
            "accept" if now.phase == "accepted" && row.phase != "accepted" => {
                assert!(
                    is_lead && (sent.word(3), sent.word(4)) == (&hash, &commit),
                    "accepted on other words"
                );
                self.require_signatures(&row);
                assert!(
                    self.approved.contains(&self.tried(&row)),
                    "accepted without its own review"
                );
                if !self.settings.has_repo {
                    let lost = self
                        .head
                        .replace(commit.clone())
                        .is_some_and(|head| head != self.bases[&commit]);
                    assert!(!lost, "the head moved to a commit that lacks accepted work");
                }
                self.agreements.note_acceptance(id, &hash, &self.passed[&self.tried(&row)]);
                task.accepted = Some((hash, commit));
                self.acceptances += 1;
            }
            "publish"
                if sent.person == self.settings.publisher
                    && task
                        .accepted
                        .as_ref()
                        .is_some_and(|accepted| accepted.1 == sent.word(2)) =>
            {
                task.publisher = Some(sent.person);
            }
            _ => {}
        }
        if now.hash != row.hash {
            task.objectors.clear();
        }
        self.tasks.insert(id.into(), task);
    }

    pub fn may_run(&self, step: &Step, is_signed: bool, row: &Row<Detail>) {
        assert_eq!(is_signed, !matches!(step, Step::Plan { .. } | Step::Baseline), "{step:?}");
        match step {
            Step::Plan { .. } | Step::Baseline => assert!(row.open),
            Step::Build { .. } | Step::Merge { .. } | Step::Test { .. } => {
                self.require_signatures(row)
            }
            Step::Review { .. } | Step::Prepare { .. } => {
                self.require_signatures(row);
                assert!(
                    self.passed.contains_key(&self.tried(row)),
                    "{step:?} without passing tests"
                );
            }
            Step::Publish { commit, .. } => {
                let task = self.task(&row.id.0);
                let (hash, accepted) = task.accepted.expect("an acceptance");
                assert!(accepted == commit.short() && task.publisher.is_some());
                let is_current = hash == names(row).0 && !task.dead.contains(&hash);
                assert!(row.phase == "cancelled" || (row.phase == "accepted" && is_current));
            }
        }
    }

    pub fn void_confirmations(&mut self, rows: &[Row<Detail>]) {
        for row in rows.iter().filter(|row| row.open) {
            self.tasks.entry(row.id.0.clone()).or_default().confirmations.clear();
        }
    }

    pub fn learn(&mut self, lesson: Lesson) {
        match lesson {
            Lesson::Planned { task, decision, brief } => {
                self.agreements.note_brief(&task, brief);
                self.tasks.entry(task).or_default().decision = decision
            }
            Lesson::AskedForPackages { task, hash } => {
                self.tasks.entry(task).or_default().packages = hash
            }
            Lesson::Made { commit, base } => drop(self.bases.insert(commit, base)),
            Lesson::Passed(tried, cited) => drop(self.passed.insert(tried, cited)),
            Lesson::Approved(tried) => drop(self.approved.insert(tried)),
        }
    }

    pub fn check(&self, row: &Row<Detail>) {
        match row.phase.as_str() {
            "accepted" => assert_eq!(
                self.task(&row.id.0).accepted,
                Some(names(row)),
                "nobody accepted {}",
                row.id
            ),
            "awaiting_acceptance" => {
                assert!(self.approved.contains(&self.tried(row)), "offered unreviewed")
            }
            "building" | "testing" | "reviewing" | "preparing" => self.require_signatures(row),
            _ => {}
        }
    }

    pub fn tried(&self, row: &Row<Detail>) -> Tried {
        let (hash, commit) = names(row);
        (hash, commit, self.settings.tests)
    }

    fn require_signatures(&self, row: &Row<Detail>) {
        let (task, hash, id) = (self.task(&row.id.0), names(row).0, &row.id);
        assert!(!task.dead.contains(&hash), "{id} goes on under a superseded brief");
        assert!(
            task.objectors.is_empty() || task.objected_to != hash,
            "{id} goes on over an objection"
        );
        for (seat, holders) in &self.settings.seats {
            let has_signed = |holder: &u64| task.confirmations.contains(&(*holder, hash.clone()));
            assert!(holders.iter().any(has_signed), "{id} goes on without {seat}");
        }
    }
}

impl Task {
    fn supersede(&mut self, hash: String) {
        self.dead.insert(hash);
        self.objectors.clear();
    }
}
