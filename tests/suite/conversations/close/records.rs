use std::fs;
use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use pactroom::demo::month_end::PACKAGE;
use pactroom::kernel::card::Content;

use pactroom::tools::agents::AgentError;
use pactroom::tools::receipt_key::ReceiptKey;
use serde_json::{Value, json};

use super::{FREIGHT, PREPARER, REVIEWER, TOLLS, file, room, room_with};
use crate::support::chat::Move;
use crate::support::chat::{Chat, OUTSIDER};

/// Saves the files that were posted for `scope` in a directory of that name.
fn download(chat: &Chat, scope: &str) {
    fs::create_dir(chat.path(scope)).unwrap();
    for file in chat.message_with(&format!("**audit record of {scope}")).files {
        let Content::Stored(stored) = file.content else { panic!("{} is not stored", file.name) };
        let bytes = chat.config().state.files().read(stored).unwrap();
        fs::write(chat.path(scope).join(file.name), bytes).unwrap();
    }
}

#[tokio::test]
async fn the_audit_record_verifies_and_peoples_words_stay_words() {
    let mut chat = room("").await;
    let formula = "=HYPERLINK(A1) <script>";
    chat.check(&PACKAGE.replace("Freight", formula)).await;
    chat.say_with(PREPARER, "/close evidence EX-003 @SUM(1)", &[("bill.pdf", b"%PDF-1.7")]).await;
    chat.work().await;
    chat.approve(REVIEWER, "EX-003").await;
    chat.order(OUTSIDER, "export").await;
    chat.order(OUTSIDER, "export ex-003").await;
    chat.read();

    download(&chat, "2026-10");
    let (code, said) = chat.cli(&["verify", "2026-10"]);
    assert!(code == 0 && said.contains("Lena (2001) approved EX-003 v2"), "{said}");
    assert!(said.contains("No decision is on record for 2 cases"), "{said}");
    let page = fs::read_to_string(chat.path("2026-10/report.html")).unwrap();
    assert!(page.contains("style=\"width: 100.00%\"") && !page.contains("<script"));
    let mut book =
        Xlsx::new(Cursor::new(fs::read(chat.path("2026-10/cases.xlsx")).unwrap())).unwrap();
    let cases = book.worksheet_range("Cases").unwrap();
    assert_eq!(
        [&cases[(1, 7)], &cases[(1, 11)]],
        [&Data::String(formula.into()), &Data::Float(13200.0)]
    );
    assert!(
        ["Cases", "History"].iter().all(|sheet| book.worksheet_formula(sheet).unwrap().is_empty())
    );
    fs::write(chat.path("2026-10/report.html"), page.replace("13,200", "1,320")).unwrap();
    assert!(chat.cli(&["verify", "2026-10"]).1.contains("report.html has changed"));

    download(&chat, "EX-003");
    assert_eq!(chat.cli(&["export", "EX-003", "--out", "out"]).0, 0);
    let receipts = ["EX-003", "out"]
        .map(|dir| fs::read_to_string(chat.path(dir).join("receipt.json")).unwrap());
    assert!(receipts[0] == receipts[1] && receipts[0].contains("-bill.pdf"));
    assert_eq!(chat.cli(&["verify", "EX-003"]).0, 0);
}

#[tokio::test]
async fn a_signed_record_cannot_rename_an_undecided_case() {
    let mut chat = room_with(&[FREIGHT], "").await;
    chat.read();
    assert_eq!(chat.cli(&["export", "EX-003", "--out", "out"]).0, 0);
    let mut receipt: Value =
        serde_json::from_slice(&fs::read(chat.path("out/receipt.json")).unwrap()).unwrap();
    receipt["predicate"]["cases"][0]["id"] = json!("EX-004");
    let (key, receipt) = (ReceiptKey::of(&chat.config().state).unwrap(), receipt.to_string());
    fs::write(chat.path("out/receipt.json.sig"), key.sign(receipt.as_bytes())).unwrap();
    fs::write(chat.path("out/receipt.json"), receipt).unwrap();
    let (code, said) = chat.cli(&["verify", "out"]);
    assert!(code == 1 && said.contains("EX-004: it is another case"), "{said}");
}

#[tokio::test]
async fn a_restore_voids_a_decision_that_was_not_closed_and_skips_versions() {
    let mut chat = room_with(&[FREIGHT, TOLLS], "").await;
    chat.order(REVIEWER, "waive EX-003 Lost").await;
    for id in ["EX-003", "EX-007"] {
        chat.approve(REVIEWER, id).await;
    }
    chat.order(REVIEWER, "close EX-003").await;
    chat.back_up_and_restore().await;
    assert_eq!(
        [chat.phase("EX-003").await, chat.phase("EX-007").await],
        ["closed", "awaiting_decision"]
    );
    chat.order(PREPARER, "comment EX-007 Again").await;
    chat.has_said("That makes v1002");
}

#[tokio::test]
async fn cases_whose_batch_a_restore_dropped_are_investigated_all_the_same() {
    let mut chat = room("").await;
    let cause = "Codex has reached its usage limit.".into();
    chat.agents.queue("investigator", Move::Fail(AgentError::Unavailable { cause, until: None }));
    chat.check(&file(&[FREIGHT, TOLLS])).await;
    assert_eq!(chat.phase("EX-007").await, "paused");
    chat.back_up_and_restore().await;
    chat.wait("1h").await;
    assert_eq!(chat.phase("EX-007").await, "awaiting_decision");
    chat.has_said("restored from a backup");
}
