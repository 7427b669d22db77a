//! The audit record as a spreadsheet.

use super::unique_name;
use crate::kernel::record::Entry;
use crate::rooms::close::amount::Fixed;
use crate::rooms::close::case::Case;
use crate::rooms::close::job::Audit;
use crate::rooms::close::package::CaseRow;
use crate::tools::spreadsheet::write::{Cell, Table};

const CASES: &[&str] = &[
    "case",
    "version",
    "phase",
    "period",
    "record",
    "entity",
    "cost_centre",
    "account",
    "currency",
    "actual",
    "forecast",
    "variance",
    "variance_pct",
    "findings",
    "commentary",
    "notes",
    "recommendation",
    "decision",
    "decided_by",
    "decided_at",
    "reason",
    "hash",
];
const HISTORY: &[&str] = &["case", "at", "event", "person", "account_id", "what"];

/// A line for each row of each case, and one for each event.
pub fn tables(audit: &Audit) -> [Table; 2] {
    let cases = audit.cases.iter();
    let rows =
        cases.clone().flat_map(|(case, _)| case.facts.rows.iter().map(|row| line(case, row)));
    let events = cases.flat_map(|(case, ledger)| {
        let told = ledger.iter().filter(|entry| !entry.fact.story.is_empty());
        told.map(|entry| event(case, entry))
    });
    [
        Table { name: "Cases", headings: CASES, rows: rows.collect() },
        Table { name: "History", headings: HISTORY, rows: events.collect() },
    ]
}

fn line(case: &Case, row: &CaseRow) -> Vec<Cell> {
    let (figures, decision) = (&row.figures, case.decision.as_ref());
    let notes = case.notes().map(|(kind, note)| {
        let files: String =
            note.files.iter().map(|file| format!(" [{}]", unique_name(file))).collect();
        format!("{kind} ({}): {}{files}", note.act.by.name, note.text)
    });
    let advice =
        case.recommendation.as_ref().map(|one| serde_plain::to_string(&one.recommendation));
    vec![
        text(&case.id),
        text(case.offer.revision()),
        text(case.phase().name()),
        text(case.period),
        text(&case.facts.record),
        text(&row.entity),
        text(&row.cost_centre),
        text(&row.account),
        text(&figures.currency),
        number(figures.actual),
        number(figures.forecast),
        number(figures.variance()),
        number(figures.percent()),
        text(case.findings.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")),
        text(&row.commentary),
        text(notes.collect::<Vec<_>>().join(" | ")),
        maybe(advice.and_then(Result::ok)),
        maybe(decision.map(|one| one.verdict.name())),
        maybe(decision.map(|one| format!("{} ({})", one.act.by.name, one.act.by.id))),
        maybe(decision.map(|one| format!("{:.0}", one.act.at))),
        maybe(decision.and_then(|one| one.reason.as_ref())),
        text(case.offer.digest()),
    ]
}

fn event(case: &Case, entry: &Entry) -> Vec<Cell> {
    let by = entry.fact.act.as_ref().map(|act| &act.by);
    vec![
        text(&case.id),
        text(format!("{:.0}", entry.at)),
        text(&entry.fact.kind),
        maybe(by.map(|by| &by.name)),
        maybe(by.map(|by| by.id)),
        text(&entry.fact.story),
    ]
}

fn text(value: impl ToString) -> Cell {
    Cell::Text(value.to_string())
}

fn maybe(value: Option<impl ToString>) -> Cell {
    value.map_or_else(|| text(""), text)
}

fn number<const N: u32>(value: Option<Fixed<N>>) -> Cell {
    value.map_or_else(|| text(""), |value| Cell::Decimal(value.to_string()))
}
