//! Branches that are deleted or force-pushed while a task is open.

use pactroom::kernel::ids::CommitId;

use super::{Talk, assert_says};
use crate::support::answers::{GREET, greeting, stopped};
use crate::support::github::upstream::{Upstream, git};

const PASSWORD: &str = "correct horse battery staple";

/// `main` is a clean commit, then one that leaks `PASSWORD`. Returns the clean one too.
async fn start_on_leaked_base(settings: &str) -> (Upstream, CommitId, Talk) {
    let upstream = Upstream::empty();
    let clean = upstream.push("main", &[("README.md", "A shop\n")]);
    upstream.push("main", &[("passwords.txt", PASSWORD)]);
    let talk = Talk::about(&upstream, settings).await;
    (upstream, clean, talk)
}

async fn deliver_and_publish(talk: &mut Talk) {
    talk.deliver([]).await;
    talk.tap("Accept").await;
    talk.tap("Publish").await;
}

/// Accepts and publishes T1, and asserts the files on `pact/T1` and that no commit there leaks.
async fn assert_publishes_clean(upstream: &Upstream, talk: &mut Talk, expected_files: &str) {
    if talk.0.phase("T1").await != "accepted" {
        talk.tap("Accept").await;
    }
    assert_says(&talk.tap("Publish").await, &["is published"]);
    let tip = upstream.tip("pact/T1").unwrap().0;
    assert!(!talk.git(&["log", "--patch", &tip]).contains(PASSWORD));
    assert_eq!(talk.git(&["ls-tree", "--name-only", &tip]).replace('\n', " "), expected_files);
}

#[tokio::test]
async fn deleted_base_blocks_the_task_and_is_no_empty_project() {
    let upstream = Upstream::empty();
    let base = upstream.push("main", &[("README.md", "A shop\n")]);
    let mut talk = Talk::about(&upstream, "").await;
    talk.lead("start Greet visitors").await;
    upstream.delete_branch("main");
    assert_says(&talk.build([]).await, &["T1 · Blocked", "no longer has the branch main"]);
    assert_eq!(talk.0.agents.prompts("builder").len(), 0);
    upstream.reset("main", &base);
    assert_says(&talk.lead("retry T1").await, &["Delivery of v1"]);
}

#[tokio::test]
async fn refresh_and_rework_drop_a_commit_that_was_forced_out_of_the_base() {
    for line in ["refresh T1", "rework T1 Once more"] {
        let (upstream, clean, mut talk) = start_on_leaked_base("").await;
        talk.deliver([]).await;
        upstream.reset("main", &clean);
        upstream.push("main", &[("news", "")]);
        assert_says(&talk.lead(line).await, &["2 files changed"]);
        assert_publishes_clean(&upstream, &mut talk, "README.md greeting.py news test_greeting.py")
            .await;
    }
}

#[tokio::test]
async fn unfinished_work_and_allowed_packages_are_reapplied_too() {
    let (upstream, clean, mut talk) = start_on_leaked_base("tests.setup = 'true'").await;
    let request =
        |list| stopped("needs_packages", "Needed.", &[("requirements.txt", list), ("draft", "")]);
    talk.deliver([request("one\n"), request("two\n")]).await;
    upstream.reset("main", &clean);
    let transcript = talk.tap("Allow").await;
    assert!(transcript.contains("+two") && !transcript.contains("passwords"), "{transcript}");
    talk.tap("Allow").await;
    let expected = "README.md draft greeting.py requirements.txt test_greeting.py";
    assert_publishes_clean(&upstream, &mut talk, expected).await;
}

#[tokio::test]
async fn publish_refuses_a_commit_that_would_restore_removed_history() {
    let (upstream, clean, mut talk) = start_on_leaked_base("").await;
    talk.deliver([]).await;
    talk.tap("Accept").await;
    upstream.reset("main", &clean);
    assert_says(&talk.tap("Publish").await, &["force push", "refresh T1"]);
    assert_eq!(upstream.tip("pact/T1"), None);
    talk.lead("refresh T1").await;
    assert_publishes_clean(&upstream, &mut talk, "README.md greeting.py test_greeting.py").await;
}

#[tokio::test]
async fn published_branch_with_removed_history_keeps_peoples_changes_and_must_be_deleted() {
    let (upstream, clean, mut talk) = start_on_leaked_base("").await;
    deliver_and_publish(&mut talk).await;
    upstream.push("pact/T1", &[("polish", "")]);
    upstream.reset("main", &clean);
    talk.lead("refresh T1").await;
    talk.0.agents.queue("builder", greeting(&GREET.replace("def", "# Kindly.\ndef")));
    talk.lead("rework T1 Be kind").await;
    assert_says(&talk.lead("refresh T1").await, &["already had every change"]);
    talk.tap("Accept").await;
    assert_says(&talk.tap("Publish").await, &["Delete pact/T1"]);
    upstream.delete_branch("pact/T1");
    assert_publishes_clean(&upstream, &mut talk, "README.md greeting.py polish test_greeting.py")
        .await;
}

#[tokio::test]
async fn commit_that_was_forced_out_of_the_tasks_branch_is_dropped() {
    let (upstream, published, mut talk) = publish_on_clean_base().await;
    upstream.push("pact/T1", &[("passwords.txt", PASSWORD)]);
    talk.0.agents.queue("builder", super::merging::adds("b", &[("words.py", "b = 1\n")]));
    talk.lead("rework T1 Add words").await;
    upstream.reset("pact/T1", &published);
    talk.tap("Accept").await;
    assert_says(&talk.tap("Publish").await, &["force push", "refresh T1"]);
    talk.lead("refresh T1").await;
    let expected = "README.md greeting.py test_b.py test_greeting.py words.py";
    assert_publishes_clean(&upstream, &mut talk, expected).await;
}

