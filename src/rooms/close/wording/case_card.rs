//! A case, as people see it before they decide.

use super::{CLOSE, amounts, lists};
use crate::kernel::card::{Button, Card, File, Tone};
use crate::kernel::hold::Hold;
use crate::kernel::live::LiveCard;
use crate::kernel::text::{Text, code, excerpt, listed, strong};
use crate::kernel::voice::any_of;
use crate::rooms::close::Close;
use crate::rooms::close::case::{Case, Note, Phase};
use crate::rooms::close::package::CaseRow;
use crate::rooms::close::results::{Advice, Recommendation};
use crate::text;

pub const ONLY_A_LABEL: &str = "A reference only: nobody here opened the document behind it.";

/// The card that is posted when it is people's turn.
pub fn live(room: &Close, case: &Case) -> Option<LiveCard<()>> {
    let is_due =
        matches!(case.phase(), Phase::AwaitingEvidence | Phase::AwaitingDecision | Phase::Mended);
    (is_due && case.has_card).then(|| LiveCard {
        key: case.wait.number.to_string(),
        subject: (),
        body: body(case),
        call: call(room, case),
    })
}

pub fn on_request(room: &Close, case: &Case) -> Card {
    let files = case.notes().flat_map(|(_, note)| &note.files);
    let files = files.map(|file| File::stored(&file.name, file.stored));
    body(case).then(call(room, case)).attach(files).quiet()
}

pub fn farewell(case: &Case) -> Card {
    let now = format!("This card is out of date. For {} as it is now: ", case.id);
    Card::default().gap().small(text![now, CLOSE.typed(format!("status {}", case.id))])
}

pub fn advice(result: &Recommendation) -> &'static str {
    match result.recommendation {
        Advice::Approve => "recommends approval",
        Advice::Reject => "recommends rejection",
        Advice::NeedEvidence => "needs more",
    }
}

/// Someone's words and files, and how far they can be relied on.
pub fn note(card: Card, note: &Note) -> Card {
    let card = if note.text.is_empty() { card } else { card.quote(&note.text) };
    note.files.iter().fold(card, |card, file| {
        card.small(text!["📎 ", &file.name, ", stored as ", code(file.stored.digest.short())])
    })
}

/// All that the digest covers.
fn body(case: &Case) -> Card {
    let (facts, source) = (&case.facts, &case.source);
    let title =
        format!("{} {} · {}", case.id, case.offer.revision(), amounts::place(facts.first()));
    let mut card =
        facts.rows.iter().fold(Card::titled(title), |card, one| row(card, one, facts.first()));
    if facts.row_count > facts.rows.len() {
        card = card.line(format!(
            "These are the first {} of {} rows.",
            facts.rows.len(),
            facts.row_count
        ));
    }
    let lines = if source.lines.len() == 1 { "line" } else { "lines" };
    let record = (!facts.record.eq_ignore_ascii_case(&case.id.0))
        .then(|| format!(" · record {}", excerpt(&facts.record, 80)));
    let from = format!("{} · {}, {lines} {}", case.period, source.file.name, listed(&source.lines));
    let findings = case.findings.iter().map(|one| text![code(one.control.code()), " ", &one.why]);
    card = card.items(findings).small(text![from, record]);
    for (kind, given) in case.notes() {
        let earlier = case.predates_figures(given).then_some(", for earlier figures");
        card =
            note(card.gap().line(text![strong(kind), " · ", &given.act.by.name, earlier]), given);
        if kind == "Evidence" && given.files.is_empty() {
            card = card.small(ONLY_A_LABEL);
        }
    }
    let Some(result) = &case.recommendation else { return card };
    let heading = strong(format!("The investigator {}", advice(result)));
    card.gap().line(heading).quote(&result.reasoning).items(&result.needs)
}

