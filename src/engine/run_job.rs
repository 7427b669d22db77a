//! A job's life: through the gate, onto its own task, and back as an outcome.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::commit::Cause;
use super::slots::{Slot, Slots};
use super::{Room, Services, insist};
use crate::kernel::ids::RoomName;
use crate::kernel::kind::{Cleared, Job, Kind, Setback};
use crate::kernel::turn::Mail;
use crate::kernel::usage::Usage;
use crate::store::Result;
use crate::store::jobs::{self, AttemptId, Ending, JobId};
use crate::tools::desk::Desk;
use crate::tools::process::{Leash, end_strays};
use crate::tools::state_dir::remove_tree;

pub struct Launch {
    pub attempt: AttemptId,
    /// Cancelled once the attempt can be collected.
    pub over: CancellationToken,
}

pub struct Ended {
    pub room: RoomName,
    pub attempt: AttemptId,
}

type Returned<K> = (std::result::Result<<K as Kind>::Outcome, Setback>, Vec<Usage>);

pub struct Running<K: Kind> {
    pub job: JobId,
    stop: CancellationToken,
    over: CancellationToken,
    task: JoinHandle<Returned<K>>,
}

impl<K: Kind> Running<K> {
    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// The token is cancelled once the job's processes and files are gone.
    pub fn stop_and_watch(&self) -> CancellationToken {
        self.stop();
        self.over.clone()
    }

    pub async fn join(self) -> Returned<K> {
        self.task.await.unwrap_or_else(|_| (Err(our_fault()), Vec::new()))
    }
}

impl<K: Kind> Room<K> {
    pub(super) async fn launch(&mut self, id: JobId, slots: &Slots) -> Result<Option<Launch>> {
        let job = self.jobs[&id].order.job.clone();
        if let Some(setback) = self.over_budget(id).await? {
            let is_final = matches!(setback, Setback::Failed(_));
            let cause = if is_final { Cause::OverBudget(id) } else { Cause::Dropped(id) };
            return self.apply_outcome(id, &Err(setback), cause).await.map(|()| None);
        }
        let (mut decision, cleared) = match self
            .decide(|kind, turn| kind.dispatch(turn, &job))
            .await?
        {
            Ok(cleared) => cleared,
            Err(refusal) => {
                tracing::warn!(room = %self.name, ?job, "the gate stayed shut: {refusal}");
                let setback = Err(Setback::Failed(refusal.to_string()));
                return self.apply_outcome(id, &setback, Cause::Dropped(id)).await.map(|()| None);
            }
        };
        let mail = &mut decision.changes.mail;
        if !mail.is_empty() && self.was_interrupted(id).await? {
            // Its start has been announced once, and a crash loop must not fill a channel.
            mail.retain(|mail| matches!(mail, Mail::Post(letter) if letter.live.is_some()));
        }
        let attempt = self.commit(decision, Cause::Claim(id)).await?.attempt;
        let attempt = attempt.expect("a claim begins an attempt");
        tracing::info!(room = %self.name, attempt = attempt.0, ?job, "job started");
        let slot = slots.take(attempt, &self.name, job.load());
        let running = self.spawn(id, attempt, cleared, slot);
        let over = running.over.clone();
        if !self.jobs.contains_key(&id) {
            running.stop();
        }
        self.running.insert(attempt, running);
        Ok(Some(Launch { attempt, over }))
    }

    async fn was_interrupted(&self, id: JobId) -> Result<bool> {
        jobs::was_interrupted(&mut *self.services.store.lock().await, id).await
    }

    async fn over_budget(&self, id: JobId) -> Result<Option<Setback>> {
        let (Services { store, limits, clock, .. }, pending) = (&self.services, &self.jobs[&id]);
        if !pending.order.job.load().uses_an_agent() {
            return Ok(None);
        }
        limits
            .over_budget(&mut *store.lock().await, &self.name, pending.matter.as_ref(), clock())
            .await
    }

    fn spawn(&self, job: JobId, attempt: AttemptId, cleared: Cleared<K>, slot: Slot) -> Running<K> {
        let (stop, over) = (CancellationToken::new(), CancellationToken::new());
        let leash = Leash { stop: stop.clone(), secrets: self.services.secrets.clone() };
        let dir = self.services.jobs_dir.join(attempt.0.to_string());
        let desk = Desk::new(cleared.permit, leash, dir.clone(), Box::new(slot));
        let (worker, over_on_drop) = (self.worker.clone(), over.clone().drop_guard());
        let task = tokio::spawn(async move {
            let _over = over_on_drop;
            let work = AssertUnwindSafe(worker.run(cleared.assignment, &desk)).catch_unwind();
            let outcome = work.await.unwrap_or_else(|_| Err(our_fault()));
            let clear = move || {
                end_strays(&dir);
                remove_tree(&dir)
            };
            if let Ok(Err(error)) = tokio::task::spawn_blocking(clear).await {
                tracing::warn!("could not remove {}: {error}", desk.dir.display());
            }
            (outcome, desk.spent())
        });
        Running { job, stop, over, task }
    }

    pub(super) async fn collect(&mut self, attempt: AttemptId) -> Result<()> {
        let Some(running) = self.running.remove(&attempt) else { return Ok(()) };
        let job = running.job;
        let (outcome, usage) = running.join().await;
        let redact = |text: String| self.services.secrets.redact(&text);
        let outcome = outcome.map_err(|setback| match setback {
            Setback::Failed(why) => Setback::Failed(redact(why)),
            Setback::Paused { cause, until } => Setback::Paused { cause: redact(cause), until },
        });
        let ending = match &outcome {
            _ if !self.jobs.contains_key(&job) => Ending::Superseded,
            Ok(_) => Ending::Done,
            Err(Setback::Paused { .. }) => Ending::Paused,
            Err(Setback::Failed(_)) => Ending::Failed,
        };
        let setback = outcome.as_ref().err().filter(|_| self.jobs.contains_key(&job));
        let setback = setback.map(tracing::field::debug);
        tracing::info!(room = %self.name, attempt = attempt.0, ?ending, setback, "job ended");
        let cause = || Cause::Ended { job, attempt, ending, usage: &usage };
        insist!(self.services.store, self.apply_outcome(job, &outcome, cause()).await)
    }

    async fn apply_outcome(
        &mut self,
        id: JobId,
        outcome: &std::result::Result<K::Outcome, Setback>,
        cause: Cause<'_>,
    ) -> Result<()> {
        let Some(job) = self.jobs.get(&id).map(|pending| &pending.order.job) else {
            return self.commit(self.no_change(), cause).await.map(drop);
        };
        let decided = self.decide(|kind, turn| match outcome {
            Ok(outcome) => kind.finish(turn, job, outcome),
            Err(setback) => kind.set_back(turn, job, setback),
        });
        match decided.await? {
            Ok((decision, ())) => drop(self.commit(decision, cause).await?),
            // Its matter cannot even be told. It stays stored, and is left until the next start.
            Err(_) => drop(self.stuck_jobs.insert(id)),
        }
        Ok(())
    }
}

fn our_fault() -> Setback {
    Setback::Failed(
        "PactRoom itself failed on this step. The operator's log has the detail.".into(),
    )
}
