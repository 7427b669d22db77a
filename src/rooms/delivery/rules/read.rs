//! The commands that only read. Anyone in the channel may give them, and no model runs.

use crate::kernel::ids::{MatterId, Revision};
use crate::kernel::input::Request;
use crate::kernel::turn::Ruling;
use crate::kernel::voice;
use crate::rooms::delivery::brief::BriefOffer;
use crate::rooms::delivery::wording::{PACT, brief_card, lists, live_cards, refusals, reports};
use crate::rooms::delivery::{Delivery, Turn, agreement};

impl Delivery {
    pub(super) fn status(&self, turn: &mut Turn, id: Option<&MatterId>) -> Ruling {
        let card = match id {
            Some(id) => live_cards::status_and_next_step(self, &self.task(turn, id)?),
            None => PACT.overview(&turn.open_rows(), turn.undelivered()?, lists::state),
        };
        turn.reply(card);
        Ok(())
    }

    pub(super) fn mine(&self, turn: &mut Turn, from: &Request) -> Ruling {
        turn.reply(PACT.mine(turn.open_rows(), from.act.by.id, lists::state, lists::shown_by));
        Ok(())
    }

    pub(super) fn show_brief(
        &self,
        turn: &mut Turn,
        id: &MatterId,
        version: Option<Revision>,
    ) -> Ruling {
        let task = self.task(turn, id)?;
        let is_asked = |offer: &&BriefOffer| version.is_none_or(|asked| asked == offer.revision());
        let offer = task.briefs.iter().rfind(is_asked);
        let offer = offer.ok_or_else(|| refusals::no_such_brief(self, &task))?;
        turn.reply(brief_card::on_request(self, &task, offer));
        Ok(())
    }

    pub(super) fn show_evidence(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        let task = self.task(turn, id)?;
        let card = reports::evidence(&task);
        turn.reply(card.ok_or_else(|| refusals::nothing_built(self, &task))?);
        Ok(())
    }

    pub(super) fn show_diff(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        let task = self.task(turn, id)?;
        let card = reports::diff(&task);
        turn.reply(card.ok_or_else(|| refusals::nothing_built(self, &task))?);
        Ok(())
    }

    pub(super) fn show_history(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        self.task(turn, id)?;
        turn.reply(voice::history(id, turn.ledger(id)?));
        Ok(())
    }

    pub(super) fn show_agreements(&self, turn: &mut Turn) -> Ruling {
        turn.reply(lists::agreements(&agreement::standing(turn)?));
        Ok(())
    }

    pub(super) fn help(&self, turn: &mut Turn) -> Ruling {
        turn.reply(lists::help(self));
        Ok(())
    }
}
