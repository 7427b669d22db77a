//! Network access for `setup`, which runs in a network namespace with only a loopback interface.
//!
//! PactRoom listens inside that namespace, with an HTTP proxy that denies the host's addresses,
//! and with a port forward for each registry that the operator configured on the host's loopback.

mod address;
mod connector;
mod endpoint;
mod namespace;
mod policy;
mod proxy;
mod upstream;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::select_all;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use url::Host;

use self::connector::{Connector, connect_to_any, resolve_endpoint};
use self::endpoint::Endpoint;
pub use self::namespace::StartupBarrier;
use self::policy::Policy;
pub use self::policy::{InvalidProxyError, split_command};
use super::environment::{self, PROXY_EXCLUSIONS};
use super::toolchains::Variables;
use crate::kernel::text::some_of;

/// Above Linux's default range of ephemeral ports.
const FIRST_PROXY_PORT: u16 = 61080;
/// Each takes two of PactRoom's file descriptors. Further connections wait in the listen backlog.
const MAX_CONNECTION_COUNT: usize = 128;
/// Lowercase fragments of what a program prints when it bypasses the proxy.
const DIRECT_CONNECTION_ERRORS: [&str; 8] = [
    "127.0.0.1",
    "localhost",
    "could not resolve",
    "eai_again",
    "enetunreach",
    "name resolution",
    "network is unreachable",
    "unknownhost",
];

#[derive(Debug)]
pub struct Egress {
    connector: Arc<Connector>,
    proxy_port: u16,
    /// The host's endpoint for each forwarded address in the namespace.
    port_forwards: BTreeMap<SocketAddr, Endpoint>,
}

impl Egress {
    /// Every argument must come from the operator, and none from a project's files.
    pub fn new(
        host_variables: &Variables,
        room_variables: &Variables,
        setup_commands: &[String],
    ) -> Result<Self, InvalidProxyError> {
        let policy = Policy::new(host_variables, room_variables, setup_commands)?;
        // Wildcard addresses can be bound before bubblewrap has configured the interface.
        let to_forward = |endpoint: &Endpoint| match endpoint.host {
            Host::Ipv6(_) => ((Ipv6Addr::UNSPECIFIED, endpoint.port).into(), endpoint.clone()),
            _ => ((Ipv4Addr::UNSPECIFIED, endpoint.port).into(), endpoint.clone()),
        };
        let on_loopback = policy.configured_endpoints.iter().filter(|it| it.is_loopback());
        let port_forwards: BTreeMap<SocketAddr, _> = on_loopback.map(to_forward).collect();
        let mut proxy_port = FIRST_PROXY_PORT;
        while port_forwards.keys().any(|address| address.port() == proxy_port) {
            proxy_port += 1;
        }
        Ok(Self { connector: Connector::new(policy).into(), proxy_port, port_forwards })
    }

    /// Replaces the operator's proxy settings in a sandbox's environment with this proxy's.
    pub fn set_proxy_variables(&self, variables: &mut Variables) {
        variables.retain(|name, _| {
            !environment::is_proxy_variable(name)
                && !PROXY_EXCLUSIONS.contains(&name.to_uppercase().as_str())
        });
        let port = self.proxy_port;
        let names =
            "http_proxy HTTP_PROXY https_proxy HTTPS_PROXY YARN_HTTP_PROXY YARN_HTTPS_PROXY";
        let url = format!("http://127.0.0.1:{port}");
        variables.extend(names.split(' ').map(|name| (name.into(), url.clone())));
        for name in ["no_proxy", "NO_PROXY"] {
            variables.insert(name.into(), "localhost,127.0.0.1,::1".into());
        }
        // Node's own HTTP clients, Java and Maven ignore the standard variables by default.
        variables.insert("NODE_USE_ENV_PROXY".into(), "1".into());
        variables.entry("JAVA_TOOL_OPTIONS".into()).or_default().push_str(&format!(
            " -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={port} \
             -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={port} \
             -Daether.connector.http.useSystemProperties=true"
        ));
    }

    /// Serves one sandbox. Dropping the future closes every connection.
    pub async fn serve_sandbox(&self, barrier: StartupBarrier) -> io::Result<Infallible> {
        let namespace = barrier.open_namespace().await?;
        let proxy_address = (Ipv4Addr::UNSPECIFIED, self.proxy_port).into();
        let mut listeners =
            vec![(namespace::bind_listener(&namespace, proxy_address).await?, None)];
        for (address, endpoint) in &self.port_forwards {
            listeners.push((namespace::bind_listener(&namespace, *address).await?, Some(endpoint)));
        }
        drop(barrier);

        let mut connections = JoinSet::new();
        loop {
            if connections.len() >= MAX_CONNECTION_COUNT {
                connections.join_next().await;
            }
            let mut accepts = Vec::new();
            for (listener, _) in &listeners {
                accepts.push(Box::pin(listener.accept()));
            }
            let (accepted, index, _) = select_all(accepts).await;
            let (client, _) = accepted?;
            client.set_nodelay(true).ok();
            match listeners[index].1 {
                Some(endpoint) => connections.spawn(forward_connection(
                    client,
                    endpoint.clone(),
                    self.connector.clone(),
                )),
                None => connections.spawn(proxy::serve_connection(client, self.connector.clone())),
            };
        }
    }

    pub fn has_failed_connection(&self) -> bool {
        self.connector.has_failed.load(Ordering::Relaxed)
    }

    /// The next step for a failed command with this `output`, if the isolation may be the cause.
    pub fn explain_failure(&self, output: &str) -> Option<String> {
        let denied = self.connector.list_denied_endpoints();
        let output = output.to_lowercase();
        let cause = if !denied.is_empty() {
            format!("PactRoom denied access to {}, on its own host.", some_of(&denied, 3))
        } else if DIRECT_CONNECTION_ERRORS.iter().any(|error| output.contains(error)) {
            "`setup` connects only through $HTTPS_PROXY, and not to PactRoom's host.".into()
        } else {
            return None;
        };
        Some(format!(
            "{cause} To use a registry there, the operator must set its URL in `tests.env`, for \
             example as PIP_INDEX_URL or NPM_CONFIG_REGISTRY."
        ))
    }
}

async fn forward_connection(
    mut client: TcpStream,
    endpoint: Endpoint,
    connector: Arc<Connector>,
) -> io::Result<()> {
    let connected = async { connect_to_any(resolve_endpoint(&endpoint).await?).await }.await;
    connector.has_failed.fetch_or(connected.is_err(), Ordering::Relaxed);
    tokio::io::copy_bidirectional(&mut client, &mut connected?).await.map(drop)
}
