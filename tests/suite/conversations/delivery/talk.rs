//! Requests, the facilitator, and mistyped commands.

use insta::assert_snapshot;
use pactroom::engine::input::Event;
use pactroom::kernel::ids::ChannelId;
use pactroom::tools::agents::AgentError;
use serde_json::json;

use crate::support::chat::*;

#[tokio::test]
async fn a_request_becomes_one_task_when_the_lead_taps_start() {
    let mut chat = Chat::new().await;
    chat.say_with(CLIENT, "/pact request A greeting, please", &[("tone.txt", b"Be warm.")]).await;
    let start = chat.button("Start");
    chat.work().await;
    assert!(chat.agents.prompts("planner").is_empty());
    chat.press(LEAD, &start, "").await;
    chat.press(LEAD, &start, "").await;
    chat.pact(LEAD, "take Q7").await;
    assert!(chat.message_with("requests:").buttons.is_empty());
    assert_snapshot!(chat.read());
    chat.work().await;
    assert!(chat.agents.prompts("planner")[0].contains("Be warm."));
    assert!(chat.read().contains("Brief v1"));
}

#[tokio::test]
async fn a_position_is_attributed_by_its_message_and_an_invented_one_is_invalid() {
    let mut chat = Chat::new().await;
    let said = chat.say(OUTSIDER, "As the client, I want it in pink").await;
    let regretted = chat.say(CLIENT, "My password is hunter2").await;
    chat.apply(Event::Revised(regretted, None)).await;
    let citing = |id: &str| {
        let positions = json!([{"message_id": id, "wants": "The client wants pink."}]);
        json!({"reply": "One wish so far.", "positions": positions, "conflicts": [], "proposed_policy": null})
    };
    chat.agents.queue("facilitator", citing("42"));
    chat.agents.queue("facilitator", citing(&said.to_string()));
    chat.agents.queue("facilitator", Move::Fail(AgentError::Failed("Codex took too long.".into())));
    chat.say(LEAD, "@PactRoom who wants what?").await;
    chat.work().await;
    chat.pact(LEAD, "ask And now?").await;
    chat.work().await;
    let repair = &chat.agents.prompts("facilitator")[1];
    assert!(repair.contains("No message has the id `42`") && !repair.contains("hunter2"));
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_mistake_gets_its_cause_and_the_next_step() {
    let mut chat = Chat::new().await;
    for text in [
        "@PactRoom confrim T1 v1 0123abcd",
        "/pact frobnicate",
        "/pact start",
        "/pact change the colour to blue",
        "/pact confirm T1 v1 0123",
        "/pact status T4",
    ] {
        chat.say(LEAD, text).await;
    }
    assert_snapshot!(chat.read());
}

#[tokio::test]
async fn a_command_in_a_thread_is_answered_there_and_announced_to_the_team() {
    let mut chat = Chat::new().await.at_brief().await;
    chat.channel = ChannelId(1500);
    chat.pact(CLIENT, &chat.button("Confirm").line).await;
    chat.pact(CLIENT, "mine").await;
    assert_snapshot!(chat.read());
}
