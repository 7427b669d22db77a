//! Runs the tests on clean exports: the base, the candidate, and its tests on the base's code.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::judge::{self, Trial};
use super::packages::Supplies;
use super::{DeliveryWork, compute_effect, evidence, signed};
use crate::kernel::card::File;
use crate::kernel::digest::Digest;
use crate::kernel::ids::CommitId;
use crate::kernel::kind::Setback;
use crate::kernel::text::ending;
use crate::rooms::delivery::evidence::TestRun;
use crate::rooms::delivery::job::{Casefile, Outcome};
use crate::tools::desk::Desk;
use crate::tools::state_dir::remove_tree;
use crate::tools::testing::{self, Installed, Run};
use crate::work::crew::Bench;
use crate::work::{Done, blocking};

const BASELINES_KEPT: usize = 20;

impl DeliveryWork {
    pub(super) async fn test_base(&self, desk: &Desk, case: &Casefile) -> Done<Outcome> {
        self.baseline(desk, case, &self.base(desk, case).await?).await.map(|_| Outcome::Done)
    }

    pub(super) async fn test(&self, desk: &Desk, case: &Casefile) -> Done<Outcome> {
        let candidate = evidence(case)?.candidate;
        let (base, commit) = (&candidate.base, &candidate.commit);
        let baseline = self.baseline(desk, case, base).await?;
        let supplies =
            self.supplies(desk, case, base, case.task.work.packages.installed.as_ref()).await?;
        let (run, bench, installed) = self.run_tests(desk, "candidate", commit, &supplies).await?;
        let agreements = compute_effect(case)?.in_force;
        let trial = Trial::new(&case.task.id, &candidate.coverage, &agreements, (&baseline, &run));
        let rerun = match trial.deserves_rerun() {
            true => Some(self.run_aside(desk, "rerun", commit, &supplies).await?),
            false => None,
        };
        let mut judged = trial.verdict(rerun.as_ref());
        judged.profile = supplies.profile.to_string();
        self.run_checks(desk, &bench, &installed, &mut judged).await?;
        let not_installed = self.not_installed(&supplies, commit).await?;
        if judged.passed() {
            judged.shown = self.shown(desk, &bench).await?;
            let idle = self.pass_on_base(desk, case, &supplies, &baseline, &judged).await?;
            judged.pass_on_base = idle.into_iter().collect();
        } else if let Some(manifest) = not_installed.first() {
            let hint =
                "changed, but its packages were not installed. Return `needs_packages` for that.";
            judged.problems.push(format!("{manifest} {hint}"));
        }
        judged.not_installed = not_installed.into_iter().collect();
        Ok(Outcome::Tested(judged.into()))
    }

    async fn run_tests(
        &self,
        desk: &Desk,
        name: &str,
        commit: &CommitId,
        supplies: &Supplies,
    ) -> Done<(Run, Bench, Installed)> {
        let mut bench = Bench::new(desk, name, &self.toolchains)?;
        self.export(commit, &bench.workspace).await?;
        let installed = supplies.install(&mut bench).await?;
        let Bench { workspace, home, .. } = &bench;
        let run =
            self.runner.run(supplies.profile, workspace, home, &installed, &desk.leash).await?;
        Ok((run, bench, installed))
    }

    /// A run of which only the results matter. Its files go at once: a build can be large.
    async fn run_aside(
        &self,
        desk: &Desk,
        name: &str,
        commit: &CommitId,
        supplies: &Supplies,
    ) -> Done<Run> {
        let (run, Bench { workspace, home, .. }, _) =
            self.run_tests(desk, name, commit, supplies).await?;
        blocking(move || Ok(remove_tree(&workspace).and_then(|()| remove_tree(&home))?)).await?;
        Ok(run)
    }

    async fn run_checks(
        &self,
        desk: &Desk,
        bench: &Bench,
        installed: &Installed,
        judged: &mut TestRun,
    ) -> Done<()> {
        let failed =
            self.runner.check(&bench.workspace, &bench.home, installed, &desk.leash).await?;
        judged.checks_passed = self.runner.settings().checks.len() - failed.len();
        let failed = failed.into_iter().map(|check| {
            let output = ending(&check.output, judge::LOG_CHARACTERS);
            format!("The check {} fails.\n{output}", check.command)
        });
        judged.problems.extend(failed);
        Ok(())
    }

