//! The close room: code calculates, agents investigate and recommend, and only a person decides.
//!
//! A [`Case`] stores only what has happened; its phase, its job and its card are derived. Work on
//! many cases at once is an errand that names them.

pub mod amount;
pub mod case;
pub mod command;
pub mod controls;
pub mod job;
pub mod package;
pub mod period;
pub mod quoted;
pub mod results;
mod rules;
pub mod wording;
pub mod written;

use std::collections::BTreeMap;

use serde::Serialize;

use self::case::{Case, Detail, Phase};
use self::command::Command;
use self::controls::Thresholds;
use self::job::{Assignment, Job, Outcome};
use crate::kernel::card::Card;
use crate::kernel::digest::Digest;
use crate::kernel::ids::{ChannelId, MatterId, RoomName, UserId};
use crate::kernel::input::Request;
use crate::kernel::kind::{Cleared, Kind, Order, Setback};
use crate::kernel::record::Row;
use crate::kernel::seats::Seats;
use crate::kernel::turn::Ruling;

type Turn<'a> = crate::kernel::turn::Turn<'a, Close>;

/// The room's one seat.
pub const REVIEWER: &str = "reviewer";

#[derive(Clone, Debug, Serialize)]
pub struct Close {
    pub name: RoomName,
    pub team: ChannelId,
    /// By the entity's name in upper case.
    pub entities: BTreeMap<String, ChannelId>,
    pub reviewers: Seats,
    pub preparers: Vec<UserId>,
    pub thresholds: Thresholds,
    pub two_person: bool,
}

impl Close {
    fn channel_of(&self, entity: &str) -> ChannelId {
        self.entities.get(&entity.to_uppercase()).copied().unwrap_or(self.team)
    }

    /// The office that must act next, and the people who hold it.
    fn waiting_on(&self, case: &Case) -> Option<(&'static str, Vec<UserId>)> {
        match case.phase() {
            Phase::Investigating | Phase::Paused | Phase::Closed => None,
            Phase::AwaitingEvidence if !self.preparers.is_empty() && !case.is_absent => {
                Some(("preparer", self.preparers.clone()))
            }
            _ => Some((REVIEWER, self.reviewers.everyone())),
        }
    }
}

impl Kind for Close {
    const NAME: &str = "close";

    type Command = Command;
    type Matter = Case;
    type Detail = Detail;
    type Job = Job;
    type Assignment = Assignment;
    type Outcome = Outcome;

    fn channels(&self) -> Vec<ChannelId> {
        let mut channels = vec![self.team];
        for channel in self.entities.values() {
            if !channels.contains(channel) {
                channels.push(*channel);
            }
        }
        channels
    }

    fn members(&self) -> Vec<UserId> {
        [self.reviewers.everyone(), self.preparers.clone()].concat()
    }

    fn settings(&self) -> Digest {
        Digest::of(self)
    }

    fn row(&self, case: &Case) -> Row<Detail> {
        let (office, people) = self.waiting_on(case).unzip();
        Row {
            id: case.id.clone(),
            title: wording::amounts::title(&case.facts),
            phase: case.phase().name(),
            open: case.phase() != Phase::Closed,
            revision: case.offer.revision(),
            hash: Some(case.offer.digest()),
            signed: case.offer.signatures().keys().cloned().collect(),
            waiting_on: office.into_iter().map(String::from).collect(),
            waiting_on_people: people.unwrap_or_default(),
            since: case.wait.since,
            wake_at: office.and(case.wait.reminder_due()),
            detail: Detail {
                period: case.period,
                entity: case.entity().into(),
                controls: case.controls().into_iter().collect(),
                batch: case.batch,
            },
        }
    }

    fn jobs(&self, case: &Case) -> Vec<Order<Job>> {
        job::called_for(case).into_iter().collect()
    }

    fn board(&self, open: &[&Row<Detail>]) -> Vec<Card> {
        wording::lists::board(open)
    }

    fn runs_a_model(command: &Command) -> bool {
        use Command::{Apply, Ask, Check, Comment, Evidence, Retry, Return, Waive};
        matches!(
            command,
            Check { .. }
                | Apply { .. }
                | Comment { .. }
                | Evidence { .. }
                | Waive { .. }
                | Return { .. }
                | Retry { .. }
                | Ask { .. }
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

    fn open(&self, turn: &mut Turn, pending: &[Job]) -> Ruling {
        self.replace_lost_batches(turn, pending)
    }
}
