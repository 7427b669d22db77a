//! The one declaration of the room's commands. Doc comments here are the help that people read.

use crate::kernel::digest::HexPrefix;
use crate::kernel::grammar::{Commands, TAKES_FILES};
use crate::kernel::ids::{MatterId, Revision, numbered};

/// Set your terms, let advocates negotiate, and sign the result
#[derive(Debug, clap::Parser)]
#[command(name = "court")]
pub enum Command {
    /// Opens a hearing; your advocate will propose (owner)
    Open {
        /// What you want to make together
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Sets your own terms, with any images that you attach (owner)
    #[command(after_help = TAKES_FILES)]
    Terms {
        #[command(flatten)]
        on: On,
        /// Your terms, one per line or in plain words
        #[arg(value_name = "LINES")]
        lines: String,
    },
    /// Adopts your terms as they were shown back to you (owner)
    Adopt(Signing),
    /// Allows a change to one of your terms (its owner)
    Allow {
        #[command(flatten)]
        on: Asked,
        /// The hash in the card's small print
        #[arg(value_name = "HASH")]
        hash: Option<HexPrefix>,
    },
    /// Keeps your term as it is, and stops the run (its owner)
    Decline {
        #[command(flatten)]
        on: Asked,
        /// Why, or what would work, if you wish
        #[arg(value_name = "TEXT")]
        text: Option<String>,
    },
    /// Offers a board that the clerk passed, although an advocate objects (owner)
    Freeze {
        #[command(flatten)]
        on: On,
        /// The board's version, such as v2
        #[arg(value_name = "v2")]
        version: Revision,
    },
    /// Signs the frozen storyboard (owner)
    Sign(Signing),
    /// Withdraws your signature (owner)
    Revoke(On),
    /// Starts a fresh run from the last board, and voids signatures (owner)
    Negotiate {
        #[command(flatten)]
        on: On,
        /// Notes for the advocates, if you have any
        #[arg(value_name = "TEXT")]
        text: Option<String>,
    },
    /// Resumes a blocked or paused hearing (owner)
    Retry(On),
    /// Ends a hearing; its records stay (owner)
    Cancel(On),
    /// Shows where one hearing stands, or all open ones
    Status {
        /// The hearing, such as H1
        #[arg(value_name = "H1", value_parser = hearing_id)]
        hearing: Option<MatterId>,
    },
    /// Lists what is waiting for you
    Mine,
    /// Attaches a page with every proposal, objection, question and signature
    Board(On),
    /// Shows who did what, and when
    History(On),
    /// Gives the signed files and their receipt, once every owner has signed
    Export(On),
    /// Explains how this room works
    Help,
}

#[derive(Debug, clap::Args)]
pub struct On {
    /// The hearing, such as H1
    #[arg(value_name = "H1", value_parser = hearing_id)]
    pub hearing: MatterId,
}

#[derive(Debug, clap::Args)]
pub struct Asked {
    #[command(flatten)]
    pub on: On,
    /// The amendment, such as A1
    #[arg(value_name = "A1", value_parser = amendment_number)]
    pub amendment: u32,
}

/// Without both version and hash, the person is shown what they would be signing.
#[derive(Debug, clap::Args)]
pub struct Signing {
    #[command(flatten)]
    pub on: On,
    /// The version on the card, such as v1
    #[arg(value_name = "v1")]
    pub version: Option<Revision>,
    /// The hash in the card's small print
    #[arg(value_name = "HASH")]
    pub hash: Option<HexPrefix>,
}

impl Commands for Command {
    const READING: &'static [&'static str] =
        &["status", "mine", "board", "history", "export", "help"];
    const WITHDRAWING: &'static [&'static str] =
        &["revoke", "decline", "terms", "negotiate", "cancel"];
}

pub fn hearing_numbered(number: u32) -> MatterId {
    MatterId(format!("H{number}"))
}

fn hearing_id(typed: &str) -> Result<MatterId, &'static str> {
    numbered('H', typed).map(hearing_numbered).ok_or("a hearing looks like H1")
}

fn amendment_number(typed: &str) -> Result<u32, &'static str> {
    numbered('A', typed).ok_or("an amendment looks like A1")
}
