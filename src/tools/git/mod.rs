//! A room's own bare repository. Workspaces are plain files: no `.git` in one is ever read, and
//! neither is a user's checkout written to.
//!
//! Local methods block, and use libgit2 without the host's git settings. Those that take a
//! [`Remote`] are async and run the `git` program, so that the host's SSH config and credential
//! helpers work.

mod archive;
mod commit;
mod diff;
mod error;
mod export;
mod history;
mod library;
mod merge;
mod remote;
mod scan;
mod transfer;
mod tree;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use git2::{
    Commit, ErrorCode, ObjectType, Oid, Repository, RepositoryInitOptions, Signature, Time,
};

pub use self::commit::Committed;
pub use self::diff::{Diff, FileChange};
use self::error::At;
pub use self::error::GitError;
pub use self::history::{HistoryEntry, TASK_TRAILER};
use self::library::Repo;
pub use self::merge::Start;
pub use self::remote::{Branch, Remote};
use self::tree::{Files, Kind};
use crate::kernel::ids::CommitId;

const AUTHOR: (&str, &str) = ("PactRoom", "noreply@pactroom.invalid");
/// The largest file that [`Project::read`] returns.
const READ_BYTES: usize = 4 << 20;
/// The first commit of every room that owns its project. Changing a byte changes its id.
const ROOT: &str = "tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904
author PactRoom <noreply@pactroom.invalid> 1767225600 +0000
committer PactRoom <noreply@pactroom.invalid> 1767225600 +0000

Start the project
";

/// A handle that holds no memory between calls: each one opens the repository afresh.
#[derive(Clone, Debug)]
pub struct Project {
    dir: Arc<Path>,
    root: Oid,
}

impl Project {
    /// Creates the repository if it is absent, and otherwise writes nothing.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, GitError> {
        library::configure();
        let dir = std::path::absolute(&dir).at(dir.as_ref())?;
        let exists = || dir.join("HEAD").exists();
        if !exists() {
            // Another job may have been quicker.
            create(&dir).or_else(|error| if exists() { Ok(()) } else { Err(error) })?;
        }
        let root = Oid::hash_object(ObjectType::Commit, ROOT.as_bytes())?;
        Ok(Self { dir: dir.into(), root })
    }

    /// The base of an empty project: an empty commit, the same in every room.
    pub fn root(&self) -> CommitId {
        commit_id(self.root)
    }

    /// Points a full ref name, such as `refs/heads/pact/T1`, at `commit`, durably.
    pub fn set_ref(&self, name: &str, commit: &CommitId) -> Result<(), GitError> {
        static ONE_WRITER: Mutex<()> = Mutex::new(());
        let repo = self.repo()?;
        let commit = find(&repo, commit)?.id();
        let write = || repo.reference(name, commit, true, "").map(drop);
        let _turn = ONE_WRITER.lock().unwrap_or_else(PoisonError::into_inner);
        match write() {
            // Only this function writes refs, so a lock is what a crash left behind.
            Err(error) if error.code() == ErrorCode::Locked => {
                let lock = self.dir.join(format!("{name}.lock"));
                fs::remove_file(&lock).at(&lock)?;
                Ok(write()?)
            }
            written => Ok(written?),
        }
    }

    /// Whether `commit` is `ancestor` or has it in its history.
    pub fn descends(&self, commit: &CommitId, ancestor: &CommitId) -> Result<bool, GitError> {
        let repo = self.repo()?;
        let (commit, ancestor) = (find(&repo, commit)?.id(), find(&repo, ancestor)?.id());
        Ok(commit == ancestor || repo.graph_descendant_of(commit, ancestor)?)
    }

    /// `None` unless `path` is a regular file of at most 4 MiB, or leads to one by links that
    /// stay inside the project.
    pub fn read(
        &self,
        commit: &CommitId,
        path: impl AsRef<Path>,
    ) -> Result<Option<Vec<u8>>, GitError> {
        let repo = self.repo()?;
        let Some(entry) = tree::follow(&repo, &find(&repo, commit)?.tree()?, path.as_ref())? else {
            return Ok(None);
        };
        let regular = Kind::of(entry.filemode()).is_some_and(Kind::is_regular);
        if !regular || repo.odb()?.read_header(entry.id())?.0 > READ_BYTES {
            return Ok(None);
        }
        Ok(Some(repo.find_blob(entry.id())?.content().to_vec()))
    }

    /// Every file and link, in order, with the id of its content.
    pub fn files(&self, commit: &CommitId) -> Result<Vec<(PathBuf, String)>, GitError> {
        let repo = self.repo()?;
        let files = files_of(&repo, commit)?.into_iter();
        let blobs = files.filter(|(_, entry)| entry.kind != Kind::Submodule);
        Ok(blobs.map(|(path, entry)| (path, entry.id.to_string())).collect())
    }

    /// A child of `onto` in which the paths that `keep` selects are as in `from`, or `onto`
    /// itself if they already are. The same arguments give the same commit.
    pub fn graft(
        &self,
        onto: &CommitId,
        from: &CommitId,
        keep: impl Fn(&Path) -> bool,
        message: &str,
    ) -> Result<CommitId, GitError> {
        let repo = self.repo()?;
        let before = files_of(&repo, onto)?;
        let mut taken = files_of(&repo, from)?;
        taken.retain(|path, _| keep(path));
        let mut files = before.clone();
        files.retain(|path, _| !keep(path) && !tree::collides(&taken, path));
        files.append(&mut taken);
        if files == before {
            return Ok(onto.clone());
        }
        let when = find(&repo, from)?.time();
        record(&repo, tree::write(&repo, &files)?, std::slice::from_ref(onto), message, when)
    }

    fn repo(&self) -> Result<Repo, GitError> {
        Ok(Repo::open(&self.dir)?)
    }
}

