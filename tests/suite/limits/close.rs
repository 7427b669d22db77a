//! A file sent to a close room, and the cases that it opens.

use std::ops::ControlFlow;

use pactroom::demo::month_end;
use pactroom::kernel::secrets::Secrets;
use pactroom::rooms::close::controls::Thresholds;
use pactroom::tools::spreadsheet::{Book, SheetError};
use pactroom::work::close::package::{Headings, PackageError, check, check_until_cancelled};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{assert_has, capped};
use crate::e2e::close::HEADER;
use crate::e2e::close::raw_workbook::{RawWorkbook, format_row};
use crate::support::chat::*;

/// A file of `count` rows, each given as its id, entity, currency and mapping status.
fn file(count: usize, row: impl Fn(usize) -> [String; 4]) -> String {
    let rows = (0..count).map(row).map(|[id, entity, currency, mapping]| {
        format!("\n{id},2026-10,{entity},CC,Rent,1,1,{currency},{mapping},")
    });
    HEADER.to_owned() + &rows.collect::<String>()
}

fn failing(id: String, entity: String) -> [String; 4] {
    [id, entity, "EUR".into(), "UNMAPPED".into()]
}

fn cases(count: usize) -> String {
    file(count, |n| failing(format!("EX-{n}"), "DE".into()))
}

async fn room() -> Chat {
    let room = "limits.model_commands_per_hour = 99\n\
                [rooms.finance]\nkind = 'close'\nteam = 1001\nreviewers = [2001]\npreparers = [2003]";
    Chat::with(room, month_end::agents).await
}

/// Gives what the room said.
async fn send(chat: &mut Chat, file: &str) -> String {
    chat.say_with(LEAD, "/close check 2026-10", &[("package.csv", file.as_bytes())]).await;
    chat.work().await;
    chat.read()
}

#[test]
fn cases_entities_and_currencies() {
    capped(async {
        let read = |file: String| {
            let thresholds = Thresholds::default();
            let checked = check(file.as_bytes(), &Headings::new(), &thresholds, None).unwrap();
            let package = checked.into_package(Vec::new(), &Secrets::default());
            package.map(drop).map_err(|error| error.to_string())
        };
        let code = |n: usize| {
            String::from_iter([676, 26, 1].map(|unit| char::from(b'A' + (n / unit % 26) as u8)))
        };
        let entities = |count| file(count, |n| [code(n), code(n), "EUR".into(), "VALID".into()]);
        let currencies = |count| file(count, |n| [code(n), "DE".into(), code(n), "VALID".into()]);

        assert_eq!(
            [cases(1000), entities(1000), currencies(1000)].map(read),
            [Ok(()), Ok(()), Ok(())]
        );
        assert_has(&read(cases(1001)).unwrap_err(), "more than 1000 cases");
        for file in [entities(1001), currencies(1001)] {
            assert_has(&read(file).unwrap_err(), "more than 1000 entities or currencies");
        }
    });
}

#[test]
fn a_cases_rows_and_notes() {
    capped(async {
        let mut chat = room().await;
        let twins = file(21, |n| failing(format!("EX-{}", n / 11), "DE".into()));
        let said = send(&mut chat, &twins).await;
        assert_has(&said, "the first 10 of 11 rows");
        assert_eq!(said.matches("the first 10 of").count(), 1);

        for note in 1..=51 {
            chat.say(OPERATIONS, "/close comment EX-0 More").await;
            assert_eq!(chat.read().contains("can hold no more"), note == 51);
        }
    });
}

#[test]
fn model_runs_and_cards_for_one_file() {
    capped(async {
        for (count, investigations, summaries, cards) in
            [(10, 1, 10, 10), (11, 1, 11, 0), (13, 1, 12, 0), (25, 1, 12, 0), (26, 2, 12, 0)]
        {
            let mut chat = room().await;
            let file = file(count, |n| failing(format!("EX-{n}"), format!("DE{n}")));
            let said = send(&mut chat, &file).await;

            let runs = ["investigator", "analyst"].map(|role| chat.agents.prompts(role).len());
            assert_eq!(runs, [investigations, summaries], "{count} cases");
            assert_eq!(said.matches("[Approve v1]").count(), cards, "{count} cases");
            assert_eq!(said.contains("get no summary"), count > 12);
        }
    });
}

