//! Short public messages that say what has just happened.

use super::status::situation;
use super::{PACT, confirm_button, read_button, text_button};
use crate::kernel::card::{Button, Card, Tone};
use crate::kernel::ids::{CommitId, MatterId, Seat, UserId};
use crate::kernel::offer::Act;
use crate::kernel::text::{code, strong};
use crate::kernel::voice::{any_of, with_holders};
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::agreement::{Agreement, Effect};
use crate::rooms::delivery::brief::BriefOffer;
use crate::rooms::delivery::task::{Acceptance, Answer, Phase, Task};
use crate::text;

pub fn changing(task: &Task, act: &Act, wish: &str) -> Card {
    let (id, next) = (&task.id, task.next_revision());
    let stopped = task.offer().filter(|_| task.phase().is_open());
    let stopped = stopped.map(|offer| format!("Work on {} has stopped. ", offer.revision()));
    Card::saying(text![act.by.id, " is changing ", strong(id), ":"]).quote(wish).line(text![
        stopped,
        format!("The planner is drafting {next}, which everyone will confirm afresh.")
    ])
}

pub fn confirmed(room: &Delivery, task: &Task, act: &Act, seat: &Seat) -> Card {
    let what = strong(format!("{} {}", task.id, task.revision()));
    let card = Card::saying(text!["✅ ", act.by.id, " confirmed ", what, format!(" for {seat}.")]);
    match task.phase() {
        Phase::AwaitingConfirmation => card.line(situation(room, task)),
        _ => card.line(text!["Everyone has confirmed. ", situation(room, task)]),
    }
}

pub fn objected(room: &Delivery, offer: &BriefOffer, act: &Act, seat: &Seat, why: &str) -> Card {
    let (id, revision) = (&offer.terms().matter, offer.revision());
    let what = strong(format!("{id} {revision}"));
    let card = Card::saying(text!["✋ ", act.by.id, " objects to ", what, format!(" for {seat}:")])
        .quote(why)
        .line(text![
            "Work has stopped. It goes on if ",
            act.by.id,
            " confirms after all, or once ",
            any_of(&room.leads),
            " has changed the brief."
        ]);
    PACT.signing(card, confirm_button(offer))
        .button(text_button("Change the brief", Tone::Neutral, "change", (id, revision)))
        .pinging(room.leads.iter().copied().filter(|lead| *lead != act.by.id))
}

pub fn decided(room: &Delivery, task: &Task, answer: &Answer) -> Card {
    let what = strong(format!("{} {}", task.id, answer.decision));
    Card::saying(text![answer.act.by.id, " answered ", what, format!(" for {}:", answer.seat)])
        .quote(&answer.text)
        .line(situation(room, task))
}

pub fn reworking(task: &Task, act: &Act, why: &str) -> Card {
    Card::saying(text![act.by.id, " sent ", strong(&task.id), " back to the builder:"])
        .quote(why)
        .line("The brief stays as confirmed. The new work will be tested and reviewed again.")
}

pub fn retrying(task: &Task, act: &Act, hint: Option<&str>) -> Card {
    let resumed = text![act.by.id, " resumed ", strong(&task.id)];
    match hint {
        Some(hint) => Card::saying(resumed.and(":")).quote(hint),
        None => Card::saying(resumed.and(".")),
    }
}

pub fn allowed(task: &Task, act: &Act) -> Card {
    let next = ". They will be installed, and the builder goes on.";
    Card::saying(text![act.by.id, " allowed the packages for ", strong(&task.id), next])
}

pub fn refreshing(task: &Task) -> Card {
    Card::saying(text!["Merging the project's latest changes into ", strong(&task.id), "."])
}

pub fn up_to_date(task: &Task) -> Card {
    Card::saying(text![strong(&task.id), " already had every change, so its commit stays."])
}

pub fn cancelled(task: &Task, act: &Act, publishable: Option<CommitId>) -> Card {
    let rest = ". Its work has stopped, and its records stay.";
    let publish = publishable.map(|commit| {
        let line = format!("publish {} {}", task.id, commit.short());
        text!["What was accepted earlier can still be published: ", PACT.typed(line)]
    });
    Card::saying(text!["Cancelled: ", act.by.id, " ended ", strong(&task.id), rest]).lines(publish)
}

pub fn overtaken(task: &Task) -> Card {
    let why = " is not accepted yet: other work was accepted since it was built.";
    Card::saying(text![strong(&task.id), why])
        .line("The two are being merged, tested and reviewed. You will then get a new summary.")
}

