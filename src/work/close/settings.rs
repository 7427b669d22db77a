//! A close room's table in the config file.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::package::Headings;
use crate::kernel::ids::{ChannelId, RoomName, Seat, UserId};
use crate::kernel::seats::Seats;
use crate::rooms::close::controls::Thresholds;
use crate::rooms::close::{Close, REVIEWER};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "kind")]
    _kind: Option<IgnoredAny>,
    pub team: ChannelId,
    #[serde(default)]
    pub entities: BTreeMap<String, ChannelId>,
    #[serde(deserialize_with = "one_seat")]
    pub reviewers: Seats,
    #[serde(default)]
    pub preparers: Vec<UserId>,
    #[serde(default)]
    pub controls: Thresholds,
    #[serde(default)]
    pub columns: Headings,
    #[serde(default)]
    pub two_person: bool,
    /// Text to add to each role's own.
    #[serde(default)]
    pub roles: BTreeMap<String, String>,
}

impl Settings {
    /// Names the key that is at fault, and why.
    pub fn checked(mut self) -> Result<Self, (&'static str, &'static str)> {
        self.controls = self.controls.checked().map_err(|why| ("controls", why))?;
        let people =
            BTreeSet::from_iter([self.reviewers.everyone(), self.preparers.clone()].concat());
        let headings: BTreeSet<_> = self.columns.values().map(|one| one.to_lowercase()).collect();
        if self.two_person && people.len() < 2 {
            Err(("two_person", "`two_person` needs a second reviewer or a preparer"))
        } else if headings.len() < self.columns.len() || headings.contains("") {
            Err(("columns", "give each column a heading of its own"))
        } else {
            Ok(self)
        }
    }

    pub fn rules(&self, name: &RoomName) -> Close {
        let entities = self.entities.iter().map(|(name, id)| (name.trim().to_uppercase(), *id));
        let is_only_that = |person: &&UserId| self.reviewers.of(**person).is_none();
        Close {
            name: name.clone(),
            team: self.team,
            entities: entities.collect(),
            reviewers: self.reviewers.clone(),
            preparers: self.preparers.iter().filter(is_only_that).copied().collect(),
            thresholds: self.controls.clone(),
            two_person: self.two_person,
        }
    }
}

fn one_seat<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Seats, D::Error> {
    let seat = BTreeMap::from([(Seat::from(REVIEWER), BTreeSet::deserialize(deserializer)?)]);
    let nobody = "name at least one reviewer, or nobody can decide a case";
    Seats::try_from(seat).map_err(|_| D::Error::custom(nobody))
}
