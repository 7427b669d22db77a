//! Work that goes on beside a task: a moving base, people's own commits, and other tasks.

use pactroom::demo::script::Scripted;

use super::{Files, Talk, assert_says};
use crate::support::answers::{GREET, build, greeting, stopped};
use crate::support::chat::LEAD;
use crate::support::github::upstream::Upstream;

async fn delivered() -> (Upstream, Talk) {
    let upstream = Upstream::empty();
    upstream.push("main", &[("README.md", "A shop\n")]);
    let mut talk = Talk::about(&upstream, "").await;
    talk.deliver([]).await;
    (upstream, talk)
}

/// Writes `files`, and a test that `words` has `word`.
pub fn adds(word: &str, files: Files<'_>) -> Scripted {
    let name = format!("test_{word}");
    let test = format!(
        "import unittest, words\nclass T(unittest.TestCase):\n    def {name}(self): words.{word}\n"
    );
    build(&[&[(format!("{name}.py").as_str(), test.as_str())], files].concat(), &[&name])
}

#[tokio::test]
async fn refresh_merges_a_moved_base_and_peoples_own_commits() {
    let (upstream, mut talk) = delivered().await;
    assert_says(&talk.lead("refresh T1").await, &["already had every change"]);
    talk.tap("Accept").await;
    talk.tap("Publish").await;
    let theirs = upstream.push("pact/T1", &[("polish", "")]);
    upstream.push("main", &[("news", "")]);

    assert_says(&talk.lead("refresh T1").await, &["Delivery of v1"]);
    let merged = talk.commit("T1").await;
    let files = talk.git(&["ls-tree", "--name-only", &merged]);
    assert_eq!(files, "README.md\ngreeting.py\nnews\npolish\ntest_greeting.py");
    talk.git(&["merge-base", "--is-ancestor", &theirs.0, &merged]);
    let turns = ["builder", "reviewer"].map(|role| talk.0.agents.prompts(role).len());
    assert_eq!(turns, [1, 2]);
    talk.tap("Accept").await;
    talk.tap("Publish").await;
    assert_eq!(upstream.tip("pact/T1").unwrap().0, merged);
}

#[tokio::test]
async fn branches_that_move_after_the_summary_do_not_change_what_is_accepted() {
    let (upstream, mut talk) = delivered().await;
    let offered = talk.commit("T1").await;
    let base = upstream.push("main", &[("news", "")]);
    let theirs = upstream.push("pact/T1", &[("unreviewed", "")]);
    talk.git(&["update-ref", "refs/heads/pact/T1", "refs/root"]);

    let accept = talk.0.button("Accept").line;
    let moved = format!("{} {theirs}", accept.rsplit_once(' ').unwrap().0);
    assert_says(&talk.lead(&moved).await, &["Nothing was recorded"]);
    assert_says(&talk.tap("Accept").await, &["accepted **T1 v1**"]);
    assert_eq!(talk.commit("T1").await, offered);

    assert_says(&talk.tap("Publish").await, &["never forces a push", "refresh T1"]);
    assert_eq!([upstream.tip("main"), upstream.tip("pact/T1")], [Some(base), Some(theirs)]);
}

#[tokio::test]
async fn pushes_that_conflict_before_any_acceptance_reach_the_builder() {
    let (upstream, mut talk) = delivered().await;
    let theirs = upstream.push("pact/T1", &[("greeting.py", "HELLO = 1\n"), ("notes", "")]);
    talk.0.agents.queue("builder", stopped("blocked", "Which greeting should win?", &[]));
    assert_says(&talk.lead("refresh T1").await, &["Which greeting should win?"]);
    assert_says(&talk.last_prompt("builder"), &["paths with merge conflicts", "\"greeting.py\""]);

    talk.0.agents.queue("builder", greeting(&format!("HELLO = 1\n{GREET}")));
    assert_says(&talk.lead("retry T1 Keep both").await, &["Delivery of v1"]);
    let merged = talk.commit("T1").await;
    talk.git(&["merge-base", "--is-ancestor", &theirs.0, &merged]);
    assert_says(&talk.git(&["ls-tree", "--name-only", &merged]), &["notes"]);
}

#[tokio::test]
async fn an_empty_remote_stays_usable_after_the_first_publication() {
    let upstream = Upstream::empty();
    let mut talk = Talk::about(&upstream, "").await;
    talk.deliver([]).await;
    talk.tap("Accept").await;
    assert_says(&talk.tap("Publish").await, &["is published"]);
    assert_says(&talk.deliver([]).await, &["T2 · Delivery"]);
}

/// Delivers two tasks on the same base, accepts the first, and tries to accept the second.
async fn side_by_side(first: Scripted, second: Scripted, then: Vec<Scripted>) -> Talk {
    let mut talk = Talk::alone().await;
    talk.deliver([first]).await;
    let accept_first = talk.0.button("Accept");
    talk.deliver([second]).await;
    talk.0.press(LEAD, &accept_first, "").await;
    then.into_iter().for_each(|turn| talk.0.agents.queue("builder", turn));
    assert_says(&talk.tap("Accept").await, &["other work was accepted", "T2 · Delivery"]);
    assert_says(&talk.tap("Accept").await, &["accepted **T2 v1**"]);
    let [first, second] = [talk.commit("T1").await, talk.commit("T2").await];
    assert_eq!(talk.git(&["rev-parse", "main"]), second);
    talk.git(&["merge-base", "--is-ancestor", &first, &second]);
    talk
}

#[tokio::test]
async fn two_tasks_side_by_side_are_both_accepted() {
    let talk = side_by_side(greeting(GREET), adds("b", &[("words.py", "b = 1\n")]), vec![]).await;
    let files = talk.git(&["ls-tree", "--name-only", "main"]);
    assert_eq!(files, "greeting.py\ntest_b.py\ntest_greeting.py\nwords.py");
    assert_eq!(talk.0.agents.prompts("builder").len(), 2);
}

#[tokio::test]
async fn two_tasks_that_conflict_cannot_lose_each_others_work() {
    let [a, b, both] = ["a = 1\n", "b = 1\n", "a = 1\nb = 1\n"].map(|code| [("words.py", code)]);
    let attempts = vec![adds("b", &[]), adds("b", &b), adds("b", &both)];
    let talk = side_by_side(adds("a", &a), adds("b", &b), attempts).await;
    let prompts = talk.0.agents.prompts("builder");
    assert_says(&prompts[3], &["still has conflict markers"]);
    assert_says(&prompts[4], &["test_a.T.test_a fails"]);
    assert_eq!(talk.git(&["show", "main:words.py"]), "a = 1\nb = 1");
}