#[test]
fn an_agents_words() {
    capped(async {
        let mut chat = room().await;
        for past in [1, 0] {
            let (words, needs) = ("é".repeat(1500 + past), vec!["A bill"; 5 + past]);
            let entry = json!({"id": "EX-0", "recommendation": "need_evidence", "reasoning": words, "needs": needs});
            chat.agents.queue("investigator", json!({"cases": [entry]}));
            chat.agents.queue("analyst", json!({"summary": words}));
        }
        let said = send(&mut chat, &cases(1)).await;

        assert_has(&chat.agents.prompts("investigator")[1], "five things at most");
        for role in ["investigator", "analyst"] {
            assert_has(&chat.agents.prompts(role)[1], "1 to 1500 characters");
        }
        assert_eq!(said.matches('é').count(), 3000);
    });
}

#[test]
fn the_boards_pages() {
    capped(async {
        let mut chat = room().await;
        // Each entity's heading takes room, so that few cases fill the board.
        send(&mut chat, &file(190, |n| failing(format!("EX-{n:037}"), format!("{n:030}")))).await;

        let last = chat.message_with("Not shown").text;
        assert_has(&last, "Open cases, page 15");
        let pages = (1..=15).map(|page| chat.message_with(&format!("Open cases, page {page}\n")));
        let listed: usize = pages.map(|page| page.text.matches("EX-").count()).sum();
        assert_has(&last, &format!("Not shown: {} case", 190 - listed));
    });
}

/// Reads failing rows that each have a value under 100 further headings of 8,000 characters.
fn read_with_long_headings(ids: impl Iterator<Item = usize>) -> Result<usize, String> {
    let headings: String = (0..100).map(|index| format!(",{index:08000}")).collect();
    let cells = ",x".repeat(100);
    let rows = ids.map(|id| format!("\n{id},2026-10,DE,CC,Rent,1,1,EUR,UNMAPPED,{cells}"));
    let file = format!("{HEADER}{headings}{}", rows.collect::<String>());
    let thresholds = Thresholds::default();
    let checked = check(file.as_bytes(), &Headings::new(), &thresholds, None).unwrap();
    let package = checked.into_package(Vec::new(), &Secrets::default());
    package.map(|package| package.records.len()).map_err(|error| error.to_string())
}

#[test]
fn rows_stored_in_cases_are_limited() {
    capped(async {
        assert_eq!(read_with_long_headings(0..80), Ok(80));
        assert_has(&read_with_long_headings(0..1000).unwrap_err(), "more than 64 MiB");
    });
}

#[test]
fn rows_fingerprinted_for_cases_are_limited() {
    capped(async {
        let duplicates = std::iter::repeat_n(0, 20_000);
        assert_has(&read_with_long_headings(duplicates).unwrap_err(), "more than 256 MiB");
    });
}

#[test]
fn cancellation_interrupts_each_pass() {
    let text = file(2000, |index| [index.to_string(), "DE".into(), "EUR".into(), "VALID".into()]);
    let rows: String = text.lines().skip(1).map(format_row).collect();
    let workbook = RawWorkbook::new().append("sheetData", &rows).to_deflated();
    for bytes in [text.as_bytes(), &workbook] {
        let (stop, thresholds) = (CancellationToken::new(), Thresholds::default());
        let read = || check_until_cancelled(bytes, &Headings::new(), &thresholds, None, &stop);
        let (checked, mut book) = (read().unwrap(), Book::open(bytes, &stop).unwrap());
        let mut last_line = 0;
        let result = book.each_row(&book.sheets()[0], |row| {
            last_line = row.line;
            if row.line == 1000 {
                stop.cancel();
            }
            ControlFlow::Continue(())
        });
        assert!(matches!(result, Err(SheetError::Cancelled)), "{result:?}");
        assert!(last_line <= 1016, "read up to line {last_line}");

        for error in [checked.into_package(Vec::new(), &Secrets::default()).err(), read().err()] {
            assert!(matches!(error, Some(PackageError::Sheet(SheetError::Cancelled))), "{error:?}");
        }
    }
}

#[test]
fn cancellation_interrupts_xml_that_yields_no_row() {
    // The scan would reject the nesting at the end, if it got there.
    let xml = format_row("x") + &"<a/>".repeat(100_000) + &"<a>".repeat(99);
    let bytes = RawWorkbook::new().append("sheetData", &xml).to_stored();
    let stop = CancellationToken::new();
    let mut book = Book::open(&bytes, &stop).unwrap();
    let result = book.each_row(&book.sheets()[0], |_| {
        stop.cancel();
        ControlFlow::Continue(())
    });
    assert!(matches!(result, Err(SheetError::Cancelled)), "{result:?}");
}
