//! Reads CSV and XLSX files row by row, within stated limits, and writes XLSX.

mod delimited;
mod workbook;
pub mod write;

use std::borrow::Cow;
use std::ops::ControlFlow;

use csv::StringRecord;
use tokio_util::sync::CancellationToken;

use self::workbook::Workbook;

pub const LARGEST_FILE: u64 = 256 << 20;
const MOST_LINES: usize = 2_000_000;
const MOST_COLUMNS: usize = 200;
const LONGEST_CELL: usize = 8000;
/// Rows between two checks for cancellation, which takes a lock.
const CANCELLATION_INTERVAL: usize = 16;

#[derive(Clone, Debug, thiserror::Error)]
pub enum SheetError {
    #[error("it is larger than {} MiB. Split it, for example by entity", LARGEST_FILE >> 20)]
    TooLarge,
    #[error("it has more than {MOST_LINES} lines. Split it, for example by entity")]
    TooManyLines,
    #[error("line {0} has more than {MOST_COLUMNS} columns. Remove those that are not needed")]
    TooWide(usize),
    #[error("line {0} has a cell of more than {LONGEST_CELL} characters. Shorten it")]
    LongCell(usize),
    #[error("line {0} is longer than 1 MiB. Shorten it")]
    LongLine(usize),
    #[error(
        "line {0} opens a quotation mark that does not close, so I cannot tell where its row \
         ends. Remove the mark or close it"
    )]
    OpenQuote(usize),
    #[error("it unpacks to more than a workbook of its size may. Save the sheet as CSV")]
    UnpacksTooFar,
    #[error("it has more than {0}. Copy the table into a new workbook, or save its sheet as CSV")]
    OverLimit(String),
    #[error("it is an old .xls workbook, or has a password. Save it as XLSX or CSV, without one")]
    OldOrLocked,
    #[error("it cannot be opened as an XLSX workbook ({0}). Save it again as XLSX or CSV")]
    Damaged(String),
    #[error("reading it was cancelled")]
    Cancelled,
}

pub struct Book<'a> {
    format: Format<'a>,
    stop: CancellationToken,
}

enum Format<'a> {
    Text { text: Cow<'a, str>, has_lost_letters: bool },
    Workbook(Box<Workbook<'a>>),
}

/// One way to find a table in a file.
pub enum Sheet {
    SeparatedBy(u8),
    Named(String),
}

/// A row that is not wholly blank.
pub struct Row<'a> {
    /// Where it starts, counting from 1.
    pub line: usize,
    cells: &'a StringRecord,
    /// Which cells a workbook holds as numbers. `None` in a text file.
    numbers: Option<&'a [bool]>,
}

impl<'a> Book<'a> {
    /// Once `stop` is cancelled, this and every later read fail with [`SheetError::Cancelled`].
    pub fn open(bytes: &'a [u8], stop: &CancellationToken) -> Result<Self, SheetError> {
        let format = match bytes {
            _ if bytes.len() as u64 > LARGEST_FILE => return Err(SheetError::TooLarge),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => return Err(SheetError::OldOrLocked),
            [b'P', b'K', 3, 4, ..] => Format::Workbook(Workbook::open(bytes, stop)?.into()),
            _ => {
                let (text, _, has_lost_letters) = encoding_rs::UTF_8.decode(bytes);
                Format::Text { text, has_lost_letters }
            }
        };
        Ok(Self { format, stop: stop.clone() })
    }

    /// Fails after cancellation, or after an error that concerns the whole file and not one sheet.
    pub fn check_failure(&self) -> Result<(), SheetError> {
        match &self.format {
            Format::Text { .. } => check_cancellation(&self.stop),
            Format::Workbook(workbook) => workbook.check_failure(),
        }
    }

    /// Whether it is text but not Unicode, so that letters beyond ASCII read as U+FFFD.
    pub fn has_lost_letters(&self) -> bool {
        matches!(self.format, Format::Text { has_lost_letters: true, .. })
    }

    pub fn sheets(&self) -> Vec<Sheet> {
        match &self.format {
            Format::Text { .. } => b",;\t|".map(Sheet::SeparatedBy).into(),
            Format::Workbook(workbook) => workbook.visible_sheets().map(Sheet::Named).collect(),
        }
    }

    /// Visits the sheet's rows in order. No cell is allocated.
    pub fn each_row(
        &mut self,
        sheet: &Sheet,
        mut visit: impl FnMut(&Row) -> ControlFlow<()>,
    ) -> Result<(), SheetError> {
        let mut row_count = 0;
        let within_limits = |row: &Row| {
            if row_count % CANCELLATION_INTERVAL == 0 {
                check_cancellation(&self.stop)?;
            }
            row_count += 1;
            row.check_limits()?;
            let is_blank = row.cells().all(|cell| cell.trim().is_empty());
            Ok(if is_blank { ControlFlow::Continue(()) } else { visit(row) })
        };
        match (&mut self.format, sheet) {
            (Format::Text { text, .. }, Sheet::SeparatedBy(separator)) => {
                delimited::each_row(text, *separator, within_limits)
            }
            (Format::Workbook(book), Sheet::Named(name)) => book.each_row(name, within_limits),
            _ => unreachable!("a book is given only its own sheets"),
        }
    }
}

impl<'a> Row<'a> {
    pub fn cells(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter()
    }

    /// Blank beyond the row's end.
    pub fn cell(&self, index: usize) -> &'a str {
        self.cells.get(index).unwrap_or_default()
    }

    /// Whether a workbook holds the cell as a number. Its text then has a decimal point.
    pub fn is_number(&self, index: usize) -> bool {
        self.numbers.is_some_and(|numbers| numbers.get(index) == Some(&true))
    }

    /// `None` in a workbook, whose cells cannot slip into the wrong column.
    pub fn width(&self) -> Option<usize> {
        self.numbers.is_none().then(|| self.cells.len())
    }

    fn check_limits(&self) -> Result<(), SheetError> {
        if self.line > MOST_LINES {
            Err(SheetError::TooManyLines)
        } else if self.cells.len() > MOST_COLUMNS {
            Err(SheetError::TooWide(self.line))
        } else if self.cells.as_slice().len() > LONGEST_CELL && self.cells().any(is_cell_too_long) {
            Err(SheetError::LongCell(self.line))
        } else {
            Ok(())
        }
    }
}

fn is_cell_too_long(cell: &str) -> bool {
    cell.len() > LONGEST_CELL && cell.chars().count() > LONGEST_CELL
}

fn check_cancellation(stop: &CancellationToken) -> Result<(), SheetError> {
    if stop.is_cancelled() { Err(SheetError::Cancelled) } else { Ok(()) }
}

/// Whether to go on to the next row.
type Visited = Result<ControlFlow<()>, SheetError>;
