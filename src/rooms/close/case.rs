//! One record that failed a control, and what people and the investigator have said about it.

use std::collections::BTreeSet;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::controls::{Control, Finding, Thresholds};
use super::package::Facts;
use super::period::Period;
use super::results::{Advice, Recommendation};
use crate::kernel::digest::Digest;
use crate::kernel::hold::{Hold, Wait};
use crate::kernel::ids::{MatterId, Revision, UserId};
use crate::kernel::input::Upload;
use crate::kernel::offer::{Act, Offer, Terms};

/// Reads as its [`Dossier`], too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub id: MatterId,
    /// A decision, either way, is the reviewer's signature on this.
    pub offer: Offer<Dossier>,
    pub decision: Option<Decision>,
    pub closing: Option<Decision<()>>,
    /// The latest file with rows of its entity did not have it.
    pub is_absent: bool,
    pub hold: Option<Hold>,
    /// How many pauses there have been in a row.
    pub pauses: u32,
    /// The batch that investigates this revision. Without one, the case has a job of its own.
    pub batch: Option<u32>,
    /// Whether it has a card of its own. One of a large package gets it once someone works on it.
    pub has_card: bool,
    pub wait: Wait,
    /// The room's settings and count of restores, when it was last held against them.
    pub settings: Digest,
    pub restores: u32,
    /// How many numbers the next revision leaves out, because a restore may have lost some.
    pub skips: u32,
}

/// Everything that a decision is about, and that the case's digest covers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dossier {
    pub period: Period,
    pub facts: Facts,
    pub source: Source,
    pub thresholds: Thresholds,
    pub findings: Vec<Finding>,
    pub commentary: Vec<Note>,
    pub evidence: Vec<Note>,
    pub waiver: Option<Note>,
    /// What reviewers said as they sent it back.
    pub returns: Vec<Note>,
    pub evidence_was_asked: bool,
    pub recommendation: Option<Recommendation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub file: Upload,
    pub lines: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    pub files: Vec<Upload>,
    pub act: Act,
    /// The fingerprint of the rows that it was given for.
    pub about: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision<V = Decided> {
    pub verdict: V,
    pub reason: Option<String>,
    pub act: Act,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decided {
    Approved,
    Rejected,
}

/// In the order of the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Blocked,
    AwaitingDecision,
    AwaitingEvidence,
    Approved,
    Rejected,
    Mended,
    Paused,
    Investigating,
    Closed,
}

/// A case's own fields in `status --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    pub period: Period,
    pub entity: String,
    pub controls: Vec<Control>,
    pub batch: Option<u32>,
}

impl Case {
    pub fn new(terms: &Terms<Dossier>, settings: Digest, restores: u32) -> Self {
        Self {
            id: terms.matter.clone(),
            offer: Offer::new(terms),
            decision: None,
            closing: None,
            is_absent: false,
            hold: None,
            pauses: 0,
            batch: None,
            has_card: false,
            wait: Wait::default(),
            settings,
            restores,
            skips: 0,
        }
    }

    pub fn phase(&self) -> Phase {
        let advice = self.recommendation.as_ref().map(|one| one.recommendation);
        match (self.decision.as_ref().map(|one| one.verdict), advice, &self.hold) {
            _ if self.closing.is_some() => Phase::Closed,
            (Some(Decided::Approved), ..) => Phase::Approved,
            (Some(Decided::Rejected), ..) => Phase::Rejected,
            _ if self.is_clean() => Phase::Mended,
            (_, Some(Advice::NeedEvidence), _) => Phase::AwaitingEvidence,
            (_, Some(_), _) => Phase::AwaitingDecision,
            (.., Some(Hold::Blocked { .. })) => Phase::Blocked,
            (.., Some(Hold::Paused { .. })) => Phase::Paused,
            (.., None) => Phase::Investigating,
        }
    }

