//! Before there is a task: questions to the facilitator, and requests that the lead can start.

use serde::{Deserialize, Serialize};

use super::steer::readable_uploads;
use crate::kernel::card::Card;
use crate::kernel::ids::{ChannelId, MatterId};
use crate::kernel::input::{Remark, Request, Upload};
use crate::kernel::kind::{Kind, Setback};
use crate::kernel::letter::{Letter, Presence};
use crate::kernel::turn::{Halt, Ruling};
use crate::rooms::delivery::command::task_numbered;
use crate::rooms::delivery::job::{Assignment, Job, Question, Said};
use crate::rooms::delivery::results::Facilitation;
use crate::rooms::delivery::task::Task;
use crate::rooms::delivery::wording::{proposals, refusals};
use crate::rooms::delivery::{Delivery, Turn};

/// How many open tasks, and how many of the latest, the facilitator is shown.
const TASKS_IN_VIEW: usize = 5;

/// Text that becomes a task, or a change to one, with one tap from the lead.
#[derive(Serialize, Deserialize)]
struct Proposal {
    text: String,
    uploads: Vec<Upload>,
    channel: ChannelId,
    /// Its card without the buttons, to show again once it is taken.
    body: Card,
    taken_as: Option<MatterId>,
}

impl Delivery {
    pub(super) fn request(&self, turn: &mut Turn, from: &Request, text: &str) -> Ruling {
        self.require_member(from)?;
        let proposal = Proposal {
            text: text.into(),
            uploads: readable_uploads(from)?.into(),
            channel: self.team,
            body: proposals::request(from, text),
            taken_as: None,
        };
        let letter = self.propose(turn, &proposal, &[])?;
        turn.announce(letter);
        Ok(())
    }

    pub(super) fn take(
        &self,
        turn: &mut Turn,
        from: &Request,
        number: u32,
        task: Option<&MatterId>,
    ) -> Ruling {
        self.require_lead(from, "start a task")?;
        let key = proposal_key(number);
        let proposal = turn.paper::<Proposal>(&key)?;
        let mut proposal = proposal.ok_or_else(|| refusals::no_such_request(number))?;
        if let Some(task) = &proposal.taken_as {
            return Err(refusals::taken_already(number, task).into());
        }
        let Proposal { text, uploads, .. } = &proposal;
        let id = match task {
            None => self.open_task(turn, &from.act, text, uploads)?,
            Some(id) => {
                self.edit(turn, id, |turn, task| {
                    self.redraft(turn, task, &from.act, text, uploads);
                    Ok(())
                })?;
                id.clone()
            }
        };
        let card = proposal.body.clone().then(proposals::taken(&from.act, &id));
        turn.post(Letter::new(proposal.channel, card).live(&key, Presence::Amended));
        proposal.taken_as = Some(id);
        turn.file(key, &proposal);
        Ok(())
    }

    pub(super) fn ask(&self, turn: &mut Turn, from: &Request, text: &str) -> Ruling {
        self.require_member(from)?;
        let remark = Remark { id: from.act.source, by: from.act.by.clone(), text: text.into() };
        let question = Question { remark, channel: from.channel };
        turn.announce(waiting_note(&question, proposals::reading(), Presence::Shown));
        turn.errand(Job::Facilitate(question));
        Ok(())
    }

    pub(super) fn brief_the_facilitator(
        &self,
        turn: &Turn,
        question: &Question,
    ) -> Ruling<Assignment> {
        let mut discussion = self.discussion(turn)?;
        let question = self.with_parts(&question.remark);
        if discussion.iter().all(|said| said.remark.id != question.remark.id) {
            discussion.push(question.clone());
        }
        Ok(Assignment::Facilitate { question, discussion, tasks: self.tasks_in_view(turn)? })
    }

    pub(super) fn facilitated(
        &self,
        turn: &mut Turn,
        question: &Question,
        answer: &Facilitation,
        cited: &[Said],
    ) -> Ruling {
        let (channel, body) = (question.channel, proposals::answer(question, answer, cited));
        let letter = match answer.proposed_policy.clone() {
            None => Letter::new(channel, body),
            Some(text) => {
                let proposal = Proposal { text, uploads: vec![], channel, body, taken_as: None };
                let tasks = self.tasks_in_view(turn)?;
                self.propose(turn, &proposal, &tasks)?
            }
        };
        turn.post(letter);
        turn.post(waiting_note(question, Card::default(), Presence::Removed));
        Ok(())
    }

    pub(super) fn not_facilitated(&self, turn: &mut Turn, question: &Question, setback: &Setback) {
        turn.post(Letter::new(
            question.channel,
            proposals::no_answer(question, &setback.to_string()),
        ));
        turn.post(waiting_note(question, Card::default(), Presence::Removed));
    }

    pub(super) fn discussion(&self, turn: &Turn) -> Ruling<Vec<Said>> {
        Ok(turn.remarks()?.iter().map(|remark| self.with_parts(remark)).collect())
    }

    fn with_parts(&self, remark: &Remark) -> Said {
        let seat = self.seats.of(remark.by.id).map(|seat| seat.0.clone());
        let lead = self.leads.contains(&remark.by.id).then(|| "lead".into());
        Said { remark: remark.clone(), parts: seat.into_iter().chain(lead).collect() }
    }

    /// The newest open tasks and the newest of all, newest first.
    fn tasks_in_view(&self, turn: &Turn) -> Ruling<Vec<Task>> {
        let latest = (1..=turn.last_number('T')?).rev().take(TASKS_IN_VIEW).map(task_numbered);
        let mut ids: Vec<_> = latest.collect();
        let open = turn.open_rows().into_iter().rev().map(|row| row.id.clone());
        let older: Vec<_> = open.filter(|id| !ids.contains(id)).take(TASKS_IN_VIEW).collect();
        ids.extend(older);
        let mut tasks = Vec::new();
        for id in &ids {
            tasks.extend(turn.matter_if_sound(id)?.filter(|task| !task.cancelled));
        }
        Ok(tasks)
    }

    fn propose(&self, turn: &mut Turn, proposal: &Proposal, tasks: &[Task]) -> Ruling<Letter> {
        let number = turn.next_number('Q')?;
        turn.file(proposal_key(number), proposal);
        let card = proposal.body.clone().then(proposals::offer_to_lead(self, number, tasks));
        Ok(Letter::new(proposal.channel, card).live(proposal_key(number), Presence::Shown))
    }

    fn require_member(&self, from: &Request) -> Ruling {
        let is_member = self.members().contains(&from.act.by.id);
        if is_member { Ok(()) } else { Err(Halt::from(refusals::outsider(self))) }
    }
}

fn proposal_key(number: u32) -> String {
    format!("requests/Q{number}")
}

fn waiting_note(question: &Question, card: Card, presence: Presence) -> Letter {
    Letter::new(question.channel, card).live(format!("question/{}", question.remark.id), presence)
}
