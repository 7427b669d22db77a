//! What a job's end does to its hearing. Nothing here can adopt, allow or sign.

use serde_json::json;

use crate::kernel::digest::Digest;
use crate::kernel::hold::{self, Hold};
use crate::kernel::ids::{Revision, Seat};
use crate::kernel::kind::Setback;
use crate::kernel::letter::Letter;
use crate::kernel::record::Fact;
use crate::kernel::turn::Ruling;
use crate::kernel::voice;
use crate::rooms::court::board::Board;
use crate::rooms::court::hearing::{Hearing, Proposal, Stage};
use crate::rooms::court::job::{Job, Outcome, Step};
use crate::rooms::court::results::Review;
use crate::rooms::court::wording::{self, notices, refusals, thread};
use crate::rooms::court::{Court, Turn};

impl Court {
    pub(in crate::rooms::court) fn take_outcome(
        &self,
        turn: &mut Turn,
        job: &Job,
        outcome: &Outcome,
    ) -> Ruling {
        let id = &job.hearing;
        let (to, card) = match (&job.step, outcome) {
            (Step::Page { to }, Outcome::Page(file)) => (to, notices::page(id, file)),
            (Step::Export { to, .. }, Outcome::Exported(files, ledger_hash)) => {
                // A signature may have been withdrawn while the files were being made.
                let hearing = self.hearing(turn, id)?;
                match self.permit(&hearing, &job.step) {
                    Ok(_) => (to, voice::receipt(id, ledger_hash, files.clone())),
                    Err(_) => (to, refusals::unsigned(self, &hearing)),
                }
            }
            (step, _) => {
                return self.edit(turn, id, |turn, hearing| {
                    self.advance(turn, hearing, step, outcome);
                    Ok(())
                });
            }
        };
        turn.post(Letter::new(*to, card));
        Ok(())
    }

    fn advance(&self, turn: &mut Turn, hearing: &mut Hearing, step: &Step, outcome: &Outcome) {
        if hearing.hold.is_none() {
            hearing.pauses = 0;
        }
        match (step, outcome) {
            (Step::Draft { seat, .. }, Outcome::Drafted(terms)) => {
                self.show_back(turn, hearing, seat, terms.clone());
            }
            (Step::Propose { .. }, Outcome::Proposed(board)) => self.proposed(turn, hearing, board),
            (Step::Review { seat, revision, .. }, Outcome::Reviewed(review)) => {
                self.reviewed(turn, hearing, (seat, *revision), review);
            }
            (Step::Freeze { revision, .. }, Outcome::Frozen(files)) => {
                self.offer_bundle(turn, hearing, *revision, files);
            }
            _ => block(turn, hearing, "A job gave an answer of the wrong kind."),
        }
    }

    fn proposed(&self, turn: &mut Turn, hearing: &mut Hearing, board: &Board) {
        hearing.last_board += 1;
        let (revision, hash) = (Revision(hearing.last_board), Digest::of(board));
        let checks = hearing.clerk().check(board);
        let story = format!(
            "The advocate for {} proposed board {revision}. {}",
            hearing.opener,
            wording::tally(&checks)
        );
        let detail = json!({"revision": revision, "hash": hash});
        turn.record(&hearing.id, Fact::new("proposal", story).with(detail));
        let proposal =
            Proposal { revision, hash, board: board.clone(), checks, reviews: [].into() };
        turn.post(thread::letter(self, hearing, thread::proposal(hearing, &proposal)));
        hearing.proposals.push(proposal);
        hearing.run.proposals += 1;
        hearing.run.stage = Stage::Reviewing;
    }

    fn reviewed(
        &self,
        turn: &mut Turn,
        hearing: &mut Hearing,
        (seat, revision): (&Seat, Revision),
        review: &Review,
    ) {
        let latest = hearing.proposals.last_mut().filter(|latest| latest.revision == revision);
        let Some(latest) = latest else { return };
        latest.reviews.insert(seat.clone(), review.clone());
        let story = format!("The advocate for {seat} {} {revision}.", wording::verdict(review));
        let detail = json!({
            "revision": revision, "hash": latest.hash, "review": review, "lines": review.objections,
        });
        turn.record(&hearing.id, Fact::new("review", story).with(detail));
        turn.post(thread::letter(self, hearing, thread::review(seat, revision, review)));
        self.weigh_reviews(turn, hearing);
    }

    pub(in crate::rooms::court) fn take_setback(
        &self,
        turn: &mut Turn,
        job: &Job,
        setback: &Setback,
    ) -> Ruling {
        let id = &job.hearing;
        if let Step::Page { to } | Step::Export { to, .. } = job.step {
            turn.post(Letter::new(to, notices::no_files(id, setback)));
            return Ok(());
        }
        self.edit(turn, id, |turn, hearing| {
            match setback {
                Setback::Failed(why) => block(turn, hearing, why),
                Setback::Paused { cause, until } => {
                    let openers = (self.team, &*self.seats.holders([&hearing.opener]));
                    let until =
                        hold::pause(turn, (id, &mut hearing.pauses), (cause, *until), openers);
                    hearing.hold = Some(Hold::Paused { cause: cause.clone(), until });
                }
            }
            Ok(())
        })
    }
}

fn block(turn: &mut Turn, hearing: &mut Hearing, why: &str) {
    turn.record(&hearing.id, Fact::new("block", format!("Blocked: {why}")));
    hearing.hold = Some(Hold::Blocked { why: why.into(), detail: Vec::new() });
}
