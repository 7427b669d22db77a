//! Why not, and what to do next.

use super::{CLOSE, case_card, lists};
use crate::kernel::card::Card;
use crate::kernel::ids::MatterId;
use crate::kernel::kind::Kind;
use crate::kernel::voice::any_of;
use crate::rooms::close::Close;
use crate::rooms::close::case::{Case, Phase};
use crate::rooms::close::period::Period;
use crate::text;

pub fn no_reviewer(room: &Close, verb: &str) -> Card {
    let reviewers = any_of(&room.reviewers.everyone());
    Card::saying(text![format!("Only a reviewer can {verb}. Ask "), reviewers, "."])
}

pub fn no_member(room: &Close, verb: &str) -> Card {
    let members = any_of(&room.members());
    Card::saying(text![format!("Only a reviewer or a preparer can {verb}. Ask "), members, "."])
}

pub fn one_file(period: Period) -> Card {
    let how = "Attach exactly one CSV or XLSX file, in the same message as ";
    Card::saying(text![how, CLOSE.typed(format!("check {period}"))])
}

pub fn no_preview(name: &str) -> Card {
    let why = format!("{name} is not waiting to be applied; it may be applied already. ");
    Card::saying(text![why, "To preview a file, send it with ", CLOSE.typed("check PERIOD")])
}

pub fn changed(room: &Close, case: &Case) -> Card {
    let why =
        format!("Nothing was decided: that does not name {} as it is now. Here it is.", case.id);
    Card::saying(why).gap().then(case_card::on_request(room, case))
}

pub fn unnamed(room: &Close, case: &Case) -> Card {
    let why = "Nothing was decided. An approval names the version and hash that you read.";
    Card::saying(why).gap().then(case_card::on_request(room, case))
}

/// For a case that is decided, mended or closed.
pub fn settled(case: &Case) -> Card {
    let (id, phase) = (&case.id, case.phase());
    let card = Card::saying(format!("{id} of {} is {}.", case.period, lists::phase(phase)));
    match phase {
        Phase::Closed => card.line("Only a file that changes its row reopens it."),
        Phase::Mended => card.button(case_card::close_button(case)),
        _ => card.line(text![
            "A reviewer can undo that with ",
            CLOSE.typed(format!("return {id} REASON"))
        ]),
    }
}

pub fn undecided(case: &Case) -> Card {
    let id = &case.id;
    Card::saying(match case.is_absent {
        true => text![
            format!("Say why {id} can be closed without its row: "),
            CLOSE.typed(format!("close {id} REASON"))
        ],
        false => text![
            format!("Approve or reject {id} before you close it: "),
            CLOSE.typed(format!("status {id}"))
        ],
    })
}

pub fn lacks_evidence(case: &Case) -> Card {
    let id = &case.id;
    Card::saying(format!("{id} cannot be approved without evidence."))
        .line(text!["Add some with ", CLOSE.typed(format!("evidence {id} REFERENCE"))])
        .line(text!["If none can be had: ", CLOSE.typed(format!("waive {id} REASON"))])
}

pub fn own_work(room: &Close, case: &Case) -> Card {
    let mut others = room.reviewers.everyone();
    others.retain(|reviewer| !case.was_supplied_by(*reviewer));
    let why = format!(
        "You supplied commentary or evidence for {}, so someone else must approve it.",
        case.id
    );
    Card::saying(why).line(match others.is_empty() {
        true => text!["No other reviewer can. Reject it, or have the operator add a reviewer."],
        false => text!["Ask ", any_of(&others), "."],
    })
}

pub fn no_evidence_given(id: &MatterId) -> Card {
    let how = "Attach the document, or name it: ";
    Card::saying(text![how, CLOSE.typed(format!("evidence {id} Invoice 4471"))])
}

pub fn nothing_to_waive(case: &Case) -> Card {
    let why =
        format!("{} lacks no evidence, so there is nothing to waive. To decide it: ", case.id);
    Card::saying(text![why, CLOSE.typed(format!("status {}", case.id))])
}

pub fn too_many_notes(case: &Case, most: usize) -> Card {
    let why = format!("{} has {most} notes, and can hold no more. To decide it: ", case.id);
    Card::saying(text![why, CLOSE.typed(format!("status {}", case.id))])
}

pub fn nothing_held(id: Option<&MatterId>) -> Card {
    let none = id.map_or("No case is".into(), |id| format!("{id} is not"));
    Card::saying(text![
        none,
        " blocked or paused. To see where things stand: ",
        CLOSE.typed("status")
    ])
}

pub fn nothing_to_export() -> Card {
    Card::saying(text!["No file has been checked yet. Send one with ", CLOSE.typed("check PERIOD")])
}
