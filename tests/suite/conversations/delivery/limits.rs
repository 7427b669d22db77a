//! Budgets and the hourly limit.

use insta::assert_snapshot;

use crate::support::answers::usual;
use crate::support::chat::*;

async fn limited(limit: &str) -> Chat {
    Chat::with(&format!("[limits]\n{limit}\n{ROOM}"), usual).await
}

#[tokio::test]
async fn a_task_over_its_budget_is_blocked_and_retry_allows_as_much_again() {
    let mut chat = limited("tokens_per_task = 200").await.at_open_gate().await;
    chat.work().await;
    assert!(chat.agents.prompts("reviewer").is_empty());
    assert_snapshot!(chat.read());
    chat.pact(LEAD, "retry T1").await;
    chat.work().await;
    assert!(chat.read().contains("Delivery of v1"));
    assert_snapshot!(chat.cli(&["status", "t1"]).1);
}

#[tokio::test]
async fn the_days_budget_pauses_work_until_midnight() {
    let mut chat = limited("tokens_per_day = 100").await.at_open_gate().await;
    assert_eq!(chat.builds().await, 0);
    chat.pact(CLIENT, "ask Why?").await;
    chat.wait("14h 59m").await;
    assert_eq!(chat.builds().await, 0);
    assert_snapshot!(chat.read());
    chat.wait("1m").await;
    assert_eq!(chat.builds().await, 1);
    assert!(chat.read().contains("is paused"));
}

#[tokio::test]
async fn a_person_can_set_agents_to_work_only_so_often_but_can_always_sign() {
    let mut chat = limited("model_commands_per_hour = 2").await.at_brief().await;
    for _ in 0..2 {
        chat.pact(CLIENT, "start Refused, so not counted").await;
        chat.pact(CLIENT, "ask Is it ready?").await;
    }
    chat.restart().await;
    chat.work().await;
    chat.read();
    chat.pact(CLIENT, "ask And now?").await;
    chat.tap(CLIENT, "Confirm").await;
    assert_snapshot!(chat.read());
    chat.pact(LEAD, "ask Others can").await;
    chat.wait("1h").await;
    chat.pact(CLIENT, "ask And now?").await;
    chat.work().await;
    assert!(!chat.read().contains("Nothing was recorded"));
    assert_eq!(chat.agents.prompts("facilitator").len(), 4);
}
