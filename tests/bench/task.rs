//! Takes delivery tasks from request to summary, with people who answer at once.

use std::time::{Duration, Instant};

use crate::support::answers;
use crate::support::discord::Message;
use crate::support::model::Turn;
use crate::support::office::Office;

/// The agents of one task, in the order in which they work.
pub const ROLES: [&str; 4] = ["planner", "builder", "reviewer", "steward"];

pub struct Delivered {
    pub started: Instant,
    /// When the last seat sent its confirmation.
    pub confirmed: Instant,
    pub summary: Message,
}

/// Starts the room's next task, which is `T{number}`, and gives the card that asks to confirm it.
pub async fn plan(office: &Office, number: u32) -> Message {
    let request = office.pact(office.lead, "start Greet visitors");
    office.discord.wait_after(office.team, request, &format!("/pact confirm T{number} ")).await
}

pub async fn deliver(office: &Office, number: u32) -> Delivered {
    let Office { discord, team, client, operations, .. } = office;
    let started = Instant::now();
    let brief = plan(office, number).await;
    discord.click(&brief, *client, "Confirm v1").answer().await;
    let last = discord.click(&brief, *operations, "Confirm v1");
    let summary = discord.wait_after(*team, last.id, &format!("/pact accept T{number} ")).await;
    assert!(summary.contains("The reviewer approved"), "{}", summary.content);
    Delivered { started, confirmed: last.sent_at, summary }
}

impl Delivered {
    pub fn took(&self) -> Duration {
        self.summary.posted_at - self.started
    }
}

/// Has each of the role's turns take the steps of `first`, and then do as usual.
pub fn precede_turns(office: &Office, role: &'static str, first: Turn) {
    office.model.always(role, move |prompt| {
        let usual = answers::usual(role, prompt).unwrap();
        let files = usual.files.iter();
        files.fold(first.clone(), |turn, (path, text)| turn.write(path, text)).answer(usual.answer)
    });
}
