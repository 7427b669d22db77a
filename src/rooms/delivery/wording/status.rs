//! Where a task stands.

use super::PACT;
use crate::kernel::card::Card;
use crate::kernel::hold::Hold;
use crate::kernel::ids::Seat;
use crate::kernel::text::{Span, Text, code, excerpt, series, strong};
use crate::kernel::voice::{any_of, with_holders};
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::task::{MOST_REPAIRS, Next, Phase, Task};
use crate::text;

const STEPS: [&str; 6] = ["Brief", "Confirm", "Build", "Test", "Review", "Accept"];

pub(super) fn card(room: &Delivery, task: &Task) -> Card {
    let mut card = Card::saying(strong(format!("{} · {}", task.id, task.title())));
    if let Some(wish) = task.wishes.first().filter(|_| task.briefs.is_empty()) {
        card = Card::saying(text![strong(&task.id), " was started by ", wish.act.by.id, ":"])
            .quote(excerpt(&wish.text, 700));
    }
    let since = text![format!("{} · since ", task.revision()), Span::Relative(task.wait.since)];
    card.line(steps(task)).line(situation(room, task)).small(since).in_one_message()
}

fn steps(task: &Task) -> Text {
    let reached = match task.step() {
        Phase::AwaitingConfirmation => 1,
        Phase::Building | Phase::AwaitingPermission => 2,
        Phase::Testing => 3,
        Phase::Reviewing | Phase::Preparing => 4,
        Phase::AwaitingAcceptance => 5,
        Phase::Accepted => 6,
        _ => 0,
    };
    let mark = match task.phase() {
        Phase::Paused => "⏸ ",
        Phase::Blocked => "⛔ ",
        Phase::Cancelled => "🚫 ",
        _ => "⏳ ",
    };
    STEPS.iter().enumerate().fold(Text::default(), |line, (index, step)| {
        let line = line.and((index > 0).then_some(" → "));
        match index.cmp(&reached) {
            std::cmp::Ordering::Less => line.and(format!("✓ {step}")),
            std::cmp::Ordering::Equal => line.and(mark).and(strong(step)),
            std::cmp::Ordering::Greater => line.and(*step),
        }
    })
}

/// One sentence on what is happening, and who it waits for.
pub(super) fn situation(room: &Delivery, task: &Task) -> Text {
    let (id, revision, lead) = (&task.id, task.revision(), any_of(&room.leads));
    let seats = || {
        let parties = room.waiting_on(task).into_iter().map(|party| Seat(party.name));
        with_holders(&room.seats, &parties.collect::<Vec<_>>())
    };
    let objections = task.offer().map_or(&[][..], |offer| offer.objections());
    match task.phase() {
        Phase::Planning => format!("The planner is drafting {revision} of the brief.").into(),
        Phase::AwaitingDecision => text!["Waiting for ", seats(), " to answer an open decision."],
        Phase::AwaitingConfirmation if !objections.is_empty() => {
            let objectors = series(objections.iter().map(|objection| objection.act.by.id), "and");
            text![
                objectors,
                " objected. Waiting for them to confirm, or for ",
                lead,
                " to change the brief."
            ]
        }
        Phase::AwaitingConfirmation => {
            text!["Waiting for ", seats(), format!(" to confirm {revision}.")]
        }
        Phase::Building => building(task).into(),
        Phase::AwaitingPermission => text!["Waiting for ", lead, " to allow new packages."],
        Phase::Testing => "PactRoom is running the tests.".into(),
        Phase::Reviewing => "A second agent is reviewing the work against the brief.".into(),
        Phase::Preparing => "The review passed, and the summary is being written.".into(),
        Phase::AwaitingAcceptance => text!["Waiting for ", lead, " to accept the work."],
        Phase::Accepted => text![task.acceptances.last().map(|accepted| {
            let commit = code(accepted.candidate.commit.short());
            text![accepted.act.by.id, " accepted commit ", commit, "."]
        })],
        Phase::Paused | Phase::Blocked => match &task.hold {
            Some(Hold::Paused { cause, until }) => {
                let again = text![" It tries again ", Span::Relative(*until), "."];
                text!["Paused. ", excerpt(cause, 400), again]
            }
            _ => {
                text!["Blocked. Waiting for ", lead, " to send ", PACT.typed(format!("retry {id}"))]
            }
        },
        Phase::Cancelled => {
            text!["Cancelled. To take it up again: ", PACT.typed(format!("change {id} TEXT"))]
        }
    }
}

fn building(task: &Task) -> String {
    match (&task.work.next, task.work.repairs) {
        (Some(Next::Merge), _) => "PactRoom is merging in the project's latest changes.".into(),
        (_, 0) => "The builder is at work.".into(),
        (_, repair) => format!("The builder is making repair {repair} of {MOST_REPAIRS}."),
    }
}
