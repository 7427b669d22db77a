//! What the room says about files.

use super::{CLOSE, amounts};
use crate::kernel::card::{Button, Card, Tone};
use crate::kernel::text::{counted, excerpt, some_of, strong};
use crate::rooms::close::case::{Case, Phase};
use crate::rooms::close::job::Overview;
use crate::rooms::close::package::{Effects, Package, Submission, Totals};
use crate::text;

const NAMED: usize = 8;

pub fn checking(submission: &Submission) -> Card {
    Card::saying(format!("Checking {} for {}.", submission.file.name, submission.period))
}

pub fn applying(submission: &Submission) -> Card {
    Card::saying(format!("Applying {}.", submission.file.name))
}

pub fn unreadable(submission: &Submission, why: &str) -> Card {
    let (sender, file) = (submission.act.by.id, strong(&submission.file.name));
    Card::saying(text![sender, ", ", file, format!(" cannot be checked: {why}.")])
        .line("No case was opened or changed.")
        .pinging([sender])
}

pub fn preview(
    submission: &Submission,
    package: &Package,
    effects: &Effects,
    is_again: bool,
) -> Card {
    let Submission { name, period, file, act, .. } = submission;
    let again = "Another file was applied since the last preview, or the controls changed.";
    let card = Card::titled(format!("Preview of {} for {period}", file.name))
        .lines(is_again.then_some(again))
        .then(results(package, effects, "If you apply it"))
        .gap()
        .line(text![act.by.id, ", nothing changes until you apply it."])
        .pinging([act.by.id]);
    CLOSE.signing(card, Button::new(format!("Apply {name}"), Tone::Agree, format!("apply {name}")))
}

/// `unsummarised` counts the entities that the analyst will not get to.
pub fn applied(
    submission: &Submission,
    package: &Package,
    effects: &Effects,
    (has_cards, unsummarised): (bool, usize),
) -> Card {
    let Submission { period, file, act, .. } = submission;
    let next = match has_cards {
        _ if effects.new.is_empty() && effects.changed.is_empty() => None,
        true => Some("Each case gets a card once the investigator has looked at it."),
        false => {
            Some("The pinned board lists every case. I will say when the investigator is through.")
        }
    };
    let without = format!("Entities with the fewest cases get no summary: {unsummarised} of them.");
    Card::titled(format!("📊 {period}: {}", file.name))
        .then(results(package, effects, "Cases"))
        .gap()
        .lines(next)
        .lines((unsummarised > 0).then_some(without))
        .small(format!("From {}. Code calculated every figure.", act.by.name))
}

/// The computed figures stand whether or not the analyst has words for them.
pub fn summary(overview: &Overview, words: Result<&String, &String>) -> Card {
    let title = format!("{}, {}", excerpt(&overview.entity, 60), overview.period);
    let card = Card::titled(title).then(totals(&overview.totals)).gap();
    match words {
        Ok(summary) => card.line(strong("The analyst's summary")).quote(summary),
        Err(why) => card.line("There is no summary from the analyst. The cases go on.").small(why),
    }
}

fn totals(totals: &Totals) -> Card {
    let card = Card::saying(amounts::row_counts(totals));
    card.items(amounts::sums(totals)).lines(amounts::reservations(totals))
}

fn results(package: &Package, effects: &Effects, heading: &str) -> Card {
    let is_closed = |case: &&Case| case.phase() == Phase::Closed;
    let id = |case: &Case| case.id.to_string();
    let revised = effects.changed.iter().chain(&effects.mended).map(|(case, _)| case);
    let groups: [(_, Vec<_>); 5] = [
        ("new", effects.new.iter().map(|record| excerpt(&record.facts.record, 50)).collect()),
        ("changed, to be decided afresh", effects.changed.iter().map(|one| id(&one.0)).collect()),
        ("mended", effects.mended.iter().map(|one| id(&one.0)).collect()),
        ("of those reopened after closing", revised.filter(is_closed).map(id).collect()),
        ("no longer in the file, and still open", effects.absent.iter().map(id).collect()),
    ];
    let groups = groups.into_iter().filter(|(_, names)| !names.is_empty());
    let mut lines: Vec<_> = groups
        .map(|(what, names)| format!("{} {what}: {}", names.len(), some_of(&names, NAMED)))
        .collect();
    match effects.unchanged + effects.back.len() {
        0 if lines.is_empty() => lines.push("No case opens or changes.".into()),
        0 => {}
        same => lines.push(format!("{} unchanged", counted(same, "case"))),
    }
    totals(&package.totals).lines(package.caution).section(heading, lines)
}
