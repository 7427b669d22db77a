//! What each job is given, from stored state, as it is claimed.

use crate::kernel::gate;
use crate::kernel::kind::Cleared;
use crate::kernel::turn::Ruling;
use crate::rooms::close::case::Case;
use crate::rooms::close::job::{Assignment, Audit, Errand, Job, Scope};
use crate::rooms::close::{Close, Turn};

impl Close {
    /// No job here changes anything, so none needs a signature, and no agent may write.
    pub(in crate::rooms::close) fn clear(
        &self,
        turn: &mut Turn,
        job: &Job,
    ) -> Ruling<Cleared<Self>> {
        let assignment = match job {
            Job::Errand(errand, _) => self.assign(turn, errand)?,
            Job::Investigate(..) | Job::Batch(..) => {
                let cases = self.waiting_for(turn, job)?;
                let paused = cases.iter().filter(|case| case.hold.is_some());
                self.settle(
                    turn,
                    paused.map(|case| Case { hold: None, ..case.clone() }).collect(),
                )?;
                Assignment::Investigate(cases)
            }
        };
        Ok(Cleared { permit: gate::advisory(), assignment })
    }

    /// The cases that still wait for this very job. One that was revised or decided does not.
    pub(super) fn waiting_for(&self, turn: &Turn, job: &Job) -> Ruling<Vec<Case>> {
        let mut cases = match job {
            Job::Investigate(id, _) => vec![self.case(turn, id)?],
            Job::Batch(_, ids) => self.cases(turn, ids)?,
            Job::Errand(..) => Vec::new(),
        };
        cases.retain(|case| {
            let is_its_job = match job {
                Job::Investigate(_, revision) => case.offer.revision() == *revision,
                Job::Batch(number, _) => case.batch == Some(*number),
                Job::Errand(..) => false,
            };
            is_its_job && case.phase().awaits_the_investigator()
        });
        Ok(cases)
    }

    fn assign(&self, turn: &Turn, errand: &Errand) -> Ruling<Assignment> {
        Ok(match errand.clone() {
            Errand::Read { submission, .. } => {
                let known = self.register(turn, submission.period)?.cases.into_iter();
                Assignment::Read(submission, known.map(|known| known.key).collect())
            }
            Errand::Summarise(overview) => Assignment::Summarise(overview),
            Errand::Answer { case, question, .. } => {
                Assignment::Answer(self.case(turn, &case)?.into(), question)
            }
            Errand::Export { scope, .. } => Assignment::Export(self.audit(turn, scope)?),
        })
    }

    /// A broken seal refuses the whole record, which would otherwise pass for complete.
    fn audit(&self, turn: &Turn, scope: Scope) -> Ruling<Audit> {
        let (ids, packages) = match &scope {
            Scope::Case(id) => (vec![id.clone()], Vec::new()),
            Scope::Period(period) => {
                let register = self.register(turn, *period)?;
                (register.cases.into_iter().map(|known| known.id).collect(), register.packages)
            }
        };
        turn.load(&ids)?;
        let cases = ids.iter().map(|id| Ok((self.case(turn, id)?, turn.ledger(id)?.to_vec())));
        Ok(Audit { scope, packages, cases: cases.collect::<Ruling<_>>()? })
    }
}
