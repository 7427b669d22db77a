//! What one gateway session's handler and its rooms' listeners share. Each room has its own queue
//! and its own listener, so a flood or a slow request in one delays no other.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, SetOnce};

use super::Ears;
use super::directory::Directory;
use super::message::{Attachment, Me, Message};
use crate::engine::input::{Command, Event, RoomInfo, Route};
use crate::engine::intake::Intake;
use crate::kernel::card::Card;
use crate::kernel::ids::{ChannelId, MessageId};

/// How many events may wait for one room's listener.
const MAX_QUEUED_SIGNALS: usize = 1024;

pub enum Signal {
    Message(Arc<Message>),
    Revised(MessageId, Option<String>),
    Interaction(Box<Command>, Vec<Attachment>),
}

pub struct Session {
    pub ears: Ears,
    /// Set by the first READY.
    pub me: SetOnce<Me>,
    pub directory: Directory,
    pub queues: Vec<RoomQueue>,
}

pub struct RoomQueue {
    pub room: RoomInfo,
    pub changed: Notify,
    intake: Mutex<Intake<Signal>>,
}

impl Session {
    pub fn new(ears: Ears) -> Self {
        let queues = ears.rooms.iter().map(|room| RoomQueue {
            room: room.clone(),
            changed: Notify::new(),
            intake: Intake::new(MAX_QUEUED_SIGNALS).into(),
        });
        let directory = Directory::new(ears.rest.clone(), &ears.rooms);
        Self { queues: queues.collect(), me: SetOnce::new(), directory, ears }
    }

    /// The queue of the room that has `channel` among its own.
    pub fn find_queue(&self, channel: ChannelId) -> Option<&RoomQueue> {
        self.queues.iter().find(|queue| queue.room.channels.contains(&channel))
    }

    /// Queues an event for the room of `channel`. A channel that is new to us may be a thread of
    /// any room, so each gets the event, and keeps its place in order while it asks Discord.
    pub fn route(&self, channel: ChannelId, make_signal: impl Fn() -> Signal) {
        let known = self.directory.get_known_parent(channel);
        let may_own = |queue: &&RoomQueue| {
            known.is_none_or(|parent| {
                parent.is_some_and(|parent| queue.room.channels.contains(&parent))
            })
        };
        self.queues.iter().filter(may_own).for_each(|queue| self.push(queue, make_signal()));
    }

    pub fn push(&self, queue: &RoomQueue, signal: Signal) {
        let withdrawer = match &signal {
            Signal::Interaction(command, files) if files.is_empty() => {
                command.find_withdrawer(&queue.room)
            }
            _ => None,
        };
        let mut intake = queue.lock_intake();
        let was_behind = intake.needs_catch_up();
        let pushed = intake.push(signal, withdrawer);
        if intake.needs_catch_up() && !was_behind {
            self.ears.tell(&queue.room, Event::Behind);
        }
        if let Err(Signal::Interaction(command, _)) = pushed {
            let busy = "Nothing was recorded: too much is waiting for me. Try again in a minute.";
            refuse_interaction(*command, Card::saying(busy));
        }
        queue.changed.notify_one();
    }

    pub fn request_catch_up(&self) {
        for queue in &self.queues {
            queue.lock_intake().request_catch_up();
            self.ears.tell(&queue.room, Event::Behind);
            queue.changed.notify_one();
        }
    }
}

impl RoomQueue {
    pub fn lock_intake(&self) -> MutexGuard<'_, Intake<Signal>> {
        self.intake.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn refuse_interaction(command: Command, refusal: Card) {
    if let Route::Interaction(Some(answer)) = command.route {
        answer.send(vec![refusal]).ok();
    }
}
