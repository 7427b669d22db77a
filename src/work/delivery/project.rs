//! The room's repository: where work starts, and what it has changed.

use std::path::Path;

use super::DeliveryWork;
use crate::kernel::card::Stored;
use crate::kernel::ids::{CommitId, MatterId};
use crate::kernel::kind::Setback;
use crate::rooms::delivery::evidence::{Candidate, Change, ChangedFile};
use crate::rooms::delivery::job::{Casefile, Outcome};
use crate::tools::desk::Desk;
use crate::tools::git::{Branch, GitError, Project, Remote, Start};
use crate::tools::process::Leash;
use crate::work::{Done, blocking};

/// More of a project's guidance than this would crowd out the brief.
const GUIDANCE_BYTES: usize = 32 << 10;
pub const BRANCH_PREFIX: &str = "pact/";

pub fn branch_of(task: &MatterId) -> Branch {
    format!("{BRANCH_PREFIX}{task}").parse().expect("a task's id is a letter and a number")
}

/// The tip of a room's branch, or the empty project if only PactRoom has ever pushed there.
pub async fn base_of(
    project: &Project,
    remote: &Remote,
    branch: &Branch,
    leash: &Leash,
) -> Done<CommitId> {
    if let Some(tip) = project.fetch(remote, branch, leash).await? {
        return Ok(tip);
    }
    let (local, source) = (project.clone(), (remote.clone(), branch.clone()));
    let has_existed =
        blocking(move || Ok(!local.list_fetched_tips(&source.0, &source.1)?.is_empty()));
    let reason = if has_existed.await? {
        format!(
            "{remote} no longer has the branch {branch}. Push it again, or have the room's `branch` name another."
        )
    } else if project.is_empty(remote, BRANCH_PREFIX, leash).await? {
        return Ok(project.root());
    } else {
        format!("{remote} has no branch {branch}. The room's `branch` must name another.")
    };
    Err(Setback::Failed(reason))
}

impl DeliveryWork {
    pub(super) async fn git<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Project) -> Result<T, GitError> + Send + 'static,
    ) -> Done<T> {
        let dir = self.project_dir.clone();
        blocking(move || Ok(work(&Project::open(&*dir)?)?)).await
    }

    pub(super) async fn project(&self) -> Done<Project> {
        self.git(|project| Ok(project.clone())).await
    }

    /// The project as it stands now.
    pub(super) async fn base(&self, desk: &Desk, case: &Casefile) -> Done<CommitId> {
        let project = self.project().await?;
        let Some((remote, branch)) = &self.source else {
            return Ok(case.head.clone().unwrap_or_else(|| project.root()));
        };
        desk.wait_for_tool(base_of(&project, remote, branch, &desk.leash)).await
    }

    /// The task's own last commit, merged with whatever people have pushed to its branch and
    /// with `base`.
    pub(super) async fn start(&self, desk: &Desk, case: &Casefile, base: &CommitId) -> Done<Start> {
        let task = &case.task;
        // Before an acceptance that branch may be a stranger's, so it waits for the lead's word.
        let with_pushes = !task.acceptances.is_empty() || task.refreshed;
        let pushes = match self.source.as_ref().filter(|_| with_pushes) {
            Some((remote, _)) => {
                let (project, branch) = (self.project().await?, branch_of(&task.id));
                desk.wait_for_tool(project.fetch(remote, &branch, &desk.leash)).await?
            }
            None => None,
        };
        let (upstream, own) =
            (self.load_upstream(case, base, pushes).await?, task.find_own_commit().cloned());
        self.git(move |project| upstream.combine(project, own.as_ref())).await
    }

    pub(super) async fn is_same_tree(&self, one: &CommitId, other: &CommitId) -> Done<bool> {
        let (one, other) = (one.clone(), other.clone());
        self.git(move |project| Ok(project.tree_of(&one)? == project.tree_of(&other)?)).await
    }

    /// Writes the files that new work would start from, with any conflicts marked.
    pub(super) async fn check_out(&self, start: &Start, dir: &Path) -> Done<()> {
        let (start, dir) = (start.clone(), dir.to_owned());
        self.git(move |project| project.checkout(&start, &dir)).await
    }

    /// Writes a commit's files for an agent that only reads.
    pub(super) async fn lay_out(&self, commit: &CommitId, dir: &Path) -> Done<()> {
        let (commit, dir) = (commit.clone(), dir.to_owned());
        self.git(move |project| project.export_for_reading(&commit, &dir)).await
    }

    pub(super) async fn export(&self, commit: &CommitId, dir: &Path) -> Done<()> {
        let (commit, dir) = (commit.clone(), dir.to_owned());
        self.git(move |project| project.export(&commit, &dir)).await
    }

    /// The base's `AGENTS.md`. A candidate's could be the builder's own instructions.
    pub(super) async fn guidance(&self, base: &CommitId) -> Done<String> {
        let base = base.clone();
        let text = self.git(move |project| project.read(&base, "AGENTS.md")).await?;
        let text = text.unwrap_or_default();
        Ok(String::from_utf8_lossy(&text[..text.len().min(GUIDANCE_BYTES)]).into_owned())
    }

    /// Keeps a commit for good, before the database names it.
    pub(super) async fn pin(&self, commit: &CommitId) -> Done<()> {
        let commit = commit.clone();
        self.git(move |project| project.set_ref(&format!("refs/pactroom/kept/{commit}"), &commit))
            .await
    }

    pub(super) async fn measure(
        &self,
        base: &CommitId,
        commit: &CommitId,
        ignored: Vec<String>,
    ) -> Done<Change> {
        let (base, commit) = (base.clone(), commit.clone());
        let diff = self.git(move |project| project.diff(&base, &commit)).await?;
        let files = diff.files.iter().map(|file| ChangedFile {
            path: file.path.clone(),
            added: file.added,
            removed: file.removed,
        });
        Ok(Change {
            files: files.collect(),
            added: diff.files.iter().map(|file| file.added).sum(),
            removed: diff.files.iter().map(|file| file.removed).sum(),
            patch: Stored::from_bytes(&diff.patch),
            ignored,
        })
    }

    pub(super) async fn generate_patch(&self, candidate: &Candidate) -> Done<Vec<u8>> {
        let (base, commit) = (candidate.base.clone(), candidate.commit.clone());
        self.git(move |project| Ok(project.diff(&base, &commit)?.patch)).await
    }

    pub(super) async fn move_refs(
        &self,
        head: Option<CommitId>,
        branches: Vec<(MatterId, CommitId)>,
    ) -> Done<Outcome> {
        let branches = branches.into_iter().map(|(task, tip)| (branch_of(&task).to_string(), tip));
        for (branch, tip) in branches.chain(head.map(|head| ("main".into(), head))) {
            self.git(move |project| project.set_ref(&format!("refs/heads/{branch}"), &tip)).await?;
        }
        Ok(Outcome::Done)
    }
}
