//! The built binary, from a Discord message on.

mod agents;
pub mod close;
mod court;
mod demo;
mod discord;
pub mod hardening;
mod lifecycle;
mod operator;
mod projects;
mod story;