fn row(mut card: Card, row: &CaseRow, first: &CaseRow) -> Card {
    let (place, figures) = (amounts::place(row), &row.figures);
    card = card.lines((place != amounts::place(first)).then_some(place));
    card = card.line(text![
        amounts::both(figures),
        amounts::variance(figures).map(|one| text![": ", strong(one)])
    ]);
    if !row.commentary.is_empty() {
        card = card.quote(&row.commentary);
    }
    let others: Vec<_> = row.others.iter().map(|(name, cell)| format!("{name}: {cell}")).collect();
    if others.is_empty() { card } else { card.small(others.join(" · ")) }
}

/// Whose turn it is, and their buttons.
fn call(room: &Close, case: &Case) -> Card {
    let people = room.waiting_on(case).map(|(_, people)| people).unwrap_or_default();
    let to = |words: &str| text![any_of(&people), words];
    let state = |words: Text| Card::default().gap().line(words).pinging(people.clone());
    let card = match (case.phase(), &case.hold) {
        (Phase::AwaitingEvidence, _) => state(to(", please supply that.")),
        (Phase::AwaitingDecision, _) => state(to(", the decision is yours.")),
        (Phase::Mended, _) => state(to(", the row is now clean, so you can close this case.")),
        (
            Phase::Blocked | Phase::Paused,
            Some(Hold::Blocked { why, .. } | Hold::Paused { cause: why, .. }),
        ) => {
            let card = state(format!("It is {}.", lists::phase(case.phase())).into());
            card.quote(why).button(button(case, "Retry", "retry"))
        }
        (phase, _) => state(format!("It is {}.", lists::phase(phase)).into()),
    };
    let deeds = case.decision.iter().map(|one| (one.verdict.name(), &one.act, &one.reason));
    let deeds = deeds.chain(case.closing.iter().map(|one| ("closed", &one.act, &one.reason)));
    let card = card.lines(deeds.map(|(did, act, reason)| {
        text![
            &act.by.name,
            " ",
            did,
            " it",
            reason.as_ref().map_or(".".into(), |why| format!(": {why}"))
        ]
    }));
    match case.phase() {
        Phase::Closed => card.button(export_button(case)),
        phase if phase.is_undecided() => choices(card, case),
        _ => card.button(close_button(case)),
    }
}

fn choices(mut card: Card, case: &Case) -> Card {
    let (id, revision) = (&case.id, case.offer.revision());
    let named = format!("{id} {revision} {}", case.offer.digest().short());
    let asking = |label, verb| button(case, label, verb).asking();
    if case.is_absent {
        card = card.line(
            "The latest file no longer has this row. A reviewer can close the case with a reason.",
        );
        card = card.button(close_button(case).asking());
    }
    if case.lacks_evidence() {
        card = card.small("It cannot be approved without evidence, or a reviewer's waiver.");
    } else {
        let approve =
            Button::new(format!("Approve {revision}"), Tone::Agree, format!("approve {named}"));
        card = CLOSE.signing(card, approve);
    }
    if case.lacks_evidence() || case.phase() != Phase::AwaitingDecision {
        card = card
            .button(asking("Add commentary", "comment"))
            .button(asking("Add evidence", "evidence"));
    }
    card = match case.lacks_evidence() || case.phase() == Phase::AwaitingEvidence {
        true => card.button(asking("Waive", "waive").about(revision)),
        false => card.button(asking("Send back", "return").about(revision)),
    };
    card.small(text!["To reject: ", CLOSE.typed(format!("reject {named} REASON"))])
        .button(Button::new("Reject", Tone::Stop, format!("reject {named}")).asking())
        .button(asking("Ask", "ask"))
}

pub fn close_button(case: &Case) -> Button {
    button(case, &format!("Close {}", case.id), "close").about(case.offer.revision())
}

pub fn export_button(case: &Case) -> Button {
    button(case, "Audit record", "export")
}

pub fn button(case: &Case, label: &str, verb: &str) -> Button {
    Button::new(label, Tone::Neutral, format!("{verb} {}", case.id))
}
