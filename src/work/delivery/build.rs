//! The jobs that make a candidate: the builder, and a merge that needs none.

use super::packages::Supplies;
use super::{BUILDER, DeliveryWork, compute_effect, evidence, signed};
use crate::kernel::ids::CommitId;
use crate::kernel::kind::Setback;
use crate::kernel::text::{excerpt, visible};
use crate::rooms::delivery::brief::BriefOffer;
use crate::rooms::delivery::evidence::Candidate;
use crate::rooms::delivery::job::{Built, Casefile, Outcome};
use crate::rooms::delivery::results::{BuildReport, BuildStatus};
use crate::rooms::delivery::task::Next;
use crate::tools::desk::Desk;
use crate::tools::git::{Committed, GitError, Start, TASK_TRAILER};
use crate::tools::github;
use crate::work::Done;
use crate::work::crew::Bench;
use crate::work::prompt::Prompt;

impl DeliveryWork {
    pub(super) async fn build(&self, desk: &Desk, case: &Casefile) -> Done<Outcome> {
        let (task, offer) = (&case.task, signed(case)?);
        let base = self.base(desk, case).await?;
        let start = self.start(desk, case, &base).await?;
        let packages = &task.work.packages;
        let allowed = packages.allowed.as_ref().or(packages.installed.as_ref());
        let supplies =
            self.supplies(desk, case, &base, allowed).await.map_err(|setback| match setback {
                Setback::Failed(why) if packages.allowed.is_some() => Setback::Failed(format!(
                    "The allowed packages were not installed. If they are the wrong ones, tell the \
                 builder with: rework {} TEXT\n{why}",
                    task.id
                )),
                other => other,
            })?;

        let mut bench = Bench::new(desk, "build", &self.toolchains)?;
        self.check_out(&start, &bench.workspace).await?;
        if allowed.is_some() {
            supplies.update_lock_files(&bench).await?;
        }
        let placed = supplies.install(&mut bench).await?.placed;

        let prompt = self.orders(case, &base, &supplies, &bench).await?;
        let prompt = self.crew.hand_over(&offer.content().attachments, &mut bench, prompt).await?;
        let prompt = this_round(prompt, case, &start);
        let check = |report: BuildReport| report.checked(&offer.content().brief);
        let report = self.crew.ask((desk, &bench), &BUILDER, prompt, check).await?;

        let (message, secrets) =
            (message(offer, &task.title(), &report.summary), desk.leash.secrets.clone());
        let before = task.find_own_commit().unwrap_or(&start.parents[0]).clone();
        let committed = self.git(move |project| {
            match project.commit(&start, Some(&bench.workspace), &placed, &message, &secrets) {
                Err(GitError::Rejected(why)) => Ok(Err(why)),
                committed => committed.map(Ok),
            }
        });
        let summary = report.summary.clone();
        let result = match committed.await? {
            Ok(committed) => self.what_was_built(report, committed, base, &supplies).await?,
            // Its question may be about the very conflict that it left.
            Err(_) if report.status == BuildStatus::Blocked => Built::Blocked {
                so_far: before,
                question: report.blocker.unwrap_or(report.summary),
            },
            Err(why) => rejected(&why),
        };
        Ok(Outcome::Built { summary, result })
    }

    /// Merges in the latest base and people's pushes. Conflicts are left for the builder.
    pub(super) async fn merge(&self, desk: &Desk, case: &Casefile) -> Done<Outcome> {
        let (offer, old) = (signed(case)?, evidence(case)?.candidate);
        let base = self.base(desk, case).await?;
        let start = self.start(desk, case, &base).await?;
        if !start.conflicts.is_empty() {
            return Ok(Outcome::Merged(None));
        }
        let message = message(offer, "Merge the project's latest changes", "");
        let secrets = desk.leash.secrets.clone();
        let merged = self.git(move |project| project.commit(&start, None, &[], &message, &secrets));
        let commit = merged.await?.commit;
        self.pin(&commit).await?;
        let change = self.measure(&base, &commit, old.change.ignored.clone()).await?;
        Ok(Outcome::Merged(Some(Candidate::new(commit, base, change, old.coverage.clone()).into())))
    }

