//! What the operator's settings allow `setup` to reach, and through which upstream proxy.

use std::collections::BTreeSet;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use url::Url;

use super::endpoint::Endpoint;
use crate::kernel::secrets::find_urls;
use crate::tools::environment::{self, INSTALLER_PROXY, PROXY_EXCLUSIONS};
use crate::tools::toolchains::Variables;

#[derive(Debug, thiserror::Error)]
#[error(
    "The proxy for `setup` is not an http, https or socks URL. Correct HTTP_PROXY, HTTPS_PROXY or \
     ALL_PROXY in PactRoom's environment, or the proxy variable in `tests.env`."
)]
pub struct InvalidProxyError;

#[derive(Debug)]
pub(super) struct Policy {
    /// Reachable even if they are on the host.
    pub configured_endpoints: BTreeSet<Endpoint>,
    upstream_proxies: Matcher,
}

impl Policy {
    /// Every argument must come from the operator. `room_variables` override `host_variables`.
    pub fn new(
        host_variables: &Variables,
        room_variables: &Variables,
        setup_commands: &[String],
    ) -> Result<Self, InvalidProxyError> {
        let mut variables = host_variables.clone();
        variables.extend(room_variables.clone());
        variables.retain(|name, _| environment::is_registry_variable(name));
        let words = setup_commands.iter().flat_map(|command| split_command(command));
        let texts: Vec<_> = variables.into_values().chain(words).collect();
        let urls = texts.iter().flat_map(|text| find_urls(text));

        let get_variable = |name: &str| {
            // In reverse order a lowercase name comes first, and takes precedence as in curl.
            let mut candidates = room_variables.iter().rev().chain(host_variables.iter().rev());
            let (_, value) = candidates.find(|(other, _)| other.eq_ignore_ascii_case(name))?;
            Some(value.trim()).filter(|value| !value.is_empty())
        };
        let get_proxy_url = |name: &str| {
            let mut names = [name, "ALL_PROXY"].into_iter().chain(INSTALLER_PROXY.iter().copied());
            let Some(value) = names.find_map(get_variable) else { return Ok(String::new()) };
            let url = Url::parse(&environment::to_proxy_url(value));
            url.map(String::from).map_err(|_| InvalidProxyError)
        };
        let exclusions = PROXY_EXCLUSIONS.iter().find_map(|name| get_variable(name));
        let upstream_proxies = Matcher::builder()
            .http(get_proxy_url("HTTP_PROXY")?)
            .https(get_proxy_url("HTTPS_PROXY")?)
            .no(exclusions.unwrap_or_default())
            .build_strict()
            .map_err(|_| InvalidProxyError)?;
        let configured_endpoints = urls.filter_map(Endpoint::from_url).collect();
        Ok(Self { configured_endpoints, upstream_proxies })
    }

    /// The operator's proxy for a request with `scheme`, unless `NO_PROXY` excludes `endpoint`.
    pub fn get_upstream_proxy(&self, scheme: &str, endpoint: &Endpoint) -> Option<Intercept> {
        let uri = format!("{scheme}://{endpoint}").parse().ok()?;
        self.upstream_proxies.intercept(&uri).filter(|_| !endpoint.is_loopback())
    }
}

/// The words of a shell command, without quotes and trailing operators.
pub fn split_command(command: &str) -> Vec<String> {
    let words = shlex::split(command).unwrap_or_else(|| vec![command.into()]);
    words.iter().map(|word| word.trim_end_matches([';', '&', '|', ')']).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn to_variables(pairs: &[(&str, &str)]) -> Variables {
        pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
    }

    #[test]
    fn only_registry_variables_and_setup_commands_configure_endpoints() {
        let host = [("PIP_INDEX_URL", "http://localhost:1"), ("GOPROXY", "http://[::1]:2,direct")];
        let room = [
            ("PIP_INDEX_URL", "https://token@localhost/simple"),
            ("CARGO_REGISTRIES_SHOP_INDEX", "sparse+http://127.1:3/"),
            ("HTTPS_PROXY", "http://localhost:4"),
            ("API_URL", "http://localhost:5"),
        ];
        let commands = ["npm ci --registry='http://Mirror:6'; true".into()];
        let policy = Policy::new(&to_variables(&host), &to_variables(&room), &commands).unwrap();
        let endpoints: Vec<_> =
            policy.configured_endpoints.iter().map(|it| it.to_string()).collect();
        assert_eq!(endpoints, ["localhost:443", "mirror:6", "127.0.0.1:3", "[::1]:2"]);
    }

    #[test]
    fn upstream_proxy_follows_the_scheme_overrides_and_exclusions() {
        let host = [("https_proxy", "host:1"), ("ALL_PROXY", "all:2"), ("NO_PROXY", ".internal")];
        let room = [("HTTPS_PROXY", "room:3")];
        let policy = Policy::new(&to_variables(&host), &to_variables(&room), &[]).unwrap();
        for (scheme, host, expected) in [
            ("https", "example.com", Some("http://room:3/")),
            ("http", "example.com", Some("http://all:2/")),
            ("https", "registry.internal", None),
            ("http", "localhost", None),
        ] {
            let endpoint = Endpoint::from_url(&format!("{scheme}://{host}")).unwrap();
            let proxy = policy.get_upstream_proxy(scheme, &endpoint);
            assert_eq!(proxy.map(|proxy| proxy.uri().to_string()).as_deref(), expected);
        }
        let invalid = to_variables(&[("HTTPS_PROXY", "ftp://proxy")]);
        assert!(Policy::new(&invalid, &Variables::new(), &[]).is_err());
    }
}
