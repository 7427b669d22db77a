//! The two ways in which any matter can be held up, and how long it has waited.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::ids::{ChannelId, MatterId, UserId};
use super::kind::Kind;
use super::letter::Letter;
use super::record::Fact;
use super::turn::Turn;
use super::voice;

const REMIND_AFTER: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    /// Ends by itself.
    Paused { cause: String, until: Timestamp },
    /// Ends with `retry`.
    Blocked { why: String, detail: Vec<String> },
}

impl Hold {
    /// When a pause ends.
    pub fn until(&self) -> Option<Timestamp> {
        match self {
            Self::Paused { until, .. } => Some(*until),
            Self::Blocked { .. } => None,
        }
    }
}

/// Ends a pause if its matter calls for none of `jobs`. Otherwise only a job that starts ends
/// one, so it would last for ever.
pub fn end_idle_pause<J>(hold: &mut Option<Hold>, pauses: &mut u32, jobs: &[J]) {
    if jobs.is_empty() && matches!(hold, Some(Hold::Paused { .. })) {
        (*hold, *pauses) = (None, 0);
    }
}

/// When to try again after `earlier` pauses in a row: at the time that the cause names, or else
/// after 1, 2, 4 and at most 32 minutes.
pub fn resume_at(now: Timestamp, named: Option<Timestamp>, earlier: u32) -> Timestamp {
    let backed_off = now + SignedDuration::from_mins(1 << earlier.min(5));
    named.filter(|named| *named > now).unwrap_or(backed_off)
}

/// Counts one more of a matter's `pauses` in a row, tells people of the first, and gives its end.
pub fn pause<K: Kind>(
    turn: &mut Turn<K>,
    (id, pauses): (&MatterId, &mut u32),
    (cause, named): (&str, Option<Timestamp>),
    (channel, people): (ChannelId, &[UserId]),
) -> Timestamp {
    let until = resume_at(turn.now, named, *pauses);
    if *pauses == 0 {
        turn.record(id, Fact::new("pause", format!("Paused: {cause}")));
        turn.post(Letter::new(channel, voice::paused(id, people, cause, until)));
    }
    *pauses += 1;
    until
}

/// The stretch of time that a matter has spent in its present situation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wait {
    /// Counts the stretches, so that each can have cards of its own.
    pub number: u32,
    pub since: Timestamp,
    pub reminded: bool,
}

impl Wait {
    pub fn begin_anew(&mut self, now: Timestamp) {
        *self = Self { number: self.number + 1, since: now, reminded: false };
    }

    /// True once, when a day has passed.
    pub fn take_reminder(&mut self, now: Timestamp) -> bool {
        let is_due = self.reminder_due().is_some_and(|due| due <= now);
        self.reminded |= is_due;
        is_due
    }

    pub fn reminder_due(&self) -> Option<Timestamp> {
        (!self.reminded).then(|| self.since + REMIND_AFTER)
    }
}
