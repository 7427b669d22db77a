//! HTTPS in front of the stand-in, with a certificate that no public authority vouches for.

use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use super::GitHub;

impl GitHub {
    /// Gives a second `api_url`, and the certificate to trust for it.
    pub async fn behind_tls(&self) -> (String, String) {
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        #[allow(deprecated, reason = "loopback needs no post-quantum key exchange")]
        let config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()));
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![own.cert.der().clone()], key.into()).unwrap();
        let tls = TlsAcceptor::from(Arc::new(config));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let api_url = format!("https://{}/api/v3", listener.local_addr().unwrap());
        let plain = self.api_url.split('/').nth(2).unwrap().to_owned();
        tokio::spawn(async move {
            while let Ok((outer, _)) = listener.accept().await {
                let (outer, inner) = (tls.accept(outer), TcpStream::connect(plain.clone()));
                tokio::spawn(async {
                    tokio::io::copy_bidirectional(&mut outer.await?, &mut inner.await?).await
                });
            }
        });
        (api_url, own.cert.pem())
    }
}