    /// The part of the builder's material that stays the same from one repair to the next.
    async fn orders(
        &self,
        case: &Casefile,
        base: &CommitId,
        supplies: &Supplies,
        bench: &Bench,
    ) -> Done<Prompt> {
        let (brief, settings) = (&signed(case)?.content().brief, self.runner.settings());
        let prompt = Prompt::default()
            .note(supplies.profile.how_to_cite())
            .records("the command that runs the tests", &settings.command)
            .records("checks that must also exit 0", &settings.checks)
            .records("files that the test run should make, to show to the lead", &settings.show)
            .guidance(&self.guidance(base).await?);
        let prompt = prompt.brief_with_agreements(brief, &compute_effect(case)?, bench).await?;
        let Some(error) = &supplies.setup_error else { return Ok(prompt) };
        let advice = "The project's dependency manifests cannot be installed, so you have the packages of an \
            earlier commit. If a manifest names a package that does not exist, remove it, or ask for the right one.";
        Ok(prompt.note(advice).data("the installation's error", error))
    }

    async fn what_was_built(
        &self,
        report: BuildReport,
        Committed { commit, ignored }: Committed,
        base: CommitId,
        supplies: &Supplies,
    ) -> Done<Built> {
        self.pin(&commit).await?;
        let blocker = report.blocker.unwrap_or(report.summary);
        Ok(match report.status {
            BuildStatus::Done => {
                let change = self.measure(&base, &commit, ignored).await?;
                Built::Candidate(Candidate::new(commit, base, change, report.coverage).into())
            }
            BuildStatus::Blocked => Built::Blocked { so_far: commit, question: blocker },
            BuildStatus::NeedsPackages => {
                match self.package_request(supplies, (&base, &commit), blocker).await? {
                    Ok(request) => Built::NeedsPackages { so_far: commit, request },
                    Err(why) => rejected(why),
                }
            }
        })
    }
}

fn rejected(why: &str) -> Built {
    Built::Rejected(format!("{why} That attempt's changes were not kept."))
}

/// What is particular to this time that the builder is sent in.
fn this_round(mut prompt: Prompt, case: &Casefile, start: &Start) -> Prompt {
    let work = &case.task.work;
    if work.latest.is_some() {
        let coverage = work.candidate.iter().flat_map(|candidate| &candidate.coverage);
        prompt = prompt.note("Your earlier work on this brief is in the directory.");
        prompt = prompt.records("the coverage that you gave last", coverage);
    }
    if work.packages.allowed.is_some() {
        prompt = prompt.note("The packages that you asked for are now installed. Go on.");
    }
    let asked = case.ledger.iter().rev().find(|entry| entry.fact.kind == "block");
    // Enough to tell what the lead's notes answer. Problems that still stand follow in full.
    let asked = asked.filter(|_| !work.notes.is_empty());
    let asked =
        asked.map(|entry| excerpt(&entry.fact.detail.to_string(), 2000)).unwrap_or_default();
    prompt =
        prompt.data("why the work last stopped", &asked).records("the lead's notes", &work.notes);
    if let Some(Next::Build(problems)) = &work.next {
        prompt = problems.iter().fold(prompt, |prompt, problem| prompt.data("to mend", problem));
    }
    if !start.reapplied.is_empty() {
        prompt = prompt.note(
            "People removed commits from the project, as with a force push, and your earlier work was \
             reapplied without them. Restore nothing that they held, in a conflict either: it may be \
             a leaked secret. A conflicting path that is absent was deleted, with your changes to it.",
        );
    }
    prompt.records("paths with merge conflicts", &start.conflicts)
}

/// An agent's words are indented, so that git reads no trailer and no command in them.
fn message(offer: &BriefOffer, subject: &str, summary: &str) -> String {
    let (task, revision, digest) = (&offer.terms().matter, offer.revision(), offer.digest());
    let [subject, summary] = [subject, summary].map(|words| github::defused(&visible(words), ' '));
    let summary = textwrap::indent(&textwrap::fill(&excerpt(&summary, 2000), 68), "    ");
    let paragraphs = [
        excerpt(&format!("{task}: {subject}"), 72),
        summary.trim_end().into(),
        format!("{TASK_TRAILER}: {task}\nPact-Revision: {revision}\nPact-Digest: {digest}\n"),
    ];
    let paragraphs: Vec<_> = paragraphs.into_iter().filter(|text| !text.is_empty()).collect();
    paragraphs.join("\n\n")
}
