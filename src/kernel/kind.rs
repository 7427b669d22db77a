//! What a kind of room must supply. The engine does everything else.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::card::Card;
use super::digest::Digest;
use super::gate::Permit;
use super::grammar::Commands;
use super::ids::{ChannelId, MatterId, UserId};
use super::input::Request;
use super::record::Row;
use super::turn::{Ruling, Turn};

/// Plain data that can be stored and shared.
pub trait Data: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// One configured room's rules.
///
/// A rule reads and writes only through its [`Turn`]. It may be run more than once for one
/// input: when it asks for something that is not loaded yet, the engine loads that and starts it
/// again. A rule that is refused changes nothing.
pub trait Kind: Sized + Send + Sync + 'static {
    /// The value of `kind` in the config file.
    const NAME: &str;

    type Command: Commands;
    type Matter: Data;
    /// The kind's own fields in a matter's [`Row`].
    type Detail: Data + PartialEq;
    type Job: Job;
    /// Everything that a job needs, taken from stored state as it is claimed.
    type Assignment: Send + 'static;
    type Outcome: Send + Sync + 'static;

    /// Where people give commands. The first is the team channel.
    fn channels(&self) -> Vec<ChannelId>;

    /// Everyone with a part in the room.
    fn members(&self) -> Vec<UserId>;

    /// Changes whenever open matters must be held against the configuration again.
    fn settings(&self) -> Digest;

    fn row(&self, matter: &Self::Matter) -> Row<Self::Detail>;

    /// The jobs that a matter's state calls for. Whenever it is saved, the engine starts those
    /// that are new and stops those that are no longer listed.
    fn jobs(&self, matter: &Self::Matter) -> Vec<Order<Self::Job>>;

    /// The pages of the pinned board.
    fn board(&self, open: &[&Row<Self::Detail>]) -> Vec<Card>;

    /// Whether a command sets an agent to work, and so counts against its sender's hourly limit.
    fn runs_a_model(command: &Self::Command) -> bool;

    fn command(&self, turn: &mut Turn<Self>, from: &Request, command: &Self::Command) -> Ruling;

    /// Takes a job to the gate. A refusal comes back as a [`Setback`].
    fn dispatch(&self, turn: &mut Turn<Self>, job: &Self::Job) -> Ruling<Cleared<Self>>;

    fn finish(&self, turn: &mut Turn<Self>, job: &Self::Job, outcome: &Self::Outcome) -> Ruling;

    fn set_back(&self, turn: &mut Turn<Self>, job: &Self::Job, setback: &Setback) -> Ruling;

    /// Looks at an open matter again, because the settings changed, the room was restored, or
    /// its `wake_at` has come.
    fn revisit(&self, turn: &mut Turn<Self>, id: &MatterId) -> Ruling;

    /// Runs once each time that the room opens, with the room's stored jobs.
    fn open(&self, _turn: &mut Turn<Self>, _pending: &[Self::Job]) -> Ruling {
        Ok(())
    }
}

/// Names one piece of work by its inputs: two equal jobs are the same work.
pub trait Job: Data + PartialEq + std::fmt::Debug {
    fn load(&self) -> Load;
}

/// What a job occupies while it runs. Earlier kinds are claimed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Load {
    /// Quick local housekeeping, done one at a time and in order for each room.
    Chore,
    /// An agent that someone is waiting on.
    Short,
    /// Tests, git or the network, with no agent.
    Tools,
    /// Tools that run ahead of need. Nobody waits for them, so they take no other job's slot.
    Speculative,
    /// An agent that may work for a long time.
    Long,
}

impl Load {
    pub fn uses_an_agent(self) -> bool {
        matches!(self, Self::Short | Self::Long)
    }
}

#[derive(Clone, Debug)]
pub struct Order<J> {
    pub job: J,
    pub not_before: Option<Timestamp>,
}

impl<J> From<J> for Order<J> {
    fn from(job: J) -> Self {
        Self { job, not_before: None }
    }
}

pub struct Cleared<K: Kind> {
    pub permit: Permit,
    pub assignment: K::Assignment,
}

/// Why a job gave no outcome, in words for the people in the room.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Setback {
    /// Something outside is unavailable, and the same job can run again later.
    #[error("{cause}")]
    Paused { cause: String, until: Option<Timestamp> },
    /// Running it again would not help until a person acts.
    #[error("{0}")]
    Failed(String),
}
