//! What is stored about a matter beside its state: its ledger, and one row for lists.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::ids::{MatterId, Revision, Seat, UserId};
use super::offer::Act;

/// One entry in a matter's ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// What queries select by, such as `confirmation`.
    pub kind: String,
    /// One sentence for the history. Bookkeeping has none.
    pub story: String,
    /// Present only if a person did this.
    pub act: Option<Act>,
    pub detail: serde_json::Value,
}

impl Fact {
    pub fn new(kind: &str, story: impl Into<String>) -> Self {
        Self { kind: kind.into(), story: story.into(), act: None, detail: serde_json::Value::Null }
    }

    pub fn by(self, act: &Act) -> Self {
        Self { act: Some(act.clone()), ..self }
    }

    pub fn with(self, detail: serde_json::Value) -> Self {
        Self { detail, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub fact: Fact,
    /// Its link in the hash chain, known once it is stored.
    #[serde(skip)]
    pub hash: String,
}

/// A matter at a glance, as boards and `status --json` show it. `D` is the kind's own part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row<D> {
    pub id: MatterId,
    pub title: String,
    pub phase: String,
    /// Whether anything is left to do.
    pub open: bool,
    pub revision: Revision,
    /// The digest that the next signing command names.
    pub hash: Option<Digest>,
    pub signed: Vec<Seat>,
    /// The seats or offices, such as `lead`, that must act next.
    pub waiting_on: Vec<String>,
    pub waiting_on_people: Vec<UserId>,
    /// When the phase began.
    pub since: Timestamp,
    /// When the room's rules want to look at the matter again.
    pub wake_at: Option<Timestamp>,
    #[serde(flatten)]
    pub detail: D,
}

impl<D> Row<D> {
    /// Sorts `T9` before `T10`.
    pub fn order(&self) -> (usize, &MatterId) {
        (self.id.0.len(), &self.id)
    }
}
