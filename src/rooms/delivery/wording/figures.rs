//! Statements about evidence. PactRoom computes each one; none is taken from an agent.

use crate::kernel::text::{counted, some_of};
use crate::rooms::delivery::brief::Brief;
use crate::rooms::delivery::evidence::{Candidate, Change, Sample, TestRun};
use crate::rooms::delivery::results::{Review, Verdict};

pub fn test_counts(run: &TestRun) -> String {
    let others = [(run.failed, "failed"), (run.skipped, "skipped")];
    let others = others.iter().filter(|(count, _)| *count > 0);
    let others: String = others.map(|(count, what)| format!(", {count} {what}")).collect();
    let checks = match run.checks_passed {
        0 => String::new(),
        passed => format!("; {} passed", counted(passed, "other check")),
    };
    format!("{} passed{others}{checks}", counted(run.passed, "test"))
}

pub fn size(change: &Change) -> String {
    let Change { files, added, removed, .. } = change;
    format!("{} changed, +{added} −{removed} lines", counted(files.count, "file"))
}

pub fn verdict(review: &Review) -> &'static str {
    match review.verdict {
        Verdict::Approve => "approved",
        Verdict::RequestChanges => "asked for changes",
    }
}

/// "9 of 10 requirements have passing tests".
pub fn coverage(brief: &Brief, run: &TestRun) -> String {
    let tested = brief.requirements.iter().filter(|one| !run.cited_for(&one.id).is_empty());
    let (tested, all) = (tested.count(), brief.requirements.len());
    let have = if tested == 1 { "has" } else { "have" };
    format!("{tested} of {} {have} passing tests", counted(all, "requirement"))
}

/// Each requirement that has no test, with the builder's reason.
pub fn by_inspection<'a>(
    brief: &'a Brief,
    candidate: &'a Candidate,
    run: &TestRun,
) -> Vec<(&'a str, &'a str)> {
    let untested = brief.requirements.iter().filter(|one| run.cited_for(&one.id).is_empty());
    untested.filter_map(|one| Some((one.id.as_str(), candidate.why_untested(&one.id)?))).collect()
}

/// What does not fail a candidate, but that its reviewer and the lead must know. Each names up
/// to `most` examples.
pub fn cautions(candidate: &Candidate, run: &TestRun, most: usize) -> Vec<String> {
    let ignored: Sample<_> = candidate.change.ignored.iter().cloned().collect();
    let lists = [
        (&run.removed, "test", "removed"),
        (&run.now_skipped, "test", "now skipped"),
        (
            &run.pass_on_base,
            "cited test",
            "passing without this change too, so showing nothing new",
        ),
        (&run.old_failures, "test", "failing before this change too"),
        (&run.flaky, "test", "passing only at a second try"),
        (&run.not_installed, "package list", "changed but not installed for the tests"),
        (&ignored, "ignored path", "left out of the commit"),
    ];
    let found = lists.into_iter().filter(|(sample, ..)| sample.count > 0);
    let found = found.map(|(sample, noun, what)| {
        let known = sample.first.iter().map(String::as_str).take(most);
        let examples = some_of(known.chain(std::iter::repeat("")).take(sample.count), most);
        format!("{} {what}: {examples}", counted(sample.count, noun))
    });
    let untested = run.cited.values().all(Vec::is_empty);
    let untested = untested.then(|| "No automated test covers any of this work".to_owned());
    let uncompared = "The project's tests did not run to the end before this change, so removed ones may go unnoticed";
    let uncompared = run.base_incomplete.then(|| uncompared.to_owned());
    untested.into_iter().chain(uncompared).chain(found).collect()
}
