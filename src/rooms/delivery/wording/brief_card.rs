//! The card that stakeholders sign. Its body is rendered from the signed bytes alone, uncut.

use super::{PACT, confirm_button, text_button};
use crate::kernel::card::{Button, Card, File, Tone};
use crate::kernel::text::{Span, Text, code, excerpt, listed, strong};
use crate::kernel::voice::with_holders;
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::agreement::Agreement;
use crate::rooms::delivery::brief::{Brief, BriefOffer, Decision, Requirement, Scope};
use crate::rooms::delivery::task::{Phase, Task};
use crate::text;

pub(super) fn body(task: &Task, offer: &BriefOffer) -> Card {
    let Scope { brief, source, attachments } = offer.content();
    let earlier = task.briefs.iter().rfind(|earlier| earlier.revision() < offer.revision());
    let mut card = Card::titled(format!("{} · Brief {}", task.id, offer.revision()));
    card = card.line(&brief.objective);
    if let Some(earlier) = earlier {
        card = card.section(&format!("Since {}", earlier.revision()), changes(offer, earlier));
    }
    let before = earlier.map(|earlier| &earlier.content().brief);
    for requirement in &brief.requirements {
        card = card.gap().then(rule(requirement, before));
    }
    let questions = brief.open_decisions.iter().map(|open| {
        let options =
            (!open.options.is_empty()).then(|| format!(" ({})", open.options.join(" / ")));
        text![strong(&open.id), " ", &open.question, options]
    });
    let reinstated = brief
        .reinstates
        .iter()
        .map(|id| format!("Brings back {id}, which a later agreement had replaced"));
    let source = source
        .iter()
        .map(|source| text!["Branch ", code(&source.branch), " of ", code(&source.repository)]);
    card.section("Not included", &brief.out_of_scope)
        .section(
            "Ends earlier agreements",
            brief.replaces.iter().map(|old| replaced(task, old, before)),
        )
        .section("Restores earlier agreements", reinstated)
        .section("Still to decide", questions)
        .section("Built with these files", attachments.iter().map(|file| code(&file.name)))
        .section("Built on", source)
        .gap()
}

fn rule(requirement: &Requirement, before: Option<&Brief>) -> Card {
    let mark = match before.map(|before| before.requirement(&requirement.id)) {
        Some(None) => " (new)",
        Some(Some(old)) if old != requirement => " (changed)",
        _ => "",
    };
    Card::saying(text![strong(format!("{}{mark}", requirement.id)), " ", &requirement.rule])
        .items(&requirement.examples)
        .small(format!("For {}", listed(&requirement.owners)))
}

fn changes(offer: &BriefOffer, earlier: &BriefOffer) -> Vec<Text> {
    let (new, old) = (&offer.content().brief, &earlier.content().brief);
    let changes = new.changes_since(old);
    let added = listed(changes.added.iter().map(|added| &added.id));
    let mut lines = Vec::from_iter((!added.is_empty()).then(|| text!["Added ", added]));
    lines.extend(changes.changed.iter().map(|(old, new)| match old.rule == new.rule {
        true => text![format!("Changed the examples or owners of {}", new.id)],
        false => text![format!("Changed {}, which said: {}", new.id, old.rule)],
    }));
    lines.extend(
        changes.removed.iter().map(|old| format!("Removed {}: {}", old.id, old.rule).into()),
    );
    let others = [
        (new.objective != old.objective, "the objective"),
        (new.out_of_scope != old.out_of_scope, "what is not included"),
        (offer.content().attachments != earlier.content().attachments, "the attached files"),
        (offer.content().source != earlier.content().source, "the repository"),
        (offer.terms().seats != earlier.terms().seats, "who must confirm"),
    ];
    let others = listed(others.iter().filter(|(differs, _)| *differs).map(|(_, what)| what));
    lines.extend((!others.is_empty()).then(|| text!["Changed ", others]));
    if lines.is_empty() {
        lines.push("No requirement changed".into());
    }
    lines
}

fn replaced(task: &Task, old: &Agreement, before: Option<&Brief>) -> Text {
    let Agreement { requirement, owners, signed, .. } = old;
    let (owners, day) = (listed(owners), signed.strftime("%-d %B %Y"));
    // The previous version's wording is already among the changes above.
    let previous = before.and_then(|before| before.requirement(requirement));
    let is_shown =
        old.task == task.id && previous.is_some_and(|previous| previous.rule == old.rule);
    let rule = (!is_shown).then(|| format!(": {}", old.rule));
    text![format!("Replaces {} {requirement}, which {owners} signed on {day}", old.task), rule]
}