    async fn shown(&self, desk: &Desk, bench: &Bench) -> Done<Vec<File>> {
        let (runner, workspace, leash) =
            (self.runner.clone(), bench.workspace.clone(), desk.leash.clone());
        let mut files = Vec::new();
        for (path, bytes) in blocking(move || Ok(runner.shown(&workspace, &leash))).await? {
            files.push(File::stored(
                crate::tools::files::plain_name(&path),
                self.crew.keep(bytes).await?,
            ));
        }
        Ok(files)
    }

    /// The tests cited for new or changed requirements that pass on the base's code too.
    async fn pass_on_base(
        &self,
        desk: &Desk,
        case: &Casefile,
        supplies: &Supplies,
        baseline: &Run,
        judged: &TestRun,
    ) -> Done<BTreeSet<String>> {
        let (brief, candidate) = (&signed(case)?.content().brief, evidence(case)?.candidate);
        let accepted = case.task.acceptances.last().map(|accepted| &accepted.brief.content().brief);
        let is_new = |id: &str, rule: &str| {
            accepted.and_then(|old| old.requirement(id)).is_none_or(|old| old.rule != rule)
        };
        let new = brief.requirements.iter().filter(|one| is_new(&one.id, &one.rule));
        let mut cited: BTreeSet<_> =
            new.flat_map(|one| judged.cited_for(&one.id)).cloned().collect();
        cited.retain(|id| supplies.profile.is_separate(id));
        if cited.is_empty() {
            return Ok(cited);
        }
        let (base, commit, profile) =
            (candidate.base.clone(), candidate.commit.clone(), supplies.profile);
        let is_test = move |path: &Path| profile.is_test_file(path);
        let mixed =
            self.git(move |project| project.graft(&base, &commit, is_test, "New tests, old code"));
        match mixed.await? {
            // Only tests have changed, so the run that they passed was on the base's code.
            mixed if self.is_same_tree(&mixed, &candidate.commit).await? => {}
            mixed if mixed == candidate.base => cited.retain(|id| judge::has_passed(baseline, id)),
            mixed => {
                let run = self.run_aside(desk, "old-code", &mixed, supplies).await?;
                cited.retain(|id| judge::has_passed(&run, id));
            }
        }
        Ok(cited)
    }

    /// The base's own results. A complete run is kept, so each base is tested once.
    async fn baseline(&self, desk: &Desk, case: &Casefile, base: &CommitId) -> Done<Run> {
        if *base == self.project().await?.root() {
            return Ok(Run::default());
        }
        let dir = desk.leash.stop.run_until_cancelled(self.baselines.lock()).await;
        let dir = dir.ok_or_else(|| Setback::Failed("The job was stopped.".into()))?;
        let inputs =
            (env!("CARGO_PKG_VERSION"), base, self.runner.settings(), &self.toolchains.env);
        let file = dir.join(Digest::of(&inputs).to_string());
        let kept = tokio::fs::read(&file).await.ok();
        if let Some(run) = kept.and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(run);
        }
        let supplies = self.supplies(desk, case, base, None).await?;
        let mut run = self.run_aside(desk, "base", base, &supplies).await?;
        if supplies.setup_error.is_some() {
            // These passed when the base was accepted, so they excuse no failure of the candidate's.
            let failed =
                run.tests.values_mut().filter(|test| test.outcome == testing::Outcome::Failed);
            failed.for_each(|test| test.outcome = testing::Outcome::Passed);
            return Ok(run);
        }
        let dir = dir.clone();
        blocking(move || {
            if run.incomplete.is_none() {
                fs::create_dir_all(&dir)?;
                fs::write(file, serde_json::to_vec(&run).map_err(std::io::Error::from)?)?;
                forget_oldest(&dir)?;
            }
            Ok(run)
        })
        .await
    }
}

fn forget_oldest(dir: &Path) -> std::io::Result<()> {
    let mut kept: Vec<_> = fs::read_dir(dir)?.collect::<Result<_, _>>()?;
    kept.sort_by_cached_key(|file| file.metadata().and_then(|about| about.modified()).ok());
    kept.iter().rev().skip(BASELINES_KEPT).try_for_each(|file| fs::remove_file(file.path()))
}
