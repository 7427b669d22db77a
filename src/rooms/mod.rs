//! The kinds of room: their commands, state, rules and wording. All pure; none knows another.

pub mod close;
pub mod court;
pub mod delivery;
