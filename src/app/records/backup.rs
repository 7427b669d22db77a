//! A backup is one tar file: the database, the key, repositories and attachments, and last a
//! manifest, which shows that the file is whole.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use super::Records;
use crate::app::AppError;
use crate::kernel::ids::RoomName;
use crate::store::{self, Sealer, Store};
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::state_dir::StateDir;

const MANIFEST: &str = "backup.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    made: Timestamp,
}

/// Writes a new file that only its owner can read, and gives its size.
pub async fn backup(records: &Records, file: &Path) -> Result<u64, AppError> {
    let file = std::path::absolute(file)?;
    if file.symlink_metadata().is_ok() {
        return Err(AppError::Failed(format!("{} exists; name a new file", file.display())));
    }
    let beside = file.parent().unwrap_or(&file);
    let unwritable =
        |error| AppError::Failed(format!("cannot write in {}: {error}", beside.display()));
    let draft = NamedTempFile::new_in(beside).map_err(unwritable)?;
    let snapshot = NamedTempFile::new_in(beside)?;
    let manifest = Manifest { format: FORMAT, made: Timestamp::now() };
    // The database goes first: whatever it names was stored before it, and is never removed.
    store::upkeep::snapshot(&mut *records.store.lock().await, snapshot.path()).await?;

    let (state, mut tar) = (&records.state, tar::Builder::new(BufWriter::new(draft.as_file())));
    let inside = |path: &Path| path.strip_prefix(state.path()).unwrap_or(path).to_owned();
    tar.append_path_with_name(snapshot.path(), inside(&state.database()))?;
    // Likewise refs go before the objects that they name.
    let is_object = |entry: &walkdir::DirEntry| entry.file_name() == "objects";
    for part in state.kept_beside_the_database().into_iter().filter(|part| part.exists()) {
        for entry in WalkDir::new(part).sort_by_key(is_object) {
            let entry = entry.map_err(io::Error::from);
            let added = entry.and_then(|entry| match is_draft(entry.path()) {
                true => Ok(()),
                false => tar.append_path_with_name(entry.path(), inside(entry.path())),
            });
            // A job may be renaming a draft just now.
            added.or_else(|error| {
                if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
            })?;
        }
    }
    let json = serde_json::to_vec(&manifest).map_err(io::Error::from)?;
    let mut header = tar::Header::new_gnu();
    header.set_size(json.len() as u64);
    header.set_mode(0o600);
    tar.append_data(&mut header, MANIFEST, &json[..])?;
    tar.into_inner()?.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
    Ok(draft.persist_noclobber(&file).map_err(|failed| failed.error)?.metadata()?.len())
}

/// A file that is still being written, by us or by git. Its size may change as it is read.
fn is_draft(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.is_file()
        && (name.starts_with(".tmp") || name.starts_with("tmp_") || name.ends_with(".lock"))
}

/// Fills a state directory that holds no records. Returns the time of the backup, and the rooms
/// that it holds with a broken inventory.
pub async fn restore(
    state: &StateDir,
    file: &Path,
    now: Timestamp,
) -> Result<(Timestamp, Vec<RoomName>), AppError> {
    let unusable = |why: &dyn std::fmt::Display| {
        AppError::Failed(format!(
            "{} is no whole PactRoom backup ({why}); nothing was restored",
            file.display()
        ))
    };
    let archive = File::open(file).map_err(|error| unusable(&error))?;
    let _lock = state.claim()?;
    if let Some(live) = parts(state).find(|part| part.exists()) {
        let next =
            "Restoring never overwrites: move that directory away, or set another `state_dir`";
        return Err(AppError::Failed(format!("{} exists. {next}", live.display())));
    }
    let scratch = tempfile::tempdir_in(state.path())?;
    let draft = StateDir::at(scratch.path());
    unpack(archive, draft.path()).map_err(|error| unusable(&error))?;
    let manifest =
        fs::read(draft.path().join(MANIFEST)).map_err(|_| unusable(&"it ends too early"))?;
    let manifest: Manifest = serde_json::from_slice(&manifest).map_err(|error| unusable(&error))?;
    if manifest.format != FORMAT {
        return Err(unusable(&"a later version of PactRoom made it"));
    }

    let store = Store::open(&draft.database()).await?;
    let sealer = Sealer::derived_from(ReceiptKey::of(&draft)?.secret());
    if let Some(damage) = store::upkeep::damage(&mut *store.lock().await).await?.first() {
        return Err(unusable(damage));
    }
    let broken_rooms =
        store::upkeep::after_restore(&mut *store.lock().await, &sealer, manifest.made, now).await?;
    rustix::fs::syncfs(File::open(draft.path())?).map_err(io::Error::from)?;
    for (from, to) in parts(&draft).zip(parts(state)).filter(|(from, _)| from.exists()) {
        fs::rename(from, to)?;
    }
    Ok((manifest.made, broken_rooms))
}

/// The database comes last, so that a directory which has one has everything.
fn parts(state: &StateDir) -> impl Iterator<Item = PathBuf> {
    state.kept_beside_the_database().into_iter().chain([state.database()])
}

fn unpack(archive: File, dir: &Path) -> io::Result<()> {
    for entry in tar::Archive::new(BufReader::new(archive)).entries()? {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        if !(kind.is_file() || kind.is_dir()) || !entry.unpack_in(dir)? {
            return Err(io::Error::other("it holds more than plain files"));
        }
    }
    Ok(())
}
