//! The commands that change nothing. Anyone in the channel may give them, and no model runs.

use crate::kernel::ids::MatterId;
use crate::kernel::input::Request;
use crate::kernel::turn::Ruling;
use crate::kernel::voice;
use crate::rooms::court::hearing::Phase;
use crate::rooms::court::job::{Job, Step};
use crate::rooms::court::wording::{COURT, lists, live_cards, refusals};
use crate::rooms::court::{Court, Turn};

impl Court {
    pub(super) fn status(&self, turn: &mut Turn, from: &Request, id: Option<&MatterId>) -> Ruling {
        let card = match id {
            Some(id) => live_cards::on_request(
                self,
                &self.hearing(turn, id)?,
                self.seats.of(from.act.by.id),
            ),
            None => COURT.overview(&turn.open_rows(), turn.undelivered()?, lists::state),
        };
        turn.reply(card);
        Ok(())
    }

    pub(super) fn mine(&self, turn: &mut Turn, from: &Request) -> Ruling {
        turn.reply(COURT.mine(turn.open_rows(), from.act.by.id, lists::state, |_| "status"));
        Ok(())
    }

    pub(super) fn show_page(&self, turn: &mut Turn, from: &Request, id: &MatterId) -> Ruling {
        let hearing = self.hearing(turn, id)?.id;
        turn.errand(Job { hearing, step: Step::Page { to: from.channel } });
        Ok(())
    }

    pub(super) fn show_history(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        self.hearing(turn, id)?;
        turn.reply(voice::history(id, turn.ledger(id)?));
        Ok(())
    }

    pub(super) fn export(&self, turn: &mut Turn, from: &Request, id: &MatterId) -> Ruling {
        let hearing = self.hearing(turn, id)?;
        let signed = hearing.bundle().filter(|_| hearing.phase() == Phase::Signed);
        let bundle = signed.ok_or_else(|| refusals::unsigned(self, &hearing))?.digest();
        turn.errand(Job { hearing: hearing.id, step: Step::Export { bundle, to: from.channel } });
        Ok(())
    }

    pub(super) fn help(&self, turn: &mut Turn) -> Ruling {
        turn.reply(lists::help(self));
        Ok(())
    }
}
