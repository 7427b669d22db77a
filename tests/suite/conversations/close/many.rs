use insta::assert_snapshot;
use pactroom::tools::agents::AgentError;

use super::{ENTITIES, FREIGHT, PREPARER, REVIEWER, ROOM, TOLLS, file, room};
use crate::support::chat::Move;

const PHASES: &str =
    "SELECT count(*) || ' ' || (row ->> 'phase') FROM matters GROUP BY row ->> 'phase'";

fn package(cases: usize) -> String {
    let row = |n: usize| [FREIGHT, TOLLS][n % 2].replacen(['3', '7'], &format!("{n:03}"), 1);
    file(&Vec::from_iter((0..cases).map(row)))
}

#[tokio::test]
async fn five_hundred_cases_make_a_few_messages_and_twenty_batches() {
    let mut chat = room(ENTITIES).await;
    chat.check(&package(500)).await;
    assert_eq!(chat.sql(PHASES).await, ["250 awaiting_decision", "250 awaiting_evidence"]);
    let runs = ["analyst", "investigator"].map(|role| chat.agents.prompts(role).len());
    assert_eq!(runs, [2, 20]);
    let pages = [1, 2, 3].map(|page| chat.message_with(&format!("Open cases, page {page}")));
    assert!(pages.iter().all(|page| page.files.is_empty()), "a page was cut");
    chat.wait("24h").await;
    chat.wait("24h").await;
    let said = chat.read();
    let board: String =
        pages.map(|page| page.text).concat() + &chat.message_with("see a case and").text;
    assert!((0..500).all(|n| board.contains(&format!("EX-00{n:03}"))));
    let is_ids = |line: &&str| line.trim_start().starts_with("`EX-");
    assert_snapshot!(said.lines().filter(|line| !is_ids(line)).collect::<Vec<_>>().join("\n"));

    chat.order(PREPARER, "evidence EX-00250 Invoice 4471").await;
    chat.has_said("[Approve v2]");
    let prompt = chat.agents.prompts("investigator").remove(20);
    assert_eq!(prompt.matches("\"id\":").count(), 1);
}

#[tokio::test]
async fn an_outage_is_announced_once_and_ends_by_itself_also_after_a_restart() {
    let mut chat = room("").await;
    for _ in 0..4 {
        let outage = AgentError::Unavailable { cause: "The provider is down.".into(), until: None };
        chat.agents.queue("investigator", Move::Fail(outage));
    }
    chat.check(&package(30)).await;
    chat.wait("1m").await;
    assert_eq!(chat.sql(PHASES).await, ["30 paused"]);
    chat.restart().await;
    chat.wait("2m").await;
    assert_eq!(chat.sql(PHASES).await, ["15 awaiting_decision", "15 awaiting_evidence"]);
    assert_eq!(chat.read().matches("is paused").count(), 1);
}

#[tokio::test]
async fn a_retry_or_new_controls_send_many_cases_back_in_batches() {
    let mut chat = room("").await;
    for _ in 0..2 {
        chat.agents.queue("investigator", Move::Fail(AgentError::Failed("It crashed.".into())));
    }
    chat.check(&package(30)).await;
    assert_eq!(chat.sql(PHASES).await, ["30 blocked"]);
    chat.tap(REVIEWER, "Retry all").await;
    chat.work().await;
    assert_eq!(chat.sql(PHASES).await, ["15 awaiting_decision", "15 awaiting_evidence"]);
    chat.reconfigure(&format!("{ROOM}controls = {{ currencies = ['usd'] }}")).await;
    chat.work().await;
    assert_eq!(chat.agents.prompts("investigator").len(), 6);
    chat.has_said("the investigator is through");
}

#[tokio::test]
async fn a_case_that_leaves_a_paused_batch_does_not_stay_paused() {
    let mut chat = room("").await;
    let outage = AgentError::Unavailable { cause: "The provider is down.".into(), until: None };
    chat.agents.queue("investigator", Move::Fail(outage));
    chat.check(&package(3)).await;
    chat.order(PREPARER, "evidence EX-00000 Invoice 4471").await;
    chat.approve(REVIEWER, "EX-00001").await;
    chat.reconfigure(&ROOM.replace("2001, ", "")).await;
    chat.work().await;
    assert_eq!(chat.sql(PHASES).await, ["2 awaiting_decision", "1 paused"]);
    chat.back_up_and_restore().await;
    chat.work().await;
    assert_eq!(chat.phase("EX-00002").await, "awaiting_evidence");
    chat.read();
}
