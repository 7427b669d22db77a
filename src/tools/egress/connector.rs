//! Opens the outgoing connections that the policy allows.

use std::collections::BTreeSet;
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::select_ok;
use hyper_util::client::proxy::matcher::Intercept;
use tokio::net::{TcpStream, lookup_host};
use url::Host;

use super::address::{is_host_address, list_host_networks};
use super::endpoint::Endpoint;
use super::policy::Policy;

/// The delay between attempts on successive addresses of one name (RFC 8305).
const ATTEMPT_DELAY: Duration = Duration::from_millis(250);
const MAX_ATTEMPT_COUNT: usize = 16;
/// Bounds each set of remembered endpoints.
const MAX_ENDPOINT_COUNT: usize = 64;

#[derive(Debug)]
pub(super) struct Connector {
    pub policy: Policy,
    /// Set once a connection that the policy allows has failed.
    pub has_failed: AtomicBool,
    denied_endpoints: Mutex<BTreeSet<Endpoint>>,
    /// Left to the upstream proxy, so that a host without DNS waits for each lookup only once.
    unresolvable_endpoints: Mutex<BTreeSet<Endpoint>>,
}

pub(super) enum Route {
    /// The addresses that were checked. Resolving the name again would allow DNS rebinding.
    Direct(Vec<SocketAddr>),
    Upstream(Box<Intercept>),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum RouteError {
    #[error("{0} is on PactRoom's host, and is not a configured registry")]
    Denied(Endpoint),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Connector {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            has_failed: AtomicBool::new(false),
            denied_endpoints: Mutex::default(),
            unresolvable_endpoints: Mutex::default(),
        }
    }

    pub fn list_denied_endpoints(&self) -> Vec<Endpoint> {
        lock_set(&self.denied_endpoints).iter().cloned().collect()
    }

    pub async fn select_route(
        &self,
        scheme: &str,
        endpoint: &Endpoint,
    ) -> Result<Route, RouteError> {
        let is_configured = self.policy.configured_endpoints.contains(endpoint);
        let deny = || {
            insert_bounded(&self.denied_endpoints, endpoint);
            Err(RouteError::Denied(endpoint.clone()))
        };
        if endpoint.is_loopback() && !is_configured {
            return deny();
        }
        let upstream = self.policy.get_upstream_proxy(scheme, endpoint);
        let upstream = upstream.map(|proxy| Route::Upstream(proxy.into()));
        let skips_lookup =
            is_configured || lock_set(&self.unresolvable_endpoints).contains(endpoint);
        let upstream = match upstream {
            Some(route) if skips_lookup => return Ok(route),
            upstream => upstream,
        };
        let addresses = match resolve_endpoint(endpoint).await {
            Ok(addresses) => addresses,
            Err(error) => {
                insert_bounded(&self.unresolvable_endpoints, endpoint);
                return upstream.ok_or(error.into());
            }
        };
        let host_networks = list_host_networks()?;
        let is_on_host = |address: &SocketAddr| is_host_address(address.ip(), &host_networks);
        if !is_configured && addresses.iter().any(is_on_host) {
            return deny();
        }
        Ok(upstream.unwrap_or(Route::Direct(addresses)))
    }
}

fn lock_set(set: &Mutex<BTreeSet<Endpoint>>) -> MutexGuard<'_, BTreeSet<Endpoint>> {
    set.lock().unwrap_or_else(PoisonError::into_inner)
}

fn insert_bounded(set: &Mutex<BTreeSet<Endpoint>>, endpoint: &Endpoint) {
    let mut set = lock_set(set);
    if set.len() < MAX_ENDPOINT_COUNT {
        set.insert(endpoint.clone());
    }
}

pub(super) async fn resolve_endpoint(endpoint: &Endpoint) -> io::Result<Vec<SocketAddr>> {
    let port = endpoint.port;
    Ok(match &endpoint.host {
        Host::Domain(_) if endpoint.is_loopback() => {
            lookup_host(("localhost", port)).await?.collect()
        }
        Host::Domain(name) => lookup_host((name.as_str(), port)).await?.collect(),
        Host::Ipv4(address) => vec![(*address, port).into()],
        Host::Ipv6(address) => vec![(*address, port).into()],
    })
}

/// Returns the first connection that succeeds.
pub(super) async fn connect_to_any(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    if addresses.is_empty() {
        return Err(io::ErrorKind::AddrNotAvailable.into());
    }
    let attempts =
        addresses.into_iter().take(MAX_ATTEMPT_COUNT).zip(0..).map(|(address, index)| {
            Box::pin(async move {
                if index > 0 {
                    tokio::time::sleep(ATTEMPT_DELAY * index).await;
                }
                TcpStream::connect(address).await
            })
        });
    let (stream, _) = select_ok(attempts.collect::<Vec<_>>()).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::toolchains::Variables;

    /// Selects routes only: no connection is opened.
    #[tokio::test]
    async fn interface_addresses_are_denied_and_a_remote_address_is_routed_directly() {
        let connector =
            Connector::new(Policy::new(&Variables::new(), &Variables::new(), &[]).unwrap());
        let select_route = async |address: SocketAddr| {
            let endpoint = Endpoint::from_url(&format!("http://{address}")).unwrap();
            connector.select_route("http", &endpoint).await
        };
        for interface in if_addrs::get_if_addrs().unwrap() {
            let route = select_route((interface.ip(), 80).into()).await;
            assert!(matches!(route, Err(RouteError::Denied(_))), "{interface:?}");
        }
        let remote = "198.51.100.7:80".parse().unwrap();
        let route = select_route(remote).await;
        assert!(matches!(route, Ok(Route::Direct(addresses)) if addresses == [remote]));
    }
}
