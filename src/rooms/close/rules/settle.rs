//! What follows from any change to cases: their batches, waiting times and cards.

use std::collections::BTreeMap;

use crate::kernel::card::Card;
use crate::kernel::ids::{ChannelId, MatterId, Revision};
use crate::kernel::kind::Kind;
use crate::kernel::letter::Letter;
use crate::kernel::live;
use crate::kernel::record::Fact;
use crate::kernel::restores::SKIPPED_ON_RESTORE;
use crate::kernel::turn::Ruling;
use crate::rooms::close::case::{Case, Phase};
use crate::rooms::close::job::Job;
use crate::rooms::close::wording::{case_card, notices};
use crate::rooms::close::{Close, Turn};

/// How many cases one run of the investigator takes.
const BATCH: usize = 25;

impl Close {
    /// Saves the cases. Call it once in a turn, with all that the turn changed.
    pub(super) fn settle(&self, turn: &mut Turn, mut cases: Vec<Case>) -> Ruling {
        let is_unassigned =
            |case: &&mut Case| case.phase() == Phase::Investigating && case.batch.is_none();
        let mut unassigned: Vec<_> = cases.iter_mut().filter(is_unassigned).collect();
        if unassigned.len() > 1 {
            for batch in unassigned.chunks_mut(BATCH) {
                let number = turn.next_number('B')?;
                batch.iter_mut().for_each(|case| case.batch = Some(number));
                turn.errand(Job::Batch(number, batch.iter().map(|case| case.id.clone()).collect()));
            }
        }
        turn.load(cases.iter().map(|case| &case.id))?;
        for mut case in cases {
            let (before, offer) = (turn.matter(&case.id)?, &case.offer);
            if before.as_ref().is_none_or(|before| before.offer.digest() != offer.digest()) {
                turn.record(&case.id, offer.as_fact(""));
            }
            if before.as_ref().map(situation) != Some(situation(&case)) {
                case.wait.begin_anew(turn.now);
            }
            let old = before.and_then(|before| case_card::live(self, &before));
            let (new, place) = (case_card::live(self, &case), self.channel_of(case.entity()));
            let farewell = |_: &()| case_card::farewell(&case);
            for letter in live::letters((place, &case.id), old.as_slice(), new.as_slice(), farewell)
            {
                turn.post(letter);
            }
            turn.save(case.id.clone(), case);
        }
        Ok(())
    }

    /// Whatever is due for one case is due for many, so they are all dealt with in this turn.
    pub(in crate::rooms::close) fn look_again(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        let (case, settings, rows) = (self.case(turn, id)?, self.settings(), turn.open_rows());
        if (case.settings, case.restores) != (settings, turn.restores) {
            let mut cases = self.cases(turn, rows.iter().map(|row| &row.id))?;
            for case in &mut cases {
                self.note_restores(turn, case);
                self.apply_settings(turn, case);
                case.settings = settings;
            }
            self.settle(turn, cases)?;
            for case in self.cases(turn, rows.iter().map(|row| &row.id))? {
                let (card, channel) =
                    (case_card::live(self, &case), self.channel_of(case.entity()));
                live::refresh_cards(turn, (channel, &case.id), card.as_slice());
            }
            return Ok(());
        }
        let due = rows.iter().filter(|row| row.wake_at.is_some_and(|at| at <= turn.now));
        let mut cases = self.cases(turn, due.map(|row| &row.id))?;
        cases.iter_mut().for_each(|case| case.wait.reminded = true);
        self.tell_channels(turn, &cases, |cases| notices::reminder(self, cases));
        self.settle(turn, cases)
    }

    /// A batch belongs to no one case, so nothing derives its job again if that is lost.
    pub(in crate::rooms::close) fn replace_lost_batches(
        &self,
        turn: &mut Turn,
        pending: &[Job],
    ) -> Ruling {
        let is_pending = |batch| {
            pending.iter().any(|job| matches!(job, Job::Batch(number, _) if *number == batch))
        };
        let mut rows = turn.open_rows();
        rows.retain(|row| row.detail.batch.is_some_and(|batch| !is_pending(batch)));
        let mut cases = self.cases(turn, rows.iter().map(|row| &row.id))?;
        cases.iter_mut().for_each(Case::resume);
        self.settle(turn, cases)
    }

    /// Someone may have undone a decision after the backup was made, so none stands unclosed.
    pub(super) fn note_restores(&self, turn: &mut Turn, case: &mut Case) {
        if case.restores < turn.restores {
            case.skips += SKIPPED_ON_RESTORE * (turn.restores - case.restores);
            case.restores = turn.restores;
            if case.batch.is_some() {
                // The restore dropped its batch's job.
                case.resume();
            }
            turn.record(&case.id, Fact::new("restore", "The room was restored from a backup."));
            if case.closing.is_none() && !case.offer.void_all().is_empty() {
                void_decision(turn, case, "The decision is void, because of the restore.");
            }
        }
    }

    fn apply_settings(&self, turn: &mut Turn, case: &mut Case) {
        for (_, signature) in case.offer.void_unseated(&self.reviewers) {
            let name = signature.act.by.name;
            void_decision(
                turn,
                case,
                &format!("{name} is no reviewer now, so their decision is void."),
            );
        }
        if case.decision.is_none() && case.thresholds != self.thresholds {
            let before = case.clone();
            case.revise(&self.thresholds, |_| {});
            let is_alike = (before.controls(), before.lacks_evidence())
                == (case.controls(), case.lacks_evidence());
            if let Some(recommendation) = before.recommendation.clone().filter(|_| is_alike) {
                case.recommend(recommendation);
            }
            let story =
                format!("The room's controls changed, which made {}.", case.offer.revision());
            turn.record(&case.id, Fact::new("settings", story));
        }
    }

    /// One message in each channel that has some of the cases.
    pub(super) fn tell_channels<'c>(
        &self,
        turn: &mut Turn,
        cases: impl IntoIterator<Item = &'c Case>,
        card: impl Fn(&[&Case]) -> Card,
    ) {
        let mut by_channel = BTreeMap::<ChannelId, Vec<&Case>>::new();
        for case in cases {
            by_channel.entry(self.channel_of(case.entity())).or_default().push(case);
        }
        for (channel, cases) in by_channel {
            turn.post(Letter::new(channel, card(&cases)));
        }
    }
}

fn void_decision(turn: &mut Turn, case: &mut Case, story: &str) {
    case.decision = None;
    turn.record(&case.id, Fact::new("void", story));
}

/// When this changes, a new wait begins.
fn situation(case: &Case) -> (Phase, Revision) {
    (case.phase(), case.offer.revision())
}
