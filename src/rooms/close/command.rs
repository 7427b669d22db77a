//! The one declaration of the room's commands. Doc comments here are the help that people read.

use super::period::Period;
use crate::kernel::digest::HexPrefix;
use crate::kernel::grammar::{Commands, TAKES_FILES};
use crate::kernel::ids::{MatterId, Revision, numbered};

/// A button's id must hold it, with a verb, a version and a hash.
const LONGEST_ID: usize = 40;

/// Check a month-end package, and decide its cases
#[derive(Debug, clap::Parser)]
#[command(name = "close")]
pub enum Command {
    /// Runs the controls on the attached CSV or XLSX file (reviewer, preparer)
    #[command(after_help = TAKES_FILES)]
    Check {
        /// The month being closed, such as 2026-10
        #[arg(value_name = "PERIOD")]
        period: Period,
    },
    /// Applies a later file that you have seen previewed (reviewer, preparer)
    Apply {
        /// The file's number, such as P2
        #[arg(value_name = "P2", value_parser = package_name)]
        package: String,
    },
    /// Explains a case; the investigator looks again (reviewer, preparer)
    #[command(after_help = TAKES_FILES)]
    Comment {
        #[command(flatten)]
        on: On,
        /// What happened
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Adds a reference or an attached file as evidence (reviewer, preparer)
    #[command(after_help = TAKES_FILES)]
    Evidence {
        #[command(flatten)]
        on: On,
        /// The document, such as an invoice number
        #[arg(value_name = "TEXT")]
        text: Option<String>,
    },
    /// Approves that exact version of a case (reviewer)
    Approve {
        #[command(flatten)]
        on: On,
        /// The case's version, such as v2
        #[arg(value_name = "v2")]
        version: Option<Revision>,
        /// The hash in the card's small print
        #[arg(value_name = "HASH")]
        hash: Option<HexPrefix>,
        /// A remark for the record
        #[arg(value_name = "TEXT")]
        text: Option<String>,
    },
    /// Rejects that exact version of a case (reviewer)
    Reject {
        #[command(flatten)]
        on: On,
        /// The case's version, such as v2
        #[arg(value_name = "v2")]
        version: Revision,
        /// The hash in the card's small print
        #[arg(value_name = "HASH")]
        hash: HexPrefix,
        /// Your reason
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Records why required evidence cannot be had (reviewer)
    Waive {
        #[command(flatten)]
        on: On,
        /// Why there is no evidence
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Sends a case back to the investigator, and undoes any decision (reviewer)
    Return {
        #[command(flatten)]
        on: On,
        /// What to look at again
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Resumes a blocked or paused case, or all of them (reviewer)
    Retry(AnyOrAll),
    /// Closes a decided or mended case, or one whose row is gone (reviewer)
    Close {
        #[command(flatten)]
        on: On,
        /// Your reason, which a row that is gone needs
        #[arg(value_name = "TEXT")]
        text: Option<String>,
    },
    /// Asks the investigator about a case (reviewer, preparer)
    Ask {
        #[command(flatten)]
        on: On,
        /// Your question
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Shows one case, or all open ones
    Status(AnyOrAll),
    /// Lists what is waiting for you
    Mine,
    /// Shows who did what, and when
    History(On),
    /// Gives the audit record of a case, of a period, or else of the latest period
    Export {
        /// A case, or a period such as 2026-10
        #[arg(value_name = "ID", value_parser = parse_case_or_period)]
        case: Option<MatterId>,
    },
    /// Explains how this room works
    Help,
}

#[derive(Debug, clap::Args)]
pub struct On {
    /// The case, such as EX-003
    #[arg(value_name = "ID", value_parser = case_id)]
    pub case: MatterId,
}

#[derive(Debug, clap::Args)]
pub struct AnyOrAll {
    /// The case, such as EX-003
    #[arg(value_name = "ID", value_parser = case_id)]
    pub case: Option<MatterId>,
}

impl Commands for Command {
    const READING: &'static [&'static str] = &["status", "mine", "history", "export", "help"];
    const WITHDRAWING: &'static [&'static str] = &["return", "reject"];
}

/// Whatever can be typed on any keyboard, as one word.
pub fn case_id(typed: &str) -> Result<MatterId, &'static str> {
    let is_plain = |one: char| one.is_ascii_alphanumeric();
    let fits = typed.len() <= LONGEST_ID
        && typed.starts_with(is_plain)
        && typed.ends_with(is_plain)
        && typed.chars().all(|one| is_plain(one) || "-_.".contains(one));
    fits.then(|| MatterId(typed.to_ascii_uppercase())).ok_or("a case looks like EX-003")
}

/// A case keeps its id, even one that reads as a period.
fn parse_case_or_period(typed: &str) -> Result<MatterId, &'static str> {
    case_id(typed).or_else(|error| {
        typed.parse::<Period>().map(|period| MatterId(period.to_string())).or(Err(error))
    })
}

fn package_name(typed: &str) -> Result<String, &'static str> {
    numbered('P', typed).map(|number| format!("P{number}")).ok_or("a file's number looks like P2")
}
