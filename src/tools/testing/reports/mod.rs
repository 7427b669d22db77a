//! Turns what a test runner wrote into a [`Run`], and notices when that cannot be trusted.

pub mod cargo;
pub mod events;
pub mod junit;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use memchr::memchr3_iter;
use serde::{Deserialize, Serialize};

use crate::kernel::secrets::Secrets;

pub const REPORT_BYTES: u64 = 32 << 20;
/// Each line, tag and attribute takes far more room in memory than in the report.
const MOST_MARKS: usize = 2_000_000;
const MOST_RESULTS: usize = 200_000;
const DETAIL_BYTES: usize = 4000;
const LOG_BYTES: usize = 32 * 1024;
/// How many problems, or ids within one, are spelt out.
const NAMED: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub tests: BTreeMap<String, TestResult>,
    /// Why `tests` is partial or cannot be trusted, in words for the builder.
    pub incomplete: Option<String>,
    /// The end of the runner's output.
    pub log: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    pub outcome: Outcome,
    /// The failure, or the reason for skipping.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    /// Also a test that is allowed to fail.
    Skipped,
}

/// A run in the making. All text that enters is freed of the workspace's path, masked and cut.
pub struct Tally<'a> {
    workspace: String,
    secrets: &'a Secrets,
    tests: BTreeMap<String, TestResult>,
    /// How often each id has been reported.
    copies: HashMap<String, usize>,
    problems: Vec<String>,
    /// The text that has come in. One suite's name can be part of any number of ids.
    bytes: u64,
    is_full: bool,
}

impl<'a> Tally<'a> {
    pub fn new(workspace: &Path, secrets: &'a Secrets) -> Self {
        let workspace = workspace.join("").to_string_lossy().into_owned();
        Self {
            workspace,
            secrets,
            tests: BTreeMap::new(),
            copies: HashMap::new(),
            problems: vec![],
            bytes: 0,
            is_full: false,
        }
    }

    /// Whether a report may be read. If not, the run says why.
    pub fn admits(&mut self, report: &[u8]) -> bool {
        if report.len() as u64 > REPORT_BYTES {
            self.too_large();
        } else if memchr3_iter(b'\n', b'<', b'=', report).nth(MOST_MARKS).is_some() {
            self.refuse(&format!("has more than {MOST_MARKS} lines, tags and attributes"));
        }
        !self.is_full
    }

    pub fn too_large(&mut self) {
        self.refuse(&format!("is larger than {} MiB", REPORT_BYTES >> 20));
    }

    /// Once true, nothing more is taken in.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// Real projects repeat names. The copies become cases of one test: `id`, `id[2]` and so on.
    pub fn record(&mut self, id: &str, outcome: Outcome, detail: &str) {
        if !self.has_room_for(id.len() + detail.len()) {
            return;
        }
        let id = self.clean(id, DETAIL_BYTES);
        let result = TestResult { outcome, detail: self.clean(detail.trim(), DETAIL_BYTES) };
        let copies = self.copies.entry(id.clone()).or_insert(1);
        let mut unused = id.clone();
        while self.tests.contains_key(&unused) {
            *copies += 1;
            unused = format!("{id}[{copies}]");
        }
        self.tests.insert(unused, result);
    }

    pub fn problem(&mut self, sentence: &str) {
        if self.has_room_for(sentence.len()) {
            self.problems.push(self.clean(sentence.trim(), DETAIL_BYTES));
        }
    }

    pub fn finish(mut self, exited_well: bool, log: &str) -> Run {
        let any_failed = self.tests.values().any(|test| test.outcome == Outcome::Failed);
        if !exited_well && !any_failed && self.problems.is_empty() {
            self.problem("The test command failed although no test did; its output says why.");
        }
        Run {
            incomplete: (!self.problems.is_empty()).then(|| some_of(&self.problems, "\n\n")),
            log: self.clean(log, LOG_BYTES),
            tests: self.tests,
        }
    }

    fn has_room_for(&mut self, bytes: usize) -> bool {
        self.bytes += bytes as u64;
        if self.bytes > REPORT_BYTES {
            self.too_large();
        } else if self.tests.len() + self.problems.len() >= MOST_RESULTS {
            self.refuse(&format!("has more than {MOST_RESULTS} results"));
        }
        !self.is_full
    }

    /// It goes first, since only the first few problems are spelt out.
    fn refuse(&mut self, fault: &str) {
        if !std::mem::replace(&mut self.is_full, true) {
            self.problems
                .insert(0, format!("The test report {fault}; make the tests report less."));
        }
    }

    /// Keeps both ends of a long text: runners differ in where they put the cause.
    fn clean(&self, text: &str, limit: usize) -> String {
        let text = self.secrets.redact(&text.replace(&self.workspace, ""));
        if text.len() <= limit {
            return text;
        }
        let start = &text[..text.floor_char_boundary(limit / 4)];
        let end = &text[text.ceil_char_boundary(text.len() - limit * 3 / 4)..];
        format!("{start}\n…\n{end}")
    }
}

fn some_of(items: &[String], separator: &str) -> String {
    match items.split_at_checked(NAMED) {
        Some((named, rest @ [_, ..])) => {
            format!("{}{separator}and {} more", named.join(separator), rest.len())
        }
        _ => items.join(separator),
    }
}
