//! The example package as finance people save it.
//!
//! LibreOffice 7.4 saved the two files under `saved/`. The Excel forms are written here, after
//! Excel's conventions, and not by Excel.

use encoding_rs::{WINDOWS_1250, WINDOWS_1252};
use pactroom::demo::month_end::PACKAGE;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use serde_json::Value;

use super::{HEADER, assert_refused, each, results, run, with_amounts};

const AMOUNTS: [usize; 2] = [5, 6];

fn example() -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(PACKAGE.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_as_clean(file: impl AsRef<[u8]>, title_rows: u64) {
    let mut expected = results(PACKAGE, &[]);
    for row in expected["rows"].as_array_mut().unwrap() {
        row["line"] = Value::from(row["line"].as_u64().unwrap() + title_rows);
    }
    assert_eq!(results(file, &[]), expected);
}

/// `amount` is how -1,234.50 looks in these settings.
fn as_excel_saves_it(separator: u8, period: &str, amount: &str) -> String {
    let (before, rest) = amount.split_once('1').unwrap();
    let ((group, rest), mut rows) = (rest.split_once("234").unwrap(), example());
    let (mark, after) = rest.split_once("50").unwrap();
    for row in &mut rows[1..] {
        row[1] = period.into();
        for cell in row[AMOUNTS[0]..=AMOUNTS[1]].iter_mut().filter(|cell| !cell.is_empty()) {
            let mut digits = cell.trim_start_matches('-').replace('.', mark);
            for at in (1..digits.len() - 5).rev().step_by(3) {
                digits.insert_str(at, group);
            }
            *cell = if cell.starts_with('-') { format!("{before}{digits}{after}") } else { digits };
        }
    }
    let mut writer = csv::WriterBuilder::new();
    let mut writer =
        writer.delimiter(separator).terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn excels_english_german_and_polish_files_read_alike_in_each_encoding() {
    for (separator, period, amount, code_page) in [
        (b',', "Oct-26", "(1,234.50)", WINDOWS_1252),
        (b',', "10/31/2026", "-1234.50", WINDOWS_1252),
        (b';', "Okt 26", "-1.234,50", WINDOWS_1252),
        (b';', "01.10.2026", "1.234,50-", WINDOWS_1252),
        (b';', "paź.26", "-1\u{A0}234,50", WINDOWS_1250),
    ] {
        let text = as_excel_saves_it(separator, period, amount);
        assert_as_clean(format!("\u{FEFF}{text}"), 0);
        let lacking = if code_page == WINDOWS_1252 { &['Ł', 'ź'][..] } else { &[] };
        assert_as_clean(code_page.encode(&text.replace(lacking, "?")).0, 0);
        let unicode_text = format!("\u{FEFF}{}", as_excel_saves_it(b'\t', period, amount));
        assert_as_clean(Vec::from_iter(unicode_text.encode_utf16().flat_map(u16::to_le_bytes)), 0);
    }
    assert_as_clean(
        format!("sep=,\rOctober: actual, in full\r\r{}", PACKAGE.replace('\n', "\r")),
        3,
    );
}

#[test]
fn a_file_may_mix_its_line_ends() {
    assert_as_clean(PACKAGE.replacen('\n', "\r", 3).replacen('\n', "\r\n", 3), 0);
}

#[test]
fn what_libreoffice_saved_reads_alike() {
    assert_as_clean(include_bytes!("saved/libreoffice.csv"), 2);
    assert_as_clean(include_bytes!("saved/libreoffice.xlsx"), 2);
}

fn add_package(book: &mut Workbook) {
    let (sheet, month) = (book.add_worksheet(), Format::new().set_num_format("mmm-yy"));
    sheet.write(0, 1, "October close").unwrap();
    for (line, row) in (2..).zip(example()) {
        for (at, cell) in (1..).zip(row) {
            match cell.parse::<f64>() {
                Ok(number) => {
                    let noisy = (number + 0.1 + 0.2 - 0.3).to_string();
                    sheet.write(
                        line,
                        at,
                        Formula::new(format!("{number}+0.1+0.2-0.3")).set_result(noisy),
                    )
                }
                _ if cell == "2026-10" => sheet.write_with_format(
                    line,
                    at,
                    ExcelDateTime::from_ymd(2026, 10, 1).unwrap(),
                    &month,
                ),
                _ => sheet.write(line, at, cell),
            }
            .unwrap();
        }
    }
}

#[test]
fn a_workbook_may_have_a_cover_a_title_formulas_and_dates_but_only_one_package() {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Cover").unwrap();
    add_package(&mut book);
    assert_as_clean(book.save_to_buffer().unwrap(), 2);
    add_package(&mut book);
    assert_refused(
        run(book.save_to_buffer().unwrap(), &[]),
        "Sheet2 and Sheet3 both hold a package",
    );
}

#[test]
fn an_ambiguous_amount_is_settled_by_the_rest_of_the_file_or_named() {
    let with = |others: &[&str]| results(with_amounts(&[&["\"1,234\",0"], others].concat()), &[]);
    assert_eq!(each(&with(&["0.5,0"]), "variance"), "1234.00 0.50");
    assert_eq!(each(&with(&["\"1,000,000\",0"]), "variance"), "1234.00 1000000.00");
    assert_eq!(each(&with(&["\"0,5\",0"]), "variance"), "1.234 0.50");
    let unsettled = with(&["7,0"]);
    assert_eq!(each(&unsettled, "controls"), "[C07] [C01,C05]");
    assert!(each(&unsettled, "problem").starts_with("The actual may be 1.234 or 1234.00"));
    let mixed = with(&["0.5,0.5", "\"1,23\",0"]);
    assert_eq!(each(&mixed, "variance"), "null 0.00 null");
    assert!(each(&mixed, "problem").ends_with("a decimal comma, but the file uses a point."));
}

#[test]
fn an_ambiguous_date_is_settled_by_the_rest_of_the_file_or_the_period_or_named() {
    let file = with_amounts(&["1,1", "1,1"]).replacen("2026-10", "10/01/2026", 1);
    let with = |other, flags: &[&str]| results(file.replace("2026-10", other), flags);
    assert_eq!(each(&with("10/31/2026", &[]), "controls"), "[] []");
    assert_eq!(each(&with("31/10/2026", &["--period", "2026-10"]), "controls"), "[C06] []");
    assert_eq!(each(&with("10/01/2026", &["--period", "2026-10"]), "controls"), "[] []");
    assert!(each(&with("10/01/2026", &[]), "problem").contains("may be 2026-01 or 2026-10"));
}

#[test]
fn a_file_whose_rows_cannot_be_told_is_refused_with_the_cause() {
    for (file, why) in [
        (PACKAGE.replace("actual,forecast", "ist,plan"), "line 1 lacks actual and forecast"),
        (format!("{HEADER},Actual"), "has the column Actual twice"),
        (
            PACKAGE.replace("42000.00,EUR,VALID,", "42000.00,EUR,VALID,\"Up"),
            "line 2 opens a quotation mark",
        ),
        (PACKAGE.replace("New toll", "\"New toll"), "line 8 opens a quotation mark"),
        (String::new(), "no header"),
        ("PK\u{3}\u{4} and no more".into(), "cannot be opened as an XLSX workbook"),
    ] {
        assert_refused(run(file, &["--json"]), why);
    }
    assert_refused(run([0xD0, 0xCF, 0x11, 0xE0], &[]), "old .xls workbook");
}
