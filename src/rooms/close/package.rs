//! A package once its controls have run: what the room needs of it, however many rows it has.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::amount::Amount;
use super::case::Case;
use super::controls::{Figures, Status};
use super::period::Period;
use crate::kernel::digest::Digest;
use crate::kernel::ids::{ChannelId, MatterId};
use crate::kernel::input::Upload;
use crate::kernel::offer::Act;

pub const MOST_CASES: usize = 1000;
/// Of a record that repeats more often, the fingerprint alone covers the rest.
pub const ROWS_IN_A_CASE: usize = 10;

/// A file that someone sent with `check`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    /// Such as `P2`.
    pub name: String,
    pub period: Period,
    pub file: Upload,
    pub act: Act,
    pub channel: ChannelId,
}

pub struct Package {
    pub totals: Totals,
    /// By their names in upper case.
    pub entities: BTreeMap<String, Totals>,
    /// Those that fail a control or already have a case, in the file's order.
    pub records: Vec<Record>,
    pub caution: Option<&'static str>,
}

/// All the rows that go by one name.
pub struct Record {
    /// The name in upper case.
    pub key: String,
    /// In upper case.
    pub entities: BTreeSet<String>,
    pub status: Status,
    pub lines: Vec<usize>,
    pub facts: Facts,
}

/// What a file says about a record, whatever the file's format and order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Facts {
    pub record: String,
    pub rows: Vec<CaseRow>,
    pub row_count: usize,
    pub fingerprint: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseRow {
    pub entity: String,
    pub cost_centre: String,
    pub account: String,
    pub commentary: String,
    #[serde(flatten)]
    pub figures: Figures<'static>,
    /// The further columns, by heading.
    pub others: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// How many rows have each [`Status`], from `pass` on.
    pub rows: [usize; 4],
    pub by_currency: BTreeMap<String, Sum>,
    pub left_out: usize,
    /// How many of the summed rows are duplicates, and how many of another period.
    pub duplicates: usize,
    pub other_periods: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    pub actual: Amount,
    pub forecast: Amount,
}

/// The room's paper on one period.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Register {
    pub packages: Vec<(Submission, Totals)>,
    pub cases: Vec<Known>,
}

/// Entities may number their records alike, so a case is known by both.
#[derive(Clone, Serialize, Deserialize)]
pub struct Known {
    pub id: MatterId,
    pub key: String,
    /// In upper case. Empty if the row named none.
    pub entity: String,
}

/// What a package does to its period's cases.
#[derive(Default)]
pub struct Effects<'a> {
    pub new: Vec<&'a Record>,
    pub changed: Vec<(Case, &'a Record)>,
    pub mended: Vec<(Case, &'a Record)>,
    /// Undecided cases whose rows are gone, and those whose rows are back as they were.
    pub absent: Vec<Case>,
    pub back: Vec<Case>,
    pub unchanged: usize,
}

impl Totals {
    pub fn add(&mut self, row: &Figures, status: Status) {
        self.rows[status as usize] += 1;
        let amounts = row.actual.zip(row.forecast).filter(|_| !row.currency.is_empty());
        let Some((actual, forecast)) = amounts else { return self.left_out += 1 };
        let sum = match self.by_currency.get_mut(&*row.currency) {
            Some(sum) => sum,
            None => self.by_currency.entry(row.currency.to_string()).or_default(),
        };
        sum.actual += actual;
        sum.forecast += forecast;
        self.duplicates += usize::from(row.repeats);
        self.other_periods += usize::from(row.other_period.is_some());
    }

    pub fn with(&self, status: Status) -> usize {
        self.rows[status as usize]
    }
}

impl Sum {
    pub fn figures(self, currency: &str) -> Figures<'_> {
        let (actual, forecast) = (Some(self.actual), Some(self.forecast));
        Figures { actual, forecast, currency: currency.into(), ..Figures::default() }
    }
}

impl Facts {
    /// The row that stands for the case.
    pub fn first(&self) -> &CaseRow {
        &self.rows[0]
    }

    /// How large its variance is, either way.
    pub fn size(&self) -> Option<Amount> {
        self.first().figures.variance().map(Amount::abs)
    }
}

impl Known {
    pub fn of(id: &MatterId, record: &Record) -> Self {
        let entity = record.facts.first().entity.to_uppercase();
        Self { id: id.clone(), key: record.key.clone(), entity }
    }

    pub fn is_of(&self, record: &Record) -> bool {
        let names_none = record.entities.iter().all(String::is_empty);
        self.key == record.key
            && (self.entity.is_empty() || names_none || record.entities.contains(&self.entity))
    }
}
