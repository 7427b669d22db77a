//! The room's jobs: which ones a hearing calls for, what each is given, and what it gives back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::board::Board;
use super::hearing::{Hearing, Phase, Stage};
use super::results::Review;
use super::term::OwnTerms;
use crate::kernel::card::{File, Stored};
use crate::kernel::digest::Digest;
use crate::kernel::gate;
use crate::kernel::hold::Hold;
use crate::kernel::ids::{ChannelId, MatterId, MessageId, Revision, Seat};
use crate::kernel::kind::{self, Load, Order};
use crate::kernel::record::Entry;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub hearing: MatterId,
    pub step: Step,
}

/// Each carries what it is about, so that it becomes another job when that changes. `terms` is
/// the joint digest of everyone's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Draft { seat: Seat, source: MessageId },
    Propose { terms: Digest, run: u32, after: u32 },
    Review { terms: Digest, seat: Seat, revision: Revision, board: Digest },
    Freeze { terms: Digest, revision: Revision },
    Page { to: ChannelId },
    Export { bundle: Digest, to: ChannelId },
}

impl kind::Job for Job {
    fn load(&self) -> Load {
        match self.step {
            Step::Draft { .. } | Step::Propose { .. } | Step::Review { .. } => Load::Short,
            Step::Freeze { .. } | Step::Page { .. } | Step::Export { .. } => Load::Chore,
        }
    }
}

pub fn called_for(hearing: &Hearing) -> Vec<Order<Job>> {
    if matches!(hearing.phase(), Phase::Cancelled | Phase::Blocked) {
        return Vec::new();
    }
    let not_before = hearing.hold.as_ref().and_then(Hold::until);
    let order = |step| Order { job: Job { hearing: hearing.id.clone(), step }, not_before };
    steps(hearing).into_iter().map(order).collect()
}

fn steps(hearing: &Hearing) -> Vec<Step> {
    if !hearing.is_adopted() {
        let drafts = hearing.owners.iter().filter_map(|(seat, owner)| {
            Some(Step::Draft { seat: seat.clone(), source: owner.to_draft()?.source })
        });
        return drafts.collect();
    }
    let (terms, run) = (gate::joint_digest(&hearing.terms()), &hearing.run);
    match (&run.stage, hearing.proposals.last()) {
        (Stage::Proposing, _) => {
            vec![Step::Propose { terms, run: run.number, after: run.proposals }]
        }
        (Stage::Reviewing, Some(latest)) => {
            let (revision, board) = (latest.revision, latest.hash);
            let seats = hearing.yet_to_review().into_iter().cloned();
            seats.map(|seat| Step::Review { terms, seat, revision, board }).collect()
        }
        (Stage::Freezing(revision), _) => vec![Step::Freeze { terms, revision: *revision }],
        _ => Vec::new(),
    }
}

/// A step, with the hearing as it stood when the step passed the gate.
pub struct Assignment {
    pub step: Step,
    pub hearing: Hearing,
    pub ledger: Vec<Entry>,
}

pub enum Outcome {
    Drafted(OwnTerms),
    Proposed(Board),
    Reviewed(Review),
    Frozen(BTreeMap<String, Stored>),
    Page(File),
    /// With the hash at which the receipt says that the ledger ended.
    Exported(Vec<File>, String),
}
