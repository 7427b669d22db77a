//! The in-memory buffer that a rule works on.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::card::Card;
use super::ids::MatterId;
use super::input::Remark;
use super::kind::{Kind, Order};
use super::letter::Letter;
use super::record::{Entry, Fact, Row};
use super::restores::SKIPPED_ON_RESTORE;

pub type Ruling<T = ()> = Result<T, Halt>;

/// Why a rule ended early.
#[derive(Debug)]
pub enum Halt {
    /// The answer to the person: why not, and what to do next.
    Refused(Box<Card>),
    Needs(Need),
}

impl From<Card> for Halt {
    fn from(refusal: Card) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

#[derive(Debug)]
pub enum Need {
    Matters(Vec<MatterId>),
    Paper(String),
    PapersUnder(String),
    Remarks,
    Undelivered,
}

/// What the engine has loaded for one input.
pub struct Shelf<K: Kind> {
    pub matters: BTreeMap<MatterId, Lookup<K::Matter>>,
    pub papers: BTreeMap<String, Option<String>>,
    pub folders: BTreeMap<String, Vec<String>>,
    pub remarks: Option<Vec<Remark>>,
    pub undelivered: Option<Vec<String>>,
}

/// `None` for an id that names nothing; a refusal for a matter whose seal fails.
pub type Lookup<M> = Result<Option<Arc<Shelved<M>>>, Card>;

#[derive(Clone)]
pub struct Shelved<M> {
    pub state: M,
    pub ledger: Vec<Entry>,
}

/// What a rule decided. The engine stores all of it in one transaction, or none.
pub struct Changes<K: Kind> {
    pub matters: BTreeMap<MatterId, K::Matter>,
    pub facts: BTreeMap<MatterId, Vec<Fact>>,
    pub papers: BTreeMap<String, Option<String>>,
    pub errands: Vec<Order<K::Job>>,
    pub mail: Vec<Mail>,
}

pub enum Mail {
    /// For the person who gave the command, privately if the way that they gave it allows.
    Reply(Card),
    /// What a command did, for everyone.
    Announcement(Letter),
    Post(Letter),
}

pub struct Turn<'a, K: Kind> {
    pub now: Timestamp,
    /// The room's `Restores::count`. A matter that was last saved under a
    /// lower count must void its unfinished signatures, and skip its own numbers ahead.
    pub restores: u32,
    open: &'a BTreeMap<MatterId, Row<K::Detail>>,
    shelf: &'a Shelf<K>,
    changes: Changes<K>,
}

impl<'a, K: Kind> Turn<'a, K> {
    pub fn new(
        now: Timestamp,
        restores: u32,
        open: &'a BTreeMap<MatterId, Row<K::Detail>>,
        shelf: &'a Shelf<K>,
    ) -> Self {
        Self { now, restores, open, shelf, changes: Changes::default() }
    }

    pub fn into_changes(self) -> Changes<K> {
        self.changes
    }

