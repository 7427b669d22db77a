//! The delivery room: from a request, through a signed brief, to one accepted commit.
//!
//! A [`Task`] stores only what has happened. Its phase, its jobs and its live cards are all
//! derived from that, so a rule cannot forget to stop a builder or to retire a button.

pub mod agreement;
pub mod brief;
pub mod command;
pub mod evidence;
pub mod job;
pub mod results;
mod rules;
pub mod task;
pub mod wording;

use serde::Serialize;

use self::brief::Source;
use self::command::Command;
use self::job::{Assignment, Job, Outcome};
use self::task::{Detail, Task};
use crate::kernel::card::Card;
use crate::kernel::digest::Digest;
use crate::kernel::ids::{ChannelId, MatterId, RoomName, UserId};
use crate::kernel::input::Request;
use crate::kernel::kind::{Cleared, Kind, Order, Setback};
use crate::kernel::record::Row;
use crate::kernel::seats::Seats;
use crate::kernel::turn::Ruling;

type Turn<'a> = crate::kernel::turn::Turn<'a, Delivery>;

#[derive(Clone, Debug, Serialize)]
pub struct Delivery {
    pub name: RoomName,
    pub team: ChannelId,
    pub engine: ChannelId,
    pub leads: Vec<UserId>,
    pub publishers: Vec<UserId>,
    pub seats: Seats,
    /// `None` if the room owns its project.
    pub source: Option<Source>,
    /// The digest of the operator's test settings, which evidence is keyed by.
    pub test_settings: Digest,
}

impl Kind for Delivery {
    const NAME: &str = "delivery";

    type Command = Command;
    type Matter = Task;
    type Detail = Detail;
    type Job = Job;
    type Assignment = Assignment;
    type Outcome = Outcome;

    fn channels(&self) -> Vec<ChannelId> {
        vec![self.team]
    }

    fn members(&self) -> Vec<UserId> {
        [&self.leads[..], &self.publishers, &self.seats.everyone()].concat()
    }

    fn settings(&self) -> Digest {
        Digest::of(self)
    }

    fn row(&self, task: &Task) -> Row<Detail> {
        let waiting = self.waiting_on(task);
        let offer = task.offer();
        Row {
            id: task.id.clone(),
            title: task.title(),
            phase: task.phase().name(),
            open: task.phase().is_open(),
            revision: task.revision(),
            hash: offer.map(|offer| offer.digest()),
            signed: offer.iter().flat_map(|offer| offer.signatures().keys()).cloned().collect(),
            waiting_on_people: waiting.iter().flat_map(|party| party.people.clone()).collect(),
            wake_at: task.wait.reminder_due().filter(|_| !waiting.is_empty()),
            waiting_on: waiting.into_iter().map(|party| party.name).collect(),
            since: task.wait.since,
            detail: Detail {
                commit: task.work.candidate.as_ref().map(|candidate| candidate.commit.clone()),
                repairs: task.work.repairs,
            },
        }
    }

    fn jobs(&self, task: &Task) -> Vec<Order<Job>> {
        job::called_for(task)
    }

    fn board(&self, open: &[&Row<Detail>]) -> Vec<Card> {
        vec![wording::PACT.board(open, wording::lists::state)]
    }

    fn runs_a_model(command: &Command) -> bool {
        use Command::{Ask, Change, Refresh, Retry, Rework, Start, Take};
        matches!(
            command,
            Start { .. }
                | Take { .. }
                | Change { .. }
                | Ask { .. }
                | Rework { .. }
                | Retry { .. }
                | Refresh(_)
        )
    }

    fn command(&self, turn: &mut Turn, from: &Request, command: &Command) -> Ruling {
        self.obey(turn, from, command)
    }

    fn dispatch(&self, turn: &mut Turn, job: &Job) -> Ruling<Cleared<Self>> {
        self.clear(turn, job)
    }

    fn finish(&self, turn: &mut Turn, job: &Job, outcome: &Outcome) -> Ruling {
        self.take_outcome(turn, job, outcome)
    }

    fn set_back(&self, turn: &mut Turn, job: &Job, setback: &Setback) -> Ruling {
        self.take_setback(turn, job, setback)
    }

    fn revisit(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        self.look_again(turn, id)
    }

    fn open(&self, turn: &mut Turn, _pending: &[Job]) -> Ruling {
        turn.errand(Job::MoveRefs(None));
        Ok(())
    }
}
