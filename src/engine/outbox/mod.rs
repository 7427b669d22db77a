//! Sends stored letters, in order for each place, until each is sent or parked.
//!
//! A place has two lanes: new messages, and edits to live cards. Edits therefore never hold up
//! an answer, and of several that wait for one card only the last is made.

mod deliver;
pub mod transport;

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use self::deliver::Delivery;
use self::transport::{SendError, Sent, Transport};
use super::insist;
use crate::kernel::ids::ChannelId;
use crate::kernel::letter::{Letter, Place};
use crate::store::outbox::Envelope;
use crate::store::{self, Result, Store};

/// With this many letters waiting for one place, answers that report no change are dropped.
pub const MOST_WAITING: usize = 1000;
/// After this many server errors for one letter, a short note tests whether it is to blame.
const ERRORS_BEFORE_NOTE: u32 = 10;
/// If the note gets through, the letter is parked after this many more.
const ERRORS_AFTER_NOTE: u32 = 3;

#[derive(Clone)]
pub struct Outbox(Arc<Shared>);

struct Shared {
    store: Store,
    transport: Arc<dyn Transport>,
    last_id: AtomicI64,
    /// A lane is here exactly while its task runs. Its front letter stays until it is done with.
    lanes: Mutex<HashMap<Lane, VecDeque<Queued>>>,
    lane_closed: Notify,
    /// What the log last said of each channel in trouble, until a post gets through.
    complaints: Mutex<HashMap<ChannelId, String>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Lane {
    place: String,
    edits: bool,
}

#[derive(Clone)]
struct Queued {
    envelope: Arc<Envelope>,
    /// Left by an earlier process, which may have sent it without noting that.
    recovered: bool,
    wait_for: Vec<CancellationToken>,
}

impl Queued {
    fn key(&self) -> Option<&str> {
        self.envelope.letter.live.as_ref().map(|live| live.key.as_str())
    }
}

impl Outbox {
    /// Starts on whatever the last process left unsent.
    pub async fn start(store: Store, transport: Arc<dyn Transport>) -> Result<Self> {
        let mut db = store.lock().await;
        let last_id = store::outbox::last_id(&mut db).await?.into();
        let unsent = store::outbox::unsent(&mut db).await?;
        drop(db);
        let (lanes, lane_closed, complaints) = Default::default();
        let outbox =
            Self(Arc::new(Shared { store, transport, last_id, lanes, lane_closed, complaints }));
        for envelope in unsent {
            let queued = Queued { envelope: envelope.into(), recovered: true, wait_for: vec![] };
            outbox.enqueue(queued, false);
        }
        Ok(outbox)
    }

    pub(super) fn envelope(&self, letter: Letter, created: Timestamp) -> Envelope {
        let id = self.0.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        Envelope { id, created, letter, sent: 0 }
    }

    /// Sends stored envelopes, once everything in `wait_for` is cancelled.
    pub(super) fn send(
        &self,
        envelopes: impl IntoIterator<Item = Envelope>,
        wait_for: &[CancellationToken],
    ) {
        for envelope in envelopes {
            let wait_for = wait_for.to_vec();
            self.enqueue(Queued { envelope: envelope.into(), recovered: false, wait_for }, false);
        }
    }

    pub(super) fn has_room_at(&self, place: &Place) -> bool {
        let lane = Lane { place: name_of(place), edits: false };
        let has_room = self.lanes().get(&lane).is_none_or(|queue| queue.len() < MOST_WAITING);
        if !has_room {
            self.complain(
                place,
                format!("{MOST_WAITING} messages wait, so questions get no answer"),
            );
        }
        has_room
    }

    /// Waits until nothing is left to send.
    pub async fn flushed(&self) {
        loop {
            let lane_closed = self.0.lane_closed.notified();
            if self.lanes().is_empty() {
                return;
            }
            lane_closed.await;
        }
    }

    fn lanes(&self) -> MutexGuard<'_, HashMap<Lane, VecDeque<Queued>>> {
        self.0.lanes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn complaints(&self) -> MutexGuard<'_, HashMap<ChannelId, String>> {
        self.0.complaints.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn complain(&self, place: &Place, complaint: String) {
        if self.complaints().insert(place.channel, complaint.clone()).as_ref() != Some(&complaint) {
            tracing::error!(place = name_of(place), "{complaint}");
        }
    }

    fn enqueue(&self, queued: Queued, edits: bool) {
        let lane = Lane { place: name_of(&queued.envelope.letter.to), edits };
        let mut lanes = self.lanes();
        let queue = lanes.entry(lane).or_insert_with_key(|lane| {
            tokio::spawn(self.clone().drain(lane.clone()));
            VecDeque::new()
        });
        queue.push_back(queued);
    }

