//! Made-up outcomes for the delivery room's jobs. A plan still has to pass the real checks.

use std::collections::BTreeMap;

use fastrand::Rng;
use pactroom::kernel::card::Stored;
use pactroom::kernel::digest::Digest;
use pactroom::kernel::ids::CommitId;
use pactroom::kernel::kind::Setback;
use pactroom::rooms::delivery::evidence::{Candidate, Change, Packet, Sample, TestRun};
use pactroom::rooms::delivery::job::{Assignment, Built, Casefile, Outcome, Step};
use pactroom::rooms::delivery::results::Plan;
use pactroom::rooms::delivery::task::PackageRequest;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::model::{Lesson, Model};
use crate::simulation::{one_in, pick};
use crate::support::answers;

const FILE: Stored = Stored { digest: Digest([0; 32]), size: 1 };

type Made = (Result<Outcome, Setback>, Option<Lesson>);

pub fn outcome(rng: &mut Rng, assignment: Assignment, model: &Model, goes_well: bool) -> Made {
    let (step, case) = match assignment {
        Assignment::Step(step, case) => (step, case),
        Assignment::Facilitate { .. } => {
            return (Ok(Outcome::Facilitated(usual("facilitator"), vec![])), None);
        }
        Assignment::Receipt(..) => return (Ok(Outcome::Receipt(vec![], String::new())), None),
        Assignment::CheckPush(..) => return (Ok(Outcome::PushChecked(rng.bool())), None),
        Assignment::MoveRefs { .. } => return (Ok(Outcome::Done), None),
    };
    let is_bad = !goes_well && one_in(rng, 4);
    let hash = case.task.offer().map(|offer| offer.digest().short()).unwrap_or_default();
    let commit =
        case.task.work.candidate.as_ref().map(|made| made.commit.short()).unwrap_or_default();
    let tried = (hash, commit.into(), model.settings.tests);
    let (outcome, lesson) = match step {
        Step::Plan { .. } => return plan(rng, &case, model, is_bad),
        Step::Baseline => (Outcome::Done, None),
        Step::Build { .. } => {
            let (result, lesson) = if is_bad { stopped(rng, &case) } else { built(rng, &case) };
            (Outcome::Built { summary: String::new(), result }, lesson)
        }
        Step::Merge { .. } if is_bad => (Outcome::Merged(None), None),
        Step::Merge { .. } => {
            let unchanged = case
                .task
                .work
                .candidate
                .clone()
                .filter(|old| old.base == base(&case) && rng.bool());
            let (candidate, lesson) =
                unchanged.map_or_else(|| candidate(rng, &case), |old| (old, None));
            (Outcome::Merged(Some(candidate.into())), lesson)
        }
        Step::Test { .. } => {
            // Half the time the builder cites no test, and says why none can exist.
            let tests = Vec::from_iter(rng.bool().then(|| format!("test_{}", rng.u8(..3))));
            let cited = BTreeMap::from([(get_requirement_id(&case), tests)]);
            let run = TestRun {
                cited: cited.clone(),
                problems: Vec::from_iter(is_bad.then(|| "It fails.".into())),
                ..TestRun::default()
            };
            (Outcome::Tested(run.into()), (!is_bad).then_some(Lesson::Passed(tried, cited)))
        }
        Step::Review { .. } if is_bad => {
            (Outcome::Reviewed(read(answers::request_changes("No."))), None)
        }
        Step::Review { .. } => {
            (Outcome::Reviewed(usual("reviewer")), Some(Lesson::Approved(tried)))
        }
        Step::Prepare { .. } => (
            Outcome::Prepared(Packet {
                handover: usual("steward"),
                page: FILE,
                zip: None,
                base_moved: false,
            }),
            None,
        ),
        Step::Publish { .. } => (Outcome::Published(None), None),
    };
    (Ok(outcome), lesson)
}

fn plan(rng: &mut Rng, case: &Casefile, model: &Model, is_bad: bool) -> Made {
    let mut answer = answers::plan(&[answers::requirement(
        &get_requirement_id(case),
        pick(rng, &["This.", "That."]),
    )]);
    if let Some(old) = rng.choice(&case.agreements).filter(|_| rng.bool()) {
        answer["replaces"] = json!([{"task": old.task, "requirement": old.requirement}]);
    }
    if is_bad {
        let owner = pick(rng, &["client", "client", "legal", "builder"]);
        answer["open_decisions"] =
            json!([{"id": "D1", "question": "Which?", "owners": [owner], "options": ["A"]}]);
    }
    let seats = model.settings.seats.keys().map(|seat| (*seat).into()).collect();
    match read::<Plan>(answer).into_brief(&case.task, &seats, &case.agreements) {
        Ok(brief) => {
            let decision =
                brief.open_decisions.first().map(|open| open.id.clone()).unwrap_or_default();
            let lesson = Lesson::Planned {
                task: case.task.id.0.clone(),
                decision,
                brief: read(json!(brief)),
            };
            (Ok(Outcome::Planned(brief)), Some(lesson))
        }
        Err(faults) => (Err(Setback::Failed(faults.join(" "))), None),
    }
}

/// Each brief has one requirement, which keeps its id.
fn get_requirement_id(case: &Casefile) -> String {
    let last =
        case.task.briefs.last().map(|offer| offer.content().brief.requirements[0].id.clone());
    last.unwrap_or_else(|| format!("R{}", case.task.next_requirement()))
}

fn built(rng: &mut Rng, case: &Casefile) -> (Built, Option<Lesson>) {
    let (candidate, lesson) = candidate(rng, case);
    (Built::Candidate(candidate.into()), lesson)
}

fn stopped(rng: &mut Rng, case: &Casefile) -> (Built, Option<Lesson>) {
    let so_far = commit(rng);
    match rng.u32(..3) {
        0 => (Built::Rejected("It holds a secret.".into()), None),
        1 => (Built::Blocked { so_far, question: "Which?".into() }, None),
        _ => {
            let request =
                PackageRequest { manifests: commit(rng), diff: "+x".into(), why: "For x.".into() };
            let lesson = Lesson::AskedForPackages {
                task: case.task.id.0.clone(),
                hash: request.digest().short(),
            };
            (Built::NeedsPackages { so_far, request }, Some(lesson))
        }
    }
}

fn candidate(rng: &mut Rng, case: &Casefile) -> (Candidate, Option<Lesson>) {
    let (commit, base) = (commit(rng), base(case));
    let lesson = Lesson::Made { commit: commit.short().into(), base: base.short().into() };
    let change =
        Change { files: Sample::default(), added: 1, removed: 0, patch: FILE, ignored: vec![] };
    (Candidate::new(commit, base, change, Vec::new()), Some(lesson))
}

fn base(case: &Casefile) -> CommitId {
    case.head.clone().unwrap_or(CommitId("0".repeat(40)))
}

fn commit(rng: &mut Rng) -> CommitId {
    CommitId((0..40).map(|_| rng.digit(16)).collect())
}

fn usual<T: DeserializeOwned>(role: &str) -> T {
    read(answers::usual(role, "").unwrap().answer)
}

fn read<T: DeserializeOwned>(answer: Value) -> T {
    serde_json::from_value(answer).unwrap()
}
