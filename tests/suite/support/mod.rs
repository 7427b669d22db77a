//! Stand-ins for the outside world, all on loopback, and the harnesses that use them.

pub mod answers;
pub mod chat;
pub mod discord;
pub mod finance;
pub mod github;
pub mod model;
pub mod office;
pub mod outside;
