//! A push that is stopped halfway, and publishing after a task was reopened.

use std::fs;

use super::{Talk, assert_says};
use crate::support::chat::{CLIENT, LEAD};
use crate::support::github::upstream::Upstream;

async fn accept_first_task() -> (Upstream, Talk) {
    let upstream = Upstream::empty();
    upstream.push("main", &[("README.md", "A shop\n")]);
    let mut talk = Talk::about(&upstream, "").await;
    talk.deliver([]).await;
    talk.tap("Accept").await;
    (upstream, talk)
}

/// Publishes until the remote runs `hook`, which then hangs. Later pushes are not delayed.
async fn publish_until_hook(upstream: &Upstream, talk: &mut Talk, hook: &str) {
    upstream.install_hook(hook, "[ \"$1\" != preparing ] || exit 0\ntouch reached; sleep 600");
    talk.0.tap(LEAD, "Publish").await;
    talk.0.work_while_waiting_for(|| upstream.path().join("reached").exists()).await;
    fs::remove_file(upstream.path().join("hooks").join(hook)).unwrap();
}

#[tokio::test]
async fn shutdown_during_a_push_leaves_no_ref_lock() {
    let (upstream, mut talk) = accept_first_task().await;
    publish_until_hook(&upstream, &mut talk, "reference-transaction").await;
    assert!(upstream.path().join("refs/heads/pact/T1.lock").exists());
    talk.0.restart().await;
    assert_says(&talk.work().await, &["is published"]);
}

#[tokio::test]
async fn reopening_a_task_records_whether_its_push_arrived() {
    let publications = "SELECT detail ->> 'commit' FROM facts WHERE kind = 'publication'";
    for line in ["refresh T1", "change T1 Louder"] {
        for (hook, has_arrived) in [("post-receive", true), ("pre-receive", false)] {
            let (upstream, mut talk) = accept_first_task().await;
            publish_until_hook(&upstream, &mut talk, hook).await;
            let transcript = talk.lead(line).await;
            let pushed = Vec::from_iter(upstream.tip("pact/T1").map(|tip| tip.0));
            assert_eq!(pushed.len(), usize::from(has_arrived));
            assert_eq!(talk.0.sql(publications).await, pushed);
            assert_says(
                &transcript,
                &[if has_arrived { "had reached" } else { "Nothing was pushed" }],
            );
        }
    }
}

#[tokio::test]
async fn accepted_commit_can_be_published_after_later_work_is_cancelled() {
    for line in ["rework T1 Once more", "change T1 Louder"] {
        let (upstream, mut talk) = accept_first_task().await;
        let accepted = talk.commit("T1").await;
        let publish = format!("publish T1 {}", &accepted[..12]);
        talk.0.pact(LEAD, line).await;
        assert_says(&talk.lead(&publish).await, &["Only the accepted commit"]);
        assert_says(&talk.lead("cancel T1").await, &["can still be published"]);
        assert_says(&talk.lead(&publish).await, &["is published"]);
        assert_eq!(upstream.tip("pact/T1").unwrap().0, accepted);
        assert_eq!(talk.0.phase("T1").await, "cancelled");
    }
}

#[tokio::test]
async fn cancelling_does_not_override_an_objection_to_the_accepted_brief() {
    let (upstream, mut talk) = accept_first_task().await;
    talk.0.pact(LEAD, "rework T1 Once more").await;
    talk.0.pact(CLIENT, "object T1 Not any more").await;
    assert!(!talk.lead("cancel T1").await.contains("can still be published"));
    assert_says(&talk.tap("Publish").await, &["client has objected"]);
    assert_eq!(upstream.tip("pact/T1"), None);
}
