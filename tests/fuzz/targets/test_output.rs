//! What test runners print, and the ids by which a builder cites a test.

use std::collections::BTreeMap;
use std::path::Path;

use pactroom::kernel::secrets::Secrets;
use pactroom::tools::testing::reports::{Tally, cargo, events, junit};
use pactroom::tools::testing::{Catalogue, Cited, Outcome, Run};
use serde_json::json;

use super::{Target, seed};

const WORKSPACE: &str = "/no/workspace";
const SECRET: &str = "sk-0123456789";
const WORDS: &str = "/no/workspace/|sk-0123456789|running 2 tests\n|test a ... ok\n| ... ignored|\
    failures:\n|test result: |   Doc-tests a\n| (line 3)| - should panic|error: |failed, to rerun|\
    ---- | stdout ----|\"finished\"|{\"found\":\"a\"}|{\"broken\":\"a\"}|<testsuite>|</testsuite>|\
    <testcase name=\"a\"/>|<failure/>|<error/>|<skipped type=\"todo\"/>| status=\"notrun\"|\
    \x20classname=\"test\"|collection failure|<![CDATA[|]]>|<!--|-->|&#10;|::|[2]|.py| › |語";
const DOCTESTS: &str = "   Doc-tests shop\n\nrunning 2 tests\n\
    test src/lib.rs - add (line 9) ... ok\ntest src/lib.rs - add (line 3) - compile fail ... ok\n\n\
    test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured\n";

#[derive(Clone, Copy)]
enum Format {
    Cargo,
    Events,
    Junit,
}

const FORMATS: [Format; 3] = [Format::Cargo, Format::Events, Format::Junit];

/// Each test's outcome, and what it printed.
type Tests<'a> = BTreeMap<String, (Outcome, &'a str)>;

pub fn target() -> Target {
    let script = "passes\nfails: 1 < 2 with sk-0123456789\nskipped for now\nfine";
    let mut seeds = vec![seed(0, Format::Cargo.print(&tests_in(script)) + DOCTESTS)];
    for (number, format) in (0..).zip(FORMATS) {
        seeds.push(seed(number, format.print(&tests_in(script))));
        seeds.extend([0, 128, 250].map(|cut| seed(number + 3, seed(cut, script))));
    }
    seeds.push(seed(6, "Cart.total[2]\ntests/cart.py::Cart::total[2]\nshop.Cart.total[3]\na > b"));
    let check = |input: &[u8]| match input {
        [parser @ 0..3, report @ ..] => {
            any_report(FORMATS[usize::from(*parser)], &String::from_utf8_lossy(report));
        }
        [parser @ 3..6, cut, script @ ..] => {
            let script = String::from_utf8_lossy(script);
            true_report(FORMATS[usize::from(*parser - 3)], &tests_in(&script), *cut);
        }
        [_, lines @ ..] => citation(&String::from_utf8_lossy(lines)),
        [] => {}
    };
    Target { seeds, words: WORDS, check: Box::new(check) }
}

fn any_report(format: Format, report: &str) {
    let run = format.read(report);
    let results = run.tests.iter().flat_map(|(id, result)| [id, &result.detail]);
    for text in results.chain(&run.incomplete).chain([&run.log]) {
        assert!(!text.contains(SECRET), "a secret got through");
    }
    let once_per_test = match format {
        Format::Cargo => " ... ",
        Format::Events => "{",
        Format::Junit => "testcase",
    };
    assert!(run.tests.len() <= report.matches(once_per_test).count(), "a test was made up");
    finds_each_test(&run);
}

/// A whole report gives back its tests, and one that is cut short never passes for whole.
fn true_report(format: Format, tests: &Tests, cut: u8) {
    let report = format.print(tests);
    let outcomes = |run: &Run| -> Vec<_> {
        let name = |id: &str| id.rsplit("::").next().unwrap().to_owned();
        run.tests.iter().map(|(id, result)| (name(id), result.outcome)).collect()
    };
    let expected: Vec<_> = tests.iter().map(|(name, test)| (name.clone(), test.0)).collect();
    let run = format.read(&report);
    assert_eq!((outcomes(&run), run.incomplete), (expected.clone(), None));

    let start = &report[..report.floor_char_boundary(report.len() * usize::from(cut) / 256)];
    let run = format.read(start);
    // Until a cargo target announces its tests, it looks like one with no harness.
    assert!(run.incomplete.is_some() || run.tests.is_empty() || outcomes(&run) == expected);
}

