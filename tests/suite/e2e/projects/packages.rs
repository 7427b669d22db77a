//! A builder asks for packages, and only the lead lets `setup` see them.

use std::fs;
use std::process::Command;

use super::{Scripted, Talk, Team, assert_says};
use crate::support::answers::{GREET, build, greeting, stopped, usual};
use crate::support::chat::{Chat, ROOM};
use crate::support::github::upstream::{Upstream, git, write_files};
use crate::support::model::Turn;

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_builder_and_the_tests_use_the_package_that_the_lead_allowed() {
    let settings = "tests.env = { npm_config_offline = '1', npm_config_update_notifier = 'false' }";
    let team = Team::new(&[("package.json", "{}"), ("package-lock.json", "{}")], settings).await;
    team.upstream.push_with("main", |dir| {
        let manifest = r#"{"name": "hello", "version": "1.0.0"}"#;
        let code = "module.exports = 'Hello from afar'";
        write_files(dir, &[("package/package.json", manifest), ("package/index.js", code)]);
        let packs = ["--remove-files", "-czf", "hello.tgz", "package"];
        assert!(Command::new("tar").args(packs).current_dir(dir).status().unwrap().success());
    });
    let office = &team.office;
    let manifest = [("package.json", r#"{"dependencies": {"hello": "file:hello.tgz"}}"#)];
    let asks = stopped("needs_packages", "It knows the greeting.", &manifest);
    let tries = Turn::new().run("node -p 'require(\"hello\")'");
    let test = "require('node:test')('greets', () => require('hello'))";
    let first = tries.clone().write("a.test.js", test).write(manifest[0].0, manifest[0].1);
    office.model.script("builder", first.answer(asks.answer));
    office.model.script("builder", tries.answer(build(&[], &["greets"]).answer));
    let _bot = team.begin().await;

    let allow = office.offered("allow", "T1").await;
    office.discord.wait_for(office.team, "file:hello.tgz").await;
    assert_eq!(office.status("T1").await["phase"], "awaiting_permission");
    office.pact(office.lead, &allow);
    assert!(!office.next("Delivery of v1").await.content.contains("not installed"));
    let commit = office.accept("T1").await;

    let turns = office.model.turns("builder");
    assert_says(&turns[0].tool_outputs[0], &["Cannot find module 'hello'"]);
    assert_says(&turns[1].tool_outputs[0], &["Hello from afar"]);
    assert_eq!(office.status("T1").await["repairs"], 0);
    let changed = git(&office.project(), &["diff", "--name-only", &format!("{commit}~2"), &commit]);
    assert_eq!(changed, "a.test.js\npackage-lock.json\npackage.json");
}

#[tokio::test]
async fn setup_sees_only_the_base_and_what_was_allowed() {
    let (upstream, log) = (Upstream::empty(), tempfile::NamedTempFile::new().unwrap());
    let script = format!(
        "cat requirements.txt >>{}; ! grep absent requirements.txt || exit\n\
         seq -f \"$(tail -1 requirements.txt)%g\" 30000 >uv.lock",
        log.path().display()
    );
    upstream
        .push("main", &[("setup.sh", &script), ("requirements.txt", "base\n"), ("uv.lock", "")]);
    let seen = || fs::read_to_string(log.path()).unwrap();
    let asks = |list| {
        let files = [("requirements.txt", list), ("setup.sh", "exit 1")];
        stopped("needs_packages", "It is needed.", &files)
    };
    let mut talk = Talk::about(&upstream, "tests.setup = 'sh setup.sh'").await;
    assert_says(&talk.deliver([asks("absent\n")]).await, &["+absent", "[Allow"]);
    assert_eq!(seen(), "base\n");
    assert_says(&talk.tap("Allow").await, &["T1 · Blocked", "rework T1"]);

    let mut unasked = greeting(GREET);
    unasked.files.extend(asks("unasked\n").files);
    unasked.files.push(("uv.lock".into(), "from elsewhere".into()));
    for turn in [asks("one\n"), asks("two\n"), unasked] {
        talk.0.agents.queue("builder", turn);
    }
    assert_says(&talk.lead("rework T1 Take another").await, &["+one"]);
    assert_says(&talk.tap("Allow").await, &["+two"]);
    talk.tap("Allow").await;
    let caution = "2 package lists changed but not installed for the tests";
    assert_says(&talk.last_prompt("reviewer"), &[caution]);
    assert_eq!(seen(), "base\nabsent\none\ntwo\n");
    assert_eq!(talk.0.row("T1").await["repairs"], 0);
}

#[tokio::test]
async fn a_project_with_only_a_readme_takes_the_profile_of_its_first_manifest() {
    let upstream = Upstream::empty();
    upstream.push("main", &[("README.md", "A shop")]);
    let mut talk = Talk::about(&upstream, "").await;
    let asks = stopped("needs_packages", "It is a web page.", &[("package.json", "{}")]);
    talk.deliver([asks, stopped("blocked", "Enough.", &[])]).await;
    talk.tap("Allow").await;
    assert_says(&talk.last_prompt("builder"), &["node --test"]);
}

fn greet_with_manifest(list: &str) -> Scripted {
    let mut turn = greeting(GREET);
    turn.files.push(("requirements.txt".into(), list.into()));
    turn
}

#[tokio::test]
async fn accepted_manifest_with_a_missing_package_does_not_block_later_tasks() {
    let setup = "tests.setup = 'test ! -e requirements.txt || ! grep absent requirements.txt'";
    let mut talk = Talk(Chat::with(&format!("{ROOM}{setup}"), usual).await);
    talk.deliver([greet_with_manifest("absent\n")]).await;
    talk.tap("Accept").await;

    let unrelated = greeting(&format!("{GREET}# Unrelated.\n"));
    assert_says(&talk.deliver([unrelated]).await, &["T2 · Delivery", "not installed"]);
    assert_says(&talk.last_prompt("builder"), &["cannot be installed", "absent"]);
    talk.tap("Accept").await;

    let request =
        stopped("needs_packages", "The right name.", &[("requirements.txt", "present\n")]);
    assert_says(&talk.deliver([request, greet_with_manifest("present\n")]).await, &["+present"]);
    let transcript = talk.tap("Allow").await;
    assert!(
        transcript.contains("T3 · Delivery") && !transcript.contains("not installed"),
        "{transcript}"
    );
}

#[tokio::test]
async fn fallback_never_runs_setup_on_a_manifest_that_the_lead_refused() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let setup = format!(
        "tests.setup = 'test ! -e requirements.txt || ! tee -a {} <requirements.txt | grep absent'",
        log.path().display()
    );
    let mut talk = Talk(Chat::with(&format!("{ROOM}{setup}"), usual).await);
    talk.deliver([stopped("needs_packages", "Needed.", &[("requirements.txt", "refused\n")])])
        .await;
    talk.0.agents.queue("builder", greet_with_manifest("absent\n"));
    talk.lead("rework T1 Not that one").await;
    talk.tap("Accept").await;

    let unrelated = greeting(&format!("{GREET}# Unrelated.\n"));
    assert_says(&talk.deliver([unrelated]).await, &["T2 · Delivery"]);
    let seen = fs::read_to_string(log.path()).unwrap();
    assert!(seen.contains("absent") && !seen.contains("refused"), "{seen}");
}

#[tokio::test]
async fn fallback_takes_the_manifests_of_an_earlier_accepted_commit() {
    let setup = "tests.setup = 'cat requirements.txt >installed; ! grep absent installed'";
    let mut talk = Talk(Chat::with(&format!("{ROOM}{setup}"), usual).await);
    for list in ["present\n", "absent\n"] {
        talk.deliver([greet_with_manifest(list)]).await;
        talk.tap("Accept").await;
    }
    let test = "import unittest\nclass T(unittest.TestCase):\n    def test_installed(self):\n        \
                self.assertEqual(open('installed').read(), 'present\\n')\n";
    let turn = build(&[("test_installed.py", test)], &["test_installed"]);
    assert_says(&talk.deliver([turn]).await, &["T3 · Delivery"]);
}

#[tokio::test]
async fn setup_timeout_blocks_and_falls_back_only_after_a_rework() {
    let setup = "tests.timeout = '3s'\ntests.setup = 'test ! -e requirements.txt || sleep 600'";
    let mut talk = Talk(Chat::with(&format!("{ROOM}{setup}"), usual).await);
    talk.deliver([greet_with_manifest("slow\n")]).await;
    talk.tap("Accept").await;

    assert_says(&talk.deliver([]).await, &["T2 · Blocked", "rework T2 TEXT"]);
    assert_eq!(talk.0.agents.prompts("builder").len(), 1);
    talk.0.agents.queue("builder", stopped("blocked", "Which package?", &[]));
    assert_says(&talk.lead("rework T2 Repair the manifest").await, &["Which package?"]);
}
