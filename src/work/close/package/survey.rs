//! The one pass over a package's rows, and what can be settled only after it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use super::columns::{Column, Columns};
use super::labels::Labels;
use super::{Judged, PackageError};
use crate::kernel::text::excerpt;
use crate::rooms::close::amount::Amount;
use crate::rooms::close::controls::{Figures, Thresholds};
use crate::rooms::close::period::{Period, Readings};
use crate::rooms::close::written::{Mark, Style, Written};
use crate::tools::spreadsheet::Row;

/// The total length of all rows' names, in bytes.
pub const MAX_NAMES_SIZE: usize = 128 << 20;
/// Distinct periods, codes and flaws together, and their total length in bytes.
pub const MAX_LABEL_COUNT: usize = 500_000;
pub const MAX_LABEL_SIZE: usize = 32 << 20;

#[derive(Default)]
pub struct Survey {
    rows: Vec<Surveyed>,
    /// Every row's name, end to end.
    names: String,
    /// For each row that is whole enough to be a duplicate, its name's hash above its index.
    hashes: Vec<u64>,
    periods: Labels,
    /// Currencies and mappings.
    codes: Labels,
    flaws: Labels,
    /// How many amounts need each [`Mark`].
    marks: [usize; 2],
    scratch: String,
}

struct Surveyed {
    line: u32,
    name: Range<u32>,
    amounts: [Option<Written>; 2],
    period: u32,
    currency: u32,
    mapping: u32,
    flaw: Option<u32>,
    has_commentary: bool,
    repeats: bool,
}

pub struct Findings {
    survey: Survey,
    pub period: Option<Period>,
    /// For each spelling of a period, why it is not the one being closed.
    other_periods: Vec<Option<String>>,
}

const AMOUNTS: [Column; 2] = [Column::Actual, Column::Forecast];

impl Survey {
    pub fn add(&mut self, columns: &Columns, row: &Row) -> Result<(), PackageError> {
        let mut cells = Column::ALL.map(|column| columns.cell(row, column));
        let (name, is_named) = self.add_name(columns, &cells);
        let mut flaws = Vec::from_iter(columns.misfit(row));
        let mut amounts = [None; 2];
        if flaws.is_empty() {
            let is_blank = |column: &Column| {
                cells[*column as usize].is_empty()
                    && *column != Column::Commentary
                    && columns.place(*column).is_some()
            };
            for column in Column::ALL.into_iter().filter(is_blank) {
                flaws.push(format!("The {} is blank.", column.name()));
            }
            let currency = cells[Column::Currency as usize];
            for (amount, column) in amounts.iter_mut().zip(AMOUNTS) {
                *amount = columns.place(column).and_then(|at| self.amount(row, at, currency));
                if amount.is_none() && !is_blank(&column) {
                    let cell = excerpt(cells[column as usize], 40);
                    let is =
                        if cell.contains("E+") { "may have lost digits" } else { "is no amount" };
                    flaws.push(format!("The {} “{cell}” {is}.", column.name()));
                }
            }
            if is_named {
                self.add_hash(&name);
            }
        } else {
            cells = Default::default();
        }
        self.rows.push(Surveyed {
            line: row.line as u32,
            name,
            amounts,
            period: self.periods.number(cells[Column::Period as usize]),
            currency: self.codes.number(cells[Column::Currency as usize]),
            mapping: self.codes.number(cells[Column::MappingStatus as usize]),
            flaw: (!flaws.is_empty()).then(|| self.flaws.number(&flaws.join(" "))),
            has_commentary: !cells[Column::Commentary as usize].is_empty(),
            repeats: false,
        });
        self.check_limits(row.line)
    }

    fn check_limits(&self, line: usize) -> Result<(), PackageError> {
        let Self { periods, codes, flaws, .. } = self;
        let label_count = periods.texts.len() + codes.texts.len() + flaws.texts.len();
        let label_size = periods.text_size + codes.text_size + flaws.text_size;
        if self.names.len() > MAX_NAMES_SIZE {
            Err(PackageError::NamesTooLarge)
        } else if label_count > MAX_LABEL_COUNT || label_size > MAX_LABEL_SIZE {
            Err(PackageError::TooManyLabels(line))
        } else {
            Ok(())
        }
    }

    /// Also tells whether no part of the name is blank.
    fn add_name(&mut self, columns: &Columns, cells: &[&str; 10]) -> (Range<u32>, bool) {
        let (start, id) = (self.names.len() as u32, cells[Column::RecordId as usize]);
        let parts =
            [Column::Entity, Column::CostCentre, Column::Account].map(|at| cells[at as usize]);
        match id {
            "" => self.names.extend([parts[0], " / ", parts[1], " / ", parts[2]]),
            id => self.names.push_str(id),
        }
        let is_named = match columns.place(Column::RecordId) {
            Some(_) => !id.is_empty(),
            None => !parts.contains(&""),
        };
        (start..self.names.len() as u32, is_named)
    }

    fn add_hash(&mut self, name: &Range<u32>) {
        let name = &self.names[name.start as usize..name.end as usize];
        let mut hasher = DefaultHasher::new();
        if name.is_ascii() {
            name.clone_into(&mut self.scratch);
            self.scratch.make_ascii_uppercase();
        } else {
            self.scratch = name.to_uppercase();
        }
        hasher.write(self.scratch.as_bytes());
        self.hashes.push(hasher.finish() << 24 | self.rows.len() as u64);
    }

