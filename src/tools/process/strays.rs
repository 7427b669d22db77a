//! Finds what escaped a job's process tree.
//!
//! bubblewrap and Codex's sandbox helper tie themselves to their parent only a moment after they
//! start. One whose parent is killed in that moment is left behind, and may wait for ever.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

/// Bounds the wait for a process that is stuck in the kernel.
const MOST_ROUNDS: usize = 200;
const BETWEEN_ROUNDS: Duration = Duration::from_millis(5);

/// Kills every process whose `HOME` lies in `dir`, as only a job's does. Blocks.
pub fn end_strays(dir: &Path) {
    let Ok(real) = dir.canonicalize() else { return };
    let is_stray = |pid: &Pid| {
        let environment = fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero()));
        let environment = environment.unwrap_or_default();
        let home = environment.split(|&byte| byte == 0).find_map(|set| set.strip_prefix(b"HOME="));
        let home = home.map(|home| Path::new(OsStr::from_bytes(home)));
        home.is_some_and(|home| home.starts_with(dir) || home.starts_with(&real))
    };
    // A stray may fork while we look, so only a round that finds none is the last.
    for _ in 0..MOST_ROUNDS {
        let strays: Vec<_> = processes().filter(is_stray).collect();
        if strays.is_empty() {
            return;
        }
        for pid in strays {
            // Looking again, once the handle is held, rules out an id that was reused.
            let handle = pidfd_open(pid, PidfdFlags::empty()).ok().filter(|_| is_stray(&pid));
            if let Some(handle) = handle {
                pidfd_send_signal(handle, Signal::KILL).ok();
            }
        }
        thread::sleep(BETWEEN_ROUNDS);
    }
}

fn processes() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}
