//! A file given to `pactroom controls`.

mod workbooks;

use std::io::{Cursor, Write};

use rust_xlsxwriter::Workbook;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{assert_has, capped};
use crate::e2e::close::{HEADER, assert_refused, each, results, run, run_on, with_amounts};

/// An archive of one part, with `size` spaces in it.
fn archive(name: &str, size: u32, method: CompressionMethod) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
    archive.write_all(&vec![b' '; size as usize]).unwrap();
    archive.finish().unwrap().into_inner()
}

/// Changes the unpacked size that the archive's directory gives for its one part.
fn declaring(size: u32, mut archive: Vec<u8>) -> Vec<u8> {
    let at = memchr::memmem::rfind(&archive, b"PK\x01\x02").unwrap() + 24;
    archive[at..at + 4].copy_from_slice(&size.to_le_bytes());
    archive
}

#[test]
fn a_files_size() {
    capped(async {
        // An old workbook is known by its first bytes, once its size has passed.
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&[0xD0, 0xCF, 0x11, 0xE0]).unwrap();
        for (size, why) in [
            (256 << 20, "old .xls workbook"),
            ((256 << 20) + 1, "larger than 256 MiB"),
            (4 << 30, "larger than 256 MiB"),
        ] {
            file.as_file().set_len(size).unwrap();
            assert_refused(run_on(file.path(), &[]), why);
        }
    });
}

#[test]
fn lines_columns_and_cells() {
    capped(async {
        let file = with_amounts(&["1,1"]);
        let (header, row) = file.split_once('\n').unwrap();
        let on_line = |line: usize| format!("{header}{}{row}", "\n".repeat(line - 1));
        let wide = |more| format!("{header}{0}\n{row}{0}", ",".repeat(more));
        let with_cell = |size| file.clone() + &"é".repeat(size);
        let long = |size: usize| {
            let line = row.to_owned() + &format!(",{}", "x".repeat(7000)).repeat(149) + ",";
            let rest = "x".repeat(size - line.len());
            format!("{header}{}\r\n{line}{rest}\r\n", ",".repeat(150))
        };
        for (at_the_edge, past_it, why) in [
            (on_line(2_000_000), on_line(2_000_001), "more than 2000000 lines"),
            (wide(190), file.clone() + &",".repeat(191), "line 2 has more than 200 columns"),
            (with_cell(8000), with_cell(8001), "line 2 has a cell of more than 8000 characters"),
            (long(1 << 20), long((1 << 20) + 1), "line 2 is longer than 1 MiB"),
        ] {
            assert_eq!(each(&results(at_the_edge, &[]), "status"), "pass", "{why}");
            assert_refused(run(past_it, &["--json"]), why);
        }
        // The reader's own bound cuts through a letter in one of the last two.
        for more in [",".repeat(3 << 20), "é".repeat(2 << 20), format!("e{}", "é".repeat(2 << 20))]
        {
            assert_refused(run(file.clone() + &more, &[]), "line 2 is longer than 1 MiB");
        }
    });
}

#[test]
fn rows_above_the_header() {
    capped(async {
        let titled = |rows| "October\n".repeat(rows) + &with_amounts(&["1,1"]);
        assert_eq!(each(&results(titled(50), &[]), "status"), "pass");
        assert_refused(run(titled(51), &[]), "no header");
    });
}

#[test]
fn an_amounts_digits() {
    capped(async {
        let (whole, places) = ("9".repeat(15), "9".repeat(16));
        let amounts = [format!("{whole}.{places}"), format!("1{:015}", 0), format!("0.{places}9")];
        let rows = amounts.each_ref().map(|actual| format!("{actual},0"));
        let read = results(with_amounts(&rows.each_ref().map(String::as_str)), &[]);
        assert_eq!(each(&read, "variance"), format!("{} null null", amounts[0]));
        assert_has(&each(&read, "status"), "error error");

        let mut book = Workbook::new();
        let sheet = book.add_worksheet().write_row(0, 0, HEADER.split(',')).unwrap();
        for (line, actual) in [(1, 0.123_456_789_4), (2, 1_234_567_890.123_454)] {
            sheet.write_row(line, 0, [&line.to_string(), "2026-10", "DE", "CC", "Rent"]).unwrap();
            sheet.write_row(line, 5, [actual, 0.0]).unwrap();
            sheet.write_row(line, 7, ["EUR", "VALID"]).unwrap();
        }
        let read = results(book.save_to_buffer().unwrap(), &[]);
        assert_eq!(each(&read, "variance"), "0.123456789 1234567890.12345");
    });
}

#[test]
fn what_a_workbook_unpacks_to() {
    capped(async {
        let stored = |name, size| archive(name, size, CompressionMethod::Stored);
        let small = stored("xl/sharedStrings.xml", 1000);
        for (most, archive) in [
            (small.len() as u32 * 200, small),
            (256 << 20, stored("xl/sharedStrings.xml", 1_400_000)),
            (8 << 20, stored("xl/styles.xml", 50_000)),
        ] {
            assert_refused(run(declaring(most, archive.clone()), &[]), "cannot be opened");
            assert_refused(run(declaring(most + 1, archive), &[]), "unpacks to more than");
        }

        let bomb = archive("xl/sharedStrings.xml", 4_000_000, CompressionMethod::Deflated);
        assert_refused(run(&bomb, &[]), "unpacks to more than");
        assert_refused(run(declaring(100, bomb), &[]), "cannot be checked");
    });
}

#[test]
fn a_cell_in_a_workbooks_far_corner_takes_no_memory() {
    capped(async {
        let mut book = Workbook::new();
        let sheet = book.add_worksheet().write_row(0, 0, HEADER.split(',')).unwrap();
        sheet.write(1_048_575, 16_383, "x").unwrap();
        let refusal = run(book.save_to_buffer().unwrap(), &[]);
        assert_refused(refusal, "line 1048576 has more than 200 columns");
    });
}

#[test]
fn wide_row_of_multiline_cells_is_rejected_without_a_search_for_each() {
    capped(async {
        // Each cell differs from the others only near its end, which is slowest to search for.
        let cells = (0..100_000).map(|index| format!(",\"\n{index:06}\"")).collect::<String>();
        let file = with_amounts(&["1,1"]) + &cells + ",\"\nunclosed";
        assert_refused(run(file, &[]), "line 2 has more than 200 columns");
    });
}

#[test]
fn distinct_values_are_limited() {
    capped(async {
        let build = |row_count: usize, width: usize| {
            let rows =
                (0..row_count).map(|index| format!("\nR,2026-10,D,C,A,1,1,E,{index:width$}x"));
            HEADER.to_owned() + &rows.map(|row| row.replace(' ', "0") + ",").collect::<String>()
        };
        for file in [build(500_000, 1), build(4200, 7999)] {
            assert_refused(run(file, &[]), "500000 distinct values, or 32 MiB");
        }
    });
}
