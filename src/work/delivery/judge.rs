//! Decides what a candidate's test run shows, beside the base's. No I/O.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::kernel::ids::MatterId;
use crate::kernel::text::{counted, ending, some_of};
use crate::rooms::delivery::agreement::Agreement;
use crate::rooms::delivery::evidence::TestRun;
use crate::rooms::delivery::results::Coverage;
use crate::tools::testing::{Catalogue, Cited, Outcome, Run};

/// How many problems of each kind the builder gets in full.
const IN_FULL: usize = 10;
pub const LOG_CHARACTERS: usize = 6000;

pub struct Trial<'a> {
    base: &'a Run,
    run: &'a Run,
    citations: Citations<'a>,
    broken_agreements: Vec<String>,
}

#[derive(Default)]
struct Citations<'a> {
    /// The cited tests that passed, by requirement.
    passing: BTreeMap<String, Vec<String>>,
    /// Those that did not, each of which is reported once.
    unmet: BTreeSet<&'a str>,
    problems: Vec<String>,
}

impl<'a> Trial<'a> {
    pub fn new(
        task: &MatterId,
        coverage: &[Coverage],
        agreements: &[&Agreement],
        (base, run): (&'a Run, &'a Run),
    ) -> Self {
        let (before, now) = (Catalogue::of(base), Catalogue::of(run));
        let broken = |agreement: &Agreement, test: &str| {
            let ran_before = before.same_as(test).is_some_and(|id| has_run(base, id));
            let fate = match now.same_as(test) {
                // Another task's accepted work may not be merged into the base yet.
                _ if !ran_before && agreement.task != *task => return None,
                None => "was removed or renamed",
                Some(id) if has_run(run, id) => return None,
                Some(_) => "is now skipped",
            };
            let Agreement { task, requirement, .. } = agreement;
            Some(format!(
                "{test} guards the standing agreement {task} {requirement}, and {fate}. Restore it."
            ))
        };
        let guards = agreements.iter().flat_map(|one| one.tests.iter().map(move |id| (one, id)));
        let broken_agreements = guards.filter_map(|(one, test)| broken(one, test)).collect();
        Self { base, run, citations: Citations::check(coverage, run, &now), broken_agreements }
    }

    /// Whether a second run could clear the candidate: all that is wrong is uncited failures.
    pub fn deserves_rerun(&self) -> bool {
        self.run.incomplete.is_none()
            && self.citations.problems.is_empty()
            && self.broken_agreements.is_empty()
            && self.new_failures().next().is_some()
    }

    pub fn verdict(self, rerun: Option<&Run>) -> TestRun {
        let Self { base, run, .. } = self;
        let count = |outcome| with(run, outcome).count();
        let counts = TestRun {
            passed: count(Outcome::Passed),
            failed: count(Outcome::Failed),
            skipped: count(Outcome::Skipped),
            ..TestRun::default()
        };
        if let Some(why) = &run.incomplete {
            let log = ending(&run.log, LOG_CHARACTERS);
            let problems = vec![format!("The test run is incomplete. {why}\n{log}")];
            return TestRun { problems, ..counts };
        }
        let rerun = rerun.filter(|rerun| rerun.incomplete.is_none());
        let passed_again = |id: &&String| rerun.is_some_and(|rerun| has_passed(rerun, id));
        let (flaky, failures): (Vec<_>, Vec<_>) = self.new_failures().partition(passed_again);
        let failures = failures.iter().map(|id| format!("{id} fails.\n{}", run.tests[*id].detail));
        let problems = [self.citations.problems, failures.collect(), self.broken_agreements];
        let failed_before = |id: &&String| outcome(base, id) == Some(Outcome::Failed);
        let ran_before = |id: &&String| has_run(base, id);
        TestRun {
            base_incomplete: base.incomplete.is_some(),
            problems: problems.into_iter().flat_map(abridged).collect(),
            cited: self.citations.passing,
            flaky: flaky.into_iter().cloned().collect(),
            old_failures: with(run, Outcome::Failed).filter(failed_before).cloned().collect(),
            now_skipped: with(run, Outcome::Skipped).filter(ran_before).cloned().collect(),
            removed: base.tests.keys().filter(|id| !run.tests.contains_key(*id)).cloned().collect(),
            ..counts
        }
    }

    /// Failures that the base does not share, and that no citation has reported already.
    fn new_failures(&self) -> impl Iterator<Item = &'a String> {
        with(self.run, Outcome::Failed).filter(|id| {
            outcome(self.base, id) != Some(Outcome::Failed)
                && !self.citations.unmet.contains(id.as_str())
        })
    }
}

