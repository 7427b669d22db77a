//! The stakeholders' commands.

use serde_json::json;

use super::require_current_card;
use super::steer::said;
use crate::kernel::ids::MatterId;
use crate::kernel::input::Request;
use crate::kernel::record::Fact;
use crate::kernel::turn::Ruling;
use crate::rooms::delivery::brief::Decision;
use crate::rooms::delivery::command::BriefName;
use crate::rooms::delivery::task::{Answer, Phase};
use crate::rooms::delivery::wording::{notices, refusals};
use crate::rooms::delivery::{Delivery, Turn};

impl Delivery {
    pub(super) fn confirm(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        named: &BriefName,
    ) -> Ruling {
        self.require_seat(from, "confirm a brief")?;
        self.edit(turn, id, |turn, task| {
            if let Some(revision) = named.version.filter(|named| *named < task.revision()) {
                return Err(refusals::superseded(task, revision).into());
            }
            let may_sign = task.phase().is_open() && task.step() != Phase::AwaitingDecision;
            let Some(offer) = task.offer_mut().filter(|_| may_sign) else {
                return Err(refusals::nothing_to_confirm(self, task).into());
            };
            let Some((revision, hash)) = named.whole() else {
                return Err(refusals::confirm_what(self, task).into());
            };
            let seat = match offer.sign(&self.seats, &from.act, revision, hash) {
                Ok(seat) => seat,
                Err(why) => return Err(refusals::not_signed(self, task, &why).into()),
            };
            let story = format!("{} confirmed {revision} for {seat}.", from.act.by.name);
            let detail = json!({"revision": revision, "hash": offer.digest(), "seat": seat});
            turn.record(id, Fact::new("confirmation", story).by(&from.act).with(detail));
            self.announce(turn, notices::confirmed(self, task, &from.act, &seat));
            Ok(())
        })
    }

    pub(super) fn object(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        why: &str,
    ) -> Ruling {
        self.require_seat(from, "object")?;
        self.edit(turn, id, |turn, task| {
            require_current_card(from, task)?;
            let is_open = task.phase().is_open();
            let Some(offer) = task.offer_mut().filter(|_| is_open) else {
                let why = "No brief is open to objection. Tell the lead what should change.";
                return Err(refusals::not_now(self, task, why).into());
            };
            let seat = match offer.object(&self.seats, &from.act, why) {
                Ok(seat) => seat,
                Err(why) => return Err(refusals::not_signed(self, task, &why).into()),
            };
            turn.record(id, said("objection", &from.act, &format!("objected for {seat}"), why));
            self.announce(turn, notices::objected(self, offer, &from.act, &seat, why));
            Ok(())
        })
    }

    pub(super) fn decide(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        decision: &str,
        text: &str,
    ) -> Ruling {
        let seat = self.require_seat(from, "decide")?;
        self.edit(turn, id, |turn, task| {
            require_current_card(from, task)?;
            let brief = task.brief().filter(|_| !task.cancelled);
            let open = brief.map(|brief| brief.open_decisions.clone()).unwrap_or_default();
            let Some(decision) = open.iter().find(|open| open.id == decision) else {
                let why = format!("{decision} is no open decision.");
                return Err(refusals::not_now(self, task, &why).into());
            };
            if !decision.owners.contains(seat) {
                return Err(refusals::not_your_decision(self, decision).into());
            }
            let answer = Answer {
                decision: decision.id.clone(),
                question: decision.question.clone(),
                seat: seat.clone(),
                text: chosen(decision, text)?.into(),
                act: from.act.clone(),
            };
            let deed = format!("answered {} for {seat}", decision.id);
            turn.record(id, said("decision", &from.act, &deed, &answer.text));
            task.answers.retain(|old| (&old.decision, &old.seat) != (&decision.id, seat));
            task.answers.push(answer.clone());
            if open.iter().all(|decision| task.yet_to_answer(decision).is_empty()) {
                task.drafting = true;
                task.start_afresh();
            }
            self.announce(turn, notices::decided(self, task, &answer));
            Ok(())
        })
    }
}

/// `#2` picks the second option, as its button does. Anything else is the person's own answer.
fn chosen<'a>(decision: &'a Decision, text: &'a str) -> Ruling<&'a str> {
    let Some(Ok(number)) = text.strip_prefix('#').map(str::parse::<usize>) else { return Ok(text) };
    let option = number.checked_sub(1).and_then(|index| decision.options.get(index));
    Ok(option.ok_or_else(|| refusals::no_such_option(decision, number))?)
}
