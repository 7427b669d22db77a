//! Makes a candidate: the start's tree plus the changes in a workspace.

use std::collections::HashSet;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid, Repository, Time};

use super::scan::{self, Found, Scan, unreadable};
use super::tree::{self, Entry, Files, Kind};
use super::{GitError, Project, Start, merge, record};
use crate::kernel::ids::CommitId;
use crate::kernel::secrets::Secrets;

/// The limits on content that the start does not hold already.
const FILE_MIB: u64 = 20;
const TOTAL_MIB: u64 = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    pub commit: CommitId,
    /// New paths that were left out. A folder ends in `/`, and a long list in `and 7 more`.
    pub ignored: Vec<String>,
}

impl Project {
    /// Commits `workspace`, which [`Project::checkout`] filled from `start`, or with `None` a
    /// clean merge as it is. With one parent and no change, the result is that parent.
    ///
    /// Untracked files at or below a path in `leave_out`, which is relative to the workspace,
    /// are neither committed nor listed.
    pub fn commit(
        &self,
        start: &Start,
        workspace: Option<&Path>,
        leave_out: &[PathBuf],
        message: &str,
        secrets: &Secrets,
    ) -> Result<Committed, GitError> {
        let repo = self.repo()?;
        let (tree, ignored) = match (workspace, start.conflicts.first()) {
            (Some(workspace), _) => snapshot(&repo, start, workspace, leave_out, secrets).map_err(
                |error| match error {
                    GitError::Rejected(why) => GitError::Rejected(secrets.redact(&why)),
                    other => other,
                },
            )?,
            (None, None) => (start.tree, Vec::new()),
            (None, Some(path)) => {
                return Err(GitError::rejected(path.as_ref(), "has a merge conflict to settle."));
            }
        };
        let commit = match start.parents.as_slice() {
            [parent] if tree == super::find(&repo, parent)?.tree_id() => parent.clone(),
            parents => {
                let now = Time::new(jiff::Timestamp::now().as_second(), 0);
                let commit = record(&repo, tree, parents, &secrets.redact(message), now)?;
                for source in &start.reapplied {
                    self.record_reapplied_source(&commit, source)?;
                }
                commit
            }
        };
        Ok(Committed { commit, ignored })
    }
}

/// Stores the workspace as a tree, and lists what was left out.
fn snapshot(
    repo: &Repository,
    start: &Start,
    workspace: &Path,
    leave_out: &[PathBuf],
    secrets: &Secrets,
) -> Result<(Oid, Vec<String>), GitError> {
    let before = tree::list(repo, start.tree)?;
    let scan = Scan::of(workspace, &before, leave_out)?;
    let mut intake = Intake {
        repo,
        workspace,
        secrets,
        before: &before,
        known: before.values().map(|entry| entry.id).collect(),
        had_conflicts: !start.conflicts.is_empty(),
        new_bytes: 0,
    };
    let withheld = before.iter().filter(|(path, _)| tree::steers_codex(path));
    let mut files: Files = withheld.map(|(path, entry)| (path.clone(), *entry)).collect();
    for found in &scan.found {
        files.insert(found.path.clone(), Entry { id: intake.store(found)?, kind: found.kind });
    }

    let mut submodules = before.iter().filter(|(_, entry)| entry.kind == Kind::Submodule);
    if let Some((path, _)) = submodules.find(|(path, _)| !files.contains_key(*path)) {
        let problem = "is a submodule, which cannot be changed here. Leave it an empty folder.";
        return Err(GitError::rejected(path, problem));
    }
    if let Some(path) = start.spares.iter().find(|path| files.contains_key(*path)) {
        let problem = "is one side of a merge conflict. Move it into place or delete it.";
        return Err(GitError::rejected(path, problem));
    }
    let tree = if files == before { start.tree } else { tree::write(repo, &files)? };
    Ok((tree, scan.ignored().map(|path| secrets.redact(&path)).collect()))
}

/// Checks each file before any of it reaches the repository.
struct Intake<'a> {
    repo: &'a Repository,
    workspace: &'a Path,
    secrets: &'a Secrets,
    before: &'a Files,
    /// Content that the start holds, and which may therefore be kept, moved or copied.
    known: HashSet<Oid>,
    had_conflicts: bool,
    new_bytes: u64,
}

impl Intake<'_> {
    fn store(&mut self, found: &Found) -> Result<Oid, GitError> {
        let path = found.path.as_path();
        let reject = |problem: &str| Err(GitError::rejected(path, problem));
        let before = self.before.get(path);
        if before.is_none() && self.secrets.appear_in(path.as_os_str().as_bytes()) {
            return reject("has a secret in its name. Rename it.");
        }
        let on_disk = self.workspace.join(path);
        let content = match found.kind {
            Kind::Submodule => return Ok(self.before[path].id),
            Kind::Link => fs::read_link(on_disk).map(|target| target.into_os_string().into_vec()),
            _ if found.size > FILE_MIB << 20 => return self.recognise_large(found, &on_disk),
            _ => scan::read(&on_disk, found.size),
        };
        let content = content.map_err(unreadable(path))?;
        if self.had_conflicts && merge::has_markers(&content) {
            return reject("still has conflict markers. Combine both sides and remove them.");
        }
        let id = Oid::hash_object(ObjectType::Blob, &content)?;
        if self.known.contains(&id) {
            return Ok(id);
        }

        if before.map_or(Ok(false), |entry| tree::is_lfs_pointer(self.repo, *entry))? {
            return reject("is kept in Git LFS, which cannot be changed here. Put it back.");
        }
        if self.secrets.appear_in(&content) {
            return reject("contains one of PactRoom's own secrets. Remove it from the file.");
        }
        self.new_bytes += found.size;
        if self.new_bytes > TOTAL_MIB << 20 {
            return reject(&format!(
                "takes the new and changed files past {TOTAL_MIB} MiB in all. Delete what is \
                 generated or downloaded, or name it in .gitignore."
            ));
        }
        tree::write_blob(self.repo, &content)
    }

    /// A file above the limit passes only if the start holds it. Sizes are compared first,
    /// because a sparse file can take hours to hash.
    fn recognise_large(&self, found: &Found, on_disk: &Path) -> Result<Oid, GitError> {
        let objects = self.repo.odb()?;
        let same_size = |entry: &Entry| {
            objects.read_header(entry.id).is_ok_and(|(size, _)| size as u64 == found.size)
        };
        if self.before.get(&found.path).into_iter().chain(self.before.values()).any(same_size) {
            let id = Oid::hash_file(ObjectType::Blob, on_disk)?;
            if self.known.contains(&id) {
                return Ok(id);
            }
        }
        let problem = format!(
            "is larger than {FILE_MIB} MiB, the limit for a new or changed file. Make it \
             smaller, undo the change, or name a new file in .gitignore."
        );
        Err(GitError::rejected(&found.path, &problem))
    }
}
