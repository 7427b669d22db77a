//! An HTTPS proxy that forwards nothing: it plays `discord.com` itself and refuses other hosts.
//!
//! With its rate limiter on, serenity always aims at `https://discord.com`.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::serve::Listener;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::NamedTempFile;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::server::TlsStream;

use super::{Shared, server};

pub(super) struct Proxy {
    pub address: SocketAddr,
    pub ca: NamedTempFile,
}

impl Proxy {
    pub fn start(runtime: &Handle, shared: &Arc<Shared>) -> Self {
        let (pem, tls) = certify().expect("a test certificate");
        let ca = NamedTempFile::with_suffix(".pem").expect("a temporary file");
        std::fs::write(ca.path(), pem).expect("a writable temporary file");

        let _entered = runtime.enter();
        let (listener, address) = server::listen();
        let tunnels = Tunnels { listener, tls, shared: shared.clone(), opening: JoinSet::new() };
        runtime.spawn(axum::serve(tunnels, server::router(shared)).into_future());
        Self { address, ca }
    }
}

/// A new authority's certificate, and an acceptor that it vouches for as `discord.com`.
fn certify() -> Result<(String, TlsAcceptor), Box<dyn std::error::Error>> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Discord stand-in test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    let key = KeyPair::generate()?;
    let leaf = CertificateParams::new(["discord.com".to_owned()])?.signed_by(&key, &authority)?;
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    #[allow(deprecated, reason = "loopback needs no post-quantum key exchange")]
    let config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![leaf.der().clone()], key.into())?;
    Ok((authority.pem(), Arc::new(config).into()))
}

type Tunnel = TlsStream<BufReader<TcpStream>>;

/// Yields each connection once it is past CONNECT and the TLS handshake.
struct Tunnels<L> {
    listener: L,
    tls: TlsAcceptor,
    shared: Arc<Shared>,
    opening: JoinSet<io::Result<Tunnel>>,
}

impl<L: Listener<Io = TcpStream>> Listener for Tunnels<L> {
    type Io = Tunnel;
    type Addr = ();

    async fn accept(&mut self) -> (Tunnel, ()) {
        loop {
            tokio::select! {
                (stream, _) = self.listener.accept() => {
                    self.opening.spawn(open(stream, self.tls.clone(), self.shared.clone()));
                }
                Some(opened) = self.opening.join_next() => {
                    if let Ok(Ok(tunnel)) = opened {
                        return (tunnel, ());
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<()> {
        Ok(())
    }
}

async fn open(stream: TcpStream, tls: TlsAcceptor, shared: Arc<Shared>) -> io::Result<Tunnel> {
    let mut stream = BufReader::new(stream);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    if !head.starts_with("CONNECT discord.com:443 ") {
        let wanted = head.lines().next().unwrap_or_default();
        shared.change(|world| world.violations.push(format!("proxy: refused {wanted}")));
        stream.write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n").await?;
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    stream.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
    tls.accept(stream).await
}
