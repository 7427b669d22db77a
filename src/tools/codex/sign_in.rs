//! How Codex proves who is paying: an API key that we hand it, or what `codex login` stored.

use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::{env, fs};

use serde::Deserialize;
use serde_json::Value;

use super::CodexError;
use crate::kernel::secrets::Secrets;

pub(super) struct SignIn {
    /// `CODEX_HOME`. Never copied: a renewed token makes every copy of the old one useless.
    pub home: PathBuf,
    pub api_key: Option<String>,
    secrets: Secrets,
}

/// The secret parts of `auth.json`.
#[derive(Default, Deserialize)]
struct Stored {
    #[serde(rename = "OPENAI_API_KEY")]
    api_key: Option<String>,
    tokens: Option<Tokens>,
    /// `codex login --with-access-token` stores one of these two.
    personal_access_token: Option<String>,
    /// A token, or a record with a private key.
    agent_identity: Option<Value>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
    refresh_token: String,
}

impl SignIn {
    pub fn new(
        home: Option<PathBuf>,
        api_key: Option<String>,
        secrets: Secrets,
    ) -> Result<Self, CodexError> {
        let home = home
            .or_else(|| env::var_os("CODEX_HOME").filter(|home| !home.is_empty()).map(Into::into))
            .or_else(|| Some(env::home_dir()?.join(".codex")))
            .ok_or(CodexError::Homeless)?;
        let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&home);
        let home = made.and_then(|()| home.canonicalize()).map_err(CodexError::at(&home))?;
        let sign_in = Self { home, api_key: api_key.filter(|key| !key.is_empty()), secrets };
        sign_in.note_secrets();
        Ok(sign_in)
    }

    /// Call it again whenever Codex has run, because Codex renews its tokens.
    pub fn note_secrets(&self) {
        self.all_secrets().iter().for_each(|secret| self.secrets.add(secret));
    }

    pub fn exists(&self) -> bool {
        !self.all_secrets().is_empty()
    }

    /// Whether it may be ChatGPT's tokens, which Codex replaces as it goes.
    pub fn may_rotate(&self) -> bool {
        self.api_key.is_none() && (self.stored().tokens.is_some() || !self.exists())
    }

    /// Works on a server with no browser.
    pub fn login_command(&self) -> String {
        let home = self.home.to_string_lossy();
        let home = shlex::try_quote(&home).expect("a path holds no NUL");
        format!("CODEX_HOME={home} codex login --device-auth")
    }

    fn all_secrets(&self) -> Vec<String> {
        let Stored { api_key, tokens, personal_access_token, agent_identity } = self.stored();
        let tokens = tokens.into_iter().flat_map(|t| [t.id_token, t.access_token, t.refresh_token]);
        let identity = agent_identity
            .and_then(|it| it.as_str().or(it["agent_private_key"].as_str()).map(str::to_owned));
        let keys = [self.api_key.clone(), api_key, personal_access_token, identity];
        tokens.chain(keys.into_iter().flatten()).collect()
    }

    fn stored(&self) -> Stored {
        let file = fs::read(self.home.join("auth.json")).unwrap_or_default();
        serde_json::from_slice(&file).unwrap_or_default()
    }
}