    fn amount(&mut self, row: &Row, at: usize, currency: &str) -> Option<Written> {
        let written = Written::read(row.cell(at), currency)?;
        if row.is_number(at) {
            return Some(Written { style: Style::Plain, ..written });
        }
        if let Style::Needs(mark) = written.style {
            self.marks[mark as usize] += 1;
        }
        Some(written)
    }

    pub fn finish(mut self, period: Option<Period>) -> Findings {
        self.mark_duplicates();
        self.codes.make_uppercase();
        let readings = self.period_readings();
        let period = period.or_else(|| self.commonest_period(&readings));
        let spellings = self.periods.texts.iter().zip(readings);
        let other_periods = spellings.map(|(text, read)| why_other(text, read, period)).collect();
        Findings { survey: self, period, other_periods }
    }

    /// Sorting hashes reads memory in order, which a hash table of a million names does not.
    fn mark_duplicates(&mut self) {
        let mut hashes = std::mem::take(&mut self.hashes);
        hashes.sort_unstable();
        for alike in hashes.chunk_by(|a, b| a >> 24 == b >> 24).filter(|alike| alike.len() > 1) {
            let mut firsts = BTreeMap::new();
            for index in alike.iter().map(|hash| (hash & 0xFF_FFFF) as usize) {
                let name = self.name(&self.rows[index]).to_uppercase();
                let first = *firsts.entry(name).or_insert(index);
                if first != index {
                    self.rows[first].repeats = true;
                    self.rows[index].repeats = true;
                }
            }
        }
    }

    /// A date such as 31/10/2026 settles which way round the file's other dates are.
    fn period_readings(&self) -> Vec<Readings> {
        let mut all: Vec<_> = self.periods.texts.iter().map(|text| Readings::of(text)).collect();
        let day_leads = all.iter().any(|one| one.day_first.is_some() && one.month_first.is_none());
        let month_leads =
            all.iter().any(|one| one.day_first.is_none() && one.month_first.is_some());
        for one in all.iter_mut().filter(|_| day_leads != month_leads) {
            *(if day_leads { &mut one.month_first } else { &mut one.day_first }) = None;
        }
        all
    }

    fn commonest_period(&self, readings: &[Readings]) -> Option<Period> {
        let mut by_spelling = vec![0; readings.len()];
        self.rows.iter().for_each(|row| by_spelling[row.period as usize] += 1);
        let mut counts = BTreeMap::<Period, usize>::new();
        for (read, count) in readings.iter().zip(by_spelling) {
            read.only().into_iter().for_each(|period| *counts.entry(period).or_default() += count);
        }
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(period, _)| period)
    }

    fn name(&self, row: &Surveyed) -> &str {
        &self.names[row.name.start as usize..row.name.end as usize]
    }

    /// The amount under the file's decimal mark, or why it cannot be known.
    fn settled(&self, written: Written, column: Column) -> Result<Amount, String> {
        let [points, commas] = self.marks;
        let (usual, name) =
            (if commas > points { Mark::Comma } else { Mark::Point }, column.name());
        match written.style {
            Style::Ambiguous(mark) if (points == 0) == (commas == 0) => Err(format!(
                "The {name} may be {} or {}, and the file's other amounts do not settle which. \
                 Write it with two decimals.",
                written.value,
                written.with(mark.other()).unwrap_or_default(),
            )),
            _ => written.with(usual).ok_or_else(|| {
                let (own, usual) = (usual.other().name(), usual.name());
                format!("The {name} is written for a decimal {own}, but the file uses a {usual}.")
            }),
        }
    }
}

fn why_other(text: &str, read: Readings, closing: Option<Period>) -> Option<String> {
    let meanings = [read.day_first, read.month_first];
    if text.is_empty() || (closing.is_some() && meanings.contains(&closing)) {
        return None;
    }
    let text = excerpt(text, 40);
    Some(match (read.only().zip(closing), meanings) {
        (Some((own, closing)), _) => format!("The period is {own}, not {closing}."),
        (None, [Some(one), Some(other)]) => {
            format!("The period “{text}” may be {one} or {other}. Write it as one of those.")
        }
        _ => format!("The period “{text}” is no month. Write it like 2026-10."),
    })
}

impl Findings {
    pub fn rows<'a>(&'a self, thresholds: &'a Thresholds) -> impl Iterator<Item = Judged<'a>> {
        self.survey.rows.iter().map(|row| {
            let figures = self.figures(row);
            let (line, name) = (row.line as usize, self.survey.name(row));
            Judged { line, name, verdict: thresholds.judge(&figures), figures }
        })
    }

    fn figures(&self, row: &Surveyed) -> Figures<'_> {
        let survey = &self.survey;
        let mut flaw = row.flaw.map(|flaw| Cow::from(survey.flaws.text(flaw)));
        let [actual, forecast] =
            [0, 1].map(|at| match survey.settled(row.amounts[at]?, AMOUNTS[at]) {
                Ok(amount) => Some(amount),
                Err(doubt) => {
                    let earlier = flaw.take().map(|earlier| format!("{earlier} "));
                    flaw = Some((earlier.unwrap_or_default() + &doubt).into());
                    None
                }
            });
        Figures {
            actual,
            forecast,
            currency: survey.codes.text(row.currency).into(),
            mapping: survey.codes.text(row.mapping).into(),
            has_commentary: row.has_commentary,
            repeats: row.repeats,
            other_period: self.other_periods[row.period as usize].as_deref().map(Cow::from),
            flaw,
        }
    }
}
