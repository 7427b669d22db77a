//! A hearing's stored state, and what follows from it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::assets::Assets;
use super::board::{Board, Bundle};
use super::clerk::{Check, Clerk};
use super::results::{Amendment, Review};
use super::term::{Fault, OwnTerms, Term};
use crate::kernel::digest::Digest;
use crate::kernel::hold::{Hold, Wait};
use crate::kernel::ids::{MatterId, MessageId, Revision, Seat};
use crate::kernel::offer::Offer;
use crate::kernel::text::excerpt;

pub const PROPOSALS_IN_A_RUN: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hearing {
    pub id: MatterId,
    pub request: String,
    /// The seat whose advocate proposes.
    pub opener: Seat,
    pub owners: BTreeMap<Seat, Owner>,
    pub assets: Assets,
    pub run: Run,
    pub proposals: Vec<Proposal>,
    /// What owners have told the advocates, oldest first.
    pub notes: Vec<Note>,
    /// The highest numbers given out so far.
    pub last_board: u32,
    pub last_amendment: u32,
    /// For each seat's terms. A seat that has left the room may come back, so it stays here.
    pub last_versions: BTreeMap<Seat, u32>,
    pub restores: u32,
    pub hold: Option<Hold>,
    /// How many pauses there have been in a row.
    pub pauses: u32,
    pub wait: Wait,
    pub cancelled: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Owner {
    pub terms: Option<Offer<OwnTerms>>,
    /// Their own words, if the drafter wrote `terms` from them or has yet to.
    pub prose: Option<Prose>,
    /// The names of the images that they attached.
    pub brought: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prose {
    pub words: String,
    pub source: MessageId,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub number: u32,
    pub proposals: u32,
    pub stage: Stage,
}

/// Where the run stands. It moves only while every owner's terms are adopted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Proposing,
    Reviewing,
    Asking(Box<Question>),
    Freezing(Revision),
    Signing(Box<Offer<Bundle>>),
    Stopped {
        why: String,
    },
}

/// An amendment, put to the owner of the term.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub number: u32,
    /// The seat whose advocate asks.
    pub from: Seat,
    pub owner: Seat,
    pub before: Term,
    pub after: Vec<Term>,
    pub reason: String,
    /// The owner's next version. To allow the amendment is to adopt this.
    pub offer: Offer<OwnTerms>,
    /// Other advocates' amendments, which wait their turn.
    pub later: Vec<(Seat, Amendment)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    pub revision: Revision,
    pub hash: Digest,
    pub board: Board,
    /// Under the terms that stood when it was made.
    pub checks: Vec<Check>,
    pub reviews: BTreeMap<Seat, Review>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub owner: Seat,
    pub says: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    pub terms: BTreeMap<Seat, Version>,
    /// The amendment that waits for an answer.
    pub amendment: Option<String>,
    /// In the present run.
    pub proposals: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub revision: Revision,
    pub hash: Digest,
    pub adopted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    AwaitingTerms,
    Negotiating,
    AwaitingOwner,
    AwaitingSignatures,
    Signed,
    Stopped,
    Paused,
    Blocked,
    Cancelled,
}

impl Phase {
    pub fn name(self) -> String {
        serde_plain::to_string(&self).expect("a phase is a plain word")
    }

    pub fn is_open(self) -> bool {
        !matches!(self, Self::Signed | Self::Cancelled)
    }
}

impl Owner {
    pub fn has_adopted(&self) -> bool {
        self.terms.as_ref().is_some_and(|terms| terms.unsigned_seats().is_empty())
    }

    /// The words that wait for the drafter.
    pub fn to_draft(&self) -> Option<&Prose> {
        self.prose.as_ref().filter(|_| self.terms.is_none())
    }
}

impl Hearing {
    pub fn new(id: MatterId, request: &str, opener: &Seat, seats: BTreeSet<Seat>) -> Self {
        Self {
            id,
            request: request.into(),
            opener: opener.clone(),
            owners: seats.into_iter().map(|seat| (seat, Owner::default())).collect(),
            assets: Assets::new(),
            run: Run::default(),
            proposals: Vec::new(),
            notes: Vec::new(),
            last_board: 0,
            last_amendment: 0,
            last_versions: BTreeMap::new(),
            restores: 0,
            hold: None,
            pauses: 0,
            wait: Wait::default(),
            cancelled: false,
        }
    }

    pub fn title(&self) -> String {
        excerpt(&self.request, 80)
    }

