//! A project's tests, or Codex, taking more than their share.

use std::time::Duration;

use pactroom::tools::process::Leash;
use pactroom::tools::sandbox::{Network, Sandbox, Script};
use pactroom::tools::toolchains::Toolchains;

use crate::support::model::{Gate, Turn};
use crate::support::office::Office;

/// What a script prints in the sandbox.
pub async fn sandboxed(text: &str) -> String {
    let dir = tempfile::tempdir().unwrap();
    let script = Script {
        text,
        args: &[],
        workspace: dir.path(),
        home: dir.path(),
        toolchains: &Toolchains::default(),
        network: Network::Private,
        deadline: Duration::from_secs(60),
    };
    Sandbox::new(&[]).run(script, &Leash::default(), |_| {}).await.unwrap().stdout
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_test_is_the_first_to_be_killed_for_memory_and_cannot_hoard_it_in_files() {
    let said = sandboxed(
        "cat /proc/self/oom_score_adj
         /usr/bin/fallocate -l 1M /tmp/small && /usr/bin/fallocate -l 1M /dev/shm/small && echo fits
         /usr/bin/fallocate -l 1025M /tmp/large 2>/dev/null || echo no room in /tmp
         /usr/bin/fallocate -l 257M /dev/shm/large 2>/dev/null || echo no room in /dev/shm
         touch /dev/file 2>/dev/null || echo no room in /dev",
    );
    assert_eq!(said.await, "1000\nfits\nno room in /tmp\nno room in /dev/shm\nno room in /dev\n");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn hundreds_of_processes_may_start_under_a_limit_and_none_outlives_the_test() {
    let mark = format!("600.{}", std::process::id());
    let said = sandboxed(&format!(
        "for n in $(seq 300); do setsid sleep {mark} & done
         /usr/bin/prlimit --nproc --output HARD --noheadings; set -- /proc/[0-9]*; echo $#"
    ))
    .await;

    let figures: Vec<u32> = said.split_whitespace().map(|one| one.parse().unwrap()).collect();
    assert!(figures[0] <= 1024 && figures[1] > 300, "{said}");
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut lines = processes.flat_map(|one| std::fs::read_to_string(one.path().join("cmdline")));
    assert_eq!(lines.find(|line| line.contains(&mark)), None);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_codex_that_hangs_or_floods_blocks_its_task_until_it_is_retried() {
    let office = Office::new().await;
    office.configure("[agents.builder]\ntimeout = '1s'");
    office.model.script("planner", Turn::new().say(&"flood ".repeat(1_500_000)));
    office.model.script("builder", Turn::new().hold(&Gate::default()));
    let _bot = office.serve().await;

    office.pact(office.lead, "start Greet visitors");
    office.next("far more output than a turn should").await;
    office.pact(office.lead, "retry T1");
    office.confirm("T1").await;
    office.next("did not finish within 1s").await;

    assert_eq!(office.status("T1").await["phase"], "blocked");
}
