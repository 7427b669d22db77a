//! A change of configuration reaches open tasks before any job is claimed.

use insta::assert_snapshot;
use pactroom::kernel::ids::UserId;
use pactroom::tools::agents::AgentError;
use serde_json::json;

use crate::support::answers::{GREET, greeting, usual};
use crate::support::chat::*;

#[tokio::test]
async fn losing_the_seat_voids_a_signature_for_good() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.reconfigure(&ROOM.replace("2003, ", "")).await;
    assert_eq!(chat.builds().await, 0);
    chat.tap(OPERATIONS, "Confirm").await;
    chat.reconfigure(ROOM).await;
    assert_eq!(chat.builds().await, 0);
    assert_eq!(chat.row("T1").await["signed"], json!(["client"]));
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_new_seat_reissues_the_brief_and_going_back_revives_nothing() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.reconfigure(&ROOM.replace("2003, 2004]", "2003], legal = [2004]")).await;
    assert_eq!(chat.builds().await, 0);
    assert_snapshot!(chat.read());
    chat.reconfigure(ROOM).await;
    assert_eq!(chat.builds().await, 0);
    assert!(chat.read().contains("Brief v3"));
    assert_eq!(chat.row("T1").await["signed"], json!([]));
    assert_eq!(chat.agents.prompts("planner").len(), 1);
}

#[tokio::test]
async fn a_brief_that_names_a_vanished_seat_is_drafted_again() {
    let mut chat = Chat::new().await.at_brief().await;
    chat.reconfigure(&ROOM.replace("client", "customer")).await;
    assert_eq!(chat.phase("T1").await, "planning");
    assert!(chat.read().contains("needs a new version, v2"));
}

#[tokio::test]
async fn new_test_settings_need_new_evidence() {
    let mut chat = Chat::new().await.at_summary().await;
    let accept = chat.button("Accept");
    chat.reconfigure(&format!("{ROOM}tests = {{ checks = 'true' }}")).await;
    chat.press(LEAD, &accept, "").await;
    assert_eq!(chat.builds().await, 1);
    assert_eq!(chat.agents.prompts("reviewer").len(), 2);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn an_acceptance_stays_but_authorises_nothing_new() {
    let mut chat = Chat::new().await.at_acceptance().await;
    chat.reconfigure(&ROOM.replace("2003, ", "")).await;
    assert_eq!(chat.phase("T1").await, "accepted");
    chat.pact(LEAD, "rework T1 One more thing").await;
    assert_eq!(chat.builds().await, 1);
    assert!(chat.read().contains("their confirmation of **T1 v1** is void"));
}

#[tokio::test]
async fn one_person_can_lead_and_hold_the_only_seat() {
    let room = "[rooms.solo]\nteam = 1001\nengine = 1002\nleads = [2001]\nstakeholders = { client = [2001] }";
    let mut chat = Chat::with(room, crate::support::answers::usual).await.at_brief().await;
    chat.tap(LEAD, "Confirm").await;
    chat.work().await;
    chat.tap(LEAD, "Accept").await;
    assert!(chat.read().contains("accepted **T1 v1**"));
}

#[tokio::test]
async fn a_pause_ends_when_going_back_to_the_old_test_settings_takes_its_job_away() {
    let mut chat = Chat::new().await.at_summary().await;
    let full_disk = "tests = { setup = 'echo No space left on device; exit 1' }";
    chat.reconfigure(&format!("{ROOM}{full_disk}")).await;
    chat.work().await;
    assert_eq!(chat.phase("T1").await, "paused");
    chat.reconfigure(ROOM).await;
    assert_eq!(chat.phase("T1").await, "awaiting_acceptance");
    chat.tap(LEAD, "Accept").await;
    assert!(chat.read().contains("accepted **T1 v1**"));
}

#[tokio::test]
async fn reload_keeps_a_build_that_resumed_after_a_pause() {
    let mut chat = Chat::new().await.at_open_gate().await;
    let outage = AgentError::Unavailable { cause: "It is down.".into(), until: None };
    chat.agents.queue("builder", Move::Fail(outage));
    chat.agents.queue("builder", Move::Linger(greeting(GREET)));
    chat.work().await;
    chat.advance_clock("2m");
    chat.work_until_lingering().await;
    chat.reload(&format!("{ROOM}publishers = [2001]")).await;
    chat.agents.release.notify_one();
    assert_eq!(chat.builds().await, 2);
    assert!(chat.read().contains("Delivery of v1"));
}

#[tokio::test]
async fn successor_in_a_seat_is_named_on_live_cards_and_notified_once() {
    let mut chat = Chat::new().await.at_brief().await;
    let room = ROOM.replace("2002", "2009");
    chat.reconfigure(&room).await;
    for card in ["Brief v1", "✓ Brief"] {
        let text = chat.message_with(card).text;
        assert!(text.contains("<@2009>") && !text.contains("<@2002>"), "{text}");
    }
    assert_eq!(chat.message_with("now waits for").ping, [UserId(2009)]);
    chat.read();
    chat.reconfigure(&format!("{room}publishers = [2001]")).await;
    assert!(!chat.read().contains("PactRoom,"));
}

#[tokio::test]
async fn brief_is_drafted_again_if_a_seat_that_it_names_is_removed_meanwhile() {
    let mut chat = Chat::new().await;
    let draft = |owner: &str| {
        let mut draft = usual("planner", "").unwrap();
        draft.answer["requirements"][0]["owners"] = json!([owner]);
        draft
    };
    chat.agents.queue("planner", Move::Linger(draft("client")));
    chat.agents.queue("planner", draft("customer"));
    chat.pact(LEAD, "start Greet visitors").await;
    chat.work_until_lingering().await;
    chat.reload(&ROOM.replace("client", "customer")).await;
    chat.agents.release.notify_one();
    chat.work().await;
    let transcript = chat.read();
    assert!(
        transcript.contains("For customer") && !transcript.contains("For client"),
        "{transcript}"
    );
}
