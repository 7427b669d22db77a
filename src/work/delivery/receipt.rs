//! The receipt of an acceptance: how it is made, exported and checked.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::page::Page;
use super::{DeliveryWork, missing};
use crate::kernel::digest::Digest;
use crate::kernel::ids::CommitId;
use crate::kernel::kind::{Kind, Setback};
use crate::kernel::offer::Act;
use crate::kernel::receipt::{LedgerEnd, Predicate, Receipt, SignedTerms, Subject, require};
use crate::kernel::record::Entry;
use crate::kernel::text::listed;
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::brief::Scope;
use crate::rooms::delivery::evidence::{Proven, TestRun, evidence_key};
use crate::rooms::delivery::job::Outcome;
use crate::rooms::delivery::results::{Review, Verdict};
use crate::rooms::delivery::task::{Acceptance, Task};
use crate::rooms::delivery::wording::figures;
use crate::tools::git::{GitError, Project};
use crate::tools::receipt::source::CommitProof;
use crate::tools::receipt::{self, Bundle, Draft};
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::state_dir::StateDir;
use crate::work::archive::{Archive, Filed, attachments};
use crate::work::pages::html;
use crate::work::{Done, blocking};

const SOURCE: &str = "source";

#[derive(Serialize, Deserialize)]
struct Record {
    brief: SignedTerms,
    commit: CommitProof,
    base: CommitId,
    test_settings: Digest,
    /// The digest of brief, base, commit and test settings, under which both of these were filed.
    evidence: Digest,
    tests: TestRun,
    /// By requirement, where no test can exist.
    by_inspection: BTreeMap<String, String>,
    review: Review,
    acceptance: Act,
}

impl DeliveryWork {
    pub(super) async fn receipt(
        &self,
        acceptance: Acceptance,
        ledger: Vec<Entry>,
    ) -> Done<Outcome> {
        let state = self.state.clone();
        blocking(move || {
            let (files, end) = bundle(&state, &ReceiptKey::of(&state)?, &acceptance, &ledger)?;
            Ok(Outcome::Receipt(attachments(&state, files)?, end.hash))
        })
        .await
    }
}

fn bundle(
    state: &StateDir,
    key: &ReceiptKey,
    accepted: &Acceptance,
    ledger: &[Entry],
) -> Done<(Bundle, LedgerEnd)> {
    let Proven { candidate, tests, review, packet } =
        accepted.proven().ok_or_else(|| missing("evidence"))?;
    let (offer, act) = (&accepted.brief, &accepted.act);
    let is_it =
        |entry: &Entry| entry.fact.kind == "acceptance" && entry.fact.act.as_ref() == Some(act);
    let ledger =
        &ledger[..=ledger.iter().position(is_it).ok_or_else(|| missing("an acceptance"))?];
    let (room, matter) = (&offer.terms().room, &offer.terms().matter);
    let commit =
        CommitProof::read(&state.project(room), &candidate.commit).map_err(GitError::from)?;

    let diff = Project::open(state.project(room))?.diff(&candidate.base, &candidate.commit)?;
    let (handover, patch) = (&packet.handover, &diff.patch);
    let page = Page {
        offer,
        candidate,
        tests,
        review,
        handover,
        ledger,
        patch,
        acceptance: Some(act),
        is_rehearsal: key.is_for_rehearsal(),
    };
    let inspected = figures::by_inspection(&offer.content().brief, candidate, tests);
    let draft = Draft {
        kind: Delivery::NAME,
        room,
        matter,
        ledger,
        files: vec![("report.html".into(), html(&page).into_bytes())],
        other_subjects: vec![subject(&commit)],
        record: Record {
            brief: offer.into(),
            commit,
            base: candidate.base.clone(),
            test_settings: accepted.test_settings,
            evidence: candidate.evidence(offer.digest(), accepted.test_settings).key,
            tests: tests.clone(),
            by_inspection: inspected.into_iter().map(|(id, why)| (id.into(), why.into())).collect(),
            review: review.clone(),
            acceptance: act.clone(),
        },
    };
    Ok((draft.signed(key), LedgerEnd::of(ledger)))
}

fn subject(commit: &CommitProof) -> Subject {
    let digest =
        [("gitCommit".into(), commit.id.0.clone()), ("gitTree".into(), commit.tree.clone())];
    Subject { name: SOURCE.into(), digest: digest.into() }
}

pub struct DeliveryArchive;

impl Archive for DeliveryArchive {
    fn export(&self, filed: Filed, out: &Path) -> Done<()> {
        let task = Task::deserialize(filed.matter).map_err(std::io::Error::from)?;
        let unaccepted = || format!("{} has nothing to export until the lead accepts it", task.id);
        let accepted = task.acceptances.last().ok_or_else(|| Setback::Failed(unaccepted()))?;
        receipt::write(&bundle(filed.state, filed.key, accepted, filed.ledger)?.0, out)?;
        std::fs::create_dir(out.join(SOURCE))?;
        let project = Project::open(filed.state.project(filed.room))?;
        Ok(project.export(&accepted.candidate.commit, &out.join(SOURCE))?)
    }

    fn verify(&self, dir: &Path, receipt: &Receipt<Value>) -> Result<Vec<String>, String> {
        let Predicate { room, matter, record, .. } = &receipt.predicate;
        let record = Record::deserialize(record).map_err(|error| error.to_string())?;
        let Record { commit, tests, review, acceptance, .. } = &record;
        let terms = record.brief.checked::<Scope>(room, matter)?;
        let brief = &terms.content.brief;
        require(brief.open_decisions.is_empty(), "the brief has an open decision")?;
        require(receipt.subject.contains(&subject(commit)), "the subject is another commit")?;
        commit.check(&dir.join(SOURCE))?;

        let key = evidence_key(record.brief.hash, &record.base, &commit.id, record.test_settings);
        require(key == record.evidence, "the evidence is about another brief or commit")?;
        require(tests.passed(), "the tests did not pass")?;
        for id in brief.requirements.iter().map(|requirement| &requirement.id) {
            let is_shown = !tests.cited_for(id).is_empty() || record.by_inspection.contains_key(id);
            require(is_shown, &format!("{id} has neither a test nor a reason for having none"))?;
        }
        review.clone().checked(brief).map_err(|faults| faults.join(" "))?;
        require(review.verdict == Verdict::Approve, "the reviewer did not approve")?;
        let (by, at) = (&acceptance.by, acceptance.at);
        Ok(vec![
            format!("Brief {} was confirmed by {}", terms.revision, listed(record.brief.signers())),
            format!("{SOURCE}/ is exactly commit {}", commit.id),
            format!("{}; {}", figures::coverage(brief, tests), figures::test_counts(tests)),
            "The reviewing agent approved that commit".into(),
            format!("{} ({}) accepted it at {at:.0}", by.name, by.id),
        ])
    }
}