    pub fn phase(&self) -> Phase {
        match (&self.hold, &self.run.stage) {
            _ if self.cancelled => Phase::Cancelled,
            (Some(Hold::Blocked { .. }), _) => Phase::Blocked,
            (Some(Hold::Paused { .. }), _) => Phase::Paused,
            _ if !self.is_adopted() => Phase::AwaitingTerms,
            (_, Stage::Proposing | Stage::Reviewing | Stage::Freezing(_)) => Phase::Negotiating,
            (_, Stage::Asking(_)) => Phase::AwaitingOwner,
            (_, Stage::Signing(bundle)) if bundle.unsigned_seats().is_empty() => Phase::Signed,
            (_, Stage::Signing(_)) => Phase::AwaitingSignatures,
            (_, Stage::Stopped { .. }) => Phase::Stopped,
        }
    }

    pub fn is_adopted(&self) -> bool {
        self.owners.values().all(Owner::has_adopted)
    }

    /// The latest version of each owner who has one.
    pub fn terms(&self) -> BTreeMap<&Seat, &Offer<OwnTerms>> {
        self.owners.iter().filter_map(|(seat, owner)| Some((seat, owner.terms.as_ref()?))).collect()
    }

    pub fn clerk(&self) -> Clerk<'_> {
        Clerk(self.terms().into_iter().map(|(seat, offer)| (seat, offer.content())).collect())
    }

    /// What `terms` would be as this seat's next version.
    pub fn own_terms(&self, seat: &Seat, terms: Vec<Term>) -> Result<OwnTerms, Fault> {
        let brought = self.owners.get(seat).map(|owner| owner.brought.clone());
        OwnTerms::new(terms, &brought.unwrap_or_default(), &self.assets)
    }

    /// The latest board's.
    pub fn revision(&self) -> Revision {
        self.proposals.last().map_or(Revision::FIRST, |proposal| proposal.revision)
    }

    pub fn proposal(&self, revision: Revision) -> Option<&Proposal> {
        self.proposals.iter().find(|proposal| proposal.revision == revision)
    }

    /// The seats whose advocates have yet to review the latest board.
    pub fn yet_to_review(&self) -> Vec<&Seat> {
        let reviews = self.proposals.last().map(|proposal| &proposal.reviews);
        let is_due = |seat: &&Seat| reviews.is_some_and(|reviews| !reviews.contains_key(seat));
        self.owners.keys().filter(|seat| **seat != self.opener).filter(is_due).collect()
    }

    pub fn question(&self) -> Option<&Question> {
        match &self.run.stage {
            Stage::Asking(question) if !self.cancelled => Some(question),
            _ => None,
        }
    }

    pub fn bundle(&self) -> Option<&Offer<Bundle>> {
        match &self.run.stage {
            Stage::Signing(bundle) if !self.cancelled => Some(bundle),
            _ => None,
        }
    }

    pub fn bundle_mut(&mut self) -> Option<&mut Offer<Bundle>> {
        match &mut self.run.stage {
            Stage::Signing(bundle) if !self.cancelled => Some(bundle),
            _ => None,
        }
    }

    pub fn signed(&self) -> Vec<Seat> {
        self.bundle().iter().flat_map(|bundle| bundle.signatures().keys()).cloned().collect()
    }

    pub fn waiting_on(&self) -> Vec<Seat> {
        let those = |is_due: fn(&Owner) -> bool| {
            self.owners.iter().filter(|(_, it)| is_due(it)).map(|(seat, _)| seat.clone()).collect()
        };
        match self.phase() {
            Phase::AwaitingTerms => those(|it| !it.has_adopted() && it.to_draft().is_none()),
            Phase::AwaitingOwner => Vec::from_iter(self.question().map(|it| it.owner.clone())),
            Phase::AwaitingSignatures => {
                self.bundle().map(Offer::unsigned_seats).unwrap_or_default()
            }
            Phase::Stopped | Phase::Blocked => those(|_| true),
            _ => Vec::new(),
        }
    }

    pub fn reminder_due(&self) -> Option<Timestamp> {
        self.wait.reminder_due().filter(|_| !self.waiting_on().is_empty())
    }

    /// What the next `adopt`, `allow` or `sign` names. Of several terms, it is the first seat's.
    pub fn next_to_sign(&self) -> Option<(Revision, Digest)> {
        let unadopted = self.terms().into_values().find(|it| it.signatures().is_empty());
        let terms = unadopted.map(|terms| (terms.revision(), terms.digest()));
        let question = self.question().map(|it| (self.revision(), it.offer.digest()));
        let bundle = self.bundle().map(|bundle| (bundle.revision(), bundle.digest()));
        terms.or(question).or(bundle).filter(|_| !self.cancelled)
    }

    pub fn detail(&self) -> Detail {
        let terms = self.terms().into_iter().map(|(seat, offer)| {
            let adopted = self.owners[seat].has_adopted();
            (seat.clone(), Version { revision: offer.revision(), hash: offer.digest(), adopted })
        });
        Detail {
            terms: terms.collect(),
            amendment: self.question().map(|question| format!("A{}", question.number)),
            proposals: self.run.proposals,
        }
    }
}
