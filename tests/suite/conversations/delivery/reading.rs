//! The commands that only read.

use insta::assert_snapshot;

use crate::support::chat::*;

#[tokio::test]
async fn in_an_empty_room() {
    let mut chat = Chat::new().await;
    for line in ["help", "status", "mine", "agreements"] {
        chat.pact(OUTSIDER, line).await;
    }
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn about_work_under_way_and_no_model_runs() {
    let mut chat = Chat::new().await.at_summary().await;
    chat.pact(LEAD, "start Wave at visitors too").await;
    chat.work().await;
    chat.read();
    let attempts = chat.sql("SELECT job FROM attempts").await;
    chat.tap(CLIENT, "What waits for me?").await;
    for line in
        ["status", "status T1", "evidence T1", "diff T1", "history T1", "diff T2", "brief T1"]
    {
        chat.pact(OUTSIDER, line).await;
    }
    chat.work().await;
    assert_eq!(chat.sql("SELECT job FROM attempts").await, attempts);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn the_board_stays_one_message_however_many_tasks_are_open() {
    let mut chat = Chat::new().await;
    for number in 1..=60 {
        chat.pact(LEAD, &format!("start {} {number}", "*_`".repeat(40))).await;
    }
    chat.read();
    let board = chat.message_with("📋");
    assert!(
        board.text.contains("**T60**") && board.text.contains("48 older tasks, from T1 on"),
        "{}",
        board.text
    );
    assert!(board.files.is_empty());
}
