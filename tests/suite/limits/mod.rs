//! Each row of `docs/limits.md`, at its edge and just past it, under a cap on memory and time.

mod agents;
mod close;
mod court;
mod delivery;
mod discord;
mod git;
mod host;
mod queues;
mod spreadsheets;
mod testing;

use std::time::Duration;

use pactroom::tools::process::{self, Leash};
use rustix::process::{Resource, Rlimit, getuid, setrlimit};

/// For each process, the test's own included.
const MEMORY: u64 = 512 << 20;
const TIME: Duration = Duration::from_mins(3);
const IS_CAPPED: &str = "PACTROOM_TEST_IS_CAPPED";
const NOBODY: u32 = 65534;

/// Runs the calling test again in a process of its own, where `test` does the work.
fn capped(test: impl Future<Output = ()>) {
    capped_as(None, test);
}

/// For a limit that the kernel does not hold root to.
fn capped_without_root(test: impl Future<Output = ()>) {
    capped_as(getuid().is_root().then_some(NOBODY), test);
}

fn capped_as(user: Option<u32>, test: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    if std::env::var_os(IS_CAPPED).is_some() {
        setrlimit(Resource::Data, Rlimit { current: Some(MEMORY), maximum: Some(MEMORY) }).unwrap();
        return runtime.block_on(test);
    }
    let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let mut again = process::command("/proc/self/exe");
    again.args(["--exact", "--include-ignored", "--nocapture", &name]);
    again.envs(std::env::vars_os()).env(IS_CAPPED, "1");
    if let Some(user) = user {
        again.uid(user).gid(user).current_dir("/").env_remove("TMPDIR");
    }
    let ended = runtime.block_on(process::run(again, TIME, &Leash::default())).unwrap();
    let status = ended.status.map_or("out of time".into(), |status| status.to_string());
    let passed = ended.succeeded() && ended.stdout.contains(" 1 passed;");
    assert!(passed, "{status}\n{}", ended.stderr);
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text:.3000}");
}

#[test]
fn the_cap_holds() {
    capped(async { assert!(Vec::<u8>::new().try_reserve(MEMORY as usize).is_err()) });
}
