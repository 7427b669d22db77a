//! Messages about the whole room.

use super::{COURT, terms_card};
use crate::kernel::card::Card;
use crate::kernel::record::Row;
use crate::kernel::text::{listed, strong};
use crate::kernel::voice::with_holders;
use crate::rooms::court::Court;
use crate::rooms::court::command::Command;
use crate::rooms::court::hearing::{Detail, Phase};
use crate::text;

/// Where a hearing stands, for the pinned board.
pub fn state(row: &Row<Detail>) -> String {
    let what = match serde_plain::from_str(&row.phase) {
        Ok(Phase::AwaitingTerms) if row.waiting_on.is_empty() => return "drafting terms".into(),
        Ok(Phase::AwaitingTerms) => "adopt terms",
        Ok(Phase::AwaitingOwner) => "answer a question",
        Ok(Phase::AwaitingSignatures) => "sign",
        _ => return row.phase.clone(),
    };
    format!("waiting for {} to {what}", listed(&row.waiting_on))
}

pub fn help(room: &Court) -> Card {
    let owners = with_holders(&room.seats, &room.seats.names());
    Card::titled("How this room works")
        .items([
            text![owners, " each set and adopt their own terms. Nobody else can change them."],
            text!["Each gets an advocate, an agent. One proposes a storyboard, and the others review it."],
            text!["The clerk, which is plain code, checks every board against everyone's terms."],
            text!["Only your own signature counts. Nothing is exported until all have signed."],
        ])
        .gap()
        .line(text![strong("Terms"), " are plain words, or lines like these:"])
        .listing("", terms_card::EXAMPLE)
        .then(COURT.commands::<Command>())
}
