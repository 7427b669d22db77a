//! Where a remote's branches have been, and which commits one history has that another lacks.

use std::collections::BTreeSet;

use git2::{Commit, ErrorCode, Sort};

use super::{AUTHOR, Branch, GitError, Project, Remote, commit_id, find};
use crate::kernel::digest::Digest;
use crate::kernel::ids::CommitId;

/// The trailer that names the task for which PactRoom made a commit.
pub const TASK_TRAILER: &str = "Pact-Task";
/// Followed by `COMMIT/SOURCE`, for each commit that has the changes of a source without its history.
const REAPPLIED_PREFIX: &str = "refs/pactroom/reapplied/";

pub struct HistoryEntry {
    pub id: CommitId,
    pub parents: Vec<CommitId>,
    /// Whether PactRoom is the committer.
    pub is_by_pactroom: bool,
    /// The value of [`TASK_TRAILER`], in a commit by PactRoom.
    pub task: Option<String>,
}

/// Each tip that was fetched from `branch` is kept under this prefix, followed by its id.
pub(super) fn format_tip_prefix(remote: &Remote, branch: &Branch) -> String {
    format!("refs/pactroom/tips/{}/", Digest::of(&(remote.to_string(), branch.as_str())).short())
}

impl Project {
    /// Every commit that [`Project::fetch`] has found at the tip of `branch`.
    pub fn list_fetched_tips(
        &self,
        remote: &Remote,
        branch: &Branch,
    ) -> Result<BTreeSet<CommitId>, GitError> {
        self.list_ref_targets(&format!("{}*", format_tip_prefix(remote, branch)))
    }

    /// The commits that were reapplied to make `commit`.
    pub fn list_reapplied_sources(
        &self,
        commit: &CommitId,
    ) -> Result<BTreeSet<CommitId>, GitError> {
        self.list_ref_targets(&format!("{REAPPLIED_PREFIX}{commit}/*"))
    }

    /// A ref and not a trailer, because a forge serves a removed commit to whoever has its id.
    pub(super) fn record_reapplied_source(
        &self,
        commit: &CommitId,
        source: &CommitId,
    ) -> Result<(), GitError> {
        self.set_ref(&format!("{REAPPLIED_PREFIX}{commit}/{source}"), source)
    }

    /// The history of `heads` without that of `excluded`, each child before its parents.
    pub fn list_history<'a>(
        &self,
        heads: impl IntoIterator<Item = &'a CommitId>,
        excluded: &[&CommitId],
    ) -> Result<Vec<HistoryEntry>, GitError> {
        let repo = self.repo()?;
        let mut walk = repo.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL)?;
        for head in heads {
            walk.push(find(&repo, head)?.id())?;
        }
        for head in excluded {
            walk.hide(find(&repo, head)?.id())?;
        }
        walk.map(|id| Ok(HistoryEntry::from(&repo.find_commit(id?)?))).collect()
    }

    /// `None` if the two histories are unrelated.
    pub fn find_merge_base(
        &self,
        one: &CommitId,
        other: &CommitId,
    ) -> Result<Option<CommitId>, GitError> {
        let repo = self.repo()?;
        match repo.merge_base(find(&repo, one)?.id(), find(&repo, other)?.id()) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            found => Ok(Some(commit_id(found?))),
        }
    }

    fn list_ref_targets(&self, glob: &str) -> Result<BTreeSet<CommitId>, GitError> {
        let repo = self.repo()?;
        let mut targets = BTreeSet::new();
        for reference in repo.references_glob(glob)? {
            targets.extend(reference?.target().map(commit_id));
        }
        Ok(targets)
    }
}

impl From<&Commit<'_>> for HistoryEntry {
    fn from(commit: &Commit<'_>) -> Self {
        let is_by_pactroom = commit.committer().email_bytes() == AUTHOR.1.as_bytes();
        let message = String::from_utf8_lossy(commit.message_bytes());
        let task = message
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(TASK_TRAILER)?.strip_prefix(": "));
        Self {
            id: commit_id(commit.id()),
            parents: commit.parent_ids().map(commit_id).collect(),
            is_by_pactroom,
            task: task.filter(|_| is_by_pactroom).map(String::from),
        }
    }
}
