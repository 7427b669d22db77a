//! The seven controls. This is the only place that judges a row.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::amount::{Amount, Percent};
use crate::kernel::text::{excerpt, listed};

/// The room's `controls` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub warning_pct: Percent,
    pub review_pct: Percent,
    pub commentary_pct: Percent,
    pub min_amount: Amount,
    /// `None` allows any.
    pub currencies: Option<Vec<String>>,
    pub mappings: Vec<String>,
    pub evidence_for: Vec<Control>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Control {
    C01,
    C02,
    C03,
    C04,
    C05,
    C06,
    C07,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Pass,
    Warning,
    Review,
    Error,
}

/// What was read from one row. A row of the wrong width has nothing but its flaw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures<'a> {
    pub actual: Option<Amount>,
    pub forecast: Option<Amount>,
    /// In upper case, as is `mapping`. Each is empty if the row has none.
    pub currency: Cow<'a, str>,
    pub mapping: Cow<'a, str>,
    pub has_commentary: bool,
    pub repeats: bool,
    /// Why the row is not of the period being closed.
    pub other_period: Option<Cow<'a, str>>,
    /// What is blank or unreadable.
    pub flaw: Option<Cow<'a, str>>,
}

#[derive(Clone, Copy)]
pub struct Verdict {
    pub variance: Option<Amount>,
    /// `None` with a variance means that the forecast is zero.
    pub percent: Option<Percent>,
    fired: [bool; 7],
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub control: Control,
    pub why: String,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            warning_pct: Percent::whole(5),
            review_pct: Percent::whole(10),
            commentary_pct: Percent::whole(5),
            min_amount: Amount::ZERO,
            currencies: None,
            mappings: vec!["VALID".into()],
            evidence_for: vec![Control::C01],
        }
    }
}

impl Thresholds {
    /// Spells its lists as rows are spelled, or says what cannot work.
    pub fn checked(mut self) -> Result<Self, &'static str> {
        for name in self.currencies.iter_mut().flatten().chain(&mut self.mappings) {
            *name = name.trim().to_uppercase();
        }
        if self.warning_pct.min(self.commentary_pct) < Percent::ZERO
            || self.min_amount < Amount::ZERO
        {
            Err("no threshold can be below zero")
        } else if self.warning_pct > self.review_pct {
            Err("`warning_pct` cannot be above `review_pct`")
        } else if self.mappings.is_empty() || self.currencies.as_ref().is_some_and(Vec::is_empty) {
            Err("an empty list would fail every row; name what is allowed, or leave the key out")
        } else {
            Ok(self)
        }
    }

    pub fn judge(&self, row: &Figures) -> Verdict {
        let variance = row.variance();
        let percent = variance.zip(row.forecast).and_then(|(part, base)| part.percent_of(base));
        let counts = variance.is_some_and(|variance| variance.abs() >= self.min_amount);
        let above = |limit| counts && percent.is_none_or(|percent| percent.abs() > limit);
        let reaches = |limit| counts && percent.is_none_or(|percent| percent.abs() >= limit);
        let fired = [
            above(self.review_pct),
            reaches(self.warning_pct) && !above(self.review_pct),
            is_unlisted(&row.mapping, &self.mappings),
            row.repeats,
            reaches(self.commentary_pct) && !row.has_commentary,
            self.forbids(&row.currency) || row.other_period.is_some(),
            row.flaw.is_some(),
        ];
        Verdict { variance, percent, fired }
    }

    /// Each control that fires, with its cause in words.
    pub fn findings(&self, row: &Figures) -> impl Iterator<Item = Finding> {
        let verdict = self.judge(row);
        verdict.controls().map(move |control| Finding { control, why: self.why(control, row) })
    }

    fn forbids(&self, currency: &str) -> bool {
        self.currencies.as_ref().is_some_and(|allowed| is_unlisted(currency, allowed))
    }

    fn why(&self, control: Control, row: &Figures) -> String {
        match control {
            Control::C01 if row.forecast == Some(Amount::ZERO) => "Nothing was forecast.".into(),
            Control::C01 => format!("The variance is above {}%.", self.review_pct),
            Control::C02 => format!("The variance is {}% or more.", self.warning_pct),
            Control::C03 => {
                let (found, allowed) = (excerpt(&row.mapping, 40), self.mappings.join(" or "));
                format!("The mapping is {found}, not {allowed}.")
            }
            Control::C04 => "The record is in the file more than once.".into(),
            Control::C05 => "The file gives no commentary for this variance.".into(),
            Control::C06 => {
                let currency = self.forbids(&row.currency).then(|| {
                    let allowed = listed(self.currencies.iter().flatten());
                    format!("The currency {} is not among {allowed}.", excerpt(&row.currency, 40))
                });
                let causes = [currency.as_deref(), row.other_period.as_deref()];
                causes.into_iter().flatten().collect::<Vec<_>>().join(" ")
            }
            Control::C07 => row.flaw.as_deref().unwrap_or_default().into(),
        }
    }
}

/// A blank is left to C07.
fn is_unlisted(value: &str, allowed: &[String]) -> bool {
    !value.is_empty() && !allowed.iter().any(|one| one == value)
}

impl Figures<'_> {
    pub fn variance(&self) -> Option<Amount> {
        Some(self.actual? - self.forecast?)
    }

    pub fn percent(&self) -> Option<Percent> {
        self.variance()?.percent_of(self.forecast?)
    }

    /// A copy that owns its words, each passed through `clean`.
    pub fn owned(&self, clean: impl Fn(&str) -> String) -> Figures<'static> {
        let own = |words: &str| Cow::Owned(clean(words));
        Figures {
            actual: self.actual,
            forecast: self.forecast,
            currency: own(&self.currency),
            mapping: own(&self.mapping),
            has_commentary: self.has_commentary,
            repeats: self.repeats,
            other_period: self.other_period.as_deref().map(own),
            flaw: self.flaw.as_deref().map(own),
        }
    }
}

impl Verdict {
    pub fn controls(self) -> impl Iterator<Item = Control> {
        use Control::*;
        let all = [C01, C02, C03, C04, C05, C06, C07].into_iter();
        all.filter(move |control| self.fired[*control as usize])
    }

    pub fn status(self) -> Status {
        self.controls().map(Control::status).max().unwrap_or(Status::Pass)
    }
}

impl Control {
    pub fn code(self) -> &'static str {
        ["C01", "C02", "C03", "C04", "C05", "C06", "C07"][self as usize]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::C01 => "material variance",
            Self::C02 => "moderate variance",
            Self::C03 => "mapping",
            Self::C04 => "duplicate",
            Self::C05 => "commentary",
            Self::C06 => "currency and period",
            Self::C07 => "integrity",
        }
    }

    pub fn status(self) -> Status {
        match self {
            Self::C02 => Status::Warning,
            Self::C07 => Status::Error,
            _ => Status::Review,
        }
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        ["pass", "warning", "review", "error"][self as usize]
    }

    pub fn opens_a_case(self) -> bool {
        self >= Self::Review
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.control.code(), self.why)
    }
}
