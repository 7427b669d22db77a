//! Agents calculate nothing: each figure in their text must be one that they were given.

use super::amount::{Amount, PLACES, Percent};
use super::controls::{Figures, Thresholds};
use super::period::Period;
use super::written::{Mark, Written};

/// A bare number up to this is a count or a day of the month.
const SMALL: Amount = Amount::whole(31);
/// How many bytes before a number can tell what it is.
const LOOK_BACK: usize = 40;
const SYMBOLS: [char; 5] = ['€', '$', '£', '¥', '₹'];
const MONEY_WORDS: [&str; 7] = ["euro", "euros", "dollars", "pounds", "zł", "złoty", "zloty"];
const PERCENT_WORDS: [&str; 6] = ["%", "percent", "per cent", "pct", "Prozent", "procent"];
/// Each with its power of ten.
const SCALES: [(&[&str], u32); 3] = [
    (&["k", "thousand", "tsd", "tys"], 3),
    (&["m", "mn", "million", "millions", "mio", "mln"], 6),
    (&["bn", "billion", "mrd", "mld"], 9),
];

/// The figures that an agent may quote. All are without sign, in an [`Amount`]'s units.
#[derive(Default)]
pub struct Quotable {
    amounts: Vec<i128>,
    percents: Vec<i128>,
    /// Numbers that name or count something, and must not be passed off as money.
    labels: Vec<i128>,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    None,
    Money,
    Percent,
}

/// A number in running text.
struct Figure<'a> {
    text: &'a str,
    unit: Unit,
    /// Each value that it can mean, with the size of its last digit.
    readings: Vec<(i128, i128)>,
}

impl Quotable {
    pub fn new(period: Period, thresholds: &Thresholds) -> Self {
        let mut quotable = Self::default();
        let Thresholds { warning_pct, review_pct, commentary_pct, min_amount, .. } = *thresholds;
        quotable.add_percents([warning_pct, review_pct, commentary_pct]);
        quotable.amounts.push(min_amount.0);
        let year = usize::from(period.year);
        quotable.add_counts(year - 1..=year + 1);
        quotable
    }

    pub fn add_figures(&mut self, row: &Figures) {
        let amounts = [row.actual, row.forecast, row.variance()].into_iter().flatten();
        self.amounts.extend(amounts.map(|amount| amount.abs().0));
        self.add_percents(row.percent());
    }

    /// People's own words, whose figures may be repeated.
    pub fn add_words(&mut self, words: &str) {
        for Figure { text, unit, readings } in figures(words) {
            // Such as the cells 100.00,250.00 of an attached table.
            if readings.is_empty() && text.contains(',') {
                text.split(',').for_each(|cell| self.add_words(cell));
            }
            let known = if unit == Unit::Percent { &mut self.percents } else { &mut self.amounts };
            known.extend(readings.iter().map(|(value, _)| value));
        }
    }

    pub fn add_label(&mut self, label: &str) {
        let runs = label.split(|one: char| !one.is_ascii_digit()).filter_map(Written::unsigned);
        self.labels.extend(runs.map(|run| run.value.0));
    }

    pub fn add_counts(&mut self, counts: impl IntoIterator<Item = usize>) {
        self.labels.extend(counts.into_iter().map(|count| count as i128 * Amount::ONE));
    }

    fn add_percents(&mut self, percents: impl IntoIterator<Item = Percent>) {
        let in_units = |percent: Percent| percent.abs().0.checked_mul(Amount::ONE / Percent::ONE);
        self.percents.extend(percents.into_iter().filter_map(in_units));
    }

    /// A complaint for each figure in `text` that is neither known nor a rounding of one.
    pub fn faults(&self, text: &str) -> Vec<String> {
        let invented = figures(text).into_iter().filter(|figure| !self.knows(figure));
        invented
            .map(|figure| format!("{} is not among the figures that you were given.", figure.text))
            .collect()
    }

    fn knows(&self, figure: &Figure) -> bool {
        let is_in = |known: &[i128]| {
            figure.readings.iter().any(|said| known.iter().any(|fact| rounds_to(*fact, *said)))
        };
        let is_label = |&(value, step): &(i128, i128)| {
            step == Amount::ONE && (value <= SMALL.0 || self.labels.contains(&value))
        };
        match figure.unit {
            Unit::Money => is_in(&self.amounts),
            Unit::Percent => is_in(&self.percents),
            // With no reading, it is a date or a reference such as 31.10.2026.
            Unit::None if figure.readings.is_empty() => true,
            Unit::None => {
                figure.readings.iter().any(is_label)
                    || is_in(&self.amounts)
                    || is_in(&self.percents)
            }
        }
    }
}

