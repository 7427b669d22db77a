//! What follows from any change to a task: today's settings, its waiting time, its live cards.

use serde_json::json;

use crate::kernel::ids::{MatterId, Revision};
use crate::kernel::offer::{Offer, Terms};
use crate::kernel::record::Fact;
use crate::kernel::turn::Ruling;
use crate::kernel::{hold, live};
use crate::rooms::delivery::brief::{Brief, Scope};
use crate::rooms::delivery::job::{self, Job};
use crate::rooms::delivery::task::{Phase, Task};
use crate::rooms::delivery::wording::{live_cards, notices};
use crate::rooms::delivery::{Delivery, Turn};

impl Delivery {
    pub(super) fn settle(&self, turn: &mut Turn, before: Option<&Task>, mut task: Task) {
        if task.phase().is_open() {
            self.stop_publishing(turn, &mut task);
            self.apply_settings(turn, &mut task);
        }
        let jobs = job::called_for(&task);
        hold::end_idle_pause(&mut task.hold, &mut task.pauses, &jobs);
        if before.is_none_or(|before| situation(before) != situation(&task)) {
            task.wait.begin_anew(turn.now);
        }
        if !self.waiting_on(&task).is_empty() && task.wait.take_reminder(turn.now) {
            self.tell_team(turn, notices::reminder(self, &task));
        }
        self.update_cards(turn, before, &task);
        let commit = |task: &Task| task.work.candidate.as_ref().map(|one| one.commit.clone());
        if before.and_then(commit) != commit(&task) {
            turn.errand(Job::MoveRefs(Some(task.id.clone())));
        }
        turn.save(task.id.clone(), task);
    }

    /// Puts a brief to the seats as the task's next revision.
    pub(super) fn issue(&self, turn: &mut Turn, task: &mut Task, brief: Brief, story: &str) {
        let revision = task.next_revision();
        let offer = Offer::new(&Terms {
            room: self.name.clone(),
            matter: task.id.clone(),
            revision,
            seats: self.seats.names(),
            content: Scope { brief, source: self.source.clone(), attachments: task.uploads() },
        });
        turn.record(&task.id, offer.as_fact(format!("{revision} {story}")));
        task.briefs.push(offer);
        task.drafting = false;
        task.start_afresh();
    }

    pub(in crate::rooms::delivery) fn look_again(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        self.edit(turn, id, |_, _| Ok(()))?;
        let cards = live_cards::of(self, &self.task(turn, id)?);
        live::refresh_cards(turn, (self.team, id), &cards);
        Ok(())
    }

    /// Someone may have objected after the backup was made, so no unfinished work goes on.
    pub(super) fn after_restore(&self, turn: &mut Turn, task: &mut Task) {
        task.skip_ahead(turn.restores);
        self.stop_publishing(turn, task);
        let is_open = task.phase().is_open();
        let voided = task.offer_mut().filter(|_| is_open).map(Offer::void_all);
        let story = "The room was restored from a backup.";
        turn.record(&task.id, Fact::new("restore", story).with(json!({"void": voided})));
        if voided.is_some_and(|seats| !seats.is_empty()) {
            self.tell_team(turn, notices::confirm_again(self, task));
        }
    }

    pub(super) fn has_owners_of(&self, brief: &Brief) -> bool {
        let seats = self.seats.names();
        brief.owners().all(|owner| seats.contains(owner))
    }

    fn apply_settings(&self, turn: &mut Turn, task: &mut Task) {
        if task.test_settings != self.test_settings {
            let had_evidence = task.evidence().is_some_and(|evidence| evidence.tests.is_some());
            task.test_settings = self.test_settings;
            task.work.candidate.iter_mut().for_each(|candidate| candidate.accepted = false);
            if had_evidence && task.work.next.is_none() {
                turn.record(&task.id, Fact::new("settings", "The test settings changed."));
                self.tell_team(turn, notices::testing_again(task));
            }
        }
        let id = task.id.clone();
        let Some(offer) = task.offer_mut() else { return };
        let seats = self.seats.names();
        if offer.terms().seats != seats || offer.content().source != self.source {
            let brief = offer.content().brief.clone();
            self.tell_team(turn, notices::reissued(task));
            if self.has_owners_of(&brief) {
                self.issue(turn, task, brief, "was issued, because the room's settings changed.");
            } else {
                turn.record(&id, Fact::new("settings", "A seat that the brief names is gone."));
                task.drafting = true;
                task.start_afresh();
            }
            return;
        }
        for (seat, signature) in offer.void_unseated(&self.seats) {
            let name = &signature.act.by.name;
            let story = format!("{name} left the seat {seat}, so their confirmation is void.");
            turn.record(&id, Fact::new("void", story).with(json!({"seat": seat})));
            self.tell_team(turn, notices::voided(self, offer, &seat, signature.act.by.id));
        }
    }

    /// Shows the cards that the task has now, and retires those that it no longer has.
    fn update_cards(&self, turn: &mut Turn, before: Option<&Task>, task: &Task) {
        let old = before.map(|before| live_cards::of(self, before)).unwrap_or_default();
        let (new, farewell) =
            (live_cards::of(self, task), |gone: &_| live_cards::farewell(gone, task));
        for letter in live::letters((self.team, &task.id), &old, &new, farewell) {
            // A new task's status message is also the answer to `start`.
            if before.is_none() { turn.announce(letter) } else { turn.post(letter) }
        }
    }
}

/// When this changes, a new wait begins.
fn situation(task: &Task) -> (Phase, Revision, usize) {
    (task.phase(), task.revision(), task.offer().map_or(0, |offer| offer.objections().len()))
}
