//! What a job asks of an agent, whichever program plays the part.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use jiff::Timestamp;

use super::process::Leash;
use super::toolchains::Toolchains;
use crate::kernel::gate::Permit;
use crate::kernel::usage::Usage;

#[async_trait]
pub trait Agents: Send + Sync {
    /// One fresh turn. The agent may change its workspace only under a signed permit.
    async fn turn(
        &self,
        turn: &AgentTurn<'_>,
        permit: &Permit,
        leash: &Leash,
    ) -> Result<Answer, AgentError>;
}

pub struct AgentTurn<'a> {
    pub role: &'a str,
    pub prompt: &'a str,
    /// The JSON schema of the answer, titled with the role's name.
    pub schema: &'a serde_json::Value,
    pub images: &'a [PathBuf],
    pub workspace: &'a Path,
    /// Whether the role's job is to change the workspace.
    pub writes: bool,
    /// The job's own directory, writable, which serves as `HOME` and `TMPDIR`.
    pub home: &'a Path,
    pub toolchains: &'a Toolchains,
}

#[derive(Debug)]
pub struct Answer {
    /// The last message of a completed turn, with secrets masked; empty if there was none.
    pub text: String,
    pub usage: Usage,
}

/// Each message is a whole sentence for the room's lead that names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error("the job was stopped")]
    Stopped,
    /// A usage limit, a lost sign-in or an outage: nothing that the work itself caused.
    #[error("{cause}")]
    Unavailable { cause: String, until: Option<Timestamp> },
    #[error("{0}")]
    Failed(String),
}