/// To the last digit written; or, as in "13,000" for 13,200, to its zeros, within a twentieth.
fn rounds_to(fact: i128, (said, step): (i128, i128)) -> bool {
    let (off, mut coarsest) = ((fact - said).abs(), step);
    while said != 0 && step >= Amount::ONE && said % (coarsest * 10) == 0 {
        coarsest *= 10;
    }
    let is_fine = step <= Amount::ONE && off <= step / 2;
    is_fine || (off <= coarsest / 2 && off <= fact / 20)
}

fn figures(text: &str) -> Vec<Figure<'_>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = text[from..].find(|one: char| one.is_ascii_digit()).map(|at| from + at)
    {
        from = start + number_length(&text[start..]);
        let before = &text[text.floor_char_boundary(start.saturating_sub(LOOK_BACK))..start];
        found.extend(figure(before, &text[start..from], &text[from..]));
    }
    found
}

/// Digits, and the marks between them. A space joins only groups of three.
fn number_length(text: &str) -> usize {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(text);
    let mut may_group = end <= 3;
    while let Some(joint) = text[end..].chars().next() {
        let more = digits(&text[end + joint.len_utf8()..]);
        match joint {
            '.' | ',' | '\'' | '’' if more > 0 => may_group = false,
            ' ' | '\u{A0}' | '\u{202F}' if more == 3 && may_group => {}
            _ => break,
        }
        end += joint.len_utf8() + more;
    }
    end
}

/// `None` for the digits in a name, such as EX-003 or C01.
fn figure<'a>(before: &str, text: &'a str, after: &str) -> Option<Figure<'a>> {
    let joined = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_in_a_name = joined.contains(char::is_alphabetic)
        && joined.ends_with(|one: char| one.is_alphanumeric() || "-_/".contains(one));
    if is_in_a_name && !text.contains(['.', ',']) && !after.starts_with('%') {
        return None;
    }
    let (word, rest) = first_word(after);
    let scale = SCALES.iter().find(|(words, _)| words.contains(&&*word.to_lowercase()));
    let unit = unit(before, if scale.is_some() { rest } else { after });
    let scale = 10_i128.pow(scale.map_or(0, |(_, power)| *power));
    let reading = |mark| {
        let written = Written::unsigned(text)?;
        let value = written.with(mark)?;
        let places = if value == written.value { written.places.into() } else { 0 };
        let value = value.0.checked_mul(scale).filter(|value| *value < i128::MAX / 100)?;
        Some((value, 10_i128.pow(PLACES - places) * scale))
    };
    let readings = [Mark::Point, Mark::Comma].into_iter().filter_map(reading).collect();
    Some(Figure { text, unit, readings })
}

fn unit(before: &str, after: &str) -> Unit {
    let is_code = |word: &str| word.len() == 3 && word.bytes().all(|one| one.is_ascii_uppercase());
    let (before, after) = (before.trim_end_matches([' ', '\u{A0}', '+', '-']), after.trim_start());
    let last = before.rsplit(|one: char| !one.is_alphabetic()).next().unwrap_or_default();
    let (next, rest) = first_word(after);
    let is_money = before.ends_with(SYMBOLS)
        || after.starts_with(SYMBOLS)
        || is_code(last)
        || (is_code(next) && !rest.starts_with('-'))
        || MONEY_WORDS.contains(&&*next.to_lowercase());
    match PERCENT_WORDS.iter().any(|word| after.starts_with(word)) {
        true => Unit::Percent,
        false if is_money => Unit::Money,
        false => Unit::None,
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|one: char| !one.is_alphabetic()).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(text: &str) -> Vec<String> {
        let mut quotable = Quotable::new("2026-10".parse().unwrap(), &Thresholds::default());
        let (actual, forecast) = (Some(Amount::whole(108_200)), Some(Amount::whole(95_000)));
        quotable.add_figures(&Figures { actual, forecast, ..Figures::default() });
        quotable.add_label("6100");
        quotable.add_words("Invoice 4471 for 9,800.50 EUR; diesel rose 7%.");
        quotable.faults(text)
    }

    #[test]
    fn facts_their_roundings_and_names_pass() {
        let texts = "EX-003 is 13,200.00 EUR (+13.89%) over 95,000.|13.200,00 €|EUR 13 200|€13.2k|\
            about 13,000 EUR, or 14 percent|13,9 %|above the 10% limit (C01, v2)|0.11 million|\
            account 6100 in 2026-10, on 31.10.2026|2 rows|invoice 4471, 9,800.50 EUR, 7%|\
            PO-2026-0099|NLG-DE 2026|the EX-003 EUR amount";
        for text in texts.split('|') {
            assert_eq!(faults(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn any_other_figure_is_named() {
        let texts = "13,300.00 EUR|13,000.00 EUR|12,000 EUR|13.8%|15%|12 EUR|$20|EUR13,500|14k|\
            6100 EUR|13,200%|13.89 EUR|leaves 3,399.50|10-15%|some 5200|1 million";
        for text in texts.split('|') {
            assert_eq!(faults(text).len(), 1, "{text}");
        }
    }
}
