//! The room's jobs: what each is given, and what it gives back.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::controls::Finding;
use super::package::{CaseRow, Package, Submission, Totals};
use super::period::Period;
use super::results::Recommendation;
use crate::kernel::card::File;
use crate::kernel::digest::Digest;
use crate::kernel::hold::Hold;
use crate::kernel::ids::{ChannelId, MatterId, Revision, UserId};
use crate::kernel::kind::{self, Load, Order};
use crate::kernel::record::Entry;

const MOST_HIGHLIGHTS: usize = 15;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Investigate(MatterId, Revision),
    Batch(u32, Vec<MatterId>),
    /// With how often it has been paused.
    Errand(Box<Errand>, u32),
}

/// Work that no case waits on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Errand {
    /// The file is applied if the period still stands as it did in the preview, or has no file yet.
    Read {
        submission: Submission,
        previewed: Option<Digest>,
    },
    Summarise(Overview),
    Answer {
        case: MatterId,
        question: String,
        asker: Asker,
    },
    Export {
        scope: Scope,
        asker: Asker,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Asker {
    pub person: UserId,
    pub channel: ChannelId,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Case(MatterId),
    Period(Period),
}

/// One entity's computed results.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub period: Period,
    pub entity: String,
    pub totals: Totals,
    /// How many cases the file opened or changed.
    pub case_count: usize,
    /// Those with the largest variances.
    pub cases: Vec<Highlight>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Highlight {
    pub id: MatterId,
    pub row: CaseRow,
    pub findings: Vec<Finding>,
}

impl Overview {
    pub fn of(period: Period, entity: &str, totals: &Totals, cases: &[&Case]) -> Self {
        let mut largest = cases.to_vec();
        largest.sort_by_key(|case| Reverse(case.facts.size()));
        let highlights = largest.iter().take(MOST_HIGHLIGHTS).map(|case| Highlight {
            id: case.id.clone(),
            row: case.facts.first().clone(),
            findings: case.findings.clone(),
        });
        let (entity, totals) = (entity.into(), totals.clone());
        Self { period, entity, totals, case_count: cases.len(), cases: highlights.collect() }
    }
}

/// Jobs are logged, and people's words and figures do not belong in a log.
impl fmt::Debug for Errand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl fmt::Display for Errand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read { submission, .. } => write!(out, "the check of {}", submission.file.name),
            Self::Summarise(overview) => write!(out, "the summary of {}", overview.entity),
            Self::Answer { case, .. } => write!(out, "the question about {case}"),
            Self::Export { scope, .. } => write!(out, "the export of {scope}"),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Case(id) => id.fmt(out),
            Self::Period(period) => period.fmt(out),
        }
    }
}

impl From<Errand> for Order<Job> {
    fn from(errand: Errand) -> Self {
        Job::Errand(errand.into(), 0).into()
    }
}

impl kind::Job for Job {
    fn load(&self) -> Load {
        match self {
            Self::Investigate(..) => Load::Short,
            // Someone who is working on one case need not wait for five hundred.
            Self::Batch(..) => Load::Long,
            Self::Errand(errand, _) => match **errand {
                // One at a time, so that each file meets the cases that the last one opened.
                Errand::Read { .. } => Load::Chore,
                Errand::Summarise(_) | Errand::Answer { .. } => Load::Short,
                Errand::Export { .. } => Load::Tools,
            },
        }
    }
}

pub fn called_for(case: &Case) -> Option<Order<Job>> {
    let not_before = case.hold.as_ref().and_then(Hold::until);
    let job = Job::Investigate(case.id.clone(), case.offer.revision());
    let is_due = case.phase().awaits_the_investigator() && case.batch.is_none();
    is_due.then_some(Order { job, not_before })
}

pub enum Assignment {
    /// With the keys of the period's cases.
    Read(Submission, Vec<String>),
    Summarise(Overview),
    Investigate(Vec<Case>),
    Answer(Box<Case>, String),
    Export(Audit),
}

/// What an audit record is made of.
pub struct Audit {
    pub scope: Scope,
    pub packages: Vec<(Submission, Totals)>,
    pub cases: Vec<(Case, Vec<Entry>)>,
}

pub enum Outcome {
    /// Or why the file cannot be checked.
    Read(Result<Package, String>),
    Investigated {
        recommendations: Vec<(MatterId, Recommendation)>,
        /// Why the job's other cases have none.
        fault: String,
    },
    Said(String),
    Exported(Vec<File>),
}
