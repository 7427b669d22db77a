//! How a hearing opens and ends, and how its runs begin and move on.

use serde_json::json;

use super::Deed;
use crate::kernel::ids::{MatterId, Seat};
use crate::kernel::record::Fact;
use crate::kernel::text::listed;
use crate::kernel::turn::Ruling;
use crate::rooms::court::command::hearing_numbered;
use crate::rooms::court::hearing::{
    Hearing, Note, PROPOSALS_IN_A_RUN, Phase, Question, Run, Stage,
};
use crate::rooms::court::results::{Amended, Amendment, Verdict};
use crate::rooms::court::term::OwnTerms;
use crate::rooms::court::wording::{self, notices, refusals};
use crate::rooms::court::{Court, Turn};

impl Court {
    pub(super) fn open_hearing(&self, turn: &mut Turn, by: Deed, text: &str) -> Ruling {
        let id = hearing_numbered(turn.next_number('H')?);
        turn.record(&id, by.fact("open", "opened the hearing", Some(text)));
        let hearing = Hearing::new(id, text, by.seat, self.seats.names());
        self.settle(turn, None, Hearing { restores: turn.restores, ..hearing });
        Ok(())
    }

    pub(super) fn negotiate(
        &self,
        turn: &mut Turn,
        by: Deed,
        id: &MatterId,
        text: Option<&str>,
    ) -> Ruling {
        self.edit(turn, id, |turn, hearing| {
            let obstacle = match by.from.about {
                Some(shown) if shown != hearing.revision() => Some("That card is out of date."),
                _ if !hearing.is_adopted() => Some("No run starts until all terms are adopted."),
                _ => hearing.question().map(|_| "No run starts while a question waits."),
            };
            if let Some(why) = obstacle {
                return Err(refusals::not_now(self, hearing, why).into());
            }
            let did = "asked for a fresh run";
            turn.record(id, by.fact("run", did, text));
            self.announce(turn, notices::said(id, by.act(), did, text));
            hearing.notes.extend(text.map(|it| Note { owner: by.seat.clone(), says: it.into() }));
            self.begin_run(turn, hearing);
            Ok(())
        })
    }

    pub(super) fn retry(&self, turn: &mut Turn, by: Deed, id: &MatterId) -> Ruling {
        self.edit(turn, id, |turn, hearing| {
            if hearing.hold.take().is_none() {
                return Err(
                    refusals::not_now(self, hearing, "Nothing is blocked or paused.").into()
                );
            }
            hearing.pauses = 0;
            turn.record(id, by.fact("retry", "resumed the hearing", None));
            self.announce(turn, notices::done(self, hearing, by.act(), "resumed the hearing"));
            Ok(())
        })
    }

    pub(super) fn cancel(&self, turn: &mut Turn, by: Deed, id: &MatterId) -> Ruling {
        self.edit(turn, id, |turn, hearing| {
            if hearing.phase() == Phase::Signed {
                return Err(refusals::signed_already(id).into());
            }
            hearing.cancelled = true;
            turn.record(id, by.fact("cancel", "cancelled the hearing", None));
            self.announce(turn, notices::done(self, hearing, by.act(), "cancelled the hearing"));
            Ok(())
        })
    }

    /// Drops whatever the last run had reached: a turn in flight, a question, a bundle.
    pub(super) fn begin_run(&self, turn: &mut Turn, hearing: &mut Hearing) {
        let signed = hearing.signed();
        if !signed.is_empty() {
            let story = format!("What {} signed no longer stands.", listed(&signed));
            turn.record(&hearing.id, Fact::new("void", story).with(json!({"seats": signed})));
            self.tell_team(turn, notices::voided(self, &hearing.id, &signed));
        }
        hearing.run = Run { number: hearing.run.number + 1, ..Run::default() };
        (hearing.hold, hearing.pauses) = (None, 0);
    }

    /// Amendments wait for the last review, so that no advocate is at work while an owner is asked.
    pub(super) fn weigh_reviews(&self, turn: &mut Turn, hearing: &mut Hearing) {
        let all_are_in = hearing.yet_to_review().is_empty();
        let Some(latest) = hearing.proposals.last().filter(|_| all_are_in) else { return };
        let asked = latest.reviews.iter();
        let asked =
            asked.filter_map(|(seat, review)| Some((seat.clone(), review.amendment.clone()?)));
        let asked: Vec<_> = asked.collect();
        let is_recommended = latest.reviews.values().all(|it| it.verdict == Verdict::Recommend);
        if asked.is_empty() && is_recommended && hearing.clerk().passes(&latest.board) {
            hearing.run.stage = Stage::Freezing(latest.revision);
        } else {
            self.ask_or_go_on(turn, hearing, asked);
        }
    }

    /// Puts the first amendment that still applies to its owner. With none, the proposer has
    /// another turn if the run allows it.
    pub(super) fn ask_or_go_on(
        &self,
        turn: &mut Turn,
        hearing: &mut Hearing,
        asked: Vec<(Seat, Amendment)>,
    ) {
        let mut asked = asked.into_iter();
        let next =
            asked.find_map(|(from, it)| Some((from, it.applied_to(hearing).ok()?, it.reason)));
        hearing.run.stage = match next {
            Some((from, Amended { owner, before, after, terms }, reason)) => {
                hearing.last_amendment += 1;
                let number = hearing.last_amendment;
                let story = format!("The advocate for {from} put A{number} to {owner}.");
                let change =
                    [format!("Now: {before}"), format!("Asked: {}", wording::after(&after))];
                let detail = json!({"lines": [change[0], change[1], reason]});
                turn.record(&hearing.id, Fact::new("question", story).with(detail));
                let terms = OwnTerms { amendment: Some(number), ..terms };
                let (offer, later) = (self.next_version(hearing, &owner, terms), asked.collect());
                Stage::Asking(
                    Question { number, from, owner, before, after, reason, offer, later }.into(),
                )
            }
            None if hearing.run.proposals < PROPOSALS_IN_A_RUN => Stage::Proposing,
            None => {
                let why = format!("The run has had its {PROPOSALS_IN_A_RUN} proposals.");
                turn.record(&hearing.id, Fact::new("stop", &why));
                Stage::Stopped { why }
            }
        };
    }
}
