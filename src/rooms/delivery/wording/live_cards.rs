//! The messages that are edited in place, as they follow from a task's state.

use super::{PACT, brief_card, status, summary, text_button};
use crate::kernel::card::{Button, Card, Tone};
use crate::kernel::hold::Hold;
use crate::kernel::live;
use crate::kernel::text::{beyond, ending, excerpt, strong};
use crate::kernel::voice::any_of;
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::evidence::Evidence;
use crate::rooms::delivery::task::{PackageRequest, Phase, Task};
use crate::text;

const PROBLEMS_SHOWN: usize = 8;

type LiveCard = live::LiveCard<Subject>;

#[derive(PartialEq)]
pub enum Subject {
    Status,
    Brief,
    Decision(String),
    Packages,
    Block,
    Delivery,
}

/// What a card says in place of its buttons, now that the task has moved on to `task`.
pub fn farewell(gone: &Subject, task: &Task) -> Card {
    let accepted = task.acceptances.last().filter(|_| task.phase() == Phase::Accepted);
    match (gone, accepted) {
        (Subject::Brief, _) => brief_card::superseded(task),
        (Subject::Decision(id), _) => brief_card::answers(task, id).small("This is closed."),
        (Subject::Packages, _) if task.work.packages.allowed.is_some() => {
            Card::saying("✅ Allowed.")
        }
        (Subject::Delivery, Some(accepted)) => {
            Card::saying(text!["✅ ", strong("Accepted"), " by ", accepted.act.by.id, "."])
        }
        (Subject::Delivery, None) => {
            Card::saying(text!["🚫 ", strong("Withdrawn."), " This offer no longer stands."])
        }
        _ => Card::default().small("This no longer waits for anyone."),
    }
}

pub fn of(room: &Delivery, task: &Task) -> Vec<LiveCard> {
    let body = status::card(room, task);
    let status =
        LiveCard { key: "status".into(), subject: Subject::Status, body, call: Card::default() };
    let brief = task.offer().map(|offer| LiveCard {
        key: offer.revision().to_string(),
        subject: Subject::Brief,
        body: brief_card::body(task, offer),
        call: brief_card::standing(room, task, offer),
    });
    [status].into_iter().chain(brief).chain(questions(room, task)).collect()
}

/// The cards, apart from the brief, on which someone must act now.
fn questions(room: &Delivery, task: &Task) -> Vec<LiveCard> {
    let only = |subject, (body, call)| {
        vec![LiveCard { key: format!("wait{}", task.wait.number), subject, body, call }]
    };
    let delivered = task.offer().zip(task.evidence().and_then(Evidence::proven));
    match (task.phase(), &task.work.packages.asked, &task.hold, delivered) {
        (Phase::AwaitingDecision, ..) => {
            let open = task.brief().into_iter().flat_map(|brief| &brief.open_decisions);
            let cards = open.map(|decision| LiveCard {
                key: decision.id.clone(),
                subject: Subject::Decision(decision.id.clone()),
                body: brief_card::decision(task, decision),
                call: brief_card::choices(room, task, decision),
            });
            cards.collect()
        }
        (Phase::AwaitingPermission, Some(asked), ..) => {
            only(Subject::Packages, packages(room, task, asked))
        }
        (Phase::Blocked, _, Some(Hold::Blocked { why, detail }), _) => {
            only(Subject::Block, blocked(room, task, why, detail))
        }
        (Phase::AwaitingAcceptance, _, _, Some((offer, proven))) => {
            let call = summary::decision(room, task, offer, proven);
            only(Subject::Delivery, (summary::body(task, offer, proven), call))
        }
        _ => Vec::new(),
    }
}

/// Whatever someone must act on now, in whole, so that they never sign what they cannot see.
pub(super) fn current(room: &Delivery, task: &Task) -> Card {
    of(room, task).last().map(LiveCard::repeated).unwrap_or_default()
}

/// The answer to `status T1`.
pub fn status_and_next_step(room: &Delivery, task: &Task) -> Card {
    let id = &task.id;
    let card = status::card(room, task);
    let read = |label: &str, verb: &str| Button::new(label, Tone::Neutral, format!("{verb} {id}"));
    let card = if task.briefs.is_empty() { card } else { card.button(read("Brief", "brief")) };
    let card = match &task.work.candidate {
        Some(_) => card.button(read("Evidence", "evidence")),
        None => card,
    };
    let card = card.button(read("History", "history"));
    // What waits for an answer is shown whole, since its first card may be far up the channel.
    let waiting = questions(room, task);
    let is_unanswered = |one: &&LiveCard| !one.call.ping.is_empty();
    match waiting.iter().find(is_unanswered) {
        Some(question) => {
            Card { single: false, ..card }.gap().then(Card { single: false, ..question.repeated() })
        }
        None => card,
    }
}

pub(super) fn packages(room: &Delivery, task: &Task, asked: &PackageRequest) -> (Card, Card) {
    let id = &task.id;
    let body = Card::titled(format!("{id} · The builder asks for packages"))
        .quote(excerpt(&asked.why, 600))
        .listing("diff", &asked.diff)
        .gap();
    let waiting = text!["⏳ Waiting for ", any_of(&room.leads), "."];
    let call = Card::saying(waiting)
        .line("Allowing lets these be downloaded and installed for this task.");
    let allow = Button::new("Allow", Tone::Agree, format!("allow {id} {}", asked.digest().short()));
    let refuse = text_button("Do without", Tone::Neutral, "rework", (id, task.revision()));
    (body, PACT.signing(call, allow).button(refuse).pinging(room.leads.clone()))
}

fn blocked(room: &Delivery, task: &Task, why: &str, detail: &[String]) -> (Card, Card) {
    let (id, shown) = (&task.id, (&task.id, task.revision()));
    let (headline, output) = why.split_once('\n').unwrap_or((why, ""));
    let problems = detail.iter().map(|problem| match detail.len() == 1 && task.work.repairs == 0 {
        true => excerpt(problem, 1500),
        false => excerpt(problem.lines().next().unwrap_or_default(), 400),
    });
    let more = beyond(detail.len(), PROBLEMS_SHOWN);
    let mut body = Card::titled(format!("{id} · Blocked"))
        .line(headline)
        .items(problems.take(PROBLEMS_SHOWN).chain(more.map(|more| format!("and {more} more"))));
    if !output.trim().is_empty() {
        body = body.listing("", ending(output.trim(), 1000));
    }
    let call = Card::saying(text!["⏳ Waiting for ", any_of(&room.leads), "."])
        .line("Retry goes on from here, with your answer or hint if you give one.")
        .small(text!["Or send: ", PACT.typed(format!("retry {id} [TEXT]"))])
        .button(text_button("Retry", Tone::Agree, "retry", shown))
        .button(text_button("Change the brief", Tone::Neutral, "change", shown))
        .pinging(room.leads.clone());
    (body.gap(), call)
}
