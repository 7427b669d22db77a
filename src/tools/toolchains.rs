//! The compilers and interpreters that sandboxed work may read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{env, fs, iter};

use super::paths::PathResolver;

/// A directory on the host's `PATH` is shown only if it holds one of these.
const TOOLS: &[&str] = &[
    "bun", "cargo", "deno", "dotnet", "go", "gradle", "java", "mvn", "node", "npm", "php", "pnpm",
    "python3", "ruby", "uv", "yarn",
];
/// Variables that choose among a toolchain's versions.
const SELECTORS: &[&str] = &["JAVA_HOME", "PYENV_ROOT", "PYENV_VERSION", "RUSTUP_TOOLCHAIN"];
const FIXED: &[(&str, &str)] = &[
    ("CI", "true"),
    ("LANG", "C.UTF-8"),
    ("NO_COLOR", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("RUSTUP_AUTO_INSTALL", "0"),
];
/// Where tools keep tokens, relative to a home directory or to their own.
const CREDENTIALS: &[&str] = &[
    ".aws",
    ".cargo/config.toml",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".condarc",
    ".config/gh",
    ".config/pip",
    ".git-credentials",
    ".gradle/gradle.properties",
    ".m2/settings.xml",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".ssh",
    "credentials",
    "credentials.toml",
    "etc/npmrc",
    "pip.conf",
];
const SYSTEM: &[&str] = &["/usr", "/bin", "/sbin", "/lib", "/lib64"];
const SYSTEM_PATH: &[&str] = &["/usr/local/bin", "/usr/bin", "/bin"];

pub type Variables = BTreeMap<String, String>;

/// What a sandbox shows beyond the system's directories and its own workspace.
#[derive(Clone, Debug, Default)]
pub struct Toolchains {
    /// Directories to make readable. One that holds something hidden is listed as its other
    /// entries, which may be files.
    pub read: Vec<PathBuf>,
    /// The whole environment apart from `HOME` and `TMPDIR`, with `PATH`.
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error("`tests.read` names {0}, which does not exist. Correct the path or remove it.")]
    Missing(PathBuf),
    #[error(
        "`tests.read` names {0}, which holds the whole home directory. Name only the \
         directories that the tests need."
    )]
    TooWide(PathBuf),
    #[error("`tests.read` names {0}, which holds PactRoom's own data or credentials. Remove it.")]
    Private(PathBuf),
}

impl Toolchains {
    /// Finds the toolchains on our own `PATH`, and adds the operator's `read` and `env`.
    pub fn find(
        read: &[PathBuf],
        env: &Variables,
        hidden: &[PathBuf],
    ) -> Result<Self, ToolchainError> {
        Self::find_on(&host_variables(), read, env, hidden)
    }

    /// As `find`, for a host with the given environment.
    pub fn find_on(
        host: &Variables,
        read: &[PathBuf],
        env: &Variables,
        hidden: &[PathBuf],
    ) -> Result<Self, ToolchainError> {
        let home = PathBuf::from(host.get("HOME").map_or("/", String::as_str));
        let hidden = Hidden::new(hidden).and_credentials_in(&home);
        let (resolved_home, home_prefix) = (resolved(&home), resolved(&home.join(".local")));
        let holds_home = |dir: &Path| resolved_home.starts_with(resolved(dir));

        let listed = host.get("PATH").into_iter().flat_map(env::split_paths);
        let mut bins: Vec<_> = listed.filter(|bin| bin.is_absolute()).collect();
        bins.retain(|bin| tools_in(bin).next().is_some() && !holds_home(bin));
        bins.extend(SYSTEM_PATH.iter().map(PathBuf::from));
        let mut seen = BTreeSet::new();
        bins.retain(|bin| !hidden.covers(bin) && seen.insert(bin.clone()));

        let mut variables = variables(FIXED);
        let selected = host.iter().filter(|(name, _)| SELECTORS.contains(&name.as_str()));
        variables.extend(selected.map(|(name, value)| (name.clone(), value.clone())));
        let path: Vec<_> = bins.iter().map(|bin| bin.to_string_lossy()).collect();
        variables.insert("PATH".into(), path.join(":"));

        let programs = bins.iter().flat_map(|bin| tools_in(bin)).flat_map(link_chain);
        let directories: BTreeSet<_> =
            programs.filter_map(|tool| Some(tool.parent()?.to_owned())).collect();
        let mut roots: Vec<_> =
            directories.iter().filter_map(|bin| find_installation(bin, &home_prefix)).collect();
        let rustup = host.get("RUSTUP_HOME").map_or_else(|| home.join(".rustup"), PathBuf::from);
        if rustup.is_dir() {
            variables.insert("RUSTUP_HOME".into(), rustup.to_string_lossy().into_owned());
            roots.push(rustup);
        }
        roots.retain(|root| !holds_home(root));

        let paths = PathResolver::new("/").with_home_directory(&home);
        for dir in read.iter().map(|named| paths.resolve_path(named)) {
            match dir {
                _ if !dir.exists() => return Err(ToolchainError::Missing(dir)),
                _ if holds_home(&dir) => return Err(ToolchainError::TooWide(dir)),
                _ if hidden.covers(&dir) => return Err(ToolchainError::Private(dir)),
                _ => roots.push(dir),
            }
        }
        variables.extend(env.clone());

        let hidden = roots.iter().fold(hidden, |hidden, root| hidden.and_credentials_in(root));
        let roots = roots.into_iter().flat_map(|root| [resolved(&root), root]).filter(|root| {
            let climbs = root.components().any(|part| part == Component::ParentDir);
            !climbs && !SYSTEM.iter().any(|system| root.starts_with(system))
        });
        let read = outermost(roots).iter().flat_map(|root| hidden.visible_parts(root)).collect();
        Ok(Self { read, env: variables })
    }

