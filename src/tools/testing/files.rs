//! File operations in directories that untrusted code has written. None follows a link.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};
use walkdir::WalkDir;

use crate::tools::state_dir::remove_tree;

const MANIFEST_BYTES: u64 = 4 << 20;

/// The content of the regular file `path` under `root`, if it has at most `limit` bytes.
pub fn read(root: &Path, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Without NONBLOCK, opening a named pipe would wait for ever.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let open = |dir: File, name| rustix::fs::openat(dir, name, flags, Mode::empty());
    let file =
        path.iter().try_fold(File::open(root)?, |dir, name| open(dir, name).map(File::from))?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text of a manifest, or none. Saying what is wrong with one is left to its own tool.
pub fn manifest(root: &Path, path: impl AsRef<Path>) -> String {
    let bytes = read(root, path.as_ref(), MANIFEST_BYTES).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Everything under `root` but directories that matches `pattern`, relative and sorted.
pub fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let parts = Path::new(pattern).components().filter(|part| *part != Component::CurDir);
    let pattern: PathBuf = parts.collect();
    let is_literal = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[']);
    let start = root.join(pattern.iter().take_while(is_literal).collect::<PathBuf>());
    let Ok(pattern) = Pattern::new(&pattern.to_string_lossy()) else { return Vec::new() };
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };

    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    walk.filter_entry(|entry| entry.path().starts_with(&start) || start.starts_with(entry.path()))
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| relative(root, entry.path()))
        .filter(|path| pattern.matches_path_with(path, options))
        .collect()
}

/// Dates a file to 1970, so that [`is_backdated`] tells whether it has been written since.
pub fn backdate(path: &Path) -> io::Result<()> {
    let epoch = Timespec { tv_sec: 0, tv_nsec: 0 };
    let times = Timestamps { last_access: epoch, last_modification: epoch };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

pub fn is_backdated(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.mtime() == 0)
}

pub fn relative(root: &Path, path: &Path) -> PathBuf {
    path.strip_prefix(root).unwrap_or(path).to_owned()
}

/// Makes way for `path` under `root`. False if its parent is not a real directory there.
pub fn vacate(root: &Path, path: &Path) -> io::Result<bool> {
    let is_real = |dir: &Path| root.join(dir).symlink_metadata().is_ok_and(|it| it.is_dir());
    let mut parents = path.ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
    if !parents.all(is_real) {
        return Ok(false);
    }
    remove_tree(&root.join(path)).map(|()| true)
}