    async fn drain(self, lane: Lane) {
        while let Some(queued) = self.front(&lane) {
            for job_gone in &queued.wait_for {
                job_gone.cancelled().await;
            }
            if let Err(error) = self.handle(&lane, &queued).await {
                tracing::error!("a message stays unsent until the next start: {error}");
            }
            self.lanes().get_mut(&lane).and_then(VecDeque::pop_front);
        }
        self.0.lane_closed.notify_waiters();
    }

    /// The lane's next letter. An empty lane is closed.
    fn front(&self, lane: &Lane) -> Option<Queued> {
        let mut lanes = self.lanes();
        let front = lanes.get(lane)?.front().cloned();
        if front.is_none() {
            lanes.remove(lane);
        }
        front
    }

    async fn handle(&self, lane: &Lane, queued: &Queued) -> Result<()> {
        let (store, id) = (&self.0.store, queued.envelope.id);
        if !lane.edits && insist!(store, self.is_edit(lane, queued).await)? {
            self.enqueue(queued.clone(), true);
            return Ok(());
        }
        let to = &queued.envelope.letter.to;
        match self.deliver(lane, queued).await {
            Ok(()) => {
                // An edit needs no permission to send, and so proves nothing.
                if !lane.edits {
                    self.complaints().remove(&to.channel);
                }
                insist!(store, remove(store, id).await)
            }
            Err(SendError::Store(error)) => Err(error),
            Err(never) => {
                self.complain(to, format!("a message could not be sent: {never}"));
                insist!(store, park(store, id, &never).await)
            }
        }
    }

    /// Whether the letter changes a live card that is out already, in whole.
    async fn is_edit(&self, lane: &Lane, queued: &Queued) -> Result<bool> {
        let Some(key) = queued.key().filter(|_| queued.envelope.sent == 0) else {
            return Ok(false);
        };
        if self.edits_waiting(lane, key) > 0 {
            return Ok(true);
        }
        let db = &mut *self.0.store.lock().await;
        Ok(!store::outbox::posted(db, queued.envelope.letter.to.channel, key).await?.is_empty())
    }

    fn edits_waiting(&self, lane: &Lane, key: &str) -> usize {
        let lanes = self.lanes();
        let edits = lanes.get(&Lane { edits: true, ..lane.clone() });
        edits.into_iter().flatten().filter(|edit| edit.key() == Some(key)).take(2).count()
    }

    /// Tries until the letter is sent, overtaken by a later edit, or can never be sent.
    async fn deliver(&self, lane: &Lane, queued: &Queued) -> Sent {
        let transport = &*self.0.transport;
        let name = format!("{}{}", lane.place, if lane.edits { "+edits" } else { "" });
        let mut delivery = Delivery::new(&self.0.store, transport, &name, queued);
        let is_overtaken =
            || lane.edits && queued.key().is_some_and(|key| self.edits_waiting(lane, key) > 1);
        let (mut errors, mut give_up_at, mut met_a_sick_store) = (0, None, false);
        for failures in 1.. {
            if is_overtaken() && !delivery.may_have_posted() {
                break;
            }
            let why = match delivery.resume().await {
                Err(SendError::Later(why)) => Some(why),
                Err(SendError::Choked(why)) => {
                    errors += 1;
                    if give_up_at == Some(errors) {
                        return Err(SendError::Never(why));
                    }
                    // In an outage the note fails too, and so no letter is given up.
                    if give_up_at.is_none() && errors >= ERRORS_BEFORE_NOTE {
                        let noted = delivery.post_note().await;
                        give_up_at = noted.ok().map(|()| errors + ERRORS_AFTER_NOTE);
                    }
                    Some(why)
                }
                Err(SendError::Store(error)) if error.is_passing() => {
                    self.0.store.note_fault(&error);
                    met_a_sick_store = true;
                    None
                }
                done => {
                    if met_a_sick_store {
                        self.0.store.note_recovery();
                    }
                    return done;
                }
            };
            if let Some(why) = why.filter(|_| failures == 1) {
                tracing::warn!(place = lane.place, "sending will be tried again: {why}");
            }
            tokio::time::sleep(transport.patience(failures)).await;
        }
        Ok(())
    }
}

async fn remove(store: &Store, id: i64) -> Result<()> {
    store::outbox::remove(&mut *store.lock().await, id).await
}

async fn park(store: &Store, id: i64, why: &SendError) -> Result<()> {
    store::outbox::park(&mut *store.lock().await, id, &why.to_string()).await
}

fn name_of(place: &Place) -> String {
    match &place.thread {
        Some(thread) => format!("{}/{}", place.channel, thread.key),
        None => place.channel.to_string(),
    }
}
