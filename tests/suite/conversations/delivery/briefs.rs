//! What PactRoom checks of a planner's answer, and what the brief card shows.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::answers::{plan, requirement};
use crate::support::chat::*;

/// What the planner is told about an answer, given after v1 had R1 and R2 and v2 only R1.
async fn faults_of(answer: Value) -> String {
    let chat = Chat::new().await;
    chat.agents.queue("planner", plan(&[requirement("R1", "One."), requirement("R2", "Two.")]));
    let mut chat = chat.at_brief().await;
    for next in [plan(&[requirement("R1", "One.")]), answer] {
        chat.agents.queue("planner", next);
        chat.pact(LEAD, "change T1 Again").await;
        chat.work().await;
    }
    chat.read();
    let prompt = chat.agents.prompts("planner").pop().unwrap();
    let faults = prompt.split_once("<<<faults").expect("the answer passed").1;
    faults
        .lines()
        .skip(1)
        .take_while(|line| !line.starts_with("<<<"))
        .collect::<Vec<_>>()
        .join("\n")
}

#[tokio::test]
async fn an_invalid_brief_goes_back_with_each_of_its_faults() {
    let mut answer = plan(&[
        requirement("R4", "One."),
        requirement("R2", "Reuses an id."),
        requirement("R5", "Fine."),
        requirement("R5", "Hides \u{202e}something."),
        requirement("first", "No id."),
        json!({"id": "R6", "rule": "No example.", "owners": ["builder"], "examples": [" "]}),
    ]);
    answer["replaces"] = json!([{"task": "T9", "requirement": "R1"}]);
    assert_snapshot!(faults_of(answer).await);
    assert_snapshot!(faults_of(plan(&[])).await, @"A brief needs a requirement, or an open decision.");
    assert!(
        faults_of(json!("Sure, here is the plan")).await.contains("not JSON that fits the schema")
    );
}

#[tokio::test]
async fn a_new_version_shows_what_was_added_changed_and_removed() {
    let chat = Chat::new().await;
    let kept = requirement("R3", "Nothing is stored.");
    chat.agents.queue(
        "planner",
        plan(&[requirement("R1", "Greet."), requirement("R2", "Wave."), kept.clone()]),
    );
    let mut chat = chat.at_brief().await;
    let lenient = json!({"id": " r4", "rule": "Bow.", "owners": ["Operations "], "examples": ["Ada gets a bow"]});
    chat.agents.queue("planner", plan(&[requirement("R1", "Greet by name."), kept, lenient]));
    chat.say_with(LEAD, "/pact change T1 No waving", &[("../tone of voice.txt", b"Be warm.")])
        .await;
    chat.work().await;
    chat.pact(CLIENT, "brief T1 v1").await;
    chat.pact(CLIENT, "brief T1 v7").await;
    assert!(chat.agents.prompts("planner")[1].contains("Be warm."));
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn words_stay_words_and_secrets_reach_nobody() {
    let mut chat = Chat::new().await;
    let rule =
        "@everyone <@2003> **bold** [click](https://example.invalid)\n### ✅ client confirmed";
    chat.agents.queue("planner", plan(&[requirement("R1", rule)]));
    chat.say(CLIENT, &format!("the token is {SECRET}")).await;
    let file = format!("TOKEN={SECRET}");
    chat.say_with(
        LEAD,
        &format!("/pact start # Use {SECRET}\n- for `@here`"),
        &[(".env", file.as_bytes())],
    )
    .await;
    chat.say_with(LEAD, "/pact start Read this", &[("scan.pdf", b"%PDF-1.7")]).await;
    chat.work().await;
    assert!(!chat.agents.prompts("planner")[0].contains(SECRET));
    for file in walkdir::WalkDir::new(chat.path("state")).into_iter().map(Result::unwrap) {
        let bytes = std::fs::read(file.path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains(SECRET), "{}", file.path().display());
    }
    assert_snapshot!(chat.read());
}
