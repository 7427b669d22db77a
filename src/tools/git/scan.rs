//! Decides which paths of a workspace belong in a commit. It follows no link.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::fs::OFlags;

use super::GitError;
use super::tree::{self, DEEPEST, Files, Kind};

const MOST_NEW_FILES: usize = 5_000;
const MOST_LISTED: usize = 50;
const IGNORE_FILE_BYTES: u64 = 1 << 20;
/// What running a project leaves behind. Its own `.gitignore` can overrule this.
const LITTER: &str = "__pycache__/\n*.pyc\n.pytest_cache/\n*.egg-info/\n.coverage\n.venv/\n\
                      node_modules/\n.DS_Store";
const CACHE_SIGN: &str = "CACHEDIR.TAG";
/// Files by which a folder of any name says that it is a cache or a Python environment.
const LITTER_SIGNS: [&str; 2] = [CACHE_SIGN, "pyvenv.cfg"];

pub struct Found {
    pub path: PathBuf,
    pub kind: Kind,
    pub size: u64,
}

pub struct Scan<'a> {
    workspace: &'a Path,
    tracked: &'a Files,
    leave_out: &'a [PathBuf],
    /// The rules of each folder on the way down, with that folder.
    rules: Vec<(PathBuf, Gitignore)>,
    new_files: usize,
    pub found: Vec<Found>,
    ignored: Vec<String>,
    unlisted: usize,
}

/// What happens to untracked paths in a folder.
#[derive(Clone, Copy, PartialEq)]
enum Untracked {
    Add,
    List,
    Skip,
}

impl<'a> Scan<'a> {
    pub fn of(
        workspace: &'a Path,
        tracked: &'a Files,
        leave_out: &'a [PathBuf],
    ) -> Result<Self, GitError> {
        let mut scan = Self {
            workspace,
            tracked,
            leave_out,
            rules: vec![(PathBuf::new(), rules(LITTER, Path::new(""))?)],
            new_files: 0,
            found: Vec::new(),
            ignored: Vec::new(),
            unlisted: 0,
        };
        scan.folder(Path::new(""), Untracked::Add)?;
        Ok(scan)
    }

    pub fn ignored(&self) -> impl Iterator<Item = String> {
        let rest = (self.unlisted > 0).then(|| format!("and {} more", self.unlisted));
        self.ignored.iter().cloned().chain(rest)
    }

    fn folder(&mut self, folder: &Path, untracked: Untracked) -> Result<(), GitError> {
        if folder.iter().count() > DEEPEST {
            let problem = format!("is more than {DEEPEST} folders deep. Move it up.");
            return Err(GitError::rejected(folder, &problem));
        }
        let children = children(&self.workspace.join(folder)).map_err(unreadable(folder))?;
        let ignore_file = folder.join(".gitignore");
        let on_disk = self.workspace.join(&ignore_file);
        let mut text = Vec::new();
        if on_disk.symlink_metadata().is_ok_and(|file| file.is_file()) {
            text = read(&on_disk, IGNORE_FILE_BYTES).map_err(unreadable(&ignore_file))?;
        }
        self.rules.push((folder.to_owned(), rules(&String::from_utf8_lossy(&text), &ignore_file)?));
        for child in children {
            self.child(folder.join(child.file_name()), &child, untracked)?;
        }
        self.rules.pop();
        Ok(())
    }

