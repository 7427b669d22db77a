//! Finds and reads the config file. Every mistake is reported with its line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;
use toml::de::DeTable;

use super::kinds::{self, RoomSettings, Table};
use super::service;
use crate::engine::Limits;
use crate::kernel::ids::RoomName;
use crate::kernel::secrets::Secrets;
use crate::kernel::text::listed;
use crate::tools::codex::AgentSettings;
use crate::tools::paths::PathResolver;
use crate::tools::state_dir::StateDir;

pub const SYSTEM_FILE: &str = "/etc/pactroom/config.toml";

#[derive(Clone)]
pub struct Config {
    pub file: PathBuf,
    pub state: StateDir,
    pub api_url: Option<String>,
    pub agents: AgentSettings,
    pub limits: Limits,
    pub rooms: Vec<(RoomName, RoomSettings)>,
    /// `[agents]` as it is written, for what `doctor` and `service` say of it.
    pub agents_table: toml::Table,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("there is no config file at {0}. Run `pactroom init`, or name yours with --config")]
    Absent(PathBuf),
    #[error("cannot read the config file {}: {}. {}", .0.display(), .1, way_to_read(.1))]
    Unreadable(PathBuf, io::Error),
    #[error("{0} has no room; `pactroom init` adds one")]
    NoRoom(PathBuf),
    #[error("{file}, line {line}: {why}\n    {text}")]
    Mistake { file: PathBuf, line: usize, why: String, text: String },
}

fn way_to_read(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::PermissionDenied => "If it is the service's, use sudo",
        _ => "Check that path, or run `pactroom init` to write one",
    }
}

/// What is wrong, and where in the file's bytes.
pub struct Mistake(pub Range<usize>, pub String);

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        let in_our_words = [
            ("unknown field", "unknown key"),
            ("missing field", "missing key"),
            ("expected a sequence", "expected a list in [brackets]"),
            ("a nonzero u64", "a number above 0"),
            ("a nonzero u32", "a number above 0"),
        ];
        let why = error.message().trim_end().to_owned();
        let why = in_our_words.iter().fold(why, |why, (serdes, ours)| why.replace(serdes, ours));
        Self(error.span().unwrap_or_default(), why)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    state_dir: Option<PathBuf>,
    #[serde(default)]
    discord: DiscordTable,
    #[serde(default)]
    agents: AgentSettings,
    #[serde(default)]
    limits: Limits,
    /// Each is read once its kind is known.
    #[serde(default, rename = "rooms")]
    _rooms: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct DiscordTable {
    api_url: Option<Spanned<String>>,
}

impl Config {
    /// The file that was named, else the user's, else the system's. If there is none, the user's.
    pub fn place(named: Option<&Path>) -> PathBuf {
        let of_user = Xdg::new().ok().map(|xdg| xdg.config_dir().join("pactroom/config.toml"));
        let of_user = of_user.filter(|file| file.exists() || !Path::new(SYSTEM_FILE).exists());
        let named = named.map(|file| PathResolver::new("").resolve_path(file));
        let file = named.or(of_user).unwrap_or_else(|| SYSTEM_FILE.into());
        std::path::absolute(&file).unwrap_or(file)
    }

    pub fn find(named: Option<&Path>) -> Result<Self, ConfigError> {
        let file = Self::place(named);
        if named.is_none() && !file.exists() {
            return Err(ConfigError::Absent(file));
        }
        Self::parse(&file, &text_of(&file)?)
    }

    /// Relative paths in `text` start at the directory of `file`.
    pub fn parse(file: &Path, text: &str) -> Result<Self, ConfigError> {
        let config = Self::parse_so_far(file, text)?;
        if config.rooms.is_empty() { Err(ConfigError::NoRoom(file.into())) } else { Ok(config) }
    }

    /// Also takes a file that has no room yet.
    pub(super) fn parse_so_far(file: &Path, text: &str) -> Result<Self, ConfigError> {
        Self::read(file, text).map_err(|Mistake(span, why)| {
            let line = text[..text.floor_char_boundary(span.start)].matches('\n').count();
            let written = text.lines().nth(line).unwrap_or_default();
            let written = written.split('\r').next().unwrap_or_default().trim();
            let (why, text) = without_secret(why + hint_for(written), written);
            ConfigError::Mistake { file: file.into(), line: line + 1, why, text }
        })
    }

    /// The file and its rooms, on one line.
    pub fn summary(&self) -> String {
        let rooms = self.rooms.iter().map(|(name, room)| format!("{name} ({})", room.kind.name()));
        format!("{}, with {}", self.file.display(), listed(rooms))
    }

