//! What can go wrong with a project, sorted by who can mend it.

use std::io;
use std::path::{Path, PathBuf};

use crate::tools::process::ProcessError;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// The workspace cannot be committed as it is. The sentence is for the builder.
    #[error("{0}")]
    Rejected(String),
    /// A commit that came from outside cannot be worked on.
    #[error("the project cannot be used: {0}")]
    Unusable(String),
    #[error(
        "{branch} on {remote} has commits that this one lacks, and PactRoom never forces a push"
    )]
    Diverged { remote: String, branch: String },
    /// A hook or a branch protection said no.
    #[error("{remote} refused the push: {said}")]
    PushRefused { remote: String, said: String },
    /// Hosts answer alike for a repository that is missing and one that we may not see.
    #[error(
        "{remote} was not found, or PactRoom may not use it. Check the address, and the SSH key \
         or token of the account that runs PactRoom. Git said: {said}"
    )]
    Denied { remote: String, said: String },
    /// Worth trying again later.
    #[error("{remote} cannot be reached: {said}")]
    Unreachable { remote: String, said: String },
    #[error("git failed: {0}")]
    Program(String),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error("the room's repository failed: {}", .0.message())]
    Repository(#[from] git2::Error),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("could not write the zip: {0}")]
    Zip(#[from] io::Error),
}

impl GitError {
    pub fn is_disk_full(&self) -> bool {
        // libgit2 and git pass on only the system's words for the error.
        let says_so = |text: &str| {
            text.contains("No space left on device") || text.contains("Disk quota exceeded")
        };
        match self {
            Self::Io { source, .. } | Self::Zip(source) => says_so(&source.to_string()),
            Self::Repository(error) => says_so(error.message()),
            Self::Program(said) => says_so(said),
            _ => false,
        }
    }

    /// `problem` continues a sentence that starts with the path.
    pub(super) fn rejected(path: &Path, problem: &str) -> Self {
        Self::Rejected(format!("`{}` {problem}", path.display()))
    }
}

/// Names the path that an I/O error is about.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T, GitError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, GitError> {
        self.map_err(|source| GitError::Io { path: path.to_owned(), source })
    }
}
