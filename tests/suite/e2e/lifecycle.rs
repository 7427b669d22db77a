//! Crashes, stops and isolation, with the real Codex and bubblewrap.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::support::answers::{self, GREET, GREET_TEST};
use crate::support::model::{Gate, Turn};
use crate::support::office::{API_KEY, Office, eventually};

/// The living processes whose command line contains `mark`.
fn processes_with(mark: &str) -> Vec<String> {
    let lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|one| fs::read(one.path().join("cmdline")).ok());
    lines
        .map(|line| String::from_utf8_lossy(&line).into_owned())
        .filter(|line| line.contains(mark))
        .collect()
}

/// Has the next builder leave a process that ignores SIGTERM in a session of its own, and wait.
/// Everything that the job starts has the returned path in its command line.
fn stubborn_builder(office: &Office, gate: &Gate) -> String {
    let mark = office.path("state/jobs").display().to_string();
    let stubborn =
        format!("setsid sh -c 'trap \"\" TERM; while :; do sleep 1; done' {mark}/stubborn");
    office.model.script("builder", Turn::new().spawn(&stubborn).hold(gate));
    mark
}

async fn until_building(office: &Office, gate: &Gate, mark: &str) {
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    gate.reached().await;
    let is_stubborn = |line: &String| line.starts_with("sh\0") && line.contains("stubborn");
    eventually("the stubborn process", || processes_with(mark).into_iter().find(is_stubborn)).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_kill_mid_build_leaves_no_child_and_the_restart_hears_missed_commands_first() {
    let (office, gate) = (Office::new().await, Gate::default());
    let mark = stubborn_builder(&office, &gate);
    let mut bot = office.serve().await;
    until_building(&office, &gate, &mark).await;
    bot.signal(Signal::KILL);
    bot.exit().await;
    eventually("every child to die", || processes_with(&mark).is_empty().then_some(())).await;

    office.pact(office.client, "object T1 Typed while you were down");
    let bot = office.serve().await;
    let again = office.offered("confirm", "T1").await;
    bot.logged("both sandboxes").await;
    office.pact(office.client, "status");
    office.next("waiting for client and lead").await;
    assert!(!bot.log().contains("Build {"), "the builder was claimed before the objection");

    office.pact(office.client, &again);
    office.accept("T1").await;
    assert_eq!(office.model.turns("builder").len(), 2);
    bot.stop().await;
    assert_eq!(office.path("state/jobs").read_dir().unwrap().count(), 0);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn sigterm_ends_the_builder_and_the_next_start_finishes_its_task() {
    let (office, gate) = (Office::new().await, Gate::default());
    let mark = stubborn_builder(&office, &gate);
    let bot = office.serve().await;
    until_building(&office, &gate, &mark).await;
    bot.stop().await;
    assert_eq!(processes_with(&mark), [""; 0]);

    let _bot = office.serve().await;
    office.accept("T1").await;
    assert_eq!(office.status("T1").await["repairs"], 0);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn cancelled_is_said_once_the_processes_are_gone_and_a_second_serve_is_refused() {
    let (office, gate) = (Office::new().await, Gate::default());
    let mark = stubborn_builder(&office, &gate);
    let _bot = office.serve().await;
    until_building(&office, &gate, &mark).await;

    let second = office.run(&["serve"]).await;
    assert_eq!(second.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&second.stderr).contains("another PactRoom is already serving")
    );

    office.pact(office.lead, "cancel T1");
    office.next("Cancelled").await;
    assert_eq!(processes_with(&mark), [""; 0]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn neither_a_builder_nor_a_project_test_can_read_our_secrets() {
    let office = Office::new().await;
    let sign_in = "sk-stored-sign-in-0123456789";
    fs::create_dir(office.path("codex-home")).unwrap();
    fs::write(office.path("codex-home/auth.json"), json!({"OPENAI_API_KEY": sign_in}).to_string())
        .unwrap();
    let private = ["state/pactroom.db", "state/receipt_key", "codex-home/auth.json", "config.toml"];
    // It names what it can read, since the secrets themselves would be masked on the way out.
    let probe = format!(
        "import glob, os\n\
         def readable(path):\n    try:\n        return open(path, 'rb').read()\n    except OSError:\n        return b''\n\
         found = [path for path in {:?} if readable(path)]\n\
         environments = b''.join(map(readable, glob.glob('/proc/*/environ'))) + repr(os.environ).encode()\n\
         found += [name for name in {:?} if name[::-1].encode() in environments]\n\
         found += ['its own file'] * bool(readable(__file__))\n\
         print('found:', found)\n",
        private.map(|path| office.path(path)),
        [&office.discord.token(), API_KEY].map(|secret| secret.chars().rev().collect::<String>()),
    );
    let test = format!(
        "{GREET_TEST}    def test_probe(self):\n        import probe\n        \
         self.assertEqual(probe.found, ['its own file'])\n"
    );
    let files = [("greeting.py", GREET), ("test_greeting.py", &test)];
    let built = answers::build(&files, &["test_greets", "test_probe"]);
    let probing = Turn::new().write("probe.py", probe).run("python3 probe.py");
    let turn = files.iter().fold(probing, |turn, (path, text)| turn.write(path, text));
    office.model.script("builder", turn.answer(built.answer));
    let _bot = office.serve().await;

    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    office.next("2 tests passed").await;
    let builds = office.model.turns("builder");
    assert_eq!(builds.len(), 1);
    assert!(
        builds[0].tool_outputs[1].contains("found: ['its own file']"),
        "{:?}",
        builds[0].tool_outputs
    );
    assert!(
        private.iter().all(|path| fs::read(office.path(path)).is_ok_and(|bytes| !bytes.is_empty()))
    );
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_lost_sign_in_pauses_the_task_with_the_way_to_mend_it() {
    let office = Office::new().await;
    office.model.script("planner", Turn::new().fail(401, json!({"error": {"message": "Bad key"}})));
    let _bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    assert!(office.next("is paused").await.contains("CODEX\\_API\\_KEY"));
    assert_eq!(office.status("T1").await["phase"], "paused");
    office.pact(office.lead, "retry T1");
    office.next("Brief v1").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_backup_taken_mid_build_is_finished_in_another_directory() {
    let (office, gate) = (Office::new().await, Gate::default());
    let mark = stubborn_builder(&office, &gate);
    let bot = office.serve().await;
    until_building(&office, &gate, &mark).await;
    assert!(office.run(&["backup", "backup.tar"]).await.status.success());
    bot.stop().await;
    office.pact(office.lead, "cancel T1");

    office.edit_config("state_dir = 'state'", "state_dir = 'elsewhere'");
    assert!(office.run(&["restore", "backup.tar"]).await.status.success());
    let _bot = office.serve().await;
    office.next("restored from a backup").await;
    office.next("void after the restore").await;
    let task = office.status("T1").await;
    assert_eq!((&task["phase"], &task["signed"]), (&json!("awaiting_confirmation"), &json!([])));

    for seat in [office.client, office.operations] {
        office.pact(seat, &format!("confirm T1 v1 {}", task["hash"].as_str().unwrap()));
    }
    office.accept("T1").await;
    assert_eq!(office.next("Receipt for T1 v1").await.files.len(), 3);
    assert!(office.run(&["export", "T1", "--out", "out"]).await.status.success());
    assert!(office.run(&["verify", "out"]).await.status.success());
    assert_eq!(office.status("T1").await["usage"]["reviewer"]["output_tokens"], 20);
}
