//! Everything that the room says, written for an owner on a phone who is no programmer.

pub mod bundle_card;
pub mod lists;
pub mod live_cards;
pub mod notices;
pub mod refusals;
mod terms_card;
pub mod thread;

use super::Court;
use super::clerk::Check;
use super::hearing::{Hearing, Phase, Proposal, Stage};
use super::results::{Review, Verdict};
use super::term::Term;
use crate::kernel::card::{Button, Tone};
use crate::kernel::ids::MatterId;
use crate::kernel::text::{Text, code, counted, listed};
use crate::kernel::voice::{Voice, with_holders};
use crate::text;

pub const COURT: Voice =
    Voice { command: "court", matter: "hearing", to_begin: ("An owner opens one", "open TEXT") };

/// One sentence on what happens next, and who must act.
fn standing(room: &Court, hearing: &Hearing) -> Text {
    let waiting = hearing.waiting_on();
    let waiting_to = |what: &str| text!["Waiting for ", with_holders(&room.seats, &waiting), what];
    match (hearing.phase(), &hearing.run.stage) {
        (Phase::AwaitingTerms, _) if waiting.is_empty() => "The drafter is at work.".into(),
        (Phase::AwaitingTerms, _) => waiting_to(" to adopt terms."),
        (Phase::Negotiating, Stage::Reviewing) => {
            format!("Board {} is under review.", hearing.revision()).into()
        }
        (Phase::Negotiating, Stage::Freezing(board)) => {
            format!("Board {board} is being frozen.").into()
        }
        (Phase::Negotiating, _) => {
            format!("The advocate for {} is drawing up a board.", hearing.opener).into()
        }
        (Phase::AwaitingOwner, _) => {
            waiting_to(&format!(" to answer A{}.", hearing.last_amendment))
        }
        (Phase::AwaitingSignatures, _) => waiting_to(" to sign."),
        (Phase::Signed, _) => "Every owner has signed.".into(),
        (Phase::Stopped, _) => "The run has stopped. Any owner can start another.".into(),
        (Phase::Paused, _) => "It is paused, and goes on by itself.".into(),
        (Phase::Blocked, _) => "It is blocked until an owner retries.".into(),
        (Phase::Cancelled, _) => "It has ended, and its records stay.".into(),
    }
}

/// What an amendment puts in a term's place.
pub fn after(terms: &[Term]) -> String {
    if terms.is_empty() { "drop this term".into() } else { listed(terms) }
}

pub fn tally(checks: &[Check]) -> String {
    let met = checks.iter().filter(|check| check.met).count();
    format!("It meets {met} of {} that the clerk checks.", counted(checks.len(), "term"))
}

pub fn verdict(review: &Review) -> &'static str {
    match review.verdict {
        Verdict::Recommend => "recommends",
        Verdict::Object => "objects to",
    }
}

fn check(check: &Check) -> Text {
    let mark = if check.met { "✅" } else { "❌" };
    text![format!("{mark} {}: ", check.owner), code(&check.term), " · ", &check.found]
}

/// What the board fails, under the terms as they stand now.
fn failures(hearing: &Hearing, proposal: &Proposal) -> Vec<Text> {
    hearing.clerk().check(&proposal.board).iter().filter(|it| !it.met).map(check).collect()
}

fn objections(proposal: &Proposal) -> impl Iterator<Item = String> {
    proposal.reviews.iter().flat_map(|(seat, review)| {
        review.objections.iter().map(move |objection| format!("For {seat}: {objection}"))
    })
}

fn terms_button(label: &str, id: &MatterId) -> Button {
    Button::new(label, Tone::Neutral, format!("terms {id}")).asking()
}

fn negotiate_button(label: &str, hearing: &Hearing) -> Button {
    let line = format!("negotiate {}", hearing.id);
    Button::new(label, Tone::Neutral, line).asking().about(hearing.revision())
}

fn export_button(id: &MatterId) -> Button {
    Button::new("Export", Tone::Agree, format!("export {id}"))
}
