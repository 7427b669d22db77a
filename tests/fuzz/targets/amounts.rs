//! Amounts as they are stored, written in a cell and quoted by an agent, and whole CSV packages.

use pactroom::kernel::secrets::Secrets;
use pactroom::rooms::close::amount::Amount;
use pactroom::rooms::close::controls::{Figures, Thresholds};
use pactroom::rooms::close::package::CaseRow;
use pactroom::rooms::close::quoted::Quotable;
use pactroom::rooms::close::written::{Mark, Written};
use pactroom::work::close::package::{self, Checked, Headings};

use super::{Target, seed};

const WORDS: &str = "999999999999999|0000000000000001|,000|.000|'000| 000|€|$|zł|EUR|−|–|’|\u{A0}|\
    \u{202F}|\u{FFFD}|\u{FEFF}|-  |E+05|%| percent|k| million| bn|EX-|\"|\r\n|;|\t|2026-10|Oct-26|\
    31/10/2026|10/31/26 0:00|cost center";
const EUROPEAN: &str = "Close\nPeriod;Entity;Cost Center;Account;Actual;Forecast;Currency;Note\n\
    31/10/2026;DE;Office;Rent;1.234,50 €;(1.234);eur;\"two\nlines\"\n\
    01/10/2026;DE;Office;Rent;999 999 999 999 999;0,01;EUR;\n";

pub fn target() -> Target {
    let seeds = vec![
        seed(0, "-108200.5 95000"),
        seed(0, "999999999999999.9999999999999999 0.0000000000000001"),
        seed(1, "(1,234.50)"),
        seed(1, "−1.234,5 €"),
        seed(1, "12,34,567 EUR"),
        seed(2, "EX-003 is €13.2k (+13,9 %) over 95 000 EUR on 31.10.2026; see 100.00,250.00"),
        seed(3, include_str!("../../../examples/month-end/2026-10.csv")),
        seed(3, EUROPEAN),
    ];
    let check = |input: &[u8]| {
        let Some((parser, bytes)) = input.split_first() else { return };
        let text = String::from_utf8_lossy(bytes);
        match parser % 4 {
            0 => stored(&text),
            1 => cell(&text),
            2 => quoted(&text),
            // A workbook is read by a library.
            _ if bytes.starts_with(b"PK") => {}
            _ => csv(bytes),
        }
    };
    Target { seeds, words: WORDS, check: Box::new(check) }
}

/// An actual and a forecast, as a receipt or the database holds them.
fn stored(text: &str) {
    let (actual, forecast) = text.split_once(' ').unwrap_or((text, "1"));
    let read = |text: &str| {
        let amount: Amount = text.parse().ok()?;
        assert_eq!(text.parse(), Ok(roughly(amount)), "{text} is not {amount}");
        assert_eq!(amount.to_string().parse(), Ok(amount));
        assert_eq!(amount.grouped().replace(',', ""), amount.to_string());
        Some(amount)
    };
    let row = Figures { actual: read(actual), forecast: read(forecast), ..Figures::default() };
    if let (Some(percent), Some(variance), Some(base)) =
        (row.percent(), row.variance(), row.forecast)
        && variance != Amount::ZERO
    {
        let expected = (roughly(variance) / roughly(base).abs() * 100.0).clamp(-1e35, 1e35);
        let off = (roughly(percent).clamp(-1e35, 1e35) - expected).abs();
        assert!(off <= 0.005 + expected.abs() * 1e-12, "{percent} is not {expected}");
    }
}

fn roughly(number: impl ToString) -> f64 {
    number.to_string().parse().unwrap()
}

/// Whatever is read must be the cell's digits, split at the decimal mark.
fn cell(text: &str) {
    let Some(written) = Written::read(text, "EUR") else { return };
    let digits = |text: &str| text.replace(|one: char| !one.is_ascii_digit(), "");
    let sign = if text.contains(['-', '−', '–', '(']) { "-" } else { "" };
    for (mark, character) in [(Mark::Point, '.'), (Mark::Comma, ',')] {
        let Some(amount) = written.with(mark) else { continue };
        assert!(text.matches(character).count() <= 1);
        let (whole, fraction) = text.split_once(character).unwrap_or((text, ""));
        assert_eq!(
            format!("{sign}0{}.{}0", digits(whole), digits(fraction)).parse(),
            Ok(roughly(amount))
        );
        let shown = Written::read(&amount.signed(), "EUR");
        assert_eq!(shown.and_then(|shown| shown.with(Mark::Point)), Some(amount));
    }
}

/// No words before a figure hide it if it is invented, or spoil it if it is known.
fn quoted(words: &str) {
    let mut quotable = Quotable::new("2026-10".parse().unwrap(), &Thresholds::default());
    let (actual, forecast) = (Some(Amount::whole(108_200)), Some(Amount::whole(95_000)));
    quotable.add_figures(&Figures { actual, forecast, ..Figures::default() });
    let alone = quotable.faults(words);
    assert_eq!(quotable.faults(&format!("{words} (13,200.00 EUR)")), alone);
    let with_invented = quotable.faults(&format!("{words} (13,300.00 EUR)"));
    assert_eq!(with_invented.len(), alone.len() + 1);

    quotable.add_label(words);
    quotable.add_words(words);
    for fault in quotable.faults(words) {
        let (figure, _) = fault.split_once(" is not").unwrap();
        assert_eq!(
            Written::unsigned(figure).filter(|it| roughly(it.value) < 1e10),
            None,
            "{fault}"
        );
    }
}

fn csv(bytes: &[u8]) {
    let thresholds = Thresholds::default();
    let Ok(checked) = package::check(bytes, &Headings::new(), &thresholds, None) else { return };
    let rows = rows_of(&checked);
    assert!(rows.is_sorted_by(|one, next| one.0 < next.0), "the rows' lines are out of order");
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(['"', '\r'])
    {
        let from_windows = text.replace('\n', "\r\n");
        let again = package::check(from_windows.as_bytes(), &Headings::new(), &thresholds, None);
        assert_eq!(rows_of(&again.unwrap()), rows);
    }

    let Ok(package) = checked.into_package(Vec::new(), &Secrets::default()) else { return };
    assert_eq!(package.totals.rows.iter().sum::<usize>(), rows.len());
    for (currency, sum) in &package.totals.by_currency {
        let counted = rows.iter().filter(|(.., row)| row.currency == **currency);
        let mut variance = Amount::ZERO;
        counted.filter_map(|(.., row)| row.variance()).for_each(|one| variance += one);
        assert_eq!(sum.figures(currency).variance(), Some(variance));
    }
    for (line, key, row) in &rows {
        assert!(row.variance().is_some() || row.flaw.is_some(), "line {line} is silently left out");
        let has_a_case = package.records.iter().any(|record| record.key == *key);
        assert!(has_a_case || !thresholds.judge(row).status().opens_a_case());
    }
    for row in package.records.iter().flat_map(|record| &record.facts.rows) {
        let stored = serde_json::to_string(row).unwrap();
        assert_eq!(serde_json::from_str::<CaseRow>(&stored).unwrap(), *row);
    }
}

/// Each row's line, key and figures.
fn rows_of(checked: &Checked) -> Vec<(usize, String, Figures<'static>)> {
    let rows = checked.rows();
    rows.map(|row| (row.line, row.name.to_uppercase(), row.figures.owned(str::to_owned))).collect()
}
