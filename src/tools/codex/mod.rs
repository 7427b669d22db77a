//! Agents played by the Codex CLI, one isolated `codex exec` per turn.
//!
//! `docs/agents.md` is the operator's page.

mod events;
mod failure;
mod install;
mod launch;
mod preflight;
mod profile;
mod settings;
mod sign_in;
mod turn;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use settings::{AgentSettings, SHARED_API_KEY, UnknownRole};

use self::install::Install;
use self::sign_in::SignIn;
use super::process::ProcessError;
use super::toolchains::{Variables, system_credentials};
use crate::kernel::secrets::Secrets;

/// The release that the tests run against.
pub const TESTED_VERSION: &str = "0.177.4";

pub struct Codex {
    settings: AgentSettings,
    install: Install,
    sign_in: SignIn,
    /// By the name of the secret.
    api_keys: BTreeMap<String, String>,
    /// What no agent may read, Codex's home included.
    hidden: Vec<PathBuf>,
    network: Variables,
    version: OnceLock<String>,
}

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum CodexError {
    #[error(
        "Codex cannot be started: {0}. Install it with \
         `sudo npm install -g @openai/codex@{TESTED_VERSION}`, or set `codex` under [agents] to its path"
    )]
    Missing(String),
    #[error("Codex has no home directory. Set `home` under [agents]")]
    Homeless,
    #[error(
        "Codex is not signed in. Set CODEX_API_KEY, or run `{login}` after enabling device code \
         login in ChatGPT's security settings"
    )]
    SignedOut { login: String },
    #[error(
        "{name}, which `api_key_env` under [agents.{role}] names, is not set. Put the key in a \
         file of that name beside the config file, with mode 0600, or set that environment \
         variable. For the service, use the file and run `sudo pactroom service --install` again"
    )]
    MissingApiKey { role: String, name: String },
    #[error(
        "Codex {version} cannot run a command in its sandbox: {said}\n\
         It needs bubblewrap and user namespaces. On Ubuntu 24.04, run:\n  \
         sudo apt install bubblewrap apparmor-profiles\n  \
         sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/\n  \
         sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict\n\
         PactRoom is tested with Codex {TESTED_VERSION}"
    )]
    BrokenSandbox { version: String, said: String },
    #[error(
        "Agents could read {0}, so none will run. Move it out of the system's and the \
         toolchains' directories"
    )]
    Exposed(String),
    #[error(
        "Codex cannot hide {hidden} and still show agents {shown}, because the first lies in a \
         system directory. Move it to a place such as /var/lib"
    )]
    Entangled { hidden: String, shown: String },
    #[error(
        "Codex's sandbox cannot name {0}. Use a path that is valid UTF-8 and has none of * ? [ ]"
    )]
    Unnameable(PathBuf),
    #[error("Could not use {path}: {source}. Check that it exists and that PactRoom may use it")]
    File { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Process(#[from] ProcessError),
}

impl CodexError {
    fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.into(), source }
    }
}

impl Codex {
    /// Finds Codex and makes its home if there is none yet. Starts no process.
    ///
    /// Agents can read nothing in `hidden`, apart from the directories that their own turn names.
    pub fn new(
        settings: AgentSettings,
        get_secret: impl Fn(&str) -> Option<String>,
        mut hidden: Vec<PathBuf>,
        secrets: Secrets,
    ) -> Result<Self, CodexError> {
        let install = Install::find(&settings.codex)?;
        let network = launch::network_variables(&secrets);
        settings.list_base_urls().for_each(|url| secrets.add_url_credentials(url));
        let mut api_keys = BTreeMap::new();
        for (role, name) in settings.list_role_secrets() {
            let missing = || CodexError::MissingApiKey { role: role.into(), name: name.into() };
            let api_key = get_secret(name).ok_or_else(missing)?;
            secrets.add(&api_key);
            api_keys.insert(name.to_owned(), api_key);
        }
        let sign_in = SignIn::new(settings.home.clone(), get_secret(SHARED_API_KEY), secrets)?;
        api_keys.extend(sign_in.api_key.clone().map(|api_key| (SHARED_API_KEY.into(), api_key)));
        hidden.push(sign_in.home.clone());
        hidden.extend(system_credentials());
        Ok(Self { settings, install, sign_in, api_keys, hidden, network, version: OnceLock::new() })
    }

    /// How many turns may run at once. Turns that share a ChatGPT sign-in race to renew it.
    pub fn parallel(&self) -> usize {
        let shares_tokens = self.settings.needs_sign_in() && self.sign_in.may_rotate();
        self.settings.parallel.map_or(if shares_tokens { 1 } else { 4 }, usize::from)
    }

    pub fn home(&self) -> &Path {
        &self.sign_in.home
    }

    /// Known once [`Self::preflight`] has run.
    pub fn version(&self) -> Option<&str> {
        self.version.get().map(String::as_str)
    }
}
