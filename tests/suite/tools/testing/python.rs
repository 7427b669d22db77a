use pactroom::tools::testing::{Catalogue, Cited};

use super::{Bench, assert_complete, assert_incomplete, outcomes};
use crate::support::outside;

const PASSING: &str = "import unittest\nclass T(unittest.TestCase):\n def test_it(self): pass\n";

fn importing(modules: &str) -> String {
    format!("import {modules}\n{PASSING}")
}

fn pytest() -> Bench {
    let venv = outside::installed("python");
    let python = venv.join("bin/python3").canonicalize().unwrap();
    let (prefix, path) = (python.ancestors().nth(2).unwrap(), venv.join("bin:/usr/bin"));
    Bench::confined(&format!(
        "profile = 'pytest'\nread = [{venv:?}, {prefix:?}]\nenv.PATH = {path:?}"
    ))
}

#[tokio::test]
async fn unittest_passes_only_what_ran_and_passed() {
    let tests = r#"
import sys, unittest
class T(unittest.TestCase):
    def test_passes(self):
        """A docstring, which verbose output would show."""
        print("test_fails ... ok")
    def test_fails(self): self.assertEqual("hunter2-hunter2", "\ud800")
    def test_exits(self): sys.exit(0)
    def test_subtests(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 2)
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected_failure(self): self.fail()
    async def test_never_awaited(self): self.fail()
class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_it(self): pass
"#;
    let bench = Bench::unconfined("");
    bench.leash.secrets.add("hunter2-hunter2");
    let run = bench.test(&[("test_a.py", tests), ("unittest.py", "raise SystemExit(0)")]).await;
    assert_complete(
        &run,
        &[
            "test_a.T.test_exits Failed",
            "test_a.T.test_expected_failure Skipped",
            "test_a.T.test_fails Failed",
            "test_a.T.test_never_awaited Skipped",
            "test_a.T.test_passes Passed",
            "test_a.T.test_skipped Skipped",
            "test_a.T.test_subtests Failed",
            "test_a.Unready.test_it Failed",
        ],
    );
    assert!(run.tests["test_a.T.test_subtests"].detail.contains("(n=1)"));
    assert!(run.tests["test_a.Unready.test_it"].detail.contains("no database"));
    assert!(run.tests["test_a.T.test_fails"].detail.contains("File \"test_a.py\""));
    let everything = format!("{run:?}");
    assert!(everything.contains("[redacted]") && !everything.contains("hunter2"));
}

#[tokio::test]
async fn unittest_finds_the_usual_layouts() {
    let project = [
        ("test_top.py", &*importing("shop")),
        ("src/shop/__init__.py", ""),
        ("src/shop/tests/test_inside.py", PASSING),
        ("test/test_named_like_the_standard_library.py", PASSING),
        ("tests/helpers.py", ""),
        ("tests/test_plain.py", &importing("helpers, shop")),
        ("tests/test_reuses.py", "from tests.test_plain import T"),
        ("tests/unit/__init__.py", ""),
        ("tests/unit/deep_test.py", PASSING),
        ("tests/fixtures/test_sample.py", "not python"),
        (".venv/test_foreign.py", "not python"),
    ];
    assert_complete(
        &Bench::unconfined("").test(&project).await,
        &[
            "shop.tests.test_inside.T.test_it Passed",
            "test.test_named_like_the_standard_library.T.test_it Passed",
            "test_top.T.test_it Passed",
            "tests.test_plain.T.test_it Passed",
            "tests.unit.deep_test.T.test_it Passed",
        ],
    );
}

#[tokio::test]
async fn unittest_without_tests_is_complete_and_empty() {
    assert_complete(&Bench::unconfined("").test(&[("shop.py", "")]).await, &[]);
}

