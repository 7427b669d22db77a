//! The one declaration of the room's commands. Doc comments here are the help that people read.

use crate::kernel::digest::HexPrefix;
use crate::kernel::grammar::{Commands, TAKES_FILES};
use crate::kernel::ids::{MatterId, Revision, numbered};

/// Agree on a brief, have it built, and accept the result
#[derive(Debug, clap::Parser)]
#[command(name = "pact")]
pub enum Command {
    /// Starts a task; the planner drafts its brief (lead)
    #[command(after_help = TAKES_FILES)]
    Start {
        /// What you want built
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Asks the lead to start a task (stakeholder)
    #[command(after_help = TAKES_FILES)]
    Request {
        /// What you want built
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Starts a request or proposal, as a new task or a change to one (lead)
    Take {
        /// The request, such as Q1
        #[arg(value_name = "Q1", value_parser = request_number)]
        request: u32,
        /// The task to change, if it is no new one
        #[arg(value_name = "T1", value_parser = task_id)]
        task: Option<MatterId>,
    },
    /// Revises the brief and stops running work; everyone confirms afresh (lead)
    #[command(after_help = TAKES_FILES)]
    Change {
        #[command(flatten)]
        on: On,
        /// What should change
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Answers an open decision (its owners)
    Decide {
        #[command(flatten)]
        on: On,
        /// The decision, such as D1
        #[arg(value_name = "D1", value_parser = decision_id)]
        decision: String,
        /// Your answer
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Signs the brief for your seat (stakeholder)
    Confirm {
        #[command(flatten)]
        on: On,
        #[command(flatten)]
        brief: BriefName,
    },
    /// Withdraws your seat's confirmation and stops the work (stakeholder)
    Object {
        #[command(flatten)]
        on: On,
        /// What is wrong
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Lets the packages that the builder asked for be installed (lead)
    Allow {
        #[command(flatten)]
        on: On,
        /// The hash on the builder's request
        #[arg(value_name = "HASH")]
        hash: HexPrefix,
    },
    /// Accepts the exact reviewed commit (lead)
    Accept {
        #[command(flatten)]
        on: On,
        #[command(flatten)]
        brief: BriefName,
        /// The commit on the delivery summary
        #[arg(value_name = "COMMIT")]
        commit: Option<HexPrefix>,
    },
    /// Sends the work back to the builder under the same brief (lead)
    Rework {
        #[command(flatten)]
        on: On,
        /// What the builder should do differently
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Resumes a blocked or paused task (lead)
    Retry {
        #[command(flatten)]
        on: On,
        /// An answer or a hint, if you have one
        #[arg(value_name = "TEXT")]
        text: Option<String>,
    },
    /// Merges in what has changed in the project, then tests and reviews again (lead)
    Refresh(On),
    /// Ends a task; its records stay (lead)
    Cancel(On),
    /// Pushes the accepted commit and opens a pull request (publisher)
    Publish {
        #[command(flatten)]
        on: On,
        /// The accepted commit
        #[arg(value_name = "COMMIT")]
        commit: HexPrefix,
    },
    /// Asks the facilitator; so does a mention followed by ordinary words
    Ask {
        /// Your question
        #[arg(value_name = "TEXT")]
        text: String,
    },
    /// Shows where one task stands, or all open ones
    Status {
        /// The task, such as T1
        #[arg(value_name = "T1", value_parser = task_id)]
        task: Option<MatterId>,
    },
    /// Lists what is waiting for you
    Mine,
    /// Shows a task's brief
    Brief {
        #[command(flatten)]
        on: On,
        /// An earlier version, such as v1
        #[arg(value_name = "v1")]
        version: Option<Revision>,
    },
    /// Shows each requirement's tests and review
    Evidence(On),
    /// Shows what the work changes in the project
    Diff(On),
    /// Shows who did what, and when
    History(On),
    /// Lists the accepted requirements that still stand
    Agreements,
    /// Explains how this room works
    Help,
}

#[derive(Debug, clap::Args)]
pub struct On {
    /// The task, such as T1
    #[arg(value_name = "T1", value_parser = task_id)]
    pub task: MatterId,
}

/// Both are needed to sign. Without them, the person is shown what they would be signing.
#[derive(Debug, clap::Args)]
pub struct BriefName {
    /// The brief's version, such as v1
    #[arg(value_name = "v1")]
    pub version: Option<Revision>,
    /// The hash in the card's small print
    #[arg(value_name = "HASH")]
    pub hash: Option<HexPrefix>,
}

impl BriefName {
    pub fn whole(&self) -> Option<(Revision, &HexPrefix)> {
        self.version.zip(self.hash.as_ref())
    }
}

impl Commands for Command {
    const READING: &'static [&'static str] =
        &["status", "mine", "brief", "evidence", "diff", "history", "agreements", "help"];
    const WITHDRAWING: &'static [&'static str] = &["object", "change", "rework", "cancel"];
    const QUESTION: Option<&'static str> = Some("ask");
    const MESSAGE_MENU: Option<(&'static str, &'static str)> =
        Some(("Make this a task", "request"));
}

pub fn task_numbered(number: u32) -> MatterId {
    MatterId(format!("T{number}"))
}

pub fn task_id(typed: &str) -> Result<MatterId, &'static str> {
    numbered('T', typed).map(task_numbered).ok_or("a task looks like T1")
}

fn decision_id(typed: &str) -> Result<String, &'static str> {
    numbered('D', typed).map(|number| format!("D{number}")).ok_or("a decision looks like D1")
}

fn request_number(typed: &str) -> Result<u32, &'static str> {
    numbered('Q', typed).ok_or("a request looks like Q1")
}
