//! What the outbox needs from a place where people read: Discord, or a terminal.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Serialize;

use crate::kernel::card::{Button, Card, File};
use crate::kernel::ids::{ChannelId, MessageId, UserId};
use crate::store::StoreError;

/// One message's worth of a rendered card.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Part {
    pub text: String,
    pub buttons: Vec<Button>,
    pub files: Vec<File>,
    /// Left out of a part's digest: only the first posting notifies anyone.
    #[serde(skip)]
    pub ping: Vec<UserId>,
}

pub struct Post<'a> {
    pub channel: ChannelId,
    pub part: &'a Part,
    pub reply_to: Option<MessageId>,
    /// The same on every try at this part.
    pub nonce: &'a str,
}

#[derive(Debug, thiserror::Error)]
pub enum SendError {
    /// A rate limit or an outage. The request may have taken effect.
    #[error("{0}")]
    Later(String),
    /// The server failed on it, because of an outage or because of what it holds. The request may
    /// have taken effect.
    #[error("{0}")]
    Choked(String),
    /// The message or thread is deleted, locked, or takes no more edits.
    #[error("{0}")]
    Gone(String),
    /// No retry will help.
    #[error("{0}")]
    Never(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub type Sent<T = ()> = Result<T, SendError>;

#[async_trait]
pub trait Transport: Send + Sync {
    fn parts(&self, card: &Card) -> Vec<Part>;

    async fn post(&self, post: &Post<'_>) -> Sent<MessageId>;

    /// Looks for `post` among our messages that came after both `after` and `since`.
    async fn find(
        &self,
        post: &Post<'_>,
        after: Option<MessageId>,
        since: Timestamp,
    ) -> Sent<Option<MessageId>>;

    async fn edit(&self, channel: ChannelId, message: MessageId, part: &Part) -> Sent;

    async fn delete(&self, channel: ChannelId, message: MessageId) -> Sent;

    async fn pin(&self, channel: ChannelId, message: MessageId) -> Sent;

    /// Opens a thread on a message, unless it has one. The thread takes the message's id.
    async fn open_thread(&self, channel: ChannelId, message: MessageId, name: &str) -> Sent;

    /// How long to wait after this many failures in a row.
    fn patience(&self, failures: u32) -> Duration {
        Duration::from_millis(250 << failures.saturating_sub(1).min(8))
    }
}
