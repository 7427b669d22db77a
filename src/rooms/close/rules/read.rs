//! The commands that only read. Anyone in the channel may give them, and no model runs.

use crate::kernel::ids::MatterId;
use crate::kernel::input::Request;
use crate::kernel::turn::Ruling;
use crate::kernel::voice;
use crate::rooms::close::job::{Errand, Scope};
use crate::rooms::close::wording::{CLOSE, case_card, lists, notices, refusals};
use crate::rooms::close::{Close, Turn};

/// The paper that holds the latest period that has a file.
pub(super) const LATEST: &str = "latest";

impl Close {
    pub(super) fn status(&self, turn: &mut Turn, id: Option<&MatterId>) -> Ruling {
        let card = match id {
            Some(id) => case_card::on_request(self, &self.case(turn, id)?),
            None => CLOSE.overview(&turn.open_rows(), turn.undelivered()?, lists::state),
        };
        turn.reply(card);
        Ok(())
    }

    pub(super) fn mine(&self, turn: &mut Turn, from: &Request) -> Ruling {
        turn.reply(CLOSE.mine(turn.open_rows(), from.act.by.id, lists::state, |_| "status"));
        Ok(())
    }

    pub(super) fn history(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        self.case(turn, id)?;
        turn.reply(voice::history(id, turn.ledger(id)?));
        Ok(())
    }

    pub(super) fn export(&self, turn: &mut Turn, from: &Request, id: Option<&MatterId>) -> Ruling {
        let scope = match id {
            Some(id) if turn.matter(id)?.is_some() => Scope::Case(id.clone()),
            Some(id) => match id.0.parse() {
                Ok(period) if !self.register(turn, period)?.packages.is_empty() => {
                    Scope::Period(period)
                }
                _ => return Err(CLOSE.no_such(id).into()),
            },
            None => Scope::Period(turn.paper(LATEST)?.ok_or_else(refusals::nothing_to_export)?),
        };
        turn.reply(notices::exporting(&scope));
        turn.errand(Errand::Export { scope, asker: from.into() });
        Ok(())
    }

    pub(super) fn help(&self, turn: &mut Turn) -> Ruling {
        turn.reply(lists::help(self));
        Ok(())
    }
}
