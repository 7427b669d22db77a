//! Accepting a commit, and the separate step of publishing it.

use serde_json::json;

use super::HEAD;
use crate::kernel::digest::HexPrefix;
use crate::kernel::gate::{self, Permit, Shut};
use crate::kernel::ids::{CommitId, MatterId, UserId};
use crate::kernel::input::Request;
use crate::kernel::record::Fact;
use crate::kernel::turn::Ruling;
use crate::rooms::delivery::agreement::Effect;
use crate::rooms::delivery::command::BriefName;
use crate::rooms::delivery::evidence::Evidence;
use crate::rooms::delivery::job::Job;
use crate::rooms::delivery::task::{Acceptance, Next, Phase, Publishing, Task};
use crate::rooms::delivery::wording::{notices, refusals};
use crate::rooms::delivery::{Delivery, Turn, agreement};

impl Delivery {
    pub(super) fn accept(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        named: &BriefName,
        commit: &Option<HexPrefix>,
    ) -> Ruling {
        self.lead_edit(turn, (from, "accept work"), id, |turn, task| {
            if let Some(revision) = named.version.filter(|named| *named < task.revision()) {
                return Err(refusals::superseded(task, revision).into());
            }
            let on_offer = task.phase() == Phase::AwaitingAcceptance;
            let proven = task.evidence().and_then(Evidence::proven).filter(|_| on_offer);
            let (Some(offer), Some(proven)) = (task.offer(), proven) else {
                return Err(refusals::not_now(self, task, "No commit is on offer.").into());
            };
            let (Some((revision, hash)), Some(commit)) = (named.whole(), commit) else {
                return Err(refusals::accept_what(self, task).into());
            };
            if offer.named_by(revision, hash).is_err() || !commit.names(&proven.candidate.commit) {
                return Err(refusals::other_commit(self, task).into());
            }
            gate::pass(offer, &self.seats, offer.digest()).map_err(refusals::shut)?;

            let candidate = proven.candidate;
            if self.source.is_none() {
                // A candidate contains its base, and the head only ever moves forward.
                if turn.paper::<CommitId>(HEAD)?.is_some_and(|head| head != candidate.base) {
                    turn.record(id, Fact::new("refresh", "Other work was accepted first."));
                    task.work.next = Some(Next::Merge);
                    self.announce(turn, notices::overtaken(task));
                    return Ok(());
                }
                turn.file(HEAD, &candidate.commit);
                turn.errand(Job::MoveRefs(Some(id.clone())));
            }
            let standing = agreement::standing(turn)?;
            let effect = Effect::compute(task, offer, &standing);
            agreement::establish(turn, offer, &effect, proven.tests);
            let (name, short) = (&from.act.by.name, candidate.commit.short());
            let fact = Fact::new("acceptance", format!("{name} accepted commit {short}."));
            let detail =
                json!({"revision": revision, "hash": offer.digest(), "commit": candidate.commit});
            turn.record(id, fact.by(&from.act).with(detail));
            let acceptance = Acceptance {
                act: from.act.clone(),
                brief: offer.clone(),
                candidate: candidate.clone(),
                test_settings: task.test_settings,
                packages: task.work.packages.installed.clone(),
            };
            self.announce(turn, notices::accepted(self, task, &acceptance, &effect));
            turn.errand(Job::Receipt(id.clone(), revision, task.acceptances.len()));
            task.acceptances.push(acceptance);
            task.work.candidate.iter_mut().for_each(|candidate| candidate.accepted = true);
            Ok(())
        })
    }

    pub(super) fn publish(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        commit: &HexPrefix,
    ) -> Ruling {
        self.edit(turn, id, |turn, task| {
            let (_, accepted) = self.clear_publishing(task, from.act.by.id)?;
            if !commit.names(&accepted) {
                return Err(refusals::not_the_accepted_commit(task, &accepted).into());
            }
            if task.publishing.is_some() {
                return Err(refusals::not_now(self, task, "That is under way already.").into());
            }
            let story = format!("{} asked to publish {}.", from.act.by.name, accepted.short());
            let fact = Fact::new("publish", story).by(&from.act);
            turn.record(id, fact.with(json!({"commit": accepted})));
            self.announce(turn, notices::publishing(task, &from.act, &accepted));
            let act = from.act.clone();
            task.publishing = Some(Publishing { act, commit: accepted, not_before: None });
            Ok(())
        })
    }

    /// The push may have arrived though its job is stopped, so another job looks, and records it.
    pub(super) fn stop_publishing(&self, turn: &mut Turn, task: &mut Task) {
        if let Some(Publishing { commit, .. }) = task.publishing.take() {
            turn.errand(Job::CheckPush(task.id.clone(), commit));
        }
    }

    pub(super) fn record_stopped_push(
        &self,
        turn: &mut Turn,
        (id, commit): (&MatterId, &CommitId),
        was_pushed: Result<bool, &str>,
    ) -> Ruling {
        let (short, detail) = (commit.short(), json!({"commit": commit}));
        let fact = match was_pushed {
            Ok(true) => {
                Fact::new("publication", format!("Commit {short} was pushed to pact/{id}."))
            }
            Ok(false) => {
                Fact::new("setback", format!("Publishing {short} stopped before the push."))
            }
            Err(_) => {
                Fact::new("setback", format!("Publishing {short} stopped, perhaps after the push."))
            }
        };
        turn.record(id, fact.with(detail));
        self.tell_team(turn, notices::publishing_stopped(id, commit, was_pushed));
        self.edit(turn, id, |_, _| Ok(()))
    }

    /// The gate for publishing: once for the command, and again when its job is claimed.
    pub(super) fn clear_publishing(
        &self,
        task: &Task,
        person: UserId,
    ) -> Ruling<(Permit, CommitId)> {
        if self.source.is_none() {
            return Err(refusals::nowhere_to_publish().into());
        }
        if !self.publishers.contains(&person) {
            return Err(refusals::not_publisher(self).into());
        }
        let Some(accepted) = task.find_publishable() else {
            let why = "Only the accepted commit of a task's latest version can be published.";
            return Err(refusals::not_now(self, task, why).into());
        };
        if accepted.brief.content().source != self.source {
            return Err(refusals::other_repository(task).into());
        }
        let digest = accepted.brief.digest();
        let permit = gate::pass_finished(&accepted.brief, digest).map_err(refusals::shut)?;
        // Someone may have objected to that brief while the task was open again.
        let current = task.briefs.iter().find(|offer| offer.digest() == digest);
        if let Some(objection) = current.and_then(|offer| offer.objections().first()) {
            return Err(refusals::shut(Shut::Objection(objection.seat.clone())).into());
        }
        Ok((permit, accepted.candidate.commit.clone()))
    }
}
