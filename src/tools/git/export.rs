//! Writes a tree as plain files: the exact bytes, with no filters and no `.git`.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use git2::{Odb, Oid};

use super::error::At;
use super::tree::{self, Entry, Kind};
use super::{GitError, Project, Start, find};
use crate::kernel::ids::CommitId;

/// Threads take runs of neighbouring files, so that they seldom wait for the same folder.
const RUN: usize = 256;
const MOST_THREADS: usize = 4;

impl Project {
    /// Fills an empty `dir` for the builder. `.agents`, `.codex` and `.aws` are left out, and
    /// [`Project::commit`] carries them over.
    pub fn checkout(&self, start: &Start, dir: &Path) -> Result<(), GitError> {
        self.write_files(start.tree, dir, shown_to_agents)
    }

    /// Fills an empty `dir` with the whole of `commit`.
    pub fn export(&self, commit: &CommitId, dir: &Path) -> Result<(), GitError> {
        self.write_files(self.tree_of(commit)?, dir, |_| true)
    }

    /// Fills an empty `dir` for an agent that reads `commit`: without those three.
    pub fn export_for_reading(&self, commit: &CommitId, dir: &Path) -> Result<(), GitError> {
        self.write_files(self.tree_of(commit)?, dir, shown_to_agents)
    }

    pub fn tree_of(&self, commit: &CommitId) -> Result<Oid, GitError> {
        let repo = self.repo()?;
        Ok(find(&repo, commit)?.tree_id())
    }

    fn write_files(
        &self,
        tree: Oid,
        dir: &Path,
        wanted: impl Fn(&Path) -> bool,
    ) -> Result<(), GitError> {
        let repo = self.repo()?;
        let files = tree::list(&repo, tree)?;
        let files: Vec<_> = files.into_iter().filter(|(path, _)| wanted(path)).collect();
        make_folders(&files, dir)?;

        let runs: Vec<_> = files.chunks(RUN).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            let repo = self.repo()?;
            let objects = repo.odb()?;
            while let Some(run) = runs.get(next.fetch_add(1, Ordering::Relaxed)) {
                run.iter()
                    .try_for_each(|(path, entry)| place(&objects, *entry, &dir.join(path)))?;
            }
            Ok(())
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        thread::scope(|scope| {
            let threads = cores.min(MOST_THREADS).min(runs.len());
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            work()?;
            let mut ends = others.into_iter().map(thread::ScopedJoinHandle::join);
            ends.try_for_each(|end| end.unwrap_or_else(|cause| panic::resume_unwind(cause)))
        })
    }
}

fn shown_to_agents(path: &Path) -> bool {
    !tree::steers_codex(path)
}

/// Every folder is made here, before any link exists, and nothing is ever opened unless it is
/// new. So no write can pass through a link.
fn make_folders(files: &[(PathBuf, Entry)], dir: &Path) -> Result<(), GitError> {
    fs::create_dir_all(dir).at(dir)?;
    let mut parents: Vec<_> = files.iter().filter_map(|(path, _)| path.parent()).collect();
    parents.dedup();
    let folders: BTreeSet<_> = parents.into_iter().flat_map(Path::ancestors).collect();
    // The first is the empty path, which stands for `dir`.
    let mut folders = folders.into_iter().skip(1).map(|folder| dir.join(folder));
    folders.try_for_each(|folder| fs::create_dir(&folder).at(&folder))
}

fn place(objects: &Odb<'_>, entry: Entry, path: &Path) -> Result<(), GitError> {
    match entry.kind {
        Kind::Submodule => fs::create_dir(path),
        Kind::Link => symlink(OsStr::from_bytes(objects.read(entry.id)?.data()), path),
        Kind::File | Kind::Executable => {
            let blob = objects.read(entry.id)?;
            let mode = entry.kind.permissions();
            let file = File::options().write(true).create_new(true).mode(mode).open(path);
            file.and_then(|mut file| file.write_all(blob.data()))
        }
    }
    .at(path)
}
