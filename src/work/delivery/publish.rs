//! Pushes an accepted commit, and opens or updates its pull request. Both can be repeated.

use std::fmt::Write;

use tokio::sync::MutexGuard;

use super::project::branch_of;
use super::{DeliveryWork, missing};
use crate::kernel::ids::{CommitId, MatterId};
use crate::kernel::kind::Setback;
use crate::kernel::text::{excerpt, listed};
use crate::rooms::delivery::evidence::Proven;
use crate::rooms::delivery::job::{Casefile, Outcome};
use crate::rooms::delivery::task::Acceptance;
use crate::rooms::delivery::wording::figures;
use crate::tools::desk::Desk;
use crate::tools::git::GitError;
use crate::tools::github::{self, PullRequest};
use crate::work::Done;

impl DeliveryWork {
    pub(super) async fn publish(
        &self,
        desk: &Desk,
        case: &Casefile,
        commit: &CommitId,
    ) -> Done<Outcome> {
        let (task, head) = (&case.task, branch_of(&case.task.id));
        let (_, base) = self.source.as_ref().ok_or_else(|| missing("a repository"))?;
        let accepted = task.acceptances.last().ok_or_else(|| missing("an acceptance"))?;
        let proven = accepted.proven().ok_or_else(|| missing("evidence"))?;
        self.push(desk, case, commit).await?;
        let Some((settings, token)) = &self.github else { return Ok(Outcome::Published(None)) };
        let pushed = |why: &dyn std::fmt::Display| {
            Setback::Failed(format!("The commit is on {head}, but has no pull request. {why}"))
        };
        let token =
            token.as_ref().ok_or_else(|| pushed(&"Ask the operator to set GITHUB_TOKEN."))?;
        let pull = PullRequest {
            head: head.to_string(),
            base: base.to_string(),
            title: unlinked(&format!("{}: {}", task.id, task.title())),
            body: description(accepted, proven),
        };
        let opening = github::open_or_update(settings, token, &pull);
        match desk
            .leash
            .stop
            .run_until_cancelled(opening)
            .await
            .ok_or_else(|| pushed(&"It was stopped."))?
        {
            Ok(opened) => Ok(Outcome::Published(Some(opened.url))),
            Err(error) => Err(match error.into() {
                Setback::Failed(why) => pushed(&why),
                paused => paused,
            }),
        }
    }

    async fn push(&self, desk: &Desk, case: &Casefile, commit: &CommitId) -> Done<()> {
        let (remote, _) = self.source.as_ref().ok_or_else(|| missing("a repository"))?;
        let (project, id, head) = (self.project().await?, &case.task.id, branch_of(&case.task.id));
        let (base, pushes) =
            (self.base(desk, case).await?, project.fetch(remote, &head, &desk.leash).await?);
        let upstream = self.load_upstream(case, &base, pushes).await?;
        let has_removed_history = async |commit: Option<CommitId>| {
            let (Some(commit), upstream) = (commit, upstream.clone()) else { return Ok(false) };
            self.git(move |project| upstream.has_removed_history(project, &commit)).await
        };
        // A cancelled task takes no `refresh`, but every build does the same.
        let refresh =
            if case.task.cancelled { format!("change {id} TEXT") } else { format!("refresh {id}") };
        if has_removed_history(Some(commit.clone())).await? {
            return Err(Setback::Failed(format!(
                "A force push or a deleted branch has removed commits that this one is built on, and \
                 publishing would bring them back. The lead can reapply the work without them with: {refresh}"
            )));
        }
        let _pushing = self.lock_pushing(desk).await?;
        match project.push(remote, commit, &head, &desk.leash).await {
            Err(error @ GitError::Diverged { .. }) => {
                let next = match has_removed_history(upstream.pushes.clone()).await? {
                    true => format!(
                        "A force push removed some of them from the base. Delete {head} there, and \
                         publish again. If people have pushed to it since this commit was made, \
                         first keep their changes with: {refresh}"
                    ),
                    false => format!("The lead can merge them with: {refresh}"),
                };
                Err(Setback::Failed(format!("{error}. {next}")))
            }
            pushed => Ok(pushed?),
        }
    }

    pub(super) async fn check_push(
        &self,
        desk: &Desk,
        task: &MatterId,
        commit: &CommitId,
    ) -> Done<Outcome> {
        let (remote, _) = self.source.as_ref().ok_or_else(|| missing("a repository"))?;
        let (project, _pushing) = (self.project().await?, self.lock_pushing(desk).await?);
        Ok(Outcome::PushChecked(
            project.is_on_branch(remote, commit, &branch_of(task), &desk.leash).await?,
        ))
    }

    async fn lock_pushing(&self, desk: &Desk) -> Done<MutexGuard<'_, ()>> {
        let guard = desk.leash.stop.run_until_cancelled(self.pushing.lock()).await;
        guard.ok_or_else(|| Setback::Failed("The job was stopped.".into()))
    }
}

fn description(
    accepted: &Acceptance,
    Proven { candidate, tests, review, packet }: Proven,
) -> String {
    let (offer, handover) = (&accepted.brief, &packet.handover);
    let brief = &offer.content().brief;
    let signers =
        offer.signatures().iter().map(|(seat, one)| format!("{} ({seat})", one.act.by.name));
    let (task, revision, hash) = (&offer.terms().matter, offer.revision(), offer.digest());
    let facts = [
        format!("{task} {revision} was confirmed by {}. Its hash is {hash}", listed(signers)),
        format!("{} accepted commit {}", accepted.act.by.name, candidate.commit),
        format!("{}; {}", figures::coverage(brief, tests), figures::test_counts(tests)),
        format!("The reviewing agent {}: {}", figures::verdict(review), review.summary),
    ];
    let mut body = format!("{}\n", inert(&handover.summary));
    let mut section = |heading: &str, items: &[String]| {
        let items: String = items.iter().map(|item| format!("- {}\n", inert(item))).collect();
        if !items.is_empty() {
            let _ = write!(body, "\n## {heading}\n\n{items}");
        }
    };
    section("Evidence", &facts);
    section("Worth knowing", &figures::cautions(candidate, tests, 5));
    section("Limitations", &handover.limitations);
    section("Not included", &brief.out_of_scope);
    let _ = write!(
        body,
        "\n## Brief\n\n{}\n\n| | Requirement | Shown by |\n|---|---|---|\n",
        inert(&brief.objective)
    );
    for requirement in &brief.requirements {
        let id = &requirement.id;
        let shown_by = match tests.cited_for(id) {
            [] => format!("Inspection: {}", candidate.why_untested(id).unwrap_or_default()),
            cited => listed(cited),
        };
        let _ = writeln!(body, "| {id} | {} | {} |", inert(&requirement.rule), inert(&shown_by));
    }
    body
}

/// Words that GitHub's markdown shows as they are, on one line.
fn inert(words: &str) -> String {
    let line = unlinked(&excerpt(words, 2000));
    let marks = line
        .chars()
        .flat_map(|one| one.is_ascii_punctuation().then_some('\\').into_iter().chain([one]));
    marks.collect()
}

fn unlinked(words: &str) -> String {
    github::defused(words, '\u{200B}')
}
