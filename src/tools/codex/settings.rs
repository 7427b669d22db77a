//! The `[agents]` table.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use jiff::SignedDuration;
use reqwest::Url;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::tools::paths::PathResolver;

/// Names the secret for the server under `[agents]`.
pub const SHARED_API_KEY: &str = "CODEX_API_KEY";
const KEYS: &[&str] = &["codex", "home", "parallel", "model", "base_url", "timeout", "effort"];
/// The roles whose mistakes cost most. Left to itself, Codex would reason as little as it can.
const THOROUGH_ROLES: [&str; 3] = ["planner", "builder", "reviewer"];
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(45);

/// Read it from TOML text, not from a `toml::Value`, which has forgotten its lines.
#[derive(Clone, Debug)]
pub struct AgentSettings {
    pub codex: PathBuf,
    pub home: Option<PathBuf>,
    pub(super) parallel: Option<NonZeroUsize>,
    shared: RoleSettings,
    roles: BTreeMap<Spanned<String>, RoleSettings>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RoleSettings {
    pub model: Option<String>,
    pub base_url: Option<BaseUrl>,
    /// Names the secret for `base_url`. [`AgentSettings::for_role`] fills in the default.
    pub api_key_env: Option<SecretName>,
    timeout: Option<Timeout>,
    pub effort: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("[agents.{name}] names no role; the roles are {known}")]
pub struct UnknownRole {
    name: String,
    known: String,
    /// Where the name stands in the config file, in bytes.
    pub span: Range<usize>,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            codex: "codex".into(),
            home: None,
            parallel: None,
            shared: RoleSettings::default(),
            roles: BTreeMap::new(),
        }
    }
}

impl AgentSettings {
    pub fn check_roles(&self, known: &[&str]) -> Result<(), UnknownRole> {
        let unknown = self.roles.keys().find(|name| !known.contains(&name.get_ref().as_str()));
        let Some(name) = unknown else { return Ok(()) };
        Err(UnknownRole {
            name: name.get_ref().clone(),
            known: known.join(", "),
            span: name.span(),
        })
    }

    /// Anchors relative paths. A bare program name is left to be found on `PATH`.
    #[must_use]
    pub fn resolved(mut self, paths: &PathResolver) -> Self {
        if self.codex.components().count() > 1 {
            self.codex = paths.resolve_path(self.codex);
        }
        self.home = self.home.map(|home| paths.resolve_path(home));
        self
    }

    /// Each role that has an `api_key_env`, with the secret that it names.
    pub fn list_role_secrets(&self) -> impl Iterator<Item = (&str, &str)> {
        self.roles.iter().filter_map(|(role, settings)| {
            Some((role.get_ref().as_str(), settings.api_key_env.as_ref()?.0.as_str()))
        })
    }

    pub(super) fn list_base_urls(&self) -> impl Iterator<Item = &str> {
        let tables = self.roles.values().chain([&self.shared]);
        tables.filter_map(|table| Some(table.base_url.as_ref()?.0.as_str()))
    }

    /// Whether OpenAI's own service is in use.
    pub(super) fn needs_sign_in(&self) -> bool {
        self.shared.base_url.is_none()
    }

    pub(super) fn for_role(&self, role: &str) -> RoleSettings {
        let own = self.roles.get(role).cloned().unwrap_or_default();
        let shared = self.shared.clone();
        let effort = if THOROUGH_ROLES.contains(&role) { "high" } else { "medium" };
        let uses_shared_server = own.base_url.is_none() || own.base_url == shared.base_url;
        let shared_secret = uses_shared_server.then(|| SecretName(SHARED_API_KEY.into()));
        RoleSettings {
            api_key_env: own.api_key_env.or(shared_secret),
            model: own.model.or(shared.model),
            base_url: own.base_url.or(shared.base_url),
            timeout: own.timeout.or(shared.timeout),
            effort: own.effort.or(shared.effort).or_else(|| Some(effort.into())),
        }
    }
}

impl RoleSettings {
    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Timeout(Duration);

impl TryFrom<String> for Timeout {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let time = text.parse().ok().filter(SignedDuration::is_positive);
        let time = time.ok_or(r#"expected a length of time, such as "45m" or "1h 30m""#)?;
        Ok(Self(time.unsigned_abs()))
    }
}

/// The name of an environment variable, a systemd credential and a file beside the config file.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct SecretName(pub String);

impl TryFrom<String> for SecretName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_valid = name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
        match name.as_str() {
            _ if !is_valid => Err("`api_key_env` takes the name of a secret in A-Z, 0-9 and _, \
                                   such as \"BUILDER_API_KEY\", and not the key itself"),
            SHARED_API_KEY | "DISCORD_TOKEN" | "GITHUB_TOKEN" => {
                Err("`api_key_env` names another \
                 service's secret; use a new name, such as \"BUILDER_API_KEY\"")
            }
            _ => Ok(Self(name)),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct BaseUrl(pub String);

impl PartialEq for BaseUrl {
    fn eq(&self, other: &Self) -> bool {
        self.0.trim_end_matches('/') == other.0.trim_end_matches('/')
    }
}

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(r#"expected an address such as "http://127.0.0.1:9000/v1""#)?;
        if url.authority().contains('@') {
            return Err("keep credentials out of this address; use CODEX_API_KEY or `api_key_env`");
        }
        Ok(Self(url.into()))
    }
}

// Written out because `#[serde(flatten)]` buffers its input, and errors then lose their line.
impl<'de> Deserialize<'de> for AgentSettings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(AgentsTable)
    }
}

