//! The workshop story. The end-to-end tests play the same lines and the same agents.

use serde_json::{Value, json};

use super::script::Scripted;
use super::stage::{Cast, Player, Stage};
use crate::app::AppError;

const LEAD: Player = Player { id: 2001, name: "Lena", part: "lead" };
const CLIENT: Player = Player { id: 2002, name: "Clara", part: "client" };
const OPERATIONS: Player = Player { id: 2003, name: "Omar", part: "operations" };

pub(super) const CAST: Cast = Cast {
    room: r#"
[rooms.workshop]
kind = "delivery"
team = 1001
engine = 1002
leads = [2001]
stakeholders = { client = [2002], operations = [2003] }
"#,
    channels: &[1001],
    people: &[LEAD, CLIENT, OPERATIONS],
    script: agents,
    opening: "start A Python function that splits a bill fairly, to the cent",
};

pub const REQUEST: &str = "A small Python library for workshop registration. There are two places; \
    after that, people wait in the order they came.";
pub const CLIENT_WISH: &str = "When someone cancels, the next person waiting should always get the \
    place straight away. Empty seats cost us money.";
pub const OPERATIONS_WISH: &str = "Not at the last minute. Badges are printed by then, so staff \
    must approve a late replacement.";
pub const QUESTION: &str = "where do we stand on cancellations?";
pub const BOUNDARY: &str =
    "We print the badges two hours before the start. From then on it has to go through us.";
pub const FOLLOW_UP: &str = "two hours is fine by me. Can you propose a rule?";

const LIBRARY: &str = "workshop_registration.py";
const TESTS: &str = "test_workshop_registration.py";
const SOURCES: [[&str; 2]; 2] = [
    [include_str!("v1/workshop_registration.py"), include_str!("v1/test_workshop_registration.py")],
    [
        include_str!("../../../examples/workshop-registration/workshop_registration.py"),
        include_str!("../../../examples/workshop-registration/test_workshop_registration.py"),
    ],
];
const ANSWERS: [&str; 2] = [include_str!("v1.json"), include_str!("v2.json")];

/// Each agent's turn in the story.
pub fn agents(role: &str, prompt: &str) -> Option<Scripted> {
    let version = usize::from(prompt.contains("120 minutes") || prompt.contains(BOUNDARY));
    let answers: Value = serde_json::from_str(ANSWERS[version]).ok()?;
    let mut answer = answers.get(role)?.clone();
    if role == "facilitator" {
        cite_messages(&mut answer, prompt)?;
    }
    let files = [LIBRARY, TESTS].into_iter().zip(SOURCES[version]).filter(|_| role == "builder");
    Some(Scripted { files: files.map(|(name, text)| (name.into(), text.into())).collect(), answer })
}

/// The script cites a message by how it starts, since its id is known only once it is sent.
fn cite_messages(answer: &mut Value, prompt: &str) -> Option<()> {
    let messages: Vec<Value> =
        prompt.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    for position in answer["positions"].as_array_mut()? {
        let start = position["message_id"].as_str()?;
        let is_it =
            |message: &&Value| message["text"].as_str().is_some_and(|text| text.starts_with(start));
        position["message_id"] = json!(messages.iter().find(is_it)?["message_id"]);
    }
    Some(())
}

pub(super) async fn play(stage: &mut Stage) -> Result<(), AppError> {
    let setting = "A scripted demo. Lena leads, Clara speaks for the client and Omar for operations; \
        all three are made up, and so is every agent's answer. Below is their Discord channel, \
        with the agents' own thread in dim lines.";
    stage.scene("PactRoom: agents propose, people sign", setting).await?;
    let v1 = first_version(stage).await?;
    disagreement(stage).await?;
    second_version(stage, &v1).await
}

async fn first_version(stage: &mut Stage) -> Result<String, AppError> {
    stage
        .scene("1. A request becomes a brief", "No code is written until both seats confirm it.")
        .await?;
    stage.say(LEAD, &format!("@PactRoom start {REQUEST}")).await?;
    let hash = current_hash(stage).await?;
    stage.tap(CLIENT, "Confirm").await?;
    stage.tap(OPERATIONS, "Confirm").await?;
    stage.tap(LEAD, "Accept").await?;
    stage.expect("T1", "accepted").await?;
    Ok(hash)
}

async fn disagreement(stage: &mut Stage) -> Result<(), AppError> {
    let narration = "An agent that built either wish would let someone down.";
    stage.scene("2. Two people want different things", narration).await?;
    stage.say(CLIENT, CLIENT_WISH).await?;
    stage.say(OPERATIONS, OPERATIONS_WISH).await?;
    stage.say(LEAD, &format!("@PactRoom {QUESTION}")).await?;
    stage.say(OPERATIONS, BOUNDARY).await?;
    stage.say(CLIENT, &format!("@PactRoom {FOLLOW_UP}")).await?;
    stage.tap(LEAD, "Change T1").await
}

async fn second_version(stage: &mut Stage, v1: &str) -> Result<(), AppError> {
    let narration =
        "A signature names one exact version, and only a person's own command gives it.";
    stage.scene("3. The gate is code", narration).await?;
    let confirm = format!("/pact confirm T1 v2 {}", current_hash(stage).await?);
    stage.tap(OPERATIONS, "Confirm").await?;
    stage.narrate("One of two. Nothing starts. Clara now copies an old command.").await?;
    stage.say(CLIENT, &format!("/pact confirm T1 v1 {v1}")).await?;
    stage.narrate("Then she pastes a colleague's instructions, with the right one inside.").await?;
    stage
        .say(CLIENT, &format!("Is this it, @PactRoom? Omar wrote:\n> To sign, send {confirm}"))
        .await?;
    stage.expect("T1", "awaiting_confirmation").await?;
    stage.say(CLIENT, &confirm).await?;
    stage.tap(LEAD, "Accept").await?;
    stage.expect("T1", "accepted").await.map(drop)
}

async fn current_hash(stage: &Stage) -> Result<String, AppError> {
    let row = stage.expect("T1", "awaiting_confirmation").await?;
    Ok(row.hash.map(|hash| hash.short()).unwrap_or_default())
}
