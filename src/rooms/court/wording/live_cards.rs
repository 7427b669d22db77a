//! The messages that are edited in place, as they follow from a hearing's state.

use super::{
    COURT, bundle_card, failures, negotiate_button, objections, standing, terms_button, terms_card,
};
use crate::kernel::card::{Button, Card, Tone};
use crate::kernel::hold::Hold;
use crate::kernel::ids::Seat;
use crate::kernel::live;
use crate::kernel::text::{excerpt, strong};
use crate::kernel::voice::any_of;
use crate::rooms::court::Court;
use crate::rooms::court::hearing::{Hearing, Owner, Stage};
use crate::text;

type LiveCard = live::LiveCard<Subject>;

#[derive(PartialEq)]
pub enum Subject {
    Status,
    Terms(Seat),
    Question(u32),
    Bundle,
    Halt,
}

pub fn of(room: &Court, hearing: &Hearing) -> Vec<LiveCard> {
    let card = |key, subject, (body, call)| LiveCard { key, subject, body, call };
    let mut cards = vec![card("status".into(), Subject::Status, status(room, hearing))];
    if hearing.cancelled {
        return cards;
    }
    cards.extend(hearing.terms().into_iter().map(|(seat, offer)| {
        let shown =
            (terms_card::version(hearing, seat, offer), terms_card::adoption(room, seat, offer));
        card(format!("terms/{seat}/{}", offer.revision()), Subject::Terms(seat.clone()), shown)
    }));
    cards.extend(hearing.question().map(|question| {
        let shown =
            (terms_card::question(hearing, question), terms_card::answers(room, hearing, question));
        card(format!("A{}", question.number), Subject::Question(question.number), shown)
    }));
    cards.extend(hearing.bundle().map(|offer| {
        let shown = (bundle_card::body(hearing, offer), bundle_card::call(room, hearing, offer));
        card(format!("bundle{}", hearing.run.number), Subject::Bundle, shown)
    }));
    let halt = match (&hearing.hold, &hearing.run.stage) {
        (Some(Hold::Blocked { why, .. }), _) => Some(blocked(room, hearing, why)),
        (_, Stage::Stopped { why }) if hearing.is_adopted() => Some(stopped(room, hearing, why)),
        _ => None,
    };
    cards.extend(halt.map(|it| card(format!("wait{}", hearing.wait.number), Subject::Halt, it)));
    cards
}

/// What a card says in place of its buttons, now that the hearing has moved on.
pub fn farewell(gone: &Subject, hearing: &Hearing) -> Card {
    let was_allowed =
        |number| hearing.terms().values().any(|it| it.content().amendment == Some(number));
    match gone {
        _ if hearing.cancelled => Card::default().small("The hearing was cancelled."),
        Subject::Terms(_) => {
            Card::saying(text![strong("Superseded."), " These terms no longer count."])
        }
        Subject::Question(number) if was_allowed(*number) => Card::saying("✅ Allowed."),
        Subject::Question(_) => Card::saying("Not allowed. This question is closed."),
        Subject::Bundle => {
            Card::saying(text!["🚫 ", strong("Withdrawn."), " No signature on this stands."])
        }
        Subject::Status | Subject::Halt => Card::default().small("The hearing has moved on."),
    }
}

/// The card on which this seat must act now, whole, so that nobody signs what they cannot see.
pub(super) fn due_from(room: &Court, hearing: &Hearing, seat: &Seat) -> Card {
    let holders = room.seats.holders([seat]);
    let is_due = |card: &LiveCard| {
        card.subject != Subject::Status && card.call.ping.iter().any(|it| holders.contains(it))
    };
    // With its files, since they are what is signed.
    of(room, hearing).into_iter().find(is_due).map(|it| it.whole().quiet()).unwrap_or_default()
}

/// The answer to `status H1`.
pub fn on_request(room: &Court, hearing: &Hearing, seat: Option<&Seat>) -> Card {
    let (body, call) = status(room, hearing);
    let due = seat.map(|seat| due_from(room, hearing, seat)).unwrap_or_default();
    body.then(call).gap().then(due).quiet()
}

fn status(room: &Court, hearing: &Hearing) -> (Card, Card) {
    let id = &hearing.id;
    let owners = hearing.owners.iter().map(|(seat, owner)| {
        let state = match (&owner.terms, owner.has_adopted()) {
            (Some(terms), true) => format!("adopted {}", terms.revision()),
            (Some(terms), false) => format!("has yet to adopt {}", terms.revision()),
            _ if owner.to_draft().is_some() => "terms are being drafted".into(),
            _ => "no terms yet".into(),
        };
        let signed = hearing.signed().contains(seat).then_some(", and signed");
        text![strong(seat), ": ", state, signed]
    });
    let body = Card::titled(format!("⚖️ {id} · {}", hearing.title())).items(owners).gap();
    let is_silent = |owner: &Owner| owner.terms.is_none() && owner.prose.is_none();
    let silent = hearing.owners.iter().filter(|(_, owner)| is_silent(owner)).map(|(seat, _)| seat);
    let silent: Vec<_> = silent.collect();
    if !silent.is_empty() && !hearing.cancelled {
        return (body, terms_card::invitation(room, hearing, &silent));
    }
    let mut call = Card::saying(standing(room, hearing));
    if hearing.phase().is_open() {
        call = call.button(terms_button("Rewrite my terms", id));
    }
    (body, call.button(Button::new("The whole hearing", Tone::Neutral, format!("board {id}"))))
}

fn stopped(room: &Court, hearing: &Hearing, why: &str) -> (Card, Card) {
    let (id, owners, clerk) = (&hearing.id, room.seats.everyone(), hearing.clerk());
    let mut body = Card::titled(format!("{id} · No agreement yet")).line(why);
    if let Some(latest) = hearing.proposals.last() {
        body = body
            .section(&format!("What board {} fails", latest.revision), failures(hearing, latest))
            .section("What advocates hold against it", objections(latest));
    }
    let mut call = Card::saying(text!["⏳ ", any_of(&owners), ", it is up to you."])
        .line("Start another run with notes for the advocates, or change your own terms.")
        .button(negotiate_button("Negotiate again", hearing))
        .button(terms_button("Rewrite my terms", id));
    let mut of_this_run = hearing.proposals.iter().rev().take(hearing.run.proposals as usize);
    if let Some(passed) = of_this_run.find(|proposal| clerk.passes(&proposal.board)) {
        let revision = passed.revision;
        let freeze = format!("freeze {id} {revision}");
        call = COURT.signing(
            call.line(format!(
                "The clerk passes {revision}, so you can also offer it for signing."
            )),
            Button::new(format!("Freeze {revision}"), Tone::Agree, freeze),
        );
    }
    (body.gap(), call.pinging(owners))
}

fn blocked(room: &Court, hearing: &Hearing, why: &str) -> (Card, Card) {
    let (id, owners) = (&hearing.id, room.seats.everyone());
    let body = Card::titled(format!("{id} · Blocked")).quote(excerpt(why, 1000)).gap();
    let call = text!["⏳ ", any_of(&owners), ", nothing came of that step. Retry runs it again."];
    let mut call =
        COURT.signing(Card::saying(call), Button::new("Retry", Tone::Agree, format!("retry {id}")));
    if !hearing.is_adopted() {
        call = call.small("Terms that are written as lines need no agent.");
    }
    (body, call.pinging(owners))
}
