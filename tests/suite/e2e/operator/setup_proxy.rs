//! `setup` behind an HTTPS proxy from PactRoom's own environment.

use std::fs;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use super::{office, said};
use crate::support::github::upstream::Upstream;

/// The host is a documentation address (RFC 5737). Only the fake proxy receives the request.
const FETCH: &str = "import urllib.request
assert urllib.request.urlopen('http://198.51.100.7/package').read() == b'package'";

#[tokio::test]
#[ignore = "needs tests/run"]
async fn setup_uses_an_https_proxy_that_ssl_cert_file_trusts() {
    let (mut office, upstream) = (office().await, Upstream::empty());
    upstream.push("main", &[("fetch.py", FETCH)]);
    let repo = format!("repo = {:?}\nbranch = 'main'", upstream.path());
    office.configure(&format!("{repo}\ntests.setup = 'python3 fetch.py'"));

    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(office.path("proxy.pem"), identity.cert.pem()).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    #[expect(deprecated, reason = "loopback needs no post-quantum key exchange")]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    office.set_env("SSL_CERT_FILE", office.path("proxy.pem").display());
    office.set_env("HTTP_PROXY", format!("https://{}", listener.local_addr().unwrap()));
    office.set_env("NO_PROXY", "127.0.0.1");
    let proxy = tokio::spawn(async move {
        let stream = TlsAcceptor::from(Arc::new(config)).accept(listener.accept().await?.0).await?;
        let (mut stream, mut request_line) = (BufReader::new(stream), String::new());
        stream.read_line(&mut request_line).await?;
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\npackage").await?;
        stream.flush().await.map(|()| (request_line, stream))
    });

    said(&office.run(&["doctor"]).await, 0);

    assert_eq!(proxy.await.unwrap().unwrap().0, "GET http://198.51.100.7/package HTTP/1.1\r\n");
}
