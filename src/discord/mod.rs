//! Discord as a transport: the gateway and catch-up for what comes in, REST for what goes out.

mod attachment;
mod catch_up;
mod connection;
mod directory;
mod error;
mod gateway;
mod handler;
mod interaction;
mod listener;
mod markdown;
mod message;
mod payload;
mod register;
pub mod render;
mod respond;
mod rest;
mod sender;
mod session;
pub mod setup;
mod sign_in;
mod uploads;

pub use self::connection::check_gateway;
pub use self::error::DiscordError;
pub use self::gateway::{Ears, listen};
pub use self::payload::Press;
pub use self::rest::Rest;
pub use self::sender::Sender;
