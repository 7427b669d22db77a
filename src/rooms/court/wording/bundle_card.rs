//! A frozen board in the team channel: its panels with their images, then the card to sign.

use std::collections::BTreeSet;

use super::{COURT, export_button, negotiate_button, objections, standing};
use crate::kernel::card::{Button, Card, File, Tone};
use crate::kernel::ids::Revision;
use crate::kernel::offer::Offer;
use crate::kernel::text::{listed, strong};
use crate::rooms::court::Court;
use crate::rooms::court::board::{Board, Bundle, SCRIPT, STORYBOARD};
use crate::rooms::court::hearing::{Hearing, Phase};
use crate::text;

/// A longer board has several panels in each message, so that it does not flood the channel.
const MOST_MESSAGES: usize = 8;

pub fn panels(hearing: &Hearing, revision: Revision, board: &Board) -> Vec<Card> {
    let timed = board.timed();
    let cards = timed.chunks(timed.len().div_ceil(MOST_MESSAGES)).map(|panels| {
        let card = panels.iter().fold(Card::default(), |card, (number, time, panel)| {
            let heading = strong(format!("{} {revision} · Panel {number}", hearing.id));
            let card = card.line(text![heading, " · ", time]).line(&panel.visual);
            if panel.caption.is_empty() { card } else { card.quote(&panel.caption) }.gap()
        });
        let names: BTreeSet<_> = panels.iter().flat_map(|(.., panel)| &panel.assets).collect();
        let images = hearing.assets.iter().filter(|(name, _)| names.contains(name));
        card.attach(images.map(|(name, asset)| File::stored(asset.file_name(name), asset.stored)))
    });
    cards.collect()
}

pub fn body(hearing: &Hearing, offer: &Offer<Bundle>) -> Card {
    let Bundle { board, files, .. } = offer.content();
    let terms =
        hearing.terms().into_iter().map(|(seat, own)| format!("{seat} ({})", own.revision()));
    let unless_empty =
        |label: &str, words: String| (!words.is_empty()).then(|| text![strong(label), " ", words]);
    let objections = hearing.proposal(offer.revision()).into_iter().flat_map(objections);
    let attached = [STORYBOARD, SCRIPT].into_iter();
    Card::titled(format!("{} · {} · {}", hearing.id, offer.revision(), board.title))
        .line(format!(
            "{}. The clerk passed it under the terms of {}.",
            board.extent(),
            listed(terms)
        ))
        .lines(unless_empty("Closing:", board.closing.clone()))
        .lines(unless_empty("Credits:", board.credits.join(" · ")))
        .section("What advocates held against it", objections)
        .gap()
        .attach(attached.filter_map(|name| Some(File::stored(name, *files.get(name)?))))
}

pub fn call(room: &Court, hearing: &Hearing, offer: &Offer<Bundle>) -> Card {
    let (id, revision) = (&hearing.id, offer.revision());
    let signed = offer.signatures().iter();
    let card = Card::default()
        .lines(signed.map(|(seat, it)| text!["✅ ", it.act.by.id, format!(" signed for {seat}.")]));
    match hearing.phase() {
        Phase::Signed => card.button(export_button(id)),
        Phase::AwaitingSignatures => {
            let line = format!("sign {id} {revision} {}", offer.digest().short());
            let card = card
                .line(text!["⏳ ", standing(room, hearing)])
                .line("You sign exactly this storyboard, its script and its images.");
            COURT
                .signing(card, Button::new(format!("Sign {revision}"), Tone::Agree, line))
                .button(negotiate_button("Ask for changes", hearing))
                .pinging(room.seats.holders(&offer.unsigned_seats()))
        }
        _ => card.line(standing(room, hearing)),
    }
}
