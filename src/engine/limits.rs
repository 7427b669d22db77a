//! What agents may cost: the `[limits]` table, and the checks that keep to it.

use std::num::{NonZeroU32, NonZeroU64};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::kernel::card::Card;
use crate::kernel::ids::{MatterId, RoomName, UserId};
use crate::kernel::kind::Setback;
use crate::kernel::voice;
use crate::store::{self, Db, Result};

const HOUR: SignedDuration = SignedDuration::from_hours(1);
const SECONDS_IN_A_DAY: i64 = 24 * 60 * 60;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub tokens_per_task: Option<NonZeroU64>,
    pub tokens_per_day: Option<NonZeroU64>,
    /// For each person.
    pub model_commands_per_hour: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        let model_commands_per_hour = const { NonZeroU32::new(120).unwrap() };
        Self { tokens_per_task: None, tokens_per_day: None, model_commands_per_hour }
    }
}

impl Limits {
    /// Why no agent may start for this matter now. One that is running is never cut short.
    pub(super) async fn over_budget(
        &self,
        db: &mut Db,
        room: &RoomName,
        matter: Option<&MatterId>,
        now: Timestamp,
    ) -> Result<Option<Setback>> {
        if let Some(budget) = self.tokens_per_day {
            let midnight = now.as_second() - now.as_second().rem_euclid(SECONDS_IN_A_DAY);
            let midnight = Timestamp::from_second(midnight).unwrap_or(now);
            let spent = store::jobs::tokens_within(db, midnight..midnight + HOUR * 24).await?;
            if spent >= budget.get() {
                let cause =
                    format!("Agents have used {spent} tokens today, of a budget of {budget}.");
                return Ok(Some(Setback::Paused { cause, until: Some(midnight + HOUR * 24) }));
            }
        }
        let Some((budget, matter)) = self.tokens_per_task.zip(matter) else { return Ok(None) };
        let spent = store::jobs::tokens_against_budget(db, room, matter).await?;
        Ok((spent >= budget.get()).then(|| {
            Setback::Failed(format!(
                "Agents have used {spent} tokens on {matter}, of a budget of {budget}. \
                 Going on allows them another {budget}."
            ))
        }))
    }

    /// The refusal for a person who has set agents to work too often.
    pub(super) async fn too_eager(
        &self,
        db: &mut Db,
        person: UserId,
        now: Timestamp,
    ) -> Result<Option<Card>> {
        let most = self.model_commands_per_hour.get();
        let oldest = store::jobs::nth_latest_model_command(db, person, most, now).await?;
        let free_from = oldest.map(|oldest| oldest + HOUR).filter(|from| *from > now);
        Ok(free_from.map(|from| voice::too_many_commands(most, from)))
    }
}
