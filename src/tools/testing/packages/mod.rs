//! A project's dependencies: installed once by `setup`, cached, and copied to each job.

mod cache;
mod manifests;
mod setup;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cache::{Contents, Entry};
pub(super) use manifests::REQUIREMENTS;
pub use manifests::{is_lock_file, is_manifest};
pub use setup::SetupInputs;
use walkdir::WalkDir;

use super::{TestError, files};
use crate::tools::state_dir::remove_tree;
use crate::tools::toolchains::Toolchains;

/// A finished setup, which stays in the cache while this value lives.
#[derive(Clone, Debug)]
pub struct Packages {
    entry: Arc<Entry>,
    contents: Arc<Contents>,
    toolchains: Toolchains,
}

/// One job's own copy of the packages.
#[derive(Clone, Debug)]
pub struct Installed {
    /// What was put into the workspace, named from its root. None of it belongs in a commit.
    pub placed: Vec<PathBuf>,
    /// The room's toolchains, with the variables that lead them to this copy.
    pub toolchains: Toolchains,
}

impl Packages {
    /// Copies the packages into a job's directories, in place of any earlier copy. Blocks.
    pub fn install(&self, workspace: &Path, home: &Path) -> Result<Installed, TestError> {
        let moves = [(self.entry.workspace(), workspace), (self.entry.home(), home)];
        let is_absent = |path: &&PathBuf| workspace.join(path).symlink_metadata().is_err();
        let mut placed = Vec::new();
        for path in self.contents.lock_files.iter().filter(is_absent).chain(&self.contents.added) {
            if files::vacate(workspace, path)? {
                self.copy(&self.entry.workspace().join(path), &workspace.join(path), &moves)?;
                placed.push(path.clone());
            }
        }
        for found in fs::read_dir(self.entry.home())? {
            let found = found?;
            let target = home.join(found.file_name());
            remove_tree(&target)?;
            self.copy(&found.path(), &target, &moves)?;
        }
        Ok(Installed { toolchains: self.toolchains_for(workspace, home, &placed), placed })
    }

    /// Brings the workspace's lock files up to date with `setup`. One that the project does not
    /// keep is written only if `add_new`. Blocks.
    pub fn update_lock_files(&self, workspace: &Path, add_new: bool) -> Result<(), TestError> {
        for path in self.contents.lock_files.iter().filter(|path| is_lock_file(path)) {
            let is_wanted = add_new || workspace.join(path).symlink_metadata().is_ok();
            if is_wanted && files::vacate(workspace, path)? {
                fs::copy(self.entry.workspace().join(path), workspace.join(path))?;
            }
        }
        Ok(())
    }

    /// The content of a lock file that `setup` made or rewrote. Blocks.
    pub fn lock_file(&self, path: &Path) -> Option<Vec<u8>> {
        let written = self.contents.lock_files.iter().find(|written| *written == path)?;
        fs::read(self.entry.workspace().join(written)).ok()
    }

    /// Copies a tree, and points the links, launchers and editable installs in it at the job's
    /// own directories. `moves` pairs each directory of the setup with the job's.
    fn copy(&self, source: &Path, target: &Path, moves: &[(PathBuf, &Path)]) -> io::Result<()> {
        let relocate = |text: String| {
            moves.iter().fold(text, |text, (old, new)| {
                text.replace(&*old.to_string_lossy(), &new.to_string_lossy())
            })
        };
        for found in WalkDir::new(source).follow_root_links(false) {
            let found = found?;
            let (from, kind) = (found.path(), found.file_type());
            let to: PathBuf = target.iter().chain(&files::relative(source, from)).collect();
            if kind.is_dir() {
                fs::create_dir(to)?;
            } else if kind.is_symlink() {
                symlink(relocate(from.read_link()?.to_string_lossy().into_owned()), to)?;
            } else if self.contents.to_relocate.contains(&files::relative(&self.entry.dir, from)) {
                fs::write(&to, relocate(String::from_utf8_lossy(&fs::read(from)?).into_owned()))?;
                fs::set_permissions(to, from.metadata()?.permissions())?;
            } else if kind.is_file() {
                fs::copy(from, &to)?;
                // Python recompiles a module whose time has changed.
                File::open(to)?.set_modified(found.metadata()?.modified()?)?;
            }
        }
        Ok(())
    }

    fn toolchains_for(&self, workspace: &Path, home: &Path, placed: &[PathBuf]) -> Toolchains {
        let mut toolchains = self.toolchains.clone();
        // Only what setup made goes on the PATH: a committed `.venv` could replace the runner.
        for (dir, bin) in [("node_modules", ".bin"), ("venv", "bin"), (".venv", "bin")] {
            if placed.iter().any(|path| path == Path::new(dir)) {
                toolchains.prefer(&workspace.join(dir).join(bin));
            }
        }
        let target = home.join("target").to_string_lossy().into_owned();
        for (name, value) in [("CARGO_NET_OFFLINE", "true".into()), ("CARGO_TARGET_DIR", target)] {
            toolchains.env.entry(name.into()).or_insert(value);
        }
        toolchains
    }
}
