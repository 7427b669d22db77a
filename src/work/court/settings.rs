//! A court room's table in the config file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::kernel::ids::{ChannelId, RoomName};
use crate::kernel::seats::Seats;
use crate::rooms::court::Court;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    pub team: ChannelId,
    pub engine: Option<ChannelId>,
    pub owners: Seats,
    /// Text to add to each role's own.
    #[serde(default)]
    pub roles: BTreeMap<String, String>,
}

impl Settings {
    /// Names the key that is at fault, and why.
    pub fn checked(self) -> Result<Self, (&'static str, &'static str)> {
        if self.owners.names().len() < 2 {
            return Err((
                "owners",
                "a court needs two or more seats, such as `lead` and `creator`",
            ));
        }
        if self.engine == Some(self.team) {
            return Err(("engine", "leave `engine` out to keep each hearing's thread in `team`"));
        }
        Ok(self)
    }

    pub fn rules(&self, name: &RoomName) -> Court {
        Court {
            name: name.clone(),
            team: self.team,
            engine: self.engine,
            seats: self.owners.clone(),
        }
    }
}
