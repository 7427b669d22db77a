//! Each test profile against its real runner, and the sandbox around them. All of it is offline.

mod cargo;
mod isolation;
mod junit;
mod network;
mod node;
mod packages;
mod python;
mod settings;
mod toolchains;

use std::fs;
use std::path::{Path, PathBuf};

use pactroom::kernel::digest::Digest;
use pactroom::tools::process::Leash;
use pactroom::tools::sandbox::Sandbox;
use pactroom::tools::testing::{
    Installed, Packages, Profile, Run, Runner, SetupInputs, TestError, TestSettings,
};
use pactroom::tools::toolchains::Toolchains;
use tempfile::TempDir;

type Files<'a> = &'a [(&'a str, &'a str)];

fn write(root: &Path, files: Files<'_>) {
    for (name, content) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

/// A room's test tools, with a state directory that the sandbox hides.
pub struct Bench {
    pub state: TempDir,
    pub runner: Runner,
    pub leash: Leash,
}

/// One job's directories, with its packages installed.
struct Job {
    workspace: PathBuf,
    home: PathBuf,
    profile: Profile,
    installed: Installed,
}

impl Bench {
    fn confined(settings: &str) -> Self {
        Self::new(settings, Sandbox::new)
    }

    /// For the tests that plain `cargo test` runs, without bubblewrap.
    pub fn unconfined(settings: &str) -> Self {
        Self::new(settings, |_| Sandbox::unconfined_for_bundled_tests())
    }

    fn new(settings: &str, sandbox: impl FnOnce(&[PathBuf]) -> Sandbox) -> Self {
        let state = TempDir::with_prefix("state dir").unwrap();
        let hidden = [state.path().to_owned()];
        let settings: TestSettings = toml::from_str(settings).unwrap();
        let toolchains = Toolchains::find(&settings.read, &settings.env, &hidden).unwrap();
        let runner = Runner::new(sandbox(&hidden), settings, toolchains, hidden[0].join("cache"));
        Self { state, runner, leash: Leash::default() }
    }

    pub fn directory(&self, files: Files<'_>) -> PathBuf {
        let dir = TempDir::new_in(&self.state).unwrap().keep();
        write(&dir, files);
        dir
    }

    fn profile(&self, files: Files<'_>) -> Profile {
        let recognised = || Profile::recognise(&self.directory(files));
        self.runner.settings().profile.unwrap_or_else(recognised)
    }

    pub async fn prepare(&self, base: Files<'_>) -> Result<Packages, TestError> {
        let inputs = SetupInputs { manifests: Digest::of(&base), tree: Digest::of(&base) };
        let fill = async |dir: PathBuf| {
            write(&dir, base);
            std::io::Result::Ok(())
        };
        self.runner.prepare(self.profile(base), inputs, fill, &self.leash).await
    }

    async fn job(&self, base: Files<'_>, changes: Files<'_>) -> Job {
        let packages = self.prepare(base).await.unwrap();
        let (workspace, home) = (self.directory(&[base, changes].concat()), self.directory(&[]));
        let installed = packages.install(&workspace, &home).unwrap();
        Job { workspace, home, profile: self.profile(base), installed }
    }

    async fn run(&self, job: &Job) -> Result<Run, TestError> {
        self.runner.run(job.profile, &job.workspace, &job.home, &job.installed, &self.leash).await
    }

    pub async fn test(&self, project: Files<'_>) -> Run {
        self.run(&self.job(project, &[]).await).await.unwrap()
    }
}

#[track_caller]
fn assert_complete(run: &Run, expected: &[&str]) {
    assert_eq!(run.incomplete, None, "{}", run.log);
    assert_eq!(outcomes(run), expected, "{}", run.log);
}

#[track_caller]
pub fn assert_incomplete(run: &Run, reason: &str) {
    assert!(run.incomplete.as_ref().is_some_and(|why| why.contains(reason)), "{run:#?}");
}

fn outcomes(run: &Run) -> Vec<String> {
    run.tests.iter().map(|(id, test)| format!("{id} {:?}", test.outcome)).collect()
}
