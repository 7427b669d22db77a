//! Everything that the room says, written for a client on a phone who is no programmer.

pub mod brief_card;
pub mod engine_thread;
pub mod figures;
pub mod lists;
pub mod live_cards;
pub mod notices;
pub mod proposals;
pub mod refusals;
pub mod reports;
mod status;
mod summary;

use super::brief::BriefOffer;
use crate::kernel::card::{Button, Tone};
use crate::kernel::ids::{MatterId, Revision};
use crate::kernel::voice::Voice;

pub const PACT: Voice =
    Voice { command: "pact", matter: "task", to_begin: ("The lead starts one", "start TEXT") };

fn read_button(id: &MatterId) -> Button {
    Button::new("Read the brief", Tone::Neutral, format!("brief {id}"))
}

fn confirm_button(offer: &BriefOffer) -> Button {
    let (id, revision) = (&offer.terms().matter, offer.revision());
    let line = format!("confirm {id} {revision} {}", offer.digest().short());
    Button::new(format!("Confirm {revision}"), Tone::Agree, line)
}

/// A button that asks for text, then gives `verb` for the task.
fn text_button(label: &str, tone: Tone, verb: &str, (id, shown): (&MatterId, Revision)) -> Button {
    Button::new(label, tone, format!("{verb} {id}")).asking().about(shown)
}
