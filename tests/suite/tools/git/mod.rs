//! The room's repository, cross-checked with the `git` program.

mod commits;
mod history;
mod merges;
mod remotes;
mod trees;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use pactroom::kernel::ids::CommitId;
use pactroom::kernel::secrets::Secrets;
use pactroom::tools::git::{Committed, GitError, Project, Start};
use tempfile::TempDir;

use crate::support::github::upstream::{Upstream, git, make_executable, write_files};

const SECRET: &str = "made-up-secret-value";
const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

pub struct Room {
    pub project: Project,
    dir: TempDir,
}

impl Room {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { project: Project::open(dir.path().join("project.git")).unwrap(), dir }
    }

    pub fn repo(&self) -> PathBuf {
        self.dir.path().join("project.git")
    }

    pub fn git(&self, args: &[&str]) -> String {
        git(&self.repo(), args)
    }

    fn empty_folder(&self) -> PathBuf {
        tempfile::tempdir_in(self.dir.path()).unwrap().keep()
    }

    /// A commit that a person made with git.
    fn import(&self, edit: impl FnOnce(&Path)) -> CommitId {
        let upstream = Upstream::empty();
        let commit = upstream.push_with("main", edit);
        self.git(&["fetch", upstream.path().to_str().unwrap(), "main"]);
        commit
    }

    pub fn start(&self, commits: &[&CommitId]) -> Start {
        self.project.combine(&commits.iter().copied().cloned().collect::<Vec<_>>()).unwrap()
    }

    /// Checks `start` out, lets a builder `edit` it, and commits.
    pub fn build(&self, start: &Start, edit: impl FnOnce(&Path)) -> Result<Committed, GitError> {
        let workspace = self.empty_folder();
        self.project.checkout(start, &workspace).unwrap();
        edit(&workspace);
        let secrets = Secrets::default();
        secrets.add(SECRET);
        self.project.commit(start, Some(&workspace), &[], "Build", &secrets)
    }

    fn edit(&self, parent: &CommitId, edit: impl FnOnce(&Path)) -> CommitId {
        self.build(&self.start(&[parent]), edit).unwrap().commit
    }

    fn write(&self, parent: &CommitId, files: &[(&str, &str)]) -> CommitId {
        self.edit(parent, |dir| write_files(dir, files))
    }

    fn first(&self, files: &[(&str, &str)]) -> CommitId {
        self.write(&self.project.root(), files)
    }

    /// The sentence with which the builder's work is turned down.
    pub fn rejection(&self, start: &Start, edit: impl FnOnce(&Path)) -> String {
        match self.build(start, edit) {
            Err(GitError::Rejected(sentence)) => sentence,
            other => panic!("not rejected: {other:?}"),
        }
    }

    pub fn paths(&self, commit: &CommitId) -> Vec<String> {
        let listing = self.git(&["ls-tree", "-r", "--name-only", &commit.0]);
        listing.lines().map(String::from).collect()
    }

    fn show(&self, commit: &CommitId, path: &str) -> String {
        self.git(&["show", &format!("{commit}:{path}")])
    }

    fn export(&self, commit: &CommitId) -> PathBuf {
        let dir = self.empty_folder();
        self.project.export(commit, &dir).unwrap();
        dir
    }

    fn fsck(&self) {
        self.git(&["fsck", "--strict", "--full"]);
    }
}

fn latin1_name() -> &'static OsStr {
    OsStr::from_bytes(b"caf\xe9.txt")
}

/// One of everything that git can hold.
fn every_kind(dir: &Path) {
    write_files(
        dir,
        &[
            (".gitattributes", "*.bat eol=crlf\nsrc export-ignore\n*.py -diff\n"),
            ("a b/\"quoted\"\n.txt", "no final newline"),
            ("back\\slash", ""),
            ("film.mp4", POINTER),
            ("logo.png", "\0PNG"),
            ("run.bat", "unix\nlines\n"),
            ("run.sh", "#!/bin/sh\n"),
            ("src.py", "sorts between src and src/\n"),
            ("src/deep/lib.py", "one\ntwo\n"),
            ("windows.txt", "one\r\ntwo\r\n"),
        ],
    );
    make_executable(&dir.join("run.sh"));
    fs::write(dir.join(latin1_name()), "menu\n").unwrap();
    symlink("src/deep", dir.join("shortcut")).unwrap();
    add_submodule(dir, '1');
}

fn add_submodule(checkout: &Path, digit: char) {
    fs::create_dir_all(checkout.join("vendor/lib")).unwrap();
    let entry = format!("160000,{},vendor/lib", digit.to_string().repeat(40));
    git(checkout, &["update-index", "--add", "--cacheinfo", &entry]);
}

/// Everything below `dir` but `.git`: its type (`d`, `l`, `x` or `f`) and its bytes.
fn contents(dir: &Path) -> BTreeMap<PathBuf, (char, Vec<u8>)> {
    let mut found = BTreeMap::new();
    let mut folders = vec![dir.to_owned()];
    while let Some(folder) = folders.pop() {
        let children = fs::read_dir(folder).unwrap().map(|child| child.unwrap().path());
        for path in children.filter(|path| !path.ends_with(".git")) {
            let metadata = path.symlink_metadata().unwrap();
            let described = if metadata.is_dir() {
                folders.push(path.clone());
                ('d', Vec::new())
            } else if metadata.is_symlink() {
                ('l', fs::read_link(&path).unwrap().into_os_string().into_vec())
            } else {
                let executable = metadata.permissions().mode() & 0o100 != 0;
                (if executable { 'x' } else { 'f' }, fs::read(&path).unwrap())
            };
            found.insert(path.strip_prefix(dir).unwrap().to_owned(), described);
        }
    }
    found
}
