//! The HMAC that shows a row was written by whoever holds the receipt key.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

#[derive(Clone)]
pub struct Sealer(Hmac<Sha256>);

impl Sealer {
    /// Derives the sealing key, so that the receipt key itself only ever signs.
    pub fn derived_from(receipt_secret: &[u8]) -> Self {
        let keyed = |key: &[u8]| Hmac::new_from_slice(key).expect("HMAC takes any key length");
        let derived = keyed(receipt_secret).chain_update("pactroom ledger seal 1").finalize();
        Self(keyed(&derived.into_bytes()))
    }

    pub(super) fn seal(&self, fields: &[&str]) -> String {
        hex::encode(self.compute_mac(fields))
    }

    pub(super) fn compute_mac(&self, fields: &[&str]) -> [u8; 32] {
        let mut mac = self.0.clone();
        for field in fields {
            mac.update(&(field.len() as u64).to_be_bytes());
            mac.update(field.as_bytes());
        }
        mac.finalize().into_bytes().into()
    }
}
