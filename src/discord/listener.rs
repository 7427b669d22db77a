//! Passes one room's events to the engine in order, after whatever the room has missed.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::select_all;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until, timeout};

use super::catch_up::{self, MOST_MISSED, Selection};
use super::message::{Attachment, Me, Message};
use super::rest::{RestError, patiently};
use super::session::{RoomQueue, Session, Signal, refuse_interaction};
use super::{DiscordError, uploads};
use crate::engine::input::{Command, Event};
use crate::engine::intake::Entry;
use crate::kernel::card::Card;
use crate::kernel::ids::{ChannelId, MessageId};
use crate::store;

const RETRY_INTERVAL: Duration = Duration::from_secs(15);
/// Every room waits while a new channel is looked up. After this, each reads its own history.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);
/// A listener runs at most two batches ahead of the engine, whose queue all rooms share.
const BATCH_SIZE: usize = 16;

struct Listener<'a> {
    session: &'a Session,
    queue: &'a RoomQueue,
    me: &'a Me,
    /// Set while the room may have missed something. Only withdrawals may overtake that.
    next_retry: Option<Instant>,
    /// The operator has been told of a fault that will not pass by itself.
    has_reported_fault: bool,
    batch_length: usize,
    /// Ends once the engine has got through the batch before this one.
    previous_batch: Option<oneshot::Receiver<()>>,
}

/// Runs a listener for each room, until one meets a fault that ends the session.
pub async fn run(session: &Session) -> DiscordError {
    let me = session.me.wait().await;
    // For each room that has tried its first catch-up, whether that failed for good.
    let first_attempts = &RefCell::new(Vec::new());
    let listeners = session.queues.iter().map(|queue| {
        let listener = Listener {
            session,
            queue,
            me,
            next_retry: None,
            has_reported_fault: false,
            batch_length: 0,
            previous_batch: None,
        };
        Box::pin(listener.listen(first_attempts))
    });
    let (Err(fault), ..) = select_all(listeners).await;
    fault
}

