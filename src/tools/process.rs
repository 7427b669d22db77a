//! Child processes with a deadline and bounded output, which outlive neither their job nor us.

mod disk;
mod strays;

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{fs, io};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, PidfdFlags, Signal};
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, Interest};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

pub use self::disk::{DiskWatch, is_low};
pub use self::strays::end_strays;
use crate::kernel::secrets::Secrets;

/// How much of the end of each output stream is kept.
const TAIL_BYTES: usize = 32 * 1024;
/// People wait for answers, and not for the last moments of a build.
const NICENESS: i32 = 15;

const TERMINATION_GRACE: Duration = Duration::from_secs(2);

/// What a job hands to every tool that it calls.
#[derive(Clone, Debug, Default)]
pub struct Leash {
    /// Cancelled when the job is no longer wanted.
    pub stop: CancellationToken,
    pub secrets: Secrets,
}

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("the job was stopped")]
    Stopped,
    #[error("could not run {program}: {source}")]
    Io { program: String, source: io::Error },
}

#[derive(Debug)]
pub struct Finished {
    /// `None` if the deadline came first.
    pub status: Option<ExitStatus>,
    /// The end of each stream, with secrets masked.
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// A command with an empty environment, in its own process group, that dies when we do, and
/// gives way to us when processors or memory run short.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().process_group(0).kill_on_drop(true);
    let parent = rustix::process::getpid();
    let die_with_parent = move || {
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        let orphaned_already = rustix::process::getppid() != Some(parent);
        if orphaned_already { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    };
    // SAFETY: both only make system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(die_with_parent).pre_exec(give_way) };
    command
}

/// Neither takes any privilege. A host that forbids them still runs the job.
fn give_way() -> io::Result<()> {
    rustix::process::nice(NICENESS).ok();
    let (path, flags) = (c"/proc/self/oom_score_adj", OFlags::WRONLY | OFlags::CLOEXEC);
    let score = rustix::fs::open(path, flags, Mode::empty());
    score.and_then(|score| rustix::io::write(score, b"1000")).ok();
    Ok(())
}

/// Runs `command` with nothing on its input.
pub async fn run(
    command: Command,
    deadline: Duration,
    leash: &Leash,
) -> Result<Finished, ProcessError> {
    converse(command, b"", deadline, leash, |_| {}).await
}

/// Like [`run`], for a trusted program that holds lock files. It gets SIGTERM, and a moment to
/// remove them, before it is killed.
pub async fn run_gracefully(
    command: Command,
    deadline: Duration,
    leash: &Leash,
) -> Result<Finished, ProcessError> {
    run_child(command, b"", (deadline, Some(TERMINATION_GRACE)), leash, |_| {}).await
}

/// Writes `input`, closes it, and shows all standard output to `watch`, in pieces, unmasked.
/// When this returns, the process, its group and its descendants have been killed. An orphan in
/// a session of its own cannot be traced, so untrusted commands need a process namespace too.
///
/// Call it from the runtime's own threads: the kernel kills the child when the *thread* that
/// started it ends, and those for blocking work come and go.
pub async fn converse(
    command: Command,
    input: &[u8],
    deadline: Duration,
    leash: &Leash,
    watch: impl FnMut(&[u8]),
) -> Result<Finished, ProcessError> {
    run_child(command, input, (deadline, None), leash, watch).await
}

async fn run_child(
    mut command: Command,
    input: &[u8],
    (deadline, grace): (Duration, Option<Duration>),
    leash: &Leash,
    watch: impl FnMut(&[u8]),
) -> Result<Finished, ProcessError> {
    if leash.stop.is_cancelled() {
        return Err(ProcessError::Stopped);
    }
    let program = command.as_std().get_program().to_string_lossy().into_owned();
    let failed = |source| ProcessError::Io { program: program.clone(), source };
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(failed)?;
    let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let pid = pid.expect("a child has an id until it is awaited");
    let exit = exit_of(pid).map_err(failed)?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());

