//! Why a command did nothing, and what to do next.

use super::{COURT, failures, live_cards, standing, terms_button};
use crate::kernel::card::Card;
use crate::kernel::gate::Shut;
use crate::kernel::ids::{MatterId, Seat};
use crate::kernel::input::Upload;
use crate::kernel::offer::NotSigned;
use crate::kernel::text::code;
use crate::kernel::voice::with_holders;
use crate::rooms::court::Court;
use crate::rooms::court::assets::Unfit;
use crate::rooms::court::hearing::{Hearing, Proposal};
use crate::rooms::court::term::Fault;
use crate::text;

fn nothing(why: &str) -> Card {
    Card::saying(format!("Nothing was recorded. {why}"))
}

pub fn no_owner(room: &Court) -> Card {
    nothing("Only an owner can do that.").line(text![
        "The owners are ",
        with_holders(&room.seats, &room.seats.names()),
        "."
    ])
}

pub fn not_yours(room: &Court, owner: &Seat) -> Card {
    nothing("Nobody can settle another owner's terms.").line(text![
        "That is for ",
        with_holders(&room.seats, [owner]),
        " alone."
    ])
}

pub fn not_now(room: &Court, hearing: &Hearing, why: &str) -> Card {
    nothing(why).line(standing(room, hearing))
}

pub fn cancelled(id: &MatterId) -> Card {
    nothing(&format!("{id} was cancelled."))
        .line(text!["To begin anew: ", COURT.typed("open TEXT")])
}

pub fn signed_already(id: &MatterId) -> Card {
    nothing("Every owner has signed.")
        .line(text!["To withdraw your own signature: ", COURT.typed(format!("revoke {id}"))])
}

pub fn bad_terms(id: &MatterId, fault: &Fault) -> Card {
    nothing(&fault.to_string()).button(terms_button("Set my terms", id))
}

pub fn bad_upload(upload: &Upload, why: &Unfit) -> Card {
    Card::saying(text!["Nothing was recorded. ", code(&upload.name), format!(" {why}")])
        .line("Then send your terms again.")
}

pub fn no_terms(id: &MatterId) -> Card {
    nothing("You have no terms waiting to be adopted.").button(terms_button("Set my terms", id))
}

/// `tried` is `None` for a command that lacked its version or hash.
pub fn not_signed(
    room: &Court,
    hearing: &Hearing,
    seat: &Seat,
    tried: Option<Result<Seat, NotSigned>>,
) -> Card {
    let why = match tried {
        None => "That command counts only in full, with the hash on its card.",
        Some(Err(NotSigned::AlreadySigned(_))) => "Your seat has done that already.",
        Some(Err(NotSigned::OtherRevision)) => "That is not the version that stands now.",
        Some(_) => "That is not the hash of what stands now.",
    };
    not_now(room, hearing, why).gap().then(live_cards::due_from(room, hearing, seat))
}

pub fn fails_the_clerk(hearing: &Hearing, proposal: &Proposal) -> Card {
    nothing(&format!("Board {} does not pass the clerk under today's terms.", proposal.revision))
        .items(failures(hearing, proposal))
        .line(text!["For another board: ", COURT.typed(format!("negotiate {}", hearing.id))])
}

pub fn unsigned(room: &Court, hearing: &Hearing) -> Card {
    Card::saying(format!("Nothing is exported until every owner has signed {}.", hearing.id))
        .line(standing(room, hearing))
}

pub fn shut(why: Shut) -> Card {
    Card::saying(format!("The gate stayed shut: {why}."))
}
