//! What each command and each job's end does to a task.

mod accept;
mod dispatch;
mod outcomes;
mod read;
mod settle;
mod sign;
mod steer;
mod talk;

use super::command::Command;
use super::task::{Phase, Task};
use super::wording::{PACT, refusals};
use super::{Delivery, Turn};
use crate::kernel::card::Card;
use crate::kernel::ids::{MatterId, Seat, UserId};
use crate::kernel::input::Request;
use crate::kernel::letter::Letter;
use crate::kernel::turn::Ruling;

/// The paper that holds the last accepted commit of a project that the room owns.
const HEAD: &str = "head";

/// A seat or the lead, and the people who can act for it.
pub struct Party {
    pub name: String,
    pub people: Vec<UserId>,
}

impl Delivery {
    pub(super) fn obey(&self, turn: &mut Turn, from: &Request, command: &Command) -> Ruling {
        use Command as C;
        match command {
            C::Start { text } => self.start(turn, from, text),
            C::Request { text } => self.request(turn, from, text),
            C::Take { request, task } => self.take(turn, from, *request, task.as_ref()),
            C::Ask { text } => self.ask(turn, from, text),
            C::Change { on, text } => self.change(turn, from, &on.task, text),
            C::Decide { on, decision, text } => self.decide(turn, from, &on.task, decision, text),
            C::Confirm { on, brief } => self.confirm(turn, from, &on.task, brief),
            C::Object { on, text } => self.object(turn, from, &on.task, text),
            C::Allow { on, hash } => self.allow(turn, from, &on.task, hash),
            C::Accept { on, brief, commit } => self.accept(turn, from, &on.task, brief, commit),
            C::Rework { on, text } => self.rework(turn, from, &on.task, text),
            C::Retry { on, text } => self.retry(turn, from, &on.task, text.as_deref()),
            C::Refresh(on) => self.refresh(turn, from, &on.task),
            C::Cancel(on) => self.cancel(turn, from, &on.task),
            C::Publish { on, commit } => self.publish(turn, from, &on.task, commit),
            C::Status { task } => self.status(turn, task.as_ref()),
            C::Mine => self.mine(turn, from),
            C::Brief { on, version } => self.show_brief(turn, &on.task, *version),
            C::Evidence(on) => self.show_evidence(turn, &on.task),
            C::Diff(on) => self.show_diff(turn, &on.task),
            C::History(on) => self.show_history(turn, &on.task),
            C::Agreements => self.show_agreements(turn),
            C::Help => self.help(turn),
        }
    }

    /// Who must act next.
    pub(super) fn waiting_on(&self, task: &Task) -> Vec<Party> {
        let lead = || Party { name: "lead".into(), people: self.leads.clone() };
        let party =
            |seat: &Seat| Party { name: seat.0.clone(), people: self.seats.holders([seat]) };
        match (task.phase(), task.offer()) {
            (Phase::AwaitingDecision, Some(offer)) => {
                let decisions = &offer.content().brief.open_decisions;
                let is_silent = |seat: &&Seat| {
                    decisions.iter().any(|one| task.yet_to_answer(one).contains(seat))
                };
                offer.terms().seats.iter().filter(is_silent).map(party).collect()
            }
            (Phase::AwaitingConfirmation, Some(offer)) => {
                let objects = |seat: &Seat| offer.objections().iter().any(|one| one.seat == *seat);
                let is_due = |seat: &&Seat| objects(seat) || !offer.signatures().contains_key(seat);
                let seats = offer.terms().seats.iter().filter(is_due).map(party);
                seats.chain(offer.objections().first().map(|_| lead())).collect()
            }
            (Phase::AwaitingPermission | Phase::AwaitingAcceptance | Phase::Blocked, _) => {
                vec![lead()]
            }
            _ => Vec::new(),
        }
    }

    fn task(&self, turn: &Turn, id: &MatterId) -> Ruling<Task> {
        turn.matter(id)?.ok_or_else(|| PACT.no_such(id).into())
    }

    /// Changes a task, then brings everything that follows from it up to date.
    fn edit(
        &self,
        turn: &mut Turn,
        id: &MatterId,
        rule: impl FnOnce(&mut Turn, &mut Task) -> Ruling,
    ) -> Ruling {
        let before = self.task(turn, id)?;
        let mut task = before.clone();
        if task.floor.restores < turn.restores {
            self.after_restore(turn, &mut task);
        }
        rule(turn, &mut task)?;
        self.settle(turn, Some(&before), task);
        Ok(())
    }

    /// [`Self::edit`] for a command that only a lead may give.
    fn lead_edit(
        &self,
        turn: &mut Turn,
        (from, verb): (&Request, &str),
        id: &MatterId,
        rule: impl FnOnce(&mut Turn, &mut Task) -> Ruling,
    ) -> Ruling {
        self.require_lead(from, verb)?;
        self.edit(turn, id, |turn, task| {
            require_current_card(from, task)?;
            rule(turn, task)
        })
    }

    fn require_lead(&self, from: &Request, verb: &str) -> Ruling {
        match self.leads.contains(&from.act.by.id) {
            true => Ok(()),
            false => Err(refusals::not_lead(self, verb).into()),
        }
    }

    fn require_seat(&self, from: &Request, verb: &str) -> Ruling<&Seat> {
        self.seats.of(from.act.by.id).ok_or_else(|| refusals::no_seat(self, verb).into())
    }

    fn announce(&self, turn: &mut Turn, card: Card) {
        turn.announce(Letter::new(self.team, card));
    }

    fn tell_team(&self, turn: &mut Turn, card: Card) {
        turn.post(Letter::new(self.team, card));
    }
}

/// Refuses a button on a card that shows an earlier revision.
fn require_current_card(from: &Request, task: &Task) -> Ruling {
    match from.about {
        Some(shown) if shown != task.revision() => Err(refusals::superseded(task, shown).into()),
        _ => Ok(()),
    }
}
