//! Moves what a user has set up to where the service finds it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, slice};

use toml::de::DeTable;

use super::install::put;
use super::{NAME, STATE, UNIT_FILE, run};
use crate::app::config::{self, Config, SYSTEM_FILE};
use crate::app::credentials::{self, Credentials};
use crate::app::{AppError, host, isolation};
use crate::kernel::secrets::Secrets;
use crate::tools::codex::CodexError;
use crate::tools::paths::PathResolver;
use crate::tools::state_dir::{StateDir, StateDirError, remove_tree};
use crate::tools::toolchains::Toolchains;

pub const TOOLCHAIN_VARIABLES: [&str; 6] =
    ["PATH", "JAVA_HOME", "PYENV_ROOT", "PYENV_VERSION", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"];

/// The system's config file comes last, so an attempt that failed can be made again.
pub fn over(config: &Config, secrets: &Secrets) -> Result<(), AppError> {
    let is_in_place = config.state.path() == Path::new(STATE);
    let records = (!is_in_place).then(|| StateDir::at(STATE).database());
    if let Some(taken) = records.into_iter().chain([SYSTEM_FILE.into()]).find(|it| it.exists()) {
        return Err(AppError::Failed(format!(
            "{} exists, and is never overwritten. Move it away, or keep it and run \
             `sudo pactroom --config {SYSTEM_FILE} service --install`",
            taken.display()
        )));
    }
    let codex = find_codex(config)?;
    let users = Credentials::beside(&config.file, secrets);
    let mut role_secrets = config.agents.list_role_secrets();
    if let Some((role, name)) = role_secrets.find(|(_, name)| users.get(name).is_none()) {
        return Err(CodexError::MissingApiKey { role: role.into(), name: name.into() }.into());
    }
    let text = rewritten(config, &config::text_of(&config.file)?, &codex);
    Config::parse(SYSTEM_FILE.as_ref(), &text)?;
    let _lock =
        config.state.database().exists().then(|| config.state.claim()).transpose().map_err(
            |error| match error {
                StateDirError::Taken(_) => AppError::Failed("stop `pactroom serve` first".into()),
                error => error.into(),
            },
        )?;

    let drop_in = PathBuf::from(format!("{UNIT_FILE}.d/carried-over.conf"));
    put(&drop_in, &reach(config, &codex)?, 0o644)?;
    run(Command::new("install")
        .args(["-d", "-m", "755"])
        .arg(Path::new(SYSTEM_FILE).with_file_name("")))?;
    for name in credentials::list_secret_names(config) {
        if let Some(secret) = users.get(name) {
            Credentials::beside(SYSTEM_FILE.as_ref(), secrets).keep(name, &secret)?;
        }
    }
    if !is_in_place {
        copy_state(config)?;
    }
    run(Command::new("chown").args(["-R", &format!("{NAME}:{NAME}"), STATE]))?;
    put(SYSTEM_FILE.as_ref(), &text, 0o640)?;

    // Left in place, they would let a second bot answer in the same rooms.
    fs::rename(&config.file, config.file.with_added_extension("moved"))?;
    credentials::list_secret_files(config)
        .iter()
        .filter(|file| file.exists())
        .try_for_each(fs::remove_file)?;
    println!("Moved the config and its secrets to {SYSTEM_FILE} and beside it.");
    if !is_in_place && config.state.database().exists() {
        println!("Copied the state to {STATE}; {} is unused now.", config.state.path().display());
    }
    for (_, _, place) in holdings(config) {
        println!("The user {NAME} needs its own access to {place}; see docs/operations.md.");
    }
    Ok(())
}

fn copy_state(config: &Config) -> Result<(), AppError> {
    let draft = PathBuf::from(format!("{STATE}.new"));
    remove_tree(&draft)?;
    run(Command::new("install").args(["-d", "-m", "700"]).arg(&draft))?;
    for entry in fs::read_dir(config.state.path()).into_iter().flatten() {
        let path = entry?.path();
        // Caches hold absolute paths, and a copy of Codex's sign-in would spoil the original.
        if !(path.ends_with("jobs") || path.ends_with("cache") || path.join("auth.json").exists()) {
            run(Command::new("cp").arg("-a").arg(path).arg(&draft))?;
        }
    }
    // git refuses a repository that another user owns, unless it is told of it.
    for (_, _, place) in holdings(config).filter(|(.., place)| place.starts_with('/')) {
        for dir in [place.clone(), format!("{place}/.git")] {
            let mut git = Command::new("git");
            git.args(["config", "--file"]).arg(draft.join(".gitconfig"));
            run(git.args(["--add", "safe.directory", &dir]))?;
        }
    }
    run(Command::new("sync").arg("--file-system").arg(&draft))?;
    fs::rename(&draft, STATE)
        .map_err(|error| AppError::Failed(format!("cannot use {STATE}: {error}. Move it away")))
}

fn holdings(config: &Config) -> impl Iterator<Item = (&str, &'static str, String)> {
    config.rooms.iter().flat_map(|(name, room)| {
        room.holdings().into_iter().map(move |(key, place)| (name.0.as_str(), key, place))
    })
}

fn find_codex(config: &Config) -> Result<PathBuf, AppError> {
    let program = &config.agents.codex;
    let not_found = |_| CodexError::Missing(format!("`{}` was not found", program.display()));
    let found = which::which(program).map_err(not_found)?;
    Ok(found.canonicalize()?)
}

/// A drop-in that shows the service Codex, the user's toolchains and local repositories.
fn reach(config: &Config, codex: &Path) -> Result<String, AppError> {
    let hidden = isolation::private_paths(config);
    let is_package =
        |dir: &&Path| dir.ends_with("node_modules") || dir.join("codex-package.json").exists();
    let package = codex.ancestors().filter(is_package).last().unwrap_or(codex);
    let mut shown = BTreeSet::from([package.to_owned()]);
    shown.extend(host::toolchains(config, &hidden)?.into_iter().flat_map(|room| room.read));
    shown.retain(|path| !path.starts_with("/usr"));

    let mut lines = vec!["# What PactRoom used before it became a service.\n[Service]".to_owned()];
    for (name, value) in Toolchains::find(&[], &Default::default(), &hidden)?.env {
        if TOOLCHAIN_VARIABLES.contains(&name.as_str()) {
            lines.push(setting("Environment", &format!("{name}={value}"))?);
        }
    }
    for path in shown {
        lines.push(setting("BindReadOnlyPaths", &format!("-{}", path.display()))?);
    }
    for (_, _, place) in holdings(config).filter(|(.., place)| place.starts_with('/')) {
        lines.push(setting("BindPaths", &format!("-{place}"))?);
    }
    Ok(lines.join("\n") + "\n")
}

/// A line of a unit file. The settings for paths know no escapes but these.
fn setting(key: &str, value: &str) -> Result<String, AppError> {
    if value.contains(char::is_control) {
        return Err(AppError::Failed(format!("a unit file cannot hold {value:?}; rename it")));
    }
    let value = value.replace('\\', r"\\").replace('"', r#"\""#).replace('%', "%%");
    Ok(format!(r#"{key}="{value}""#))
}

/// The config with its comments, and with every path as the service must have it.
fn rewritten(config: &Config, text: &str, codex: &Path) -> String {
    let text = with(text, &["state_dir"], STATE);
    let text = with(&text, &["agents", "home"], &format!("{STATE}/codex"));
    let text = with(&text, &["agents", "codex"], &codex.display().to_string());
    let text = holdings(config)
        .fold(text, |text, (room, key, place)| with(&text, &["rooms", room, key], &place));
    expand_read_paths(text, &config::create_path_resolver(&config.file))
}

/// Expands `~` in each room's `tests.read`, because the service has another home directory.
fn expand_read_paths(mut text: String, paths: &PathResolver) -> String {
    let original = text.clone();
    let Ok(root) = DeTable::parse(&original) else { return text };
    let rooms = root.get_ref().get("rooms").and_then(|rooms| rooms.get_ref().as_table());
    let rooms = rooms.into_iter().flat_map(|rooms| rooms.values());
    let settings = rooms.filter_map(|room| room.get_ref().get("tests")?.get_ref().get("read"));
    let mut values: Vec<_> = settings
        .flat_map(|read| read.get_ref().as_array().map_or(slice::from_ref(read), |list| &list[..]))
        .collect();
    // Replacing from the end keeps the earlier spans valid.
    values.sort_by_key(|value| Reverse(value.span().start));
    for value in values {
        if let Some(path) = value.get_ref().as_str().filter(|path| path.starts_with('~')) {
            let expanded = toml::Value::from(paths.resolve_path(path).display().to_string());
            text.replace_range(value.span(), &expanded.to_string());
        }
    }
    text
}

/// Sets a key that is there, a new one at the top, or a new one in a table below the top.
fn with(text: &str, keys: &[&str], value: &str) -> String {
    let value = toml::Value::from(value);
    let (place, new) = match (span(text, keys), keys) {
        (Some(old), _) => (old, value.to_string()),
        (None, [table, key]) => match span(text, &[table]).map(|at| (&text[at.clone()], at)) {
            Some((inline, at)) if inline.starts_with('{') => {
                (at.start + 1..at.start + 1, format!(" {key} = {value},"))
            }
            Some((heading, at)) if heading.starts_with('[') => {
                let end = text[at.end..].find('\n').map_or(text.len(), |rest| at.end + rest + 1);
                let start = if text[..end].ends_with('\n') { "" } else { "\n" };
                (end..end, format!("{start}{key} = {value}\n"))
            }
            _ => (0..0, format!("{table}.{key} = {value}\n")),
        },
        (None, _) => (0..0, format!("{} = {value}\n", keys.join("."))),
    };
    [&text[..place.start], &new, &text[place.end..]].concat()
}

fn span(text: &str, keys: &[&str]) -> Option<Range<usize>> {
    let root = DeTable::parse(text).ok()?;
    let first = root.get_ref().get(keys[0]);
    Some(keys[1..].iter().try_fold(first?, |table, key| table.get_ref().get(*key))?.span())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_quoted_as_systemd_reads_it() {
        let line = setting("BindPaths", "-/home/jose\u{301}/a \"b\" \\ 5%").unwrap();
        assert_eq!(line, "BindPaths=\"-/home/jose\u{301}/a \\\"b\\\" \\\\ 5%%\"");
        assert!(setting("BindPaths", "/a\nUser=root").is_err());
    }

    #[test]
    fn tilde_is_expanded_before_the_config_moves_to_the_service_user() {
        let room = |name: &str, id: u8, read: &str| {
            format!(
                "[rooms.{name}]\nteam = {id}1\nengine = {id}2\nleads = [3]\nstakeholders.a = [3]\n\
                 repo = '~/{name}'\nbranch = 'main'\ntests.read = {read}\n"
            )
        };
        let text = room("shop", 1, "['~/go', '/opt', '~/jdk']") + &room("blog", 2, "'~/sdk'");
        let config = Config::parse("/srv/config.toml".as_ref(), &text).unwrap();
        let text = rewritten(&config, &text, "/opt/codex".as_ref());
        for name in ["shop", "blog", "go", "jdk", "sdk"] {
            let expected = format!("{:?}", std::env::home_dir().unwrap().join(name));
            assert!(text.contains(&expected), "{expected} is not in:\n{text}");
        }
        Config::parse(SYSTEM_FILE.as_ref(), &text).unwrap();
    }

    #[test]
    fn paths_are_set_however_the_file_spells_its_tables() {
        let room = "[rooms.shop] # ours\nteam = 1\nengine = 2\nleads = [3]\n\
                    stakeholders.client = [3]\nrepo = 'shop'\nbranch = 'main'\n";
        for (before, after) in [
            ("", ""),
            ("state_dir = 'old'\r\n[agents] # here\r\nhome = 'old'\r\n", ""),
            ("agents = { model = 'm' }\n", ""),
            ("agents.model = 'm'\n", ""),
            ("", "[agents]"),
            ("", "[agents.builder]\nmodel = 'm'\n"),
        ] {
            let text = [before, room, after].concat();
            let old = Config::parse("/home/a/config.toml".as_ref(), &text).unwrap();
            let text = rewritten(&old, &text, "/opt/codex".as_ref());
            let new = Config::parse(SYSTEM_FILE.as_ref(), &text).expect(&text);
            assert_eq!(new.state.path(), Path::new(STATE));
            assert_eq!(new.agents_table["home"].as_str(), Some("/var/lib/pactroom/codex"));
            assert_eq!(new.agents_table["codex"].as_str(), Some("/opt/codex"));
            assert_eq!(new.rooms[0].1.holdings(), [("repo", "/home/a/shop".into())]);
            assert!(text.contains("# ours"));
        }
    }
}
