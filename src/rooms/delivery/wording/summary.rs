//! The delivery summary: one message on which the lead can decide.

use super::{PACT, figures, text_button};
use crate::kernel::card::{Button, Card, File, Tone};
use crate::kernel::text::{beyond, code, counted, excerpt, some_of, strong};
use crate::kernel::voice::any_of;
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::brief::BriefOffer;
use crate::rooms::delivery::evidence::Proven;
use crate::rooms::delivery::task::Task;
use crate::text;

const LIMITATIONS_SHOWN: usize = 3;

/// What PactRoom computed comes before what an agent wrote, since only the end may be cut.
pub(super) fn body(task: &Task, offer: &BriefOffer, proven: Proven) -> Card {
    let Proven { candidate, tests, review, packet } = proven;
    let (id, brief, handover) = (&task.id, &offer.content().brief, &packet.handover);
    let inspected = match figures::by_inspection(brief, candidate, tests)[..] {
        [] => String::new(),
        [(requirement, why)] => format!("; {requirement} by inspection: {}", excerpt(why, 150)),
        ref several => format!("; {} by inspection", some_of(several.iter().map(|one| one.0), 8)),
    };
    let repairs = (task.work.repairs > 0)
        .then(|| format!(", after {}", counted(task.work.repairs as usize, "repair")));
    let facts = [
        text![figures::coverage(brief, tests), inspected],
        text![figures::test_counts(tests)],
        text!["The reviewer ", figures::verdict(review), repairs],
        text!["Commit ", code(candidate.commit.short()), ": ", figures::size(&candidate.change)],
    ];
    let moved =
        format!("The project has moved on since this was built; refresh {id} merges that in");
    let cautions = figures::cautions(candidate, tests, 1).into_iter();
    let cautions = cautions.chain(packet.base_moved.then_some(moved));
    let limitations = handover.limitations.iter().take(LIMITATIONS_SHOWN);
    let more = beyond(handover.limitations.len(), LIMITATIONS_SHOWN);
    let limitations = limitations.map(|limitation| excerpt(limitation, 150));
    let limitations =
        limitations.chain(more.map(|more| format!("{more} more on the attached page")));

    let name = format!("{id}-{}", offer.revision());
    let page = File::stored(format!("{name}-report.html"), packet.page);
    let room = &offer.terms().room;
    let patch = File::generated(format!("{name}.patch"), candidate.describe_patch(room));
    let zip = packet.zip.map(|zip| {
        File::generated(format!("{name}-source.zip"), candidate.describe_zip(room, zip))
    });
    Card::titled(format!("{id} · Delivery of {}", offer.revision()))
        .line(excerpt(&handover.summary, 320))
        .items(facts)
        .items(cautions.map(|caution| format!("⚠️ {}", excerpt(&caution, 160))))
        .section("Limitations", limitations)
        .gap()
        .line(text![strong("Try it:"), " ", excerpt(&handover.how_to_try, 320)])
        .gap()
        .attach([page].into_iter().chain(tests.shown.iter().cloned()).chain([patch]).chain(zip))
        .in_one_message()
}

pub(super) fn decision(room: &Delivery, task: &Task, offer: &BriefOffer, proven: Proven) -> Card {
    let (id, revision) = (&task.id, offer.revision());
    let (hash, commit) = (offer.digest().short(), proven.candidate.commit.short());
    let accept =
        Button::new("Accept", Tone::Agree, format!("accept {id} {revision} {hash} {commit}"));
    let card =
        Card::saying(text!["⏳ Waiting for ", any_of(&room.leads), " to accept this commit."]);
    PACT.signing(card, accept)
        .button(text_button("Rework", Tone::Neutral, "rework", (id, revision)))
        .pinging(room.leads.clone())
}