impl Listener<'_> {
    async fn listen(
        mut self,
        first_attempts: &RefCell<Vec<bool>>,
    ) -> Result<std::convert::Infallible, DiscordError> {
        let Session { ears, directory, .. } = self.session;
        let have_all_started = || first_attempts.borrow().len() == ears.rooms.len();
        // READY has queued the first catch-up.
        self.handle_next().await?;
        first_attempts.borrow_mut().push(self.has_reported_fault);
        if have_all_started() {
            // One room's fault must not stop the others, but a bot that can read none has no work.
            if !first_attempts.borrow().contains(&false) {
                return Err(DiscordError::Channel(
                    "no room can be read; mend that and start again".into(),
                ));
            }
            tracing::info!("listening as {}", self.me.name);
        }
        loop {
            // Registering replaces a server's whole list, so it waits for every room.
            if have_all_started() {
                directory.register_commands(&ears.rooms, self.me.application);
            }
            self.handle_next().await?;
        }
    }

    async fn handle_next(&mut self) -> Result<(), DiscordError> {
        let entry = loop {
            if let Some(entry) = self.queue.lock_intake().pop() {
                break entry;
            }
            tokio::select! {
                () = self.queue.changed.notified() => {}
                () = sleep_until(self.next_retry.unwrap_or_else(Instant::now)), if self.next_retry.is_some() => {
                    return self.catch_up().await.map(drop);
                }
            }
        };
        match entry {
            Entry::CatchUp { after_overflow } => {
                if after_overflow {
                    tracing::warn!(room = %self.queue.room.name, "more came than could wait; reading it from the channels' history");
                }
                self.catch_up().await?;
            }
            Entry::Event { event: Signal::Message(message), .. } => {
                self.handle_message(&message).await?
            }
            Entry::Event { event: Signal::Revised(id, text), .. } => {
                self.send(Event::Revised(id, text)).await
            }
            Entry::Event { event: Signal::Interaction(mut command, files), withdrawer } => {
                if withdrawer.is_some() || self.ensure_caught_up().await? {
                    self.download_files(&mut command, &files).await;
                    self.send(Event::Command(command)).await;
                } else {
                    refuse_interaction(*command, cannot_read());
                }
            }
        }
        Ok(())
    }

    /// A message that cannot be passed on now is found again by the catch-up.
    async fn handle_message(&mut self, message: &Message) -> Result<(), DiscordError> {
        let (directory, channel) = (&self.session.directory, message.channel_id);
        let parent = match directory.get_known_parent(channel) {
            None => {
                let lookup = timeout(LOOKUP_TIMEOUT, directory.fetch_parent(channel));
                self.forward_withdrawals_during(lookup).await.ok().and_then(Result::ok)
            }
            known => known,
        };
        match parent {
            Some(Some(parent)) if self.queue.room.channels.contains(&parent) => {
                if self.ensure_caught_up().await? {
                    let event = self.read_message(parent, message).await;
                    self.send(event).await;
                }
            }
            Some(_) => {}
            // It may be in a new thread of this room.
            None => drop(self.catch_up().await?),
        }
        Ok(())
    }

    async fn ensure_caught_up(&mut self) -> Result<bool, DiscordError> {
        if self.next_retry.is_none() { Ok(true) } else { self.catch_up().await }
    }

    /// Replays missed messages, and follows missed edits and deletions. False if it cannot read.
    async fn catch_up(&mut self) -> Result<bool, DiscordError> {
        let (ears, room) = (&self.session.ears, &self.queue.room);
        ears.tell(room, Event::Behind);
        // The engine must have stored what it was sent, before the cursors and remarks are read.
        self.ping_engine().await.ok();
        let mut unseen_remarks =
            store::inbox::list_message_remarks(&mut *ears.store.lock().await, &room.name).await?;
        let mut position = MessageId(0);
        loop {
            let round = self
                .forward_withdrawals_during(self.fetch_round(position, &unseen_remarks))
                .await?;
            let messages = match round {
                Ok(messages) => messages,
                Err((channel, error)) => {
                    self.report_unreadable(channel, &error);
                    self.next_retry = Some(Instant::now() + RETRY_INTERVAL);
                    return Ok(false);
                }
            };
            let last_of_full_round =
                messages.get(MOST_MISSED - 1).map(|fetched| fetched.message.id);
            self.replay(messages, &mut unseen_remarks).await;
            let Some(last) = last_of_full_round else { break };
            position = last;
        }
        for deleted in unseen_remarks {
            self.send(Event::Revised(deleted, None)).await;
        }
        (self.next_retry, self.has_reported_fault) = (None, false);
        if !self.queue.lock_intake().needs_catch_up() {
            ears.tell(room, Event::CaughtUp);
        }
        Ok(true)
    }

    /// The next messages after `position` in all of the room's channels, in order.
    async fn fetch_round(
        &self,
        position: MessageId,
        remarks: &BTreeSet<MessageId>,
    ) -> store::Result<Result<Vec<Fetched>, (ChannelId, RestError)>> {
        let (Session { ears, directory, .. }, room) = (self.session, &self.queue.room);
        let mut round = Vec::new();
        for &parent in &room.channels {
            let cursor = store::inbox::cursor(&mut *ears.store.lock().await, parent).await?;
            let selection = cursor.map(|cursor| Selection::new(cursor, position, remarks));
            let backlog = match patiently(|| catch_up::backlog(&ears.rest, parent, selection)).await
            {
                Ok(backlog) => backlog,
                Err(error) => return Ok(Err((parent, error))),
            };
            if cursor.is_none() {
                store::inbox::advance(&mut *ears.store.lock().await, parent, backlog.newest)
                    .await?;
            }
            directory.learn(&room.name, parent, &backlog);
            round.extend(backlog.messages.into_iter().map(|message| {
                let is_missed = selection.is_some_and(|selection| selection.is_missed(message.id));
                Fetched { parent, message, is_missed }
            }));
        }
        round.sort_by_key(|fetched| fetched.message.id);
        round.truncate(MOST_MISSED);
        Ok(Ok(round))
    }

    async fn replay(&mut self, messages: Vec<Fetched>, unseen_remarks: &mut BTreeSet<MessageId>) {
        let mut events = Vec::new();
        for Fetched { parent, message, is_missed } in messages {
            let was_heard = unseen_remarks.remove(&message.id);
            if was_heard && message.edited_timestamp.is_some() {
                events.push(Event::Revised(message.id, Some(message.text(self.me, None))));
            }
            // An edit must not turn talk that was heard into a command.
            if was_heard || !is_missed {
                continue;
            }
            let event = self.read_message(parent, &message).await;
            // A run of ordinary talk is one input, and so one transaction.
            match (events.last_mut(), event) {
                (Some(Event::Talk(at, talk)), Event::Talk(parent, more)) if *at == parent => {
                    talk.extend(more)
                }
                (_, event) => events.push(event),
            }
        }
        for event in events {
            self.send(event).await;
        }
    }

    fn report_unreadable(&mut self, channel: ChannelId, error: &RestError) {
        let cannot =
            format!("the room `{}` cannot read channel {channel}: {error}", self.queue.room.name);
        if error.is_passing() {
            tracing::warn!("{cannot}; its work waits until it can");
        } else if !std::mem::replace(&mut self.has_reported_fault, true) {
            tracing::error!(
                "{cannot}. Check that id, that the bot is in that server, and that it has View \
                 Channel and Read Message History there"
            );
        }
    }

    async fn read_message(&self, parent: ChannelId, message: &Message) -> Event {
        let room = &self.queue.room;
        let my_role = match message.content.contains("<@&") {
            true => self.session.directory.my_role(&room.name, self.me.id).await,
            false => None,
        };
        let remark = message.remark(self.me, my_role.as_deref());
        let mut event =
            Event::typed(&room.grammar, (parent, message.channel_id), remark, message.timestamp);
        if let Event::Command(command) = &mut event {
            if message.edited_timestamp.is_some() {
                command.mark_edited(&room.grammar);
            }
            self.download_files(command, &message.attachments).await;
        }
        event
    }

    async fn download_files(&self, command: &mut Command, files: &[Attachment]) {
        if !files.is_empty() {
            let download = uploads::attach(&self.session.ears, &self.queue.room, command, files);
            self.forward_withdrawals_during(download).await;
        }
    }

    /// Waits for Discord, while the withdrawals in the queue go ahead to the engine.
    async fn forward_withdrawals_during<T>(&self, request: impl Future<Output = T>) -> T {
        let (mut request, mut response) = (pin!(request), None);
        loop {
            for signal in self.queue.lock_intake().take_withdrawals() {
                if let Signal::Interaction(command, _) = signal {
                    self.session.ears.tell(&self.queue.room, Event::Command(command));
                }
            }
            if let Some(response) = response {
                return response;
            }
            tokio::select! {
                biased;
                output = &mut request => response = Some(output),
                () = self.queue.changed.notified() => {}
            }
        }
    }

    async fn send(&mut self, event: Event) {
        self.session.ears.tell(&self.queue.room, event);
        self.batch_length = (self.batch_length + 1) % BATCH_SIZE;
        if self.batch_length == 0 {
            let batch = self.ping_engine();
            if let Some(previous) = self.previous_batch.replace(batch) {
                previous.await.ok();
            }
        }
    }

    fn ping_engine(&self) -> oneshot::Receiver<()> {
        let (ping, answered) = Event::ping();
        self.session.ears.tell(&self.queue.room, ping);
        answered
    }
}

struct Fetched {
    /// The room's channel that it is in, or whose thread it is in.
    parent: ChannelId,
    message: Message,
    /// False for a stored remark that was fetched only to compare it.
    is_missed: bool,
}

fn cannot_read() -> Card {
    let why = "I cannot read this channel's history, and may have missed something.";
    Card::saying(format!("Nothing was recorded: {why}"))
        .line("Try again in a minute. If it stays so, ask the operator to check my permissions.")
}
