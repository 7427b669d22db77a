//! What `pactroom controls` prints. Both forms are written as the rows are judged.

use std::io::{self, Write};

use serde_json::json;

use super::package::{Checked, Judged};
use crate::kernel::text::{excerpt, visible};
use crate::rooms::close::amount::Fixed;
use crate::rooms::close::controls::{Control, Status, Thresholds};
use crate::rooms::close::package::Totals;
use crate::rooms::close::wording::amounts;

const CHUNK: usize = 1 << 16;
const WIDEST_NAME: usize = 40;

/// One JSON object, with each row on a line of its own.
pub fn json(checked: &Checked, out: &mut impl Write) -> io::Result<()> {
    let (mut text, mut totals, mut joint) = (String::from("{\"rows\":["), Totals::default(), "\n");
    for row in checked.rows() {
        let status = row.verdict.status();
        totals.add(&row.figures, status);
        text.push_str(std::mem::replace(&mut joint, ",\n"));
        push_row(&mut text, &row, status);
        if text.len() > CHUNK {
            out.write_all(text.as_bytes())?;
            text.clear();
        }
    }
    let (left_out, period) = (totals.left_out, json!(checked.period()));
    write!(out, "{text}\n],\"left_out\":{left_out},\"period\":{period},\"totals\":")?;
    // A `serde_json::Value` of the totals would take about 1 KiB for each currency.
    serde_json::to_writer(&mut *out, &totals.by_currency)?;
    let included = json!({"duplicates": totals.duplicates, "other_periods": totals.other_periods});
    writeln!(out, ",\"totals_include\":{included}}}")
}

fn push_row(text: &mut String, row: &Judged, status: Status) {
    text.push_str("{\"record_id\":");
    push_string(text, row.name);
    text.push_str(",\"line\":");
    text.push_str(itoa::Buffer::new().format(row.line));
    text.push_str(",\"status\":\"");
    text.push_str(status.name());
    text.push_str("\",\"variance\":");
    push_number(text, row.verdict.variance);
    text.push_str(",\"variance_pct\":");
    push_number(text, row.verdict.percent);
    text.push_str(",\"controls\":[");
    for (index, code) in row.verdict.controls().map(Control::code).enumerate() {
        text.extend([if index == 0 { "\"" } else { ",\"" }, code, "\""]);
    }
    text.push(']');
    let problems = [&row.figures.other_period, &row.figures.flaw].map(Option::as_deref);
    if problems != [None, None] {
        text.push_str(",\"problem\":");
        push_string(text, &problems.into_iter().flatten().collect::<Vec<_>>().join(" "));
    }
    text.push('}');
}

fn push_string(text: &mut String, words: &str) {
    match words.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        true => text.extend(["\"", words, "\""]),
        false => text.push_str(&json!(words).to_string()),
    }
}

fn push_number<const N: u32>(text: &mut String, number: Option<Fixed<N>>) {
    let Some(number) = number else { return text.push_str("null") };
    text.push('"');
    number.write(text);
    text.push('"');
}

/// The rows with findings, then the totals.
pub fn table(checked: &Checked, thresholds: &Thresholds, out: &mut impl Write) -> io::Result<()> {
    let shown = |words: &str, most| visible(&excerpt(words, most));
    let flagged = || checked.rows().filter(|row| row.verdict.status() != Status::Pass);
    let widest = flagged().map(|row| row.name.chars().count().clamp(6, WIDEST_NAME)).max();
    if let Some(width) = widest {
        let variance = format!("{:>20} {:>10}", "Variance", "%");
        writeln!(out, "{:>7}  {:width$}  Status  {variance}  Findings", "Line", "Record")?;
        for Judged { line, name, figures, verdict } in flagged() {
            let currency = shown(&figures.currency, 8);
            let variance = verdict.variance.map(|one| format!("{} {currency}", one.signed()));
            let mut start = format!(
                "{line:>7}  {:width$}  {:7} {:>20} {:>10}",
                shown(name, WIDEST_NAME),
                verdict.status().name(),
                variance.unwrap_or_default(),
                verdict.percent.map(Fixed::signed).unwrap_or_default(),
            );
            for finding in thresholds.findings(&figures) {
                writeln!(out, "{start}  {}", visible(&finding.to_string()))?;
                start = " ".repeat(start.chars().count());
            }
        }
        writeln!(out)?;
    }
    let mut totals = Totals::default();
    checked.rows().for_each(|row| totals.add(&row.figures, row.verdict.status()));
    let period = checked.period().map(|period| format!("{period}: ")).unwrap_or_default();
    writeln!(out, "{period}{}", amounts::row_counts(&totals))?;
    let mut lines = amounts::sums(&totals).chain(amounts::reservations(&totals));
    lines.try_for_each(|line| writeln!(out, "{}", visible(&line)))
}
