//! Reads a package, and runs the controls on it.
//!
//! One pass keeps a few numbers for each row. Duplicates, the decimal mark and the period can be
//! known only at the file's end, so rows are judged as they are handed out.

mod columns;
mod labels;
mod records;
mod survey;

use std::ops::ControlFlow;

use tokio_util::sync::CancellationToken;

use self::columns::Columns;
pub use self::columns::Headings;
use self::records::{MAX_FINGERPRINTED_SIZE, MAX_STORED_SIZE};
use self::survey::{Findings, MAX_LABEL_COUNT, MAX_LABEL_SIZE, MAX_NAMES_SIZE, Survey};
use crate::rooms::close::controls::{Figures, Thresholds, Verdict};
use crate::rooms::close::package::MOST_CASES;
use crate::rooms::close::period::Period;
use crate::tools::spreadsheet::{Book, Row, Sheet, SheetError};

/// Each entity and each currency gets totals of its own.
const MOST_GROUPS: usize = 1000;

/// Each reads on from "This file cannot be checked: ".
#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error(transparent)]
    Sheet(#[from] SheetError),
    #[error(
        "I found no header in it. Send a CSV or XLSX file with the columns period, entity, \
         cost_centre, account, actual, forecast and currency"
    )]
    NoHeader,
    #[error(
        "the header on line {0} lacks {1}. Add that, or have “columns” in the room's settings \
         name the heading that you use"
    )]
    Missing(usize, String),
    #[error("the header on line {0} has the column {1} twice. Remove or rename one")]
    Repeated(usize, String),
    #[error("the sheets {0} and {1} both hold a package. Hide or remove all but one")]
    TwoSheets(String, String),
    #[error("it has a header but no rows")]
    NoRows,
    #[error(
        "it would open more than {MOST_CASES} cases, starting with line {0}: {1} Check the period \
         and the room's controls, or send one entity at a time"
    )]
    TooManyCases(usize, String),
    #[error("it has more than {MOST_GROUPS} entities or currencies. Check those two columns")]
    TooManyGroups,
    #[error(
        "it has more than {} MiB of record ids. Shorten them, or split the file by entity",
        MAX_NAMES_SIZE >> 20
    )]
    NamesTooLarge,
    #[error(
        "by line {0} its periods, currencies, mapping statuses and unreadable amounts have more \
         than {MAX_LABEL_COUNT} distinct values, or {size} MiB. Check that those columns have the \
         right headings",
        size = MAX_LABEL_SIZE >> 20
    )]
    TooManyLabels(usize),
    #[error(
        "the rows shown in its cases would take more than {} MiB. Remove the columns that are \
         not needed, or send one entity at a time",
        MAX_STORED_SIZE >> 20
    )]
    StoredRowsTooLarge,
    #[error(
        "the rows of its cases have more than {} MiB of text and headings. Remove the duplicate \
         rows and the columns that are not needed",
        MAX_FINGERPRINTED_SIZE >> 20
    )]
    CaseRowsTooLarge,
}

pub struct Checked<'a> {
    table: Table<'a>,
    findings: Findings,
    thresholds: &'a Thresholds,
}

pub struct Judged<'a> {
    pub line: usize,
    /// Its record id, or else its entity, cost centre and account.
    pub name: &'a str,
    pub figures: Figures<'a>,
    pub verdict: Verdict,
}

struct Table<'a> {
    book: Book<'a>,
    sheet: Sheet,
    columns: Columns,
}

/// Without a `period`, the one being closed is the one that most rows name.
pub fn check<'a>(
    bytes: &'a [u8],
    headings: &Headings,
    thresholds: &'a Thresholds,
    period: Option<Period>,
) -> Result<Checked<'a>, PackageError> {
    check_until_cancelled(bytes, headings, thresholds, period, &CancellationToken::new())
}

/// Like [`check`]. Once `stop` is cancelled, this and [`Checked::into_package`] fail with
/// [`SheetError::Cancelled`].
pub fn check_until_cancelled<'a>(
    bytes: &'a [u8],
    headings: &Headings,
    thresholds: &'a Thresholds,
    period: Option<Period>,
    stop: &CancellationToken,
) -> Result<Checked<'a>, PackageError> {
    let mut book = Book::open(bytes, stop)?;
    let (sheet, columns) = columns::find(&mut book, headings)?;
    let (mut table, mut survey) = (Table { book, sheet, columns }, Survey::default());
    table.each_row(|columns, row| survey.add(columns, row))?;
    Ok(Checked { table, findings: survey.finish(period), thresholds })
}

impl Checked<'_> {
    pub fn period(&self) -> Option<Period> {
        self.findings.period
    }

    pub fn rows(&self) -> impl Iterator<Item = Judged<'_>> {
        self.findings.rows(self.thresholds)
    }

    /// What people should know about the file as a whole.
    pub fn caution(&self) -> Option<&'static str> {
        self.table.book.has_lost_letters().then_some(
            "This file is not saved as Unicode, so its accented letters show as \u{FFFD}. \
             To keep them, save it as CSV UTF-8 or as XLSX.",
        )
    }
}

impl Table<'_> {
    /// Visits the rows below the header, until `visit` fails.
    fn each_row(
        &mut self,
        mut visit: impl FnMut(&Columns, &Row) -> Result<(), PackageError>,
    ) -> Result<(), PackageError> {
        let mut failure = None;
        self.book.each_row(&self.sheet, |row| {
            if row.line > self.columns.line
                && let Err(error) = visit(&self.columns, row)
            {
                failure = Some(error);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        failure.map_or(Ok(()), Err)
    }
}
