//! What the room says when something has happened.

use std::collections::{BTreeMap, BTreeSet};

use super::{CLOSE, case_card, lists};
use crate::kernel::card::{Button, Card, File, Tone};
use crate::kernel::ids::{MatterId, UserId};
use crate::kernel::text::{code, excerpt, some_of, strong};
use crate::kernel::voice::{any_of, mine_button};
use crate::rooms::close::Close;
use crate::rooms::close::case::{Case, Decided, Decision, Note, Phase};
use crate::rooms::close::job::{Errand, Scope};
use crate::text;

pub fn noted(case: &Case, did: &str, note: &Note) -> Card {
    let card = Card::saying(text![&note.act.by.name, " ", did, " ", strong(&case.id), "."]);
    let next = format!("That makes {}, and the investigator looks again.", case.offer.revision());
    case_card::note(card, note).small(next)
}

pub fn decided(case: &Case, decision: &Decision) -> Card {
    let mark = if decision.verdict == Decided::Approved { "✅ " } else { "❌ " };
    let what = strong(format!("{} {}", case.id, case.offer.revision()));
    let deed = text![mark, &decision.act.by.name, " ", decision.verdict.name(), " ", what, "."];
    decision
        .reason
        .iter()
        .fold(Card::saying(deed), Card::quote)
        .small(text!["The decision is on exactly ", code(case.offer.digest().short())])
        .button(case_card::close_button(case))
}

pub fn closed(case: &Case, closing: &Decision<()>) -> Card {
    let deed = Card::saying(text![&closing.act.by.name, " closed ", strong(&case.id), "."]);
    closing.reason.iter().fold(deed, Card::quote).button(case_card::export_button(case))
}

pub fn asking(id: &MatterId) -> Card {
    Card::saying(format!("I have put that to the investigator, with {id}."))
}

pub fn answer(id: &MatterId, asker: UserId, question: &str, answer: &str) -> Card {
    let asked =
        text![asker, ", on ", strong(id), format!(" you asked: {}", excerpt(question, 200))];
    Card::saying(asked)
        .quote(answer)
        .small("That is the investigator's answer, and changes nothing. Only a reviewer decides.")
        .pinging([asker])
}

pub fn retrying(cases: &[Case]) -> Card {
    Card::saying(format!("The investigator tries again on {}.", ids(cases)))
}

pub fn blocked(room: &Close, cases: &[&Case], why: &str) -> Card {
    let reviewers = room.reviewers.everyone();
    let retry = match cases {
        [only] => case_card::button(only, "Retry", "retry"),
        _ => Button::new("Retry all", Tone::Neutral, "retry"),
    };
    let which = strong(ids(cases.iter().copied()));
    Card::saying(text!["⛔ ", any_of(&reviewers), ", there is no recommendation for ", which, "."])
        .quote(why)
        .line(text!["Retry, or decide without one. To see a case: ", CLOSE.typed("status ID")])
        .button(retry)
        .pinging(reviewers)
}

pub fn investigated(room: &Close, counts: &BTreeMap<Phase, usize>) -> Card {
    let mut people = room.reviewers.everyone();
    people.extend(room.preparers.iter().filter(|_| counts.contains_key(&Phase::AwaitingEvidence)));
    Card::saying(text!["🔎 ", any_of(&people), ", the investigator is through. The cases here:"])
        .items(counts.iter().map(|(phase, count)| format!("{count} {}", lists::phase(*phase))))
        .button(mine_button())
        .pinging(people)
}

pub fn reminder(room: &Close, cases: &[&Case]) -> Card {
    let waits = cases.iter().filter_map(|case| room.waiting_on(case));
    let people: BTreeSet<_> = waits.flat_map(|(_, people)| people).collect();
    let (people, which) = (Vec::from_iter(people), strong(ids(cases.iter().copied())));
    Card::saying(text!["⏰ ", any_of(&people), ", waiting since yesterday: ", which, "."])
        .button(mine_button())
        .pinging(people)
}

pub fn exporting(scope: &Scope) -> Card {
    Card::saying(format!("Making the audit record of {scope}."))
}

pub fn exported(scope: &Scope, asker: UserId, files: &[File]) -> Card {
    Card::saying(text![
        "🧾 ",
        asker,
        ", here is the ",
        strong(format!("audit record of {scope}")),
        "."
    ])
    .line("Open report.html to read it. Keep the files together: the signed receipt covers them.")
    .attach(files.to_vec())
    .pinging([asker])
}

pub fn failed(errand: &Errand, why: &str) -> Card {
    Card::saying(format!("Nothing came of {errand}.")).quote(why).line("You can send it again.")
}

fn ids<'a>(cases: impl IntoIterator<Item = &'a Case>) -> String {
    some_of(cases.into_iter().map(|case| &case.id), 8)
}
