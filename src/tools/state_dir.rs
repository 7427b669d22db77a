//! The layout of the state directory, and the lock that lets one process write to it.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::files::Files;
use super::process::end_strays;
use crate::kernel::ids::RoomName;

const CACHE: &str = "cache";
const FILES: &str = "files";
const PROJECTS: &str = "projects";

#[derive(Clone, Debug)]
pub struct StateDir(PathBuf);

/// The right to write to a state directory, until it is dropped.
#[derive(Debug)]
pub struct Claim(File);

impl Drop for Claim {
    /// Closing is not enough: a child that is being started holds a copy for a moment.
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StateDirError {
    #[error("another PactRoom is already serving from {0}; stop it, or set another `state_dir`")]
    Taken(PathBuf),
    #[error("cannot use the state directory {0}: {1}; mend that, or set another `state_dir`")]
    Unusable(PathBuf, io::Error),
}

impl StateDir {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Creates the directory, for its owner's eyes only, and locks it.
    pub fn claim(&self) -> Result<Claim, StateDirError> {
        let unusable = |error| StateDirError::Unusable(self.0.clone(), error);
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0).map_err(unusable)?;
        fs::set_permissions(&self.0, Permissions::from_mode(0o700)).map_err(unusable)?;
        let lock = File::create(self.0.join("lock")).map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => {
                self.sweep();
                Ok(Claim(lock))
            }
            Err(TryLockError::WouldBlock) => Err(StateDirError::Taken(self.0.clone())),
            Err(TryLockError::Error(error)) => Err(unusable(error)),
        }
    }

    /// Ends the processes, and removes the drafts and git's lock files, that a crash left.
    fn sweep(&self) {
        if fs::read_dir(self.jobs()).is_ok_and(|mut left| left.next().is_some()) {
            end_strays(&self.jobs());
            end_strays(&self.0.join(CACHE));
        }
        // Only a first start drafts a key at the top, where an operator may be writing a backup.
        let top = (!self.database().exists()).then_some(".tmp*");
        let inner = [
            "files/.tmp*",
            "projects/.tmp*",
            "projects/*/objects/tmp_*",
            "projects/*/objects/pack/tmp_*",
            "projects/*/refs/**/*.lock",
        ];
        let root = glob::Pattern::escape(&self.0.to_string_lossy());
        let patterns = inner.into_iter().chain(top).map(|pattern| format!("{root}/{pattern}"));
        for left in patterns.flat_map(|pattern| glob::glob(&pattern)).flatten().flatten() {
            remove_tree(&left).ok();
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("pactroom.db")
    }

    pub fn receipt_key(&self) -> PathBuf {
        self.0.join("receipt_key")
    }

    pub fn files(&self) -> Files {
        Files::at(self.0.join(FILES))
    }

    pub fn project(&self, room: &RoomName) -> PathBuf {
        self.0.join(PROJECTS).join(format!("{room}.git"))
    }

    /// What else a backup must hold.
    pub fn kept_beside_the_database(&self) -> [PathBuf; 3] {
        [self.receipt_key(), self.0.join(PROJECTS), self.0.join(FILES)]
    }

    /// What can be made again: installed packages, the base's test results, a patch and a zip.
    pub fn cache(&self, room: &RoomName) -> PathBuf {
        self.0.join(CACHE).join(&room.0)
    }

    /// Holds one directory per running job.
    pub fn jobs(&self) -> PathBuf {
        self.0.join("jobs")
    }
}

/// Removes a file or directory that a job wrote, even if the job took away our permissions inside it.
pub fn remove_tree(dir: &Path) -> io::Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            unlock(dir)?;
            fs::remove_dir_all(dir)
        }
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => fs::remove_file(dir),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Lets us change every directory under `dir`; Go, for one, makes its packages read-only.
pub fn unlock(dir: &Path) -> io::Result<()> {
    let mut pending = vec![dir.to_owned()];
    while let Some(dir) = pending.pop() {
        fs::set_permissions(&dir, Permissions::from_mode(0o700))?;
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                pending.push(entry.path());
            }
        }
    }
    Ok(())
}
