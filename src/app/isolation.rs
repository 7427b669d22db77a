//! The real Codex and the real sandbox, and the proof that they keep our secrets.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::config::Config;
use super::credentials::{self, Credentials, GITHUB_TOKEN};
use super::host::Parts;
use super::{AppError, service};
use crate::engine::outbox::transport::Transport;
use crate::kernel::secrets::Secrets;
use crate::tools::codex::{Codex, CodexError};
use crate::tools::process::{Leash, end_strays, is_low};
use crate::tools::sandbox::{Sandbox, SandboxError};
use crate::tools::state_dir::{StateDir, remove_tree};
use crate::tools::toolchains::Toolchains;
use crate::work::Workshop;

/// Sooner than a sandbox would give up and call itself broken. With the wait for Discord, it is
/// also within the 90 s that systemd allows a start or a reload.
const PROOF_DEADLINE: Duration = Duration::from_secs(55);

#[derive(Clone)]
pub struct Isolation {
    pub(super) codex: Arc<Codex>,
    pub(super) hidden: Vec<PathBuf>,
    config: Config,
    secrets: Secrets,
}

/// What the sandboxes are tried against.
pub(super) struct Trial {
    canaries: Vec<PathBuf>,
    pub scratch: Scratch,
    pub toolchains: Toolchains,
    pub leash: Leash,
}

/// A directory among the jobs' that goes, with every process that has its home there, even when
/// the work in it is cancelled.
pub(super) struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new(state: &StateDir) -> io::Result<Self> {
        Ok(Self(tempfile::tempdir_in(state.jobs())?.keep()))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        end_strays(&self.0);
        remove_tree(&self.0).ok();
    }
}

impl Isolation {
    /// Finds Codex. Starts no process.
    pub fn new(config: &Config, secrets: &Secrets) -> Result<Self, AppError> {
        let get_secret = |name: &str| Credentials::beside(&config.file, secrets).get(name);
        let mut hidden = private_paths(config);
        let codex = Codex::new(config.agents.clone(), get_secret, hidden.clone(), secrets.clone())?;
        hidden.push(codex.home().to_owned());
        Ok(Self { codex: codex.into(), hidden, config: config.clone(), secrets: secrets.clone() })
    }

    pub fn parts(&self, transport: Arc<dyn Transport>) -> Parts {
        let Self { codex, hidden, config, secrets } = self.clone();
        let parallel = codex.parallel();
        let shop = Workshop {
            agents: codex,
            sandbox: Sandbox::new(&hidden),
            github_token: Credentials::beside(&config.file, &secrets).get(GITHUB_TOKEN),
            state: config.state,
        };
        Parts { shop, transport, clock: Arc::new(jiff::Timestamp::now), secrets, parallel, hidden }
    }

    /// Has both sandboxes try to read the state directory, the keys and another job's file.
    pub async fn prove(&self, rooms: &[Toolchains]) -> Result<(), AppError> {
        let trial = Trial::new(&self.config, &self.hidden, rooms, &self.secrets)?;
        let both = async {
            trial.of_tests(&Sandbox::new(&self.hidden)).await?;
            self.prove_agents(&trial).await
        };
        match tokio::time::timeout(PROOF_DEADLINE, both).await {
            Ok(proved) => proved.map_err(|error| self.blame_a_full_disk(error)),
            Err(_) => Err(AppError::Failed(format!(
                "the sandboxes were not proved within {PROOF_DEADLINE:?}. If the host is not \
                 overloaded, run `pactroom doctor`"
            ))),
        }
    }

    /// On a full disk, a sound sandbox fails with words that look like a fault in its setup.
    fn blame_a_full_disk(&self, error: AppError) -> AppError {
        let (AppError::Sandbox(SandboxError::Broken(said) | SandboxError::Leak(said))
        | AppError::Codex(CodexError::BrokenSandbox { said, .. } | CodexError::Missing(said))) =
            &error
        else {
            return error;
        };
        let dirs = [self.config.state.path(), self.codex.home()];
        // A quota, or a lack of inodes, does not show in the free space.
        let signs = ["no space left on device", "quota exceeded"];
        let says_so = signs.iter().any(|sign| said.to_lowercase().contains(sign));
        match says_so || dirs.into_iter().any(is_low) {
            true => AppError::Failed(format!(
                "the disk is full, and the proof of the sandboxes failed ({said}). Make room for \
                 {} and {}",
                dirs[0].display(),
                dirs[1].display()
            )),
            false => error,
        }
    }

    pub(super) async fn prove_agents(&self, trial: &Trial) -> Result<(), AppError> {
        let Trial { canaries, scratch, toolchains, leash, .. } = trial;
        match self.codex.preflight(canaries, &scratch.0, toolchains, leash).await {
            Err(CodexError::SignedOut { .. }) if service::owns(&self.config) => {
                Err(CodexError::SignedOut { login: service::LOGIN.into() }.into())
            }
            proved => Ok(proved?),
        }
    }
}

/// What no sandbox may show, apart from Codex's home.
pub(super) fn private_paths(config: &Config) -> Vec<PathBuf> {
    let mut private = vec![config.state.path().to_owned(), config.file.clone()];
    private.extend(credentials::list_secret_files(config));
    private.extend(credentials::of_systemd());
    private
}

impl Trial {
    pub fn new(
        config: &Config,
        hidden: &[PathBuf],
        rooms: &[Toolchains],
        secrets: &Secrets,
    ) -> Result<Self, AppError> {
        let scratch = Scratch::new(&config.state)?;
        let other_job = scratch.0.join("another-job");
        fs::write(&other_job, "No sandbox may read this.")?;
        // The key stands for the database beside it. We must never open that ourselves: closing
        // any handle on it drops SQLite's locks, and another process could then delete its log.
        let mut canaries = vec![config.state.receipt_key(), other_job];
        canaries.extend(hidden.iter().flat_map(|path| [path.clone(), path.join("auth.json")]));
        let of_systemd = credentials::of_systemd().into_iter().flat_map(fs::read_dir).flatten();
        canaries.extend(of_systemd.flatten().map(|entry| entry.path()));
        // Under the service, only root can read the files that systemd's credentials come from.
        canaries.retain(|path| path.is_file() && File::open(path).is_ok());

        // A sandbox that shows every room's directories proves the narrower ones too.
        let mut toolchains = rooms.first().cloned().unwrap_or_default();
        toolchains.read = rooms.iter().flat_map(|room| &room.read).cloned().collect();
        toolchains.read.sort();
        toolchains.read.dedup();
        let leash = Leash { secrets: secrets.clone(), ..Leash::default() };
        Ok(Self { canaries, scratch, toolchains, leash })
    }

    pub async fn of_tests(&self, sandbox: &Sandbox) -> Result<(), AppError> {
        Ok(sandbox.prove(&self.canaries, &self.scratch.0, &self.toolchains, &self.leash).await?)
    }
}
