//! Exact content put to a set of seats, and their signatures on it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::digest::{Digest, Frozen, HexPrefix};
use super::ids::{MatterId, MessageId, Person, Revision, RoomName, Seat, UserId};
use super::record::Fact;
use super::seats::Seats;

/// Everything that a digest covers. `T` is the kind's own content.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Terms<T> {
    pub room: RoomName,
    pub matter: MatterId,
    pub revision: Revision,
    pub seats: BTreeSet<Seat>,
    #[serde(flatten)]
    pub content: T,
}

/// A person's own deed: who, when, and the Discord message or interaction that carried it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Act {
    pub by: Person,
    pub at: Timestamp,
    pub source: MessageId,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub digest: Digest,
    pub act: Act,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    pub seat: Seat,
    pub reason: String,
    pub act: Act,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "T: DeserializeOwned"))]
pub struct Offer<T> {
    terms: Frozen<Terms<T>>,
    signatures: BTreeMap<Seat, Signature>,
    objections: Vec<Objection>,
}

/// Why a signature was not taken.
#[derive(Debug, PartialEq, Eq)]
pub enum NotSigned {
    NoSeat,
    OtherRevision,
    OtherDigest,
    AlreadySigned(Seat),
    /// Another holder of the seat objected, and only they can lift that.
    ColleagueObjects(UserId),
}

impl<T: Serialize + DeserializeOwned> Offer<T> {
    pub fn new(terms: &Terms<T>) -> Self {
        Self { terms: Frozen::new(terms), signatures: BTreeMap::new(), objections: Vec::new() }
    }
}

impl<T> Offer<T> {
    pub fn terms(&self) -> &Frozen<Terms<T>> {
        &self.terms
    }

    pub fn content(&self) -> &T {
        &self.terms.content
    }

    pub fn revision(&self) -> Revision {
        self.terms.revision
    }

    pub fn digest(&self) -> Digest {
        self.terms.digest()
    }

    pub fn signatures(&self) -> &BTreeMap<Seat, Signature> {
        &self.signatures
    }

    pub fn objections(&self) -> &[Objection] {
        &self.objections
    }

    pub fn unsigned_seats(&self) -> Vec<Seat> {
        let seats = self.terms.seats.iter();
        seats.filter(|seat| !self.signatures.contains_key(seat)).cloned().collect()
    }

    /// The ledger's copy of the terms, which the database's view `revisions` reads.
    pub fn as_fact(&self, story: impl Into<String>) -> Fact {
        let (revision, hash, terms) = (self.revision(), self.digest(), self.terms.json());
        Fact::new("revision", story)
            .with(json!({"revision": revision, "hash": hash, "terms": terms}))
    }

    /// Whether a person's words name exactly this offer.
    pub fn named_by(&self, revision: Revision, hash: &HexPrefix) -> Result<(), NotSigned> {
        if revision != self.revision() {
            return Err(NotSigned::OtherRevision);
        }
        if !hash.names(&self.digest()) {
            return Err(NotSigned::OtherDigest);
        }
        Ok(())
    }

    /// Signs for the actor's seat, and lifts their own objection.
    pub fn sign(
        &mut self,
        seats: &Seats,
        act: &Act,
        revision: Revision,
        hash: &HexPrefix,
    ) -> Result<Seat, NotSigned> {
        let seat = self.seat_of(seats, act)?;
        self.named_by(revision, hash)?;
        let is_theirs = |objection: &Objection| objection.act.by.id == act.by.id;
        if !self.objections.iter().any(is_theirs) {
            if let Some(objection) = self.objections.iter().find(|other| other.seat == seat) {
                return Err(NotSigned::ColleagueObjects(objection.act.by.id));
            }
            if self.signatures.contains_key(&seat) {
                return Err(NotSigned::AlreadySigned(seat));
            }
        }
        self.objections.retain(|objection| !is_theirs(objection));
        self.signatures.insert(seat.clone(), Signature { digest: self.digest(), act: act.clone() });
        Ok(seat)
    }

    /// Withdraws the seat's signature, and shuts the gate until this same person signs.
    pub fn object(&mut self, seats: &Seats, act: &Act, reason: &str) -> Result<Seat, NotSigned> {
        let seat = self.seat_of(seats, act)?;
        self.signatures.remove(&seat);
        self.objections.retain(|objection| objection.act.by.id != act.by.id);
        let objection = Objection { seat: seat.clone(), reason: reason.into(), act: act.clone() };
        self.objections.push(objection);
        Ok(seat)
    }

    /// Takes a seat's signature back, with no objection left standing.
    pub fn withdraw(&mut self, seat: &Seat) -> Option<Signature> {
        self.signatures.remove(seat)
    }

    /// Voids every signature, and gives the seats that had signed.
    pub fn void_all(&mut self) -> Vec<Seat> {
        std::mem::take(&mut self.signatures).into_keys().collect()
    }

    /// Voids, for good, the signatures of people who no longer hold their seat.
    pub fn void_unseated(&mut self, seats: &Seats) -> Vec<(Seat, Signature)> {
        let unseated =
            |seat: &Seat, signature: &mut Signature| seats.of(signature.act.by.id) != Some(seat);
        self.signatures.extract_if(.., unseated).collect()
    }

    fn seat_of(&self, seats: &Seats, act: &Act) -> Result<Seat, NotSigned> {
        let seat = seats.of(act.by.id).filter(|seat| self.terms.seats.contains(seat));
        seat.cloned().ok_or(NotSigned::NoSeat)
    }
}