struct AgentsTable;

impl<'de> Visitor<'de> for AgentsTable {
    type Value = AgentSettings;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an [agents] table")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut table: M) -> Result<AgentSettings, M::Error> {
        let mut settings = AgentSettings::default();
        while let Some(key) = table.next_key::<Spanned<String>>()? {
            match key.get_ref().as_str() {
                "codex" => settings.codex = table.next_value()?,
                "home" => settings.home = table.next_value()?,
                "parallel" => settings.parallel = table.next_value()?,
                "model" => settings.shared.model = table.next_value()?,
                "base_url" => settings.shared.base_url = table.next_value()?,
                "timeout" => settings.shared.timeout = table.next_value()?,
                "effort" => settings.shared.effort = table.next_value()?,
                other => {
                    let role = table.next_value_seed(OtherKey(other))?;
                    settings.roles.insert(key, role);
                }
            }
        }
        Ok(settings)
    }
}

/// A role's name if it holds a table, and otherwise a mistake.
struct OtherKey<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for OtherKey<'_> {
    type Value = RoleSettings;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<RoleSettings, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for OtherKey<'_> {
    type Value = RoleSettings;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a role's table, since `{}` is none of {}", self.0, KEYS.join(", "))
    }

    fn visit_map<M: MapAccess<'de>>(self, table: M) -> Result<RoleSettings, M::Error> {
        let role = RoleSettings::deserialize(MapAccessDeserializer::new(table))?;
        if role.api_key_env.is_some() && role.base_url.is_none() {
            return Err(M::Error::custom("`api_key_env` needs a `base_url` in the same table"));
        }
        Ok(role)
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<RoleSettings, E> {
        Err(E::unknown_field(self.0, KEYS))
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<RoleSettings, E> {
        Err(E::unknown_field(self.0, KEYS))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn parse(text: &str) -> AgentSettings {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn a_role_overrides_only_what_it_names() {
        let settings = parse("model = 'a'\neffort = 'low'\n[builder]\nmodel = 'b'\ntimeout = '2h'");
        let (builder, planner) = (settings.for_role("builder"), settings.for_role("planner"));
        assert_eq!(builder.model.as_deref(), Some("b"));
        assert_eq!(builder.effort.as_deref(), Some("low"));
        assert_eq!(builder.timeout(), Duration::from_hours(2));
        assert_eq!(planner.model.as_deref(), Some("a"));
        assert_eq!(planner.timeout(), DEFAULT_TIMEOUT);
        let efforts = ["reviewer", "steward"].map(|role| parse("").for_role(role).effort.unwrap());
        assert_eq!(efforts, ["high", "medium"]);
    }

    #[test]
    fn a_mistake_names_its_line() {
        for (second_line, complaint) in [
            ("modle = 'a'", "unknown field `modle`"),
            ("paralel = 2", "unknown field `paralel`"),
            ("sandbox = false", "`sandbox` is none of"),
            ("builder.parallel = 2", "unknown field `parallel`"),
            ("api_key_env = 'KEY'", "unknown field `api_key_env`"),
            ("builder.api_key_env = 'KEY'", "needs a `base_url`"),
            ("builder.api_key_env = '../KEY'", "the name of a secret"),
            ("builder.api_key_env = 'DISCORD_TOKEN'", "use a new name"),
            ("parallel = 0", "nonzero"),
            ("timeout = '45'", "such as \"45m\""),
            ("builder.timeout = '-1m'", "such as \"45m\""),
            ("base_url = 'localhost:9000'", "such as \"http://"),
            ("base_url = 'http://me:word@localhost'", "CODEX_API_KEY"),
        ] {
            let text = format!("model = 'a'\n{second_line}\neffort = 'low'");
            let error = toml::from_str::<AgentSettings>(&text).unwrap_err().to_string();
            assert!(error.contains("line 2") && error.contains(complaint), "{error}");
        }
    }

    #[test]
    fn an_unknown_role_is_located() {
        let text = "[builder]\n[bulder]";
        let error = parse(text).check_roles(&["planner", "builder"]).unwrap_err();
        assert_eq!(&text[error.span], "bulder");
        assert!(parse("[builder]").check_roles(&["builder"]).is_ok());
    }

    #[test]
    fn paths_are_relative_to_the_config_file() {
        let settings = parse("codex = './codex'\nhome = 'h'").resolved(&PathResolver::new("/srv"));
        assert_eq!(settings.codex, Path::new("/srv/codex"));
        assert_eq!(settings.home, Some("/srv/h".into()));
        assert_eq!(parse("").resolved(&PathResolver::new("/srv")).codex, Path::new("codex"));
    }
}
