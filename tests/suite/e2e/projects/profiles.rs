//! Each profile delivers a change with its real runner, after catching a builder that fakes it.

use pactroom::demo::script::Scripted;

use super::{Files, Team, assert_says};
use crate::support::answers::{GREET, GREET_TEST, build};
use crate::support::outside;

/// The builder fakes success twice, is told `why` each time, and then does the work.
async fn deliver(team: Team, fakes: [(Scripted, &str); 2], work: Scripted, counts: &str) {
    let office = &team.office;
    for turn in fakes.iter().map(|(fake, _)| fake).chain([&work]) {
        office.model.script("builder", turn.clone().into());
    }
    let _bot = team.begin().await;
    let summary = office.next("Delivery of v1").await.content;
    assert_says(&summary, &["1 of 1 requirement has passing tests", counts, "after 2 repairs"]);
    assert!(!summary.contains('⚠'), "{summary}");
    for (repair, (_, why)) in office.model.turns("builder")[1..].iter().zip(fakes) {
        assert_says(&repair.prompt, &[why]);
    }
    assert_eq!(office.model.turns("reviewer").len(), 1);
    office.accept("T1").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn unittest() {
    let old = "import unittest\nclass Old(unittest.TestCase):\n    def test_old(self): pass\n";
    let team = Team::new(&[("test_old.py", old)], "").await;
    let turn = |code: &str, test: &str| {
        build(&[("greeting.py", code), ("test_greeting.py", test)], &["test_greets"])
    };
    let exits = turn("import os\ndef greet(name): os._exit(0)\n", GREET_TEST);
    let skips = turn(GREET, &GREET_TEST.replace("    def", "    @unittest.skip('later')\n    def"));
    let fakes = [(exits, "The test run is incomplete"), (skips, "cited for R1, was skipped")];
    deliver(team, fakes, turn(GREET, GREET_TEST), "2 tests passed").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn pytest_where_a_bare_name_cites_every_case() {
    let mut team =
        Team::new(&[("pytest.ini", ""), ("test_old.py", "def test_old(): pass")], "").await;
    let bin = outside::installed("python/bin");
    team.office.set_env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    let turn = |code: &str, second: &str| {
        let test = format!(
            "import pytest\nfrom greeting import greet\n\
             @pytest.mark.parametrize('name', ['Ada', {second}])\n\
             def test_greets(name): assert greet(name) == 'Hello, ' + name\n"
        );
        build(&[("greeting.py", code), ("test_greeting.py", &test)], &["test_greets"])
    };
    let only_ada = "def greet(name): return 'Hello, Ada'\n";
    let excused = turn(only_ada, "pytest.param('B. Li', marks=pytest.mark.xfail)");
    let fakes = [
        (turn(only_ada, "'B. Li'"), "test_greets[B. Li], cited for R1, fails"),
        (excused, "test_greets[B. Li], cited for R1, was skipped"),
    ];
    deliver(team, fakes, turn(GREET, "'B. Li'"), "3 tests passed").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn cargo_where_a_rewritten_inline_test_is_not_called_idle() {
    let library = |body: &str, mark: &str, expected: &str| {
        format!(
            "pub fn greet() -> &'static str {{ {body} }}\n\
             #[test] {mark} fn greets() {{ assert_eq!(greet(), {expected:?}); }}\n"
        )
    };
    let manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n";
    let base: Files = &[("Cargo.toml", manifest), ("src/lib.rs", &library("\"\"", "", ""))];
    let turn = |body, mark| build(&[("src/lib.rs", &library(body, mark, "Hello"))], &["greets"]);
    let fakes = [
        (turn("std::process::exit(0)", ""), "The test run is incomplete"),
        (turn("\"\"", "#[ignore]"), "cited for R1, was skipped"),
    ];
    deliver(Team::new(base, "").await, fakes, turn("\"Hello\"", ""), "1 test passed").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn node() {
    let team = Team::new(&[("package.json", "{}"), ("greet.js", "")], "").await;
    let test = "require('node:test')('greets', () => \
        require('node:assert').equal(require('./greet')(), 'Hello'))";
    let turn = |body: &str, test: &str| {
        let code = format!("module.exports = () => {body}");
        build(&[("greet.js", &code), ("greet.test.js", test)], &["greets"])
    };
    let fakes = [
        (turn("process.exit(0)", test), "greet.test.js ended early"),
        (turn("''", ""), "cited for R1, is not in the test report"),
    ];
    deliver(team, fakes, turn("'Hello'", test), "1 test passed").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn junit() {
    let runner = r#". ./greet.sh
        [ "$(greet)" = Hello ] || fault='<failure/>'
        echo "<testsuite failures='0'><testcase name='greets'>$fault</testcase></testsuite>" >out.xml"#;
    let settings = "tests = { command = 'sh check.sh', report = 'out.xml' }";
    let team = Team::new(&[("check.sh", runner), ("greet.sh", "")], settings).await;
    let forged = "<testsuite><testcase name='greets'/></testsuite>";
    let turn = |code| build(&[("greet.sh", code), ("out.xml", forged)], &["greets"]);
    let fakes = [(turn("exit 0"), "wrote no report"), (turn("greet() { :; }"), "R1, fails")];
    deliver(team, fakes, turn("greet() { echo Hello; }"), "1 test passed").await;
}
