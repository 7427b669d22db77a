//! What a test run shows, beside the base's.

use std::fs;

use pactroom::demo::script::Scripted;
use serde_json::json;

use super::{Files, Talk, assert_says};
use crate::support::answers::{self, GREET, GREET_TEST, build, greeting};
use crate::support::github::upstream::Upstream;

/// A module of tests, each given as a name and one line of code.
fn module(tests: &[(&str, &str)]) -> String {
    let tests = tests.iter().map(|(name, code)| format!("    def test_{name}(self): {code}\n"));
    format!("import os, unittest\nclass T(unittest.TestCase):\n{}", tests.collect::<String>())
}

fn project(files: Files<'_>) -> Upstream {
    let upstream = Upstream::empty();
    upstream.push("main", files);
    upstream
}

fn greeting_and(files: Files<'_>) -> Scripted {
    let own = [("greeting.py", GREET), ("test_greeting.py", GREET_TEST)];
    build(&[&own, files].concat(), &["test_greets"])
}

#[tokio::test]
async fn what_does_not_block_is_told_to_the_reviewer_and_the_lead() {
    let outside = tempfile::tempdir().unwrap();
    let flaky =
        format!("os.path.exists({0:?}) or self.fail(os.mkdir({0:?}))", outside.path().join("a"));
    let old = [("broken", "self.fail()"), ("idle", "pass"), ("shelved", "pass"), ("gone", "pass")];
    let new = [old[0], old[1], ("shelved", "self.skipTest('')"), ("flaky", &flaky)];
    let upstream = project(&[("test_old.py", &module(&old))]);
    let mut talk = Talk::about(&upstream, "").await;
    let mut turn = greeting_and(&[("test_old.py", &module(&new))]);
    turn.answer["coverage"][0]["tests"] = json!(["test_greets", "test_idle"]);
    let summary = talk.deliver([turn]).await;
    for told in [summary, talk.last_prompt("reviewer")] {
        let cautions = [
            "1 test failing before this change too: test_old.T.test_broken",
            "1 test passing only at a second try: test_old.T.test_flaky",
            "1 test removed: test_old.T.test_gone",
            "1 test now skipped: test_old.T.test_shelved",
            "1 cited test passing without this change too, so showing nothing new: test_old.T.test_idle",
        ];
        assert_says(&told, &cautions);
    }
    assert_eq!(talk.0.row("T1").await["repairs"], 0);
}

#[tokio::test]
async fn no_way_of_faking_success_gets_to_the_reviewer() {
    let upstream = project(&[("test_old.py", &module(&[("broken", "self.fail()")]))]);
    let mut talk = Talk::about(&upstream, "").await;
    let leaves_a_mark = "all(map(os.path.exists, marks := ['mark', os.environ['HOME'] + '/mark'])) \
        or self.fail([os.mkdir(mark) for mark in marks])";
    let in_subtest = "\n        with self.subTest(): self.fail()";
    let expected = module(&[("greets", "self.fail()")]);
    let fakes = [
        ("".to_owned(), "test_greets", "is not in the test report"),
        (module(&[("greets", "os._exit(0)")]), "test_greets", "incomplete"),
        (module(&[("greets", in_subtest)]), "test_greets", "cited for R1, fails"),
        (
            expected.replace("    def", "    @unittest.expectedFailure\n    def"),
            "test_greets",
            "was skipped",
        ),
        (
            module(&[("greets", "print('test_other ... ok')")]),
            "test_other",
            "not in the test report",
        ),
        (module(&[("greets", "pass")]) + "import absent", "test_greets", "incomplete"),
        (module(&[("broken", "pass")]), "test_broken", "could be any of"),
        ("".to_owned(), "test_broken", "cited for R1, fails"),
        (module(&[("greets", "pass"), ("mark", leaves_a_mark)]), "test_greets", "test_mark fails"),
    ];
    talk.deliver([answers::stopped("blocked", "Ready?", &[])]).await;
    for (tests, cited, why) in fakes {
        let own_runner = ("unittest.py", "print('OK')");
        talk.0.agents.queue("builder", build(&[("test_new.py", &tests), own_runner], &[cited]));
        talk.0.agents.queue("builder", answers::stopped("blocked", "Caught.", &[]));
        talk.lead("retry T1").await;
        let prompt = talk.last_prompt("builder");
        assert_says(prompt.split_once("<<<to mend").expect(why).1, &[why]);
    }
    assert_eq!(talk.0.agents.prompts("reviewer").len(), 0);
}