    /// Makes the next revision, under today's thresholds. Nothing said of the last one holds.
    pub fn revise(&mut self, thresholds: &Thresholds, change: impl FnOnce(&mut Dossier)) {
        let skips = std::mem::take(&mut self.skips);
        self.reissue(Revision(self.offer.revision().0 + skips).next(), |dossier| {
            dossier.recommendation = None;
            change(dossier);
            dossier.thresholds = thresholds.clone();
            dossier.findings = findings(&dossier.facts, thresholds);
        });
        (self.decision, self.closing) = (None, None);
        self.resume();
    }

    /// The revision stays, but its digest changes.
    pub fn recommend(&mut self, recommendation: Recommendation) {
        self.reissue(self.offer.revision(), |dossier| {
            dossier.evidence_was_asked |= recommendation.recommendation == Advice::NeedEvidence;
            dossier.recommendation = Some(recommendation);
        });
        self.resume();
    }

    pub fn resume(&mut self) {
        (self.hold, self.pauses, self.batch) = (None, 0, None);
    }

    fn reissue(&mut self, revision: Revision, change: impl FnOnce(&mut Dossier)) {
        let mut terms = Terms { revision, ..Terms::clone(self.offer.terms()) };
        change(&mut terms.content);
        self.offer = Offer::new(&terms);
    }
}

impl Deref for Case {
    type Target = Dossier;

    fn deref(&self) -> &Dossier {
        self.offer.content()
    }
}

impl Dossier {
    pub fn new(period: Period, facts: Facts, source: Source, thresholds: &Thresholds) -> Self {
        Self {
            period,
            findings: findings(&facts, thresholds),
            facts,
            source,
            thresholds: thresholds.clone(),
            commentary: Vec::new(),
            evidence: Vec::new(),
            waiver: None,
            returns: Vec::new(),
            evidence_was_asked: false,
            recommendation: None,
        }
    }

    pub fn entity(&self) -> &str {
        &self.facts.first().entity
    }

    pub fn controls(&self) -> BTreeSet<Control> {
        self.findings.iter().map(|finding| finding.control).collect()
    }

    pub fn is_clean(&self) -> bool {
        !self.findings.iter().any(|finding| finding.control.status().opens_a_case())
    }

    /// Whether it can be neither approved nor recommended for approval as it stands.
    pub fn lacks_evidence(&self) -> bool {
        let is_listed = |finding: &Finding| self.thresholds.evidence_for.contains(&finding.control);
        let is_required = self.evidence_was_asked || self.findings.iter().any(is_listed);
        is_required && self.evidence.is_empty() && self.waiver.is_none()
    }

    pub fn was_supplied_by(&self, person: UserId) -> bool {
        self.commentary.iter().chain(&self.evidence).any(|note| note.act.by.id == person)
    }

    /// Each note, with what it is.
    pub fn notes(&self) -> impl Iterator<Item = (&'static str, &Note)> {
        let kinds = [
            ("Commentary", &self.commentary[..]),
            ("Evidence", &self.evidence),
            ("Waiver", self.waiver.as_slice()),
            ("Sent back", &self.returns),
        ];
        kinds.into_iter().flat_map(|(kind, notes)| notes.iter().map(move |note| (kind, note)))
    }

    pub fn predates_figures(&self, note: &Note) -> bool {
        note.about != self.facts.fingerprint
    }
}

pub fn findings(facts: &Facts, thresholds: &Thresholds) -> Vec<Finding> {
    let all = facts.rows.iter().flat_map(|row| thresholds.findings(&row.figures));
    all.collect::<BTreeSet<_>>().into_iter().collect()
}

impl Decided {
    pub fn name(self) -> &'static str {
        if self == Self::Approved { "approved" } else { "rejected" }
    }
}

impl Phase {
    pub fn name(self) -> String {
        serde_plain::to_string(&self).expect("a phase is a plain word")
    }

    pub fn named(name: &str) -> Option<Self> {
        serde_plain::from_str(name).ok()
    }

    /// Whether a reviewer has yet to approve or reject.
    pub fn is_undecided(self) -> bool {
        !matches!(self, Self::Approved | Self::Rejected | Self::Mended | Self::Closed)
    }

    pub fn awaits_the_investigator(self) -> bool {
        matches!(self, Self::Investigating | Self::Paused)
    }
}
