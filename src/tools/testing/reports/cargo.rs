//! Reads the output of `cargo test`, which is text on stable Rust. Tests' child processes write
//! to the same stream, so a list of results counts only if its summary agrees with it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde::Deserialize;

use super::{Outcome, Tally};

/// The options keep a project's own cargo configuration from changing the output's form.
pub const COMMAND: &str = "cargo test --workspace --no-fail-fast --color never \
    --config term.quiet=false --config term.verbose=false \
    --message-format json-render-diagnostics";
const SUMMARY: &str = "test result: ";

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact {
        target: BuildTarget,
        executable: Option<PathBuf>,
    },
    BuildFinished {
        success: bool,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct BuildTarget {
    src_path: String,
}

/// What one test program printed. `root` is its target's root file, and `None` for doctests.
struct Section<'a> {
    root: Option<&'a str>,
    lines: Vec<&'a str>,
}

struct Case<'a> {
    name: &'a str,
    outcome: Outcome,
    detail: String,
}

/// Returns the output without cargo's JSON messages.
pub fn read(output: &str, tally: &mut Tally<'_>) -> String {
    let (mut roots, mut built, mut lines) = (HashMap::new(), false, Vec::new());
    for line in output.lines() {
        match serde_json::from_str(line).ok().filter(|_| !built) {
            Some(Message::CompilerArtifact { target, executable: Some(program) }) => {
                roots.insert(program, target.src_path);
            }
            Some(Message::BuildFinished { success }) => built = success,
            Some(_) => {}
            None => lines.push(line),
        }
    }
    if built {
        sections(&lines, &roots).iter().for_each(|section| read_section(section, tally));
    } else {
        let errors = lines.iter().position(|line| line.starts_with("error")).unwrap_or(0);
        tally.problem(&format!("The tests did not compile:\n{}", lines[errors..].join("\n")));
    }
    lines.join("\n")
}

fn sections<'a>(lines: &[&'a str], roots: &'a HashMap<PathBuf, String>) -> Vec<Section<'a>> {
    let root_of = |line: &str| {
        let (_, named) = line.split_once("     Running ")?.1.strip_suffix(')')?.split_once(" (")?;
        roots.iter().find(|(program, _)| program.ends_with(named)).map(|(_, root)| root.as_str())
    };
    let indented = lines.iter().zip(0..).filter_map(|(line, at)| Some((listed_test(line)?, at)));
    let indented: BTreeSet<(&str, usize)> = indented.collect();
    let (mut sections, mut quoted_until) = (Vec::new(), 0);
    for (at, &line) in lines.iter().enumerate() {
        // What a failed test printed may be cargo's own words. It ends by the list that names it.
        if let Some(name) = quoted_test(line).filter(|_| at >= quoted_until) {
            let listed = indented.range((name, at)..(name, usize::MAX)).next();
            quoted_until = listed.map_or(0, |(_, end)| *end);
        }
        let root = root_of(line);
        if at >= quoted_until && (root.is_some() || line.starts_with("   Doc-tests ")) {
            sections.push(Section { root, lines: Vec::new() });
        } else if let Some(section) = sections.last_mut() {
            section.lines.push(line);
        }
    }
    sections
}

fn read_section(section: &Section<'_>, tally: &mut Tally<'_>) {
    let label = section.root.unwrap_or("the documentation");
    let mut cases = Vec::new();
    // A target with `harness = false` has no list, and doctests can have two.
    let mut lines = section.lines.iter().copied();
    while let Some(announced) = lines.find_map(announced_count) {
        let Some(list) = read_list(announced, &mut lines) else {
            return tally.problem(&format!(
                "The tests in {label} ended early, or printed results that do not add up."
            ));
        };
        cases.extend(list);
    }
    let says_failed =
        |line: &&str| line.starts_with("error: ") && line.contains("failed, to rerun");
    if section.lines.iter().any(says_failed) && count(&cases, Outcome::Failed) == 0 {
        tally.problem(&format!("The tests in {label} failed without naming a failed test."));
    }
    match section.root {
        Some(root) => {
            for case in cases {
                tally.record(&format!("{root}::{}", case.name), case.outcome, &case.detail);
            }
        }
        None => record_doctests(&cases, tally),
    }
}

