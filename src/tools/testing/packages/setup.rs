//! Runs `setup` on a trusted tree, once, and keeps what it made.

use std::collections::BTreeMap;
use std::error::Error;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use memchr::{memchr, memmem};
use walkdir::WalkDir;

use super::cache::{self, Contents, Entry};
use super::manifests::default_setup;
use super::{Packages, is_manifest};
use crate::kernel::digest::Digest;
use crate::tools::egress::Egress;
use crate::tools::environment::{get_host_network_variables, register_credentials};
use crate::tools::process::Leash;
use crate::tools::sandbox::{Network, SandboxError, Script};
use crate::tools::state_dir::unlock;
use crate::tools::testing::{Profile, Runner, TestError, blocking, files};

/// Installers' download caches under the home directory, which no job needs.
const DOWNLOADS: &[&str] = &[".npm", ".cache/pip", ".cache/uv", ".cache/yarn"];
/// No larger file is a launcher or a list of paths.
const RELOCATED_BYTES: u64 = 1 << 20;

/// Names the trusted tree that `setup` runs on.
#[derive(Clone, Copy, Debug)]
pub struct SetupInputs {
    /// Covers the path and content of each file that [`is_manifest`].
    pub manifests: Digest,
    /// Covers all other files. It counts only for the operator's own `setup`, which may read any.
    pub tree: Digest,
}

/// Every path in a tree, with the digest of those that are manifests.
type Listing = BTreeMap<PathBuf, Option<Digest>>;

impl Runner {
    /// The packages for a tree. On a cache miss, `fill` writes that tree into an empty directory.
    pub async fn prepare<Filled, Fault>(
        &self,
        profile: Profile,
        inputs: SetupInputs,
        fill: impl FnOnce(PathBuf) -> Filled,
        leash: &Leash,
    ) -> Result<Packages, TestError>
    where
        Filled: Future<Output = Result<(), Fault>>,
        Fault: Into<Box<dyn Error + Send + Sync>>,
    {
        self.settings.register_credentials(&leash.secrets);
        fs::create_dir_all(&self.cache_dir)?;
        let cache_dir = self.cache_dir.canonicalize()?;
        let entry = Entry::hold(cache_dir.join(self.key(profile, inputs)));
        let turn = leash.stop.run_until_cancelled(entry.turn.lock()).await;
        let turn = turn.ok_or(TestError::Stopped)?;

        let contents = if let Some(contents) = entry.contents() {
            entry.mark_used()?;
            contents
        } else {
            let made = async {
                on(&entry, start_afresh).await?;
                fill(entry.workspace()).await.map_err(|fault| TestError::Fill(fault.into()))?;
                self.set_up(profile, &entry, leash).await
            };
            let made = made.await;
            if made.is_err() {
                on(&entry, Entry::remove).await?;
            }
            blocking(move || cache::evict(&cache_dir)).await?;
            made?
        };
        drop(turn);
        Ok(Packages { entry, contents: contents.into(), toolchains: self.toolchains.clone() })
    }

    fn key(&self, profile: Profile, inputs: SetupInputs) -> String {
        let setup = &self.settings.setup;
        let tree = setup.iter().flatten().next().map(|_| inputs.tree);
        // An upgrade of the system's interpreters can break what was installed for them.
        let interpreters = ["python3", "node"].map(|name| {
            let program = which::which_in(name, self.toolchains.env.get("PATH"), "/").ok()?;
            program.metadata().and_then(|it| it.modified()).ok()
        });
        let tools = (&self.toolchains.env, &self.settings.read, interpreters);
        let version = env!("CARGO_PKG_VERSION");
        let key = Digest::of(&(version, profile, inputs.manifests, tree, setup, tools));
        // Half of it, because the path ends up in `#!` lines, whose length is limited.
        hex::encode(&key.0[..16])
    }

