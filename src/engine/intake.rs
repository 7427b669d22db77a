//! The bounded queue in which one room's events wait for their turn.
//!
//! A typed message that does not fit is found again by a catch-up. An interaction is in no
//! history, so one that withdraws consent is admitted past the bound, and the consumer takes it
//! out of turn before it waits or replays history. Otherwise a later acceptance could succeed.

use std::collections::VecDeque;

use crate::kernel::ids::UserId;

/// How many of one person's withdrawals may wait in a full queue.
const MAX_WITHDRAWALS_PER_PERSON: usize = 64;

pub struct Intake<T> {
    entries: VecDeque<Entry<T>>,
    capacity: usize,
    has_catch_up: bool,
    /// Events were dropped, and the catch-up that finds them has not begun.
    has_overflowed: bool,
}

#[derive(Debug)]
pub enum Entry<T> {
    Event { event: T, withdrawer: Option<UserId> },
    CatchUp { after_overflow: bool },
}

impl<T> Intake<T> {
    pub fn new(capacity: usize) -> Self {
        Self { entries: VecDeque::new(), capacity, has_catch_up: false, has_overflowed: false }
    }

    /// Returns `event` if it does not fit. `withdrawer` is from `Command::find_withdrawer`.
    pub fn push(&mut self, event: T, withdrawer: Option<UserId>) -> Result<(), T> {
        let is_full = self.has_overflowed || self.entries.len() >= self.capacity;
        if !is_full
            || withdrawer
                .is_some_and(|person| self.count_withdrawals(person) < MAX_WITHDRAWALS_PER_PERSON)
        {
            self.entries.push_back(Entry::Event { event, withdrawer });
            return Ok(());
        }
        if !std::mem::replace(&mut self.has_overflowed, true) {
            self.entries.push_back(Entry::CatchUp { after_overflow: true });
        }
        Err(event)
    }

    /// Queues a catch-up, unless one is waiting. That has yet to read the history, so it will do.
    pub fn request_catch_up(&mut self) {
        if !self.needs_catch_up() {
            self.has_catch_up = true;
            self.entries.push_back(Entry::CatchUp { after_overflow: false });
        }
    }

    pub fn needs_catch_up(&self) -> bool {
        self.has_catch_up || self.has_overflowed
    }

    pub fn pop(&mut self) -> Option<Entry<T>> {
        let entry = self.entries.pop_front()?;
        match entry {
            Entry::CatchUp { after_overflow: true } => self.has_overflowed = false,
            Entry::CatchUp { after_overflow: false } => self.has_catch_up = false,
            Entry::Event { .. } => {}
        }
        Some(entry)
    }

    /// Removes the waiting withdrawals, oldest first.
    pub fn take_withdrawals(&mut self) -> Vec<T> {
        let mut withdrawals = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            match entry {
                Entry::Event { event, withdrawer: Some(_) } => withdrawals.push(event),
                other => self.entries.push_back(other),
            }
        }
        withdrawals
    }

    fn count_withdrawals(&self, person: UserId) -> usize {
        let is_theirs = |entry: &&Entry<T>| matches!(entry, Entry::Event { withdrawer, .. } if *withdrawer == Some(person));
        self.entries.iter().filter(is_theirs).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_queue_admits_only_a_bounded_number_of_withdrawals_per_person() {
        let mut intake = Intake::new(1);
        assert_eq!([0, 1].map(|event| intake.push(event, None)), [Ok(()), Err(1)]);
        let admitted = (0..100).filter(|event| intake.push(*event, Some(UserId(1))).is_ok());
        assert_eq!(admitted.count(), MAX_WITHDRAWALS_PER_PERSON);
        assert_eq!(intake.push(100, Some(UserId(2))), Ok(()));
        assert_eq!(intake.take_withdrawals().len(), MAX_WITHDRAWALS_PER_PERSON + 1);

        // Nothing may slip in ahead of the events that the catch-up has yet to find.
        std::assert_matches!(intake.pop(), Some(Entry::Event { event: 0, .. }));
        assert_eq!(intake.push(2, None), Err(2));
        std::assert_matches!(intake.pop(), Some(Entry::CatchUp { after_overflow: true }));
        assert_eq!(intake.push(3, None), Ok(()));
    }
}
