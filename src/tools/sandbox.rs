//! Runs a project's commands under bubblewrap, where they see the system's programs, the
//! toolchains and their own two directories, and nothing else.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;
use std::{fs, io};

use futures_util::future::OptionFuture;
use rustix::process::{Resource, getrlimit};
use tokio::process::Command;

use super::egress::{Egress, InvalidProxyError, StartupBarrier};
use super::environment::get_host_network_variables;
use super::process::{self, DiskWatch, Finished, Leash, ProcessError};
use super::toolchains::{Hidden, Toolchains, Variables, outermost, system_credentials};

/// Not `--unshare-all`: the systemd unit forbids a cgroup namespace.
const ISOLATION: &str = "--unshare-user --unshare-pid --unshare-net --unshare-ipc --unshare-uts \
    --disable-userns --cap-drop ALL --die-with-parent --new-session \
    --symlink usr/bin /bin --symlink usr/sbin /sbin \
    --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
    --proc /proc --dev /dev";
/// Both are held in memory.
const TMP_BYTES: u64 = 1 << 30;
const SHM_BYTES: u64 = 256 << 20;
/// Threads count too. The kernel does not hold root to it.
const MOST_PROCESSES: u64 = 1024;
const SYSTEM: &[&str] = &[
    "/usr",
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/group",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
];
const PROOF: &str = r#"echo written > proof
for canary; do head -c 1 -- "$canary" > /dev/null 2>&1 && echo "$canary"; done; true"#;
const PROOF_DEADLINE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("the job was stopped")]
    Stopped,
    #[error("the disk is nearly full")]
    DiskFull,
    #[error(
        "The test sandbox does not work: {0}. It needs bubblewrap 0.8 or newer: \
         `sudo apt install bubblewrap`. On Ubuntu 24.04, also run `sudo apt install \
         apparmor-profiles && sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict \
         /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
    )]
    Broken(String),
    #[error("Sandboxed tests can read {0}. Move it out of /usr and of what `tests.read` names.")]
    Leak(String),
    #[error("Could not try the test sandbox with {path}: {source}")]
    Io { path: PathBuf, source: io::Error },
    #[error(transparent)]
    InvalidProxy(#[from] InvalidProxyError),
    #[error(
        "PactRoom could not run its proxy in the network namespace of `setup`: {0}. Check that the \
         host lets it call setns(2) and has free file descriptors, then run `pactroom doctor`."
    )]
    Egress(io::Error),
}

#[derive(Clone, Copy, Debug)]
pub enum Network<'a> {
    /// A loopback of its own.
    Private,
    /// A loopback of its own with a filtering proxy, for installing packages.
    Filtered(&'a Egress),
}

/// A shell script and the place where it runs. All paths are absolute.
#[derive(Clone, Copy, Debug)]
pub struct Script<'a> {
    pub text: &'a str,
    /// `$1` and onwards.
    pub args: &'a [&'a Path],
    pub workspace: &'a Path,
    pub home: &'a Path,
    pub toolchains: &'a Toolchains,
    pub network: Network<'a>,
    pub deadline: Duration,
}

#[derive(Clone, Debug)]
pub struct Sandbox(Walls);

#[derive(Clone, Debug)]
enum Walls {
    Bubblewrap(Hidden),
    None,
}

impl Sandbox {
    /// A sandbox that shows nothing of `hidden`, even where that lies in a system directory.
    pub fn new(hidden: &[PathBuf]) -> Self {
        Self(Walls::Bubblewrap(Hidden::new(&[hidden, &system_credentials()].concat())))
    }

    /// Clears the environment and isolates nothing. Only for code that ships with PactRoom.
    pub fn unconfined_for_bundled_tests() -> Self {
        Self(Walls::None)
    }

    /// Runs `script`. Both its streams arrive as standard output, which `watch` sees unmasked.
    pub async fn run(
        &self,
        script: Script<'_>,
        leash: &Leash,
        watch: impl FnMut(&[u8]),
    ) -> Result<Finished, SandboxError> {
        let disk = DiskWatch::start(script.workspace, leash);
        match self.execute(script, &disk.leash, watch).await {
            Ok(finished) if finished.succeeded() => Ok(finished),
            _ if !leash.stop.is_cancelled() && disk.ran_low() => Err(SandboxError::DiskFull),
            failed => failed,
        }
    }

