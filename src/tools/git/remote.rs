//! The address of a repository and the name of a branch, checked before git sees them.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use crate::tools::paths::PathResolver;

const FORMS: &str = "write it as https://host/owner/name.git, git@host:owner/name.git or a path";

/// A path, or an SSH or HTTPS address. It is shown to people, so it holds no credentials.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Remote {
    address: String,
    token: Option<String>,
}

impl Remote {
    /// Resolves a local path. An SSH or HTTPS address is unchanged.
    pub fn resolved(&self, paths: &PathResolver) -> Self {
        let mut resolved = self.clone();
        if host_and_path(&self.address).is_none() {
            resolved.address = paths.resolve_path(&self.address).display().to_string();
        }
        resolved
    }

    /// Signs in with a GitHub token if this is an HTTPS address on `host`, and on no other.
    pub fn with_token(mut self, host: &str, token: &str) -> Self {
        if self.https_host().is_some_and(|own| own.eq_ignore_ascii_case(host)) {
            self.token = Some(token.to_owned());
        }
        self
    }

    /// The token, after the one host that may have it.
    pub(super) fn token(&self) -> Option<(&str, &str)> {
        self.https_host().zip(self.token.as_deref())
    }

    fn https_host(&self) -> Option<&str> {
        self.address.strip_prefix("https://")?.split('/').next()
    }
}

/// Git's rule: an address is a path unless it has a colon before any slash.
fn host_and_path(address: &str) -> Option<(&str, &str)> {
    address.split_once(':').filter(|(host, _)| !host.contains('/'))
}

/// Never repeats the address, which may hold a password.
fn problem_with(address: &str) -> Option<&'static str> {
    const CREDENTIALS: &str = "holds credentials, which belong in GITHUB_TOKEN, an SSH key or a \
                               git credential helper";
    if address.is_empty() || address.trim() != address || address.contains(char::is_control) {
        return Some("is empty or has stray white space");
    }
    if address.starts_with('-') {
        return Some("starts with a dash, which git would take for an option");
    }
    let (scheme, rest) = host_and_path(address)?;
    let Some(rest) = rest.strip_prefix("//") else {
        let before_slash = rest.split('/').next().unwrap_or(rest);
        return match rest.starts_with(':') && !scheme.contains('[') {
            true => Some("names a transport helper, which can run any program"),
            false => before_slash.contains('@').then_some(CREDENTIALS),
        };
    };
    let authority = rest.split('/').next().unwrap_or(rest);
    let user = authority.rsplit_once('@').map(|(user, _)| user);
    match scheme {
        "file" => None,
        "https" if user.is_some() || rest.contains('?') => Some(CREDENTIALS),
        "ssh" if user.is_some_and(|user| user.contains(':')) => Some(CREDENTIALS),
        "https" | "ssh" => {
            (authority.is_empty() || authority.starts_with('-')).then_some("names no host")
        }
        _ => Some("uses a protocol other than HTTPS and SSH"),
    }
}

impl TryFrom<String> for Remote {
    type Error = String;

    fn try_from(address: String) -> Result<Self, String> {
        match problem_with(&address) {
            Some(problem) => Err(format!("the repository's address {problem}; {FORMS}")),
            None => Ok(Self { address, token: None }),
        }
    }
}

impl FromStr for Remote {
    type Err = String;

    fn from_str(address: &str) -> Result<Self, String> {
        address.to_owned().try_into()
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.address)
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Remote").field(&self.address).finish()
    }
}

/// A name that git allows for a branch, such as `main` or `pact/T1`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Branch(String);

impl Branch {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn full_name(&self) -> String {
        format!("refs/heads/{}", self.0)
    }
}

impl TryFrom<String> for Branch {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        super::library::configure();
        if git2::Branch::name_is_valid(&name).unwrap_or(false) && !name.starts_with("refs/") {
            return Ok(Self(name));
        }
        Err(format!("{name:?} is not a branch name; write one such as main or release/2.0"))
    }
}

impl FromStr for Branch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.to_owned().try_into()
    }
}

impl fmt::Display for Branch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