    fn child(
        &mut self,
        path: PathBuf,
        child: &DirEntry,
        around: Untracked,
    ) -> Result<(), GitError> {
        let metadata = child.metadata().map_err(unreadable(&path))?;
        let is_folder = metadata.is_dir();
        let is_empty = || match is_folder {
            true => children(&child.path()).is_ok_and(|children| children.is_empty()),
            false => metadata.len() == 0,
        };
        let before = self.tracked.get(&path).map(|entry| entry.kind);
        // Codex's sandbox mounts over these names, and a killed run leaves them behind, empty.
        if tree::steers_codex(&path) {
            if !is_empty() {
                self.list(&path, is_folder);
            }
            return Ok(());
        }
        if before == Some(Kind::Submodule) {
            if is_folder && is_empty() {
                self.found.push(Found { path, kind: Kind::Submodule, size: 0 });
            }
            return Ok(());
        }

        let is_tracked =
            if is_folder { tree::has_below(self.tracked, &path) } else { before.is_some() };
        let untracked = match around {
            _ if self.leave_out.contains(&path) => Untracked::Skip,
            Untracked::Add if self.is_ignored(&path, is_folder, is_tracked) => Untracked::List,
            inherited => inherited,
        };
        match (untracked, kind_of(&metadata)) {
            (Untracked::Skip, _) if !is_tracked => {}
            // Every run of the tests leaves these, and nobody would miss them.
            (Untracked::List, _) if !is_tracked && is_folder && is_cache(&child.path()) => {}
            (Untracked::List, _) if !is_tracked => self.list(&path, is_folder),
            _ if is_folder => self.folder(&path, untracked)?,
            (_, None) => self.list(&path, false),
            (_, Some(kind)) => {
                self.new_files += usize::from(!is_tracked);
                if self.new_files > MOST_NEW_FILES {
                    let problem = format!(
                        "is one of more than {MOST_NEW_FILES} new files. Delete what is \
                         generated or downloaded, or name it in .gitignore."
                    );
                    return Err(GitError::rejected(&path, &problem));
                }
                self.found.push(Found { path, kind, size: metadata.len() });
            }
        }
        Ok(())
    }

    fn is_ignored(&self, path: &Path, is_folder: bool, is_tracked: bool) -> bool {
        let nearest_rule = self.rules.iter().rev().find_map(|(folder, rules)| {
            let rule = rules.matched(path.strip_prefix(folder).ok()?, is_folder);
            (!rule.is_none()).then(|| rule.is_ignore())
        });
        let holds = |sign| self.workspace.join(path).join(sign).symlink_metadata().is_ok();
        nearest_rule.unwrap_or_else(|| is_folder && !is_tracked && LITTER_SIGNS.iter().any(holds))
    }

    fn list(&mut self, path: &Path, is_folder: bool) {
        if self.ignored.len() < MOST_LISTED {
            self.ignored.push(format!("{}{}", path.display(), if is_folder { "/" } else { "" }));
        } else {
            self.unlisted += 1;
        }
    }
}

fn is_cache(folder: &Path) -> bool {
    folder.ends_with("__pycache__") || folder.join(CACHE_SIGN).symlink_metadata().is_ok()
}

/// In order of name, and without any `.git`.
fn children(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut children = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    children.retain(|child| !tree::is_git_folder(&child.file_name()));
    children.sort_by_cached_key(DirEntry::file_name);
    Ok(children)
}

/// `None` for what git cannot hold, such as a pipe or a socket.
fn kind_of(metadata: &fs::Metadata) -> Option<Kind> {
    let executable = metadata.permissions().mode() & 0o100 != 0;
    let regular = if executable { Kind::Executable } else { Kind::File };
    if metadata.is_symlink() { Some(Kind::Link) } else { metadata.is_file().then_some(regular) }
}

fn rules(text: &str, file: &Path) -> Result<Gitignore, GitError> {
    let mut rules = GitignoreBuilder::new(".");
    rules.allow_unclosed_class(false);
    for line in text.trim_start_matches('\u{feff}').lines() {
        // As in git, braces are ordinary characters and a malformed pattern matches nothing.
        let line = line.replace("\\{", "{").replace('{', "[{]");
        rules.add_line(None, &line.replace("\\}", "}").replace('}', "[}]")).ok();
    }
    rules.build().map_err(|error| GitError::rejected(file, &format!("cannot be used: {error}")))
}

/// The first `limit` bytes of a file that is no link.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    let mut content = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut content)?;
    Ok(content)
}

/// Tells what the builder did to `path` from a fault of the machine.
pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> GitError {
    |source| match source.kind() {
        io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidFilename => {
            GitError::rejected(path, &format!("cannot be read: {source}. Mend that or delete it."))
        }
        _ => GitError::Io { path: path.to_owned(), source },
    }
}
