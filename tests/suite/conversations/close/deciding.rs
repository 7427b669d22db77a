use insta::assert_snapshot;

use super::{FREIGHT, OTHER_REVIEWER, PREPARER, REVIEWER, ROOM, TOLLS, file, room, room_with};
use crate::support::chat::OUTSIDER;

const REFUSED: &str = "SELECT person FROM facts WHERE kind = 'refused' ORDER BY seq";

#[tokio::test]
async fn no_preparer_or_outsider_decides_and_each_attempt_is_recorded() {
    let mut chat = room_with(&[TOLLS], "").await;
    let named = chat.named("EX-007").await;
    chat.tap(PREPARER, "Approve").await;
    chat.order(OUTSIDER, &format!("reject {named} No")).await;
    for line in ["waive EX-007 Lost", "return EX-007 Again", "close EX-007 Done", "retry"] {
        chat.order(PREPARER, line).await;
    }
    for line in ["comment EX-007 Fine", "evidence EX-007 Bill", "ask EX-007 Why?", "check 2026-10"]
    {
        chat.order(OUTSIDER, line).await;
    }
    assert_eq!(chat.named("EX-007").await, named);
    assert_eq!(chat.phase("EX-007").await, "awaiting_decision");
    assert_eq!(chat.sql(REFUSED).await, ["2003", "2009"]);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_decision_on_older_facts_is_refused() {
    let mut chat = room("").await;
    chat.check(&file(&[TOLLS])).await;
    let (old, button) = (chat.named("EX-007").await, chat.button("Approve v1"));
    chat.say(PREPARER, "/close comment EX-007 It is being mapped").await;
    let unadvised = chat.named("EX-007").await;
    chat.work().await;
    chat.read();

    chat.press(REVIEWER, &button, "").await;
    assert_snapshot!(chat.read());
    for named in [&old, &old.replace("v1", "v2"), &unadvised] {
        chat.order(REVIEWER, &format!("reject {named} No")).await;
        chat.has_said("Nothing was decided");
    }
    chat.order(REVIEWER, "approve EX-007").await;
    chat.has_said("names the version and hash");
    assert_eq!(chat.phase("EX-007").await, "awaiting_decision");
    assert_eq!(chat.sql(REFUSED).await.len(), 4);
}

#[tokio::test]
async fn approval_needs_evidence_or_a_waiver_and_can_be_undone_until_closing() {
    let mut chat = room_with(&[FREIGHT], "").await;
    chat.approve(REVIEWER, "EX-003").await;
    chat.order(REVIEWER, "close EX-003 Never mind").await;
    chat.order(PREPARER, "evidence EX-003").await;
    chat.press(REVIEWER, &chat.button("Waive"), "The carrier has gone out of business").await;
    chat.order(REVIEWER, "waive EX-003 Twice").await;
    chat.approve(REVIEWER, "EX-003").await;
    assert_eq!(chat.phase("EX-003").await, "approved");
    chat.order(PREPARER, "comment EX-003 One more thing").await;
    chat.order(OTHER_REVIEWER, "return EX-003 Was it really freight?").await;
    assert_eq!(chat.row("EX-003").await["signed"], serde_json::json!([]));
    chat.press(REVIEWER, &chat.button("Reject"), "It belongs in November").await;
    chat.tap(REVIEWER, "Close").await;
    chat.order(REVIEWER, "return EX-003 Oops").await;
    assert_eq!(chat.phase("EX-003").await, "closed");
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn with_two_person_nobody_approves_what_they_supplied() {
    let mut chat = room_with(&[FREIGHT], "two_person = true").await;
    chat.order(REVIEWER, "evidence EX-003 Invoice 4471").await;
    chat.approve(REVIEWER, "EX-003").await;
    chat.has_said("so someone else must approve it.\n    Ask @Olga.");
    chat.approve(OTHER_REVIEWER, "EX-003").await;
    chat.has_said("Olga approved **EX-003 v2**");
}

#[tokio::test]
async fn new_settings_void_a_former_reviewers_decision_and_judge_open_cases_again() {
    let mut chat = room_with(&[FREIGHT, TOLLS], "").await;
    chat.approve(OTHER_REVIEWER, "EX-007").await;
    let controls = "controls = { review_pct = 15, commentary_pct = 14.5 }";
    chat.reconfigure(&(ROOM.replace(", 2004", "") + controls)).await;
    chat.work().await;
    assert_eq!(chat.phase("EX-003").await, "mended");
    assert_eq!(chat.phase("EX-007").await, "awaiting_decision");
    assert_eq!(chat.agents.prompts("investigator").len(), 1);
    chat.order(REVIEWER, "history EX-007").await;
    chat.has_said("Olga is no reviewer now, so their decision is void.");
}
