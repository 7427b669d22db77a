//! `pactroom demo`, scripted and live.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::Value;

use crate::support::office::{BINARY, Office};

#[test]
fn the_scripted_story_needs_no_account_and_ends_by_saying_how_to_go_live() {
    let dir = tempfile::tempdir().unwrap();
    let run = |args: &[&str]| {
        let mut command = std::process::Command::new(BINARY);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", dir.path());
        command.current_dir(&dir).args(args).output().unwrap()
    };
    let played = run(&["demo", "--keep", "kept"]);
    let (story, log) =
        (String::from_utf8_lossy(&played.stdout), String::from_utf8_lossy(&played.stderr));
    assert!(played.status.success() && log.is_empty(), "{story}\n{log}");
    let beats = [
        "A scripted demo",
        "accepted T1 v1",
        "Who wants what",
        "has been superseded",
        "alone",
        "accepted T1 v2",
        "pactroom serve",
    ];
    beats.iter().fold(&*story, |rest, beat| {
        rest.split_once(beat).unwrap_or_else(|| panic!("no {beat:?} in {story}")).1
    });

    let status: Value =
        serde_json::from_slice(&run(&["--config", "kept/config.toml", "status", "--json"]).stdout)
            .unwrap();
    let task = &status["matters"][0];
    assert_eq!(
        (&task["room"], &task["phase"], &task["revision"]),
        (&"workshop".into(), &"accepted".into(), &2.into())
    );
    assert!(
        run(&["--config", "kept/config.toml", "export", "T1", "--out", "out"]).status.success()
    );
    assert!(String::from_utf8_lossy(&run(&["verify", "out"]).stdout).contains("REHEARSAL"));
    assert!(
        fs::read_to_string(dir.path().join("out/report.html")).unwrap().contains("A rehearsal")
    );
    let again = run(&["demo", "--keep", "kept"]);
    assert!(String::from_utf8_lossy(&again.stderr).contains("is not empty"));
    assert_eq!(again.status.code(), Some(1));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_live_demo_takes_typed_commands_through_the_real_codex() {
    let office = Office::new().await;
    let mut command = office.command(&["demo", "--live"]);
    let mut demo = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let typed = "start Greet visitors\n1\nclient: 1\nOmar: 1\n99\nlead: 3\n";
    demo.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    let output = tokio::task::spawn_blocking(|| demo.wait_with_output().unwrap()).await.unwrap();
    let screen = String::from_utf8_lossy(&output.stdout);
    for expected in ["you hold no seat", "There is no button 99", "accepted T1 v1"] {
        assert!(screen.contains(expected), "no {expected:?} in {screen}");
    }
    assert_eq!(office.model.turns("builder").len(), 1);
    assert!(fs::metadata(office.path("state")).is_err(), "the demo touched the operator's state");
}
