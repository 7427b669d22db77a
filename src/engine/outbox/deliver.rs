//! Turns one letter into posts and edits, each exactly once, however often it is interrupted.

use super::Queued;
use super::transport::{Part, Post, SendError, Sent, Transport};
use crate::kernel::card::Card;
use crate::kernel::digest::Digest;
use crate::kernel::ids::{ChannelId, MessageId};
use crate::kernel::letter::{Live, Presence, Thread};
use crate::store::outbox::{Envelope, Posted};
use crate::store::{self, Store};

pub struct Delivery<'a> {
    store: &'a Store,
    transport: &'a dyn Transport,
    place: &'a str,
    envelope: Envelope,
    recovered: bool,
    /// The last post may have arrived, though no answer did.
    unanswered: bool,
}

impl<'a> Delivery<'a> {
    pub fn new(
        store: &'a Store,
        transport: &'a dyn Transport,
        place: &'a str,
        queued: &Queued,
    ) -> Self {
        let (envelope, recovered) = (Envelope::clone(&queued.envelope), queued.recovered);
        Self { store, transport, place, envelope, recovered, unanswered: false }
    }

    pub fn may_have_posted(&self) -> bool {
        self.unanswered
    }

    /// Carries on from wherever the last try stopped.
    pub async fn resume(&mut self) -> Sent {
        let to = self.envelope.letter.to.clone();
        let Some(thread) = &to.thread else { return self.send_to(to.channel).await };
        let channel = self.thread(to.channel, thread).await?;
        match self.send_to(channel).await {
            Err(SendError::Gone(_)) => {
                self.set_posted(&thread.key, &[]).await?;
                let reopened = self.thread(to.channel, thread).await?;
                self.send_to(reopened).await
            }
            done => done,
        }
    }

    /// Tells the channel that this letter keeps failing.
    pub async fn post_note(&self) -> Sent {
        let note = Card::saying("Discord keeps failing on one of my messages.")
            .line("If something is missing here, the `status` command shows where things stand.");
        let (channel, part) = (self.envelope.letter.to.channel, &self.transport.parts(&note)[0]);
        let nonce = &self.nonce(channel, "note");
        self.transport.post(&Post { channel, part, reply_to: None, nonce }).await.map(drop)
    }

    fn nonce(&self, channel: ChannelId, label: &str) -> String {
        // No finer than it is stored, so that the nonce is the same after a restart.
        let (id, created) = (self.envelope.id, self.envelope.created.as_millisecond());
        Digest::of_bytes(format!("{id} {created} {channel} {label}")).to_string()[..24].into()
    }

    /// The thread's id, which is that of the message it hangs from.
    async fn thread(&mut self, parent: ChannelId, thread: &Thread) -> Sent<ChannelId> {
        if let Some(head) = self.posted(&thread.key).await?.first() {
            return Ok(ChannelId(head.message.0));
        }
        let part = &self.transport.parts(&Card::titled(&thread.name))[0];
        let message = self.post(parent, part, "thread", None).await?;
        // Until the thread is noted, a retry has to find this message again.
        self.unanswered = true;
        let opened = self.transport.open_thread(parent, message, &thread.name).await;
        if let Err(SendError::Never(_)) = opened {
            // Or every letter for the thread would leave a heading with nothing under it.
            self.delete(parent, message).await?;
        }
        opened?;
        self.set_posted(&thread.key, &[Posted { message, shows: Digest::of(part) }]).await?;
        self.unanswered = false;
        Ok(ChannelId(message.0))
    }

    async fn send_to(&mut self, channel: ChannelId) -> Sent {
        let letter = &self.envelope.letter;
        let parts = self.transport.parts(&letter.card);
        match letter.live.clone() {
            Some(live) => self.show(channel, &live, parts).await,
            None => {
                for (index, part) in parts.iter().enumerate().skip(self.envelope.sent) {
                    self.post_part(channel, index, part, None).await?;
                }
                Ok(())
            }
        }
    }