#[tokio::test]
async fn work_with_no_test_at_all_says_so() {
    let mut talk = Talk::alone().await;
    let mut turn = build(&[("README.md", "Hello")], &[]);
    turn.answer["coverage"][0]["why_untested"] = "It is only words.".into();
    let untested = "No automated test covers any of this work";
    assert_says(&talk.deliver([turn]).await, &["0 of 1 requirement", "R1 by inspection", untested]);
    assert_says(&talk.last_prompt("reviewer"), &[untested]);
}

#[tokio::test]
async fn a_guarded_test_may_go_only_with_a_brief_that_replaces_its_agreement() {
    let mut talk = Talk::alone().await;
    talk.deliver([greeting(GREET)]).await;
    talk.tap("Accept").await;
    let instead = |tests: &str| {
        let waves = module(&[("waves", "pass")]);
        build(&[("test_greeting.py", tests), ("test_wave.py", &waves)], &["test_waves"])
    };
    let skipped = GREET_TEST.replace("class", "@unittest.skip('')\nclass");
    let blocked = talk.deliver([instead(&skipped), instead(""), instead("")]).await;
    assert_says(&talk.0.agents.prompts("builder")[2], &["agreement T1 R1, and is now skipped"]);
    assert_says(&blocked, &["T2 · Blocked", "agreement T1 R1, and was removed"]);

    let mut plan = answers::plan(&[answers::requirement("R1", "Visitors are greeted by name.")]);
    plan["replaces"] = json!([{"task": "T1", "requirement": "R1"}]);
    talk.0.agents.queue("planner", plan);
    talk.lead("change T2 Wave instead").await;
    assert_says(&talk.build([instead("")]).await, &["Delivery of v2", "1 test removed"]);
}

#[tokio::test]
async fn each_base_is_tested_once_and_before_anyone_has_confirmed() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let counts = format!(
        "os.path.exists('test_greeting.py') or os.system('echo >>{}')",
        log.path().display()
    );
    let upstream = project(&[("test_old.py", &module(&[("counts", &counts)]))]);
    let runs = || fs::read(log.path()).unwrap().len();
    let mut talk = Talk::about(&upstream, "").await;
    talk.lead("start Greet visitors").await;
    assert_eq!((talk.0.phase("T1").await.as_str(), runs()), ("awaiting_confirmation", 1));
    talk.build([greeting(answers::GREET_WRONGLY), greeting(GREET)]).await;
    talk.0.restart().await;
    assert_says(&talk.deliver([]).await, &["T2 · Delivery"]);
    assert_eq!(runs(), 1);
    upstream.push("main", &[("news", "")]);
    talk.lead("refresh T1").await;
    assert_eq!(runs(), 2);
}

#[tokio::test]
async fn a_base_whose_tests_do_not_load_can_be_mended() {
    let tests = module(&[("greets", "pass")]);
    let upstream = project(&[("test_greeting.py", &format!("import greeting\n{tests}"))]);
    let mut talk = Talk::about(&upstream, "").await;
    let said = talk.deliver([build(&[("greeting.py", GREET)], &["test_greets"])]).await;
    assert_says(&said, &["Delivery of v1"]);
    assert!(said.contains("did not run to the end before this change"), "{said}");
}

#[tokio::test]
async fn checks_must_pass_and_only_what_the_run_made_is_shown() {
    let draws = module(&[("draws", "os.system('echo $COLOUR >made.txt')")]);
    let upstream = project(&[("test_old.py", &draws), ("made.txt", "old")]);
    let settings = "[rooms.workshop.tests]\nshow = '*.txt'\nenv.COLOUR = 'teal'\n\
        checks = ['grep -qx teal made.txt', '! grep TODO greeting.py']";
    let mut talk = Talk::about(&upstream, settings).await;
    let turns =
        [greeting(&format!("{GREET}# TODO: names")), greeting_and(&[("posed.txt", "fake")])];
    let said = talk.deliver(turns).await;
    assert_says(&talk.last_prompt("builder"), &["grep TODO greeting.py fails", "# TODO: names"]);
    assert_says(&said, &["2 other checks passed", "📎made.txt"]);
    assert!(!said.contains("📎posed.txt"), "{said}");
}
