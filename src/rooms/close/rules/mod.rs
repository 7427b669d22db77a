//! What each command and each job's end does to the cases.

mod decide;
mod dispatch;
mod intake;
mod outcomes;
mod read;
mod settle;
mod supply;

use super::case::{Case, Decided};
use super::command::Command;
use super::job::Asker;
use super::wording::{CLOSE, refusals};
use super::{Close, Turn};
use crate::kernel::card::Card;
use crate::kernel::ids::MatterId;
use crate::kernel::input::Request;
use crate::kernel::letter::Letter;
use crate::kernel::turn::Ruling;

impl Close {
    pub(super) fn obey(&self, turn: &mut Turn, from: &Request, command: &Command) -> Ruling {
        use Command as C;
        match command {
            C::Check { period } => self.check(turn, from, *period),
            C::Apply { package } => self.apply(turn, from, package),
            C::Comment { on, text } => self.comment(turn, from, &on.case, text),
            C::Evidence { on, text } => self.add_evidence(turn, from, &on.case, text.as_deref()),
            C::Approve { on, version, hash, text } => {
                let named = version.zip(hash.as_ref());
                self.decide(turn, from, &on.case, named, (Decided::Approved, text.as_ref()))
            }
            C::Reject { on, version, hash, text } => {
                let named = Some((*version, hash));
                self.decide(turn, from, &on.case, named, (Decided::Rejected, Some(text)))
            }
            C::Waive { on, text } => self.waive(turn, from, &on.case, text),
            C::Return { on, text } => self.send_back(turn, from, &on.case, text),
            C::Retry(which) => self.retry(turn, from, which.case.as_ref()),
            C::Close { on, text } => self.close(turn, from, &on.case, text.as_ref()),
            C::Ask { on, text } => self.ask(turn, from, &on.case, text),
            C::Status(which) => self.status(turn, which.case.as_ref()),
            C::Mine => self.mine(turn, from),
            C::History(on) => self.history(turn, &on.case),
            C::Export { case } => self.export(turn, from, case.as_ref()),
            C::Help => self.help(turn),
        }
    }

    fn case(&self, turn: &Turn, id: &MatterId) -> Ruling<Case> {
        turn.matter(id)?.ok_or_else(|| CLOSE.no_such(id).into())
    }

    /// Those of the cases whose seals hold.
    fn cases<'i>(
        &self,
        turn: &Turn,
        ids: impl IntoIterator<Item = &'i MatterId> + Clone,
    ) -> Ruling<Vec<Case>> {
        turn.load(ids.clone())?;
        ids.into_iter().filter_map(|id| turn.matter_if_sound(id).transpose()).collect()
    }

    /// A person's change to one case. `rule` gives what to announce in the case's channel.
    fn edit(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        rule: impl FnOnce(&mut Turn, &mut Case) -> Ruling<Card>,
    ) -> Ruling {
        let mut case = self.case(turn, id)?;
        if from.about.is_some_and(|shown| shown != case.offer.revision()) {
            return Err(refusals::changed(self, &case).into());
        }
        let done = rule(turn, &mut case)?;
        turn.announce(Letter::new(self.channel_of(case.entity()), done));
        case.has_card = true;
        self.settle(turn, vec![case])
    }

    fn is_reviewer(&self, from: &Request) -> bool {
        self.reviewers.of(from.act.by.id).is_some()
    }

    fn require_reviewer(&self, from: &Request, verb: &str) -> Ruling {
        if self.is_reviewer(from) { Ok(()) } else { Err(refusals::no_reviewer(self, verb).into()) }
    }

    fn require_member(&self, from: &Request, verb: &str) -> Ruling {
        match self.is_reviewer(from) || self.preparers.contains(&from.act.by.id) {
            true => Ok(()),
            false => Err(refusals::no_member(self, verb).into()),
        }
    }
}

impl From<&Request> for Asker {
    fn from(request: &Request) -> Self {
        Self { person: request.act.by.id, channel: request.channel }
    }
}
