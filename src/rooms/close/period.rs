//! The month being closed, and the ways in which it is spelled.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Period {
    pub year: u16,
    month: u8,
}

/// What a spelling means to those who write the day first, and to those who write it second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Readings {
    pub day_first: Option<Period>,
    pub month_first: Option<Period>,
}

/// How each month's names start, in English, German, Polish, French and Spanish.
const MONTHS: [&[&str]; 12] = [
    &["jan", "jän", "sty", "ene"],
    &["feb", "lut", "fév"],
    &["mar", "mär", "mrz"],
    &["apr", "kwi", "avr", "abr"],
    &["may", "mai", "maj"],
    &["jun", "cze", "juin"],
    &["jul", "lip", "juil"],
    &["aug", "sie", "aoû", "ago"],
    &["sep", "wrz"],
    &["oct", "okt", "paź", "paz", "pa\u{FFFD}"],
    &["nov", "lis"],
    &["dec", "dez", "gru", "déc", "dic"],
];

impl Period {
    fn new(year: &str, month: u8) -> Option<Self> {
        let year = year.parse::<u16>().ok()? + if year.len() == 2 { 2000 } else { 0 };
        ((1900..2200).contains(&year) && (1..=12).contains(&month)).then_some(Self { year, month })
    }

    fn numbered(year: &str, month: &str) -> Option<Self> {
        Self::new(year, month.parse().ok()?)
    }

    fn on_day(self, day: &str) -> Option<Self> {
        let (year, month) = (self.year.cast_signed(), self.month.cast_signed());
        jiff::civil::Date::new(year, month, day.parse().ok()?).ok().map(|_| self)
    }
}

impl Readings {
    pub fn of(text: &str) -> Self {
        let text = without_time(text).to_lowercase();
        let pieces = |belongs: fn(char) -> bool| -> Vec<&str> {
            text.split(|one| !belongs(one)).filter(|piece| !piece.is_empty()).collect()
        };
        let numbers = pieces(|one| one.is_ascii_digit());
        let words = pieces(|one| one.is_alphabetic() || one == char::REPLACEMENT_CHARACTER);
        let dated = |year, month, day| Period::numbered(year, month)?.on_day(day);
        let period = match (&words[..], &numbers[..]) {
            ([] | ["m" | "p"], [year, month]) if year.len() == 4 => Period::numbered(year, month),
            ([] | ["m" | "p"], [month, year]) if year.len() == 4 => Period::numbered(year, month),
            ([], [all]) if all.len() == 6 => Period::numbered(&all[..4], &all[4..]),
            ([], [all]) if all.len() == 8 => dated(&all[..4], &all[4..6], &all[6..]),
            ([], [year, month, day]) if year.len() == 4 => dated(year, month, day),
            ([], [day, month, year]) if text.contains('.') => dated(year, month, day),
            ([], [first, second, year]) => {
                let (day_first, month_first) =
                    (dated(year, second, first), dated(year, first, second));
                return Self { day_first, month_first };
            }
            ([word], numbers) => named(word, numbers, text.starts_with(word)),
            _ => None,
        };
        Self { day_first: period, month_first: period }
    }

    /// The one period that it can mean.
    pub fn only(self) -> Option<Period> {
        match (self.day_first, self.month_first) {
            (Some(one), Some(other)) if one != other => None,
            (one, other) => one.or(other),
        }
    }
}

fn named(word: &str, numbers: &[&str], word_leads: bool) -> Option<Period> {
    let is_it = |starts: &&[&str]| starts.iter().any(|start| word.starts_with(start));
    let month = MONTHS.iter().position(is_it)? as u8 + 1;
    match *numbers {
        // `26-Oct` is how a spreadsheet shows a day with no year.
        [year] if word_leads || year.len() == 4 => Period::new(year, month),
        [year, day] if year.len() == 4 => Period::new(year, month)?.on_day(day),
        [day, year] => Period::new(year, month)?.on_day(day),
        _ => None,
    }
}

fn without_time(text: &str) -> &str {
    let Some((before, _)) = text.split_once(':') else { return text };
    before.trim_end_matches(|one: char| one.is_ascii_digit()).trim_end_matches(['T', ' '])
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        Readings::of(typed).only().ok_or("a period looks like 2026-10")
    }
}

impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{:02}", self.year, self.month)
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

impl TryFrom<String> for Period {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_has_many_spellings() {
        let spellings = "2026-10|2026/10|10.2026|202610|2026M10|P10 2026|20261031|2026-10-31|\
            2026-10-01T00:00:00Z|01.10.2026|31/10/2026|10/31/26 0:00|Oct-26|OCTOBER 2026|Okt 26|\
            paź.26|1-Oct-26|Oct 31, 2026";
        for spelling in spellings.split('|') {
            assert_eq!(spelling.parse().map(|one: Period| one.to_string()), Ok("2026-10".into()));
        }
        for unclear in "|10|26-10|2026-13|26-Oct|2026-Q4|01/10/2026|31.09.2026|46296".split('|') {
            assert!(unclear.parse::<Period>().is_err(), "{unclear}");
        }
    }
}
