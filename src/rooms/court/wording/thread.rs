//! Each hearing's thread: every assignment and result, under the role's name.

use super::{check, tally, verdict};
use crate::kernel::card::Card;
use crate::kernel::ids::{Revision, Seat};
use crate::kernel::letter::{Letter, Place, Thread};
use crate::kernel::text::{Text, beyond, code, excerpt, listed, strong};
use crate::rooms::court::Court;
use crate::rooms::court::hearing::{Hearing, PROPOSALS_IN_A_RUN, Proposal};
use crate::rooms::court::job::Step;
use crate::rooms::court::results::Review;
use crate::text;

/// The hearing's page has them all.
const PANELS_SHOWN: usize = 8;

pub fn letter(room: &Court, hearing: &Hearing, card: Card) -> Letter {
    let name = format!("{} advocates · {}", hearing.id, hearing.title());
    let thread = Some(Thread { key: format!("{}/{}/thread", room.name, hearing.id), name });
    Letter::new(Place { channel: room.engine.unwrap_or(room.team), thread }, card)
}

pub fn assignment(hearing: &Hearing, step: &Step) -> Option<Card> {
    let (role, what): (_, Text) = match step {
        Step::Draft { seat, .. } => {
            ("drafter".into(), format!("put the words of {seat} into lines.").into())
        }
        Step::Propose { after, .. } => (
            format!("advocate for {}", hearing.opener),
            format!("make proposal {} of at most {PROPOSALS_IN_A_RUN}.", after + 1).into(),
        ),
        Step::Review { seat, revision, board, .. } => (
            format!("advocate for {seat}"),
            text![format!("review {revision} ("), code(board.short()), ")."],
        ),
        Step::Freeze { .. } | Step::Page { .. } | Step::Export { .. } => return None,
    };
    Some(Card::saying(text![strong(format!("To the {role}:")), " ", what]))
}

pub fn proposal(hearing: &Hearing, proposal: &Proposal) -> Card {
    let Proposal { revision, board, checks, .. } = proposal;
    let panels = board.timed().into_iter().take(PANELS_SHOWN).map(|(_, time, panel)| {
        let images = (!panel.assets.is_empty()).then(|| format!(" ({})", listed(&panel.assets)));
        text![time, " ", excerpt(&panel.visual, 120), images]
    });
    let more = beyond(board.panels.len(), PANELS_SHOWN);
    let heading = format!(" {revision}, {}. {}.", board.title, board.extent());
    Card::saying(text![strong(format!("Advocate for {}:", hearing.opener)), heading])
        .items(panels)
        .lines(more.map(|more| format!("and {more} more.")))
        .gap()
        .line(text![strong("Clerk:"), " ", tally(checks)])
        .items(checks.iter().map(check))
}

pub fn review(seat: &Seat, revision: Revision, review: &Review) -> Card {
    let says = format!(" {} {revision}.", verdict(review));
    Card::saying(text![strong(format!("Advocate for {seat}:")), says]).items(&review.objections)
}
