//! Patches and source zips. Each can be as large as the project, so they are generated from the
//! room's repository when they are sent, and only the latest of each format is cached.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use super::git::Project;
use super::state_dir::StateDir;
use crate::kernel::card::{Generated, GeneratedFormat};

/// What Discord takes as one file.
pub const MAX_ZIP_BYTES: u64 = 20 << 20;

/// Opens the cached file, after generating it if need be. Blocks.
pub fn open(state: &StateDir, generated: &Generated) -> io::Result<File> {
    open_or_write(state, generated, |file| {
        let (project, commit) = (Project::open(state.project(&generated.room)), &generated.commit);
        let project = project.map_err(io::Error::other)?;
        match &generated.format {
            GeneratedFormat::Patch { base } => {
                file.write_all(&project.diff(base, commit).map_err(io::Error::other)?.patch)
            }
            GeneratedFormat::Zip => {
                match project.zip(commit, io::BufWriter::new(file), MAX_ZIP_BYTES) {
                    Ok(true) => Ok(()),
                    Ok(false) => Err(io::ErrorKind::FileTooLarge.into()),
                    Err(error) => Err(io::Error::other(error)),
                }
            }
        }
    })
}

/// Caches `bytes` that are at hand, so that sending them need not generate them again. Blocks.
pub fn cache(state: &StateDir, generated: &Generated, bytes: &[u8]) -> io::Result<()> {
    open_or_write(state, generated, |file| file.write_all(bytes)).map(drop)
}

fn open_or_write(
    state: &StateDir,
    generated: &Generated,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<File> {
    let dir = get_cache_dir(state, generated);
    fs::create_dir_all(&dir)?;
    // Concurrent requests wait for one generation, which bounds the memory that they take.
    let lock = File::open(&dir)?;
    lock.lock()?;
    let path = dir.join(generated.expected.digest.to_string());
    // The size also catches a file that a crash cut short.
    if !fs::metadata(&path).is_ok_and(|cached| cached.len() == generated.expected.size) {
        fs::read_dir(&dir)?.try_for_each(|older| fs::remove_file(older?.path()))?;
        let mut draft = tempfile::NamedTempFile::new_in(&dir)?;
        write(draft.as_file_mut())?;
        draft.persist(&path)?;
    }
    File::open(path)
}

fn get_cache_dir(state: &StateDir, generated: &Generated) -> PathBuf {
    state.cache(&generated.room).join(match generated.format {
        GeneratedFormat::Patch { .. } => "patch",
        GeneratedFormat::Zip => "zip",
    })
}
