//! Supervised child processes.

use std::fs;
use std::time::Duration;

use pactroom::tools::process::{self, Leash, ProcessError};
use tokio::process::Command;

const AMPLE: Duration = Duration::from_secs(60);

/// Starts a grandchild that ignores SIGTERM, in a session of its own, and prints its id.
const STUBBORN: &str = "trap '' TERM; sh -c 'setsid sh -c \"echo \\$\\$; exec sleep 600\" & wait'";

fn sh(script: &str) -> Command {
    let mut command = process::command("/bin/sh");
    command.env("PATH", "/usr/bin:/bin").args(["-c", script]);
    command
}

#[track_caller]
fn assert_gone(id: &str) {
    let id: u32 = id.trim().parse().unwrap();
    // A process gives up its memory, and with it its command line, as it dies.
    let command_line = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
    assert!(command_line.is_empty(), "{id} lives");
}

#[tokio::test]
async fn a_child_inherits_no_environment() {
    let finished = process::run(process::command("/usr/bin/env"), AMPLE, &Leash::default()).await;
    let finished = finished.unwrap();
    assert!(finished.succeeded());
    assert_eq!(finished.stdout, "");
}

#[tokio::test]
async fn a_child_gives_way_to_the_bot() {
    let finished = process::run(sh("nice"), AMPLE, &Leash::default()).await.unwrap();
    let ours = rustix::process::getpriority_process(None).unwrap();
    assert_eq!(finished.stdout.trim().parse(), Ok((ours + 15).min(19)));
}

#[tokio::test]
async fn input_larger_than_a_pipe_is_fed_and_closed_while_output_is_watched() {
    let input = "0123456789".repeat(100_000);
    let mut watched = Vec::new();
    let watch = |piece: &[u8]| watched.extend_from_slice(piece);
    let command = sh("cat; echo complaint >&2; exit 3");

    let finished = process::converse(command, input.as_bytes(), AMPLE, &Leash::default(), watch)
        .await
        .unwrap();

    assert_eq!(watched, input.as_bytes());
    assert_eq!(finished.status.unwrap().code(), Some(3));
    assert_eq!(finished.stderr, "complaint\n");
    assert_eq!(finished.stdout, format!("…{}", &input[input.len() - 32 * 1024..]));
}

#[tokio::test]
async fn a_secret_is_masked_even_where_the_cut_goes_through_it() {
    let leash = Leash::default();
    leash.secrets.add("secret-ABCDEFGH");
    let script =
        "printf secret-ABCDEFGH; printf %032764d 0; printf secret-ABC >&2; printf DEFGH >&2";
    let finished = process::run(sh(script), AMPLE, &leash).await.unwrap();
    assert_eq!(finished.stdout.trim_end_matches('0'), "…");
    assert_eq!(finished.stderr, "[redacted]");
}

#[tokio::test]
async fn a_stop_ends_a_grandchild_in_another_session() {
    let leash = Leash::default();
    let mut id = String::new();
    let watch = |piece: &[u8]| {
        id.push_str(str::from_utf8(piece).unwrap());
        leash.stop.cancel();
    };
    let outcome = process::converse(sh(STUBBORN), b"", AMPLE, &leash, watch).await;
    assert!(matches!(outcome, Err(ProcessError::Stopped)));
    assert_gone(&id);
}

#[tokio::test]
async fn the_deadline_ends_a_grandchild_and_keeps_the_output() {
    let finished = process::run(sh(STUBBORN), Duration::from_secs(2), &Leash::default()).await;
    let finished = finished.unwrap();
    assert_eq!(finished.status, None);
    assert_gone(&finished.stdout);
}

#[tokio::test]
async fn a_normal_exit_ends_what_was_left_in_the_background() {
    let script = "trap '' TERM; sleep 600 & echo $!";
    let finished = process::run(sh(script), AMPLE, &Leash::default()).await.unwrap();
    assert!(finished.succeeded());
    assert_gone(&finished.stdout);
}

#[tokio::test]
async fn a_missing_program_is_named_and_a_stopped_job_starts_nothing() {
    let leash = Leash::default();
    let run = async || process::run(process::command("/absent"), AMPLE, &leash).await.unwrap_err();
    assert!(run().await.to_string().starts_with("could not run /absent: "));
    leash.stop.cancel();
    assert!(matches!(run().await, ProcessError::Stopped));
}
