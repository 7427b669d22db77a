//! The lead's commands that start, redirect and end work.

use serde_json::json;

use crate::kernel::digest::HexPrefix;
use crate::kernel::ids::MatterId;
use crate::kernel::input::{Media, Request, Upload};
use crate::kernel::offer::Act;
use crate::kernel::record::Fact;
use crate::kernel::text::excerpt;
use crate::kernel::turn::Ruling;
use crate::rooms::delivery::command::task_numbered;
use crate::rooms::delivery::task::{Next, Phase, Task, Wish};
use crate::rooms::delivery::wording::{notices, refusals};
use crate::rooms::delivery::{Delivery, Turn};

/// How much of a person's text the history repeats. The ledger keeps all of it.
const IN_HISTORY: usize = 200;

impl Delivery {
    pub(super) fn start(&self, turn: &mut Turn, from: &Request, text: &str) -> Ruling {
        self.require_lead(from, "start a task")?;
        self.open_task(turn, &from.act, text, readable_uploads(from)?).map(drop)
    }

    pub(super) fn open_task(
        &self,
        turn: &mut Turn,
        act: &Act,
        text: &str,
        uploads: &[Upload],
    ) -> Ruling<MatterId> {
        let id = task_numbered(turn.next_number('T')?);
        let mut task = Task::new(id.clone(), self.test_settings, turn.restores);
        add_wish(&mut task, act, text, uploads);
        turn.record(&id, said("start", act, "started the task", text));
        self.settle(turn, None, task);
        Ok(id)
    }

    pub(super) fn change(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        text: &str,
    ) -> Ruling {
        self.lead_edit(turn, (from, "change a brief"), id, |turn, task| {
            self.redraft(turn, task, &from.act, text, readable_uploads(from)?);
            Ok(())
        })
    }

    pub(super) fn redraft(
        &self,
        turn: &mut Turn,
        task: &mut Task,
        act: &Act,
        text: &str,
        uploads: &[Upload],
    ) {
        self.announce(turn, notices::changing(task, act, text));
        turn.record(&task.id, said("change", act, "asked for a change", text));
        add_wish(task, act, text, uploads);
        task.drafting = true;
        task.start_afresh();
    }

    pub(super) fn rework(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        text: &str,
    ) -> Ruling {
        self.lead_edit(turn, (from, "send work back"), id, |turn, task| {
            let unsigned = [Phase::Planning, Phase::AwaitingDecision, Phase::AwaitingConfirmation];
            if task.cancelled || unsigned.contains(&task.step()) {
                return Err(refusals::not_now(self, task, "There is no work to send back.").into());
            }
            let problems = match task.work.next.take() {
                Some(Next::Build(problems)) => problems,
                _ => Vec::new(),
            };
            task.order_build(problems);
            (task.work.packages.asked, task.work.packages.allowed) = (None, None);
            resume(task, Some(text));
            turn.record(id, said("rework", &from.act, "sent the work back", text));
            self.announce(turn, notices::reworking(task, &from.act, text));
            Ok(())
        })
    }

    pub(super) fn retry(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        hint: Option<&str>,
    ) -> Ruling {
        self.lead_edit(turn, (from, "resume a task"), id, |turn, task| {
            if !matches!(task.phase(), Phase::Blocked | Phase::Paused) {
                return Err(refusals::not_now(self, task, "There is nothing to retry.").into());
            }
            resume(task, hint);
            turn.record(id, said("retry", &from.act, "resumed the task", hint.unwrap_or_default()));
            self.announce(turn, notices::retrying(task, &from.act, hint));
            Ok(())
        })
    }

    pub(super) fn allow(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        hash: &HexPrefix,
    ) -> Ruling {
        self.lead_edit(turn, (from, "allow packages"), id, |turn, task| {
            let is_waiting = task.phase() == Phase::AwaitingPermission;
            let Some(asked) = task.work.packages.asked.take_if(|_| is_waiting) else {
                return Err(refusals::not_now(self, task, "No packages are asked for.").into());
            };
            if !hash.names(&asked.digest()) {
                return Err(refusals::other_packages(self, task, &asked).into());
            }
            let detail = json!({"hash": asked.digest(), "manifests": asked.manifests});
            let fact = said("allowance", &from.act, "allowed the packages", "");
            turn.record(id, fact.with(detail));
            task.work.packages.allowed = Some(asked.manifests);
            self.announce(turn, notices::allowed(task, &from.act));
            Ok(())
        })
    }

    pub(super) fn refresh(&self, turn: &mut Turn, from: &Request, id: &MatterId) -> Ruling {
        self.lead_edit(turn, (from, "refresh a task"), id, |turn, task| {
            let may_refresh = match task.step() {
                Phase::Testing | Phase::Reviewing | Phase::Preparing => true,
                Phase::AwaitingAcceptance => true,
                Phase::Accepted => self.source.is_some(),
                _ => false,
            };
            if task.cancelled || !may_refresh {
                let why = "There is no commit to refresh; each build starts from the latest.";
                return Err(refusals::not_now(self, task, why).into());
            }
            (task.work.next, task.hold, task.refreshed) = (Some(Next::Merge), None, true);
            turn.record(id, said("refresh", &from.act, "asked for a refresh", ""));
            self.announce(turn, notices::refreshing(task));
            Ok(())
        })
    }

    pub(super) fn cancel(&self, turn: &mut Turn, from: &Request, id: &MatterId) -> Ruling {
        self.lead_edit(turn, (from, "cancel a task"), id, |turn, task| {
            if !task.phase().is_open() {
                return Err(refusals::not_now(self, task, "There is nothing to cancel.").into());
            }
            task.cancelled = true;
            turn.record(id, said("cancel", &from.act, "cancelled the task", ""));
            let publishable = self
                .publishers
                .iter()
                .find_map(|publisher| self.clear_publishing(task, *publisher).ok());
            self.announce(
                turn,
                notices::cancelled(task, &from.act, publishable.map(|(_, commit)| commit)),
            );
            Ok(())
        })
    }
}

/// The request's files, if agents can read them all.
pub(super) fn readable_uploads(from: &Request) -> Ruling<&[Upload]> {
    match from.uploads.iter().find(|upload| upload.media == Media::Other) {
        Some(upload) => Err(refusals::unreadable_upload(upload).into()),
        None => Ok(&from.uploads),
    }
}

/// A person's deed, with their words if there were any.
pub(super) fn said(kind: &str, act: &Act, deed: &str, text: &str) -> Fact {
    let name = &act.by.name;
    match text {
        "" => Fact::new(kind, format!("{name} {deed}.")).by(act),
        _ => Fact::new(kind, format!("{name} {deed}: {}", excerpt(text, IN_HISTORY)))
            .by(act)
            .with(json!({"text": text})),
    }
}

fn add_wish(task: &mut Task, act: &Act, text: &str, uploads: &[Upload]) {
    let revision = task.next_revision();
    task.wishes.push(Wish {
        act: act.clone(),
        text: text.into(),
        uploads: uploads.into(),
        revision,
    });
}

fn resume(task: &mut Task, note: Option<&str>) {
    task.work.notes.extend(note.map(String::from));
    (task.hold, task.pauses, task.work.repairs) = (None, 0, 0);
}
