//! A host and a port, normalized so that each address has one spelling.

use std::fmt;

use hyper::Uri;
use url::{Host, Url};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Endpoint {
    pub host: Host,
    pub port: u16,
}

impl Endpoint {
    /// Accepts HTTP and HTTPS URLs, also with a prefix such as `sparse+` or `git+`.
    pub fn from_url(text: &str) -> Option<Self> {
        let (prefixed_scheme, rest) = text.split_once("://")?;
        let scheme = prefixed_scheme.rsplit('+').next()?.to_lowercase();
        let text = format!("{scheme}://{rest}");
        // In GOPROXY, a keyword such as `direct` may follow the port.
        let url = Url::parse(&text).ok().or_else(|| text.rsplit_once([',', '|'])?.0.parse().ok());
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(Self { host: url.host()?.to_owned(), port: url.port_or_known_default()? })
    }

    /// Parses the target of a proxy request.
    pub fn from_uri(uri: &Uri, default_port: u16) -> Option<Self> {
        let host = Host::parse(uri.host()?).ok()?;
        Some(Self { host, port: uri.port_u16().unwrap_or(default_port) })
    }

    /// Whether the host means loopback without a DNS lookup (RFC 6761).
    pub fn is_loopback(&self) -> bool {
        match &self.host {
            Host::Domain(name) => {
                name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
            }
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.host, self.port)
    }
}
