//! Runs one room's tests and checks in the sandbox.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::reports::{REPORT_BYTES, Tally, cargo, events, junit};
use super::{Installed, Profile, Run, TestError, TestSettings, blocking, files};
use crate::tools::process::{Finished, Leash};
use crate::tools::sandbox::{Network, Sandbox, Script};
use crate::tools::toolchains::Toolchains;

const SHOWN_FILES: usize = 6;
const SHOWN_BYTES: u64 = 8 << 20;

/// These are written to a fresh directory, `$1`, where they leave their report.
const HARNESS: &[(&str, &str)] = &[
    ("python_tests.py", include_str!("harness/python_tests.py")),
    ("node_reporter.mjs", include_str!("harness/node_reporter.mjs")),
    ("node_guard.cjs", include_str!("harness/node_guard.cjs")),
];
const EVENTS: &str = "events.jsonl";
// With `-I`, a project's own `unittest.py` or `pytest.py` cannot stand in for the runner.
const UNITTEST: &str = r#"python3 -I -B -u "$1/python_tests.py" unittest"#;
const PYTEST: &str = r#"python3 -I -B -u "$1/python_tests.py" pytest"#;
const NODE: &str = r#"PACTROOM_GUARD=1 node --require "$1/node_guard.cjs" --test \
    --test-reporter=spec --test-reporter-destination=stdout \
    --test-reporter="$1/node_reporter.mjs" --test-reporter-destination="$1/events.jsonl""#;

#[derive(Clone, Debug)]
pub struct Runner {
    pub(super) sandbox: Sandbox,
    pub(super) settings: TestSettings,
    pub(super) toolchains: Toolchains,
    pub(super) cache_dir: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedCheck {
    pub command: String,
    pub output: String,
}

impl Runner {
    /// `cache_dir` is made when it is first needed, and holds nothing but installed packages.
    pub fn new(
        sandbox: Sandbox,
        settings: TestSettings,
        toolchains: Toolchains,
        cache_dir: PathBuf,
    ) -> Self {
        Self { sandbox, settings, toolchains, cache_dir }
    }

    pub fn settings(&self) -> &TestSettings {
        &self.settings
    }

    /// Runs all tests in `workspace`. `home` is the job's own directory, outside it.
    pub async fn run(
        &self,
        profile: Profile,
        workspace: &Path,
        home: &Path,
        installed: &Installed,
        leash: &Leash,
    ) -> Result<Run, TestError> {
        let harness = tempfile::tempdir_in(home)?;
        for (name, source) in HARNESS {
            fs::write(harness.path().join(name), source)?;
        }
        let (root, pattern) = match &self.settings.report {
            Some(pattern) => (workspace.to_owned(), pattern.clone()),
            None => (home.to_owned(), events_in(&files::relative(home, harness.path()))),
        };
        let reports = Reports { root, pattern };
        let (runner, dir) = (self.clone(), workspace.to_owned());
        let reports = blocking(move || {
            reports.clear()?;
            // A picture that was committed must not pass for one that the run made.
            runner.to_show(&dir).try_for_each(|path| files::backdate(&dir.join(path)))?;
            Ok(reports)
        })
        .await?;

        let text = match profile {
            Profile::Unittest => UNITTEST,
            Profile::Pytest => PYTEST,
            Profile::Cargo => cargo::COMMAND,
            Profile::Node => NODE,
            Profile::Junit => self.settings.command.as_deref().unwrap_or_default(),
        };
        let args = [harness.path()];
        let script = Script { args: &args, ..self.script(text, workspace, home, installed) };
        let mut output = Vec::new();
        let keep = |piece: &[u8]| {
            if profile == Profile::Cargo && output.len() as u64 <= REPORT_BYTES {
                output.extend(piece);
            }
        };
        let finished = self.sandbox.run(script, leash, keep).await?;

        let (workspace, secrets) = (workspace.to_owned(), leash.secrets.clone());
        let overran = finished.status.is_none().then(|| self.settings.overran());
        let read = move || {
            let mut tally = Tally::new(&workspace, &secrets);
            if let Some(overran) = overran {
                tally.problem(&format!("The test run took too long. {overran}"));
            }
            let exited_well = finished.succeeded();
            let mut log = finished.stdout;
            match profile {
                Profile::Cargo if !tally.admits(&output) => {}
                Profile::Cargo => log = cargo::read(&String::from_utf8_lossy(&output), &mut tally),
                Profile::Junit => {
                    reports.read(&mut tally, |text, tally| junit::read(text, &workspace, tally));
                }
                _ => reports.read(&mut tally, events::read),
            }
            Ok(tally.finish(exited_well, &log))
        };
        Ok(blocking(read).await?)
    }

