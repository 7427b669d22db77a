//! The delivery room, and the steps that many of its conversations begin with.

mod accepting;
mod agreements;
mod briefs;
mod gate;
mod limits;
mod prompts;
mod reading;
mod receipts;
mod records;
mod safeguards;
mod setbacks;
mod settings;
mod story;
mod talk;

use crate::support::chat::{CLIENT, Chat, LEAD, OPERATIONS};

impl Chat {
    /// T1 waits for both seats.
    pub async fn at_brief(mut self) -> Self {
        self.pact(LEAD, "start Greet visitors").await;
        self.work().await;
        self.read();
        self
    }

    /// Both seats have confirmed T1, and the builder has not been claimed.
    pub async fn at_open_gate(self) -> Self {
        let mut chat = self.at_brief().await;
        chat.both_confirm().await;
        chat.read();
        chat
    }

    /// T1 waits for the lead.
    pub async fn at_summary(self) -> Self {
        let mut chat = self.at_open_gate().await;
        chat.work().await;
        assert_eq!(chat.phase("T1").await, "awaiting_acceptance", "{}", chat.read());
        chat.read();
        chat
    }

    pub async fn at_acceptance(self) -> Self {
        let mut chat = self.at_summary().await;
        chat.tap(LEAD, "Accept").await;
        chat.work().await;
        chat.read();
        chat
    }

    pub async fn both_confirm(&mut self) {
        self.tap(CLIENT, "Confirm").await;
        self.tap(OPERATIONS, "Confirm").await;
    }

    /// Lets every job run that may, and says how often the builder has been started.
    async fn builds(&mut self) -> usize {
        self.work().await;
        self.agents.prompts("builder").len()
    }
}
