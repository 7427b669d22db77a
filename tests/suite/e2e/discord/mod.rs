//! How the bot holds up to what Discord does.

mod catch_up;
mod controls;
mod emulator;
mod gateway;
mod live_cards;
mod parser;
mod room_isolation;
mod sending;
mod signing;
mod withdrawals;

use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};

use crate::support::answers;
use crate::support::discord::Message;
use crate::support::model::{Gate, Turn};
use crate::support::office::Office;

/// The card that waits for both seats to confirm `T1 v1`.
async fn first_brief(office: &Office) -> Message {
    office.pact(office.lead, "start Greet visitors");
    office.next("/pact confirm T1 v1").await
}

/// The command in a card's small print.
fn command_on(card: &Message) -> String {
    card.content.split("Or send: `").nth(1).unwrap().split('`').next().unwrap().into()
}

/// Keeps the role's next turn from ending.
fn hold(office: &Office, role: &str) -> Gate {
    let gate = Gate::default();
    office.model.script(role, Turn::new().hold(&gate));
    gate
}

/// A plan of `count` requirements, each of some 500 bytes.
fn long_plan(count: usize) -> Value {
    let rule = |n| format!("Rule {n} holds{} to its end.", " for each visitor".repeat(28));
    let rules: Vec<_> =
        (1..=count).map(|n| answers::requirement(&format!("R{n}"), &rule(n))).collect();
    answers::plan(&rules)
}

/// Waits until all that was typed in the team channel so far is applied and answered.
async fn settled(office: &Office) -> Message {
    let asked = office.pact(office.lead, "agreements");
    reply_to(office, office.team, asked).await
}

async fn reply_to(office: &Office, channel: u64, message: u64) -> Message {
    let is_reply = |one: &&Message| one.reply_to == Some(message);
    office.discord.find(|world| world.messages(channel).find(is_reply).cloned()).await
}

/// The bot's messages in the team channel that now contain `text`.
fn showing(office: &Office, text: &str) -> Vec<Message> {
    let mut messages = office.discord.messages(office.team);
    messages.retain(|one| one.author == office.discord.bot_id() && one.contains(text));
    messages
}

async fn assert_signed(office: &Office, seats: &[&str]) {
    assert_eq!(office.status("T1").await["signed"], json!(seats));
}

async fn database(office: &Office) -> SqliteConnection {
    SqliteConnection::connect(office.path("state/pactroom.db").to_str().unwrap()).await.unwrap()
}

/// How many times a builder was dispatched, whether or not it reached the model.
async fn builds(office: &Office) -> i64 {
    let query = "SELECT count(*) FROM attempts WHERE job LIKE '%\"build\"%'";
    sqlx::query_scalar(query).fetch_one(&mut database(office).await).await.unwrap()
}
