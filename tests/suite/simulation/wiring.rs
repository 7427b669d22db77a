//! A transport that fails at random, and a worker that does whatever the simulation tells it.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use pactroom::engine::outbox::transport::{Part, Post, SendError, Sent, Transport};
use pactroom::kernel::card::{Block, Card};
use pactroom::kernel::ids::{ChannelId, MessageId, Revision};
use pactroom::kernel::kind::{Kind, Setback};
use pactroom::kernel::restores::Timeline;
use pactroom::tools::desk::{Desk, Worker};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PostedButton {
    pub line: String,
    pub about: Option<Revision>,
    pub timeline: Option<Timeline>,
    pub era: u64,
    /// The words that its card quotes.
    pub quote: String,
}

#[derive(Default)]
pub struct Wire {
    /// Every button that was ever posted, however stale.
    pub buttons: Mutex<BTreeSet<PostedButton>>,
    /// How many restores there have been.
    pub era: AtomicU64,
    /// How many more requests fail.
    pub outage: AtomicU64,
    pub posts: AtomicU64,
}

impl Wire {
    fn reach(&self) -> Sent {
        let fails = self
            .outage
            .try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
        fails.map_or(Ok(()), |_| Err(SendError::Later("an outage".into())))
    }
}

#[async_trait]
impl Transport for Wire {
    fn parts(&self, card: &Card) -> Vec<Part> {
        let quotes = card.blocks.iter().filter_map(|block| {
            if let Block::Quote(text) = block { Some(text.as_str()) } else { None }
        });
        vec![Part { text: quotes.collect(), buttons: card.buttons.clone(), ..Part::default() }]
    }

    async fn post(&self, post: &Post<'_>) -> Sent<MessageId> {
        self.reach()?;
        let buttons = post.part.buttons.iter().map(|button| PostedButton {
            line: format!("{}{}", button.line, if button.asks { " Some words" } else { "" }),
            about: button.about,
            timeline: button.timeline,
            era: self.era.load(Ordering::Relaxed),
            quote: post.part.text.clone(),
        });
        self.buttons.lock().unwrap().extend(buttons);
        Ok(MessageId(self.posts.fetch_add(1, Ordering::Relaxed) + 1))
    }

    async fn find(
        &self,
        _: &Post<'_>,
        _: Option<MessageId>,
        _: Timestamp,
    ) -> Sent<Option<MessageId>> {
        self.reach().map(|()| None)
    }

    async fn edit(&self, _: ChannelId, _: MessageId, _: &Part) -> Sent {
        self.reach()
    }

    async fn delete(&self, _: ChannelId, _: MessageId) -> Sent {
        self.reach()
    }

    async fn pin(&self, _: ChannelId, _: MessageId) -> Sent {
        self.reach()
    }

    async fn open_thread(&self, _: ChannelId, _: MessageId, _: &str) -> Sent {
        self.reach()
    }

    fn patience(&self, _: u32) -> Duration {
        Duration::ZERO
    }
}

/// A job that has passed the gate, and waits to be told its outcome.
pub struct Started<K: Kind> {
    pub assignment: K::Assignment,
    pub is_signed: bool,
    pub stop: CancellationToken,
    pub outcome: oneshot::Sender<Result<K::Outcome, Setback>>,
}

pub struct Puppet<K: Kind>(pub mpsc::UnboundedSender<Started<K>>);

#[async_trait]
impl<K: Kind> Worker<K> for Puppet<K> {
    async fn run(&self, assignment: K::Assignment, desk: &Desk) -> Result<K::Outcome, Setback> {
        let (outcome, told) = oneshot::channel();
        let (is_signed, stop) = (desk.permit.is_signed(), desk.leash.stop.clone());
        self.0.send(Started { assignment, is_signed, stop, outcome }).ok();
        told.await.unwrap_or_else(|_| Err(Setback::Failed("The process died.".into())))
    }
}
