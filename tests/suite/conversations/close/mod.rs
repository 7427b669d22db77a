//! The close room, and the steps that many of its conversations begin with.

mod agents;
mod deciding;
mod files;
mod many;
mod records;
mod story;

use pactroom::demo::month_end::{self, PACKAGE};
use serde_json::{Value, json};

use crate::support::chat::{COLLEAGUE, Chat, LEAD, OPERATIONS, Player};

const REVIEWER: Player = LEAD;
const OTHER_REVIEWER: Player = COLLEAGUE;
const PREPARER: Player = OPERATIONS;

const ROOM: &str = "[rooms.finance]\nkind = 'close'\nteam = 1001\n\
    reviewers = [2001, 2004]\npreparers = [2003]\n";
const ENTITIES: &str = "entities = { NLG-DE = 1023, nlg-pl = 1024 }\n";
/// Needs evidence.
const FREIGHT: &str = "EX-003,2026-10,NLG-DE,Transport,Freight,108200.00,95000.00,EUR,VALID,";
/// Needs none.
const TOLLS: &str = "EX-007,2026-10,NLG-PL,Transport,Tolls,30450.00,30000.00,PLN,UNMAPPED,";

async fn room(more: &str) -> Chat {
    Chat::with(&format!("{ROOM}{more}"), month_end::agents).await
}

/// The investigator has looked at these rows, and all that was said has been read.
async fn room_with(rows: &[&str], more: &str) -> Chat {
    let mut chat = room(more).await;
    chat.check(&file(rows)).await;
    chat.read();
    chat
}

fn file(rows: &[impl AsRef<str>]) -> String {
    let rows = rows.iter().map(AsRef::as_ref);
    PACKAGE.lines().take(1).chain(rows).collect::<Vec<_>>().join("\n")
}

fn advice(id: &str, recommendation: &str, reasoning: &str) -> Value {
    json!({"id": id, "recommendation": recommendation, "reasoning": reasoning, "needs": ["A bill"]})
}

impl Chat {
    /// Sends a command, and lets the room work.
    async fn order(&mut self, who: Player, line: &str) {
        self.say(who, &format!("/close {line}")).await;
        self.work().await;
    }

    async fn upload(&mut self, period: &str, file: &str) {
        let line = format!("/close check {period}");
        self.say_with(PREPARER, &line, &[("package.csv", file.as_bytes())]).await;
    }

    async fn check(&mut self, file: &str) {
        self.upload("2026-10", file).await;
        self.work().await;
    }

    async fn check_and_apply(&mut self, rows: &[&str]) {
        self.check(&file(rows)).await;
        self.tap(PREPARER, "Apply").await;
        self.work().await;
    }

    /// "EX-003 v1 HASH", as the case is now.
    async fn named(&mut self, id: &str) -> String {
        let row = self.row(id).await;
        format!("{id} v{} {}", row["revision"], &row["hash"].as_str().unwrap()[..12])
    }

    async fn approve(&mut self, who: Player, id: &str) {
        let named = self.named(id).await;
        self.order(who, &format!("approve {named}")).await;
    }

    #[track_caller]
    fn has_said(&mut self, words: &str) {
        let said = self.read();
        assert!(said.contains(words), "no {words:?} in:\n{said}");
    }
}
