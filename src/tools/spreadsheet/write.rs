//! Writes tables as an XLSX workbook. There is no way to write a formula.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

use crate::kernel::text::{excerpt, visible};

/// Excel's own ceiling, in UTF-16 units, is twice this.
const LONGEST_TEXT: usize = 16_000;
/// A spreadsheet's numbers hold no more digits exactly.
const MOST_DIGITS: usize = 15;

pub struct Table {
    pub name: &'static str,
    pub headings: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
}

pub enum Cell {
    Text(String),
    /// Digits with a decimal point. It is written as a number if that loses nothing.
    Decimal(String),
}

/// The same tables always give the same bytes.
pub fn workbook(tables: &[Table]) -> Result<Vec<u8>, XlsxError> {
    let (heading, decimal) = (Format::new().set_bold(), Format::new().set_num_format("#,##0.00"));
    // Keeps a cell text even when someone edits it.
    let words = Format::new().set_quote_prefix();
    let mut book = Workbook::new();
    let made = ExcelDateTime::from_ymd(2000, 1, 1)?;
    book.set_properties(&DocProperties::new().set_creation_datetime(&made));
    for table in tables {
        let sheet = book.add_worksheet().set_name(table.name)?.set_freeze_panes(1, 1)?;
        sheet.write_row_with_format(0, 0, table.headings.iter().copied(), &heading)?;
        for (row, cells) in (1..).zip(&table.rows) {
            for (column, cell) in (0..).zip(cells) {
                let (Cell::Text(text) | Cell::Decimal(text)) = cell;
                match cell.number() {
                    Some(number) => sheet.write_number_with_format(row, column, number, &decimal),
                    None => {
                        let text = visible(&excerpt(text, LONGEST_TEXT));
                        sheet.write_string_with_format(row, column, text, &words)
                    }
                }?;
            }
        }
        sheet.set_autofit_max_width(420).autofit();
    }
    book.save_to_buffer()
}

impl Cell {
    fn number(&self) -> Option<f64> {
        let Self::Decimal(digits) = self else { return None };
        let is_exact = digits.bytes().filter(u8::is_ascii_digit).count() <= MOST_DIGITS;
        digits.parse().ok().filter(|_| is_exact)
    }
}
