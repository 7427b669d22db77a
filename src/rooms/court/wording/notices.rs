//! What the room says once, when something has happened.

use super::{export_button, standing};
use crate::kernel::card::{Button, Card, File, Tone};
use crate::kernel::ids::{MatterId, Seat};
use crate::kernel::kind::Setback;
use crate::kernel::offer::Act;
use crate::kernel::text::{Span, strong};
use crate::kernel::voice::with_holders;
use crate::rooms::court::Court;
use crate::rooms::court::hearing::{Hearing, Phase};
use crate::text;

/// What an owner did, and what happens next.
pub fn done(room: &Court, hearing: &Hearing, act: &Act, did: &str) -> Card {
    let card = said(&hearing.id, act, did, None).line(standing(room, hearing));
    match hearing.phase() {
        Phase::Signed => card.button(export_button(&hearing.id)),
        _ => card,
    }
}

/// What an owner did, with their own words.
pub fn said(id: &MatterId, act: &Act, did: &str, words: Option<&str>) -> Card {
    let card = Card::saying(text![strong(id), " · ", act.by.id, format!(" {did}.")]);
    words.into_iter().fold(card, Card::quote)
}

pub fn drafting(id: &MatterId, act: &Act) -> Card {
    said(id, act, "sent terms in their own words", None)
        .line("An agent is turning them into lines. Nothing counts until you adopt those.")
}

pub fn see_team_channel(room: &Court) -> Card {
    Card::saying(text!["Your terms wait for you to adopt them in ", Span::Channel(room.team)])
}

pub fn voided(room: &Court, id: &MatterId, signed: &[Seat]) -> Card {
    let who = with_holders(&room.seats, signed);
    Card::saying(text!["🚫 ", strong(id), " · What ", who, " signed no longer stands."])
        .line("The next board needs every signature afresh.")
        .pinging(room.seats.holders(signed))
}

/// Something outside the hearing means that owners must act again.
pub fn again(room: &Court, hearing: &Hearing, why: &str) -> Card {
    Card::saying(text![strong(&hearing.id), " · ", why])
        .line(standing(room, hearing))
        .button(Button::new(
            format!("Show {}", hearing.id),
            Tone::Neutral,
            format!("status {}", hearing.id),
        ))
        .pinging(room.seats.holders(&hearing.waiting_on()))
}

pub fn reminder(room: &Court, hearing: &Hearing) -> Card {
    let card = again(room, hearing, "This has waited for a day.");
    match hearing.phase() {
        Phase::Stopped | Phase::Blocked => {
            card.small(with_holders(&room.seats, hearing.owners.keys()))
        }
        _ => card,
    }
}

pub fn page(id: &MatterId, file: &File) -> Card {
    Card::saying(text![strong(id), " · The whole hearing so far. Open it in a browser."])
        .attach([file.clone()])
}

pub fn no_files(id: &MatterId, setback: &Setback) -> Card {
    Card::saying(text![strong(id), " · I could not give you those files."])
        .quote(setback.to_string())
        .line("Ask again once that has changed.")
}
