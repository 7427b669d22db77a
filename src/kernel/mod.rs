//! What every kind of room shares. Nothing here does I/O, and time is always an argument.

pub mod answer;
pub mod card;
pub mod digest;
pub mod gate;
pub mod grammar;
pub mod hearing;
pub mod hold;
pub mod ids;
pub mod input;
pub mod kind;
pub mod letter;
pub mod live;
pub mod offer;
pub mod receipt;
pub mod record;
pub mod restores;
pub mod seats;
pub mod secrets;
pub mod text;
pub mod turn;
pub mod usage;
pub mod voice;
