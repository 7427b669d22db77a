//! The answers to `evidence` and `diff`.

use super::figures;
use crate::kernel::card::{Card, File};
use crate::kernel::text::{beyond, code, counted, excerpt, series, strong};
use crate::rooms::delivery::brief::{BriefOffer, Requirement};
use crate::rooms::delivery::evidence::Evidence;
use crate::rooms::delivery::task::Task;
use crate::text;

const TESTS_SHOWN: usize = 4;
const FILES_SHOWN: usize = 25;

/// The current commit, or else the last accepted one.
fn latest(task: &Task) -> Option<(&BriefOffer, Evidence<'_>)> {
    task.offer().zip(task.evidence()).or_else(|| {
        let accepted = task.acceptances.last()?;
        let evidence = accepted.candidate.evidence(accepted.brief.digest(), accepted.test_settings);
        Some((&accepted.brief, evidence))
    })
}

pub fn evidence(task: &Task) -> Option<Card> {
    let (offer, evidence) = latest(task)?;
    let (name, brief) = (format!("{}-{}", task.id, offer.revision()), &offer.content().brief);
    let commit = text!["Commit ", code(evidence.candidate.commit.short())];
    let card = Card::titled(format!("{} · Evidence for {}", task.id, offer.revision()));
    let Some(tests) = evidence.tests else {
        return Some(card.line(commit.and(" has not been tested yet.")));
    };
    let review = match evidence.review {
        Some(review) => format!("The reviewer {}: {}", figures::verdict(review), review.summary),
        None => "It has not been reviewed.".into(),
    };
    let mut card = card
        .line(text![
            commit,
            ": ",
            figures::test_counts(tests),
            ". ",
            figures::coverage(brief, tests),
            "."
        ])
        .line(review)
        .section("Why it fails", tests.problems.iter().filter_map(|problem| problem.lines().next()))
        .section("Worth knowing", figures::cautions(evidence.candidate, tests, 5));
    for requirement in &brief.requirements {
        card = card.gap().then(proof(requirement, evidence));
    }
    let page =
        evidence.packet.map(|packet| File::stored(format!("{name}-report.html"), packet.page));
    Some(card.attach(page))
}

fn proof(requirement: &Requirement, evidence: Evidence) -> Card {
    let id = &requirement.id;
    let cited = evidence.tests.map_or(&[][..], |tests| tests.cited_for(id));
    let more = beyond(cited.len(), TESTS_SHOWN);
    let named = cited.iter().take(TESTS_SHOWN).map(code);
    let named = named.chain(more.map(|more| format!("{more} more").into()));
    let tests = match (cited, evidence.candidate.why_untested(id)) {
        ([], Some(why)) => text!["No test, so by inspection: ", why],
        ([], None) => text!["No passing test"],
        _ => text!["Passed: ", series(named, "and")],
    };
    let finding = evidence.review.and_then(|review| review.finding(id)).map(|finding| {
        text![if finding.met { "Reviewer: met. " } else { "Reviewer: not met. " }, &finding.note]
    });
    Card::saying(text![strong(id), " ", excerpt(&requirement.rule, 120)])
        .items([tests])
        .items(finding)
}

pub fn diff(task: &Task) -> Option<Card> {
    let (offer, Evidence { candidate, .. }) = latest(task)?;
    let (id, revision, change) = (&task.id, offer.revision(), &candidate.change);
    let files = change.files.first.iter().take(FILES_SHOWN);
    let files =
        files.map(|file| text![code(&file.path), format!(" +{} −{}", file.added, file.removed)]);
    let more = beyond(change.files.count, FILES_SHOWN);
    let (commit, base) = (code(candidate.commit.short()), code(candidate.base.short()));
    let card = Card::titled(format!("{id} · What {revision} changes"))
        .line(text!["Commit ", commit, " against ", base, ": ", figures::size(change), "."])
        .items(files)
        .items(more.map(|more| format!("and {}", counted(more, "more file"))));
    let patch = candidate.describe_patch(&offer.terms().room);
    Some(card.attach([File::generated(format!("{id}-{revision}.patch"), patch)]))
}
