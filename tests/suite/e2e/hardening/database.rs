//! A database that is busy or damaged.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use pactroom::engine::input::Event;
use pactroom::kernel::ids::MessageId;
use pactroom::tools::state_dir::StateDir;

use super::{column, connect};
use crate::support::chat::*;
use crate::support::office::Office;

#[tokio::test]
async fn what_follows_from_sealed_state_is_made_again_when_it_cannot_be_read() {
    let mut chat = Chat::new().await.at_open_gate().await;
    for damage in [
        "UPDATE matters SET row = CAST(x'ff00fe' AS TEXT)",
        "UPDATE jobs SET job = '{\"no such job\"'",
        "UPDATE remarks SET remark = '{'",
        "UPDATE attempts SET usage = ''",
        "UPDATE posted SET parts = CAST(x'ff' AS TEXT) WHERE key LIKE 'board%'",
        "INSERT INTO outbox (room, created, letter) VALUES ('workshop', 1904115600000, '[')",
    ] {
        chat.sql(damage).await;
    }
    let (code, said) = chat.cli(&["status"]);
    assert!(code == 0 && said.contains("the row of T1 in `workshop` is damaged"), "{said}");

    chat.restart().await;
    let remark = chat.sql("SELECT id || '' FROM remarks").await[0].parse().unwrap();
    chat.apply(Event::Revised(MessageId(remark), Some("Edited".into()))).await;
    chat.pact(LEAD, "ask Does this still work?").await;
    chat.work().await;
    chat.pact(LEAD, "status").await;

    let said = chat.read();
    assert!(said.contains("Nothing is in dispute") && said.contains("could not be sent"), "{said}");
    assert_eq!(chat.phase("T1").await, "awaiting_acceptance");
    assert_eq!(chat.agents.prompts("builder").len(), 1);
    assert_eq!((chat.cli(&["status", "T1"]).0, chat.cli(&["verify"]).0), (0, 0));
}

#[tokio::test]
async fn bytes_that_are_no_text_in_a_sealed_record_stop_that_matter_and_no_other() {
    for damage in [
        "UPDATE matters SET state = CAST(x'ff' AS TEXT), row = ''",
        "UPDATE ledger SET entry = CAST(x'ff' AS TEXT) WHERE seq = 1",
    ] {
        let mut chat = Chat::new().await.at_open_gate().await;
        chat.sql(damage).await;
        chat.restart().await;
        chat.pact(LEAD, "cancel T1").await;
        assert!(chat.read().contains("T1 is stopped"));

        chat.pact(LEAD, "start Another").await;
        chat.work().await;
        assert!(chat.read().contains("/pact confirm T2 v1"));
        assert_eq!(chat.agents.prompts("builder").len(), 0);
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_damaged_file_stops_the_bot_with_the_way_to_mend_it() {
    let office = Office::new().await;
    office.serve().await.stop().await;
    let file = office.path("state/pactroom.db");
    column(&mut connect(&file).await, "PRAGMA journal_mode = DELETE").await;
    let whole = fs::read(&file).unwrap();

    for intact in [0, 4096, 5 * 4096] {
        let mut damaged = whole.clone();
        damaged[intact..].fill(0x55);
        fs::write(&file, damaged).unwrap();
        let mut bot = office.launch();
        assert!(!bot.exit().await.success());
        assert_eq!(bot.log().matches("`pactroom restore`").count(), 1);
    }
}

#[test]
fn a_claim_clears_what_a_crash_left_and_can_be_made_again_at_once() {
    let dir = tempfile::Builder::new().prefix("state [1]").tempdir().unwrap();
    let litter = [".tmpA", "files/.tmpB", "projects/.tmpC/HEAD", "projects/a.git/refs/b/c.lock"];
    let kept = ["files/0123", "projects/a.git/refs/b/c"];
    for file in litter.iter().chain(&kept).map(|file| dir.path().join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    let state = StateDir::at(dir.path());

    std::thread::scope(|threads| {
        let children = threads.spawn(|| {
            assert!((0..50).all(|_| {
                pactroom::tools::process::command("true").into_std().status().unwrap().success()
            }));
        });
        while state.claim().map(|_| !children.is_finished()).unwrap() {}
    });

    assert!(litter.iter().all(|file| !dir.path().join(file).exists()));
    assert!(kept.iter().all(|file| dir.path().join(file).exists()));
}

#[test]
fn a_claim_ends_a_process_that_outlived_its_job_but_not_one_that_only_looks_on() {
    let dir = tempfile::tempdir().unwrap();
    let (state, job) = (StateDir::at(dir.path()), dir.path().join("jobs/1"));
    fs::create_dir_all(&job).unwrap();
    let start = |home: &Path| {
        let mut cat = Command::new("cat");
        cat.env("HOME", home).current_dir(&job).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut cat = cat.spawn().unwrap();
        // Its environment can be read for certain only once it runs.
        cat.stdin.as_mut().unwrap().write_all(b"!").unwrap();
        cat.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        cat
    };
    let (mut stray, mut onlooker) = (start(&job.join("home")), start(dir.path()));

    state.claim().unwrap();

    assert_eq!(stray.wait().unwrap().signal(), Some(9));
    assert!(onlooker.wait().unwrap().success());
}
