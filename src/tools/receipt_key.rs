//! The Ed25519 key that seals the ledger and signs receipts. It lies outside the database.

use std::io::Write;
use std::path::PathBuf;

use ssh_key::getrandom::SysRng;
use ssh_key::rand_core::UnwrapErr;
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey};
use tempfile::NamedTempFile;

use super::state_dir::StateDir;

/// What `ssh-keygen -Y` takes as `-n`.
pub const NAMESPACE: &str = "pactroom";
/// The comment of a demo's key. Whatever such a key signs says that it is a rehearsal.
const REHEARSAL: &str = "pactroom-rehearsal";

#[derive(Clone)]
pub struct ReceiptKey {
    key: PrivateKey,
    secret: [u8; 32],
}

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot use the receipt key {path}: {source}. The database beside it is sealed with that key, \
     so put the file back from a backup"
)]
pub struct KeyError {
    path: PathBuf,
    source: ssh_key::Error,
}

impl KeyError {
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        if let ssh_key::Error::Io(kind) = self.source { Some(kind) } else { None }
    }
}

impl ReceiptKey {
    pub fn of(state: &StateDir) -> Result<Self, KeyError> {
        Self::read_or_make(state, "pactroom")
    }

    pub fn for_rehearsal(state: &StateDir) -> Result<Self, KeyError> {
        Self::read_or_make(state, REHEARSAL)
    }

    pub fn secret(&self) -> &[u8] {
        &self.secret
    }

    pub fn is_for_rehearsal(&self) -> bool {
        self.key.comment().as_bytes() == REHEARSAL.as_bytes()
    }

    /// One line, as in `authorized_keys`.
    pub fn public(&self) -> String {
        self.key.public_key().to_string()
    }

    /// A detached signature, as `ssh-keygen -Y sign` writes it.
    pub fn sign(&self, bytes: &[u8]) -> String {
        let signature = self.key.sign(NAMESPACE, HashAlg::Sha512, bytes);
        signature
            .and_then(|signature| signature.to_pem(LineEnding::LF))
            .expect("Ed25519 signs any bytes")
    }

    /// A new key is made only where there is no database yet for it to disown.
    fn read_or_make(state: &StateDir, comment: &str) -> Result<Self, KeyError> {
        let path = state.receipt_key();
        let is_new = !path.exists() && !state.database().exists();
        let key = if is_new { make(state, comment) } else { PrivateKey::read_openssh_file(&path) };
        let read = key.and_then(|key| {
            let pair = key.key_data().ed25519().ok_or(ssh_key::Error::AlgorithmUnknown)?;
            Ok(Self { secret: pair.private.to_bytes(), key })
        });
        read.map_err(|source| KeyError { path, source })
    }
}

fn make(state: &StateDir, comment: &str) -> ssh_key::Result<PrivateKey> {
    let mut key = PrivateKey::random(&mut UnwrapErr(SysRng), Algorithm::Ed25519)?;
    key.set_comment(comment);
    let mut draft = NamedTempFile::new_in(state.path())?;
    draft.write_all(key.to_openssh(LineEnding::LF)?.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(state.receipt_key()).map_err(|failed| failed.error)?;
    Ok(key)
}
