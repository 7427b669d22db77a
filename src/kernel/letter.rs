//! A card with its address: what the outbox stores.

use serde::{Deserialize, Serialize};

use super::card::Card;
use super::ids::{ChannelId, MessageId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Letter {
    pub to: Place,
    pub card: Card,
    pub reply_to: Option<MessageId>,
    pub live: Option<Live>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub channel: ChannelId,
    /// One of our own threads in that channel, opened when it is first needed.
    pub thread: Option<Thread>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    pub key: String,
    pub name: String,
}

/// Marks a card that takes the place of the last one with the same key in its channel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Live {
    pub key: String,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    /// Posted if it is not there, or can no longer be edited.
    Shown,
    /// Likewise, and pinned.
    Pinned,
    /// Edited if it is there, and otherwise forgotten.
    Amended,
    Removed,
}

impl Letter {
    pub fn new(to: impl Into<Place>, card: Card) -> Self {
        Self { to: to.into(), card, reply_to: None, live: None }
    }

    pub fn live(self, key: impl Into<String>, presence: Presence) -> Self {
        Self { live: Some(Live { key: key.into(), presence }), ..self }
    }
}

impl From<ChannelId> for Place {
    fn from(channel: ChannelId) -> Self {
        Self { channel, thread: None }
    }
}
