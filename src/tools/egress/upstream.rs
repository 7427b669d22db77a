//! Connects through the operator's own HTTP, HTTPS or SOCKS proxy.

use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use hyper::Uri;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use tower_service::Service;

use super::connector::{connect_to_any, resolve_endpoint};
use super::endpoint::Endpoint;

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(super) fn is_http_proxy(proxy: &Intercept) -> bool {
    matches!(proxy.uri().scheme_str(), Some("http" | "https"))
}

/// Opens a connection to the proxy itself.
pub(super) async fn connect_to_proxy(proxy_uri: Uri) -> io::Result<Box<dyn Stream>> {
    let (default_port, uses_tls) = match proxy_uri.scheme_str() {
        Some("http") => (80, false),
        Some("https") => (443, true),
        _ => (1080, false),
    };
    let endpoint = Endpoint::from_uri(&proxy_uri, default_port);
    let endpoint = endpoint.ok_or_else(|| io::Error::other("the proxy URL has no valid host"))?;
    let stream = connect_to_any(resolve_endpoint(&endpoint).await?).await?;
    if !uses_tls {
        return Ok(Box::new(stream));
    }
    let host = endpoint.host.to_string().replace(['[', ']'], "");
    let server_name = ServerName::try_from(host).map_err(io::Error::other)?;
    Ok(Box::new(get_tls_connector().await?.connect(server_name, stream).await?))
}

/// Opens a tunnel to `endpoint` through `proxy`.
pub(super) async fn open_tunnel(
    proxy: &Intercept,
    endpoint: &Endpoint,
) -> io::Result<Box<dyn Stream>> {
    let target: Uri = endpoint.to_string().parse().map_err(io::Error::other)?;
    let proxy_uri = proxy.uri().clone();
    let stream = match proxy.uri().scheme_str() {
        Some(scheme @ ("socks4" | "socks4a")) => {
            let mut socks = SocksV4::new(proxy_uri, ProxyConnector).local_dns(scheme == "socks4");
            socks.call(target).await.map_err(io::Error::other)?
        }
        Some("socks5" | "socks5h") => {
            let mut socks = SocksV5::new(proxy_uri, ProxyConnector);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.into(), password.into());
            }
            socks.call(target).await.map_err(io::Error::other)?
        }
        _ => {
            let mut tunnel = Tunnel::new(proxy_uri, ProxyConnector);
            if let Some(authorization) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(authorization.clone());
            }
            tunnel.call(target).await.map_err(io::Error::other)?
        }
    };
    Ok(stream.into_inner())
}

/// Trusts `SSL_CERT_FILE` and `SSL_CERT_DIR`, or else the system's certificate store.
async fn get_tls_connector() -> io::Result<&'static TlsConnector> {
    static CONNECTOR: OnceCell<TlsConnector> = OnceCell::const_new();
    Ok(CONNECTOR.get_or_try_init(|| tokio::task::spawn_blocking(create_tls_connector)).await?)
}

fn create_tls_connector() -> TlsConnector {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[expect(deprecated, reason = "it selects ring, the one provider that reqwest links")]
    let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    Arc::new(config).into()
}

/// Adapts [`connect_to_proxy`] to the interface of hyper's tunnel types.
struct ProxyConnector;

impl Service<Uri> for ProxyConnector {
    type Response = TokioIo<Box<dyn Stream>>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, proxy_uri: Uri) -> Self::Future {
        Box::pin(async { connect_to_proxy(proxy_uri).await.map(TokioIo::new) })
    }
}
