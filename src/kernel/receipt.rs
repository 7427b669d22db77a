//! A receipt: an in-toto statement of what was signed, by whom, and which files it is about.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::digest::Digest;
use super::ids::{MatterId, RoomName, Seat};
use super::offer::{Offer, Signature, Terms};
use super::record::Entry;

const STATEMENT: &str = "https://in-toto.io/Statement/v1";
/// Followed by the kind of room.
const PREDICATE: &str = "urn:pactroom:receipt:v1:";

/// `R` is the kind's own record.
#[derive(Debug, Serialize, Deserialize)]
pub struct Receipt<R> {
    #[serde(rename = "_type")]
    statement: String,
    pub subject: Vec<Subject>,
    #[serde(rename = "predicateType")]
    predicate_type: String,
    pub predicate: Predicate<R>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// A path in the exported directory.
    pub name: String,
    /// By algorithm, as in-toto names them: `sha256`, `gitCommit`, `gitTree`.
    pub digest: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Predicate<R> {
    /// True if it comes from a demo, where nobody really signed.
    pub rehearsal: bool,
    pub room: RoomName,
    pub matter: MatterId,
    pub ledger: LedgerEnd,
    #[serde(flatten)]
    pub record: R,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LedgerEnd {
    pub entries: usize,
    pub hash: String,
}

impl LedgerEnd {
    pub fn of(ledger: &[Entry]) -> Self {
        let hash = ledger.last().map(|last| last.hash.clone()).unwrap_or_default();
        Self { entries: ledger.len(), hash }
    }
}

impl Subject {
    pub fn file(name: &str, bytes: &[u8]) -> Self {
        let digest = [("sha256".into(), Digest::of_bytes(bytes).to_string())].into();
        Self { name: name.into(), digest }
    }
}

impl<R> Receipt<R> {
    pub fn new(kind: &str, subject: Vec<Subject>, predicate: Predicate<R>) -> Self {
        let predicate_type = format!("{PREDICATE}{kind}");
        Self { statement: STATEMENT.into(), subject, predicate_type, predicate }
    }

    /// The kind of room that made it, if it is a receipt of ours.
    pub fn kind(&self) -> Option<&str> {
        self.predicate_type.strip_prefix(PREDICATE).filter(|_| self.statement == STATEMENT)
    }
}

/// An offer as a receipt shows it. Anyone can hash `terms` again, as canonical JSON.
#[derive(Debug, Serialize, Deserialize)]
pub struct SignedTerms {
    pub hash: Digest,
    pub terms: Value,
    pub signatures: BTreeMap<Seat, Signature>,
}

impl<T> From<&Offer<T>> for SignedTerms {
    fn from(offer: &Offer<T>) -> Self {
        let terms = serde_json::from_str(offer.terms().json()).expect("frozen terms are JSON");
        Self { hash: offer.digest(), terms, signatures: offer.signatures().clone() }
    }
}

impl SignedTerms {
    /// The terms, if they are this matter's, hash as claimed, and each seat signed them.
    pub fn checked<T: DeserializeOwned>(
        &self,
        room: &RoomName,
        matter: &MatterId,
    ) -> Result<Terms<T>, String> {
        let terms: Terms<T> = Terms::deserialize(&self.terms).map_err(|error| error.to_string())?;
        require(
            Digest::of(&self.terms) == self.hash,
            "the terms do not have the hash that it names",
        )?;
        require((&terms.room, &terms.matter) == (room, matter), "the terms are another matter's")?;
        let has_signed =
            |seat| self.signatures.get(seat).is_some_and(|one| one.digest == self.hash);
        if let Some(seat) = terms.seats.iter().find(|seat| !has_signed(*seat)) {
            return Err(format!("{seat} has not signed these terms"));
        }
        let people: BTreeSet<_> = self.signatures.values().map(|one| one.act.by.id).collect();
        require(
            !people.is_empty() && people.len() == terms.seats.len(),
            "each seat needs its own signer",
        )?;
        require(self.signatures.keys().eq(&terms.seats), "it has a signature for no seat")?;
        Ok(terms)
    }

    /// "Ada (2002) for client", for each seat.
    pub fn signers(&self) -> impl Iterator<Item = String> {
        let signers = self.signatures.iter().map(|(seat, one)| (seat, &one.act.by));
        signers.map(|(seat, by)| format!("{} ({}) for {seat}", by.name, by.id))
    }
}

pub fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
