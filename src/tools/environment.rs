//! Classifies the environment variables that configure installers, and registers the credentials
//! in their values for redaction. Names are compared in either letter case.

use super::toolchains::{Variables, host_variables};
use crate::kernel::secrets::{Secrets, resembles_token};

/// The host's variables that `setup` inherits, apart from the proxy variables.
const INHERITED: &[&str] = &[
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GOPROXY",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "NPM_CONFIG_REGISTRY",
    "PIP_CERT",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_INDEX_URL",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "UV_DEFAULT_INDEX",
];
const STANDARD_PROXY: &[&str] = &["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
/// Each names the proxy of one installer.
pub const INSTALLER_PROXY: &[&str] = &[
    "NPM_CONFIG_HTTPS_PROXY",
    "NPM_CONFIG_PROXY",
    "PIP_PROXY",
    "CARGO_HTTP_PROXY",
    "YARN_HTTPS_PROXY",
    "YARN_HTTP_PROXY",
];
pub const PROXY_EXCLUSIONS: &[&str] = &["NO_PROXY", "NPM_CONFIG_NOPROXY"];
const REGISTRY_NAME_PARTS: &[&str] =
    &["FIND_LINKS", "GOPROXY", "INDEX", "MIRROR", "REGISTRIES", "REGISTRY", "REPOSITORY"];
const SECRET_NAME_SUFFIXES: &[&str] =
    &["AUTH", "AUTH_IDENT", "CREDENTIALS", "KEY", "PASS", "PASSWORD", "SECRET", "TOKEN"];
const INSTALLER_NAME_PREFIXES: &[&str] =
    &["BUN", "CARGO_", "COMPOSER_", "NODE_AUTH", "NPM_", "PIP_", "POETRY_", "UV_", "YARN_"];

/// The host's registry, certificate and proxy variables.
pub fn get_host_network_variables() -> Variables {
    let mut variables = host_variables();
    variables.retain(|name, _| {
        let name = &*name.to_uppercase();
        name == "NO_PROXY" || INHERITED.contains(&name) || STANDARD_PROXY.contains(&name)
    });
    variables
}

pub fn is_proxy_variable(name: &str) -> bool {
    [STANDARD_PROXY, INSTALLER_PROXY].concat().contains(&name.to_uppercase().as_str())
}

pub fn is_registry_variable(name: &str) -> bool {
    REGISTRY_NAME_PARTS.iter().any(|part| name.to_uppercase().contains(part))
}

/// Adds the default scheme, which a proxy variable may omit.
pub fn to_proxy_url(value: &str) -> String {
    if value.contains("://") { value.into() } else { format!("http://{value}") }
}

pub fn register_credentials(variables: &Variables, secrets: &Secrets) {
    for (name, value) in variables {
        let name = name.to_uppercase();
        if is_proxy_variable(&name) {
            secrets.add_url_credentials(&to_proxy_url(value));
        } else if is_registry_variable(&name) {
            secrets.add_url_credentials(value);
        } else {
            secrets.add_heuristic_url_credentials(value);
        }
        if SECRET_NAME_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) {
            if INSTALLER_NAME_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                secrets.add(value);
            } else if resembles_token(value) {
                // It may be a test fixture that the project's files also contain.
                secrets.add_heuristic(value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_recognized_by_variable_name_and_value() {
        for (name, value, expected) in [
            ("https_proxy", "ada:canary-password@proxy:3128", "ada:[redacted]@proxy:3128"),
            ("npm_config__authToken", "canary-token", "[redacted]"),
            ("UV_INDEX_SHOP_PASSWORD", "canary-password", "[redacted]"),
            ("SHOP_API_KEY", "canary-0123456789", "[redacted]"),
            ("DATABASE_PASSWORD", "password", "password"),
            ("CONTACT", "operations@example.com", "operations@example.com"),
        ] {
            let secrets = Secrets::default();
            register_credentials(&[(name.into(), value.into())].into(), &secrets);
            assert_eq!(secrets.redact(value), expected);
        }
    }

    #[test]
    fn password_of_a_test_fixture_is_redacted_only_inside_its_url() {
        let (secrets, url) = (Secrets::default(), "http://admin:password@localhost/api");
        register_credentials(&[("API_URL".into(), url.into())].into(), &secrets);
        assert_eq!(secrets.redact(url), "http://[redacted]/api");
        assert_eq!(secrets.redact("reset the password"), "reset the password");
        assert!(!secrets.appear_in(url.as_bytes()));
    }
}