    let (mut out, mut err) = (Tail::default(), Tail::default());
    let pipes = async {
        let feed = async {
            // A child that exits without reading says why on its own streams.
            stdin?.write_all(input).await.ok()
        };
        tokio::join!(feed, out.fill(stdout, watch), err.fill(stderr, |_| {}));
    };
    let all_gone = CancellationToken::new();
    let supervise = async {
        let exited = tokio::select! {
            _ = exit.readable() => true,
            () = tokio::time::sleep(deadline) => false,
            () = leash.stop.cancelled() => false,
        };
        kill_family(pid, grace.filter(|_| !exited)).await;
        all_gone.cancel();
        exited
    };
    // A daemon that left the family, such as ssh's connection master, may hold a pipe for ever.
    let abandon_pipes = async {
        all_gone.cancelled().await;
        tokio::time::sleep(Duration::from_secs(2)).await;
    };
    let drain = async {
        tokio::select! { () = pipes => {}, () = abandon_pipes => {} }
    };
    let (exited, ()) = tokio::join!(supervise, drain);

    let status = child.wait().await.map_err(failed)?;
    if leash.stop.is_cancelled() {
        return Err(ProcessError::Stopped);
    }
    Ok(Finished {
        status: exited.then_some(status),
        stdout: out.into_text(&leash.secrets),
        stderr: err.into_text(&leash.secrets),
    })
}

/// A handle that becomes readable when the process has ended, and never names a reused id.
fn exit_of(pid: Pid) -> io::Result<AsyncFd<OwnedFd>> {
    let handle = rustix::process::pidfd_open(pid, PidfdFlags::empty())?;
    // SAFETY: an `OwnedFd` keeps its one descriptor open for as long as it lives.
    Ok(unsafe { AsyncFd::register_with_interest(handle, Interest::READABLE) }?)
}

/// Kills a process, its group and its descendants in other sessions, and waits for their end.
async fn kill_family(root: Pid, grace: Option<Duration>) {
    let mut family = vec![root];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        family.extend(children_of(parent));
        next += 1;
    }
    let exits: Vec<_> = family.into_iter().filter_map(|pid| exit_of(pid).ok()).collect();
    let wait_for_exits = async || {
        for exit in &exits {
            exit.readable().await.ok();
        }
    };
    if let Some(grace) = grace {
        rustix::process::kill_process_group(root, Signal::TERM).ok();
        tokio::time::timeout(grace, wait_for_exits()).await.ok();
    }
    // These fail only for a process that has ended already.
    rustix::process::kill_process_group(root, Signal::KILL).ok();
    for exit in &exits {
        rustix::process::pidfd_send_signal(exit.get_ref(), Signal::KILL).ok();
    }
    wait_for_exits().await;
}

fn children_of(pid: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{}/task", pid.as_raw_nonzero()));
    let lists = threads.into_iter().flatten().flatten();
    let lists = lists.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let ids = lists.collect::<Vec<_>>().join(" ");
    ids.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
}

#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    cut: bool,
}

impl Tail {
    async fn fill(&mut self, pipe: Option<impl AsyncRead + Unpin>, mut watch: impl FnMut(&[u8])) {
        let Some(mut pipe) = pipe else { return };
        let mut piece = vec![0; 16 * 1024];
        while let Ok(length @ 1..) = pipe.read(&mut piece).await {
            watch(&piece[..length]);
            self.bytes.extend(&piece[..length]);
            let excess = self.bytes.len().saturating_sub(TAIL_BYTES);
            self.cut |= excess > 0;
            self.bytes.drain(..excess);
        }
    }

    fn into_text(mut self, secrets: &Secrets) -> String {
        let text = String::from_utf8_lossy(self.bytes.make_contiguous());
        if self.cut { format!("…{}", secrets.redact_tail(&text)) } else { secrets.redact(&text) }
    }
}