    async fn execute(
        &self,
        script: Script<'_>,
        leash: &Leash,
        watch: impl FnMut(&[u8]),
    ) -> Result<Finished, SandboxError> {
        let passed_on = match script.network {
            Network::Private => Variables::new(),
            Network::Filtered(_) => get_host_network_variables(),
        };
        let mut variables = passed_on.clone();
        variables.extend(script.toolchains.env.clone());
        let mut proxy = None;
        let (mut command, temporary) = match &self.0 {
            Walls::Bubblewrap(hidden) => {
                let mut command = bubblewrap(hidden, &script, &passed_on)?;
                if let Network::Filtered(egress) = script.network {
                    egress.set_proxy_variables(&mut variables);
                    let barrier = StartupBarrier::attach_to(&mut command);
                    proxy = Some(egress.serve_sandbox(barrier.map_err(SandboxError::Egress)?));
                }
                // Set inside the user namespace, the limit counts this sandbox's processes alone.
                let most =
                    getrlimit(Resource::Nproc).maximum.unwrap_or(u64::MAX).min(MOST_PROCESSES);
                command.args(["--", "/usr/bin/prlimit", &format!("--nproc={most}"), "/bin/sh"]);
                (command, "/tmp".as_ref())
            }
            Walls::None => {
                let mut shell = process::command("/bin/sh");
                shell.current_dir(script.workspace);
                (shell, script.home)
            }
        };
        // bubblewrap's own environment is readable from inside, so it gets only the script's.
        command.envs(variables).env("HOME", script.home).env("TMPDIR", temporary);
        command.args(["-c", &format!("exec 2>&1\n{}", script.text), "sh"]).args(script.args);

        let mut process = pin!(process::converse(command, b"", script.deadline, leash, watch));
        let result = tokio::select! {
            result = &mut process => result,
            // The script is left without a network. Its failure then has this cause.
            Some(Err(error)) = OptionFuture::from(proxy) => match process.await {
                Ok(finished) if !finished.succeeded() && finished.stderr.is_empty() => {
                    return Err(SandboxError::Egress(error));
                }
                result => result,
            },
        };
        match result {
            Ok(finished) if finished.succeeded() || finished.stderr.is_empty() => Ok(finished),
            // The script gave up standard error, so these are bubblewrap's words.
            Ok(finished) => Err(SandboxError::Broken(finished.stderr.trim().to_owned())),
            Err(ProcessError::Stopped) => Err(SandboxError::Stopped),
            Err(error) => Err(SandboxError::Broken(error.to_string())),
        }
    }

    /// Shows that a command runs, can write its workspace, and can read none of `canaries`,
    /// which are files that we can read. Leaves nothing behind in `scratch`.
    pub async fn prove(
        &self,
        canaries: &[PathBuf],
        scratch: &Path,
        toolchains: &Toolchains,
        leash: &Leash,
    ) -> Result<(), SandboxError> {
        let about = |path: &Path, source| SandboxError::Io { path: path.to_owned(), source };
        for canary in canaries {
            // A canary that nobody can read would prove nothing.
            fs::File::open(canary).map_err(|error| about(canary, error))?;
        }
        let dir = tempfile::tempdir_in(scratch).map_err(|error| about(scratch, error))?;
        let script = Script {
            text: PROOF,
            args: &canaries.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
            workspace: dir.path(),
            home: dir.path(),
            toolchains,
            network: Network::Private,
            deadline: PROOF_DEADLINE,
        };
        let finished = self.execute(script, leash, |_| {}).await?;
        let said = finished.stdout.trim();
        if !finished.succeeded() || !dir.path().join("proof").exists() {
            return Err(SandboxError::Broken(format!("a trial command failed ({said})")));
        }
        if said.is_empty() { Ok(()) } else { Err(SandboxError::Leak(said.replace('\n', ", "))) }
    }
}

/// bubblewrap with its namespaces and mounts, and no command yet.
fn bubblewrap(
    hidden: &Hidden,
    script: &Script<'_>,
    passed_on: &Variables,
) -> Result<Command, SandboxError> {
    let missing = |_| SandboxError::Broken("`bwrap` is not on the PATH".into());
    let mut command = process::command(which::which("bwrap").map_err(missing)?);
    command.current_dir("/").args(ISOLATION.split_whitespace());
    command.args(["--size", &SHM_BYTES.to_string(), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]);
    // An installer may unpack gigabytes, and keeps the kernel's limit of half the memory.
    if matches!(script.network, Network::Private) {
        command.args(["--size", &TMP_BYTES.to_string()]);
    }
    command.args(["--tmpfs", "/tmp"]);

    let mut shown: Vec<_> = SYSTEM.iter().map(PathBuf::from).collect();
    shown.extend(passed_on.values().map(PathBuf::from).filter(|path| path.is_absolute()));
    shown.extend(script.toolchains.read.iter().cloned());
    for path in outermost(shown).iter().flat_map(|path| hidden.visible_parts(path)) {
        command.arg("--ro-bind-try").args([&path, &path]);
    }
    for dir in [script.home, script.workspace] {
        command.arg("--bind").args([dir, dir]);
    }
    command.arg("--chdir").arg(script.workspace).args(["--remount-ro", "/"]);
    Ok(command)
}
