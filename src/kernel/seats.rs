//! Who may sign for which interest.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ids::{Seat, UserId};

/// At least one seat, each with at least one holder, and nobody in two.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<Seat, BTreeSet<UserId>>")]
pub struct Seats(BTreeMap<Seat, BTreeSet<UserId>>);

impl Seats {
    pub fn names(&self) -> BTreeSet<Seat> {
        self.0.keys().cloned().collect()
    }

    pub fn of(&self, person: UserId) -> Option<&Seat> {
        self.0.iter().find(|(_, holders)| holders.contains(&person)).map(|(seat, _)| seat)
    }

    pub fn holders<'a>(&self, seats: impl IntoIterator<Item = &'a Seat>) -> Vec<UserId> {
        seats.into_iter().filter_map(|seat| self.0.get(seat)).flatten().copied().collect()
    }

    pub fn everyone(&self) -> Vec<UserId> {
        self.holders(self.0.keys())
    }
}

impl TryFrom<BTreeMap<Seat, BTreeSet<UserId>>> for Seats {
    type Error = String;

    fn try_from(seats: BTreeMap<Seat, BTreeSet<UserId>>) -> Result<Self, String> {
        if seats.is_empty() {
            return Err("a room needs at least one seat, such as `client = [ID]`".into());
        }
        let mut seat_of = BTreeMap::new();
        for (seat, holders) in &seats {
            if seat.0.trim().is_empty() {
                return Err("a seat has no name; call it after its interest, like `client`".into());
            }
            if holders.is_empty() {
                return Err(format!("nobody holds the seat `{seat}`; add an id or remove it"));
            }
            for holder in holders {
                if let Some(other) = seat_of.insert(holder, seat) {
                    return Err(format!(
                        "{holder} holds both `{other}` and `{seat}`; keep them in one, \
                         so that each seat is a different person's signature"
                    ));
                }
            }
        }
        Ok(Self(seats))
    }
}
