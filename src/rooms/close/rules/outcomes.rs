//! What a job's end does. The most that an agent's answer can become is a recommendation.

use std::collections::BTreeMap;

use crate::kernel::hold::{Hold, resume_at};
use crate::kernel::ids::{ChannelId, MatterId};
use crate::kernel::kind::{Order, Setback};
use crate::kernel::letter::Letter;
use crate::kernel::record::Fact;
use crate::kernel::turn::Ruling;
use crate::kernel::voice;
use crate::rooms::close::case::{Case, Phase};
use crate::rooms::close::job::{Asker, Errand, Job, Outcome};
use crate::rooms::close::results::Recommendation;
use crate::rooms::close::wording::{case_card, notices, packages};
use crate::rooms::close::{Close, Turn};

impl Close {
    pub(in crate::rooms::close) fn take_outcome(
        &self,
        turn: &mut Turn,
        job: &Job,
        outcome: &Outcome,
    ) -> Ruling {
        let errand = match (job, outcome) {
            (Job::Errand(errand, _), _) => &**errand,
            (_, Outcome::Investigated { recommendations, fault }) => {
                return self.take_recommendations(turn, job, recommendations, fault);
            }
            _ => return Ok(()),
        };
        let card = match (errand, outcome) {
            (Errand::Read { submission, previewed }, Outcome::Read(read)) => match read {
                Ok(package) => return self.take_package(turn, (submission, *previewed), package),
                Err(why) => packages::unreadable(submission, why),
            },
            (Errand::Summarise(overview), Outcome::Said(summary)) => {
                packages::summary(overview, Ok(summary))
            }
            (Errand::Answer { case, question, asker }, Outcome::Said(answer)) => {
                notices::answer(case, asker.person, question, answer)
            }
            (Errand::Export { scope, asker }, Outcome::Exported(files)) => {
                notices::exported(scope, asker.person, files)
            }
            _ => return Ok(()),
        };
        turn.post(Letter::new(self.place_of(errand), card));
        Ok(())
    }

    pub(in crate::rooms::close) fn take_setback(
        &self,
        turn: &mut Turn,
        job: &Job,
        setback: &Setback,
    ) -> Ruling {
        let (cause, named) = match (job, setback) {
            (Job::Errand(errand, pauses), _) => {
                self.hold_errand(turn, errand, *pauses, setback);
                return Ok(());
            }
            (_, Setback::Failed(why)) => return self.take_recommendations(turn, job, &[], why),
            (_, Setback::Paused { cause, until }) => (cause, *until),
        };
        let mut cases = self.waiting_for(turn, job)?;
        let Some(earlier) = cases.first().map(|case| case.pauses) else { return Ok(()) };
        let until = resume_at(turn.now, named, earlier);
        let is_known = turn.open_rows().iter().any(|row| row.phase == Phase::Paused.name());
        if earlier == 0 && !is_known {
            let paused =
                voice::paused("the investigator", &self.reviewers.everyone(), cause, until);
            turn.post(Letter::new(self.team, paused));
        }
        for case in &mut cases {
            (case.hold, case.pauses) =
                (Some(Hold::Paused { cause: cause.clone(), until }), earlier + 1);
            if earlier == 0 {
                turn.record(&case.id, Fact::new("pause", format!("Paused: {cause}")));
            }
        }
        if matches!(job, Job::Batch(..)) {
            turn.errand(Order { job: job.clone(), not_before: Some(until) });
        }
        self.settle(turn, cases)
    }

    /// Each of the job's cases gets its own result, or else is blocked by `fault`.
    fn take_recommendations(
        &self,
        turn: &mut Turn,
        job: &Job,
        results: &[(MatterId, Recommendation)],
        fault: &str,
    ) -> Ruling {
        let mut cases = self.waiting_for(turn, job)?;
        for case in &mut cases {
            let fact = match results.iter().find(|(id, _)| *id == case.id) {
                Some((_, result)) => {
                    case.recommend(result.clone());
                    let (advice, revision) = (case_card::advice(result), case.offer.revision());
                    Fact::new(
                        "recommendation",
                        format!("On {revision}, the investigator {advice}."),
                    )
                }
                None => {
                    case.resume();
                    case.hold = Some(Hold::Blocked { why: fault.into(), detail: Vec::new() });
                    Fact::new("blocked", format!("Blocked: {fault}"))
                }
            };
            turn.record(&case.id, fact);
        }
        let blocked = cases.iter().filter(|case| case.phase() == Phase::Blocked);
        self.tell_channels(turn, blocked, |cases| notices::blocked(self, cases, fault));
        if cases.iter().any(|case| !case.has_card) {
            self.report_if_all_investigated(turn, &cases);
        }
        self.settle(turn, cases)
    }

    /// Cases with no card of their own are announced together, once the last has its result.
    fn report_if_all_investigated(&self, turn: &mut Turn, latest: &[Case]) {
        let mut counts = BTreeMap::<ChannelId, BTreeMap<Phase, usize>>::new();
        for row in turn.open_rows() {
            let changed = latest.iter().find(|case| case.id == row.id).map(Case::phase);
            let Some(phase) = changed.or(Phase::named(&row.phase)) else { continue };
            if phase.awaits_the_investigator() && row.detail.batch.is_some() {
                return;
            }
            let channel = counts.entry(self.channel_of(&row.detail.entity)).or_default();
            *channel.entry(phase).or_default() += 1;
        }
        for (channel, counts) in counts {
            turn.post(Letter::new(channel, notices::investigated(self, &counts)));
        }
    }

    fn hold_errand(&self, turn: &mut Turn, errand: &Errand, pauses: u32, setback: &Setback) {
        let card = match (setback, errand) {
            (Setback::Failed(why), Errand::Summarise(overview)) => {
                Some(packages::summary(overview, Err(why)))
            }
            (Setback::Failed(why), _) => Some(notices::failed(errand, why)),
            (Setback::Paused { cause, until }, _) => {
                let until = resume_at(turn.now, *until, pauses);
                let job = Job::Errand(errand.clone().into(), pauses + 1);
                turn.errand(Order { job, not_before: Some(until) });
                let asker = errand.asker().filter(|_| pauses == 0);
                asker.map(|asker| voice::paused(errand, &[asker.person], cause, until))
            }
        };
        card.into_iter().for_each(|card| turn.post(Letter::new(self.place_of(errand), card)));
    }

    fn place_of(&self, errand: &Errand) -> ChannelId {
        match errand {
            Errand::Summarise(overview) => self.channel_of(&overview.entity),
            _ => errand.asker().map_or(self.team, |asker| asker.channel),
        }
    }
}

impl Errand {
    fn asker(&self) -> Option<Asker> {
        match self {
            Self::Read { submission, .. } => {
                Some(Asker { person: submission.act.by.id, channel: submission.channel })
            }
            Self::Summarise(_) => None,
            Self::Answer { asker, .. } | Self::Export { asker, .. } => Some(*asker),
        }
    }
}
