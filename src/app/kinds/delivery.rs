//! The delivery room, as the operator meets it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use super::{ConfiguredRoom, RoomKind, Table};
use crate::app::AppError;
use crate::app::config::Mistake;
use crate::app::doctor::{Examination, Finding};
use crate::app::init::{Interview, Question};
use crate::app::progress::slowly;
use crate::engine::{AnyRoom, Room, Services};
use crate::kernel::digest::Digest;
use crate::kernel::ids::{ChannelId, CommitId, RoomName, UserId};
use crate::kernel::kind::Kind;
use crate::kernel::text::{counted, ending, some_of};
use crate::rooms::delivery::Delivery;
use crate::tools::git::{Project, Remote};
use crate::tools::paths::PathResolver;
use crate::tools::testing::{Outcome, Profile, Runner, SetupInputs};
use crate::tools::toolchains::Toolchains;
use crate::work::Workshop;
use crate::work::archive::Archive;
use crate::work::delivery::settings::Settings;
use crate::work::delivery::{BRANCH_PREFIX, DeliveryArchive, DeliveryWork, ROLES, base_of};

const LEADS: Question = Question {
    flag: "lead",
    value: "NAMES",
    prompt: "Who leads? Leads start tasks and accept the work",
};
const REPO: Question = Question {
    flag: "repo",
    value: "ADDRESS",
    prompt: "The git repository, as an address or a path (empty: a new project)",
};
const BRANCH: Question =
    Question { flag: "branch", value: "NAME", prompt: "The branch that work starts from" };

pub struct DeliveryKind;

#[async_trait(?Send)]
impl RoomKind for DeliveryKind {
    fn name(&self) -> &'static str {
        Delivery::NAME
    }

    fn about(&self) -> &'static str {
        "people confirm a brief, and agents build and review it"
    }

    fn first_command(&self) -> &'static str {
        "/pact start"
    }

    fn roles(&self) -> &'static [&'static str] {
        &ROLES
    }

    fn archive(&self) -> &'static dyn Archive {
        &DeliveryArchive
    }

    fn read(&self, table: &Table) -> Result<Arc<dyn ConfiguredRoom>, Mistake> {
        let settings = table.parse::<Settings>()?.checked(table.paths);
        Ok(Arc::new(settings.map_err(|fault| table.mistake(fault))?))
    }

    fn questions(&self) -> &'static [Question] {
        &[LEADS, Question::SEATS, Question::TEAM, Question::ENGINE, REPO, BRANCH]
    }

    async fn interview(&self, interview: &mut Interview<'_>) -> Result<(), AppError> {
        let leads = interview.people("leads", &LEADS, &[]).await?;
        interview.seats("stakeholders", "client", &leads).await?;
        interview.channel("team", &Question::TEAM, "").await?;
        interview.channel("engine", &Question::ENGINE, "-engine").await?;
        ask_for_repository(interview).await
    }
}

async fn ask_for_repository(interview: &mut Interview<'_>) -> Result<(), AppError> {
    let (scratch, paths) = (tempfile::tempdir()?, PathResolver::new(std::env::current_dir()?));
    let (project, leash) = (Project::open(scratch.path().join("git"))?, interview.leash());
    let reach = async |address: &str| {
        if address.is_empty() {
            return Ok(None);
        }
        let remote: Remote = address.parse().map_err(AppError::Failed)?;
        let remote = match fs::canonicalize(paths.resolve_path(address)) {
            Ok(path) => remote_at(&path)?,
            Err(_) => remote.resolved(&paths),
        };
        slowly("reaching the repository", project.is_empty(&remote, BRANCH_PREFIX, &leash)).await?;
        Ok(Some(remote))
    };
    let Some(remote) = interview.asker.answer(&REPO, Some(""), reach).await? else { return Ok(()) };
    let fetch = async |branch: &str| {
        let branch = branch.parse().map_err(AppError::Failed)?;
        let base = slowly("fetching", base_of(&project, &remote, &branch, &leash)).await?;
        Ok((branch, base))
    };
    let (branch, base) = interview.asker.answer(&BRANCH, Some("main"), fetch).await?;
    interview.write("repo", remote.to_string(), "add `publishers = [ID]` to allow pushes");
    interview.write("branch", branch.to_string(), "published work goes to pact/T1, never here");
    if base != project.root() {
        let profile = Profile::recognise(&lay_out(&project, &base, scratch.path())?);
        eprintln!("Its tests will run with the {profile} profile.");
        let tests = toml::Table::from_iter([("profile".into(), profile.to_string().into())]);
        interview.write("tests", tests, "recognised from the project's files");
    }
    Ok(())
}

#[async_trait]
impl ConfiguredRoom for Settings {
    fn channels(&self) -> Vec<ChannelId> {
        vec![self.team, self.engine]
    }

    fn people(&self) -> Vec<UserId> {
        [self.leads.clone(), self.stakeholders.everyone(), self.publishers.clone()].concat()
    }