pub fn accepted(room: &Delivery, task: &Task, acceptance: &Acceptance, effect: &Effect) -> Card {
    let (id, commit) = (&task.id, acceptance.candidate.commit.short());
    let what = strong(format!("{id} {}", task.revision()));
    let card = Card::saying(text![
        "🎉 ",
        acceptance.act.by.id,
        " accepted ",
        what,
        " at commit ",
        code(commit)
    ]);
    let superseded =
        effect.superseded.iter().map(|id| format!("{id} stays replaced by a later agreement."));
    let revised = effect.revised.iter().map(|Agreement { task, requirement, rule, .. }| {
        format!("{task} {requirement} still stands, because it changed after this brief named it: {rule}")
    });
    let card = card.items(superseded.chain(revised));
    if room.source.is_none() {
        return card.line("It is now part of this room's project. Nothing was published.");
    }
    if room.publishers.is_empty() {
        return card.line("Nothing was published, and nobody in this room may publish.");
    }
    let next = text!["Nothing was published. ", any_of(&room.publishers), " can do that."];
    PACT.signing(
        card.line(next),
        Button::new("Publish", Tone::Neutral, format!("publish {id} {commit}")),
    )
}

pub fn publishing(task: &Task, act: &Act, commit: &CommitId) -> Card {
    Card::saying(text![
        act.by.id,
        " is publishing ",
        strong(&task.id),
        " at ",
        code(commit.short())
    ])
}

pub fn published(task: &Task, commit: &CommitId, pull_request: Option<&str>) -> Card {
    let (id, commit) = (&task.id, code(commit.short()));
    let branch = code(format!("pact/{id}"));
    Card::saying(text![
        "📤 ",
        strong(id),
        " is published: commit ",
        commit,
        " is on the branch ",
        branch
    ])
    .lines(pull_request.map(|address| format!("Pull request: {address}")))
    .line("Nothing was merged or deployed.")
}

/// `was_pushed` is an error if the repository could not be asked.
pub fn publishing_stopped(
    id: &MatterId,
    commit: &CommitId,
    was_pushed: Result<bool, &str>,
) -> Card {
    let (commit, branch) = (code(commit.short()), code(format!("pact/{id}")));
    let card = Card::saying(text!["Publishing ", strong(id), " was stopped before it finished."]);
    match was_pushed {
        Ok(true) => card
            .line(text!["Commit ", commit, " had reached the branch ", branch, "."])
            .line("If a pull request is missing, publishing again opens it."),
        Ok(false) => card.line("Nothing was pushed."),
        Err(reason) => card
            .line(text!["I could not check whether ", commit, " is on ", branch, "."])
            .quote(reason),
    }
}

pub fn not_published(task: &Task, commit: &CommitId, why: &str) -> Card {
    let again = PACT.typed(format!("publish {} {}", task.id, commit.short()));
    let publisher = task.publishing.as_ref().map(|publishing| publishing.act.by.id);
    Card::saying(text![publisher, ", publishing ", strong(&task.id), " did not finish."])
        .quote(why)
        .line(text!["The task is still accepted. To try again: ", again])
        .pinging(publisher)
}

pub fn no_receipt(id: &MatterId, why: &str) -> Card {
    Card::saying(text![strong(id), " is accepted, but its receipt could not be posted."])
        .quote(why)
        .line(text![
            "The operator can get it with ",
            code(format!("pactroom export {id} --out DIR"))
        ])
}

pub fn confirm_again(room: &Delivery, task: &Task) -> Card {
    let what = strong(format!("{} {}", task.id, task.revision()));
    Card::saying(text!["The confirmations of ", what, " are void after the restore."])
        .line(situation(room, task))
        .button(read_button(&task.id))
        .pinging(room.seats.everyone())
}

pub fn reminder(room: &Delivery, task: &Task) -> Card {
    let id = &task.id;
    let show = match task.phase() {
        Phase::AwaitingConfirmation => read_button(id),
        _ => Button::new("Show me", Tone::Neutral, format!("status {id}")),
    };
    Card::saying(text!["🔔 ", strong(format!("{id} · {}", task.title())), " has waited a day."])
        .line(situation(room, task))
        .button(show)
        .pinging(room.waiting_on(task).into_iter().flat_map(|party| party.people))
}

pub fn testing_again(task: &Task) -> Card {
    let again = " will be tested and reviewed again.";
    Card::saying(text!["The room's test settings changed, so ", strong(&task.id), again])
}

pub fn reissued(task: &Task) -> Card {
    let why = "The room's seats or repository changed, so ";
    let next =
        format!(" needs a new version, {}, which everyone confirms afresh.", task.next_revision());
    Card::saying(text![why, strong(&task.id), next])
}

pub fn voided(room: &Delivery, offer: &BriefOffer, seat: &Seat, signer: UserId) -> Card {
    let (id, revision) = (&offer.terms().matter, offer.revision());
    let void = format!(" no longer holds the seat {seat}, so their confirmation of ");
    Card::saying(text![signer, void, strong(format!("{id} {revision}")), " is void."])
        .line(text!["Work waits for ", with_holders(&room.seats, [seat]), " to confirm."])
        .button(read_button(id))
        .pinging(room.seats.holders([seat]))
}
