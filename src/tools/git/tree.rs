//! A git tree as a flat, ordered map of paths, and back.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use git2::{ErrorCode, ObjectType, Oid, Repository, Tree, TreeEntry};

use super::GitError;

/// Trees can share subtrees, so a few bytes can describe billions of paths.
const MOST_PATHS: usize = 1_000_000;
/// Each path holds the names of all folders above it, and git lets a name be very long.
const PATH_BYTES: usize = 128 << 20;
pub const DEEPEST: usize = 100;
const MOST_LINKS: usize = 8;
const FOLDER_MODE: i32 = 0o040_000;

/// Paths compare by component, so the contents of a folder are neighbours.
pub type Files = BTreeMap<PathBuf, Entry>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: Oid,
    pub kind: Kind,
}

/// The values are git's modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File = 0o100_644,
    Executable = 0o100_755,
    Link = 0o120_000,
    Submodule = 0o160_000,
}

impl Kind {
    /// `None` for a folder.
    pub fn of(mode: i32) -> Option<Self> {
        let all = [Self::File, Self::Executable, Self::Link, Self::Submodule];
        all.into_iter().find(|kind| *kind as i32 == mode)
    }

    pub fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }

    pub fn permissions(self) -> u32 {
        if self == Self::File { 0o644 } else { 0o755 }
    }
}

/// Every path in the result is relative, stays inside the tree, and leads through folders only.
pub fn list(repo: &Repository, tree: Oid) -> Result<Files, GitError> {
    let mut files = Vec::new();
    let mut folders = vec![(PathBuf::new(), tree, 0)];
    let (mut paths, mut bytes) = (0, 0);
    while let Some((folder, tree, depth)) = folders.pop() {
        let tree = repo.find_tree(tree)?;
        paths += tree.len();
        if paths > MOST_PATHS || depth > DEEPEST {
            let limits = format!("it has over {MOST_PATHS} paths or {DEEPEST} levels of folders");
            return Err(GitError::Unusable(limits));
        }
        let mut names = HashSet::with_capacity(tree.len());
        for child in &tree {
            let name = OsStr::from_bytes(child.name_bytes());
            let path = folder.join(name);
            bytes += path.as_os_str().len();
            if bytes > PATH_BYTES {
                let limit = format!("its paths come to over {} MiB", PATH_BYTES >> 20);
                return Err(GitError::Unusable(limit));
            }
            let plain = path.file_name() == Some(name) && !is_git_folder(name);
            if !plain || !names.insert(name.to_owned()) {
                let problem = format!("`{}` is not a safe path; remove it", path.display());
                return Err(GitError::Unusable(problem));
            }
            match Kind::of(child.filemode()) {
                Some(kind) => files.push((path, Entry { id: child.id(), kind })),
                None => folders.push((path, child.id(), depth + 1)),
            }
        }
    }
    Ok(files.into_iter().collect())
}

/// What `path` leads to, unless a link on the way dangles, loops or leaves the tree.
pub fn follow(
    repo: &Repository,
    tree: &Tree<'_>,
    path: &Path,
) -> Result<Option<TreeEntry<'static>>, GitError> {
    let (mut reached, mut ahead) = (PathBuf::new(), path.to_owned());
    let (mut found, mut links) = (None, 0);
    loop {
        let mut steps = ahead.components();
        let (step, mut rest) = (steps.next(), steps.as_path().to_owned());
        match step {
            None => return Ok(found),
            Some(Component::CurDir) => {}
            Some(Component::ParentDir) if reached.pop() => found = None,
            Some(Component::Normal(name)) => match tree.get_path(&reached.join(name)) {
                Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
                Ok(entry) if entry.filemode() == Kind::Link as i32 && links < MOST_LINKS => {
                    let target = repo.find_blob(entry.id())?;
                    rest = Path::new(OsStr::from_bytes(target.content())).join(rest);
                    links += 1;
                }
                entry => {
                    found = Some(entry?);
                    reached.push(name);
                }
            },
            Some(_) => return Ok(None),
        }
        ahead = rest;
    }
}

pub fn write_blob(repo: &Repository, content: &[u8]) -> Result<Oid, GitError> {
    // `Repository::blob` loses the cause when the disk fills up halfway.
    Ok(repo.odb()?.write(ObjectType::Blob, content)?)
}

pub fn write(repo: &Repository, files: &Files) -> Result<Oid, GitError> {
    let files: Vec<_> = files.iter().map(|(path, entry)| (path.as_path(), *entry)).collect();
    write_folder(repo, &files, 0)
}

fn write_folder(
    repo: &Repository,
    files: &[(&Path, Entry)],
    depth: usize,
) -> Result<Oid, GitError> {
    let mut folder = repo.treebuilder(None)?;
    for child in files.chunk_by(|a, b| a.0.iter().nth(depth) == b.0.iter().nth(depth)) {
        let (path, entry) = child[0];
        let mut names = path.iter().skip(depth);
        let name = names.next().unwrap_or_default();
        let (id, mode) = match names.next() {
            None => (entry.id, entry.kind as i32),
            Some(_) => (write_folder(repo, child, depth + 1)?, FOLDER_MODE),
        };
        folder
            .insert(name, id, mode)
            .map_err(|_| GitError::rejected(path, "has a name that git reserves. Rename it."))?;
    }
    Ok(folder.write()?)
}

/// Whether `path` is a folder of `files`.
pub fn has_below(files: &Files, path: &Path) -> bool {
    let mut later = files.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
    later.next().is_some_and(|(next, _)| next.starts_with(path))
}

/// Whether a file at `path` would take the place of one of `files`, or of a folder of them.
pub fn collides(files: &Files, path: &Path) -> bool {
    has_below(files, path) || path.ancestors().any(|above| files.contains_key(above))
}

pub fn is_git_folder(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

/// Codex loads skills from the first two itself, outside its sandbox, and no switch wholly stops
/// that. It mounts all three read-only, which fails on a link. So no agent is given them, and
/// commits carry them over unchanged.
pub fn steers_codex(path: &Path) -> bool {
    [".agents", ".codex", ".aws"].iter().any(|folder| path.starts_with(folder))
}

/// Whether a blob stands for a file that is kept in Git LFS.
pub fn is_lfs_pointer(repo: &Repository, entry: Entry) -> Result<bool, GitError> {
    // The LFS specification keeps pointers below this size.
    const LARGEST: usize = 1024;
    Ok(entry.kind.is_regular()
        && repo.odb()?.read_header(entry.id)?.0 < LARGEST
        && repo.find_blob(entry.id)?.content().starts_with(b"version https://git-lfs.github.com/"))
}
