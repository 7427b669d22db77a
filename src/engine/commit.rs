//! Stores a decision in one transaction, and only then acts on it.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::Room;
use super::decide::Decision;
use super::recent::Verified;
use crate::kernel::ids::{ChannelId, MatterId};
use crate::kernel::input::Remark;
use crate::kernel::kind::Kind;
use crate::kernel::letter::Letter;
use crate::kernel::offer::Act;
use crate::kernel::record::{Entry, Fact};
use crate::kernel::turn::{Changes, Mail, Shelved};
use crate::kernel::usage::Usage;
use crate::store::jobs::{AttemptId, Ending, JobId, Pending};
use crate::store::{self, Db, Result};

/// What led to a decision. It is recorded in the same transaction, so it cannot lead to two.
pub enum Cause<'a> {
    Housekeeping,
    Command {
        act: &'a Act,
        line: &'a str,
        was_applied: bool,
        typed_in: Option<ChannelId>,
        remark: Option<Remark>,
        runs_a_model: bool,
    },
    Claim(JobId),
    /// The gate stayed shut.
    Dropped(JobId),
    OverBudget(JobId),
    Ended {
        job: JobId,
        attempt: AttemptId,
        ending: Ending,
        usage: &'a [Usage],
    },
}

#[derive(Default)]
pub struct Committed {
    /// The token of the attempt that a claim began.
    pub attempt: Option<AttemptId>,
    /// Each is cancelled once a job that this decision stopped is gone.
    pub stopping: Vec<CancellationToken>,
}

struct JobChanges<J> {
    removed: Vec<JobId>,
    /// Each with its new `not_before`.
    rescheduled: Vec<(JobId, Option<jiff::Timestamp>)>,
    added: Vec<Pending<J>>,
}

impl<K: Kind> Room<K> {
    pub(super) async fn commit(
        &mut self,
        decision: Decision<K>,
        cause: Cause<'_>,
    ) -> Result<Committed> {
        let Decision { now, mut changes, mut loaded, inventory } = decision;
        self.stamp_buttons(&mut changes.mail);
        let changes_records = changes.changes_records();
        let mut inventory = inventory.unwrap_or_default();
        let jobs = self.job_changes(&changes, &cause);
        let outbox = &self.services.outbox;
        // Anyone can ask for an answer, so these alone could pile up without end.
        let only_answers = matches!(cause, Cause::Command { .. }) && changes.changes_nothing();
        let letters = changes.mail.drain(..).filter_map(public);
        let letters = letters.filter(|letter| !only_answers || outbox.has_room_at(&letter.to));
        let envelopes: Vec<_> = letters.map(|letter| outbox.envelope(letter, now)).collect();
        let is_idle = changes.changes_nothing() && envelopes.is_empty();
        if is_idle && matches!(cause, Cause::Housekeeping) {
            return Ok(Committed::default());
        }

        let (room, services) = (&self.name, self.services.clone());
        let mut db = services.store.lock().await;
        let mut tx = store::begin(&mut db).await?;
        let attempt = self.record(&mut tx, cause, now).await?;
        let mut saved = Vec::new();
        for (id, state) in changes.matters {
            let facts = changes.facts.remove(&id).unwrap_or_else(|| vec![Fact::new("saved", "")]);
            let mut entries: Vec<_> = facts
                .into_iter()
                .map(|fact| Entry { at: now, fact, hash: String::new() })
                .collect();
            self.recent.get_mut().remove(&id);
            let (head, mut ledger) =
                loaded.remove(&id).map(Verified::into_chain).unwrap_or_default();
            let (row, sealer) = (self.kind.row(&state), &services.sealer);
            inventory.update_matter(sealer, &id.0, head.length, head.length + entries.len() as i64);
            let head =
                store::matters::save(&mut tx, sealer, room, head, (&state, &row), &mut entries)
                    .await?;
            ledger.append(&mut entries);
            saved.push((row, Verified { matter: Arc::new(Shelved { state, ledger }), head }));
        }
        for (key, body) in &changes.papers {
            let sealing = (&services.sealer, &mut inventory);
            store::rooms::file(&mut tx, sealing, room, key, body.as_deref()).await?;
        }
        if changes_records {
            inventory.save(&mut tx, &services.sealer, room).await?;
        }
        for (job, not_before) in &jobs.rescheduled {
            store::jobs::reschedule(&mut tx, *job, *not_before).await?;
        }
        for job in &jobs.removed {
            store::jobs::remove(&mut tx, *job).await?;
        }
        let mut added = Vec::new();
        for job in jobs.added {
            added.push((store::jobs::add(&mut tx, room, &job).await?, job));
        }
        store::outbox::add(&mut tx, room, &envelopes).await?;
        tx.commit().await?;
        drop(db);

        if changes_records {
            self.recent.get_mut().set_inventory(inventory);
        }
        for (job, not_before) in jobs.rescheduled {
            self.jobs.entry(job).and_modify(|pending| pending.order.not_before = not_before);
        }
        for (row, verified) in saved {
            self.recent.get_mut().keep(row.id.clone(), verified);
            let before = match row.open {
                true => self.open.insert(row.id.clone(), row.clone()),
                false => self.open.remove(&row.id),
            };
            self.board_is_stale |= before != Some(row);
        }
        self.jobs.retain(|id, _| !jobs.removed.contains(id));
        self.jobs.extend(added);
        let unwanted = self.running.values().filter(|running| jobs.removed.contains(&running.job));
        let stopping: Vec<_> = unwanted.map(|running| running.stop_and_watch()).collect();
        services.outbox.send(envelopes, &stopping);
        Ok(Committed { attempt, stopping })
    }

