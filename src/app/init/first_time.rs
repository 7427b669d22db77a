//! What a new config file says before its first room.

use std::path::PathBuf;
use std::{env, io};

use super::ask::{self, Asker};
use super::draft::line;
use crate::app::AppError;
use crate::app::config::Config;
use crate::app::credentials::{CODEX_API_KEY, Credentials};
use crate::tools::paths::PathResolver;

/// The flags that apply to a new config file.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "For a new config file")]
pub struct HostOptions {
    /// The Codex program [default: `codex`, on the PATH]
    #[arg(long, value_name = "FILE")]
    codex: Option<PathBuf>,
    /// The agents' model [default: Codex's choice]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// A server that speaks the Responses API, in place of OpenAI's
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// A proxy or stand-in for Discord's REST API
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
}

impl HostOptions {
    pub(super) fn text(&self) -> Result<String, AppError> {
        let mut text = String::from(
            "# PactRoom. Every key is described in docs/configuration.md.\n\
             # Secrets stay out of this file. `pactroom doctor` checks it.\n",
        );
        if let Some(url) = &self.api_url {
            text += &format!("\n[discord]\n{}", line("api_url", url.as_str(), ""));
        }
        text += "\n[agents]\n";
        if let Some(codex) = self.resolve_codex_path()? {
            text += &line("codex", codex.display().to_string(), "");
        }
        if has_standing_instructions() {
            text += &line("home", "codex-home", "yours has an AGENTS.md, which agents would get");
        }
        text += &match &self.model {
            Some(model) => line("model", model.as_str(), ""),
            None => "# model = \"…\"                    # Codex chooses, unless you do\n".into(),
        };
        text.extend(self.base_url.as_deref().map(|url| line("base_url", url, "")));
        Ok(text)
    }

    fn resolve_codex_path(&self) -> io::Result<Option<PathBuf>> {
        let resolve = |path| std::path::absolute(PathResolver::new("").resolve_path(path));
        self.codex.as_ref().map(resolve).transpose()
    }

    /// Whether a flag asks for something other than what the file has.
    pub(super) fn contradicts(&self, config: &Config) -> bool {
        let written = |key| config.agents_table.get(key).and_then(toml::Value::as_str);
        let codex = self.resolve_codex_path().ok().flatten();
        [
            (codex.as_ref().and_then(|codex| codex.to_str()), config.agents.codex.to_str()),
            (self.model.as_deref(), written("model")),
            (self.base_url.as_deref(), written("base_url")),
            (self.api_url.as_deref(), config.api_url.as_deref()),
        ]
        .iter()
        .any(|(flag, written)| flag.is_some() && flag != written)
    }

    /// Offers to keep an API key, if Codex has no way to sign in yet.
    pub(super) fn ask_for_key(
        &self,
        asker: Asker<'_>,
        credentials: &Credentials<'_>,
    ) -> Result<(), AppError> {
        let is_signed_in = users_codex_home_has("auth.json") && !has_standing_instructions();
        let has_a_way =
            is_signed_in || self.base_url.is_some() || credentials.get(CODEX_API_KEY).is_some();
        if has_a_way || !asker.may_ask {
            return Ok(());
        }
        let typed = ask::secret("OpenAI API key for Codex (not shown; empty: use ChatGPT)")?;
        if let Some(key) = credentials.accept(&typed) {
            credentials.keep(CODEX_API_KEY, &key)?;
        }
        Ok(())
    }
}

fn has_standing_instructions() -> bool {
    ["AGENTS.md", "AGENTS.override.md"].into_iter().any(users_codex_home_has)
}

fn users_codex_home_has(file: &str) -> bool {
    let named = env::var_os("CODEX_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let home = named.or_else(|| Some(env::home_dir()?.join(".codex")));
    home.is_some_and(|home| home.join(file).exists())
}
