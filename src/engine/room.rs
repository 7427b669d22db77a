//! One room at work: its rules, its worker, and what the engine keeps in memory about it.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::Mutex;

use super::Services;
use super::commit::Cause;
use super::input::{Event, RoomInfo};
use super::recent::Recent;
use super::run_job::{Launch, Running};
use super::slots::Slots;
use crate::kernel::card::Card;
use crate::kernel::digest::Digest;
use crate::kernel::grammar::Parser;
use crate::kernel::ids::{MatterId, MessageId, RoomName};
use crate::kernel::kind::{Job, Kind, Load};
use crate::kernel::letter::{Letter, Presence};
use crate::kernel::record::Row;
use crate::kernel::restores::{RESTORES, Restores};
use crate::kernel::turn::{Mail, Ruling, Turn};
use crate::kernel::voice;
use crate::store::jobs::{AttemptId, JobId, Pending};
use crate::store::{self, Result, StoreError};
use crate::tools::desk::Worker;

pub struct Room<K: Kind> {
    pub(super) name: RoomName,
    pub(super) kind: K,
    pub(super) worker: Arc<dyn Worker<K>>,
    pub(super) services: Services,
    pub(super) parser: Parser<K::Command>,
    /// These three mirror the database, and change only after a commit.
    pub(super) open: BTreeMap<MatterId, Row<K::Detail>>,
    pub(super) jobs: BTreeMap<JobId, Pending<K::Job>>,
    pub(super) recent: Mutex<Recent<K::Matter>>,
    pub(super) running: BTreeMap<AttemptId, Running<K>>,
    /// Jobs and matters that nothing can be done about, because a seal fails.
    pub(super) stuck_jobs: BTreeSet<JobId>,
    pub(super) stuck_matters: BTreeSet<MatterId>,
    pub(super) restores: Restores,
    pub(super) newest_command: MessageId,
    pub(super) caught_up: bool,
    pub(super) board_is_stale: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the room `{0}` already holds {1} records; give the new room another name")]
    OtherKind(RoomName, String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A [`Room`] of any kind.
#[async_trait]
pub trait AnyRoom: Any + Send + Sync {
    fn name(&self) -> &RoomName;
    fn info(&self) -> RoomInfo;
    async fn apply(&mut self, event: &mut Event) -> Result<()>;
    /// Wakes one matter whose time has come, if there is one.
    async fn revisit_one(&mut self, now: Timestamp) -> Result<bool>;
    async fn refresh_board(&mut self) -> Result<bool>;
    fn due_jobs(&self, now: Timestamp) -> Vec<(Load, JobId)>;
    fn next_wake(&self, now: Timestamp) -> Option<Timestamp>;
    /// Takes a job through the gate and starts it, if the gate opens.
    async fn claim(&mut self, job: JobId, slots: &Slots) -> Result<Option<Launch>>;
    async fn conclude(&mut self, attempt: AttemptId) -> Result<()>;
    /// Takes the running jobs of the same room under its earlier configuration.
    fn take_over_from(&mut self, old: &mut dyn AnyRoom);
    async fn abandon_jobs(&mut self);
}

impl<K: Kind> Room<K> {
    /// Loads the room, and holds its open matters against its settings if those have changed.
    pub async fn open(
        name: RoomName,
        kind: K,
        worker: Arc<dyn Worker<K>>,
        services: &Services,
    ) -> std::result::Result<Self, OpenError> {
        let mut db = services.store.lock().await;
        let known = store::rooms::enter(&mut db, &name, K::NAME).await?;
        if known.kind != K::NAME {
            return Err(OpenError::OtherKind(name, known.kind));
        }
        store::inventory::seal_if_unsealed(&mut db, &services.sealer, &name).await?;
        let open = store::matters::open_rows(&mut db, &name).await?;
        let jobs = store::jobs::pending(&mut db, &name).await?;
        let restores = store::rooms::restores(&mut db, &services.sealer, &name).await?;
        let newest_command = store::inbox::newest(&mut db).await?;
        let recent = Recent::new(&mut db).await?.into();
        drop(db);
        let damaged = open.iter().filter(|(_, row)| row.is_none());
        let damaged = damaged.map(|(id, _)| id.clone()).collect();
        let mut room = Self {
            open: open.into_iter().filter_map(|(id, row)| Some((id, row?))).collect(),
            jobs: jobs.into_iter().collect(),
            recent,
            name,
            kind,
            worker,
            services: services.clone(),
            parser: Parser::default(),
            running: BTreeMap::new(),
            stuck_jobs: BTreeSet::new(),
            stuck_matters: BTreeSet::new(),
            restores: restores.clone(),
            newest_command,
            caught_up: false,
            board_is_stale: true,
        };
        room.mend(damaged).await?;
        if let Some(backed_up) = restores.unannounced {
            room.act(|kind, turn| announce_restore(kind, turn, &restores, backed_up)).await?;
        }
        let settings = room.kind.settings();
        if known.settings != settings.to_string() {
            for id in room.open.keys().cloned().collect::<Vec<_>>() {
                room.revisit(id).await?;
            }
            let mut db = services.store.lock().await;
            store::rooms::settings_applied(&mut db, &room.name, settings).await?;
        }
        let pending = Vec::from_iter(room.jobs.values().map(|pending| pending.order.job.clone()));
        room.act(|kind, turn| kind.open(turn, &pending)).await?;
        Ok(room)
    }

    /// Rows and jobs follow from a matter's sealed state, so saving it again replaces any that
    /// cannot be read.
    async fn mend(&mut self, mut damaged: BTreeSet<MatterId>) -> Result<()> {
        let mut jobs = store::jobs::ids(&mut *self.services.store.lock().await, &self.name).await?;
        jobs.retain(|(id, _)| !self.jobs.contains_key(id));
        damaged.extend(jobs.iter().filter_map(|(_, matter)| matter.clone()));
        for id in damaged {
            self.act(|_, turn| save_again(turn, &id)).await?;
        }
        let lost_count = jobs.iter().filter(|(_, matter)| matter.is_none()).count();
        if lost_count > 0 {
            let mut decision = self.no_change();
            let notice = Letter::new(self.kind.channels()[0], voice::jobs_dropped(lost_count));
            decision.changes.mail.push(Mail::Post(notice));
            self.commit(decision, Cause::Housekeeping).await?;
        }
        for (job, _) in jobs {
            store::jobs::remove(&mut *self.services.store.lock().await, job).await?;
        }
        Ok(())
    }

    /// Runs a rule that no person is waiting on. False if it was refused.
    async fn act(&mut self, rule: impl Fn(&K, &mut Turn<K>) -> Ruling + Sync) -> Result<bool> {
        match self.decide(rule).await? {
            Ok((decision, ())) => self.commit(decision, Cause::Housekeeping).await.map(|_| true),
            Err(_) => Ok(false),
        }
    }

    async fn revisit(&mut self, id: MatterId) -> Result<()> {
        match self.decide(|kind, turn| kind.revisit(turn, &id)).await? {
            Ok((mut decision, ())) => {
                self.notify_successors(&mut decision.changes);
                self.commit(decision, Cause::Housekeeping).await?;
            }
            Err(_) => drop(self.stuck_matters.insert(id)),
        }
        Ok(())
    }

    fn wakes(&self) -> impl Iterator<Item = (Timestamp, &MatterId)> {
        let wakes = self.open.values().filter_map(|row| Some((row.wake_at?, &row.id)));
        wakes.filter(|(_, id)| self.caught_up && !self.stuck_matters.contains(id))
    }

    fn unclaimed(&self) -> impl Iterator<Item = (&JobId, &Pending<K::Job>)> {
        let is_running = |id: &JobId| self.running.values().any(|running| running.job == *id);
        let jobs = self.jobs.iter().filter(|_| self.caught_up);
        jobs.filter(move |(id, _)| !is_running(id) && !self.stuck_jobs.contains(id))
    }
}

#[async_trait]
impl<K: Kind> AnyRoom for Room<K> {
    fn name(&self) -> &RoomName {
        &self.name
    }

    fn info(&self) -> RoomInfo {
        RoomInfo {
            name: self.name.clone(),
            grammar: self.parser.grammar.clone(),
            channels: self.kind.channels(),
            members: self.kind.members(),
        }
    }

    async fn apply(&mut self, event: &mut Event) -> Result<()> {
        self.hear(event).await
    }

    async fn revisit_one(&mut self, now: Timestamp) -> Result<bool> {
        let Some(id) = self.wakes().find(|(at, _)| *at <= now).map(|(_, id)| id.clone()) else {
            return Ok(false);
        };
        self.revisit(id).await.map(|()| true)
    }

    async fn refresh_board(&mut self) -> Result<bool> {
        if !(self.board_is_stale && self.caught_up) {
            return Ok(false);
        }
        self.act(show_board).await?;
        self.board_is_stale = false;
        Ok(true)
    }

    fn due_jobs(&self, now: Timestamp) -> Vec<(Load, JobId)> {
        let is_due = |job: &Pending<K::Job>| job.order.not_before.is_none_or(|at| at <= now);
        let due = self.unclaimed().filter(|(_, job)| is_due(job));
        due.map(|(id, job)| (job.order.job.load(), *id)).collect()
    }

    fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        // A job that is due already is waiting for a slot, and not for the clock.
        let jobs = self.unclaimed().filter_map(|(_, job)| job.order.not_before);
        jobs.filter(|at| *at > now).chain(self.wakes().map(|(at, _)| at)).min()
    }

    async fn claim(&mut self, job: JobId, slots: &Slots) -> Result<Option<Launch>> {
        self.launch(job, slots).await
    }

    async fn conclude(&mut self, attempt: AttemptId) -> Result<()> {
        self.collect(attempt).await
    }

    fn take_over_from(&mut self, old: &mut dyn AnyRoom) {
        if let Some(old) = (old as &mut dyn Any).downcast_mut::<Self>() {
            self.running = std::mem::take(&mut old.running);
            let unwanted = self.running.values().filter(|one| !self.jobs.contains_key(&one.job));
            unwanted.for_each(Running::stop);
        }
    }

    async fn abandon_jobs(&mut self) {
        self.running.values().for_each(Running::stop);
        for running in std::mem::take(&mut self.running).into_values() {
            running.join().await.0.ok();
        }
    }
}

fn save_again<K: Kind>(turn: &mut Turn<K>, id: &MatterId) -> Ruling {
    if let Some(matter) = turn.matter(id)? {
        turn.save(id.clone(), matter);
    }
    Ok(())
}

/// Posts the board's pages that differ from those last posted.
fn show_board<K: Kind>(kind: &K, turn: &mut Turn<K>) -> Ruling {
    const PAPER: &str = "board";
    let team = kind.channels()[0];
    let pages = kind.board(&turn.open_rows());
    let shown: Vec<Digest> = turn.paper(PAPER)?.unwrap_or_default();
    let digests: Vec<Digest> = pages.iter().map(|page| Digest::of(&(team, page))).collect();
    for index in (0..pages.len().max(shown.len())).filter(|&at| digests.get(at) != shown.get(at)) {
        let (card, presence) = match pages.get(index) {
            Some(page) => (page.clone(), Presence::Pinned),
            None => (Card::default(), Presence::Removed),
        };
        turn.post(Letter::new(team, card).live(format!("board/{index}"), presence));
    }
    if digests != shown {
        turn.file(PAPER, &digests);
    }
    Ok(())
}

fn announce_restore<K: Kind>(
    kind: &K,
    turn: &mut Turn<K>,
    restores: &Restores,
    backed_up: Timestamp,
) -> Ruling {
    for channel in kind.channels() {
        turn.post(Letter::new(channel, voice::restored(backed_up)));
    }
    turn.file(RESTORES, &Restores { unannounced: None, ..restores.clone() });
    Ok(())
}