    /// Binds each button to the latest restore, if there has been one.
    pub(super) fn stamp_buttons(&self, mail: &mut [Mail]) {
        for button in mail.iter_mut().flat_map(|mail| &mut mail.card_mut().buttons) {
            button.timeline = self.restores.timelines.last().copied();
        }
    }

    async fn record(
        &self,
        db: &mut Db,
        cause: Cause<'_>,
        now: jiff::Timestamp,
    ) -> Result<Option<AttemptId>> {
        match cause {
            Cause::Housekeeping | Cause::Dropped(_) => {}
            Cause::Command { act, line, was_applied, typed_in, remark, runs_a_model } => {
                if runs_a_model {
                    store::jobs::note_model_command(db, act.by.id, now).await?;
                }
                store::inbox::record(db, &self.name, act, line, was_applied).await?;
                if let Some(channel) = typed_in {
                    store::inbox::advance(db, channel, act.source).await?;
                }
                if let Some(remark) = remark {
                    store::inbox::remember(db, &self.name, &[remark], typed_in.is_some()).await?;
                }
            }
            Cause::OverBudget(job) => store::jobs::stopped_for_budget(db, job, now).await?,
            Cause::Claim(job) => return store::jobs::attempt(db, job, now).await.map(Some),
            Cause::Ended { attempt, ending, usage, .. } => {
                store::jobs::end(db, attempt, now, ending, usage).await?;
            }
        }
        Ok(None)
    }

    /// Holds the stored jobs against those that each saved matter now calls for.
    fn job_changes(&self, changes: &Changes<K>, cause: &Cause) -> JobChanges<K::Job> {
        let (claimed, over) = match *cause {
            Cause::Claim(job) => (Some(job), None),
            Cause::Dropped(job) | Cause::OverBudget(job) | Cause::Ended { job, .. } => {
                (None, Some(job))
            }
            Cause::Housekeeping | Cause::Command { .. } => (None, None),
        };
        let has_begun = |id: JobId| {
            Some(id) == claimed || self.running.values().any(|running| running.job == id)
        };
        let stored = || self.jobs.iter().filter(|(id, _)| Some(**id) != over);
        let mut jobs = JobChanges {
            removed: Vec::from_iter(over),
            rescheduled: Vec::new(),
            added: Vec::new(),
        };
        let pending = |matter: Option<&MatterId>, order| Pending { matter: matter.cloned(), order };

        for (id, matter) in &changes.matters {
            let mut wanted = self.kind.jobs(matter);
            for (&job, stored) in stored().filter(|(_, job)| job.matter.as_ref() == Some(id)) {
                let Some(index) = wanted.iter().position(|order| order.job == stored.order.job)
                else {
                    jobs.removed.push(job);
                    continue;
                };
                let not_before = wanted.remove(index).not_before;
                if not_before != stored.order.not_before {
                    jobs.rescheduled.push((job, not_before));
                }
            }
            jobs.added.extend(wanted.into_iter().map(|order| pending(Some(id), order)));
        }
        for errand in &changes.errands {
            if !stored().any(|(id, job)| job.order.job == errand.job && !has_begun(*id)) {
                jobs.added.push(pending(None, errand.clone()));
            }
        }
        jobs
    }
}

/// Replies are addressed, or handed to an interaction, before a decision is committed.
fn public(mail: Mail) -> Option<Letter> {
    match mail {
        Mail::Announcement(letter) | Mail::Post(letter) => Some(letter),
        Mail::Reply(_) => None,
    }
}