/// The first line cites one of the ids on the other lines.
fn citation(lines: &str) {
    let (cited, ids) = lines.split_once('\n').unwrap_or((lines, ""));
    let secrets = Secrets::default();
    let mut tally = Tally::new(Path::new(WORKSPACE), &secrets);
    ids.lines().for_each(|id| tally.record(id, Outcome::Passed, ""));
    let run = tally.finish(true, "");
    assert_eq!(run.tests.len(), ids.lines().count(), "one test hid another");
    finds_each_test(&run);
    match Catalogue::of(&run).find(cited) {
        Cited::One(ids) => {
            let name = cited.split('[').next().unwrap();
            let name = name.rsplit(|one: char| !one.is_alphanumeric()).next().unwrap();
            assert!(!ids.is_empty());
            assert!(ids.iter().all(|id| run.tests.contains_key(*id) && id.contains(name)));
        }
        Cited::Several(names) => assert!(names.len() > 1),
        Cited::None => {}
    }
}

fn finds_each_test(run: &Run) {
    let catalogue = Catalogue::of(run);
    for id in run.tests.keys().map(String::as_str) {
        assert_eq!(catalogue.same_as(id), Some(id));
        assert!(matches!(catalogue.find(id), Cited::One(ids) if ids.contains(&id)));
    }
}

/// A test for each line, which passes unless the line starts with `f` or `s`.
fn tests_in(script: &str) -> Tests<'_> {
    let tests = script.lines().enumerate().map(|(number, line)| {
        let name: String = line.chars().filter(|one| one.is_alphanumeric()).take(20).collect();
        let outcome = match line.chars().next() {
            Some('f') => Outcome::Failed,
            Some('s') => Outcome::Skipped,
            _ => Outcome::Passed,
        };
        (format!("t{number}_{name}"), (outcome, line.get(1..).unwrap_or_default()))
    });
    tests.collect()
}

impl Format {
    fn read(self, report: &str) -> Run {
        let (workspace, secrets) = (Path::new(WORKSPACE), Secrets::default());
        secrets.add(SECRET);
        let (mut tally, mut log) = (Tally::new(workspace, &secrets), String::new());
        match self {
            Self::Cargo => log = cargo::read(report, &mut tally),
            Self::Events => events::read(report, &mut tally),
            Self::Junit => junit::read(report, workspace, &mut tally),
        }
        tally.finish(true, &log)
    }

    fn print(self, tests: &Tests) -> String {
        match self {
            Self::Cargo => as_cargo(tests),
            Self::Events => as_events(tests),
            Self::Junit => as_junit(tests),
        }
    }
}

fn as_cargo(tests: &Tests) -> String {
    let target = json!({"src_path": format!("{WORKSPACE}/src/lib.rs")});
    let built = json!({"reason": "compiler-artifact", "target": target, "executable": "/t/shop"});
    let finished = json!({"reason": "build-finished", "success": true});
    let (mut list, mut details, mut failures) = (String::new(), String::new(), String::new());
    for (name, (outcome, printed)) in tests {
        list += &match outcome {
            Outcome::Passed => format!("test {name} ... ok\n"),
            Outcome::Skipped => format!("test {name} ... ignored, for now\n"),
            Outcome::Failed => {
                details += &format!("---- {name} stdout ----\n{printed}\n\n");
                failures += &format!("    {name}\n");
                format!("test {name} ... FAILED\n")
            }
        };
    }
    if !failures.is_empty() {
        list += &format!("\nfailures:\n\n{details}\nfailures:\n{failures}");
    }
    let [passed, failed, ignored] = [Outcome::Passed, Outcome::Failed, Outcome::Skipped]
        .map(|outcome| tests.values().filter(|test| test.0 == outcome).count());
    format!(
        "{built}\n{finished}\n     Running unittests src/lib.rs (t/shop)\n\nrunning {} tests\n{list}\n\
         test result: {}. {passed} passed; {failed} failed; {ignored} ignored; 0 measured\n\n",
        tests.len(),
        if failed == 0 { "ok" } else { "FAILED" },
    )
}

fn as_events(tests: &Tests) -> String {
    let found = tests.keys().map(|id| json!({"found": id}));
    let ended = tests.iter().map(|(id, (outcome, detail))| {
        json!({"ended": {"id": id, "outcome": outcome, "detail": detail}})
    });
    found.chain(ended).chain([json!("finished")]).map(|event| format!("{event}\n")).collect()
}

fn as_junit(tests: &Tests) -> String {
    let cases = tests.iter().map(|(name, (outcome, printed))| {
        let printed = printed.replace(|one| !(' '..'\u{FFFE}').contains(&one), "");
        let printed = printed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let tag = match outcome {
            Outcome::Passed => "system-out",
            Outcome::Failed => "failure",
            Outcome::Skipped => "skipped",
        };
        format!("<testcase name=\"{name}\"><{tag}>{printed}</{tag}></testcase>\n")
    });
    let cases: String = cases.collect();
    format!("<testsuites><testsuite name=\"shop\">\n{cases}</testsuite></testsuites>")
}