/// Who has confirmed, who has not, and the buttons, for the current brief.
pub(super) fn standing(room: &Delivery, task: &Task, offer: &BriefOffer) -> Card {
    let (id, revision) = (&task.id, offer.revision());
    let signed = offer.signatures().iter().map(|(seat, signature)| {
        text!["✅ ", strong(seat), " confirmed (", signature.act.by.id, ")"]
    });
    let objections = offer.objections().iter().map(|objection| {
        let reason = excerpt(&objection.reason, 150);
        text!["✋ ", strong(&objection.seat), " objects (", objection.act.by.id, "): ", reason]
    });
    let card = Card::default().lines(signed).lines(objections);
    let object = text_button("Object", Tone::Stop, "object", (id, revision));
    let unsigned = offer.unsigned_seats();
    match task.phase() {
        Phase::Cancelled => card.line(strong(format!("{id} was cancelled."))),
        Phase::AwaitingDecision => card.line("This can be confirmed once that is decided."),
        Phase::AwaitingConfirmation => {
            let waiting = text!["⏳ Waiting for ", with_holders(&room.seats, &unsigned), "."];
            let card = card
                .lines((!unsigned.is_empty()).then_some(waiting))
                .line("Nothing is built until everyone confirms this exact brief.");
            PACT.signing(card, confirm_button(offer))
                .button(object)
                .pinging(room.seats.holders(&unsigned))
        }
        Phase::Accepted => card.small(hash_line(offer)),
        _ => card.small(hash_line(offer)).button(object),
    }
}

pub(super) fn superseded(task: &Task) -> Card {
    let notice = format!("Superseded by {}.", task.revision());
    Card::saying(text!["🚫 ", strong(notice), " This version can no longer be confirmed."])
}

/// The answer to `brief`, with the very bytes that the hash is taken of.
pub fn on_request(room: &Delivery, task: &Task, offer: &BriefOffer) -> Card {
    let end = match offer.revision() == task.revision() {
        true => standing(room, task, offer).quiet(),
        false => superseded(task).small(hash_line(offer)),
    };
    let name = format!("{}-{}.json", task.id, offer.revision());
    body(task, offer).then(end).attach([File::text(name, offer.terms().json())])
}

fn hash_line(offer: &BriefOffer) -> Text {
    text![
        format!("{} {} has the hash ", offer.terms().matter, offer.revision()),
        code(offer.digest().short())
    ]
}

pub(super) fn decision(task: &Task, decision: &Decision) -> Card {
    let options =
        (1..).zip(&decision.options).map(|(number, option)| format!("{number}: {option}"));
    Card::titled(format!("{} · Decision {}", task.id, decision.id))
        .line(&decision.question)
        .items(options)
        .gap()
}

pub(super) fn answers(task: &Task, decision: &str) -> Card {
    let answers = task.answers.iter().filter(|answer| answer.decision == decision);
    Card::default().lines(answers.map(|answer| {
        let when = Span::Relative(answer.act.at);
        text!["✅ ", strong(&answer.seat), " answered ", when, ": ", excerpt(&answer.text, 200)]
    }))
}

pub(super) fn choices(room: &Delivery, task: &Task, decision: &Decision) -> Card {
    let silent = task.yet_to_answer(decision);
    let line = format!("decide {} {}", task.id, decision.id);
    let options = (1..).zip(&decision.options).map(|(number, option)| {
        let label = format!("{number}: {}", excerpt(option, 40));
        Button::new(label, Tone::Neutral, format!("{line} #{number}"))
    });
    let label = if decision.options.is_empty() { "Answer" } else { "Something else" };
    let own = Button::new(label, Tone::Neutral, &line).asking();
    let waiting = text!["⏳ Waiting for ", with_holders(&room.seats, silent.iter().copied()), "."];
    let card = answers(task, &decision.id)
        .lines((!silent.is_empty()).then_some(waiting))
        .small(text!["Or send: ", PACT.typed(format!("{line} YOUR ANSWER"))])
        .pinging(room.seats.holders(silent));
    options.chain([own]).fold(card, |card, button| card.button(button.about(task.revision())))
}