impl<'a> Citations<'a> {
    fn check(coverage: &[Coverage], run: &'a Run, catalogue: &Catalogue<'a>) -> Self {
        let (mut checked, mut found) = (Self::default(), HashMap::new());
        for Coverage { requirement, tests, .. } in coverage {
            let (mut passing, mut seen) = (Vec::new(), BTreeSet::new());
            for test in tests {
                let mut complain = |test: &str, fault: &str| {
                    checked.problems.push(format!("{test}, cited for {requirement}, {fault}"));
                };
                match &*found.entry(test).or_insert_with(|| catalogue.find(test)) {
                    Cited::None => complain(test, "is not in the test report."),
                    Cited::Several(ids) => {
                        complain(test, &format!("could be any of {}.", some_of(ids, 5)));
                    }
                    Cited::One(cases) => {
                        for &id in cases.iter().filter(|id| seen.insert(**id)) {
                            let result = &run.tests[id];
                            match result.outcome {
                                Outcome::Passed => passing.push(id.to_owned()),
                                _ if !checked.unmet.insert(id) => {}
                                Outcome::Skipped => complain(id, "was skipped."),
                                Outcome::Failed => {
                                    complain(id, &format!("fails.\n{}", result.detail));
                                }
                            }
                        }
                    }
                }
            }
            checked.passing.insert(requirement.clone(), passing);
        }
        checked
    }
}

/// The first problems in full, and one more that stands for all the others.
fn abridged(mut problems: Vec<String>) -> Vec<String> {
    if problems.len() > IN_FULL {
        let rest = problems.split_off(IN_FULL);
        let headings = rest.iter().filter_map(|problem| problem.lines().next()).take(30);
        let heading = format!("{} like these, such as:", counted(rest.len(), "more problem"));
        problems.push(headings.fold(heading, |list, line| list + "\n" + line));
    }
    problems
}

pub fn has_passed(run: &Run, id: &str) -> bool {
    outcome(run, id) == Some(Outcome::Passed)
}

fn has_run(run: &Run, id: &str) -> bool {
    outcome(run, id).is_some_and(|outcome| outcome != Outcome::Skipped)
}

fn outcome(run: &Run, id: &str) -> Option<Outcome> {
    run.tests.get(id).map(|result| result.outcome)
}

fn with(run: &Run, outcome: Outcome) -> impl Iterator<Item = &String> {
    run.tests.iter().filter(move |(_, result)| result.outcome == outcome).map(|(id, _)| id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::testing::TestResult;

    fn run(tests: impl IntoIterator<Item = (String, Outcome)>) -> Run {
        let result = |(id, outcome)| (id, TestResult { outcome, detail: String::new() });
        Run { tests: tests.into_iter().map(result).collect(), ..Run::default() }
    }

    fn judge(cited: Vec<String>, agreements: &[&Agreement], runs: (&Run, &Run)) -> TestRun {
        let coverage = [Coverage { requirement: "R1".into(), tests: cited, why_untested: None }];
        Trial::new(&MatterId("T2".into()), &coverage, agreements, runs).verdict(None)
    }

    #[test]
    fn ten_thousand_loose_citations_give_a_short_verdict() {
        let outcome = |n| if n % 2 == 0 { Outcome::Passed } else { Outcome::Failed };
        let run = run((0..10_000).map(|n| (format!("tests/a.py::Case{n}::test_it"), outcome(n))));
        let cited = (0..10_000).map(|n| format!("Case{n}.test_it")).collect();
        let verdict = judge(cited, &[], (&Run::default(), &run));
        assert_eq!(verdict.cited_for("R1").len(), 5_000);
        assert_eq!(verdict.problems.len(), IN_FULL + 1);
        assert!(verdict.problems[IN_FULL].starts_with("4990 more problems"));
    }

    #[test]
    fn a_guard_outlives_a_change_of_profile() {
        let agreement = Agreement {
            task: MatterId("T1".into()),
            requirement: "R1".into(),
            rule: String::new(),
            owners: Vec::new(),
            signed: jiff::Timestamp::UNIX_EPOCH,
            tests: vec!["tests.test_a.Shop.test_it".into()],
        };
        let base = run([("tests/test_a.py::Shop::test_it".into(), Outcome::Passed)]);
        assert!(judge(Vec::new(), &[&agreement], (&base, &base)).passed());
        let emptied = judge(Vec::new(), &[&agreement], (&base, &Run::default()));
        assert!(emptied.problems[0].contains("guards the standing agreement T1 R1"));
    }
}