    async fn set_up(
        &self,
        profile: Profile,
        entry: &Arc<Entry>,
        leash: &Leash,
    ) -> Result<Contents, TestError> {
        let own = self.settings.setup.clone();
        let (commands, before) = on(entry, move |entry| {
            let commands = own.unwrap_or_else(|| default_setup(profile, &entry.workspace()));
            Ok((commands, list(&entry.workspace())?))
        })
        .await?;

        let (workspace, home) = (entry.workspace(), entry.home());
        let mut toolchains = self.toolchains.clone();
        toolchains.prefer(&workspace.join(".venv/bin"));
        // The tree has no git history, from which many Python projects take their version.
        let version = toolchains.env.entry("SETUPTOOLS_SCM_PRETEND_VERSION".into());
        version.or_insert_with(|| "0.0.0".into());
        let host_variables = get_host_network_variables();
        register_credentials(&host_variables, &leash.secrets);
        // The default commands quote the project's manifests, so their URLs grant no access.
        let operator_commands = self.settings.setup.as_deref().unwrap_or_default();
        for command in commands {
            let egress = Egress::new(&host_variables, &self.settings.env, operator_commands)
                .map_err(SandboxError::from)?;
            let script = Script {
                text: &command,
                args: &[],
                workspace: &workspace,
                home: &home,
                toolchains: &toolchains,
                network: Network::Filtered(&egress),
                deadline: self.settings.deadline(),
            };
            let finished = self.sandbox.run(script, leash, |_| {}).await?;
            if !finished.succeeded() {
                let command = leash.secrets.redact(&command);
                let is_outage = finished.status.is_none() || egress.has_failed_connection();
                let mut output = self.output_of(finished);
                if let Some(explanation) = egress.explain_failure(&output) {
                    output =
                        format!("{}\n{}", output.trim_end(), leash.secrets.redact(&explanation));
                }
                return Err(TestError::Setup { command, output, is_outage });
            }
        }
        Ok(on(entry, move |entry| keep_results(entry, &before)).await?)
    }
}

async fn on<T: Send + 'static>(
    entry: &Arc<Entry>,
    work: impl FnOnce(&Entry) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let entry = Arc::clone(entry);
    blocking(move || work(&entry)).await
}

fn start_afresh(entry: &Entry) -> io::Result<()> {
    entry.remove()?;
    [entry.workspace(), entry.home()].iter().try_for_each(fs::create_dir_all)
}

fn list(workspace: &Path) -> io::Result<Listing> {
    let mut listing = Listing::new();
    for found in WalkDir::new(workspace).min_depth(1) {
        let found = found?;
        let path = files::relative(workspace, found.path());
        let digest = manifest_digest(&found, &path)?;
        listing.insert(path, digest);
    }
    Ok(listing)
}

fn manifest_digest(found: &walkdir::DirEntry, path: &Path) -> io::Result<Option<Digest>> {
    let counts = found.file_type().is_file() && is_manifest(path);
    counts.then(|| fs::read(found.path()).map(Digest::of_bytes)).transpose()
}

/// Finishes the entry. The tree's own files are removed, so that no job can be given them.
fn keep_results(entry: &Entry, before: &Listing) -> io::Result<Contents> {
    unlock(&entry.dir)?;
    for downloads in DOWNLOADS {
        files::vacate(&entry.home(), Path::new(downloads))?;
    }
    let mut contents = Contents::default();
    let workspace = entry.workspace();
    let mut walk = WalkDir::new(&workspace).min_depth(1).sort_by_file_name().into_iter();
    while let Some(found) = walk.next().transpose()? {
        let path = files::relative(&workspace, found.path());
        let digest = manifest_digest(&found, &path)?;
        let is_dir = found.file_type().is_dir();
        match before.get(&path) {
            earlier if digest.is_some() && earlier != Some(&digest) => {
                contents.lock_files.push(path);
            }
            None => {
                contents.added.push(path);
                if is_dir {
                    walk.skip_current_dir();
                }
            }
            Some(_) if is_dir => {}
            Some(_) => fs::remove_file(found.path())?,
        }
    }
    survey(entry, &mut contents)?;
    entry.finish(&contents)?;
    Ok(contents)
}

/// Measures the entry, and notes which of its text files name the place where they were made.
fn survey(entry: &Entry, contents: &mut Contents) -> io::Result<()> {
    let own_path = memmem::Finder::new(entry.dir.as_os_str().as_bytes());
    for found in WalkDir::new(&entry.dir) {
        let found = found?;
        let size = found.metadata()?.len();
        contents.bytes += size;
        if found.file_type().is_file() && size <= RELOCATED_BYTES {
            let bytes = fs::read(found.path())?;
            if memchr(0, &bytes).is_none() && own_path.find(&bytes).is_some() {
                contents.to_relocate.insert(files::relative(&entry.dir, found.path()));
            }
        }
    }
    Ok(())
}
