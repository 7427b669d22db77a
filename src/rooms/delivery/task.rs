//! A task's stored state, and the phase that follows from it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::brief::{Brief, BriefOffer, Decision};
use super::evidence::{Candidate, Evidence, Proven};
use crate::kernel::digest::Digest;
use crate::kernel::gate;
use crate::kernel::hold::{Hold, Wait};
use crate::kernel::ids::{CommitId, MatterId, Revision, Seat, numbered};
use crate::kernel::input::Upload;
use crate::kernel::offer::Act;
use crate::kernel::text::excerpt;

pub const MOST_REPAIRS: u32 = 2;
const SKIPPED_ON_RESTORE: u32 = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub id: MatterId,
    /// The first request, then every change.
    pub wishes: Vec<Wish>,
    /// Every revision, oldest first.
    pub briefs: Vec<BriefOffer>,
    /// The planner is working on the next revision, so the last one is superseded.
    pub drafting: bool,
    pub answers: Vec<Answer>,
    pub work: Work,
    pub acceptances: Vec<Acceptance>,
    pub publishing: Option<Publishing>,
    pub hold: Option<Hold>,
    /// Pauses since a job last ended well.
    pub pauses: u32,
    pub cancelled: bool,
    /// The lead has asked for whatever is on the task's branch to be merged in.
    pub refreshed: bool,
    pub test_settings: Digest,
    pub wait: Wait,
    pub floor: Floor,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wish {
    pub act: Act,
    pub text: String,
    pub uploads: Vec<Upload>,
    /// The revision that it was first drafted into.
    pub revision: Revision,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub decision: String,
    pub question: String,
    pub seat: Seat,
    pub text: String,
    pub act: Act,
}

/// Everything that is done under one revision.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    pub baseline_done: bool,
    pub next: Option<Next>,
    /// Rises whenever the lead or a failure sends the builder in again.
    pub round: u32,
    pub repairs: u32,
    /// What the lead has told the agents with `rework` and `retry`.
    pub notes: Vec<String>,
    /// The builder's last commit, finished or not.
    pub latest: Option<CommitId>,
    pub candidate: Option<Candidate>,
    pub packages: Packages,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    /// With the problems to mend, if this is a repair.
    Build(Vec<String>),
    Merge,
}

/// Each commit here is the base with changed dependency manifests, and nothing else.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Packages {
    pub asked: Option<PackageRequest>,
    /// Allowed, but not yet seen to install.
    pub allowed: Option<CommitId>,
    pub installed: Option<CommitId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackageRequest {
    pub manifests: CommitId,
    pub diff: String,
    pub why: String,
}

