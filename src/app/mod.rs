//! Configuration, and the wiring of the parts into one program.

pub mod config;
mod credentials;
pub mod doctor;
pub mod host;
pub mod init;
pub mod isolation;
pub mod kinds;
pub mod progress;
pub mod records;
pub mod serve;
pub mod service;

use std::io::ErrorKind;

use crate::discord::DiscordError;
use crate::discord::setup::RestError;
use crate::engine::OpenError;
use crate::kernel::kind::Setback;
use crate::store::StoreError;
use crate::tools::codex::CodexError;
use crate::tools::git::GitError;
use crate::tools::receipt_key::KeyError;
use crate::tools::sandbox::SandboxError;
use crate::tools::state_dir::StateDirError;
use crate::tools::testing::TestError;
use crate::tools::toolchains::ToolchainError;

/// Why a verb could not go on. Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum AppError {
    #[error(transparent)]
    Config(#[from] config::ConfigError),
    #[error(
        "there is no usable bot token. Copy it from your application's Bot page at \
         https://discord.com/developers/applications, then set DISCORD_TOKEN or give it to \
         `pactroom init`"
    )]
    NoToken,
    #[error(transparent)]
    Discord(#[from] DiscordError),
    #[error(transparent)]
    Codex(#[from] CodexError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error(transparent)]
    StateDir(#[from] StateDirError),
    #[error(transparent)]
    Key(KeyError),
    #[error(transparent)]
    Room(#[from] OpenError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Failed(String),
}

impl From<RestError> for AppError {
    fn from(error: RestError) -> Self {
        match error.status().map(|status| status.as_u16()) {
            Some(401) => DiscordError::Token.into(),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<KeyError> for AppError {
    fn from(error: KeyError) -> Self {
        match error.io_kind().is_some_and(is_full) {
            true => Self::Failed("the disk is full; make room for the state directory".into()),
            false => Self::Key(error),
        }
    }
}

fn is_full(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}

impl From<GitError> for AppError {
    fn from(error: GitError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<TestError> for AppError {
    fn from(error: TestError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<Setback> for AppError {
    fn from(setback: Setback) -> Self {
        Self::Failed(setback.to_string())
    }
}

impl AppError {
    /// Whether the fault lies in how the host is set up, so that a restart will not mend it.
    pub fn needs_the_operator(&self) -> bool {
        match self {
            Self::Discord(error) => error.needs_the_operator(),
            Self::Store(error) | Self::Room(OpenError::Store(error)) => error.needs_the_operator(),
            Self::StateDir(StateDirError::Taken(_)) | Self::Io(_) | Self::Failed(_) => false,
            Self::StateDir(StateDirError::Unusable(_, source))
            | Self::Codex(CodexError::File { source, .. })
            | Self::Sandbox(SandboxError::Io { source, .. }) => !is_full(source.kind()),
            _ => true,
        }
    }
}
