//! Combines a task's work with the project's branches, without commits that people have removed.
//!
//! People force a commit out to retract it, for instance because it holds a password. A merge
//! would bring it back, so work that descends from it is reapplied as a change instead.

use std::collections::BTreeSet;

use super::DeliveryWork;
use super::project::branch_of;
use crate::kernel::ids::{CommitId, MatterId};
use crate::rooms::delivery::job::Casefile;
use crate::tools::git::{GitError, HistoryEntry, Project, Start};
use crate::work::Done;

type Commits = BTreeSet<CommitId>;

#[derive(Clone)]
pub struct Upstream {
    task: MatterId,
    base: CommitId,
    /// The tip of the task's own branch, if it exists and was fetched.
    pub pushes: Option<CommitId>,
    /// `None` in a room that owns its project, from which nobody can remove a commit.
    former_tips: Option<FormerTips>,
}

/// Every tip that each of the two branches is known to have had.
#[derive(Clone)]
struct FormerTips {
    base: Commits,
    pushes: Commits,
}

/// A history that holds removed commits.
struct Split {
    /// The latest commits that have no removed one in their history. They can still be merged.
    intact_heads: Commits,
    removed_heads: Commits,
}

impl DeliveryWork {
    pub(super) async fn load_upstream(
        &self,
        case: &Casefile,
        base: &CommitId,
        pushes: Option<CommitId>,
    ) -> Done<Upstream> {
        let (task, base) = (case.task.id.clone(), base.clone());
        let upstream = Upstream { task, base, pushes, former_tips: None };
        let Some((remote, branch)) = self.source.clone() else { return Ok(upstream) };
        let collect_recorded = |kind: &str, field: &str| -> Commits {
            let facts =
                case.ledger.iter().map(|entry| &entry.fact).filter(|fact| fact.kind == kind);
            facts.filter_map(|fact| fact.detail[field].as_str()).map(CommitId::from).collect()
        };
        // The ledger also has the bases from before a change of `repo` or `branch`.
        let bases = collect_recorded("candidate", "base");
        let published = collect_recorded("publication", "commit");
        self.git(move |project| {
            let former_tips = FormerTips {
                base: &project.list_fetched_tips(&remote, &branch)? | &bases,
                pushes: &project.list_fetched_tips(&remote, &branch_of(&upstream.task))?
                    | &published,
            };
            Ok(Upstream { former_tips: Some(former_tips), ..upstream })
        })
        .await
    }
}

impl Upstream {
    pub fn has_removed_history(
        &self,
        project: &Project,
        commit: &CommitId,
    ) -> Result<bool, GitError> {
        Ok(self.split_history(project, commit)?.is_some())
    }

    /// The task's `own` commit, people's pushes and the base, as one tree.
    pub fn combine(&self, project: &Project, own: Option<&CommitId>) -> Result<Start, GitError> {
        let (mut merged, mut reapplied) = (Vec::new(), Vec::new());
        for (commit, earlier) in [(own, None), (self.pushes.as_ref(), own)] {
            let Some(commit) = commit else { continue };
            let Some(Split { intact_heads, removed_heads }) =
                self.split_history(project, commit)?
            else {
                merged.push(commit.clone());
                continue;
            };
            let mut since = &intact_heads | &removed_heads;
            since.extend(project.find_merge_base(commit, &self.base)?);
            if let Some(own) = earlier {
                since.extend(self.list_superseded(project, commit, own)?);
            }
            merged.extend(intact_heads);
            reapplied.push((commit, Vec::from_iter(since)));
        }
        merged.push(self.base.clone());
        let start = project.combine(&merged)?;
        reapplied
            .into_iter()
            .try_fold(start, |start, (commit, since)| project.reapply(start, commit, &since))
    }

    /// What `own` already accounts for in the history of `pushes`: the task's published
    /// commits, and people's commits that were reapplied before.
    fn list_superseded(
        &self,
        project: &Project,
        pushes: &CommitId,
        own: &CommitId,
    ) -> Result<Commits, GitError> {
        let (mut sources, mut pending) = (Commits::new(), vec![own.clone()]);
        while let Some(commit) = pending.pop() {
            for entry in project.list_history([&commit], &[&self.base])? {
                if self.is_own(&entry) {
                    let found = project.list_reapplied_sources(&entry.id)?;
                    pending.extend(found.into_iter().filter(|one| sources.insert(one.clone())));
                }
            }
        }
        let mut history = project.list_history([pushes], &[&self.base])?;
        history.retain(|entry| self.is_own(entry) || sources.contains(&entry.id));
        Ok(history.into_iter().map(|entry| entry.id).collect())
    }

    /// `None` if no commit in the history of `commit` has been removed.
    fn split_history(
        &self,
        project: &Project,
        commit: &CommitId,
    ) -> Result<Option<Split>, GitError> {
        let Some(former_tips) = &self.former_tips else { return Ok(None) };
        let root = project.root();
        let in_base = [&self.base, &root];
        let in_either = Vec::from_iter(in_base.into_iter().chain(&self.pushes));
        let collect_ids = |heads: &Commits, excluded: &[&CommitId]| -> Result<Commits, GitError> {
            Ok(project.list_history(heads, excluded)?.into_iter().map(|entry| entry.id).collect())
        };
        let left_base = collect_ids(&former_tips.base, &in_base)?;
        let left_pushes = collect_ids(&former_tips.pushes, &in_either)?;
        let unpushed = collect_ids(&[commit.clone()].into(), &in_either)?;
        let is_removed = |entry: &HistoryEntry| {
            if !unpushed.contains(&entry.id) {
                // Undoing a pull request's merge does not retract the task's own commits.
                return left_base.contains(&entry.id) && !self.is_own(entry);
            }
            // People's commits come only from the two branches, and neither has this one now.
            !entry.is_by_pactroom
                || left_base.contains(&entry.id)
                // Deleting the task's branch retracts none of PactRoom's commits.
                || (self.pushes.is_some() && left_pushes.contains(&entry.id))
        };

        let (mut intact, mut intact_heads, mut removed_heads) =
            <(Commits, Commits, Commits)>::default();
        let mut tainted = Commits::new();
        for entry in project.list_history([commit], &in_base)?.into_iter().rev() {
            let is_removed = is_removed(&entry);
            if !is_removed && !entry.parents.iter().any(|parent| tainted.contains(parent)) {
                intact.insert(entry.id);
                continue;
            }
            intact_heads.extend(entry.parents.iter().filter(|one| intact.contains(one)).cloned());
            if is_removed {
                removed_heads.retain(|head| !entry.parents.contains(head));
                removed_heads.insert(entry.id.clone());
            }
            tainted.insert(entry.id);
        }
        Ok((!removed_heads.is_empty()).then_some(Split { intact_heads, removed_heads }))
    }

    fn is_own(&self, entry: &HistoryEntry) -> bool {
        entry.task.as_ref() == Some(&self.task.0)
    }
}
