//! Which dependencies a job gets. `setup` has a network, so it only ever sees the base's files
//! and manifests that a lead has allowed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::DeliveryWork;
use crate::kernel::digest::Digest;
use crate::kernel::ids::CommitId;
use crate::kernel::kind::Setback;
use crate::rooms::delivery::job::Casefile;
use crate::rooms::delivery::task::PackageRequest;
use crate::tools::desk::Desk;
use crate::tools::git::{GitError, Project};
use crate::tools::testing::{
    Installed, Packages, Profile, SetupInputs, TestError, is_lock_file, is_manifest,
};
use crate::work::crew::Bench;
use crate::work::{Done, blocking};

/// A lead cannot be asked to read more than this.
const REQUEST_BYTES: usize = 100 << 10;
const MAX_EARLIER_MANIFESTS: usize = 3;

/// What tests and the builder need beside the project's own files.
pub struct Supplies {
    pub profile: Profile,
    pub packages: Packages,
    /// The commit that `setup` ran on.
    trusted: CommitId,
    /// Nothing in the base says what kind of project it is.
    is_blank: bool,
    /// Why the project's own manifests could not be installed, if these are an earlier commit's.
    pub setup_error: Option<String>,
}

impl Supplies {
    /// Has the builder commit the versions that its packages resolved to.
    pub async fn update_lock_files(&self, bench: &Bench) -> Done<()> {
        let (packages, dir, add_new) =
            (self.packages.clone(), bench.workspace.clone(), self.is_blank);
        blocking(move || Ok(packages.update_lock_files(&dir, add_new)?)).await
    }

    /// Gives a bench its own copy of the packages.
    pub async fn install(&self, bench: &mut Bench) -> Done<Installed> {
        let (packages, at) = (self.packages.clone(), bench.clone());
        let installed = blocking(move || Ok(packages.install(&at.workspace, &at.home)?)).await?;
        bench.toolchains = installed.toolchains.clone();
        Ok(installed)
    }
}

impl DeliveryWork {
    pub(super) async fn supplies(
        &self,
        desk: &Desk,
        case: &Casefile,
        base: &CommitId,
        allowed: Option<&CommitId>,
    ) -> Done<Supplies> {
        let trusted = self.merge_allowance(desk, case, base, allowed).await?;
        let is_newly_allowed =
            allowed.is_some() && allowed == case.task.work.packages.allowed.as_ref();
        let may_fall_back = self.source.is_none() && !is_newly_allowed;
        let (setback, is_outage) = match self.run_setup(desk, base, trusted.clone()).await? {
            Err(error @ TestError::Setup { is_outage, .. }) if may_fall_back => {
                (error.into(), is_outage)
            }
            supplies => return Ok(supplies?),
        };
        // A full disk pauses the job instead.
        let Setback::Failed(error) = setback else { return Err(setback) };
        // Building without packages would spend repairs on an outage, so that takes the lead's word.
        if is_outage && case.task.work.notes.is_empty() {
            return Err(Setback::Failed(format!(
                "A registry may be down. If a manifest is wrong instead, have the builder repair it \
                 with: rework {} TEXT\n{error}",
                case.task.id
            )));
        }
        // Only a task can repair a project that the room owns, so its builder must be able to run.
        let (onto, allowed) = (base.clone(), allowed.cloned());
        let earlier =
            self.git(move |project| graft_earlier_manifests(project, &onto, &trusted, allowed));
        for trusted in earlier.await? {
            match self.run_setup(desk, base, trusted).await? {
                Err(TestError::Setup { .. }) => {}
                supplies => return Ok(Supplies { setup_error: Some(error), ..supplies? }),
            }
        }
        Err(Setback::Failed(error))
    }

    /// The base, with the manifests that a lead has allowed.
    async fn merge_allowance(
        &self,
        desk: &Desk,
        case: &Casefile,
        base: &CommitId,
        allowed: Option<&CommitId>,
    ) -> Done<CommitId> {
        let Some(allowed) = allowed.cloned() else { return Ok(base.clone()) };
        let upstream = self.load_upstream(case, base, None).await?;
        let (base, secrets) = (base.clone(), desk.leash.secrets.clone());
        self.git(move |project| {
            let start = upstream.combine(project, Some(&allowed))?;
            // An allowance that no longer merges with the base lapses, and is asked for again.
            match start.conflicts.is_empty() {
                true => Ok(project.commit(&start, None, &[], "Allowed packages", &secrets)?.commit),
                false => Ok(base),
            }
        })
        .await
    }

    async fn run_setup(
        &self,
        desk: &Desk,
        base: &CommitId,
        trusted: CommitId,
    ) -> Done<Result<Supplies, TestError>> {
        let commits = (base.clone(), trusted.clone());
        let (inputs, is_blank) = self
            .git(move |project| {
                let is_blank = !project.files(&commits.0)?.iter().any(|(path, _)| is_telling(path));
                Ok((compute_setup_inputs(project, &commits.1)?, is_blank))
            })
            .await?;
        // A blank project is whatever its first allowed manifest makes it.
        let profile = self.profile(desk, if is_blank { &trusted } else { base }).await?;
        let fill = async |dir: PathBuf| self.export(&trusted, &dir).await;
        let packages =
            desk.wait_for_tool(self.runner.prepare(profile, inputs, fill, &desk.leash)).await;
        Ok(packages.map(|packages| Supplies {
            profile,
            packages,
            trusted,
            is_blank,
            setup_error: None,
        }))
    }