#[tokio::test]
async fn unittest_is_incomplete_after_a_load_error_or_an_exit() {
    let bench = Bench::unconfined("");
    let run = bench.test(&[("test_a.py", PASSING), ("test_b.py", &importing("absent"))]).await;
    assert_incomplete(&run, "No module named 'absent'");
    assert_eq!(outcomes(&run), ["test_a.T.test_it Passed"]);

    let exits = importing("os").replace("pass", "os._exit(0)");
    let fails_late = importing("atexit, os; atexit.register(os._exit, 3)");
    for (source, reason) in [
        (&*exits, "no outcome: test_a.T.test_it"),
        ("import os; os._exit(0)", "ended early"),
        ("raise SystemExit(0)", "test_a.py did not load"),
        (&fails_late, "failed although no test did"),
    ] {
        assert_incomplete(&bench.test(&[("test_a.py", source)]).await, reason);
    }
}

#[tokio::test]
async fn a_citation_may_take_any_form_that_names_one_test() {
    let other = PASSING.replace("test_it", "test_other");
    let project =
        [("tests/test_a.py", PASSING), ("tests/test_b.py", PASSING), ("test_c.py", &other)];
    let run = Bench::unconfined("").test(&project).await;
    let run = Catalogue::of(&run);
    let (a, b) = ("tests.test_a.T.test_it", "tests.test_b.T.test_it");
    for cited in [a, "tests/test_a.py::T::test_it", "`test_a > T > test_it`", "test_a.py::test_it"]
    {
        assert_eq!(run.find(cited), Cited::One(vec![a]), "{cited}");
    }
    assert_eq!(run.find("test_other"), Cited::One(vec!["test_c.T.test_other"]));
    assert_eq!(run.find("T.test_it"), Cited::Several(vec![a, b]));
    for cited in ["", "it", "test_a.T", "tests/test_a.py", "test_c.T.test_it"] {
        assert_eq!(run.find(cited), Cited::None, "{cited}");
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn pytest_passes_only_what_ran_and_passed() {
    let tests = r#"
import pytest, shop
@pytest.fixture
def leaky():
    yield
    raise OSError("in teardown")
def test_fails(): assert shop.PRICE == 2
@pytest.mark.parametrize("n", [1, 2])
def test_cases(n): assert n == 1
def test_subtests(subtests):
    for n in (1, 2):
        with subtests.test(n=n): assert n == 2
def test_teardown(leaky): pass
def test_deselected(): pass
@pytest.mark.xfail
def test_expected_failure(): assert False
@pytest.mark.skip
def test_skipped(): pass
"#;
    let project = [
        ("tests/test_a.py", tests),
        ("src/shop.py", "PRICE = 1"),
        ("pytest.py", "raise SystemExit(0)"),
        ("pytest.ini", "[pytest]\naddopts = -x -k 'not deselected'"),
    ];
    let run = pytest().test(&project).await;
    assert_complete(
        &run,
        &[
            "tests/test_a.py::test_cases[1] Passed",
            "tests/test_a.py::test_cases[2] Failed",
            "tests/test_a.py::test_deselected Skipped",
            "tests/test_a.py::test_expected_failure Skipped",
            "tests/test_a.py::test_fails Failed",
            "tests/test_a.py::test_skipped Skipped",
            "tests/test_a.py::test_subtests Failed",
            "tests/test_a.py::test_teardown Failed",
        ],
    );
    assert!(run.tests["tests/test_a.py::test_fails"].detail.contains("assert 1 == 2"));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn pytest_is_incomplete_after_a_load_error_or_an_exit_but_not_without_tests() {
    let bench = pytest();
    assert_complete(&bench.test(&[]).await, &[]);
    for (file, reason) in [
        (("test_b.py", "import absent"), "test_b.py did not load"),
        (("test_b.py", "import os\ndef test_b(): os._exit(0)"), "no outcome: test_b.py::test_b"),
        (("test_b.py", "import pytest\ndef test_b(): pytest.exit('', 0)"), "no outcome"),
        (("conftest.py", "import absent"), "did not load"),
        (("pytest.ini", "[pytest]\naddopts = --collect-only"), "no outcome"),
    ] {
        let run = bench.test(&[("test_a.py", "def test_a(): pass"), file]).await;
        assert_incomplete(&run, reason);
        assert!(run.tests.keys().all(|id| id == "test_a.py::test_a"), "{run:#?}");
    }
}
