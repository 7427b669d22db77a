//! Ties a directory of plain files to a git commit, with no repository at hand.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

use git2::{ObjectType, Oid, Repository};
use serde::{Deserialize, Serialize};

use crate::kernel::ids::CommitId;
use crate::kernel::receipt::require;

const SUBMODULE: i32 = 0o160000;

/// What it takes, beside the files, to compute a commit's id.
#[derive(Debug, Serialize, Deserialize)]
pub struct CommitProof {
    pub id: CommitId,
    pub tree: String,
    /// The commit object, in hex, since its message need not be UTF-8.
    #[serde(with = "hex")]
    object: Vec<u8>,
    /// Each submodule's commit, by its path in hex. An export has an empty directory there.
    submodules: BTreeMap<String, String>,
}

impl CommitProof {
    pub fn read(repository: &Path, id: &CommitId) -> Result<Self, git2::Error> {
        let repository = Repository::open_bare(repository)?;
        let commit = repository.find_commit(id.0.parse()?)?;
        let (mut submodules, mut trees) = (BTreeMap::new(), vec![(Vec::new(), commit.tree_id())]);
        while let Some((dir, tree)) = trees.pop() {
            for entry in &repository.find_tree(tree)? {
                let path = || [&dir, entry.name_bytes()].concat();
                if entry.filemode() == SUBMODULE {
                    submodules.insert(hex::encode(path()), entry.id().to_string());
                } else if entry.kind() == Some(ObjectType::Tree) {
                    trees.push(([path(), b"/".into()].concat(), entry.id()));
                }
            }
        }
        let object = repository.odb()?.read(commit.id())?.data().to_vec();
        Ok(Self { id: id.clone(), tree: commit.tree_id().to_string(), object, submodules })
    }

    /// Checks that `dir` holds this commit's files and no others.
    pub fn check(&self, dir: &Path) -> Result<(), String> {
        let id = Oid::hash_object(ObjectType::Commit, &self.object)
            .map_err(|error| error.to_string())?;
        let names_tree = self.object.starts_with(format!("tree {}\n", self.tree).as_bytes());
        require(
            id.to_string() == self.id.0 && names_tree,
            "the commit does not have the id that it names",
        )?;
        let tree = self.tree_of(dir, Path::new("")).and_then(|tree| hash(ObjectType::Tree, &tree));
        let tree = tree.map_err(|error| format!("{} cannot be read: {error}", dir.display()))?;
        let differs = "the source is not the accepted commit: a file was changed, added or removed, \
                       or its executable bit was";
        require(tree.to_string() == self.tree, differs)
    }

    /// A directory as git's tree object.
    fn tree_of(&self, root: &Path, dir: &Path) -> io::Result<Vec<u8>> {
        let mut entries = BTreeMap::new();
        for entry in fs::read_dir(root.join(dir))? {
            let entry = entry?;
            let mut sorts_as = entry.file_name();
            let (path, about) = (dir.join(entry.file_name()), entry.metadata()?);
            let (mode, id) = if about.is_symlink() {
                (
                    "120000",
                    hash(ObjectType::Blob, entry.path().read_link()?.as_os_str().as_bytes())?,
                )
            } else if about.is_file() {
                let mode =
                    if about.permissions().mode() & 0o100 == 0 { "100644" } else { "100755" };
                (mode, Oid::hash_file(ObjectType::Blob, entry.path()).map_err(io::Error::other)?)
            } else {
                let tree = self.tree_of(root, &path)?;
                match self.submodules.get(&hex::encode(path.as_os_str().as_bytes())) {
                    Some(commit) if tree.is_empty() => {
                        ("160000", commit.parse().map_err(io::Error::other)?)
                    }
                    _ => {
                        sorts_as.push("/");
                        ("40000", hash(ObjectType::Tree, &tree)?)
                    }
                }
            };
            let line = [mode.as_bytes(), b" ", entry.file_name().as_bytes(), b"\0", id.as_bytes()]
                .concat();
            entries.insert(sorts_as, line);
        }
        Ok(entries.into_values().flatten().collect())
    }
}

fn hash(kind: ObjectType, bytes: &[u8]) -> io::Result<Oid> {
    Oid::hash_object(kind, bytes).map_err(io::Error::other)
}