    /// The operator's profile, or the one that the base's own files suggest.
    async fn profile(&self, desk: &Desk, base: &CommitId) -> Done<Profile> {
        if let Some(profile) = self.runner.settings().profile {
            return Ok(profile);
        }
        std::fs::create_dir_all(&desk.dir)?;
        let (base, dir) = (base.clone(), tempfile::tempdir_in(&desk.dir)?);
        self.git(move |project| {
            let signs =
                project.graft(&project.root(), &base, Profile::is_recognised_by, "Signs")?;
            project.export(&signs, dir.path())?;
            Ok(Profile::recognise(dir.path()))
        })
        .await
    }

    /// What the lead is asked to allow, or why there is nothing to ask.
    pub(super) async fn package_request(
        &self,
        supplies: &Supplies,
        (base, so_far): (&CommitId, &CommitId),
        why: String,
    ) -> Done<Result<PackageRequest, &'static str>> {
        let (base, so_far, trusted) = (base.clone(), so_far.clone(), supplies.trusted.clone());
        let (manifests, diff) = self
            .git(move |project| {
                // Nobody can check a lock file by eye, so `setup` starts from the base's.
                let is_asked = |path: &Path| is_manifest(path) && !is_lock_file(path);
                let manifests = project.graft(&base, &so_far, is_asked, "Ask for packages")?;
                Ok((manifests.clone(), project.diff(&trusted, &manifests)?.patch))
            })
            .await?;
        if diff.is_empty() {
            return Ok(Err("You asked for packages, but added none to a dependency manifest."));
        }
        if diff.len() > REQUEST_BYTES {
            return Ok(Err("Your change to the manifests is too long for the lead to read."));
        }
        self.pin(&manifests).await?;
        Ok(Ok(PackageRequest { manifests, diff: String::from_utf8_lossy(&diff).into_owned(), why }))
    }

    /// The manifests in `commit` that `setup` has neither seen nor written.
    pub(super) async fn not_installed(
        &self,
        supplies: &Supplies,
        commit: &CommitId,
    ) -> Done<Vec<String>> {
        let (trusted, commit) = (supplies.trusted.clone(), commit.clone());
        let packages = supplies.packages.clone();
        self.git(move |project| {
            let seen: BTreeMap<_, _> = project.files(&trusted)?.into_iter().collect();
            let mut unseen = Vec::new();
            for (path, blob) in project.files(&commit)? {
                let is_known = match seen.get(&path) {
                    before if !is_manifest(&path) || before == Some(&blob) => true,
                    before => match packages.lock_file(&path) {
                        Some(written) => project.read(&commit, &path)? == Some(written),
                        // Cargo writes one even where there is nothing to install.
                        None => before.is_none() && is_lock_file(&path),
                    },
                };
                unseen.extend((!is_known).then(|| path.display().to_string()));
            }
            Ok(unseen)
        })
        .await
    }
}

fn compute_setup_inputs(project: &Project, commit: &CommitId) -> Result<SetupInputs, GitError> {
    let files = project.files(commit)?;
    let (manifests, rest): (Vec<_>, _) = files.iter().partition(|file| is_manifest(&file.0));
    Ok(SetupInputs { manifests: digest(manifests), tree: digest(rest) })
}

/// `base` with each set of manifests that differs from those of `failed`, newest first.
fn graft_earlier_manifests(
    project: &Project,
    base: &CommitId,
    failed: &CommitId,
    allowed: Option<CommitId>,
) -> Result<Vec<CommitId>, GitError> {
    let mut tried = BTreeSet::from([compute_setup_inputs(project, failed)?.manifests]);
    let mut grafts = Vec::new();
    for commit in allowed.into_iter().chain(list_former_heads(project, base)?) {
        // The root has no manifests, and is the last resort.
        let is_eligible = grafts.len() < MAX_EARLIER_MANIFESTS || commit == project.root();
        if is_eligible && tried.insert(compute_setup_inputs(project, &commit)?.manifests) {
            grafts.push(project.graft(base, &commit, is_manifest, "Earlier packages")?);
        }
    }
    Ok(grafts)
}

/// The accepted commits that other tasks were built on, newest first, and then the root. The rest of
/// the history is builders' unfinished work, which may hold manifests that the lead refused.
fn list_former_heads(project: &Project, head: &CommitId) -> Result<Vec<CommitId>, GitError> {
    let history = project.list_history([head], &[&project.root()])?;
    let tasks: BTreeMap<_, _> = history.iter().map(|entry| (&entry.id, &entry.task)).collect();
    let bases = history.iter().flat_map(|entry| {
        entry
            .parents
            .iter()
            .filter(|parent| tasks.get(parent).is_some_and(|task| **task != entry.task))
    });
    Ok(bases.cloned().chain([project.root()]).collect())
}

/// Python needs no manifest.
fn is_telling(path: &Path) -> bool {
    is_manifest(path) || path.extension().is_some_and(|extension| extension == "py")
}

fn digest(files: Vec<&(PathBuf, String)>) -> Digest {
    let lines = files.into_iter().map(|(path, blob)| format!("{blob} {path:?}\n"));
    Digest::of_bytes(lines.collect::<String>())
}
