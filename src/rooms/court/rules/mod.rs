//! What each command and each job's end does to a hearing.

mod dispatch;
mod outcomes;
mod read;
mod run;
mod settle;
mod sign;
mod terms;

use serde_json::json;

use super::command::Command;
use super::hearing::Hearing;
use super::wording::{COURT, refusals};
use super::{Court, Turn};
use crate::kernel::card::Card;
use crate::kernel::ids::{MatterId, Seat};
use crate::kernel::input::Request;
use crate::kernel::letter::Letter;
use crate::kernel::offer::{Act, Offer};
use crate::kernel::record::Fact;
use crate::kernel::turn::Ruling;

/// An owner's command: their seat, and how it came.
#[derive(Clone, Copy)]
struct Deed<'a> {
    seat: &'a Seat,
    from: &'a Request,
}

impl Court {
    pub(super) fn obey(&self, turn: &mut Turn, from: &Request, command: &Command) -> Ruling {
        use Command as C;
        let by = || {
            let seat = self.seats.of(from.act.by.id).ok_or_else(|| refusals::no_owner(self))?;
            Ruling::Ok(Deed { seat, from })
        };
        match command {
            C::Open { text } => self.open_hearing(turn, by()?, text),
            C::Terms { on, lines } => self.set_terms(turn, by()?, &on.hearing, lines),
            C::Adopt(named) => self.adopt(turn, by()?, named),
            C::Allow { on, hash } => self.allow(turn, by()?, on, hash.as_ref()),
            C::Decline { on, text } => self.decline(turn, by()?, on, text.as_deref()),
            C::Freeze { on, version } => self.freeze(turn, by()?, &on.hearing, *version),
            C::Sign(named) => self.sign(turn, by()?, named),
            C::Revoke(on) => self.revoke(turn, by()?, &on.hearing),
            C::Negotiate { on, text } => self.negotiate(turn, by()?, &on.hearing, text.as_deref()),
            C::Retry(on) => self.retry(turn, by()?, &on.hearing),
            C::Cancel(on) => self.cancel(turn, by()?, &on.hearing),
            C::Status { hearing } => self.status(turn, from, hearing.as_ref()),
            C::Mine => self.mine(turn, from),
            C::Board(on) => self.show_page(turn, from, &on.hearing),
            C::History(on) => self.show_history(turn, &on.hearing),
            C::Export(on) => self.export(turn, from, &on.hearing),
            C::Help => self.help(turn),
        }
    }

    fn hearing(&self, turn: &Turn, id: &MatterId) -> Ruling<Hearing> {
        turn.matter(id)?.ok_or_else(|| COURT.no_such(id).into())
    }

    /// Changes a hearing that has not been cancelled, then brings all that follows up to date.
    fn edit(
        &self,
        turn: &mut Turn,
        id: &MatterId,
        rule: impl FnOnce(&mut Turn, &mut Hearing) -> Ruling,
    ) -> Ruling {
        let before = self.hearing(turn, id)?;
        if before.cancelled {
            return Err(refusals::cancelled(id).into());
        }
        let mut hearing = before.clone();
        if hearing.restores < turn.restores {
            self.after_restore(turn, &mut hearing);
        }
        rule(turn, &mut hearing)?;
        self.settle(turn, Some(&before), hearing);
        Ok(())
    }

    fn announce(&self, turn: &mut Turn, card: Card) {
        turn.announce(Letter::new(self.team, card));
    }

    fn tell_team(&self, turn: &mut Turn, card: Card) {
        turn.post(Letter::new(self.team, card));
    }
}

impl Deed<'_> {
    fn act(&self) -> &Act {
        &self.from.act
    }

    /// "Sam (creator) did so", with their own words if they gave any.
    fn fact(&self, kind: &str, did: &str, words: Option<&str>) -> Fact {
        let story = format!("{} ({}) {did}.", self.act().by.name, self.seat);
        Fact::new(kind, story).by(self.act()).with(json!({"lines": Vec::from_iter(words)}))
    }

    fn signature<T>(&self, kind: &str, did: &str, offer: &Offer<T>) -> Fact {
        let detail =
            json!({"revision": offer.revision(), "hash": offer.digest(), "seat": self.seat});
        self.fact(kind, did, None).with(detail)
    }
}