    /// Puts `bin` first on the `PATH`.
    pub(super) fn prefer(&mut self, bin: &Path) {
        let path = self.env.entry("PATH".into()).or_insert_with(|| SYSTEM_PATH.join(":"));
        *path = format!("{}:{path}", bin.display());
    }
}

/// Paths that no sandbox may show.
#[derive(Clone, Debug)]
pub(super) struct Hidden(Vec<PathBuf>);

impl Hidden {
    pub(super) fn new(paths: &[PathBuf]) -> Self {
        Self(paths.iter().map(|path| resolved(path)).collect())
    }

    fn and_credentials_in(mut self, dir: &Path) -> Self {
        // Most are absent. `exists` is one system call, and `canonicalize` is one for each component.
        let present = CREDENTIALS.iter().map(|name| dir.join(name)).filter(|path| path.exists());
        self.0.extend(present.filter_map(|path| path.canonicalize().ok()));
        self
    }

    fn covers(&self, path: &Path) -> bool {
        let path = resolved(path);
        self.0.iter().any(|hidden| path.starts_with(hidden))
    }

    fn lies_in(&self, dir: &Path) -> bool {
        let dir = resolved(dir);
        self.0.iter().any(|hidden| hidden.starts_with(&dir))
    }

    /// The fewest paths that show all of `path` except what is hidden.
    pub(super) fn visible_parts(&self, path: &Path) -> Vec<PathBuf> {
        if !path.exists() || self.covers(path) {
            return Vec::new();
        }
        if !self.lies_in(path) {
            return vec![path.to_owned()];
        }
        // Mounting a link shows its target, which may be anywhere.
        let strays = |entry: &Path| {
            entry.is_symlink()
                && (self.lies_in(entry) || !resolved(entry).starts_with(resolved(path)))
        };
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        let entries: BTreeSet<_> = entries.map(|entry| entry.path()).collect();
        entries.iter().filter(|it| !strays(it)).flat_map(|it| self.visible_parts(it)).collect()
    }
}

/// The installers' credentials that lie among the system's own files.
pub(super) fn system_credentials() -> Vec<PathBuf> {
    let prefixes = ["/", "/etc", "/usr", "/usr/local"].map(Path::new);
    prefixes.into_iter().fold(Hidden(Vec::new()), Hidden::and_credentials_in).0
}

pub(super) fn host_variables() -> Variables {
    let as_text = |text: std::ffi::OsString| text.into_string().ok();
    env::vars_os().filter_map(|(name, value)| as_text(name).zip(as_text(value))).collect()
}

fn variables(pairs: &[(&str, &str)]) -> Variables {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

/// Those of `paths` that lie in no other, sorted.
pub(super) fn outermost(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = paths.into_iter().collect();
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}

/// `path` with its links resolved, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let from = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(from).unwrap_or_else(|| path.clone()).components().collect()
}

fn tools_in(bin: &Path) -> impl Iterator<Item = PathBuf> {
    TOOLS.iter().map(|tool| bin.join(tool)).filter(|tool| tool.is_file())
}

/// `file`, and each link on the way to its content.
fn link_chain(file: PathBuf) -> impl Iterator<Item = PathBuf> {
    iter::successors(Some(file), |link| Some(link.parent()?.join(link.read_link().ok()?)))
}

/// The directory that the programs in `bin` need: a version manager's root, a prefix, or only `bin`.
fn find_installation(bin: &Path, home_prefix: &Path) -> Option<PathBuf> {
    let above = bin.parent()?;
    let is_prefix = bin.ends_with("bin") && above.join("lib").is_dir();
    let is_shared = home_prefix.starts_with(resolved(above));
    let whole = (is_prefix || bin.ends_with("shims")) && !is_shared;
    Some(if whole { above } else { bin }.to_owned())
}