    /// Makes the messages under a key show `parts`, touching only those that differ.
    async fn show(&mut self, channel: ChannelId, live: &Live, mut parts: Vec<Part>) -> Sent {
        let mut shown = self.posted(&live.key).await?;
        let may_post = matches!(live.presence, Presence::Shown | Presence::Pinned);
        if live.presence == Presence::Removed {
            parts.clear();
        }
        if !shown.is_empty() && self.envelope.sent == 0 {
            parts.iter_mut().for_each(|part| part.ping.clear());
        }
        for (index, part) in parts.iter().enumerate() {
            let shows = Digest::of(part);
            let edited = match shown.get(index) {
                Some(old) if old.shows == shows => continue,
                Some(old) => self.transport.edit(channel, old.message, part).await,
                None if shown.is_empty() && !may_post => return Ok(()),
                None => Err(SendError::Gone(String::new())),
            };
            match edited {
                Ok(()) => {
                    shown[index].shows = shows;
                    self.set_posted(&live.key, &shown).await?;
                }
                Err(SendError::Gone(_)) if index < shown.len() && !may_post => {}
                Err(SendError::Gone(_)) => {
                    // The old message may only have stopped taking edits, and would mislead.
                    if let Some(old) = shown.get(index) {
                        self.delete(channel, old.message).await?;
                    }
                    self.post_part(channel, index, part, Some((&live.key, &mut shown))).await?;
                }
                Err(other) => return Err(other),
            }
        }
        while shown.len() > parts.len() {
            self.delete(channel, shown[shown.len() - 1].message).await?;
            shown.pop();
            self.set_posted(&live.key, &shown).await?;
        }
        match shown.first() {
            Some(first) if live.presence == Presence::Pinned && self.envelope.sent > 0 => {
                self.transport.pin(channel, first.message).await
            }
            _ => Ok(()),
        }
    }

    /// Posts a part and notes that, together with its place in a live card if it has one.
    async fn post_part(
        &mut self,
        channel: ChannelId,
        index: usize,
        part: &Part,
        live: Option<(&str, &mut Vec<Posted>)>,
    ) -> Sent {
        let reply_to = self.envelope.letter.reply_to.filter(|_| index == 0);
        let message = self.post(channel, part, &index.to_string(), reply_to).await?;
        self.unanswered = true;
        let progress = Envelope { sent: index + 1, ..self.envelope.clone() };
        let mut db = self.store.lock().await;
        let mut tx = store::begin(&mut db).await?;
        store::outbox::part_sent(&mut tx, &progress, self.place, message).await?;
        if let Some((key, shown)) = live {
            let replaced = index..(index + 1).min(shown.len());
            shown.splice(replaced, [Posted { message, shows: Digest::of(part) }]);
            store::outbox::set_posted(&mut tx, progress.letter.to.channel, key, shown).await?;
        }
        tx.commit().await.map_err(store::StoreError::from)?;
        (self.envelope, self.recovered, self.unanswered) = (progress, false, false);
        Ok(())
    }

    /// Discord drops a repeated nonce for a few minutes only, so a doubtful post is looked for.
    async fn post(
        &mut self,
        channel: ChannelId,
        part: &Part,
        label: &str,
        reply_to: Option<MessageId>,
    ) -> Sent<MessageId> {
        let (created, nonce) = (self.envelope.created, self.nonce(channel, label));
        let post = Post { channel, part, reply_to, nonce: &nonce };
        if self.recovered || self.unanswered {
            let after = store::outbox::last_post(&mut *self.store.lock().await, self.place).await?;
            if let Some(found) = self.transport.find(&post, after, created).await? {
                return Ok(found);
            }
        }
        self.unanswered = true;
        self.transport.post(&post).await
    }

    async fn delete(&self, channel: ChannelId, message: MessageId) -> Sent {
        match self.transport.delete(channel, message).await {
            Err(SendError::Gone(_)) => Ok(()),
            done => done,
        }
    }

    async fn posted(&self, key: &str) -> Sent<Vec<Posted>> {
        let channel = self.envelope.letter.to.channel;
        Ok(store::outbox::posted(&mut *self.store.lock().await, channel, key).await?)
    }

    async fn set_posted(&self, key: &str, parts: &[Posted]) -> Sent {
        let channel = self.envelope.letter.to.channel;
        Ok(store::outbox::set_posted(&mut *self.store.lock().await, channel, key, parts).await?)
    }
}
