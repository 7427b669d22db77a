//! Prompts stay small, and what changes least comes first.

use serde_json::json;

use crate::support::answers::*;
use crate::support::chat::*;

#[tokio::test]
async fn talk_and_a_tasks_progress_change_only_the_end_of_a_prompt() {
    let mut chat = Chat::new().await;
    chat.say_with(LEAD, "/pact start Greet visitors", &[("tone.txt", b"Be warm.")]).await;
    chat.work().await;
    chat.say(CLIENT, "Could it wave?").await;
    chat.pact(LEAD, "change T1 Wave too").await;
    chat.work().await;
    assert!(chat.agents.shared_start("planner").contains("Be warm."));

    chat.pact(CLIENT, "ask Is it built?").await;
    chat.work().await;
    chat.agents.queue("reviewer", request_changes("It is rude."));
    chat.both_confirm().await;
    chat.work().await;
    chat.pact(CLIENT, "ask And now?").await;
    chat.work().await;
    for role in ["builder", "reviewer", "facilitator"] {
        assert!(chat.agents.shared_start(role).contains("Visitors are greeted by name."), "{role}");
    }
    chat.read();
}

#[tokio::test]
async fn agreements_that_do_not_fit_the_prompt_are_in_a_file_that_it_names() {
    let chat = Chat::new().await;
    let ids = Vec::from_iter((1..=20).map(|number| format!("R{number}")));
    let long = |id: &String| requirement(id, &format!("Rule {id} {}", "holds. ".repeat(140)));
    chat.agents.queue("planner", plan(&Vec::from_iter(ids.iter().map(long))));
    let mut built = greeting(GREET);
    let cited = |id| json!({"requirement": id, "tests": ["test_greets"], "why_untested": null});
    built.answer["coverage"] = ids.iter().map(cited).collect();
    chat.agents.queue("builder", built);
    let mut chat = chat.at_acceptance().await;

    chat.pact(LEAD, "start Wave at visitors").await;
    for (role, bench) in [("planner", "plan"), ("builder", "build")] {
        chat.agents.queue(role, Move::Linger(usual(role, "").unwrap()));
        chat.work_until_lingering().await;
        let prompt = chat.agents.prompts(role).pop().unwrap();
        assert!(prompt.contains("T1 R20: Rule R20") && !prompt.contains("Rule R12"), "{prompt}");
        assert!(prompt.contains("$HOME/agreements.jsonl") && prompt.contains("the oldest 12"));
        let mut jobs = chat.path("state/jobs").read_dir().unwrap().flatten();
        let read = |job: std::fs::DirEntry| {
            std::fs::read_to_string(job.path().join(bench).join("home/agreements.jsonl")).ok()
        };
        let file = jobs.find_map(read).unwrap();
        assert_eq!(file.lines().filter(|line| line.contains("test_greets")).count(), 20);
        chat.agents.release.notify_one();
        chat.work().await;
        if role == "planner" {
            chat.both_confirm().await;
        }
    }
    chat.read();
}

#[tokio::test]
async fn attached_texts_share_one_allowance() {
    let mut chat = Chat::new().await;
    let [first, second] = ["first ", "second "].map(|word| word.repeat(8000));
    let files =
        [("a.txt", first.as_bytes()), ("b.txt", second.as_bytes()), ("c.txt", &b"Be warm."[..])];
    chat.say_with(LEAD, "/pact start Greet visitors", &files).await;
    chat.work().await;
    let prompt = chat.agents.prompts("planner").remove(0);
    assert!(prompt.contains("a.txt, b.txt and c.txt") && prompt.contains("Be warm."));
    assert!(prompt.contains("first first") && !prompt.contains("second second"));
    chat.read();
}
