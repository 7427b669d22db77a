//! Keeps what was shown before a restore from being mistaken for what is shown after it.
//!
//! Nothing survives a restore but the backup, so two restores of one backup cannot see each
//! other. Only the clock tells them apart.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The document key of a room's [`Restores`].
pub const RESTORES: &str = "restores";

/// More numbers than any series issues between two backups. It is skipped for each step of
/// [`Restores::count`].
pub const SKIPPED_ON_RESTORE: u32 = 1000;

/// One restore adds at most this to [`Restores::count`]. More would make ids too long to type.
const MAX_COUNT_STEP: i64 = 97;

/// The history that a restore begins, identified by its time in milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timeline(pub i64);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Restores {
    /// Rises with each restore, by a step that depends on its time. Two restores of one backup
    /// therefore seldom skip to the same numbers.
    pub count: u32,
    /// The time of the backup, until the room has been told.
    pub unannounced: Option<Timestamp>,
    /// The restores that led to this state, oldest first. Each new button carries the last one.
    #[serde(default)]
    pub timelines: Vec<Timeline>,
}

impl Restores {
    pub fn add_restore(&mut self, backed_up: Timestamp, now: Timestamp) {
        self.count += 1 + now.as_millisecond().rem_euclid(MAX_COUNT_STEP) as u32;
        self.unannounced = Some(backed_up);
        self.timelines.push(Timeline(now.as_millisecond()));
    }

    /// Whether a button comes from a restore that a later one has discarded.
    pub fn is_abandoned(&self, timeline: Timeline) -> bool {
        !self.timelines.contains(&timeline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restores_of_one_backup_differ_in_count_and_timeline() {
        let [first, second] = [5_000, 65_000].map(|millis| {
            let mut restores = Restores::default();
            restores
                .add_restore(Timestamp::UNIX_EPOCH, Timestamp::from_millisecond(millis).unwrap());
            restores
        });
        assert!(first.count > 0 && second.count > 0 && first.count != second.count);
        assert!(
            second.is_abandoned(first.timelines[0]) && !second.is_abandoned(second.timelines[0])
        );
    }
}
