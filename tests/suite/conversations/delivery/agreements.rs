//! An agreement starts and ends only as a signed brief shows.

use serde_json::{Value, json};

use crate::support::answers::{GREET, build, greeting, plan, requirement};
use crate::support::chat::*;

const FIRST_RULE: &str = "Visitors are greeted by name.";

fn plan_replacing_t1() -> Value {
    let mut replacing = plan(&[requirement("R1", "Visitors are greeted in German.")]);
    replacing["replaces"] = json!([{"task": "T1", "requirement": "R1"}]);
    replacing
}

/// Sends the lead's `line`, confirms a new brief if there is one, and accepts the delivery.
async fn deliver_and_accept(chat: &mut Chat, line: &str) -> String {
    chat.pact(LEAD, line).await;
    chat.work().await;
    if !line.starts_with("rework") {
        chat.both_confirm().await;
        chat.work().await;
    }
    chat.tap(LEAD, "Accept").await;
    chat.work().await;
    let transcript = chat.read();
    assert!(transcript.contains("Receipt for"), "{transcript}");
    transcript
}

async fn list_agreements(chat: &mut Chat) -> Vec<String> {
    chat.sql(
        "SELECT format('%s %s %s', value ->> 'task', value ->> 'requirement', value ->> 'rule')
         FROM papers, json_each(body) WHERE papers.key LIKE 'agreements/%' ORDER BY 1",
    )
    .await
}

async fn replace_t1() -> Chat {
    let mut chat = Chat::new().await.at_acceptance().await;
    chat.agents.queue("planner", plan_replacing_t1());
    deliver_and_accept(&mut chat, "start Greet in German").await;
    chat
}

#[tokio::test]
async fn rework_does_not_revive_a_replaced_requirement() {
    let mut chat = replace_t1().await;
    for _ in 0..2 {
        let transcript = deliver_and_accept(&mut chat, "rework T1 Once more").await;
        assert_eq!(list_agreements(&mut chat).await, ["T2 R1 Visitors are greeted in German."]);
        assert!(transcript.contains("R1 stays replaced"), "{transcript}");
    }
    for role in ["builder", "reviewer"] {
        assert!(chat.agents.prompts(role).pop().unwrap().contains("has replaced R1"), "{role}");
    }
}

#[tokio::test]
async fn revision_drafted_before_the_replacement_does_not_revive_it() {
    let mut chat = Chat::new().await.at_acceptance().await;
    chat.pact(LEAD, "change T1 Reword nothing").await;
    chat.work().await;
    chat.both_confirm().await;
    chat.agents.queue("planner", plan_replacing_t1());
    deliver_and_accept(&mut chat, "start Greet in German").await;
    deliver_and_accept(&mut chat, "rework T1 Go on").await;
    assert_eq!(list_agreements(&mut chat).await, ["T2 R1 Visitors are greeted in German."]);
}

#[tokio::test]
async fn replaced_requirement_returns_only_through_a_brief_that_says_so() {
    let mut chat = replace_t1().await;
    let transcript = deliver_and_accept(&mut chat, "change T1 Bring it back").await;
    assert!(transcript.contains("Brings back R1"), "{transcript}");
    // Accepting T2 again does not repeat its replacement.
    deliver_and_accept(&mut chat, "rework T2 Once more").await;
    assert_eq!(list_agreements(&mut chat).await[0], format!("T1 R1 {FIRST_RULE}"));
}

#[tokio::test]
async fn replacement_ends_only_the_rule_that_the_brief_showed() {
    for (revised_rule, expected_count) in [("Visitors are greeted loudly.", 2), (FIRST_RULE, 1)] {
        let chat = Chat::new().await.at_acceptance().await;
        chat.agents.queue("planner", plan_replacing_t1());
        let mut chat = chat.at_open_gate().await;
        chat.agents.queue("planner", plan(&[requirement("R1", revised_rule)]));
        chat.advance_clock("1h");
        deliver_and_accept(&mut chat, "change T1 Revise it").await;
        let transcript = deliver_and_accept(&mut chat, "rework T2 Go on").await;
        let standing = list_agreements(&mut chat).await;
        assert_eq!(standing.len(), expected_count, "{standing:?}");
        assert_eq!(transcript.contains("T1 R1 still stands"), expected_count == 2, "{transcript}");
    }
}

#[tokio::test]
async fn brief_shows_an_ended_rule_that_the_previous_draft_lacks() {
    let mut chat = Chat::new().await.at_acceptance().await;
    for rule in ["Visitors are waved at.", "Visitors are nodded at."] {
        chat.agents.queue("planner", plan(&[requirement("R1", rule)]));
        chat.pact(LEAD, "change T1 Otherwise").await;
        chat.work().await;
    }
    chat.read();
    assert!(chat.message_with("Brief v3").text.contains(FIRST_RULE));
}

#[tokio::test]
async fn rework_without_citations_keeps_the_guard_tests() {
    let mut chat = Chat::new().await.at_acceptance().await;
    let mut uncited = greeting(&format!("{GREET}# Reworked.\n"));
    uncited.answer["coverage"] =
        json!([{"requirement": "R1", "tests": [], "why_untested": "Obvious."}]);
    chat.agents.queue("builder", uncited);
    deliver_and_accept(&mut chat, "rework T1 Add a comment").await;

    let other_test =
        "import unittest\nclass T(unittest.TestCase):\n    def test_other(self): pass\n";
    chat.agents.queue("builder", build(&[("test_greeting.py", other_test)], &["test_other"]));
    let mut chat = chat.at_open_gate().await;
    chat.work().await;
    chat.read();
    assert!(
        chat.agents
            .prompts("builder")
            .pop()
            .unwrap()
            .contains("guards the standing agreement T1 R1")
    );
}

#[tokio::test]
async fn reviewer_is_given_the_standing_agreements() {
    let chat = Chat::new().await.at_acceptance().await;
    chat.agents.queue("planner", plan(&[requirement("R1", "Visitors are waved at.")]));
    let mut chat = chat.at_open_gate().await;
    chat.work().await;
    chat.read();
    assert!(chat.agents.prompts("reviewer")[1].contains(&format!("T1 R1: {FIRST_RULE}")));
}
