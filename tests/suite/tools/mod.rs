//! Each tool against the real program that it drives.

pub mod codex;
pub mod git;
mod github;
mod process;
pub mod testing;
