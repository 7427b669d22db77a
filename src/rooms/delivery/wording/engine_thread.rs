//! Each task's thread in the engine channel: every assignment and result, under the role's name.

use super::figures;
use crate::kernel::card::Card;
use crate::kernel::letter::{Letter, Place, Thread};
use crate::kernel::text::{Text, code, counted, ending, excerpt, strong};
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::evidence::TestRun;
use crate::rooms::delivery::job::{Built, Outcome, Step};
use crate::rooms::delivery::task::{MOST_REPAIRS, Next, Task};
use crate::text;

const PROBLEMS_SHOWN: usize = 5;

pub fn letter(room: &Delivery, task: &Task, card: Card) -> Letter {
    let wish = task.wishes.first().map_or("", |wish| &wish.text);
    let name = format!("{} · {}", task.id, excerpt(wish, 70));
    let thread = Thread { key: format!("{}/{}/thread", room.name, task.id), name };
    Letter::new(Place { channel: room.engine, thread: Some(thread) }, card)
}

pub fn assignment(task: &Task, step: &Step) -> Option<Card> {
    let to = |role: &str, what: Text| {
        Some(Card::saying(text![strong(format!("To the {role}:")), " ", what]))
    };
    let commit = task.work.candidate.as_ref().map(|candidate| code(candidate.commit.short()));
    match step {
        Step::Plan { revision, .. } => {
            to("planner", format!("draft {revision} of the brief.").into())
        }
        Step::Build { brief, .. } => {
            let brief = text![format!("{} (", task.revision()), code(brief.short()), ")"];
            let work = match (&task.work.next, task.work.repairs) {
                (Some(Next::Build(_)), repair @ 1..) => {
                    format!("repair {repair} of {MOST_REPAIRS} under ")
                }
                (Some(_), _) => "work further under ".into(),
                (None, _) => "build ".into(),
            };
            to("builder", text![work, brief, ", which every seat has confirmed."])
        }
        Step::Review { .. } => to("reviewer", text!["hold commit ", commit, " against the brief."]),
        Step::Prepare { .. } => to("steward", text!["write the handover for commit ", commit]),
        Step::Baseline | Step::Merge { .. } | Step::Test { .. } | Step::Publish { .. } => None,
    }
}

pub fn result(outcome: &Outcome) -> Option<Card> {
    let from = |role: &str, what: Text| Card::saying(text![strong(format!("{role}:")), " ", what]);
    Some(match outcome {
        Outcome::Planned(brief) => {
            let requirements = counted(brief.requirements.len(), "requirement");
            let decisions = counted(brief.open_decisions.len(), "open decision");
            from("Planner", format!("{requirements}, {decisions}.").into()).quote(&brief.objective)
        }
        Outcome::Built { summary, result } => {
            let what = match result {
                Built::Candidate(made) => {
                    text![
                        "commit ",
                        code(made.commit.short()),
                        ", ",
                        figures::size(&made.change),
                        "."
                    ]
                }
                Built::Rejected(why) => text!["PactRoom could not commit the work. ", why],
                Built::Blocked { .. } => "stopped, with a question for the lead.".into(),
                Built::NeedsPackages { .. } => "stopped, to ask for packages.".into(),
            };
            from("Builder", what).quote(excerpt(summary, 1500))
        }
        Outcome::Merged(Some(made)) => from("Merge", text!["commit ", code(made.commit.short())]),
        Outcome::Merged(None) => from("Merge", "conflicts, which go to the builder.".into()),
        Outcome::Tested(run) => {
            from("Test run", format!("{}.", figures::test_counts(run)).into()).then(failures(run))
        }
        Outcome::Reviewed(review) => {
            let card = from("Reviewer", format!("{}.", figures::verdict(review)).into());
            let objections = review.objections().into_iter().filter(|said| *said != review.summary);
            card.quote(&review.summary).items(objections)
        }
        Outcome::Prepared(packet) => {
            from("Steward", "the handover is ready.".into()).quote(&packet.handover.summary)
        }
        Outcome::Published(_)
        | Outcome::Facilitated(..)
        | Outcome::Receipt(..)
        | Outcome::PushChecked(_)
        | Outcome::Done => {
            return None;
        }
    })
}

fn failures(run: &TestRun) -> Card {
    run.problems.iter().take(PROBLEMS_SHOWN).fold(Card::default(), |card, problem| {
        match problem.split_once('\n') {
            Some((headline, output)) => {
                card.items([headline]).listing("", ending(output.trim(), 600))
            }
            None => card.items([problem]),
        }
    })
}