#[tokio::test]
async fn conflict_with_the_rewritten_base_goes_to_the_builder() {
    let (upstream, clean, mut talk) = start_on_leaked_base("").await;
    talk.deliver([]).await;
    upstream.reset("main", &clean);
    upstream.push("main", &[("greeting.py", "HELLO = 1\n")]);
    talk.0.agents.queue("builder", stopped("blocked", "Which one?", &[]));
    assert_says(&talk.lead("refresh T1").await, &["Which one?"]);
    assert_says(&talk.last_prompt("builder"), &["\"greeting.py\"", "force push"]);
    let mut resolved = greeting(GREET);
    resolved.files.truncate(1);
    talk.0.agents.queue("builder", resolved);
    talk.lead("retry T1 Yours").await;
    assert_publishes_clean(&upstream, &mut talk, "README.md greeting.py test_greeting.py").await;
}

/// T1 is published on a clean `main`. Returns the published commit too.
async fn publish_on_clean_base() -> (Upstream, CommitId, Talk) {
    let (upstream, clean, mut talk) = start_on_leaked_base("").await;
    upstream.reset("main", &clean);
    deliver_and_publish(&mut talk).await;
    let published = upstream.tip("pact/T1").unwrap();
    (upstream, published, talk)
}

#[tokio::test]
async fn peoples_commit_is_dropped_with_the_deleted_branch_that_held_it() {
    let (upstream, _, mut talk) = publish_on_clean_base().await;
    upstream.push("pact/T1", &[("passwords.txt", PASSWORD)]);
    talk.0.agents.queue("builder", super::merging::adds("b", &[("words.py", "b = 1\n")]));
    talk.lead("rework T1 Add words").await;
    upstream.delete_branch("pact/T1");
    talk.tap("Accept").await;
    assert_says(&talk.tap("Publish").await, &["refresh T1"]);
    talk.lead("refresh T1").await;
    let expected = "README.md greeting.py test_b.py test_greeting.py words.py";
    assert_publishes_clean(&upstream, &mut talk, expected).await;
}

#[tokio::test]
async fn published_commit_that_was_forced_out_is_dropped() {
    let (upstream, first, mut talk) = publish_on_clean_base().await;
    let mut leaking = greeting(GREET);
    leaking.files.push(("passwords.txt".into(), PASSWORD.into()));
    talk.0.agents.queue("builder", leaking);
    talk.lead("rework T1 Add the data").await;
    talk.tap("Accept").await;
    talk.tap("Publish").await;
    upstream.reset("pact/T1", &first);
    talk.0.agents.queue("builder", super::merging::adds("b", &[("words.py", "b = 1\n")]));
    talk.lead("rework T1 Add words").await;
    let expected = "README.md greeting.py test_b.py test_greeting.py words.py";
    assert_publishes_clean(&upstream, &mut talk, expected).await;
}

#[tokio::test]
async fn removed_file_stays_removed_though_the_task_edited_it() {
    let (upstream, clean, mut talk) = start_on_leaked_base("").await;
    let mut edit = greeting(GREET);
    edit.files.push(("passwords.txt".into(), format!("{PASSWORD}\nanother\n")));
    talk.deliver([edit]).await;
    upstream.reset("main", &clean);
    talk.lead("refresh T1").await;
    assert_says(&talk.last_prompt("builder"), &["\"passwords.txt\""]);
    assert_publishes_clean(&upstream, &mut talk, "README.md greeting.py test_greeting.py").await;
}

#[tokio::test]
async fn removed_commit_that_was_never_a_fetched_tip_is_not_merged_from_the_tasks_branch() {
    let (upstream, _, mut talk) = publish_on_clean_base().await;
    let clean = upstream.tip("main").unwrap();
    upstream.push("main", &[("passwords.txt", PASSWORD)]);
    upstream.push_with("pact/T1", |checkout| drop(git(checkout, &["merge", "origin/main"])));
    upstream.push("main", &[("news", "")]);
    talk.lead("start Another").await;
    talk.lead("cancel T2").await;
    upstream.reset("main", &clean);
    talk.lead("refresh T1").await;
    let commit = talk.commit("T1").await;
    assert!(!talk.git(&["log", "--patch", &commit]).contains(PASSWORD));
}

#[tokio::test]
async fn peoples_changes_are_reapplied_only_once() {
    let (upstream, clean, mut talk) = start_on_leaked_base("").await;
    deliver_and_publish(&mut talk).await;
    upstream.push("pact/T1", &[("polish", "Theirs\n")]);
    upstream.reset("main", &clean);
    talk.lead("refresh T1").await;
    let mut edit = greeting(GREET);
    edit.files.push(("polish".into(), "Reworked\n".into()));
    talk.0.agents.queue("builder", edit);
    talk.lead("rework T1 Reword it").await;
    assert_says(&talk.lead("refresh T1").await, &["already had every change"]);
}

#[tokio::test]
async fn refused_publish_of_a_cancelled_task_names_a_command_that_works() {
    let (upstream, clean, mut talk) = start_on_leaked_base("").await;
    talk.deliver([]).await;
    let commit = talk.commit("T1").await;
    talk.tap("Accept").await;
    talk.0.agents.queue("builder", stopped("blocked", "Why?", &[]));
    talk.lead("rework T1 Once more").await;
    talk.lead("cancel T1").await;
    upstream.reset("main", &clean);
    assert_says(&talk.lead(&format!("publish T1 {commit}")).await, &["change T1 TEXT"]);
}