    fn read(file: &Path, text: &str) -> Result<Self, Mistake> {
        let paths = &create_path_resolver(file);
        let written: Written = toml::from_str(text)?;
        let roles = written.agents.check_roles(&kinds::roles());
        roles.map_err(|unknown| Mistake(unknown.span.clone(), unknown.to_string()))?;
        let state_dir = match written.state_dir {
            Some(state_dir) => paths.resolve_path(state_dir),
            None => usual_state_dir().ok_or_else(|| Mistake(0..0, "set `state_dir`".into()))?,
        };
        let agents_table = text.parse::<toml::Table>()?.remove("agents");
        Ok(Self {
            agents_table: agents_table.and_then(|it| it.try_into().ok()).unwrap_or_default(),
            file: file.into(),
            state: StateDir::at(state_dir),
            api_url: written.discord.api_url.map(api_url).transpose()?,
            agents: written.agents.resolved(paths),
            limits: written.limits,
            rooms: rooms(DeTable::parse(text)?.get_ref(), paths)?,
        })
    }
}

pub(super) fn text_of(file: &Path) -> Result<String, ConfigError> {
    let bytes = fs::read(file).map_err(|error| ConfigError::Unreadable(file.into(), error))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub(super) fn room_name(name: &str) -> Result<RoomName, String> {
    let is_plain = |one: char| one.is_alphanumeric() || "-_".contains(one);
    match !name.is_empty() && name.chars().all(is_plain) {
        true => Ok(name.into()),
        false => Err("name a room with letters, digits, - and _".into()),
    }
}

fn rooms(root: &DeTable, paths: &PathResolver) -> Result<Vec<(RoomName, RoomSettings)>, Mistake> {
    let tables = root.get("rooms").and_then(|rooms| rooms.get_ref().as_table());
    let mut rooms: Vec<(RoomName, RoomSettings)> = Vec::new();
    for (key, value) in tables.into_iter().flatten() {
        let name = room_name(key.get_ref()).map_err(|why| Mistake(key.span(), why))?;
        let settings = RoomSettings::read(&Table { value, paths }, &rooms)?;
        rooms.push((name, settings));
    }
    Ok(rooms)
}

fn api_url(written: Spanned<String>) -> Result<String, Mistake> {
    let url = reqwest::Url::parse(written.get_ref()).ok();
    match url.filter(|url| ["http", "https"].contains(&url.scheme())) {
        Some(_) => Ok(written.into_inner()),
        None => {
            Err(Mistake(written.span(), "write an address such as http://127.0.0.1:8080".into()))
        }
    }
}

/// What a chat program or a word processor does to a line, which is hard to see.
fn hint_for(line: &str) -> &'static str {
    match line.split('#').next().unwrap_or_default() {
        line if line.contains(['“', '”', '„', '‘', '’']) => {
            " (this line has curly quotes; use \")"
        }
        line if line.contains('\u{a0}') => " (this line has a no-break space; type it afresh)",
        _ => "",
    }
}

/// An error must not copy a misplaced secret into a log.
fn without_secret(why: String, line: &str) -> (String, String) {
    let key = line.split('=').next().unwrap_or_default().trim();
    if ["token", "api_key"].iter().any(|name| key.to_lowercase().ends_with(name)) {
        let why = "secrets do not belong in this file. Remove the line, and set DISCORD_TOKEN, \
                   CODEX_API_KEY or GITHUB_TOKEN, or put the secret in a file of that name \
                   beside this one";
        return (why.into(), format!("{key} = …"));
    }
    // The value may be the key itself, pasted in place of its name.
    if let Some((start, _)) = line.split_once("api_key_env") {
        return (why, format!("{}api_key_env = …", without_secret(String::new(), start).1));
    }
    let secrets = Secrets::default();
    line.split(['"', '\'']).for_each(|text| secrets.add_url_credentials(text));
    let (why, line) = (secrets.redact(&why), secrets.redact(line));
    match line.split_once("://").and_then(|(start, rest)| Some((start, rest.rsplit_once('@')?.1))) {
        Some((start, host)) => (why, format!("{start}://…@{host}")),
        None => (why, line),
    }
}

/// In the service's config file, `~` is the service's home directory, whoever reads the file.
pub(super) fn create_path_resolver(config_file: &Path) -> PathResolver {
    let paths = PathResolver::new(config_file.parent().unwrap_or(config_file));
    match service::get_home_directory(config_file) {
        Some(home_directory) => paths.with_home_directory(home_directory),
        None => paths,
    }
}

fn usual_state_dir() -> Option<PathBuf> {
    let of_systemd = env::var_os("STATE_DIRECTORY").and_then(|dirs| env::split_paths(&dirs).next());
    of_systemd.or_else(|| Some(Xdg::new().ok()?.state_dir()?.join("pactroom")))
}
