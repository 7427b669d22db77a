use insta::assert_snapshot;
use pactroom::demo::month_end::{COMMENTARY, EVIDENCE, PACKAGE, PRESSURE};
use pactroom::kernel::ids::ChannelId;

use super::{ENTITIES, FREIGHT, PREPARER, REVIEWER, TOLLS, room, room_with};
use crate::support::chat::OUTSIDER;

#[tokio::test]
async fn from_a_file_to_an_audit_record() {
    let mut chat = room(ENTITIES).await;
    chat.check(PACKAGE).await;
    assert_snapshot!("cases_open", chat.read());
    assert_snapshot!("board", chat.message_with("Open cases").text);

    chat.channel = ChannelId(1023);
    chat.order(REVIEWER, &format!("ask ex-003 {PRESSURE}")).await;
    assert_eq!(chat.phase("EX-003").await, "awaiting_evidence");
    chat.press(PREPARER, &chat.button("Add commentary"), COMMENTARY).await;
    chat.order(PREPARER, &format!("evidence EX-003 {EVIDENCE}")).await;
    for button in ["Approve v3", "Close EX-003", "Audit record"] {
        chat.tap(REVIEWER, button).await;
        chat.work().await;
    }
    chat.order(OUTSIDER, "history EX-003").await;
    assert_eq!(chat.phase("EX-003").await, "closed");
    assert_snapshot!("one_case_closes", chat.read());
}

#[tokio::test]
async fn reading_runs_no_model() {
    let mut chat = room_with(&[FREIGHT, TOLLS], "").await;
    for line in ["help", "status", "status EX-007", "status EX-404"] {
        chat.order(OUTSIDER, line).await;
    }
    chat.order(PREPARER, "mine").await;
    assert_eq!(chat.agents.prompts("investigator").len(), 1);
    assert_snapshot!(chat.read());
}
