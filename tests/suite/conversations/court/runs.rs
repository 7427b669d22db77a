//! A run's limits, and what goes wrong in one.

use insta::assert_snapshot;
use pactroom::tools::agents::AgentError;

use super::*;
use crate::support::answers::answering;
use crate::support::chat::{Move, OPERATIONS};

#[tokio::test]
async fn a_run_stops_after_two_proposals_and_an_objection_is_no_veto() {
    let mut chat = adopted(PROMO, EASY_TERMS).await;
    chat.agents.queue("advocate", objection(Value::Null));
    chat.agents.queue("advocate", objection(Value::Null));
    let stopped = works_to(&mut chat, "stopped").await;
    assert!(chat.agents.prompts("proposer")[1].contains("Panel 3 is too slow."));
    chat.tap(CREATOR, "Freeze v2").await;
    assert_snapshot!(stopped + "\n\n" + &works_to(&mut chat, "awaiting_signatures").await);
    assert_eq!(turns(&chat), [0, 2, 2]);
}

#[tokio::test]
async fn an_amendment_buys_no_third_proposal() {
    let mut chat = adopted(PROMO, LEAD_TERMS).await;
    chat.agents.queue("advocate", objection(Value::Null));
    works_to(&mut chat, "awaiting_owner").await;
    chat.tap(LEAD, "Allow").await;
    works_to(&mut chat, "stopped").await;
    assert_eq!(turns(&chat), [0, 2, 2]);
}

#[tokio::test]
async fn a_review_of_an_older_board_counts_for_nothing() {
    let mut chat = adopted(PROMO, EASY_TERMS).await;
    let late = signal::agents("advocate", "").unwrap();
    assert_eq!(late.answer["verdict"], "recommend");
    chat.agents.queue("advocate", Move::Linger(late));
    chat.work_until_lingering().await;
    court(&mut chat, LEAD, "negotiate H1").await;
    chat.agents.queue("advocate", objection(Value::Null));
    chat.agents.queue("advocate", objection(Value::Null));
    works_to(&mut chat, "stopped").await;
    let reviews = chat.sql("SELECT revision || ' ' || verdict FROM reviews").await;
    assert_eq!(reviews, ["2 object", "3 object"]);
}

#[tokio::test]
async fn new_terms_and_cancelling_each_stop_a_turn_in_flight() {
    for (line, phase) in [("terms H1 panels 5", "awaiting_terms"), ("cancel H1", "cancelled")] {
        let mut chat = adopted(PROMO, EASY_TERMS).await;
        chat.agents.queue("proposer", Move::Linger(answering(board())));
        chat.work_until_lingering().await;
        court(&mut chat, CREATOR, line).await;
        works_to(&mut chat, phase).await;
        assert!(!court(&mut chat, LEAD, "history H1").await.contains("proposed"));
    }
}

#[tokio::test]
async fn a_provider_failure_is_reported_and_yields_no_board() {
    let mut chat = adopted(PROMO, EASY_TERMS).await;
    let outage =
        || Move::Fail(AgentError::Unavailable { cause: "It is down.".into(), until: None });
    chat.agents.queue("proposer", outage());
    chat.agents.queue("proposer", outage());
    chat.agents.queue("proposer", Move::Fail(AgentError::Failed("The model refused.".into())));
    chat.work().await;
    assert_eq!(chat.phase("H1").await, "paused");
    chat.wait("1m").await;
    chat.wait("2m").await;
    chat.say(LEAD, "/court freeze H1 v1").await;
    assert_snapshot!(works_to(&mut chat, "blocked").await);
    assert_eq!((turns(&chat), &chat.row("H1").await["proposals"]), ([0, 3, 0], &json!(0)));

    chat.tap(CREATOR, "Retry").await;
    works_to(&mut chat, "awaiting_signatures").await;
}

#[tokio::test]
async fn an_invalid_answer_gets_one_repair() {
    let mut chat = adopted(PROMO, EASY_TERMS).await;
    let mut invented = board();
    invented["panels"][0]["assets"] = json!(["logo"]);
    chat.agents.queue("proposer", invented);
    chat.agents.queue("advocate", amendment("lead", "forbid asset portrait", None));
    chat.agents.queue("advocate", amendment("lead", "panels 4", Some("make it longer")));
    assert!(works_to(&mut chat, "blocked").await.contains("“make it longer” is no term"));
    assert!(chat.agents.prompts("proposer")[1].contains("No listed image is called `logo`"));
    assert!(chat.agents.prompts("advocate")[1].contains("one line of lead's terms"));
    assert_eq!(turns(&chat), [0, 2, 2]);
}

#[tokio::test]
async fn with_three_owners_questions_wait_for_the_last_review_and_come_one_at_a_time() {
    let mut chat = adopted(&PROMO.replace(" }", ", music = [2003] }"), LEAD_TERMS).await;
    terms(&mut chat, OPERATIONS, "none", &[]).await;
    chat.tap(OPERATIONS, "Adopt").await;
    chat.agents.queue("advocate", amendment("lead", "require asset portrait", None));
    chat.agents
        .queue("advocate", amendment("Creator", "Credit “Visuals: Sam”", Some("prefer a credit")));
    chat.work().await;
    assert_eq!(turns(&chat), [0, 1, 2]);
    chat.tap(LEAD, "Allow").await;
    assert_snapshot!(works_to(&mut chat, "awaiting_owner").await);
    assert_eq!(turns(&chat), [0, 1, 2]);
    chat.tap(CREATOR, "Allow").await;
    works_to(&mut chat, "awaiting_signatures").await;
    assert_eq!(chat.row("H1").await["waiting_on"], json!(["creator", "lead", "music"]));
}

#[tokio::test]
async fn advocates_prompts_differ_only_after_the_board() {
    let mut chat = adopted(&PROMO.replace(" }", ", music = [2003] }"), EASY_TERMS).await;
    terms(&mut chat, OPERATIONS, "none", &[]).await;
    chat.tap(OPERATIONS, "Adopt").await;
    works_to(&mut chat, "awaiting_signatures").await;
    assert!(chat.agents.shared_start("advocate").contains("<<<the clerk's results"));
}
