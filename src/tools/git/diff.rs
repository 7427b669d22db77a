//! The difference between two commits, as figures and as a patch.

use git2::{Delta, DiffFindOptions, DiffOptions, Patch};

use super::{GitError, Project, find};
use crate::kernel::ids::CommitId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    pub files: Vec<FileChange>,
    /// What `git apply` takes, binary files included.
    pub patch: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    /// Counts of lines, so both are 0 for a binary file.
    pub added: usize,
    pub removed: usize,
}

impl Project {
    /// Neither commit's `.gitattributes` has a say, so a candidate cannot hide a change.
    pub fn diff(&self, from: &CommitId, to: &CommitId) -> Result<Diff, GitError> {
        let repo = self.repo()?;
        let (from, to) = (find(&repo, from)?.tree()?, find(&repo, to)?.tree()?);
        let mut options = DiffOptions::new();
        options.show_binary(true).indent_heuristic(true);
        let mut changes = repo.diff_tree_to_tree(Some(&from), Some(&to), Some(&mut options))?;
        changes.find_similar(Some(DiffFindOptions::new().renames(true)))?;

        // A file that became a link is a deletion and an addition, which git takes in that order.
        let mut order: Vec<_> = changes.deltas().enumerate().collect();
        order.sort_by_key(|(_, delta)| {
            (delta.new_file().path_bytes(), delta.status() != Delta::Deleted)
        });

        let mut diff = Diff::default();
        for (index, delta) in order {
            let Some(mut patch) = Patch::from_diff(&changes, index)? else { continue };
            let text = patch.to_buf()?;
            let mut lines = text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>();
            // libgit2 says that a binary file differs even if only its name or mode does, and
            // git then refuses the patch.
            lines.pop_if(|last| last.starts_with(b"Binary files "));
            diff.patch.extend(lines.concat());
            let (_, added, removed) = patch.line_stats()?;
            let path = delta.new_file().path_bytes().unwrap_or_default();
            diff.files.push(FileChange {
                path: String::from_utf8_lossy(path).into(),
                added,
                removed,
            });
        }
        Ok(diff)
    }
}
