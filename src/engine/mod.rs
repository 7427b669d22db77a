//! The one consumer: applies inputs in order, and claims jobs when none is waiting.

mod alarm;
mod commit;
mod decide;
mod hear;
pub mod input;
pub mod intake;
mod limits;
pub mod outbox;
mod recent;
mod room;
mod run_job;
mod slots;
mod successors;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

pub use self::alarm::Alarm;
use self::input::{Input, RoomInfo};
pub use self::limits::Limits;
use self::outbox::Outbox;
pub use self::room::{AnyRoom, OpenError, Room};
pub use self::run_job::Ended;
use self::slots::Slots;
use crate::kernel::ids::RoomName;
use crate::kernel::secrets::Secrets;
use crate::store::{Result, Sealer, Store};
use crate::tools::memory;

pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// What every room shares.
#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub sealer: Sealer,
    pub outbox: Outbox,
    pub clock: Clock,
    pub secrets: Secrets,
    pub limits: Limits,
    /// Where each attempt gets its directory.
    pub jobs_dir: PathBuf,
}

pub struct Engine {
    rooms: Vec<Box<dyn AnyRoom>>,
    services: Services,
    slots: Slots,
    ended: (mpsc::UnboundedSender<Ended>, mpsc::UnboundedReceiver<Ended>),
}

/// Does something again, once a second, for as long as the database's fault is a passing one.
/// Nothing is skipped meanwhile, so the order of inputs holds.
macro_rules! insist {
    ($store:expr, $work:expr) => {{
        let mut has_failed = false;
        loop {
            match $work {
                Err(error) if error.is_passing() => {
                    has_failed = true;
                    $store.note_fault(&error);
                    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
                }
                done => {
                    if has_failed && done.is_ok() {
                        $store.note_recovery();
                    }
                    break done;
                }
            }
        }
    }};
}
use insist;

impl Engine {
    /// Every room starts behind: it claims nothing until its transport says that it caught up.
    pub fn new(services: Services, rooms: Vec<Box<dyn AnyRoom>>, parallel: usize) -> Self {
        Self { rooms, services, slots: Slots::new(parallel), ended: mpsc::unbounded_channel() }
    }

    /// Goes on with rooms that were opened from a changed configuration while the engine stood
    /// still. Running jobs that are still wanted run on. Every room is behind again.
    pub async fn replace_rooms(&mut self, mut rooms: Vec<Box<dyn AnyRoom>>, parallel: usize) {
        for mut old in std::mem::take(&mut self.rooms) {
            if let Some(new) = rooms.iter_mut().find(|new| new.name() == old.name()) {
                new.take_over_from(&mut *old);
            }
            old.abandon_jobs().await;
        }
        self.rooms = rooms;
        self.slots.resize(parallel);
    }

    pub fn rooms(&self) -> Vec<RoomInfo> {
        self.rooms.iter().map(|room| room.info()).collect()
    }

    /// Serves until `closing` is cancelled. No job is claimed before `isolation_proved` is.
    pub async fn serve(
        &mut self,
        inputs: &mut mpsc::UnboundedReceiver<Input>,
        alarm: &Alarm,
        isolation_proved: &CancellationToken,
        closing: &CancellationToken,
    ) -> Result<()> {
        let store = self.services.store.clone();
        loop {
            let may_claim = isolation_proved.is_cancelled();
            while inputs.is_empty() && insist!(store, self.step(may_claim).await)? {}
            let wake = self.time_to_wake();
            tokio::select! {
                biased;
                () = closing.cancelled() => return Ok(()),
                Some(mut input) = inputs.recv() => insist!(store, self.apply(&mut input).await)?,
                Some(ended) = self.ended.1.recv() => {
                    self.conclude(ended).await?;
                    if self.slots.all_free() {
                        tokio::task::spawn_blocking(memory::give_back);
                    }
                }
                () = self.slots.wait_until_lent() => {}
                () = isolation_proved.cancelled(), if !may_claim => {}
                () = alarm.after(wake.unwrap_or_default()), if wake.is_some() => {}
            }
        }
    }

    pub async fn apply(&mut self, input: &mut Input) -> Result<()> {
        match self.room(&input.room) {
            Some(room) => room.apply(&mut input.event).await,
            None => Ok(()),
        }
    }

    /// Does the next thing that is due, if there is one.
    pub async fn step(&mut self, may_claim: bool) -> Result<bool> {
        let now = (self.services.clock)();
        for room in &mut self.rooms {
            if room.revisit_one(now).await? {
                return Ok(true);
            }
        }
        if may_claim && self.claim_one(now).await? {
            return Ok(true);
        }
        for room in &mut self.rooms {
            if room.refresh_board().await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Waits for a running job to end, and applies what it gave. False if none is running.
    pub async fn conclude_one(&mut self) -> Result<bool> {
        match self.next_end().await {
            Some(ended) => self.conclude(ended).await.map(|()| true),
            None => Ok(false),
        }
    }

    /// Waits for a running job to end, if there is one. Safe to drop while it waits.
    pub async fn next_end(&mut self) -> Option<Ended> {
        if self.slots.all_free() { None } else { self.ended.1.recv().await }
    }

    /// Works until nothing is due or running, and everything has been sent.
    pub async fn settle(&mut self) -> Result<()> {
        while self.step(true).await? || self.conclude_one().await? {}
        self.services.outbox.flushed().await;
        Ok(())
    }

    /// Ends running jobs without an outcome, so that the next start takes them up again.
    pub async fn shut_down(&mut self) {
        for room in &mut self.rooms {
            room.abandon_jobs().await;
        }
    }

    async fn claim_one(&mut self, now: Timestamp) -> Result<bool> {
        let slots = &self.slots;
        let due = self.rooms.iter().enumerate().flat_map(|(index, room)| {
            let due = room.due_jobs(now).into_iter();
            let due = due.filter(|(load, _)| slots.is_available(room.name(), *load));
            // Among jobs of one load, the room that has the fewest running goes first.
            due.map(move |(load, job)| (load, slots.count_in_room(room.name(), load), job, index))
        });
        let Some((_, _, job, room)) = due.min() else { return Ok(false) };
        if let Some(launch) = self.rooms[room].claim(job, &self.slots).await? {
            let (ended, attempt) = (self.ended.0.clone(), launch.attempt);
            let room = self.rooms[room].name().clone();
            tokio::spawn(async move {
                launch.over.cancelled().await;
                ended.send(Ended { room, attempt }).ok();
            });
        }
        Ok(true)
    }

    pub async fn conclude(&mut self, ended: Ended) -> Result<()> {
        self.slots.free(ended.attempt);
        match self.room(&ended.room) {
            Some(room) => room.conclude(ended.attempt).await,
            None => Ok(()),
        }
    }

    fn room(&mut self, name: &RoomName) -> Option<&mut Box<dyn AnyRoom>> {
        self.rooms.iter_mut().find(|room| room.name() == name)
    }

    fn time_to_wake(&self) -> Option<SignedDuration> {
        let now = (self.services.clock)();
        let next = self.rooms.iter().filter_map(|room| room.next_wake(now)).min()?;
        Some(next.max(now).duration_since(now))
    }
}
