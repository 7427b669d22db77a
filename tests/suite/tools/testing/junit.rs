use std::os::unix::fs::symlink;

use pactroom::tools::testing::{Catalogue, Cited};

use super::{Bench, assert_complete, assert_incomplete};

const PASSING: &str = "<testsuite><testcase classname='Shop' name='sells'/></testsuite>";

fn bench(command: &str) -> Bench {
    Bench::unconfined(&format!("command = {command:?}\nreport = './out/*.xml'"))
}

#[tokio::test]
async fn reads_every_report_by_its_elements() {
    let second = "<testsuites tests='9' failures='0'><testsuite name='Till'>
        <testcase name='opens'><failure message='stuck'>at line 3</failure></testcase>
        <testcase name='closes'><error/></testcase>
        <testcase name='prints'><skipped/></testcase>
        </testsuite></testsuites>";
    let project = [("a.xml", PASSING), ("b.xml", second)];
    let run = bench("mkdir out; cp *.xml out; exit 1").test(&project).await;
    assert_complete(
        &run,
        &[
            "Shop::sells Passed",
            "Till::closes Failed",
            "Till::opens Failed",
            "Till::prints Skipped",
        ],
    );
    assert_eq!(run.tests["Till::opens"].detail, "stuck\nat line 3");
}

#[tokio::test]
async fn trusts_only_a_fresh_plain_well_formed_report() {
    let uncollected = "<testsuite><testcase name='t'><error message='collection failure'/></testcase></testsuite>";
    let project = [("out/committed.xml", PASSING), ("good", PASSING), ("unloaded", uncollected)];
    for (command, reason) in [
        ("true", "wrote no report"),
        ("ln -s ../good out/a.xml", "not a plain"),
        ("mkfifo out/a.xml", "not a plain"),
        ("mv out real; cp good real/a.xml; ln -s real out", "wrote no report"),
        ("head -c 20 good > out/a.xml", "not XML"),
        ("echo '<html/>' > out/a.xml", "not JUnit"),
        ("truncate -s 1G out/a.xml", "larger than 32 MiB"),
        ("cp good out/a.xml; exit 1", "failed although no test did"),
        ("cp unloaded out/a.xml", "t did not load"),
    ] {
        assert_incomplete(&bench(command).test(&project).await, reason);
    }
}

#[tokio::test]
async fn tests_that_share_a_name_are_cited_together() {
    let twin =
        "<testsuite><testcase classname='Shop' name='sells'><failure/></testcase></testsuite>";
    let run = bench("mkdir out; cp *.xml out").test(&[("a.xml", PASSING), ("b.xml", twin)]).await;
    assert_complete(&run, &["Shop::sells Passed", "Shop::sells[2] Failed"]);
    for cited in ["Shop::sells", "sells"] {
        assert_eq!(
            Catalogue::of(&run).find(cited),
            Cited::One(vec!["Shop::sells", "Shop::sells[2]"])
        );
    }
    assert_eq!(Catalogue::of(&run).find("sells[2]"), Cited::One(vec!["Shop::sells[2]"]));
}

#[tokio::test]
async fn clearing_stale_reports_follows_no_link() {
    let bench = bench("true");
    let outside = bench.directory(&[("kept.xml", PASSING)]);
    let job = bench.job(&[], &[]).await;
    symlink(&outside, job.workspace.join("out")).unwrap();
    assert_incomplete(&bench.run(&job).await.unwrap(), "wrote no report");
    assert!(outside.join("kept.xml").exists());
}

#[tokio::test]
async fn every_check_runs_and_the_failed_ones_are_returned() {
    let bench =
        Bench::unconfined("checks = ['echo $WHY >&2; false', 'true', '(']\nenv.WHY = 'lint'");
    let job = bench.job(&[], &[]).await;
    let failed = bench.runner.check(&job.workspace, &job.home, &job.installed, &bench.leash);
    let failed = failed.await.unwrap();
    let commands: Vec<_> = failed.iter().map(|check| &check.command).collect();
    assert_eq!(commands, ["echo $WHY >&2; false", "("]);
    assert_eq!(failed[0].output, "lint\n");
}

#[test]
fn shown_files_are_plain_bounded_and_free_of_secrets() {
    let bench = Bench::unconfined("show = ['shots/**/*.png', 'shots/a.png', 'many/*']");
    bench.leash.secrets.add("hunter2-hunter2");
    let outside = bench.directory(&[("private.png", "private")]);
    let workspace = bench.directory(&[
        ("shots/a.png", "a"),
        ("shots/deep/b.png", "b"),
        ("shots/huge.png", &"x".repeat(9 << 20)),
        ("shots/notes.txt", ""),
        ("shots/secret.png", "hunter2-hunter2"),
    ]);
    symlink(outside.join("private.png"), workspace.join("shots/link.png")).unwrap();
    symlink(&outside, workspace.join("shots/linked")).unwrap();
    assert_eq!(
        bench.runner.shown(&workspace, &bench.leash),
        [("shots/a.png".into(), b"a".into()), ("shots/deep/b.png".into(), b"b".into())]
    );
    (0..9).for_each(|number| super::write(&workspace, &[(&format!("many/{number}"), "")]));
    assert_eq!(bench.runner.shown(&workspace, &bench.leash).len(), 6);
}
