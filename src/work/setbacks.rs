//! Which of the tools' faults pause a matter, and which need a person.

use std::io;

use jiff::Timestamp;

use crate::kernel::kind::Setback;
use crate::tools::agents::AgentError;
use crate::tools::git::GitError;
use crate::tools::github::GitHubError;
use crate::tools::receipt_key::KeyError;
use crate::tools::testing::TestError;

fn disk_full() -> Setback {
    let cause = "The host's disk is full. Ask the operator to free some space.".into();
    Setback::Paused { cause, until: None }
}

fn sentence(fault: &impl std::fmt::Display) -> String {
    let fault = fault.to_string();
    if fault.ends_with(['.', '\n']) || fault.contains('\n') { fault } else { fault + "." }
}

impl From<io::Error> for Setback {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => disk_full(),
            _ => Self::Failed(format!("A file on the host could not be handled: {error}.")),
        }
    }
}

impl From<AgentError> for Setback {
    fn from(error: AgentError) -> Self {
        match error {
            AgentError::Unavailable { cause, until } => Self::Paused { cause, until },
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<GitError> for Setback {
    fn from(error: GitError) -> Self {
        match error {
            _ if error.is_disk_full() => disk_full(),
            GitError::Unreachable { .. } => Self::Paused { cause: sentence(&error), until: None },
            _ => Self::Failed(sentence(&error)),
        }
    }
}

impl From<TestError> for Setback {
    fn from(error: TestError) -> Self {
        match error {
            TestError::Io(error) => error.into(),
            TestError::Setup { output, .. } if output.contains("No space left on device") => {
                disk_full()
            }
            TestError::Fill(fault) => match fault.downcast::<Self>() {
                Ok(setback) => *setback,
                Err(other) => Self::Failed(sentence(&other)),
            },
            other => Self::Failed(sentence(&other)),
        }
    }
}

impl From<GitHubError> for Setback {
    fn from(error: GitHubError) -> Self {
        let cause = sentence(&error);
        match error {
            GitHubError::RateLimited { retry_after } => {
                Self::Paused { cause, until: Timestamp::now().checked_add(retry_after).ok() }
            }
            GitHubError::Outage(_) => Self::Paused { cause, until: None },
            _ => Self::Failed(cause),
        }
    }
}

impl From<KeyError> for Setback {
    fn from(error: KeyError) -> Self {
        Self::Failed(sentence(&error))
    }
}
