//! A brief, and how much of a task agents and people are shown.

use pactroom::kernel::card::Content;
use pactroom::tools::generated;
use pactroom::tools::github::{PullRequest, open_or_update};
use serde_json::{Value, json};

use super::{assert_has, capped};
use crate::support::answers::{self, GREET, plan, requirement, usual};
use crate::support::chat::*;
use crate::support::github::upstream::Upstream;
use crate::support::github::{GitHub, TOKEN};

fn brief(requirements: usize, decisions: usize, options: usize) -> Value {
    let rule = |n| requirement(&format!("R{n}"), &format!("Rule {n}."));
    let mut brief = plan(&Vec::from_iter((1..=requirements).map(rule)));
    let options = vec!["This"; options];
    let open = json!({"id": "D1", "question": "Which?", "owners": ["client"], "options": options});
    brief["open_decisions"] = vec![open; decisions].into();
    brief
}

/// A task whose patch has exactly `size` bytes, at its summary.
async fn with_patch_of(size: usize) -> Chat {
    let deliver = async |padding: usize| {
        let mut chat = Chat::new().await.at_open_gate().await;
        let code = format!("{GREET}#{}\n", "x".repeat(padding));
        chat.agents.queue("builder", answers::greeting(&code));
        chat.work().await;
        chat.read();
        chat
    };
    static BARE: tokio::sync::OnceCell<usize> = tokio::sync::OnceCell::const_new();
    let bare = BARE.get_or_init(async || attached(&deliver(0).await, ".patch").len()).await;
    deliver(size - bare).await
}

fn attached(chat: &Chat, ending: &str) -> String {
    let files = chat.message_with("Delivery of v1").files;
    let file = files.iter().find(|file| file.name.ends_with(ending)).unwrap();
    let state = &chat.config().state;
    match &file.content {
        Content::Text(text) => text.clone(),
        Content::Stored(blob) => String::from_utf8(state.files().read(*blob).unwrap()).unwrap(),
        Content::Generated(file) => {
            std::io::read_to_string(generated::open(state, file).unwrap()).unwrap()
        }
    }
}

#[test]
fn a_brief() {
    capped(async {
        let chat = Chat::new().await;
        chat.agents.queue("planner", brief(101, 11, 5));
        chat.agents.queue("planner", brief(100, 10, 4));
        let mut chat = chat.at_brief().await;

        for fault in ["at most 100 requirements", "at most 10 open decisions", "at most 4 options"]
        {
            assert_has(chat.agents.prompts("planner")[1].split_once("<<<faults").unwrap().1, fault);
        }
        assert_eq!(chat.phase("T1").await, "awaiting_decision");
    });
}

#[test]
fn guidance_and_attachments_in_a_prompt() {
    capped(async {
        let upstream = Upstream::empty();
        upstream.push("main", &[("AGENTS.md", &("x".repeat((32 << 10) - 4) + "kept!"))]);
        let room = format!("{ROOM}repo = {:?}\nbranch = 'main'", upstream.path());
        let mut chat = Chat::with(&room, usual).await;
        let (short, more) = ("s".repeat(64 << 10), "^");

        let files = [("short.txt", short.as_bytes()), ("more.txt", more.as_bytes())];
        chat.say_with(LEAD, "/pact start Greet", &files).await;
        chat.work().await;
        chat.read();

        let prompt = &chat.agents.prompts("planner")[0];
        assert!(prompt.contains("xkept\n") && prompt.contains(&short));
        assert!(prompt.contains("more.txt") && !prompt.contains("\n^\n"));
    });
}

#[test]
fn a_diff_in_a_prompt_and_on_the_page() {
    capped(async {
        for past in [0, 1] {
            let chat = with_patch_of((120 << 10) + past).await;
            let prompt = &chat.agents.prompts("reviewer")[0];
            assert_eq!(
                [prompt.contains("xxxx"), prompt.contains("change.patch")],
                [past == 0, past == 1]
            );

            let chat = with_patch_of((1 << 20) + past).await;
            assert_eq!(attached(&chat, ".html").contains("too long to show whole"), past == 1);
            assert_eq!(attached(&chat, ".patch").len(), (1 << 20) + past);
        }
    });
}

#[test]
fn a_request_for_packages() {
    capped(async {
        let room = format!("{ROOM}tests = {{ profile = 'unittest', setup = [] }}");
        let mut chat = Chat::with(&room, usual).await.at_open_gate().await;
        // The diff's heading takes the rest.
        for size in [100 << 10, (100 << 10) - 300] {
            let manifest = [("requirements.txt", &*"a".repeat(size))];
            chat.agents.queue("builder", answers::stopped("needs_packages", "To draw.", &manifest));
        }
        chat.work().await;
        chat.read();

        assert_has(&chat.agents.prompts("builder")[1], "too long for the lead to read");
        assert_eq!(chat.phase("T1").await, "awaiting_permission");
    });
}

#[test]
fn the_standing_agreements_in_a_prompt() {
    capped(async {
        for past in [0, 1] {
            let chat = Chat::new().await;
            let rule = "x".repeat((8 << 10) - "T1 R1: ".len() + past);
            chat.agents.queue("planner", plan(&[requirement("R1", &rule)]));
            let chat = chat.at_acceptance().await.at_brief().await;

            let prompt = &chat.agents.prompts("planner")[1];
            assert_eq!(prompt.contains(&rule), past == 0);
            assert_eq!(prompt.contains("leaves out the oldest"), past == 1);
        }
    });
}

#[test]
fn a_pull_requests_title_and_body() {
    capped(async {
        let github = GitHub::start().await;
        for (past, end) in [(0, "é"), (1, "…")] {
            let [title, body] = [256, 65_536].map(|most| "é".repeat(most + past));
            let pull = PullRequest { head: "pact/T1".into(), base: "main".into(), title, body };
            open_or_update(&github.settings(), TOKEN, &pull).await.unwrap();

            let stored = &github.pulls()[0];
            assert_eq!(stored.title, "é".repeat(255) + end);
            assert_eq!(stored.body, "é".repeat(65_535) + end);
        }
    });
}