    /// Two rooms would both publish their first task to `pact/T1`.
    fn holdings(&self) -> Vec<(&'static str, String)> {
        self.repo.iter().map(|repo| ("repo", repo.to_string())).collect()
    }

    fn toolchains(&self, hidden: &[PathBuf]) -> Result<Toolchains, AppError> {
        Ok(Toolchains::find(&self.tests.read, &self.tests.env, hidden)?)
    }

    async fn open(
        &self,
        name: &RoomName,
        toolchains: Toolchains,
        shop: &Workshop,
        services: &Services,
    ) -> Result<Box<dyn AnyRoom>, AppError> {
        self.tests.register_credentials(&services.secrets);
        let rules = self.rules(name);
        let work = Arc::new(DeliveryWork::new(&rules, self, shop, toolchains));
        Ok(Box::new(Room::open(name.clone(), rules, work, services).await?))
    }

    async fn examine(&self, exam: Examination<'_>) {
        if self.github.is_some() && exam.github_token.is_none() {
            let why = "`github` is set, but there is no GITHUB_TOKEN to open pull requests with";
            exam.report.fault("pull requests", why);
        }
        let Some((project, base)) = exam.report.step("repository", reach(self, &exam)).await else {
            return exam.report.skip("tests", "the repository");
        };
        if base != project.root() {
            exam.report.check("tests", test_base(self, &exam, &project, &base)).await;
        }
    }
}

/// Fetches into a repository of its own, so that a running `serve` is not disturbed.
async fn reach(
    settings: &Settings,
    exam: &Examination<'_>,
) -> Result<(Finding, (Project, CommitId)), AppError> {
    let (project, own) = (Project::open(exam.scratch.join("git"))?, exam.state.project(exam.room));
    let (place, base) = match settings.source(exam.github_token) {
        Some((remote, branch)) => (
            format!("{branch} of {remote}"),
            base_of(&project, &remote, &branch, exam.leash).await?,
        ),
        None if own.exists() => {
            let main = "main".parse().map_err(AppError::Failed)?;
            let accepted = project.fetch(&remote_at(&own)?, &main, exam.leash).await?;
            ("the room's own".into(), accepted.unwrap_or_else(|| project.root()))
        }
        None => ("the room's own".into(), project.root()),
    };
    let found = match base == project.root() {
        true => format!("{place}; it is empty, so there are no tests to run yet"),
        false => format!("{place}, at {}", base.short()),
    };
    Ok((Finding::Fine(found), (project, base)))
}

async fn test_base(
    settings: &Settings,
    exam: &Examination<'_>,
    project: &Project,
    base: &CommitId,
) -> Result<Finding, AppError> {
    let (workspace, home) = (lay_out(project, base, exam.scratch)?, exam.scratch.join("home"));
    fs::create_dir(&home)?;
    let profile = settings.tests.profile.unwrap_or_else(|| Profile::recognise(&workspace));
    let (toolchains, cache) = (exam.toolchains.clone(), exam.scratch.join("packages"));
    let runner = Runner::new(exam.sandbox.clone(), settings.tests.clone(), toolchains, cache);
    let inputs = SetupInputs { manifests: Digest::of(base), tree: Digest::of(base) };
    let fill = |dir: PathBuf| std::future::ready(project.export(base, &dir));
    let packages = runner.prepare(profile, inputs, fill, exam.leash).await?;
    let installed = packages.install(&workspace, &home)?;
    let run = runner.run(profile, &workspace, &home, &installed, exam.leash).await?;
    if let Some(why) = run.incomplete {
        return Err(AppError::Failed(format!(
            "the {profile} profile gave no full report. {why}\n{}\n\
             Mend the project, or the room's `tests` table.",
            ending(run.log.trim(), 600)
        )));
    }
    let failed = run.tests.iter().filter(|(_, test)| test.outcome == Outcome::Failed);
    let checks = runner.check(&workspace, &home, &installed, exam.leash).await?;
    let failed = failed.map(|(id, _)| id).chain(checks.iter().map(|check| &check.command));
    let ran = format!("the {profile} profile ran {}", counted(run.tests.len(), "test"));
    Ok(match some_of(failed, 3) {
        failed if !failed.is_empty() => Finding::Note(format!("{ran}; failing already: {failed}")),
        _ if run.tests.is_empty() => Finding::Note(format!("{ran}; is that the right profile?")),
        _ => Finding::Fine(ran),
    })
}

fn lay_out(project: &Project, commit: &CommitId, scratch: &Path) -> Result<PathBuf, AppError> {
    let workspace = scratch.join("project");
    fs::create_dir(&workspace)?;
    project.export(commit, &workspace)?;
    Ok(workspace)
}

fn remote_at(path: &Path) -> Result<Remote, AppError> {
    path.display().to_string().parse().map_err(AppError::Failed)
}
