//! Installs a project's packages, runs its tests and checks, and reads the results.
//!
//! A job calls [`Runner::prepare`], gives itself a copy with [`Packages::install`], and then
//! calls [`Runner::run`]. Everything here works on plain directories, named by absolute paths.

mod cited;
mod files;
mod packages;
mod profile;
pub mod reports;
mod runner;
mod settings;

use std::io;

pub use cited::{Catalogue, Cited};
pub use packages::{Installed, Packages, SetupInputs, is_lock_file, is_manifest};
pub use profile::Profile;
pub use reports::{Outcome, Run, TestResult};
pub use runner::{FailedCheck, Runner};
pub use settings::TestSettings;

use super::sandbox::SandboxError;

/// Why there is no result at all. Whatever the tested code causes is part of a [`Run`].
#[derive(Debug, thiserror::Error)]
pub enum TestError {
    #[error("the job was stopped")]
    Stopped,
    #[error("Installing packages with `{command}` failed:\n{output}")]
    Setup {
        command: String,
        output: String,
        /// It timed out, or a server that it may use could not be reached.
        is_outage: bool,
    },
    #[error("Could not write the project's files for `setup`: {0}")]
    Fill(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Sandbox(SandboxError),
    #[error("Could not handle the tests' files: {0}")]
    Io(#[from] io::Error),
}

impl From<SandboxError> for TestError {
    fn from(error: SandboxError) -> Self {
        match error {
            SandboxError::Stopped => Self::Stopped,
            SandboxError::DiskFull => Self::Io(io::ErrorKind::StorageFull.into()),
            other => Self::Sandbox(other),
        }
    }
}

/// Does file work off the runtime's own threads.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
