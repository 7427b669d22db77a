//! Secrets come from the environment, else from systemd's credentials, else from files beside
//! the config file. They never come from the config file itself.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::AppError;
use super::config::Config;
use crate::discord::Rest;
use crate::kernel::secrets::Secrets;

pub const DISCORD_TOKEN: &str = "DISCORD_TOKEN";
pub const CODEX_API_KEY: &str = crate::tools::codex::SHARED_API_KEY;
pub const GITHUB_TOKEN: &str = "GITHUB_TOKEN";
pub const NAMES: [&str; 3] = [DISCORD_TOKEN, CODEX_API_KEY, GITHUB_TOKEN];

/// The name of every secret that `config` can use.
pub fn list_secret_names(config: &Config) -> BTreeSet<&str> {
    config.agents.list_role_secrets().map(|(_, name)| name).chain(NAMES).collect()
}

/// Whatever this reads is masked everywhere from then on.
pub struct Credentials<'a> {
    config_file: &'a Path,
    secrets: &'a Secrets,
}

impl<'a> Credentials<'a> {
    pub fn beside(config_file: &'a Path, secrets: &'a Secrets) -> Self {
        Self { config_file, secrets }
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let files = of_systemd().map(|dir| dir.join(name)).into_iter().chain([self.file(name)]);
        let texts = files.filter_map(|file| fs::read_to_string(file).ok());
        env::var(name).into_iter().chain(texts).find_map(|text| self.accept(&text))
    }

    /// A secret as it was pasted or saved, if there is one in `text`.
    pub fn accept(&self, text: &str) -> Option<String> {
        let value = text.trim_start_matches('\u{feff}').trim();
        let value = value.strip_prefix("Bot ").unwrap_or(value);
        self.secrets.add(value);
        (!value.is_empty()).then(|| value.to_owned())
    }

    /// Writes a file that only its owner can read.
    pub fn keep(&self, name: &str, value: &str) -> io::Result<PathBuf> {
        let (file, dir) = (self.file(name), self.config_file.with_file_name(""));
        fs::create_dir_all(&dir)?;
        let mut draft = tempfile::NamedTempFile::new_in(dir)?;
        writeln!(draft, "{value}")?;
        draft.as_file().sync_all()?;
        draft.persist(&file)?;
        Ok(file)
    }

    pub fn discord(&self, api_url: Option<&str>) -> Result<Rest, AppError> {
        self.secrets.add_url_credentials(api_url.unwrap_or_default());
        signed_in(self.get(DISCORD_TOKEN).as_deref(), api_url)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.config_file.with_file_name(name)
    }
}

/// The secrets' files beside the config file, whether or not they exist.
pub fn list_secret_files(config: &Config) -> Vec<PathBuf> {
    list_secret_names(config).into_iter().map(|name| config.file.with_file_name(name)).collect()
}

pub fn signed_in(token: Option<&str>, api_url: Option<&str>) -> Result<Rest, AppError> {
    let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
    Ok(Rest::new(token.ok_or(AppError::NoToken)?, api_url)?)
}

pub fn of_systemd() -> Option<PathBuf> {
    env::var_os("CREDENTIALS_DIRECTORY").map(PathBuf::from)
}
