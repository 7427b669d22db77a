//! The operator's `tests = { … }` table.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::Profile;
use crate::kernel::secrets::Secrets;
use crate::tools::{egress, environment};

const DEFAULT_TIMEOUT: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct TestSettings {
    /// `None` leaves it to [`Profile::recognise`].
    pub profile: Option<Profile>,
    pub command: Option<String>,
    pub report: Option<String>,
    /// `None` leaves it to the project's manifests; an empty list installs nothing.
    pub setup: Option<Vec<String>>,
    pub checks: Vec<String>,
    pub show: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub read: Vec<PathBuf>,
    pub timeout: Option<SignedDuration>,
}

impl TestSettings {
    /// Adds the credentials in `env` and in the commands' URLs to `secrets`.
    pub fn register_credentials(&self, secrets: &Secrets) {
        environment::register_credentials(&self.env, secrets);
        for word in self.setup.iter().flatten().flat_map(|it| egress::split_command(it)) {
            secrets.add_url_credentials(&word);
        }
        for word in self.checks.iter().chain(&self.command).flat_map(|it| egress::split_command(it))
        {
            secrets.add_heuristic_url_credentials(&word);
        }
    }

    /// How long each command may take.
    pub(super) fn deadline(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT).unsigned_abs()
    }

    pub(super) fn overran(&self) -> String {
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        format!("It was stopped at the deadline of {timeout:#} (`tests.timeout`).")
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    profile: Option<Profile>,
    command: Option<String>,
    report: Option<String>,
    setup: Option<Strings>,
    checks: Option<Strings>,
    show: Option<Strings>,
    env: BTreeMap<String, String>,
    read: Option<Strings>,
    timeout: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "write a string or a list of strings")]
enum Strings {
    One(String),
    Many(Vec<String>),
}

impl Strings {
    fn into_list(self) -> Vec<String> {
        match self {
            Self::One(only) => vec![only],
            Self::Many(list) => list,
        }
    }
}

impl TryFrom<Written> for TestSettings {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let list = |strings: Option<Strings>| strings.map(Strings::into_list).unwrap_or_default();
        let settings = Self {
            profile: profile(&written)?,
            command: written.command,
            report: written.report,
            setup: written.setup.map(Strings::into_list),
            checks: list(written.checks),
            show: list(written.show),
            env: written.env,
            read: list(written.read).into_iter().map(PathBuf::from).collect(),
            timeout: written.timeout.as_deref().map(timeout).transpose()?,
        };
        let setup = settings.setup.iter().flatten();
        if setup.chain(&settings.checks).chain(&settings.command).any(|it| it.trim().is_empty()) {
            return Err("a command is empty: remove it, or write `setup = []` for no setup".into());
        }
        settings.show.iter().chain(&settings.report).try_for_each(|it| check_pattern(it))?;
        settings.env.keys().try_for_each(|name| check_variable(name))?;
        match settings.read.iter().find(|dir| !dir.is_absolute() && !dir.starts_with("~")) {
            Some(dir) => Err(format!("`read` has {dir:?}: start the path with `/` or `~/`")),
            None => Ok(settings),
        }
    }
}

fn profile(written: &Written) -> Result<Option<Profile>, String> {
    match (written.profile, written.command.is_some(), written.report.is_some()) {
        (None | Some(Profile::Junit), true, true) => Ok(Some(Profile::Junit)),
        (profile, false, false) if profile != Some(Profile::Junit) => Ok(profile),
        (None | Some(Profile::Junit), ..) => Err("the junit profile needs both `command`, which \
             runs the tests, and `report`, the JUnit XML file that it writes"
            .into()),
        (Some(other), ..) => Err(format!(
            "the {other} profile has its own command: remove `command` and `report`, or set \
             `profile = \"junit\"`"
        )),
    }
}

fn timeout(written: &str) -> Result<SignedDuration, String> {
    let timeout = written.parse().ok().filter(SignedDuration::is_positive);
    timeout.ok_or_else(|| format!("`timeout` is {written:?}: write a time such as \"10m\""))
}

fn check_pattern(pattern: &str) -> Result<(), String> {
    let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let path = Path::new(pattern);
    if path.file_name().is_none() || !path.components().all(is_inside) {
        return Err(format!("{pattern:?} is no file in the project: write a path from its root"));
    }
    let parsed = glob::Pattern::new(pattern);
    parsed.map(drop).map_err(|error| format!("correct the pattern {pattern:?}: {}", error.msg))
}

fn check_variable(name: &str) -> Result<(), String> {
    match name {
        "HOME" | "TMPDIR" => Err(format!("each job gets its own {name}: remove it from `env`")),
        _ if name.is_empty() || name.contains(['=', '\0']) => {
            Err(format!("`env` has {name:?}, which is no name: write `env = {{ NAME = \"…\" }}`"))
        }
        _ => Ok(()),
    }
}
