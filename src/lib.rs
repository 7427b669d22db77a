//! PactRoom: agents propose, people sign, and the gate is code.
//!
//! `docs/architecture.md` is the map of these modules.

pub mod app;
pub mod cli;
pub mod demo;
pub mod discord;
pub mod engine;
pub mod kernel;
pub mod rooms;
pub mod store;
pub mod tools;
pub mod work;
