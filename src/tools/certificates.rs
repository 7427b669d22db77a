//! The authorities that the operator trusts beside the public ones.

use reqwest::{Certificate, ClientBuilder};

/// Adds those in `SSL_CERT_FILE`, for an inspecting proxy or a company's own server.
pub fn trust_the_operators(client: ClientBuilder) -> Result<ClientBuilder, String> {
    let Some(file) = std::env::var_os("SSL_CERT_FILE") else { return Ok(client) };
    let unusable = |error: &dyn std::fmt::Display| format!("SSL_CERT_FILE: {error}");
    let pem = std::fs::read(file).map_err(|error| unusable(&error))?;
    let certificates = Certificate::from_pem_bundle(&pem).map_err(|error| unusable(&error))?;
    Ok(certificates.into_iter().fold(client, ClientBuilder::add_root_certificate))
}