    /// Runs every one of `checks`, and returns those that did not exit with 0.
    pub async fn check(
        &self,
        workspace: &Path,
        home: &Path,
        installed: &Installed,
        leash: &Leash,
    ) -> Result<Vec<FailedCheck>, TestError> {
        let mut failed = Vec::new();
        for command in &self.settings.checks {
            let script = self.script(command, workspace, home, installed);
            let finished = self.sandbox.run(script, leash, |_| {}).await?;
            if !finished.succeeded() {
                let command = leash.secrets.redact(command);
                failed.push(FailedCheck { command, output: self.output_of(finished) });
            }
        }
        Ok(failed)
    }

    /// The files that `show` names and the run wrote, as far as they fit and hold no secret. Blocks.
    pub fn shown(&self, workspace: &Path, leash: &Leash) -> Vec<(String, Vec<u8>)> {
        let mut seen = BTreeSet::new();
        let mut room = SHOWN_BYTES;
        let paths =
            self.to_show(workspace).filter(|path| !files::is_backdated(&workspace.join(path)));
        let contents = paths.filter(|path| seen.insert(path.clone())).filter_map(|path| {
            let bytes = files::read(workspace, &path, room).ok();
            let bytes = bytes.filter(|bytes| !leash.secrets.appear_in(bytes))?;
            room -= bytes.len() as u64;
            Some((leash.secrets.redact(&path.to_string_lossy()), bytes))
        });
        contents.take(SHOWN_FILES).collect()
    }

    fn to_show(&self, workspace: &Path) -> impl Iterator<Item = PathBuf> {
        self.settings.show.iter().flat_map(|pattern| files::matching(workspace, pattern))
    }

    pub(super) fn output_of(&self, finished: Finished) -> String {
        match finished.status {
            Some(_) => finished.stdout,
            None => format!("{}\n{}", finished.stdout, self.settings.overran()),
        }
    }

    fn script<'a>(
        &self,
        text: &'a str,
        workspace: &'a Path,
        home: &'a Path,
        installed: &'a Installed,
    ) -> Script<'a> {
        Script {
            text,
            args: &[],
            workspace,
            home,
            toolchains: &installed.toolchains,
            network: Network::Private,
            deadline: self.settings.deadline(),
        }
    }
}

/// Where a run must leave its report, or its reports.
struct Reports {
    root: PathBuf,
    pattern: String,
}

impl Reports {
    /// Removes any that were committed, or left by an earlier run.
    fn clear(&self) -> io::Result<()> {
        let stale = files::matching(&self.root, &self.pattern);
        stale.iter().try_for_each(|path| fs::remove_file(self.root.join(path)))
    }

    fn read(&self, tally: &mut Tally<'_>, parse: impl Fn(&str, &mut Tally<'_>)) {
        let paths = files::matching(&self.root, &self.pattern);
        if paths.is_empty() {
            tally.problem("The test command wrote no report; its output may say why.");
        }
        let mut room = REPORT_BYTES;
        for path in paths {
            match files::read(&self.root, &path, room) {
                Ok(bytes) if !tally.admits(&bytes) => return,
                Ok(bytes) => {
                    room -= bytes.len() as u64;
                    parse(&String::from_utf8_lossy(&bytes), tally);
                }
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                    return tally.too_large();
                }
                Err(_) => tally.problem("The test report is not a plain, readable file."),
            }
        }
    }
}

fn events_in(dir: &Path) -> String {
    format!("{}/{EVENTS}", dir.display())
}
