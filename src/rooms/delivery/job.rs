//! The room's jobs: which ones a task calls for, what each is given, and what it gives back.

use serde::{Deserialize, Serialize};

use super::agreement::Agreement;
use super::brief::Brief;
use super::evidence::{Candidate, Packet, TestRun};
use super::results::{Facilitation, Review};
use super::task::{Acceptance, Next, PackageRequest, Phase, Task};
use crate::kernel::card::File;
use crate::kernel::digest::Digest;
use crate::kernel::hold::Hold;
use crate::kernel::ids::{ChannelId, CommitId, MatterId, Revision};
use crate::kernel::input::Remark;
use crate::kernel::kind::{self, Load, Order};
use crate::kernel::record::Entry;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Step(MatterId, Step),
    Facilitate(Question),
    /// Makes git's refs follow the database, for one task or for the whole room.
    MoveRefs(Option<MatterId>),
    /// For the task's acceptance with this index.
    Receipt(MatterId, Revision, usize),
    /// Finds out whether a push that was stopped had arrived.
    CheckPush(MatterId, CommitId),
}

/// Each carries what it is about, so that it becomes another job when that changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Plan {
        revision: Revision,
        wishes: usize,
    },
    /// Runs the base's own tests while people are still reading the brief.
    Baseline,
    Build {
        brief: Digest,
        round: u32,
    },
    Merge {
        brief: Digest,
        round: u32,
    },
    Test {
        brief: Digest,
        evidence: Digest,
    },
    Review {
        brief: Digest,
        evidence: Digest,
    },
    Prepare {
        brief: Digest,
        evidence: Digest,
    },
    Publish {
        brief: Digest,
        commit: CommitId,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub remark: Remark,
    pub channel: ChannelId,
}

/// Jobs are logged, and people's words do not belong in a log.
impl std::fmt::Debug for Question {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.remark.id)
    }
}

impl kind::Job for Job {
    fn load(&self) -> Load {
        match self {
            Self::MoveRefs(_) | Self::Receipt(..) => Load::Chore,
            Self::Step(_, Step::Build { .. }) => Load::Long,
            Self::Facilitate(_)
            | Self::Step(_, Step::Plan { .. } | Step::Review { .. } | Step::Prepare { .. }) => {
                Load::Short
            }
            Self::Step(_, Step::Baseline) => Load::Speculative,
            Self::Step(..) | Self::CheckPush(..) => Load::Tools,
        }
    }
}

pub fn called_for(task: &Task) -> Vec<Order<Job>> {
    if let Some((publishing, accepted)) = task.publishing.as_ref().zip(task.find_publishable()) {
        let step =
            Step::Publish { brief: accepted.brief.digest(), commit: publishing.commit.clone() };
        return vec![Order {
            job: Job::Step(task.id.clone(), step),
            not_before: publishing.not_before,
        }];
    }
    if matches!(task.phase(), Phase::Cancelled | Phase::Blocked) {
        return Vec::new();
    }
    let not_before = task.hold.as_ref().and_then(Hold::until);
    let early = matches!(task.step(), Phase::AwaitingConfirmation | Phase::Building);
    let baseline = (early && !task.work.baseline_done).then_some(Step::Baseline);
    let steps = next_step(task).into_iter().chain(baseline);
    steps.map(|step| Order { job: Job::Step(task.id.clone(), step), not_before }).collect()
}

fn next_step(task: &Task) -> Option<Step> {
    let Some(brief) = task.offer().map(|offer| offer.digest()) else {
        return Some(Step::Plan { revision: task.revision(), wishes: task.wishes.len() });
    };
    let (round, evidence) = (task.work.round, task.evidence().map(|evidence| evidence.key));
    Some(match task.step() {
        Phase::Building if matches!(task.work.next, Some(Next::Merge)) => {
            Step::Merge { brief, round }
        }
        Phase::Building => Step::Build { brief, round },
        Phase::Testing => Step::Test { brief, evidence: evidence? },
        Phase::Reviewing => Step::Review { brief, evidence: evidence? },
        Phase::Preparing => Step::Prepare { brief, evidence: evidence? },
        _ => return None,
    })
}

pub enum Assignment {
    Receipt(Box<Acceptance>, Vec<Entry>),
    Step(Step, Box<Casefile>),
    CheckPush(MatterId, CommitId),
    Facilitate { question: Said, discussion: Vec<Said>, tasks: Vec<Task> },
    MoveRefs { head: Option<CommitId>, branches: Vec<(MatterId, CommitId)> },
}

/// A task and its surroundings, as they stood when a job passed the gate.
pub struct Casefile {
    pub task: Task,
    pub ledger: Vec<Entry>,
    /// The last accepted commit of a project that the room owns.
    pub head: Option<CommitId>,
    /// Empty for the steps that do not use them, as is `discussion`.
    pub agreements: Vec<Agreement>,
    pub discussion: Vec<Said>,
}

/// A remark, with the parts that its author has in the room.
#[derive(Clone, Debug)]
pub struct Said {
    pub remark: Remark,
    pub parts: Vec<String>,
}

pub enum Outcome {
    Planned(Brief),
    Built {
        summary: String,
        result: Built,
    },
    /// `None` if the merge has conflicts.
    Merged(Option<Box<Candidate>>),
    Tested(Box<TestRun>),
    Reviewed(Review),
    Prepared(Packet),
    /// With the pull request's address, if the room opens one.
    Published(Option<String>),
    /// Whether the commit is on the task's branch.
    PushChecked(bool),
    /// With the message that each position cites.
    Facilitated(Facilitation, Vec<Said>),
    /// With the hash at which the receipt says that the ledger ended.
    Receipt(Vec<File>, String),
    Done,
}

pub enum Built {
    Candidate(Box<Candidate>),
    /// The workspace could not be committed, for this reason.
    Rejected(String),
    Blocked {
        so_far: CommitId,
        question: String,
    },
    NeedsPackages {
        so_far: CommitId,
        request: PackageRequest,
    },
}
