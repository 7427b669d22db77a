use super::{Bench, assert_complete, assert_incomplete, outcomes};

const IMPORTS: &str = "const { after, describe, test } = require('node:test');\n";

#[tokio::test]
#[ignore = "needs tests/run"]
async fn passes_only_what_ran_and_passed() {
    let tests = r#"
import { describe, test } from "node:test";
import { fork } from "node:child_process";
import { once } from "node:events";
describe("Order", () => {
  test("adds up", () => {});
  describe("when empty", () => test("adds up", () => { throw new Error("not zero \ud800"); }));
});
test("parent", async (t) => { await t.test("child", () => { throw new Error(); }); });
test("skipped", { skip: "later" }, () => {});
test("failing todo", { todo: true }, () => { throw new Error(); });
test("starts a program that exits", () => once(fork("cli.js"), "exit"));
"#;
    let project = [
        ("package.json", "{}"),
        ("cli.js", "process.exit(0)"),
        ("test/a.test.mjs", tests),
        ("test/empty.test.js", ""),
    ];
    let run = Bench::confined("").test(&project).await;
    assert_complete(
        &run,
        &[
            "test/a.test.mjs > Order > adds up Passed",
            "test/a.test.mjs > Order > when empty > adds up Failed",
            "test/a.test.mjs > failing todo Skipped",
            "test/a.test.mjs > parent Failed",
            "test/a.test.mjs > parent > child Failed",
            "test/a.test.mjs > skipped Skipped",
            "test/a.test.mjs > starts a program that exits Passed",
        ],
    );
    assert!(
        run.tests["test/a.test.mjs > Order > when empty > adds up"].detail.contains("not zero")
    );
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn is_incomplete_after_a_load_error_or_an_exit() {
    let bench = Bench::confined("profile = 'node'");
    assert_complete(&bench.test(&[]).await, &[]);

    let run = bench.test(&[("a.test.js", "require('./absent')")]).await;
    assert_incomplete(&run, "Cannot find module './absent'");
    assert_eq!(outcomes(&run), [""; 0]);

    let mocha = [("a.test.js", "it('adds up')"), ("node_modules/mocha/index.js", "")];
    assert_incomplete(&bench.test(&mocha).await, "To run tests with mocha");

    let fails = "test('old failure', () => { throw new Error() });";
    let exits = "test('exits', () => new Promise(() => setTimeout(process.exit, 50, 0)))";
    for (source, reason) in [
        ("test('exits', () => process.exit(0))", "a.test.js ended early"),
        (&format!("{fails}{exits}"), "a.test.js ended early"),
        (&format!("{fails}require('./absent')"), "a.test.js"),
        ("describe('suite', () => { throw new Error('in its body') })", "in its body"),
    ] {
        let run = bench.test(&[("a.test.js", &format!("{IMPORTS}{source}"))]).await;
        assert_incomplete(&run, reason);
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn its_junit_report_reads_the_same_way() {
    let bench = Bench::confined(
        "command = 'node --test --test-reporter=junit > out.xml'\nreport = 'out.xml'",
    );
    let tests = "describe('Order', () => test('adds up', () => {}));
        test('failing todo', { todo: true }, () => { throw new Error() })";
    let run = bench.test(&[("a.test.js", &format!("{IMPORTS}{tests}")), ("b.test.js", "")]).await;
    assert_complete(&run, &["Order::adds up Passed", "failing todo Skipped"]);
    assert_incomplete(&bench.test(&[("a.test.js", "(")]).await, "a.test.js did not load");
}
