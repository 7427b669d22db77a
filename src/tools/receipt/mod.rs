//! Signs a receipt together with the files that it names, and checks such a directory.

pub mod source;

use std::path::{Component, Path};
use std::{fs, io};

use serde::Serialize;
use serde_json::Value;
use ssh_key::{HashAlg, PublicKey, SshSig};

use super::receipt_key::{NAMESPACE, ReceiptKey};
use crate::kernel::ids::{MatterId, RoomName};
use crate::kernel::receipt::{LedgerEnd, Predicate, Receipt, Subject, require};
use crate::kernel::record::Entry;

pub const RECEIPT: &str = "receipt.json";
pub const SIGNATURE: &str = "receipt.json.sig";
const LARGEST_FILE: u64 = 512 << 20;

/// Files by their paths in an export.
pub type Bundle = Vec<(String, Vec<u8>)>;

pub struct Draft<'a, R> {
    pub kind: &'a str,
    pub room: &'a RoomName,
    pub matter: &'a MatterId,
    /// Up to the entry that the receipt is for.
    pub ledger: &'a [Entry],
    pub files: Bundle,
    /// What the export holds beside `files`, and the kind checks for itself.
    pub other_subjects: Vec<Subject>,
    pub record: R,
}

impl<R: Serialize> Draft<'_, R> {
    /// The receipt, its signature and the files. The same draft always gives the same bytes.
    pub fn signed(self, key: &ReceiptKey) -> Bundle {
        let Self { kind, room, matter, ledger, files, other_subjects: mut subject, record } = self;
        subject.extend(files.iter().map(|(name, bytes)| Subject::file(name, bytes)));
        let (room, matter, ledger) = (room.clone(), matter.clone(), LedgerEnd::of(ledger));
        let predicate =
            Predicate { rehearsal: key.is_for_rehearsal(), room, matter, ledger, record };
        let receipt = serde_json::to_string_pretty(&Receipt::new(kind, subject, predicate));
        let receipt = (receipt.expect("our types have string keys") + "\n").into_bytes();
        let signature = key.sign(&receipt).into_bytes();
        [vec![(RECEIPT.into(), receipt), (SIGNATURE.into(), signature)], files].concat()
    }
}

pub fn write(bundle: &Bundle, dir: &Path) -> io::Result<()> {
    bundle.iter().try_for_each(|(name, bytes)| {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().unwrap_or(dir))?;
        fs::write(path, bytes)
    })
}

/// A receipt whose signature and files are sound. What it says is still to be checked.
pub struct Opened {
    pub receipt: Receipt<Value>,
    pub key: PublicKey,
}

impl Opened {
    /// Checks the signature on the stored bytes before it parses any of them.
    pub fn from(dir: &Path) -> Result<Self, String> {
        let (bytes, armoured) = (read(dir, RECEIPT)?, read(dir, SIGNATURE)?);
        let signature =
            SshSig::from_pem(armoured).map_err(|_| format!("{SIGNATURE} is damaged"))?;
        let key = PublicKey::from(signature.public_key().clone());
        let verified = key.verify(NAMESPACE, &bytes, &signature);
        verified.map_err(|_| format!("{RECEIPT} is not what was signed"))?;

        let receipt: Receipt<Value> =
            serde_json::from_slice(&bytes).map_err(|error| format!("{RECEIPT}: {error}"))?;
        for subject in receipt.subject.iter().filter(|one| one.digest.contains_key("sha256")) {
            let found = Subject::file(&subject.name, &read(dir, &subject.name)?);
            require(found == *subject, &format!("{} has changed", subject.name))?;
        }
        Ok(Self { receipt, key })
    }

    pub fn fingerprint(&self) -> String {
        self.key.fingerprint(HashAlg::Sha256).to_string()
    }

    /// Whether `trusted` holds the signing key, as a public key or as its fingerprint.
    pub fn is_signed_by(&self, trusted: &str) -> bool {
        let own = self.key.to_string();
        let own = [own.split(' ').nth(1).unwrap_or(&own), &self.fingerprint()];
        let lines = trusted.lines().filter(|line| !line.trim_start().starts_with('#'));
        lines.flat_map(str::split_whitespace).any(|word| own.contains(&word))
    }
}

/// A receipt comes from outside, so its names lead nowhere but to plain files in its directory.
pub fn read(dir: &Path, name: &str) -> Result<Vec<u8>, String> {
    let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let has_link = || {
        Path::new(name).ancestors().skip(1).any(|up| !up.is_empty() && dir.join(up).is_symlink())
    };
    require(is_inside && !has_link(), &format!("{name} lies outside the directory"))?;
    let about = dir.join(name).symlink_metadata().map_err(|_| format!("{name} is missing"))?;
    require(about.is_file(), &format!("{name} is no plain file of ours"))?;
    require(
        about.len() <= LARGEST_FILE,
        &format!("{name} is larger than {} MiB", LARGEST_FILE >> 20),
    )?;
    fs::read(dir.join(name)).map_err(|error| format!("{name} cannot be read: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_out_through_a_linked_directory() {
        let [export, elsewhere] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        write(&vec![("inner/file".into(), b"kept".into())], elsewhere.path()).unwrap();
        std::os::unix::fs::symlink(elsewhere.path(), export.path().join("link")).unwrap();
        assert_eq!(read(elsewhere.path(), "inner/file").unwrap(), b"kept");
        assert!(read(export.path(), "link/inner/file").unwrap_err().contains("lies outside"));
    }
}
