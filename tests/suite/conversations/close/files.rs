use insta::assert_snapshot;

use super::{FREIGHT, PREPARER, REVIEWER, TOLLS, file, room, room_with};
use crate::support::chat::SECRET;

const RENT: &str = "EX-001,2026-10,NLG-DE,Warehouse,Rent,42000.00,42000.00,EUR,VALID,";
const IDS: &str = "SELECT id FROM matters ORDER BY id";

#[tokio::test]
async fn a_changed_row_reopens_a_closed_case_but_only_once_it_is_applied() {
    let mut chat = room_with(&[FREIGHT, TOLLS], "").await;
    chat.order(REVIEWER, "waive EX-003 Lost").await;
    chat.approve(REVIEWER, "EX-003").await;
    chat.order(REVIEWER, "close EX-003").await;
    let tolls = chat.named("EX-007").await;
    chat.read();

    let respelled = TOLLS.replace("30450.00", "\"30,450.0\"").replace("2026-10", "Oct-26");
    chat.check(&file(&[&respelled, RENT, &FREIGHT.replace("108200", "118200")])).await;
    assert_eq!(chat.phase("EX-003").await, "closed");
    chat.tap(PREPARER, "Apply").await;
    chat.tap(PREPARER, "Apply").await;
    chat.work().await;
    assert_eq!(chat.phase("EX-003").await, "awaiting_evidence");
    assert_eq!(chat.named("EX-007").await, tolls);
    chat.order(REVIEWER, "history EX-003").await;
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_clean_row_is_mended_and_an_absent_one_needs_a_reason() {
    let mut chat = room_with(&[FREIGHT, TOLLS], "").await;
    chat.check_and_apply(&[RENT, &TOLLS.replace("UNMAPPED", "valid")]).await;
    assert_eq!(chat.phase("EX-007").await, "mended");
    assert_eq!(chat.phase("EX-003").await, "awaiting_evidence");
    for line in ["close EX-007", "close EX-003", "close EX-003 Booked in November"] {
        chat.order(REVIEWER, line).await;
    }
    assert_eq!([chat.phase("EX-003").await, chat.phase("EX-007").await], ["closed"; 2]);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_file_for_one_entity_touches_no_others_cases_even_under_the_same_record_id() {
    let mut chat = room_with(&[FREIGHT], "").await;
    let before = chat.row("EX-003").await;
    let polish = FREIGHT.replace("NLG-DE", "NLG-PL");
    chat.check_and_apply(&[&polish.replace("108200", "95000")]).await;
    chat.check_and_apply(&[&polish]).await;
    chat.order(REVIEWER, "close EX-003 It is gone").await;
    chat.has_said("Approve or reject EX-003 before you close it");
    assert_eq!(chat.row("EX-003").await, before);
    assert_eq!(chat.row("EX-003-2026-10").await["entity"], "NLG-PL");
}

#[tokio::test]
async fn a_preview_that_another_file_overtook_is_shown_again() {
    let mut chat = room_with(&[FREIGHT], "").await;
    chat.check(&file(&[RENT])).await;
    chat.check_and_apply(&[&FREIGHT.replace("108200", "118200")]).await;
    chat.order(PREPARER, "apply P2").await;
    chat.has_said("Another file was applied since the last preview");
    chat.order(REVIEWER, "close EX-003 It is gone").await;
    chat.has_said("Approve or reject EX-003");
}

#[tokio::test]
async fn duplicates_share_a_case_and_no_id_is_used_twice() {
    let untypable = TOLLS.replace("EX-007", "Łódź #7");
    let rows = [
        FREIGHT,
        &FREIGHT.replace("EX", "ex"),
        &untypable,
        &TOLLS.replace("EX-007", "CASE-1"),
        "x,y",
    ];
    let mut chat = room_with(&rows, "").await;
    assert_eq!(chat.sql(IDS).await, ["CASE-1", "CASE-2", "EX-003", "X"]);
    for id in ["EX-003", "CASE-1", "X"] {
        chat.order(REVIEWER, &format!("status {id}")).await;
    }
    assert_snapshot!(chat.read());

    chat.upload("Nov-26", &file(&[FREIGHT, &untypable]).replace("2026-10", "2026-11")).await;
    chat.work().await;
    chat.read();
    assert_eq!(
        chat.sql(IDS).await,
        ["CASE-1", "CASE-2", "CASE-3", "EX-003", "EX-003-2026-11", "X"]
    );
}

#[tokio::test]
async fn a_file_that_cannot_be_checked_says_why_and_opens_nothing() {
    let mut chat = room("").await;
    chat.order(PREPARER, "export").await;
    chat.order(PREPARER, "check 2026-10").await;
    chat.order(PREPARER, "check soon").await;
    chat.check(&file(&[FREIGHT]).replace("forecast", "plan")).await;
    chat.check(&file(&[""])).await;
    chat.check(&file(&Vec::from_iter((0..1001).map(|n| TOLLS.replace("007", &n.to_string())))))
        .await;
    let clean = |n| RENT.replace("001", &format!("{n}")).replace("DE", &format!("{n}"));
    chat.check(&file(&Vec::from_iter((0..1001).map(clean)))).await;
    assert_eq!(chat.sql(IDS).await, [""; 0]);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_rooms_own_headings_are_read_and_a_secret_in_a_cell_is_masked() {
    let mut chat = room("columns = { actual = 'Ist' }").await;
    let text = file(&[format!("{FREIGHT}Köln {SECRET}")]).replace("actual", "IST");
    let bytes = encoding_rs::WINDOWS_1252.encode(&text).0;
    chat.say_with(PREPARER, "/close check 2026-10", &[("ansi.csv", &bytes)]).await;
    chat.work().await;
    let said = chat.read();
    assert!(said.contains("+13,200.00 EUR") && said.contains("not saved as Unicode"), "{said}");
    assert!(!said.contains(SECRET) && !chat.agents.prompts("investigator")[0].contains(SECRET));

    std::fs::write(chat.path("ansi.csv"), bytes).unwrap();
    assert!(chat.cli(&["controls", "ansi.csv", "--room", "finance"]).1.contains("+13,200.00 EUR"));
    assert!(chat.cli(&["controls", "ansi.csv"]).1.contains("lacks actual"));
}