    /// The rows of the open matters, as they stood before this turn, oldest first.
    pub fn open_rows(&self) -> Vec<&'a Row<K::Detail>> {
        in_order(self.open)
    }

    /// Loads many matters in one go; asking one by one would start the rule again for each.
    pub fn load<'i>(&self, ids: impl IntoIterator<Item = &'i MatterId>) -> Ruling {
        let absent = ids.into_iter().filter(|id| !self.shelf.matters.contains_key(id));
        let absent: Vec<_> = absent.cloned().collect();
        if absent.is_empty() { Ok(()) } else { Err(Halt::Needs(Need::Matters(absent))) }
    }

    pub fn matter(&self, id: &MatterId) -> Ruling<Option<K::Matter>> {
        match self.changes.matters.get(id) {
            Some(saved) => Ok(Some(saved.clone())),
            None => Ok(self.shelved(id)?.map(|shelved| shelved.state.clone())),
        }
    }

    /// For rules about many matters, which one broken seal must not stop.
    pub fn matter_if_sound(&self, id: &MatterId) -> Ruling<Option<K::Matter>> {
        self.load([id])?;
        Ok(self.matter(id).unwrap_or_default())
    }

    /// The ledger as it stood before this turn.
    pub fn ledger(&self, id: &MatterId) -> Ruling<&'a [Entry]> {
        Ok(self.shelved(id)?.map_or(&[], |shelved| &shelved.ledger))
    }

    pub fn save(&mut self, id: MatterId, matter: K::Matter) {
        self.changes.matters.insert(id, matter);
    }

    /// Appends to the ledger of a matter that this turn also saves.
    pub fn record(&mut self, id: &MatterId, fact: Fact) {
        self.changes.facts.entry(id.clone()).or_default().push(fact);
    }

    /// A small document that belongs to the room and to no one matter.
    pub fn paper<T: DeserializeOwned>(&self, key: &str) -> Ruling<Option<T>> {
        let paper = self.changes.papers.get(key).or_else(|| self.shelf.papers.get(key));
        let paper = paper.ok_or_else(|| Halt::Needs(Need::Paper(key.into())))?;
        paper.as_deref().map(read_paper).transpose()
    }

    /// The papers whose keys start with `folder/`, as they stood before this turn.
    pub fn papers_under<T: DeserializeOwned>(&self, folder: &str) -> Ruling<Vec<T>> {
        let papers = self.shelf.folders.get(folder);
        let papers = papers.ok_or_else(|| Halt::Needs(Need::PapersUnder(folder.into())))?;
        papers.iter().map(|paper| read_paper(paper)).collect()
    }

    pub fn file(&mut self, key: impl Into<String>, paper: &impl Serialize) {
        let json = serde_json::to_string(paper).expect("our types have string keys");
        self.changes.papers.insert(key.into(), Some(json));
    }

    pub fn discard(&mut self, key: impl Into<String>) {
        self.changes.papers.insert(key.into(), None);
    }

    /// The highest number that a series, such as `T`, has given out.
    pub fn last_number(&self, series: char) -> Ruling<u32> {
        Ok(self.counter(series)?.last)
    }

    /// A number that this series has never given before, not even since the last backup.
    pub fn next_number(&mut self, series: char) -> Ruling<u32> {
        let Counter { last, restores } = self.counter(series)?;
        let number = last + 1 + SKIPPED_ON_RESTORE * self.restores.saturating_sub(restores);
        self.file(format!("counters/{series}"), &Counter { last: number, restores: self.restores });
        Ok(number)
    }

    /// The latest messages in the room, oldest first.
    pub fn remarks(&self) -> Ruling<&'a [Remark]> {
        self.shelf.remarks.as_deref().ok_or(Halt::Needs(Need::Remarks))
    }

    /// Why each of the room's parked messages could not be sent.
    pub fn undelivered(&self) -> Ruling<&'a [String]> {
        self.shelf.undelivered.as_deref().ok_or(Halt::Needs(Need::Undelivered))
    }

    /// Orders a job that belongs to no one matter.
    pub fn errand(&mut self, order: impl Into<Order<K::Job>>) {
        self.changes.errands.push(order.into());
    }

    pub fn reply(&mut self, card: Card) {
        self.changes.mail.push(Mail::Reply(card));
    }

    pub fn announce(&mut self, letter: Letter) {
        self.changes.mail.push(Mail::Announcement(letter));
    }

    pub fn post(&mut self, letter: Letter) {
        self.changes.mail.push(Mail::Post(letter));
    }

    fn counter(&self, series: char) -> Ruling<Counter> {
        Ok(self.paper(&format!("counters/{series}"))?.unwrap_or_default())
    }

    fn shelved(&self, id: &MatterId) -> Ruling<Option<&'a Shelved<K::Matter>>> {
        self.load([id])?;
        Ok(self.shelf.matters[id].as_ref().map_err(Card::clone)?.as_deref())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Counter {
    last: u32,
    restores: u32,
}

pub fn in_order<D>(rows: &BTreeMap<MatterId, Row<D>>) -> Vec<&Row<D>> {
    let mut rows: Vec<_> = rows.values().collect();
    rows.sort_by_key(|row| row.order());
    rows
}

fn read_paper<T: DeserializeOwned>(json: &str) -> Ruling<T> {
    serde_json::from_str(json).map_err(|error| {
        let why = format!("One of this room's records cannot be read ({error}).");
        Card::saying(why).line("Ask the operator to run the PactRoom that wrote it.").into()
    })
}

impl Mail {
    pub fn card_mut(&mut self) -> &mut Card {
        match self {
            Self::Reply(card) => card,
            Self::Announcement(letter) | Self::Post(letter) => &mut letter.card,
        }
    }
}

impl<K: Kind> Changes<K> {
    pub fn changes_nothing(&self) -> bool {
        !self.changes_records() && self.errands.is_empty()
    }

    /// Whether it writes anything that the room's inventory covers.
    pub fn changes_records(&self) -> bool {
        !(self.matters.is_empty() && self.papers.is_empty())
    }
}

impl<K: Kind> Default for Shelf<K> {
    fn default() -> Self {
        let (matters, papers, folders) = Default::default();
        Self { matters, papers, folders, remarks: None, undelivered: None }
    }
}

impl<K: Kind> Default for Changes<K> {
    fn default() -> Self {
        let (matters, facts, papers, errands, mail) = Default::default();
        Self { matters, facts, papers, errands, mail }
    }
}
