//! What a project's tests leave to be read.

use std::fs;

use pactroom::kernel::digest::Digest;
use pactroom::tools::testing::{Profile, Run, SetupInputs, TestError};

use super::{assert_has, capped};
use crate::tools::testing::{Bench, assert_incomplete};

const CASE: &str = "<testcase name='a'/>";

async fn reading(report: &str) -> Run {
    let bench = Bench::unconfined("command = 'mv made out.xml'\nreport = 'out.xml'");
    bench.test(&[("made", report)]).await
}

fn suite(content: &str) -> String {
    format!("<testsuite>{content}</testsuite>")
}

#[track_caller]
fn assert_read(run: &Run, tests: usize) {
    assert_eq!((&run.incomplete, run.tests.len()), (&None, tests));
}

#[test]
fn a_reports_bytes() {
    capped(async {
        let of_size = async |size: usize| {
            let command = format!("truncate -s {size} out.xml");
            Bench::unconfined(&format!("command = '{command}'\nreport = 'out.xml'")).test(&[]).await
        };
        assert_incomplete(&of_size(32 << 20).await, "not XML");
        assert_incomplete(&of_size((32 << 20) + 1).await, "larger than 32 MiB");
    });
}

#[test]
fn a_reports_lines_tags_and_attributes() {
    capped(async {
        let with_marks = |marks: usize| suite(&(CASE.to_owned() + &"\n".repeat(marks - 4)));
        assert_read(&reading(&with_marks(2_000_000)).await, 1);
        for report in [with_marks(2_000_001), suite(&"<a/>".repeat(8_000_000))] {
            assert_incomplete(&reading(&report).await, "more than 2000000 lines, tags");
        }
    });
}

#[test]
fn a_reports_results() {
    capped(async {
        let run = reading(&suite(&"<testcase/>".repeat(200_001))).await;
        assert_eq!(run.tests.len(), 200_000);
        assert_has(&run.incomplete.unwrap(), "more than 200000 results");
    });
}

#[test]
fn a_small_report_cannot_unfold_into_a_large_one() {
    capped(async {
        let (name, cases) = ("a".repeat(1 << 20), CASE.repeat(100_000));
        let run = reading(&format!("<testsuite name='{name}'>{cases}</testsuite>")).await;
        assert_eq!(run.tests.len(), 31);
        assert_incomplete(&run, "larger than 32 MiB");

        let nested = "<testsuite name='s'>".repeat(33) + CASE + &"</testsuite>".repeat(33);
        assert!(reading(&nested).await.tests.contains_key(&("s::".repeat(32) + "a")));
    });
}

#[test]
fn what_is_kept_of_a_failure_and_of_the_log() {
    capped(async {
        let detail = async |size| {
            let failure = format!("<failure>{}</failure>", "x".repeat(size));
            let run = reading(&suite(&format!("<testcase name='a'>{failure}</testcase>"))).await;
            (run.tests["a"].detail.matches('x').count(), run.tests["a"].detail.contains('…'))
        };
        assert_eq!([detail(4000).await, detail(4001).await], [(4000, false), (4000, true)]);

        let log = async |text: &str| {
            let bench = Bench::unconfined("command = 'cat text'\nreport = 'out.xml'");
            bench.test(&[("text", text)]).await.log
        };
        let whole = "x".repeat((32 << 10) - 3) + "end";
        assert_eq!(log(&whole).await, whole);
        let cut = log(&format!("!{whole}")).await;
        assert!(cut.starts_with('…') && cut.ends_with("end") && !cut.contains('!'));
    });
}

#[test]
fn a_manifest() {
    capped(async {
        // With no program on the PATH, any setup fails.
        let bench = Bench::unconfined("env.PATH = '/nowhere'");
        let prepare = async |size| bench.prepare(&[("requirements.txt", &"a".repeat(size))]).await;

        assert!(matches!(prepare(4 << 20).await, Err(TestError::Setup { .. })));
        prepare((4 << 20) + 1).await.unwrap();
    });
}

#[test]
fn files_to_show() {
    capped(async {
        let bench = Bench::unconfined("show = '*'");
        let shown = |sizes: &[u64]| {
            let workspace = bench.directory(&[]);
            for (name, size) in sizes.iter().enumerate() {
                fs::File::create(workspace.join(name.to_string())).unwrap().set_len(*size).unwrap();
            }
            let shown = bench.runner.shown(&workspace, &bench.leash);
            shown.into_iter().map(|(name, _)| name).collect::<String>()
        };
        assert_eq!(shown(&[1; 7]), "012345");
        assert_eq!(shown(&[(8 << 20) + 1, (8 << 20) - 1, 2, 1]), "13");
    });
}

#[test]
fn the_cache_of_setups() {
    capped(async {
        let kept_after = async |setups: u8, size: u64| {
            let bench = Bench::unconfined(&format!("setup = 'truncate -s {size} packages'"));
            for key in 0..setups {
                let inputs = SetupInputs { manifests: Digest([key; 32]), tree: Digest([0; 32]) };
                let fill = async |_| std::io::Result::Ok(());
                bench.runner.prepare(Profile::Unittest, inputs, fill, &bench.leash).await.unwrap();
            }
            fs::read_dir(bench.state.path().join("cache")).unwrap().count()
        };
        assert_eq!(kept_after(9, 1).await, 8);
        // Each setup's directories take a little too.
        assert_eq!(
            [kept_after(2, (4 << 30) - (64 << 10)).await, kept_after(2, (4 << 30) + 1).await],
            [2, 1]
        );
    });
}
