//! The facilitator's answers, and requests that wait for the lead.

use super::PACT;
use crate::kernel::card::{Button, Card, Tone};
use crate::kernel::ids::MatterId;
use crate::kernel::input::Request;
use crate::kernel::offer::Act;
use crate::kernel::text::{code, excerpt, listed, strong};
use crate::kernel::voice::any_of;
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::job::{Question, Said};
use crate::rooms::delivery::results::Facilitation;
use crate::rooms::delivery::task::Task;
use crate::text;

const TASKS_OFFERED: usize = 3;

pub fn request(from: &Request, wish: &str) -> Card {
    Card::saying(text![from.act.by.id, " requests:"])
        .quote(wish)
        .items(from.uploads.iter().map(|upload| code(&upload.name)))
}

pub fn reading() -> Card {
    Card::default().small("The facilitator will answer here in a moment.")
}

pub fn answer(question: &Question, answer: &Facilitation, cited: &[Said]) -> Card {
    let asker = question.remark.by.id;
    let positions = answer.positions.iter().zip(cited).map(|(position, said)| {
        let parts = if said.parts.is_empty() { "no seat".into() } else { listed(&said.parts) };
        text![strong(parts), " (", said.remark.by.id, "): ", &position.wants]
    });
    let card = Card::saying(text![strong("Facilitator"), ", to ", asker, ":"])
        .small(format!("“{}”", excerpt(&question.remark.text, 150)))
        .quote(&answer.reply)
        .section("Who wants what", positions)
        .section("Where that conflicts", &answer.conflicts)
        .pinging([asker]);
    match &answer.proposed_policy {
        Some(policy) => card.gap().line(strong("Proposed policy")).quote(policy),
        None => card.small("The facilitator only advises. Nothing was confirmed or started."),
    }
}

pub fn no_answer(question: &Question, why: &str) -> Card {
    let asker = question.remark.by.id;
    Card::saying(text![asker, ", the facilitator could not answer. Ask again once this is mended:"])
        .quote(excerpt(why, 600))
        .pinging([asker])
}

pub fn offer_to_lead(room: &Delivery, number: u32, tasks: &[Task]) -> Card {
    let waiting =
        text![any_of(&room.leads), " can have this drafted into a brief. Nothing is agreed yet."];
    let card = Card::default().gap().line(waiting).pinging(room.leads.clone());
    let label = if tasks.is_empty() { "Start" } else { "Start a new task" };
    let card = PACT.signing(card, Button::new(label, Tone::Agree, format!("take Q{number}")));
    tasks.iter().take(TASKS_OFFERED).fold(card, |card, task| {
        let label = format!("Change {}: {}", task.id, excerpt(&task.title(), 30));
        card.button(Button::new(label, Tone::Neutral, format!("take Q{number} {}", task.id)))
    })
}

pub fn taken(act: &Act, id: &MatterId) -> Card {
    Card::default().gap().line(text!["✅ ", act.by.id, " took this into ", strong(id), "."])
}
