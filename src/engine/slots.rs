//! How many jobs of each load may run at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::{Notify, watch};

use crate::kernel::ids::RoomName;
use crate::kernel::kind::Load;
use crate::store::jobs::AttemptId;
use crate::tools::desk::JobSlot;

/// Shared by the engine and its running jobs.
#[derive(Clone)]
pub struct Slots {
    table: watch::Sender<Table>,
    lent: Arc<Notify>,
}

pub struct Slot {
    slots: Slots,
    attempt: AttemptId,
}

struct Table {
    parallel: usize,
    holders: BTreeMap<AttemptId, Holder>,
}

struct Holder {
    room: RoomName,
    load: Load,
    state: HolderState,
}

#[derive(Clone, Copy, PartialEq)]
enum HolderState {
    Running,
    /// Waits for a slow tool. Only its own room's jobs count it.
    Lending,
    /// Waits for its slot, ahead of every job that has not started.
    Reclaiming,
}

impl Slots {
    pub fn new(parallel: usize) -> Self {
        let table = watch::Sender::new(Table { parallel, holders: BTreeMap::new() });
        Self { table, lent: Arc::default() }
    }

    pub fn resize(&self, parallel: usize) {
        self.table.send_modify(|table| table.parallel = parallel);
    }

    pub fn is_available(&self, room: &RoomName, load: Load) -> bool {
        let is_counted =
            |holder: &Holder| holder.state != HolderState::Lending || holder.room == *room;
        self.table.borrow().has_capacity(room, load, is_counted)
    }

    pub fn count_in_room(&self, room: &RoomName, load: Load) -> usize {
        self.table.borrow().count(load, |holder| holder.room == *room)
    }

    pub fn take(&self, attempt: AttemptId, room: &RoomName, load: Load) -> Slot {
        let holder = Holder { room: room.clone(), load, state: HolderState::Running };
        self.table.send_modify(|table| drop(table.holders.insert(attempt, holder)));
        Slot { slots: self.clone(), attempt }
    }

    pub fn free(&self, attempt: AttemptId) {
        self.table.send_modify(|table| drop(table.holders.remove(&attempt)));
    }

    pub fn all_free(&self) -> bool {
        self.table.borrow().holders.is_empty()
    }

    pub async fn wait_until_lent(&self) {
        self.lent.notified().await;
    }
}

impl Table {
    fn has_capacity(
        &self,
        room: &RoomName,
        load: Load,
        is_counted: impl Fn(&Holder) -> bool,
    ) -> bool {
        let count = |load| self.count(load, &is_counted);
        let agent_is_free = count(Load::Short) + count(Load::Long) < self.parallel;
        let is_rooms_first = self.count(load, |holder| holder.room == *room) == 0;
        let is_below_limit = count(load) < self.parallel.max(2);
        match load {
            Load::Chore => is_rooms_first,
            // Tests and transfers can hang until their timeout, so each room has one slot of its own.
            Load::Tools => is_rooms_first || is_below_limit,
            Load::Speculative => is_rooms_first && is_below_limit,
            Load::Short => agent_is_free,
            // Builds leave one agent for the people who are waiting on an answer.
            Load::Long => agent_is_free && count(Load::Long) < (self.parallel - 1).max(1),
        }
    }

    fn count(&self, load: Load, is_counted: impl Fn(&Holder) -> bool) -> usize {
        self.holders.values().filter(|holder| holder.load == load && is_counted(holder)).count()
    }

    /// Only a job that uses an agent lends its slot.
    fn set_state(&mut self, attempt: AttemptId, state: HolderState) {
        if let Some(holder) = self.holders.get_mut(&attempt).filter(|one| one.load.uses_an_agent())
        {
            holder.state = state;
        }
    }

    fn try_resume(&mut self, attempt: AttemptId) -> bool {
        let is_running = |holder: &Holder| holder.state == HolderState::Running;
        let may_resume = self.holders.get(&attempt).is_none_or(|holder| {
            is_running(holder) || self.has_capacity(&holder.room, holder.load, is_running)
        });
        self.set_state(
            attempt,
            if may_resume { HolderState::Running } else { HolderState::Reclaiming },
        );
        may_resume
    }
}

#[async_trait]
impl JobSlot for Slot {
    fn lend(&self) {
        self.slots.table.send_modify(|table| table.set_state(self.attempt, HolderState::Lending));
        self.slots.lent.notify_one();
    }

    async fn reclaim(&self) {
        let mut changes = self.slots.table.subscribe();
        while !self.slots.table.send_if_modified(|table| table.try_resume(self.attempt)) {
            changes.changed().await.ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn builds_leave_one_agent_free_unless_there_is_only_one() {
        let (slots, room) = (Slots::new(3), &"shop".into());
        slots.take(AttemptId(1), room, Load::Long);
        slots.take(AttemptId(2), room, Load::Long);
        assert!(!slots.is_available(room, Load::Long));
        assert!(slots.is_available(room, Load::Short));
        slots.take(AttemptId(3), room, Load::Short);
        assert!(!slots.is_available(room, Load::Short));
        assert!(slots.is_available(room, Load::Tools));

        let single = Slots::new(1);
        assert!(single.is_available(room, Load::Long));
        single.take(AttemptId(1), room, Load::Long);
        assert!(!single.is_available(room, Load::Short));
    }

    #[test]
    fn one_room_cannot_take_anothers_slots_for_tools() {
        let (slots, busy, other) = (Slots::new(4), &"busy".into(), &"other".into());
        let mut attempts = (1..).map(AttemptId);
        for (load, expected) in [(Load::Chore, 1), (Load::Speculative, 1), (Load::Tools, 4)] {
            while slots.is_available(busy, load) {
                slots.take(attempts.next().unwrap(), busy, load);
            }
            assert_eq!(slots.count_in_room(busy, load), expected);
            assert!(slots.is_available(other, load), "{load:?}");
        }
    }

    #[test]
    fn lent_slot_goes_to_another_room_and_returns_ahead_of_new_jobs() {
        let (slots, slow, other) = (Slots::new(1), &"slow".into(), &"other".into());
        let slot = slots.take(AttemptId(1), slow, Load::Long);
        slot.lend();
        assert!(!slots.is_available(slow, Load::Long));
        assert!(slots.is_available(other, Load::Long));
        slots.take(AttemptId(2), other, Load::Long);

        let mut reclaiming = slot.reclaim();
        assert_eq!((&mut reclaiming).now_or_never(), None);
        slots.free(AttemptId(2));
        assert!(!slots.is_available(other, Load::Short));
        assert_eq!(reclaiming.now_or_never(), Some(()));
    }
}
