//! Reports that are made to mislead, or that do so by chance.

use super::*;

const WORKSPACE: &str = "/no/workspace";

fn run_of(read: impl FnOnce(&mut Tally)) -> Run {
    let secrets = Secrets::default();
    secrets.add("sk-0123456789");
    let mut tally = Tally::new(Path::new(WORKSPACE), &secrets);
    read(&mut tally);
    tally.finish(true, "")
}

fn doctests(printed: &str) -> Run {
    let built = r#"{"reason":"build-finished","success":true}"#;
    run_of(|tally| drop(cargo::read(&format!("{built}\n   Doc-tests shop\n{printed}"), tally)))
}

#[test]
fn taking_out_the_workspaces_path_unmasks_no_secret() {
    let run = run_of(|tally| tally.problem("sk-01234/no/workspace/56789"));
    assert_eq!(run.incomplete.unwrap(), "[redacted]");
}

#[test]
fn false_summaries_are_not_read_over_and_over() {
    let summaries = "    test result: ok\n".repeat(30_000);
    let run = doctests(&format!("running 0 tests\n{summaries}"));
    assert!(run.incomplete.unwrap().contains("do not add up"));
}

#[test]
fn a_failed_test_may_print_cargos_own_words() {
    for printed in ["   Doc-tests inner", "test result: ok. 1 passed; 0 failed; 0 ignored;"] {
        let run = doctests(&format!(
            "running 1 test\ntest a ... FAILED\n\nfailures:\n\n---- a stdout ----\n{printed}\n\n\
             failures:\n    a\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored;"
        ));
        let failed = TestResult { outcome: Outcome::Failed, detail: printed.trim().into() };
        assert_eq!((run.tests.get("a::doctest"), run.incomplete), (Some(&failed), None));
    }
}
