//! The court room, and the steps that many of its conversations begin with.

mod runs;
mod settings;
mod signing;
mod story;
mod terms;

use pactroom::demo::signal::{self, *};
use serde_json::{Value, json};

use crate::support::chat::{CLIENT as CREATOR, Chat, LEAD, Player};

const PROMO: &str = "[rooms.promo]\nkind = 'court'\nteam = 1001\n\
    owners = { lead = [2001], creator = [2002] }\n";
/// The lead's terms once nothing in them is in dispute.
const EASY_TERMS: &str = "panels 4\nseconds 30";

async fn court(chat: &mut Chat, who: Player, line: &str) -> String {
    chat.read();
    chat.say(who, &format!("/court {line}")).await;
    chat.read()
}

async fn terms(chat: &mut Chat, who: Player, lines: &str, files: &[(&str, &[u8])]) {
    chat.say_with(who, format!("/court terms H1\n{lines}").trim_end(), files).await;
}

async fn opened(room: &str) -> Chat {
    let mut chat = Chat::with(room, signal::agents).await;
    court(&mut chat, LEAD, &format!("open {REQUEST}")).await;
    chat
}

/// Lead and creator have adopted their terms, and no job has been claimed.
async fn adopted(room: &str, lead_terms: &str) -> Chat {
    let mut chat = opened(room).await;
    terms(&mut chat, LEAD, lead_terms, PORTRAIT).await;
    chat.tap(LEAD, "Adopt").await;
    terms(&mut chat, CREATOR, CREATOR_TERMS, DRAWINGS).await;
    chat.tap(CREATOR, "Adopt").await;
    chat.read();
    chat
}

async fn at_question() -> Chat {
    let mut chat = adopted(PROMO, LEAD_TERMS).await;
    works_to(&mut chat, "awaiting_owner").await;
    chat
}

async fn at_bundle() -> Chat {
    let mut chat = adopted(PROMO, EASY_TERMS).await;
    works_to(&mut chat, "awaiting_signatures").await;
    chat
}

/// Lets every job run that may, and gives what has been said.
async fn works_to(chat: &mut Chat, phase: &str) -> String {
    chat.work().await;
    let said = chat.read();
    assert_eq!(chat.phase("H1").await, phase, "{said}");
    said
}

/// How often the drafter, the proposer and the advocates have been started.
fn turns(chat: &Chat) -> [usize; 3] {
    ["drafter", "proposer", "advocate"].map(|role| chat.agents.prompts(role).len())
}

/// The story's second board.
fn board() -> Value {
    signal::agents("proposer", "").unwrap().answer
}

fn objection(amendment: Value) -> Value {
    json!({"verdict": "object", "objections": ["Panel 3 is too slow."], "amendment": amendment})
}

fn amendment(owner: &str, term: &str, replacement: Option<&str>) -> Value {
    objection(
        json!({"owner": owner, "term": term, "replacement": replacement, "reason": "It clashes."}),
    )
}
