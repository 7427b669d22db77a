//! Finds the header, and which column is which.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use serde::Deserialize;

use super::PackageError;
use crate::kernel::text::{excerpt, listed};
use crate::tools::spreadsheet::{Book, Row, Sheet};

/// How many rows of titles may stand above the header.
const MOST_TITLE_ROWS: usize = 50;

/// The room's `columns` table: the headings that its files use.
pub type Headings = BTreeMap<Column, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    Period,
    Entity,
    CostCentre,
    Account,
    Actual,
    Forecast,
    Currency,
    RecordId,
    MappingStatus,
    Commentary,
}

impl Column {
    pub const ALL: [Self; 10] = {
        use Column::*;
        [
            Period,
            Entity,
            CostCentre,
            Account,
            Actual,
            Forecast,
            Currency,
            RecordId,
            MappingStatus,
            Commentary,
        ]
    };
    const REQUIRED: usize = 7;

    pub fn name(self) -> &'static str {
        match self {
            Self::Period => "period",
            Self::Entity => "entity",
            Self::CostCentre => "cost_centre",
            Self::Account => "account",
            Self::Actual => "actual",
            Self::Forecast => "forecast",
            Self::Currency => "currency",
            Self::RecordId => "record_id",
            Self::MappingStatus => "mapping_status",
            Self::Commentary => "commentary",
        }
    }
}

pub struct Columns {
    /// The header's.
    pub line: usize,
    headings: Vec<String>,
    /// Up to the last heading that is not blank.
    named: usize,
    places: [Option<usize>; 10],
}

/// The sheet whose header fits, or what is wrong with the one that comes closest.
pub fn find(book: &mut Book, headings: &Headings) -> Result<(Sheet, Columns), PackageError> {
    let (mut found, mut fault) = (Vec::new(), None);
    for sheet in book.sheets() {
        let (mut best, mut seen) = (None::<Columns>, 0);
        let read = book.each_row(&sheet, |row| {
            let columns = Columns::of(row, headings);
            let is_whole = columns.missing().count() == 0;
            if best.as_ref().is_none_or(|best| columns.missing().count() < best.missing().count()) {
                best = Some(columns);
            }
            seen += 1;
            match is_whole || seen > MOST_TITLE_ROWS {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        book.check_failure()?;
        fault = fault.or(read.err());
        // One heading alone is as likely a word in a title.
        let best = best.filter(|best| best.missing().count() + 1 < Column::REQUIRED);
        found.extend(best.map(|columns| (sheet, columns)));
        // Only the best two decide the result, and each holds a copy of its header.
        found.sort_by_key(|(_, columns)| columns.missing().count());
        found.truncate(2);
    }
    if let [(Sheet::Named(one), _), (Sheet::Named(other), second), ..] = &found[..]
        && second.missing().count() == 0
    {
        return Err(PackageError::TwoSheets(one.clone(), other.clone()));
    }
    let none = || fault.map_or(PackageError::NoHeader, PackageError::from);
    let (sheet, columns) = found.into_iter().next().ok_or_else(none)?;
    Ok((sheet, columns.checked()?))
}

impl Columns {
    fn of(row: &Row, own: &Headings) -> Self {
        let headings: Vec<String> = row.cells().map(|cell| cell.trim().into()).collect();
        let plain: Vec<String> = headings.iter().map(|heading| plain_heading(heading)).collect();
        let place = |heading: &str| {
            let heading = plain_heading(heading);
            plain.iter().position(|one| *one == heading)
        };
        let places = Column::ALL.map(|column| {
            own.get(&column).and_then(|own| place(own)).or_else(|| place(column.name()))
        });
        let named = headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |at| at + 1);
        Self { line: row.line, headings, named, places }
    }

    fn missing(&self) -> impl Iterator<Item = Column> {
        Column::ALL.into_iter().take(Column::REQUIRED).filter(|one| self.place(*one).is_none())
    }

    fn checked(self) -> Result<Self, PackageError> {
        if self.missing().count() > 0 {
            return Err(PackageError::Missing(self.line, listed(self.missing().map(Column::name))));
        }
        let mut seen = BTreeSet::new();
        let mut named = self.headings.iter().filter(|heading| !heading.is_empty());
        match named.find(|heading| !seen.insert(plain_heading(heading))) {
            Some(heading) => Err(PackageError::Repeated(self.line, excerpt(heading, 60))),
            None => Ok(self),
        }
    }

    pub fn place(&self, column: Column) -> Option<usize> {
        self.places[column as usize]
    }

    /// Without the space around it. Blank if the file has no such column.
    pub fn cell<'a>(&self, row: &Row<'a>, column: Column) -> &'a str {
        let cell = self.place(column).map_or("", |place| row.cell(place));
        match cell.as_bytes() {
            [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
            _ => cell.trim(),
        }
    }

    /// Why the row's cells cannot be matched to the headings. Even a blank cell too many counts:
    /// an unquoted `1,234` before a blank commentary gives exactly that.
    pub fn misfit(&self, row: &Row) -> Option<String> {
        let width =
            row.width().filter(|width| !(self.named..=self.headings.len()).contains(width))?;
        let expected = self.headings.len();
        Some(format!("The header has {expected} cells, but this row has {width}."))
    }

    /// The headings and cells of the further columns, or of all where the row does not fit.
    pub fn others<'a>(&self, row: &Row<'a>) -> impl Iterator<Item = (String, &'a str)> {
        let fits = self.misfit(row).is_none();
        let cells = row.cells().map(str::trim).enumerate();
        let is_other = move |at| !fits || !self.places.contains(&Some(at));
        cells.filter(move |(at, cell)| !cell.is_empty() && is_other(*at)).map(move |(at, cell)| {
            let heading = self.headings.get(at).filter(|heading| fits && !heading.is_empty());
            (heading.cloned().unwrap_or_else(|| format!("cell {:02}", at + 1)), cell)
        })
    }
}

fn plain_heading(heading: &str) -> String {
    let is_joint = |one: char| one.is_whitespace() || "_-\u{FEFF}\u{200B}".contains(one);
    heading.to_lowercase().replace(is_joint, "").replace("center", "centre")
}
