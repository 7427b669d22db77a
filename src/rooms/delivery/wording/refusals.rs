//! Why a command did nothing, and what to do next.

use super::status::situation;
use super::{PACT, live_cards, read_button};
use crate::kernel::card::Card;
use crate::kernel::gate::Shut;
use crate::kernel::ids::{CommitId, MatterId, Revision};
use crate::kernel::input::Upload;
use crate::kernel::offer::NotSigned;
use crate::kernel::text::{code, listed, strong};
use crate::kernel::voice::{any_of, with_holders};
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::brief::Decision;
use crate::rooms::delivery::task::{PackageRequest, Phase, Task};
use crate::text;

pub fn not_lead(room: &Delivery, deed: &str) -> Card {
    Card::saying(text![format!("Only the lead can {deed}. Ask "), any_of(&room.leads), "."])
        .small(text!["Stakeholders can suggest work with ", PACT.typed("request TEXT")])
}

pub fn no_seat(room: &Delivery, deed: &str) -> Card {
    let seats = with_holders(&room.seats, &room.seats.names());
    Card::saying(format!("Only a stakeholder can {deed}, and you hold no seat in this room."))
        .line(text!["That is for ", seats, "."])
}

pub fn outsider(room: &Delivery) -> Card {
    let next = text!["Ask ", any_of(&room.leads), " to pass it on, or to have you added."];
    Card::saying(text!["Only this room's lead and stakeholders can do that. ", next])
}

/// The task is in a phase where the command makes no sense.
pub fn not_now(room: &Delivery, task: &Task, why: &str) -> Card {
    Card::saying(why).line(text![strong(format!("{}:", task.id)), " ", situation(room, task)])
}

pub fn superseded(task: &Task, named: Revision) -> Card {
    let (id, current) = (&task.id, task.revision());
    let card = Card::saying(format!("Nothing was recorded: {id} {named} has been superseded."));
    match task.offer() {
        Some(_) => card.line(format!("Read {current} first.")).button(read_button(id)),
        None => card.line(format!("{current} is being drafted, and will be posted here.")),
    }
}

pub fn nothing_to_confirm(room: &Delivery, task: &Task) -> Card {
    let why = match task.phase() {
        Phase::AwaitingDecision => "A brief cannot be confirmed while a decision in it is open.",
        _ => "There is nothing to confirm.",
    };
    not_now(room, task, why)
}

pub fn confirm_what(room: &Delivery, task: &Task) -> Card {
    if task.phase() != Phase::AwaitingConfirmation {
        return not_now(room, task, "Nothing was recorded: everyone has confirmed already.");
    }
    let why =
        "Nothing was recorded: a confirmation names the exact brief. This is the current one.";
    Card::saying(why).then(live_cards::current(room, task))
}

pub fn not_signed(room: &Delivery, task: &Task, why: &NotSigned) -> Card {
    let (id, revision) = (&task.id, task.revision());
    let misnamed = |why: String| {
        let card = Card::saying(format!("Nothing was recorded: {why}."));
        card.line(format!("Read {revision}, and use its Confirm button.")).button(read_button(id))
    };
    match why {
        NotSigned::NoSeat => no_seat(room, "sign this brief"),
        NotSigned::OtherRevision => misnamed(format!("{id} is only at {revision}")),
        NotSigned::OtherDigest => misnamed(format!("that is not the hash of {id} {revision}")),
        NotSigned::AlreadySigned(seat) => {
            not_now(room, task, &format!("{id} {revision} is already confirmed for {seat}."))
        }
        NotSigned::ColleagueObjects(colleague) => {
            Card::saying(text!["Nothing was recorded: ", *colleague, " objected for your seat."])
                .line("Only their own confirmation lifts that, or a new version from the lead.")
        }
    }
}

pub fn not_your_decision(room: &Delivery, decision: &Decision) -> Card {
    let owners = with_holders(&room.seats, &decision.owners);
    Card::saying(text![
        format!("{} is for ", decision.id),
        owners,
        " to answer. Tell them your view."
    ])
}

pub fn no_such_option(decision: &Decision, number: usize) -> Card {
    let next = "Use one of its buttons, or answer in your own words.";
    Card::saying(format!("{} has no option {number}. {next}", decision.id))
}

pub fn accept_what(room: &Delivery, task: &Task) -> Card {
    let why = "Nothing was recorded: accepting names the exact brief and commit. This is on offer.";
    Card::saying(why).then(live_cards::current(room, task))
}

pub fn other_commit(room: &Delivery, task: &Task) -> Card {
    let why = "Nothing was recorded: that is not the brief and commit on offer. This is.";
    Card::saying(why).then(live_cards::current(room, task))
}

pub fn other_packages(room: &Delivery, task: &Task, asked: &PackageRequest) -> Card {
    let (body, call) = live_cards::packages(room, task, asked);
    let why = "Nothing was recorded: that is not the hash of the current request. This is it.";
    Card::saying(why).then(body).then(call).quiet()
}

pub fn shut(why: Shut) -> Card {
    Card::saying(format!("The gate is shut: {why}."))
}

pub fn nowhere_to_publish() -> Card {
    Card::saying("This room keeps its own project, so there is nowhere to publish to.")
        .line("The source is attached to the delivery summary.")
}

pub fn not_publisher(room: &Delivery) -> Card {
    match &room.publishers[..] {
        [] => Card::saying(text![
            "Nobody in this room may publish. Ask the operator to name someone under ",
            code("publishers")
        ]),
        publishers => {
            Card::saying(text!["Only a publisher can publish. Ask ", any_of(publishers), "."])
        }
    }
}

pub fn not_the_accepted_commit(task: &Task, accepted: &CommitId) -> Card {
    let line = PACT.typed(format!("publish {} {}", task.id, accepted.short()));
    Card::saying("Nothing was published: that is not the accepted commit.")
        .line(text!["To publish the accepted one: ", line])
}

pub fn other_repository(task: &Task) -> Card {
    let id = &task.id;
    Card::saying(format!("{id} was agreed for another repository or branch than the room has now."))
        .line(text!["To agree on it for this one: ", PACT.typed(format!("change {id} TEXT"))])
}

pub fn unreadable_upload(upload: &Upload) -> Card {
    Card::saying(text!["Nothing was recorded: the agents cannot read ", code(&upload.name)]).line(
        "Attach text files (saved as UTF-8) or PNG, JPEG, GIF or WebP images, and send it again.",
    )
}

pub fn no_such_request(number: u32) -> Card {
    Card::saying(format!(
        "This room has no request Q{number}. Use the button on the request's card."
    ))
}

pub fn taken_already(number: u32, id: &MatterId) -> Card {
    Card::saying(text![
        format!("Q{number} is already part of {id}. See "),
        PACT.typed(format!("status {id}"))
    ])
}

pub fn no_such_brief(room: &Delivery, task: &Task) -> Card {
    let why = match listed(task.briefs.iter().map(|offer| offer.revision())) {
        none if none.is_empty() => "There is no brief yet.".into(),
        versions => format!("There is no such version, only {versions}."),
    };
    not_now(room, task, &why)
}

pub fn nothing_built(room: &Delivery, task: &Task) -> Card {
    not_now(room, task, &format!("Nothing has been built for {} yet.", task.revision()))
}
