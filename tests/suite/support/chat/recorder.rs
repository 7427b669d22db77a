//! A transport that renders as Discord does, and remembers every message and edit.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use jiff::Timestamp;
use pactroom::discord::render;
use pactroom::engine::outbox::transport::{Part, Post, SendError, Sent, Transport};
use pactroom::kernel::card::Card;
use pactroom::kernel::ids::{ChannelId, MessageId};

#[derive(Default)]
pub struct Recorder(Mutex<Record>);

#[derive(Default)]
pub struct Record {
    /// A message's id is its place here, plus one.
    pub messages: Vec<(ChannelId, Part)>,
    pub posted: BTreeSet<usize>,
    pub edited: BTreeSet<usize>,
    pub deleted: BTreeSet<usize>,
    /// Posts and edits fail as in an outage.
    pub is_offline: bool,
}

impl Recorder {
    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap()
    }

    fn connect(&self) -> Sent<MutexGuard<'_, Record>> {
        Some(self.record())
            .filter(|record| !record.is_offline)
            .ok_or(SendError::Later("outage".into()))
    }
}

#[async_trait]
impl Transport for Recorder {
    fn parts(&self, card: &Card) -> Vec<Part> {
        render::parts(card)
    }

    async fn post(&self, post: &Post<'_>) -> Sent<MessageId> {
        let mut record = self.connect()?;
        record.messages.push((post.channel, post.part.clone()));
        let count = record.messages.len();
        record.posted.insert(count - 1);
        Ok(MessageId(count as u64))
    }

    async fn find(
        &self,
        _: &Post<'_>,
        _: Option<MessageId>,
        _: Timestamp,
    ) -> Sent<Option<MessageId>> {
        Ok(None)
    }

    async fn edit(&self, _: ChannelId, message: MessageId, part: &Part) -> Sent {
        let (mut record, index) = (self.connect()?, message.0 as usize - 1);
        record.messages[index].1 = Part { ping: Vec::new(), ..part.clone() };
        record.edited.insert(index);
        Ok(())
    }

    async fn delete(&self, _: ChannelId, message: MessageId) -> Sent {
        self.record().deleted.insert(message.0 as usize - 1);
        Ok(())
    }

    async fn pin(&self, _: ChannelId, _: MessageId) -> Sent {
        Ok(())
    }

    async fn open_thread(&self, _: ChannelId, _: MessageId, _: &str) -> Sent {
        Ok(())
    }
}
