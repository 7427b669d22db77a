//! The gate before every job, on stored state, as the job is claimed.

use super::HEAD;
use crate::kernel::gate::{self, Permit, Shut};
use crate::kernel::ids::MatterId;
use crate::kernel::kind::Cleared;
use crate::kernel::turn::Ruling;
use crate::rooms::delivery::job::{self, Assignment, Casefile, Job, Step};
use crate::rooms::delivery::task::Task;
use crate::rooms::delivery::wording::{engine_thread, refusals};
use crate::rooms::delivery::{Delivery, Turn, agreement};

impl Delivery {
    pub(in crate::rooms::delivery) fn clear(
        &self,
        turn: &mut Turn,
        job: &Job,
    ) -> Ruling<Cleared<Self>> {
        let assignment = match job {
            Job::Step(id, step) => return self.clear_step(turn, job, id, step),
            Job::Facilitate(question) => self.brief_the_facilitator(turn, question)?,
            Job::Receipt(id, _, index) => {
                let accepted = self.task(turn, id)?.acceptances.into_iter().nth(*index);
                let accepted = accepted.ok_or_else(|| refusals::shut(Shut::OtherTerms))?;
                let permit = gate::pass_finished(&accepted.brief, accepted.brief.digest());
                let assignment = Assignment::Receipt(accepted.into(), turn.ledger(id)?.to_vec());
                return Ok(Cleared { permit: permit.map_err(refusals::shut)?, assignment });
            }
            Job::CheckPush(id, commit) => Assignment::CheckPush(id.clone(), commit.clone()),
            Job::MoveRefs(id) => self.refs(turn, id.as_ref())?,
        };
        Ok(Cleared { permit: gate::advisory(), assignment })
    }

    fn clear_step(
        &self,
        turn: &mut Turn,
        job: &Job,
        id: &MatterId,
        step: &Step,
    ) -> Ruling<Cleared<Self>> {
        let task = self.task(turn, id)?;
        let permit = self.permit(&task, step)?;
        if job::called_for(&task).iter().all(|order| order.job != *job) {
            return Err(refusals::shut(Shut::OtherTerms).into());
        }
        let is_plan = matches!(step, Step::Plan { .. });
        let uses_agreements =
            is_plan || matches!(step, Step::Build { .. } | Step::Test { .. } | Step::Review { .. });
        let casefile = Casefile {
            ledger: turn.ledger(id)?.to_vec(),
            head: turn.paper(HEAD)?,
            agreements: if uses_agreements { agreement::standing(turn)? } else { Vec::new() },
            discussion: if is_plan { self.discussion(turn)? } else { Vec::new() },
            task,
        };
        let task = &casefile.task;
        if *step != Step::Baseline && task.hold.is_some() {
            self.edit(turn, id, |_, task| {
                task.hold = None;
                Ok(())
            })?;
        }
        // An assignment is announced once, not again after each pause.
        if let Some(card) = engine_thread::assignment(task, step).filter(|_| task.pauses == 0) {
            turn.post(engine_thread::letter(self, task, card));
        }
        Ok(Cleared { permit, assignment: Assignment::Step(step.clone(), casefile.into()) })
    }

    fn permit(&self, task: &Task, step: &Step) -> Ruling<Permit> {
        let signed = |brief| {
            let offer = task.offer().ok_or(Shut::OtherTerms);
            Ok(offer
                .and_then(|offer| gate::pass(offer, &self.seats, brief))
                .map_err(refusals::shut)?)
        };
        match (step, &task.publishing) {
            (Step::Plan { .. } | Step::Baseline, _) => Ok(gate::advisory()),
            (Step::Publish { .. }, Some(publishing)) => {
                Ok(self.clear_publishing(task, publishing.act.by.id)?.0)
            }
            (
                Step::Build { brief, .. }
                | Step::Merge { brief, .. }
                | Step::Test { brief, .. }
                | Step::Review { brief, .. }
                | Step::Prepare { brief, .. }
                | Step::Publish { brief, .. },
                _,
            ) => signed(*brief),
        }
    }

    fn refs(&self, turn: &Turn, id: Option<&MatterId>) -> Ruling<Assignment> {
        let branches = match id {
            Some(id) => {
                let task = self.task(turn, id)?;
                let accepted = task.acceptances.last().map(|accepted| &accepted.candidate);
                let tip = task.work.candidate.as_ref().or(accepted);
                Vec::from_iter(tip.map(|tip| (id.clone(), tip.commit.clone())))
            }
            None => {
                let rows = turn.open_rows().into_iter();
                rows.filter_map(|row| Some((row.id.clone(), row.detail.commit.clone()?))).collect()
            }
        };
        Ok(Assignment::MoveRefs { head: turn.paper(HEAD)?, branches })
    }
}