fn announced_count(line: &str) -> Option<usize> {
    let (count, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    count.parse().ok().filter(|_| matches!(noun, "test" | "tests"))
}

/// Reads up to a summary that agrees with the lines before it. `None` if there is none.
fn read_list<'a>(
    announced: usize,
    lines: &mut impl Iterator<Item = &'a str>,
) -> Option<Vec<Case<'a>>> {
    let mut cases = Vec::new();
    while cases.len() < announced {
        cases.extend(case(lines.next()?));
    }
    let ignored = count(&cases, Outcome::Skipped);
    let mut epilogue: Vec<&str> = Vec::new();
    let (mut quoting_failures, mut has_quoted) = (false, false);
    for line in lines {
        quoting_failures |= line == "failures:";
        has_quoted |= quoting_failures && quoted_test(line).is_some();
        if !quoting_failures && case(line).is_some() {
            return None;
        }
        if let Some((_, totals)) = line.split_once(SUMMARY) {
            // Other output can part a name from its outcome, but not break up the closing list.
            let above = epilogue.iter().rev().skip(1).take_while(|it| !it.contains(SUMMARY));
            let names = above.map_while(|it| listed_test(it));
            let mut failed: HashMap<_, _> = names.map(|name| (name, String::new())).collect();
            let passed = announced.saturating_sub(ignored + failed.len());
            let expected =
                format!(". {passed} passed; {} failed; {ignored} ignored;", failed.len());
            if totals.contains(&expected) && !(has_quoted && failed.is_empty()) {
                collect_details(&epilogue, &mut failed);
                for case in &mut cases {
                    if let Some(detail) = failed.remove(case.name) {
                        (case.outcome, case.detail) = (Outcome::Failed, detail);
                    }
                }
                return failed.is_empty().then_some(cases);
            }
        }
        epilogue.push(line);
    }
    None
}

fn case(line: &str) -> Option<Case<'_>> {
    let (name, result) = line.split_once("test ")?.1.split_once(" ... ")?;
    let modes = [" - should panic", " - compile fail", " - compile"];
    let name = modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name).trim_end();
    let (outcome, detail) = match result.strip_prefix("ignored") {
        Some(reason) => (Outcome::Skipped, reason.trim_start_matches(", ")),
        None => (Outcome::Passed, ""),
    };
    Some(Case { name, outcome, detail: detail.to_owned() })
}

/// The test whose output follows this line.
fn quoted_test(line: &str) -> Option<&str> {
    line.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

fn listed_test(line: &str) -> Option<&str> {
    line.strip_prefix("    ")
}

fn collect_details(epilogue: &[&str], failed: &mut HashMap<&str, String>) {
    let mut current = None;
    for &line in epilogue {
        match quoted_test(line) {
            Some(name) => current = Some(name),
            None if line == "failures:" => current = None,
            None => {
                if let Some(detail) = current.and_then(|name| failed.get_mut(name)) {
                    detail.extend([line, "\n"]);
                }
            }
        }
    }
}

/// Names `src/lib.rs - add (line 12)` by its place among its item's examples, not by its line.
fn record_doctests(cases: &[Case<'_>], tally: &mut Tally<'_>) {
    let locate = |name: &str| {
        let (item, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
        let item = item.trim_end_matches([' ', '-']).replacen(" - ", "::", 1);
        Some((item, line.parse::<u32>().ok()?))
    };
    let place = |case: &Case<'_>| locate(case.name).unwrap_or_else(|| (case.name.to_owned(), 0));
    let mut located: Vec<_> = cases.iter().map(|case| (place(case), case)).collect();
    located.sort_by(|(one, _), (other, _)| one.cmp(other));
    for examples in located.chunk_by(|((one, _), _), ((other, _), _)| one == other) {
        for (((item, _), case), number) in examples.iter().zip(1..) {
            let suffix = if number == 1 { String::new() } else { format!("_{number}") };
            tally.record(&format!("{item}::doctest{suffix}"), case.outcome, &case.detail);
        }
    }
}

fn count(cases: &[Case<'_>], outcome: Outcome) -> usize {
    cases.iter().filter(|case| case.outcome == outcome).count()
}
