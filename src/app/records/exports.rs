//! Exports a matter with its receipt, and checks an export, for any kind of room.

use std::fs;
use std::path::Path;

use super::{Matter, Records};
use crate::app::{AppError, kinds};
use crate::store;
use crate::tools::receipt::Opened;
use crate::work::archive::{Archive, Filed};

fn archive(kind: Option<&str>) -> Result<&'static dyn Archive, String> {
    Ok(kinds::find(kind.ok_or("it is no receipt of PactRoom's")?)?.archive())
}

/// Writes `out` whole or not at all.
pub async fn export(records: &Records, matter: Matter, out: &Path) -> Result<(), AppError> {
    let out = std::path::absolute(out)?;
    if out.exists() && !out.read_dir().is_ok_and(|mut inside| inside.next().is_none()) {
        return Err(AppError::Failed(format!(
            "{} is not empty; give --out a new directory",
            out.display()
        )));
    }
    let rooms = store::rooms::all(&mut *records.store.lock().await).await?;
    let kind = rooms.iter().find(|(room, _)| *room == matter.room).map(|(_, kind)| kind.as_str());
    let archive = archive(kind).map_err(AppError::Failed)?;

    let parent = out.parent().unwrap_or(&out);
    fs::create_dir_all(parent)?;
    let draft = tempfile::Builder::new().prefix(".pactroom-export-").tempdir_in(parent)?;
    let Matter { room, state, ledger, .. } = matter;
    let filed = Filed {
        state: &records.state,
        key: &records.key,
        room: &room,
        matter: state,
        ledger: &ledger,
    };
    archive.export(filed, draft.path())?;
    Ok(fs::rename(draft.path(), &out)?)
}

/// The receipt in `dir`, and a line for each thing that holds; or the first that does not.
pub fn verify(dir: &Path) -> Result<(Opened, Vec<String>), String> {
    let opened = Opened::from(dir)?;
    let findings = archive(opened.receipt.kind())?.verify(dir, &opened.receipt)?;
    Ok((opened, findings))
}