/// Builds the repository beside its place and moves it in, so that a crash leaves no half of one.
fn create(dir: &Path) -> Result<(), GitError> {
    let parent = dir.parent().unwrap_or(dir);
    fs::create_dir_all(parent).at(parent)?;
    let draft = tempfile::tempdir_in(parent).at(parent)?;
    let mut options = RepositoryInitOptions::new();
    options.bare(true).external_template(false).initial_head("main")?;
    let repo = Repository::init_opts(draft.path(), &options)?;
    tree::write(&repo, &Files::new())?;
    let root = repo.odb()?.write(ObjectType::Commit, ROOT.as_bytes())?;
    repo.reference("refs/root", root, true, "")?;
    sync_all_below(draft.path()).at(draft.path())?;
    fs::rename(draft.path(), dir).at(dir)?;
    sync(parent).at(parent)
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

fn sync_all_below(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|child| sync_all_below(&child?.path()))?;
    }
    sync(path)
}

fn commit_id(id: Oid) -> CommitId {
    CommitId(id.to_string())
}

fn find<'repo>(repo: &'repo Repository, commit: &CommitId) -> Result<Commit<'repo>, GitError> {
    Ok(repo.find_commit(Oid::from_str(&commit.0)?)?)
}

fn files_of(repo: &Repository, commit: &CommitId) -> Result<Files, GitError> {
    tree::list(repo, find(repo, commit)?.tree_id())
}

/// Writes a commit. It is on disk, with all that it holds, when this returns.
fn record(
    repo: &Repository,
    tree: Oid,
    parents: &[CommitId],
    message: &str,
    when: Time,
) -> Result<CommitId, GitError> {
    let author = Signature::new(AUTHOR.0, AUTHOR.1, &when)?;
    let parents = parents.iter().map(|id| find(repo, id)).collect::<Result<Vec<_>, _>>()?;
    let parents: Vec<_> = parents.iter().collect();
    let message = format!("{}\n", message.trim_end());
    let commit = repo.commit(None, &author, &author, &message, &repo.find_tree(tree)?, &parents)?;
    // libgit2 syncs each object and its folder, but not the entry of a folder that is new.
    let objects = repo.path().join("objects");
    sync(&objects).at(&objects)?;
    Ok(commit_id(commit))
}