impl PackageRequest {
    pub fn digest(&self) -> Digest {
        Digest::of(&(&self.manifests, &self.diff))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Acceptance {
    pub act: Act,
    /// The brief with its signatures, and the commit with its evidence, as they stood then.
    pub brief: BriefOffer,
    pub candidate: Candidate,
    pub test_settings: Digest,
    pub packages: Option<CommitId>,
}

impl Acceptance {
    pub fn proven(&self) -> Option<Proven<'_>> {
        self.candidate.evidence(self.brief.digest(), self.test_settings).proven()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Publishing {
    pub act: Act,
    pub commit: CommitId,
    pub not_before: Option<Timestamp>,
}

/// The lowest numbers that are still free, where a restore has lost track of some.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Floor {
    pub restores: u32,
    revision: u32,
    requirement: u32,
    decision: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    pub commit: Option<CommitId>,
    pub repairs: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Planning,
    AwaitingDecision,
    AwaitingConfirmation,
    Building,
    AwaitingPermission,
    Testing,
    Reviewing,
    Preparing,
    AwaitingAcceptance,
    Accepted,
    Paused,
    Blocked,
    Cancelled,
}

impl Phase {
    pub fn name(self) -> String {
        serde_plain::to_string(&self).expect("a phase is a plain word")
    }

    pub fn is_open(self) -> bool {
        !matches!(self, Self::Accepted | Self::Cancelled)
    }
}

impl Task {
    pub fn new(id: MatterId, test_settings: Digest, restores: u32) -> Self {
        Self {
            id,
            wishes: Vec::new(),
            briefs: Vec::new(),
            drafting: true,
            answers: Vec::new(),
            work: Work::default(),
            acceptances: Vec::new(),
            publishing: None,
            hold: None,
            pauses: 0,
            cancelled: false,
            refreshed: false,
            test_settings,
            wait: Wait::default(),
            floor: Floor { restores, ..Floor::default() },
        }
    }

    pub fn phase(&self) -> Phase {
        match (self.step(), &self.hold) {
            _ if self.cancelled => Phase::Cancelled,
            (Phase::AwaitingConfirmation, _) => Phase::AwaitingConfirmation,
            (_, Some(Hold::Paused { .. })) => Phase::Paused,
            (_, Some(Hold::Blocked { .. })) => Phase::Blocked,
            (step, None) => step,
        }
    }

    /// How far the task has come, whether or not it is held or cancelled there.
    pub fn step(&self) -> Phase {
        let Some(offer) = self.offer() else { return Phase::Planning };
        if !offer.content().brief.open_decisions.is_empty() {
            return Phase::AwaitingDecision;
        }
        if gate::pass_finished(offer, offer.digest()).is_err() {
            return Phase::AwaitingConfirmation;
        }
        if self.work.packages.asked.is_some() {
            return Phase::AwaitingPermission;
        }
        match self.evidence().filter(|_| self.work.next.is_none()) {
            None => Phase::Building,
            Some(Evidence { tests: None, .. }) => Phase::Testing,
            Some(Evidence { review: None, .. }) => Phase::Reviewing,
            Some(Evidence { packet: None, .. }) => Phase::Preparing,
            Some(Evidence { candidate, .. }) if candidate.accepted => Phase::Accepted,
            Some(_) => Phase::AwaitingAcceptance,
        }
    }

    /// The brief that is current. There is none while the next is being drafted.
    pub fn offer(&self) -> Option<&BriefOffer> {
        self.briefs.last().filter(|_| !self.drafting)
    }

    pub fn offer_mut(&mut self) -> Option<&mut BriefOffer> {
        self.briefs.last_mut().filter(|_| !self.drafting)
    }

    pub fn brief(&self) -> Option<&Brief> {
        self.offer().map(|offer| &offer.content().brief)
    }

    /// The current revision, or the one being drafted.
    pub fn revision(&self) -> Revision {
        self.offer().map_or_else(|| self.next_revision(), BriefOffer::revision)
    }

    pub fn next_revision(&self) -> Revision {
        let next = self.briefs.last().map_or(Revision::FIRST, |last| last.revision().next());
        next.max(Revision(self.floor.revision))
    }

    pub fn evidence(&self) -> Option<Evidence<'_>> {
        Some(self.work.candidate.as_ref()?.evidence(self.offer()?.digest(), self.test_settings))
    }

    /// The commit that further work continues from.
    pub fn find_own_commit(&self) -> Option<&CommitId> {
        let accepted = self.acceptances.last().map(|accepted| &accepted.candidate.commit);
        self.work.latest.as_ref().or(accepted)
    }

    /// The last acceptance, unless work to supersede it is under way.
    pub fn find_publishable(&self) -> Option<&Acceptance> {
        self.acceptances.last().filter(|_| !self.phase().is_open())
    }

    pub fn title(&self) -> String {
        let objective = self.briefs.last().map(|offer| &offer.content().brief.objective);
        let wish = self.wishes.first().map(|wish| &wish.text);
        excerpt(objective.or(wish).map_or("", String::as_str), 70).trim_end_matches('.').into()
    }

    /// Every attached file. A later one takes the place of an earlier one of the same name.
    pub fn uploads(&self) -> Vec<Upload> {
        let mut uploads: Vec<Upload> = Vec::new();
        for upload in self.wishes.iter().flat_map(|wish| &wish.uploads) {
            uploads.retain(|earlier| earlier.name != upload.name);
            uploads.push(upload.clone());
        }
        uploads
    }

    pub fn answers_to(&self, decision: &Decision) -> impl Iterator<Item = &Answer> {
        self.answers.iter().filter(|answer| answer.decision == decision.id)
    }

    pub fn yet_to_answer<'a>(&self, decision: &'a Decision) -> Vec<&'a Seat> {
        let has_answered =
            |seat: &Seat| self.answers_to(decision).any(|answer| answer.seat == *seat);
        decision.owners.iter().filter(|seat| !has_answered(seat)).collect()
    }

    pub fn next_requirement(&self) -> u32 {
        let used = self.all_briefs().flat_map(|brief| &brief.requirements);
        next_after('R', used.map(|one| &one.id)).max(self.floor.requirement)
    }

    pub fn next_decision(&self) -> u32 {
        let used = self.all_briefs().flat_map(|brief| &brief.open_decisions);
        next_after('D', used.map(|one| &one.id)).max(self.floor.decision)
    }

    /// Leaves out the numbers that may have been given after the backup was made.
    pub fn skip_ahead(&mut self, restores: u32) {
        let (drafted, skipped) =
            (self.next_revision(), SKIPPED_ON_RESTORE * (restores - self.floor.restores));
        self.floor = Floor {
            restores,
            revision: drafted.0 + skipped,
            requirement: self.next_requirement() + skipped,
            decision: self.next_decision() + skipped,
        };
        self.wait.number += skipped;
        for wish in self.wishes.iter_mut().filter(|wish| wish.revision == drafted) {
            wish.revision = Revision(self.floor.revision);
        }
    }

    /// Drops everything that was done for the current revision. Only accepted work carries over.
    pub fn start_afresh(&mut self) {
        let installed = self.acceptances.last().and_then(|accepted| accepted.packages.clone());
        let packages = Packages { installed, ..Packages::default() };
        self.work = Work { packages, ..Work::default() };
        (self.hold, self.pauses, self.cancelled) = (None, 0, false);
    }

    /// Sends the builder in again, which takes the commit off offer.
    pub fn order_build(&mut self, problems: Vec<String>) {
        self.work.next = Some(Next::Build(problems));
        self.work.round += 1;
    }

    fn all_briefs(&self) -> impl Iterator<Item = &Brief> {
        self.briefs.iter().map(|offer| &offer.content().brief)
    }
}

fn next_after<'a>(letter: char, ids: impl Iterator<Item = &'a String>) -> u32 {
    ids.filter_map(|id| numbered(letter, id)).max().unwrap_or(0) + 1
}
