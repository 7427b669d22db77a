//! The gate before every job, on stored state, as the job is claimed.

use crate::kernel::gate::{self, Permit, Shut};
use crate::kernel::kind::Cleared;
use crate::kernel::turn::Ruling;
use crate::rooms::court::hearing::Hearing;
use crate::rooms::court::job::{self, Assignment, Job, Step};
use crate::rooms::court::wording::{refusals, thread};
use crate::rooms::court::{Court, Turn};

impl Court {
    pub(in crate::rooms::court) fn clear(
        &self,
        turn: &mut Turn,
        job: &Job,
    ) -> Ruling<Cleared<Self>> {
        let (hearing, step) = (self.hearing(turn, &job.hearing)?, job.step.clone());
        let permit = self.permit(&hearing, &step).map_err(refusals::shut)?;
        if !matches!(step, Step::Page { .. } | Step::Export { .. }) {
            if job::called_for(&hearing).iter().all(|order| order.job != *job) {
                return Err(refusals::shut(Shut::OtherTerms).into());
            }
            if hearing.hold.is_some() {
                self.edit(turn, &job.hearing, |_, hearing| {
                    hearing.hold = None;
                    Ok(())
                })?;
            }
        }
        if let Some(card) = thread::assignment(&hearing, &step).filter(|_| hearing.pauses == 0) {
            turn.post(thread::letter(self, &hearing, card));
        }
        let ledger = turn.ledger(&job.hearing)?.to_vec();
        Ok(Cleared { permit, assignment: Assignment { step, hearing, ledger } })
    }

    pub(super) fn permit(&self, hearing: &Hearing, step: &Step) -> Result<Permit, Shut> {
        match step {
            // The drafter runs at an owner's own request, and writes only what they may adopt.
            Step::Draft { .. } | Step::Page { .. } => Ok(gate::advisory()),
            Step::Propose { terms, .. }
            | Step::Review { terms, .. }
            | Step::Freeze { terms, .. } => gate::pass_each(&hearing.terms(), &self.seats, *terms),
            Step::Export { bundle, .. } => {
                gate::pass_finished(hearing.bundle().ok_or(Shut::OtherTerms)?, *bundle)
            }
        }
    }
}
