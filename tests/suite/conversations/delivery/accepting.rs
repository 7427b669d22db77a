//! `accept` takes only the current reviewed commit.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::answers::{self, GREET, GREET_TEST, build, greeting, plan, requirement};
use crate::support::chat::*;
use crate::support::github::upstream::git;

#[tokio::test]
async fn only_the_lead_naming_brief_and_commit_accepts() {
    let mut chat = Chat::new().await.at_summary().await;
    let accept = chat.button("Accept");
    let [_, _, _, hash, commit] = accept.line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
    chat.press(CLIENT, &accept, "").await;
    chat.pact(LEAD, "accept T1").await;
    assert_snapshot!(chat.read());
    for wrong in [
        format!("v1 {hash}"),
        format!("v1 {hash} {hash}"),
        format!("v1 {commit} {commit}"),
        format!("v2 {hash} {commit}"),
    ] {
        chat.pact(LEAD, &format!("accept T1 {wrong}")).await;
        assert!(chat.read().contains("Nothing was recorded"));
        assert_eq!(chat.phase("T1").await, "awaiting_acceptance");
    }

    chat.pact(
        LEAD,
        &format!("Accept t1  V1\u{a0}`{}` {}.", hash[..8].to_uppercase(), &commit[..8]),
    )
    .await;
    assert!(chat.read().contains("accepted **T1 v1**"));
    chat.press(LEAD, &accept, "").await;
    chat.pact(CLIENT, "object T1 Too late").await;
    chat.pact(LEAD, "cancel T1").await;
    chat.pact(LEAD, &format!("publish T1 {commit}")).await;
    chat.work().await;
    assert_eq!(chat.sql("SELECT person FROM facts WHERE kind = 'acceptance'").await, ["2001"]);
    assert!(
        git(&chat.path("state/projects/workshop.git"), &["rev-parse", "main"]).starts_with(commit)
    );
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_commit_cannot_be_accepted_before_its_own_review_or_on_anothers() {
    let mut chat = Chat::new().await.at_summary().await;
    let first = chat.button("Accept");
    chat.agents.queue("builder", greeting(&format!("{GREET}# Reworked.\n")));
    chat.agents.queue("reviewer", Move::Linger(answers::usual("steward", "").unwrap()));
    chat.press(LEAD, &chat.button("Rework"), "Add a comment").await;
    assert!(chat.message_with("Delivery of v1").text.contains("Withdrawn"));
    chat.press(LEAD, &first, "").await;

    chat.work_until_lingering().await;
    let second = chat.row("T1").await["commit"].as_str().unwrap().to_owned();
    chat.pact(LEAD, &format!("{} {second}", first.line.rsplit_once(' ').unwrap().0)).await;
    assert_eq!(chat.phase("T1").await, "reviewing");
    assert_snapshot!(chat.read());

    chat.restart().await;
    chat.work().await;
    chat.press(LEAD, &first, "").await;
    assert!(chat.read().contains("that is not the brief and commit on offer"));
    chat.tap(LEAD, "Accept").await;
    assert!(chat.read().contains("accepted **T1 v1**"));
    assert_eq!(
        chat.sql("SELECT detail ->> 'commit' FROM facts WHERE kind = 'acceptance'").await,
        [second]
    );
    assert!(chat.agents.prompts("builder")[1].contains("Add a comment"));
}

#[tokio::test]
async fn an_objection_a_change_or_a_cancel_takes_the_commit_off_offer() {
    let mut chat = Chat::new().await.at_summary().await;
    let accept = chat.button("Accept");
    chat.pact(CLIENT, "object T1 Wait").await;
    chat.press(LEAD, &accept, "").await;
    chat.tap(CLIENT, "Confirm").await;
    assert_eq!((chat.builds().await, chat.phase("T1").await.as_str()), (1, "awaiting_acceptance"));
    chat.pact(LEAD, "cancel T1").await;
    chat.press(LEAD, &accept, "").await;
    chat.pact(LEAD, "change T1 After all, yes").await;
    chat.press(LEAD, &accept, "").await;
    assert_eq!(chat.sql("SELECT kind FROM facts WHERE kind = 'acceptance'").await, [""; 0]);
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_task_that_another_overtook_is_merged_and_offered_again() {
    let mut chat = Chat::new().await.at_summary().await;
    let first = chat.button("Accept");
    let test = GREET_TEST.replace("greeting", "welcome").replace("test_greets", "test_welcomes");
    chat.agents.queue(
        "builder",
        build(&[("welcome.py", GREET), ("test_welcome.py", &test)], &["test_welcomes"]),
    );
    chat.pact(LEAD, "start Welcome visitors").await;
    chat.work().await;
    chat.both_confirm().await;
    chat.work().await;
    chat.tap(LEAD, "Accept").await;
    chat.read();

    chat.press(LEAD, &first, "").await;
    chat.work().await;
    chat.pact(LEAD, "refresh T1").await;
    chat.work().await;
    chat.tap(LEAD, "Accept").await;
    assert_eq!(chat.builds().await, 2);
    let files = git(&chat.path("state/projects/workshop.git"), &["ls-tree", "--name-only", "main"]);
    assert_eq!(files, "greeting.py\ntest_greeting.py\ntest_welcome.py\nwelcome.py");
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn an_agreement_stands_until_a_brief_that_says_so_is_accepted() {
    let mut chat = Chat::new().await.at_acceptance().await;
    let mut replacing = plan(&[requirement("R1", "Visitors are greeted in German.")]);
    replacing["replaces"] = json!([{"task": "T1", "requirement": "R1"}]);
    chat.agents.queue("planner", replacing);
    chat.pact(LEAD, "start Greet in German").await;
    chat.work().await;
    chat.pact(OUTSIDER, "agreements").await;
    assert_snapshot!(chat.read());

    chat.both_confirm().await;
    chat.work().await;
    chat.tap(LEAD, "Accept").await;
    chat.read();
    chat.pact(CLIENT, "agreements").await;
    let standing = chat.read();
    assert!(standing.contains("T2 R1") && !standing.contains("T1 R1"), "{standing}");
}

#[tokio::test]
async fn rework_after_acceptance_needs_a_new_acceptance_even_for_the_same_commit() {
    let mut chat = Chat::new().await.at_acceptance().await;
    chat.pact(LEAD, "rework T1 Look again").await;
    chat.work().await;
    assert_eq!(chat.phase("T1").await, "awaiting_acceptance");
    assert_eq!(chat.agents.prompts("reviewer").len(), 2);
    assert!(chat.read().contains("0 files changed"));
}
