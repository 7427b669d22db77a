//! A full disk: the state directory is a small tmpfs, in a mount namespace of the bot's own.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use super::reply_to;
use crate::support::answers::{self, GREET, GREET_TEST};
use crate::support::github::upstream::make_executable;
use crate::support::office::{Office, eventually};

const MOUNT: &str = "mkdir state && mount -t tmpfs -o size=96m small state";

pub struct Cramped {
    _bot: tokio::process::Child,
    /// The state directory as the bot sees it.
    state: PathBuf,
    log: PathBuf,
}

impl Cramped {
    pub async fn serve(office: &Office) -> Self {
        Self::serve_after("true", office).await
    }

    /// In the script `first`, `"$@"` is the bot.
    async fn serve_after(first: &str, office: &Office) -> Self {
        let script = format!(r#"{MOUNT} && {first} && exec "$@""#);
        let (serve, log) = (office.command(&["serve"]), office.path("log"));
        let mut command = tokio::process::Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"]);
        command.arg(serve.get_program()).args(serve.get_args()).current_dir(office.path(""));
        command.env_clear().envs(office.env.iter().cloned()).stdin(Stdio::null());
        let bot = command.stderr(File::create(&log).unwrap()).kill_on_drop(true).spawn().unwrap();
        let state = format!("/proc/{}/cwd/state", bot.id().unwrap()).into();
        let cramped = Self { _bot: bot, state, log };
        cramped.logged("listening as").await;
        cramped.logged("both sandboxes").await;
        cramped
    }

    /// Takes all the room there is but `spared` bytes.
    pub fn fill(&self, spared: u64) {
        let mut ballast = File::create(self.state.join("ballast")).unwrap();
        while ballast.write_all(&vec![0; 1 << 20]).is_ok() {}
        ballast.set_len(ballast.metadata().unwrap().len() - spared).unwrap();
    }

    pub fn free(&self) {
        fs::remove_file(self.state.join("ballast")).unwrap();
    }

    fn times_logged(&self, text: &str) -> usize {
        fs::read_to_string(&self.log).unwrap().matches(text).count()
    }

    async fn logged(&self, text: &str) {
        eventually(text, || (self.times_logged(text) > 0).then_some(())).await;
    }
}

impl Drop for Cramped {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the bot's log ---\n{}", fs::read_to_string(&self.log).unwrap());
        }
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_full_disk_holds_commands_and_a_nearly_full_one_pauses_jobs() {
    let office = Office::new().await;
    let bot = Cramped::serve(&office).await;
    office.pact(office.lead, "start Greet visitors");
    let confirm = office.offered("confirm", "T1").await;

    bot.fill(0);
    let held = office.pact(office.client, &confirm);
    bot.logged("disk is full; holding everything").await;
    assert!(office.discord.messages(office.team).iter().all(|one| one.reply_to != Some(held)));
    bot.free();
    reply_to(&office, held).await;
    bot.logged("works again").await;
    assert_eq!((bot.times_logged("holding everything"), bot.times_logged("works again")), (1, 1));

    bot.fill(8 << 20);
    office.pact(office.operations, &confirm);
    assert!(office.next("is paused").await.contains("disk is full"));
    bot.free();
    office.pact(office.lead, "retry T1");
    assert!(!office.next("Delivery of v1").await.contains("repair"));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_project_test_that_fills_the_disk_is_stopped_and_its_files_go() {
    let office = Office::new().await;
    let hog = format!(
        "{GREET_TEST}    def test_hog(self):\n        import time\n        \
         with open('hog', 'wb') as hog:\n            hog.write(bytes(48 << 20))\n        \
         time.sleep(600)\n"
    );
    let files = [("greeting.py", GREET), ("test_greeting.py", &hog)];
    office.model.script("builder", answers::build(&files, &["test_greets"]).into());
    let bot = Cramped::serve(&office).await;

    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;

    assert!(office.next("is paused").await.contains("disk is full"));
    assert_eq!(bot.times_logged("it may have filled the disk itself"), 1);
    assert_eq!(bot.state.join("jobs").read_dir().unwrap().count(), 0);
    assert!(reply_to(&office, office.pact(office.lead, "cancel T1")).await.contains("Cancelled"));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_disk_that_fills_during_the_proof_is_no_reason_to_stay_down() {
    let office = Office::new().await;
    let (filling, ballast) = (office.path("bin/bwrap"), office.path("state/ballast"));
    let real = which::which("bwrap").unwrap();
    fs::create_dir(office.path("bin")).unwrap();
    let script = format!("#!/bin/sh\n/bin/cat /dev/zero >{ballast:?} 2>&-\nexec {real:?} \"$@\"");
    fs::write(&filling, script).unwrap();
    make_executable(&filling);
    let first = r#"{ PATH="$PWD/bin:$PATH" "$@"; echo "exit code $?." >&2; rm state/ballast; }"#;

    let bot = Cramped::serve_after(first, &office).await;

    assert_eq!(bot.times_logged("exit code 1."), 1);
    assert_eq!(bot.times_logged("the disk is full, and the proof"), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_disk_that_is_full_before_the_first_start_is_no_reason_to_stay_down() {
    let office = Office::new().await;
    let first = r#"{ cat /dev/zero >state/ballast; "$@"; echo "exit code $?." >&2;
                     rm state/ballast; }"#;

    let bot = Cramped::serve_after(first, &office).await;

    assert_eq!(bot.times_logged("exit code 1."), 1);
    assert_eq!(bot.times_logged("the disk is full; make room"), 1);
}
