//! What a kind of room exports, and how it checks an export.

use std::path::Path;

use serde_json::Value;

use super::Done;
use crate::kernel::card::File;
use crate::kernel::ids::RoomName;
use crate::kernel::receipt::Receipt;
use crate::kernel::record::Entry;
use crate::tools::receipt::Bundle;
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::state_dir::StateDir;

/// One matter, read from a sound ledger.
pub struct Filed<'a> {
    pub state: &'a StateDir,
    pub key: &'a ReceiptKey,
    pub room: &'a RoomName,
    pub matter: Value,
    pub ledger: &'a [Entry],
}

pub trait Archive: Sync {
    /// Fills an empty directory, or says why there is nothing to export. Blocks.
    fn export(&self, filed: Filed, out: &Path) -> Done<()>;

    /// Holds a soundly signed receipt against the kind's rules. Gives a line for each thing
    /// that holds, or the first that does not. Blocks.
    fn verify(&self, dir: &Path, receipt: &Receipt<Value>) -> Result<Vec<String>, String>;
}

/// Stores a receipt's files, so that a card can carry them. Blocks.
pub(super) fn attachments(state: &StateDir, bundle: Bundle) -> Done<Vec<File>> {
    let keep =
        |(name, bytes): (String, Vec<u8>)| Ok(File::stored(name, state.files().keep(&bytes)?));
    bundle.into_iter().map(keep).collect()
}
