//! The outside programs and formats that jobs use. Nothing here knows a kind of room.

pub mod agents;
pub mod certificates;
pub mod codex;
pub mod desk;
pub mod egress;
pub mod environment;
pub mod files;
pub mod generated;
pub mod git;
pub mod github;
pub mod memory;
pub mod paths;
pub mod process;
pub mod receipt;
pub mod receipt_key;
pub mod sandbox;
pub mod schema;
pub mod spreadsheet;
pub mod state_dir;
pub mod testing;
pub mod toolchains;
