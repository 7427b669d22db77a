//! Rows of delimited text.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};
use memchr::{memchr2_iter, memmem};

use super::{MOST_COLUMNS, MOST_LINES, Row, SheetError, Visited};

const LONGEST_LINE: usize = 1 << 20;

pub fn each_row(
    text: &str,
    separator: u8,
    mut visit: impl FnMut(&Row) -> Visited,
) -> Result<(), SheetError> {
    let bytes = text.as_bytes();
    let is_line_end = |at: &usize| !bytes[*at..].starts_with(b"\r\n");
    let mut line_ends = memchr2_iter(b'\r', b'\n', bytes).filter(is_line_end).peekable();
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes.take(0));
    let (mut cells, mut line) = (StringRecord::new(), 1);
    loop {
        // The reader's own line numbers are off after an empty line, and with CRLF.
        let before = reader.position().byte() as usize;
        let start = before + bytes[before..].iter().take_while(is_break).count();
        while line <= MOST_LINES + 1 && line_ends.next_if(|end| *end < start).is_some() {
            line += 1;
        }
        if line > MOST_LINES + 1 {
            return Err(SheetError::TooManyLines);
        }
        // The reader reads ahead, so this only bounds its memory. The line is measured below.
        reader.get_mut().set_limit((start - before + 2 * LONGEST_LINE) as u64);
        // Text in memory fails to read only where that bound has cut through a letter.
        let has_row = reader.read_record(&mut cells).map_err(|_| SheetError::LongLine(line))?;
        if !has_row && start == bytes.len() {
            return Ok(());
        }
        let end = reader.position().byte() as usize;
        let written = &bytes[start.min(end)..end];
        let spans_lines = line_ends.peek().is_some_and(|line_end| line_end + 1 < end);
        if spans_lines && !is_well_quoted(&cells, written) {
            return Err(SheetError::OpenQuote(line));
        }
        if written.len() - written.iter().rev().take_while(is_break).count() > LONGEST_LINE {
            return Err(SheetError::LongLine(line));
        }
        if visit(&Row { line, cells: &cells, numbers: None })?.is_break() {
            return Ok(());
        }
    }
}

fn is_break(byte: &&u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// The reader forgives a stray quotation mark by swallowing the rows after it into one cell.
fn is_well_quoted(cells: &StringRecord, written: &[u8]) -> bool {
    // Each search scans the whole line, and a row with more cells is rejected anyway.
    cells.iter().filter(|cell| cell.contains(['\n', '\r'])).take(MOST_COLUMNS).all(|cell| {
        let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
        memmem::find(written, quoted.as_bytes()).is_some()
    })
}
