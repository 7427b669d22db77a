//! Repairs, pauses and blocks. None is a dead end.

use insta::assert_snapshot;
use pactroom::tools::agents::AgentError;
use serde_json::json;

use crate::support::answers::*;
use crate::support::chat::*;

fn usage_limit(until: Option<&str>) -> Move {
    let (cause, until) =
        ("Codex has reached its usage limit.".into(), until.map(|at| at.parse().unwrap()));
    Move::Fail(AgentError::Unavailable { cause, until })
}

#[tokio::test]
async fn after_two_repairs_the_task_is_blocked_and_retry_resets_the_count() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.agents.queue("builder", greeting(GREET_WRONGLY));
    chat.agents.queue("builder", build(&[("greeting.py", GREET)], &["test_that_is_not_there"]));
    chat.agents.queue("reviewer", request_changes("A blank name is greeted too."));
    assert_eq!(chat.builds().await, 3);
    let row = chat.row("T1").await;
    assert_eq!((&row["phase"], &row["repairs"]), (&json!("blocked"), &json!(2)));
    chat.pact(CLIENT, "evidence T1").await;

    chat.press(LEAD, &chat.button("Retry"), "Blank names are fine").await;
    assert_eq!(chat.builds().await, 4);
    let prompts = chat.agents.prompts("builder");
    assert!(prompts[2].contains("test_that_is_not_there, cited for R1, is not in the test report"));
    assert!(prompts[3].contains("Blank names are fine") && prompts[3].contains("R1 is not met"));
    assert_eq!(chat.row("T1").await["repairs"], 0);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_usage_limit_in_review_is_announced_once_spends_nothing_and_ends_by_itself() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.agents.queue("reviewer", usage_limit(Some("2030-05-04T12:00:00Z")));
    chat.agents.queue("reviewer", usage_limit(None));
    chat.work().await;
    chat.wait("2h 59m").await;
    assert_eq!(chat.agents.prompts("reviewer").len(), 1);
    chat.pact(CLIENT, "status T1").await;
    chat.restart().await;
    chat.wait("1m").await;
    assert_eq!(chat.phase("T1").await, "paused");
    chat.wait("2m").await;
    let row = chat.row("T1").await;
    assert_eq!((&row["repairs"], &row["signed"]), (&json!(0), &json!(["client", "operations"])));
    assert_eq!(chat.builds().await, 1);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn retry_ends_a_pause_early() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.agents.queue("builder", usage_limit(Some("2030-06-01T00:00:00Z")));
    chat.work().await;
    chat.pact(LEAD, "retry T1").await;
    assert_eq!(chat.builds().await, 2);
    assert!(chat.read().contains("Delivery of v1"));
}

#[tokio::test]
async fn two_invalid_answers_block_the_task_and_nothing_stands_in_for_them() {
    let mut chat = Chat::new().await.at_open_gate().await;
    let mut approves_what_is_unmet = request_changes("It is rude.");
    approves_what_is_unmet["verdict"] = json!("approve");
    chat.agents.queue("builder", build(&[], &[]));
    chat.agents.queue(
        "reviewer",
        json!({"verdict": "approve", "summary": "", "findings": [], "defects": []}),
    );
    chat.agents.queue("reviewer", approves_what_is_unmet);
    chat.work().await;
    assert!(chat.agents.prompts("builder")[1].contains("R1 needs tests, or `why_untested`"));
    assert!(chat.agents.prompts("reviewer")[1].contains("`findings` has no entry for R1"));
    assert_eq!(chat.sql("SELECT verdict FROM reviews").await, [""; 0]);
    chat.pact(LEAD, "retry T1").await;
    assert_eq!(chat.builds().await, 2);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_builders_question_goes_to_the_lead_and_its_work_is_kept() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.agents
        .queue("builder", stopped("blocked", "Is it Hello or Hi?", &[("greeting.py", GREET)]));
    chat.agents.queue("builder", build(&[("test_greeting.py", GREET_TEST)], &["test_greets"]));
    chat.work().await;
    chat.wait("24h").await;
    chat.tap(LEAD, "Show me").await;
    chat.pact(LEAD, "retry T1 Hello").await;
    chat.work().await;
    assert!(chat.agents.prompts("builder")[1].contains("Is it Hello or Hi?"));
    assert_eq!(chat.row("T1").await["repairs"], 0);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn packages_wait_for_the_leads_exact_allowance() {
    let room = format!("{ROOM}tests = {{ profile = 'unittest', setup = [] }}");
    let mut chat = Chat::with(&room, usual).await.at_open_gate().await;
    chat.agents.queue(
        "builder",
        stopped("needs_packages", "To draw a banner.", &[("requirements.txt", "banner==1.0\n")]),
    );
    chat.work().await;
    chat.pact(LEAD, "allow T1 0123456789ab").await;
    assert_eq!((chat.builds().await, chat.phase("T1").await.as_str()), (1, "awaiting_permission"));
    let allow = chat.button("Allow");
    chat.press(LEAD, &allow, "").await;
    chat.press(LEAD, &allow, "").await;
    assert_snapshot!(chat.read());
    assert_eq!(chat.builds().await, 2);
    assert_eq!(chat.row("T1").await["repairs"], 0);
    assert!(chat.read().contains("Delivery of v1"));
}

#[tokio::test]
async fn a_change_or_a_cancel_stops_running_work_and_leaves_no_workspace() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.agents.queue("builder", Move::Linger(greeting(GREET)));
    chat.agents.queue("planner", Move::Linger(usual("planner", "").unwrap()));
    chat.work_until_lingering().await;
    chat.pact(LEAD, "change T1 Wave instead").await;
    chat.work_until_lingering().await;
    chat.pact(LEAD, "cancel T1").await;
    assert_eq!(chat.path("state/jobs").read_dir().unwrap().count(), 0);
    chat.work().await;
    chat.pact(LEAD, "retry T1").await;
    assert_eq!(chat.sql("SELECT 'v' || revision FROM revisions").await, ["v1"]);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_secret_in_the_workspace_fails_the_candidate_by_its_path() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.agents.queue("builder", greeting(&format!("{GREET}KEY = '{SECRET}'\n")));
    assert_eq!(chat.builds().await, 2);
    let repair = &chat.agents.prompts("builder")[1];
    assert!(repair.contains("greeting.py") && !repair.contains(SECRET));
    assert!(chat.read().contains("after 1 repair"));
}
