//! The court room: each owner adopts their own terms, advocates negotiate a storyboard under them,
//! and every owner signs the same frozen bundle.
//!
//! A [`Hearing`]'s phase, jobs and live cards are all derived from what it stores.

pub mod assets;
pub mod board;
pub mod clerk;
pub mod command;
pub mod hearing;
pub mod job;
pub mod results;
mod rules;
pub mod term;
mod wording;

use serde::Serialize;

use self::command::Command;
use self::hearing::{Detail, Hearing};
use self::job::{Assignment, Job, Outcome};
use crate::kernel::card::Card;
use crate::kernel::digest::Digest;
use crate::kernel::ids::{ChannelId, MatterId, RoomName, UserId};
use crate::kernel::input::Request;
use crate::kernel::kind::{Cleared, Kind, Order, Setback};
use crate::kernel::record::Row;
use crate::kernel::seats::Seats;
use crate::kernel::turn::Ruling;

type Turn<'a> = crate::kernel::turn::Turn<'a, Court>;

#[derive(Clone, Debug, Serialize)]
pub struct Court {
    pub name: RoomName,
    pub team: ChannelId,
    /// Where each hearing's thread goes, if not in the team channel.
    pub engine: Option<ChannelId>,
    pub seats: Seats,
}

impl Kind for Court {
    const NAME: &str = "court";

    type Command = Command;
    type Matter = Hearing;
    type Detail = Detail;
    type Job = Job;
    type Assignment = Assignment;
    type Outcome = Outcome;

    fn channels(&self) -> Vec<ChannelId> {
        vec![self.team]
    }

    fn members(&self) -> Vec<UserId> {
        self.seats.everyone()
    }

    fn settings(&self) -> Digest {
        Digest::of(self)
    }

    fn row(&self, hearing: &Hearing) -> Row<Detail> {
        let (waiting, to_sign) = (hearing.waiting_on(), hearing.next_to_sign());
        Row {
            id: hearing.id.clone(),
            title: hearing.title(),
            phase: hearing.phase().name(),
            open: hearing.phase().is_open(),
            revision: to_sign.map_or(hearing.revision(), |(revision, _)| revision),
            hash: to_sign.map(|(_, hash)| hash),
            signed: hearing.signed(),
            waiting_on: waiting.iter().map(ToString::to_string).collect(),
            waiting_on_people: self.seats.holders(&waiting),
            since: hearing.wait.since,
            wake_at: hearing.reminder_due(),
            detail: hearing.detail(),
        }
    }

    fn jobs(&self, hearing: &Hearing) -> Vec<Order<Job>> {
        job::called_for(hearing)
    }

    fn board(&self, open: &[&Row<Detail>]) -> Vec<Card> {
        vec![wording::COURT.board(open, wording::lists::state)]
    }

    fn runs_a_model(command: &Command) -> bool {
        match command {
            Command::Terms { lines, .. } => term::read(lines).is_ok_and(|read| read.has_prose),
            Command::Negotiate { .. } | Command::Retry(_) => true,
            _ => false,
        }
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
}
