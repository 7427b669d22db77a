//! What a job's end does to its task. Nothing here can sign, accept or publish.

use serde_json::json;

use crate::kernel::digest::Digest;
use crate::kernel::hold::{self, Hold};
use crate::kernel::kind::Setback;
use crate::kernel::record::Fact;
use crate::kernel::text::excerpt;
use crate::kernel::turn::Ruling;
use crate::kernel::voice;
use crate::rooms::delivery::evidence::{Candidate, Keyed, TestRun};
use crate::rooms::delivery::job::{Built, Job, Outcome, Step};
use crate::rooms::delivery::results::{Review, Verdict};
use crate::rooms::delivery::task::{MOST_REPAIRS, Task};
use crate::rooms::delivery::wording::{engine_thread, figures, notices};
use crate::rooms::delivery::{Delivery, Turn};

impl Delivery {
    pub(in crate::rooms::delivery) fn take_outcome(
        &self,
        turn: &mut Turn,
        job: &Job,
        outcome: &Outcome,
    ) -> Ruling {
        match (job, outcome) {
            (Job::Step(id, step), _) => self.edit(turn, id, |turn, task| {
                if let Some(card) = engine_thread::result(outcome) {
                    turn.post(engine_thread::letter(self, task, card));
                }
                self.advance(turn, task, step, outcome);
                Ok(())
            }),
            (Job::Facilitate(question), Outcome::Facilitated(answer, cited)) => {
                self.facilitated(turn, question, answer, cited)
            }
            (Job::CheckPush(id, commit), Outcome::PushChecked(was_pushed)) => {
                self.record_stopped_push(turn, (id, commit), Ok(*was_pushed))
            }
            (Job::Receipt(id, revision, _), Outcome::Receipt(files, ledger_hash)) => {
                self.tell_team(
                    turn,
                    voice::receipt(format!("{id} {revision}"), ledger_hash, files.clone()),
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn advance(&self, turn: &mut Turn, task: &mut Task, step: &Step, outcome: &Outcome) {
        if *step == Step::Baseline {
            task.work.baseline_done = true;
            return;
        }
        task.pauses = 0;
        match (step, outcome) {
            // A seat that it names went while it was drafted, so the planner goes in again.
            (_, Outcome::Planned(brief)) if !self.has_owners_of(brief) => {}
            (_, Outcome::Planned(brief)) => self.issue(turn, task, brief.clone(), "was drafted."),
            (_, Outcome::Built { result, .. }) => self.built(turn, task, result),
            (_, Outcome::Merged(merged)) => self.merged(turn, task, merged.as_deref()),
            (Step::Test { evidence, .. }, Outcome::Tested(run)) => {
                tested(turn, task, *evidence, run)
            }
            (Step::Review { evidence, .. }, Outcome::Reviewed(review)) => {
                reviewed(turn, task, *evidence, review);
            }
            (Step::Prepare { evidence, .. }, Outcome::Prepared(packet)) => {
                turn.record(&task.id, Fact::new("offer", "The commit was offered to the lead."));
                if let Some(candidate) = &mut task.work.candidate {
                    candidate.packet = Some(Keyed { key: *evidence, value: packet.clone() });
                }
            }
            (Step::Publish { commit, .. }, Outcome::Published(pull_request)) => {
                let story = format!("Commit {} was pushed to pact/{}.", commit.short(), task.id);
                let detail = json!({"commit": commit, "pull_request": pull_request});
                turn.record(&task.id, Fact::new("publication", story).with(detail));
                self.tell_team(turn, notices::published(task, commit, pull_request.as_deref()));
                task.publishing = None;
            }
            _ => block(turn, task, "A job gave an answer of the wrong kind.", Vec::new()),
        }
    }

    fn built(&self, turn: &mut Turn, task: &mut Task, built: &Built) {
        let packages = &mut task.work.packages;
        packages.installed = packages.allowed.take().or(packages.installed.take());
        match built {
            Built::Candidate(candidate) => nominate(turn, task, candidate, "The builder made"),
            Built::Rejected(why) => {
                turn.record(&task.id, Fact::new("rejection", why));
                send_back(turn, task, vec![why.clone()]);
            }
            Built::Blocked { so_far, question } => {
                task.work.latest = Some(so_far.clone());
                block(turn, task, "The builder has a question.", vec![question.clone()]);
            }
            Built::NeedsPackages { so_far, request } => {
                turn.record(&task.id, Fact::new("packages", "The builder asked for packages."));
                task.work.latest = Some(so_far.clone());
                task.work.packages.asked = Some(request.clone());
            }
        }
    }

    fn merged(&self, turn: &mut Turn, task: &mut Task, merged: Option<&Candidate>) {
        let same =
            |old: &Candidate, new: &Candidate| old.commit == new.commit && old.base == new.base;
        match (merged, &task.work.candidate) {
            (Some(new), Some(old)) if same(old, new) => {
                task.work.next = None;
                self.tell_team(turn, notices::up_to_date(task));
            }
            (Some(new), _) => nominate(turn, task, new, "Merging made"),
            (None, _) => {
                let story = "Merging gave conflicts, which went to the builder.";
                turn.record(&task.id, Fact::new("conflict", story));
                task.order_build(Vec::new());
            }
        }
    }

    pub(in crate::rooms::delivery) fn take_setback(
        &self,
        turn: &mut Turn,
        job: &Job,
        setback: &Setback,
    ) -> Ruling {
        match job {
            Job::Step(id, step) => self.edit(turn, id, |turn, task| {
                self.hold_up(turn, task, step, setback);
                Ok(())
            }),
            Job::Facilitate(question) => {
                self.not_facilitated(turn, question, setback);
                Ok(())
            }
            Job::Receipt(id, ..) => {
                self.tell_team(turn, notices::no_receipt(id, &setback.to_string()));
                Ok(())
            }
            Job::CheckPush(id, commit) => {
                self.record_stopped_push(turn, (id, commit), Err(&setback.to_string()))
            }
            // The next move, or the next start, makes the refs right.
            Job::MoveRefs(_) => Ok(()),
        }
    }

    fn hold_up(&self, turn: &mut Turn, task: &mut Task, step: &Step, setback: &Setback) {
        match (step, setback) {
            // It was only a head start. Testing runs the base again, and reports what is wrong.
            (Step::Baseline, _) => task.work.baseline_done = true,
            (Step::Publish { commit, .. }, Setback::Failed(why)) => {
                turn.record(&task.id, Fact::new("setback", format!("Publishing failed: {why}")));
                self.tell_team(turn, notices::not_published(task, commit, why));
                (task.publishing, task.pauses) = (None, 0);
            }
            (_, Setback::Failed(why)) => block(turn, task, why, Vec::new()),
            (_, Setback::Paused { cause, until }) => {
                let (task_pauses, leads) =
                    ((&task.id, &mut task.pauses), (self.team, &*self.leads));
                let until = hold::pause(turn, task_pauses, (cause, *until), leads);
                match &mut task.publishing {
                    Some(publishing) => publishing.not_before = Some(until),
                    None => task.hold = Some(Hold::Paused { cause: cause.clone(), until }),
                }
            }
        }
    }
}

fn nominate(turn: &mut Turn, task: &mut Task, candidate: &Candidate, who_made: &str) {
    let story = format!("{who_made} commit {}.", candidate.commit.short());
    (task.work.next, task.work.latest) = (None, Some(candidate.commit.clone()));
    task.work.candidate = Some(candidate.clone());
    record_evidence(turn, task, Fact::new("candidate", story), ("base", json!(candidate.base)));
}

fn tested(turn: &mut Turn, task: &mut Task, key: Digest, run: &TestRun) {
    let but = if run.passed() { "" } else { " That does not show the brief to be met." };
    let story = format!("PactRoom ran the tests: {}.{but}", figures::test_counts(run));
    record_evidence(turn, task, Fact::new("tests", story), ("problems", json!(run.problems)));
    if let Some(candidate) = &mut task.work.candidate {
        candidate.tests = Some(Keyed { key, value: run.clone() });
    }
    if !run.passed() {
        send_back(turn, task, run.problems.clone());
    }
}

fn reviewed(turn: &mut Turn, task: &mut Task, key: Digest, review: &Review) {
    let story = format!("The reviewer {}.", figures::verdict(review));
    record_evidence(turn, task, Fact::new("review", story), ("review", json!(review)));
    if let Some(candidate) = &mut task.work.candidate {
        candidate.review = Some(Keyed { key, value: review.clone() });
    }
    if review.verdict != Verdict::Approve {
        send_back(turn, task, review.objections());
    }
}

/// Records a fact about the current brief and commit.
fn record_evidence(turn: &mut Turn, task: &Task, fact: Fact, more: (&str, serde_json::Value)) {
    let detail = json!({
        "revision": task.revision(),
        "hash": task.offer().map(|offer| offer.digest()),
        "commit": task.work.candidate.as_ref().map(|candidate| &candidate.commit),
        more.0: more.1,
    });
    turn.record(&task.id, fact.with(detail));
}

fn send_back(turn: &mut Turn, task: &mut Task, problems: Vec<String>) {
    task.order_build(problems.clone());
    if task.work.repairs < MOST_REPAIRS {
        task.work.repairs += 1;
    } else {
        block(turn, task, "The builder has tried two repairs, and this is still wrong:", problems);
    }
}

fn block(turn: &mut Turn, task: &mut Task, why: &str, detail: Vec<String>) {
    let first = detail.first().and_then(|detail| detail.lines().next()).unwrap_or_default();
    let story = excerpt(&format!("Blocked. {why} {first}"), 300);
    turn.record(&task.id, Fact::new("block", story).with(json!({"why": why, "detail": detail})));
    task.hold = Some(Hold::Blocked { why: why.into(), detail });
}
