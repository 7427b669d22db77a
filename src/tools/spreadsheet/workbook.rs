//! Rows of an XLSX workbook. A formula gives the value that was saved with it.

mod directory;
mod part_reader;
mod validator;
mod xml_limits;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use csv::StringRecord;
use tokio_util::sync::CancellationToken;

use self::validator::{ValidatingReader, Validator};
use super::{LARGEST_FILE, MOST_COLUMNS, Row, SheetError, Visited, is_cell_too_long};

/// After this many rows, the sheet is validated on a second thread.
const SCAN_AHEAD_ROW_COUNT: usize = 500;
/// A parser's error message can quote a whole value.
const MAX_ERROR_LENGTH: usize = 200;

pub struct Workbook<'a> {
    xlsx: Xlsx<ValidatingReader<'a>>,
    validator: Arc<Validator<'a>>,
    /// For each sheet, the most cell text that one pass over it has produced.
    text_sizes: HashMap<String, u64>,
    total_text_size: u64,
}

impl<'a> Workbook<'a> {
    pub fn open(bytes: &'a [u8], stop: &CancellationToken) -> Result<Self, SheetError> {
        let validator = Arc::new(Validator::new(bytes, stop.clone())?);
        let xlsx = Xlsx::new(ValidatingReader::new(validator.clone()));
        validator.check_failure()?;
        let xlsx = xlsx.map_err(damaged)?;
        let workbook = Self { xlsx, validator, text_sizes: HashMap::new(), total_text_size: 0 };
        let mut names = HashSet::new();
        if !workbook.visible_sheets().all(|name| names.insert(name)) {
            return Err(damaged("two sheets share one name"));
        }
        Ok(workbook)
    }

    /// Fails after an error that concerns the whole workbook, and not only one sheet.
    pub fn check_failure(&self) -> Result<(), SheetError> {
        self.validator.check_failure()?;
        if self.total_text_size > LARGEST_FILE { Err(SheetError::UnpacksTooFar) } else { Ok(()) }
    }

    pub fn visible_sheets(&self) -> impl Iterator<Item = String> {
        let sheets = self.xlsx.sheets_metadata().iter();
        sheets
            .filter(|one| one.visible == SheetVisible::Visible && one.typ == SheetType::WorkSheet)
            .map(|one| one.name.clone())
    }

    pub fn each_row(
        &mut self,
        sheet: &str,
        mut visit: impl FnMut(&Row) -> Visited,
    ) -> Result<(), SheetError> {
        self.validator.select_sheet(sheet);
        let previous_size = self.text_sizes.get(sheet).copied().unwrap_or(0);
        let other_sheets_size = self.total_text_size - previous_size;
        self.total_text_size = other_sheets_size;
        let (validator, is_done) = (self.validator.clone(), CancellationToken::new());
        let result = thread::scope(|scope| {
            let _cancel_on_exit = is_done.drop_guard_ref();
            let mut row_count = 0;
            self.read_rows(sheet, |row| {
                row_count += 1;
                if row_count == SCAN_AHEAD_ROW_COUNT {
                    // If the thread cannot start, each read does its own validation.
                    let scan = || validator.scan_ahead(&is_done);
                    thread::Builder::new().spawn_scoped(scope, scan).ok();
                }
                visit(row)
            })
        });
        let text_size = previous_size.max(self.total_text_size - other_sheets_size);
        self.text_sizes.insert(sheet.into(), text_size);
        self.total_text_size = other_sheets_size + text_size;
        match result {
            Ok(ControlFlow::Continue(())) => validator.finish_part(),
            Ok(ControlFlow::Break(())) => Ok(()),
            // calamine reports the validator's errors as I/O errors.
            Err(error @ SheetError::Damaged(_)) => validator.check_failure().and(Err(error)),
            Err(error) => Err(error),
        }
    }

    fn read_rows(&mut self, sheet: &str, mut visit: impl FnMut(&Row) -> Visited) -> Visited {
        let mut reader = self.xlsx.worksheet_cells_reader(sheet).map_err(damaged)?;
        let (mut cells, mut numbers, mut line) = (StringRecord::new(), Vec::new(), 0);
        while let Some(cell) = reader.next_cell().map_err(damaged)? {
            let (row, column) = cell.get_position();
            let (row, column, text) = (row as usize + 1, column as usize, text(cell.get_value()));
            if text.is_empty() {
                continue;
            }
            if row > line {
                if visit(&Row { line, cells: &cells, numbers: Some(&numbers) })?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
                cells.clear();
                numbers.clear();
                line = row;
            }
            // Any number of cells, in any number of sheets, can share one long string.
            self.total_text_size += text.len() as u64;
            if self.total_text_size > LARGEST_FILE {
                return Err(SheetError::UnpacksTooFar);
            } else if column >= MOST_COLUMNS {
                return Err(SheetError::TooWide(line));
            } else if row < line || column < cells.len() {
                return Err(damaged(format!("the cells of row {line} are out of order")));
            } else if is_cell_too_long(&text) {
                return Err(SheetError::LongCell(line));
            }
            (cells.len()..column).for_each(|_| cells.push_field(""));
            cells.push_field(&text);
            numbers.resize(column, false);
            numbers.push(matches!(cell.get_value(), DataRef::Int(_) | DataRef::Float(_)));
        }
        visit(&Row { line, cells: &cells, numbers: Some(&numbers) })
    }
}

fn text<'a>(value: &'a DataRef) -> Cow<'a, str> {
    match value {
        DataRef::Empty => "".into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.into()
        }
        DataRef::Int(number) => number.to_string().into(),
        DataRef::Float(number) => as_shown(*number).into(),
        DataRef::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
        DataRef::Error(error) => error.to_string().into(),
        DataRef::DateTime(moment) => {
            let (year, month, day, ..) = moment.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}").into()
        }
    }
}

/// Spreadsheets calculate in binary and show 15 digits; what lies beyond those is noise.
fn as_shown(number: f64) -> String {
    let whole_digits = number.abs().max(1.0).log10() as usize + 1;
    let places = 15_usize.saturating_sub(whole_digits).min(9);
    let text = format!("{number:.places$}");
    if places == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

fn damaged(error: impl Display) -> SheetError {
    SheetError::Damaged(error.to_string().chars().take(MAX_ERROR_LENGTH).collect())
}

#[cfg(test)]
mod tests {
    use super::as_shown;

    #[test]
    fn a_formulas_binary_noise_is_dropped() {
        let shown = [0.1 + 0.2, 108_200.1 - 108_200.0, 95_000.0, 0.0, -1.005].map(as_shown);
        assert_eq!(shown, ["0.3", "0.1", "95000", "0", "-1.005"]);
    }
}
