//! Conversations with the engine. Each snapshot is what people would read, in order.

mod close;
mod court;
mod delivery;
mod questions;
