//! Everything that the room says.

pub mod amounts;
pub mod case_card;
pub mod lists;
pub mod notices;
pub mod packages;
pub mod refusals;

use crate::kernel::voice::Voice;

pub const CLOSE: Voice = Voice {
    command: "close",
    matter: "case",
    to_begin: ("A reviewer or preparer sends a file", "check PERIOD"),
};
