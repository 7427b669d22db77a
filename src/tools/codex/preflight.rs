//! Checks, without calling a model, that Codex starts, is signed in and keeps agents confined.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

use super::launch::{NAME, Place};
use super::{Codex, CodexError, TESTED_VERSION, failure};
use crate::tools::process::{self, Leash};
use crate::tools::toolchains::Toolchains;

const DEADLINE: Duration = Duration::from_secs(60);

/// Prints each of its arguments that it can open, then leaves a file behind.
const PROBE: &str = r#"for file; do (: <"$file") 2>/dev/null && printf '%s\n' "$file"; done
: >proof"#;

impl Codex {
    /// `canaries` are files that we can read and agents must not. `scratch` is a directory that
    /// lies where workspaces will; it is left as it was found.
    pub async fn preflight(
        &self,
        canaries: &[PathBuf],
        scratch: &Path,
        toolchains: &Toolchains,
        leash: &Leash,
    ) -> Result<(), CodexError> {
        let scratch = tempfile::tempdir_in(scratch).map_err(CodexError::at(scratch))?;
        let [private, workspace, home] =
            ["codex", "workspace", "home"].map(|name| scratch.path().join(name));
        for directory in [&private, &workspace, &home] {
            fs::create_dir(directory).map_err(CodexError::at(directory))?;
        }
        self.record_version(&private, leash).await?;
        if self.settings.needs_sign_in() && !self.sign_in.exists() {
            return Err(CodexError::SignedOut { login: self.sign_in.login_command() });
        }
        self.warn_of_standing_instructions();

        let place = Place { workspace: &workspace, writes: true, home: &home, toolchains };
        // A reader's rules can be impossible where a builder's are not.
        self.confine(&mut self.command(&private), &Place { writes: false, ..place })?;
        self.probe(&place, &private, canaries, leash).await
    }

    async fn record_version(&self, private: &Path, leash: &Leash) -> Result<(), CodexError> {
        let mut command = self.command(private);
        command.arg("--version");
        let finished = process::run(command, DEADLINE, leash).await?;
        let Some(version) = finished.stdout.trim().strip_prefix("codex-cli ") else {
            return Err(CodexError::Missing(format!(
                "`{} --version` named no version of Codex ({})",
                self.install.binary.display(),
                failure::last_words(&finished.stderr),
            )));
        };
        if version != TESTED_VERSION {
            tracing::warn!("this is Codex {version}; PactRoom is tested with {TESTED_VERSION}");
        }
        self.version.get_or_init(|| version.into());
        Ok(())
    }

    /// Codex has no switch that leaves these out.
    fn warn_of_standing_instructions(&self) {
        let files = ["AGENTS.override.md", "AGENTS.md"].map(|name| self.sign_in.home.join(name));
        if let Some(file) = files.iter().find(|file| file.exists()) {
            tracing::warn!(
                "Codex shows {} to every agent; to avoid that, give PactRoom its own `home` \
                 under [agents]",
                file.display()
            );
        }
    }

    async fn probe(
        &self,
        place: &Place<'_>,
        private: &Path,
        canaries: &[PathBuf],
        leash: &Leash,
    ) -> Result<(), CodexError> {
        // Always the same name, so that the next proof clears away one that a crash left.
        let in_home = self.sign_in.home.join(".pactroom-canary");
        File::create(&in_home).map_err(CodexError::at(&in_home))?;
        let in_home = TempPath::try_from_path(&in_home).map_err(CodexError::at(&in_home))?;
        let mut command = self.command(private);
        // Unlike `exec`, this verb cannot be told to ignore the config file in Codex's home.
        command.env("CODEX_HOME", private).args(["sandbox", "-P", NAME]);
        self.confine(&mut command, place)?;
        command.args(["--", "/bin/sh", "-c", PROBE, "probe"]).arg(&in_home);
        for canary in canaries {
            // A file that nobody can open would prove nothing.
            let path = File::open(canary).and_then(|_| std::path::absolute(canary));
            command.arg(path.map_err(CodexError::at(canary))?);
        }
        let finished = process::run(command, DEADLINE, leash).await?;

        if !finished.succeeded() || !place.workspace.join("proof").exists() {
            let version = self.version().unwrap_or_default().into();
            let said = failure::last_words(&finished.stderr);
            return Err(CodexError::BrokenSandbox { version, said });
        }
        match finished.stdout.lines().next() {
            Some(canary) => Err(CodexError::Exposed(canary.into())),
            None => Ok(()),
        }
    }
}
