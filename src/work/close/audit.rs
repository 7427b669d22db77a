//! The audit record of a case or a period: how it is made, exported and checked.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::page::Page;
use super::{CloseWork, sheets, unique_name};
use crate::kernel::digest::Digest;
use crate::kernel::ids::{MatterId, RoomName};
use crate::kernel::kind::{Kind, Setback};
use crate::kernel::offer::Terms;
use crate::kernel::receipt::{LedgerEnd, Receipt, SignedTerms, require};
use crate::kernel::text::counted;
use crate::rooms::close::Close;
use crate::rooms::close::case::{Case, Decided, Decision, Dossier, Phase, findings};
use crate::rooms::close::job::{Audit, Outcome, Scope};
use crate::rooms::close::package::{Submission, Totals};
use crate::tools::receipt::{self, Bundle, Draft};
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::spreadsheet::write::workbook;
use crate::tools::state_dir::StateDir;
use crate::work::archive::{Archive, Filed, attachments};
use crate::work::pages::html;
use crate::work::{Done, blocking};

#[derive(Serialize, Deserialize)]
struct Record {
    packages: Vec<(Submission, Totals)>,
    cases: Vec<CaseRecord>,
}

#[derive(Serialize, Deserialize)]
struct CaseRecord {
    id: MatterId,
    phase: Phase,
    case: SignedTerms,
    decision: Option<Decision>,
    closing: Option<Decision<()>>,
    ledger: LedgerEnd,
}

impl CloseWork {
    pub(super) async fn export(&self, audit: Audit) -> Done<Outcome> {
        let (state, room) = (self.state.clone(), self.room.clone());
        blocking(move || {
            let files = bundle(&state, &ReceiptKey::of(&state)?, &room, &audit)?;
            Ok(Outcome::Exported(attachments(&state, files)?))
        })
        .await
    }
}

fn bundle(state: &StateDir, key: &ReceiptKey, room: &RoomName, audit: &Audit) -> Done<Bundle> {
    let page = html(&Page { room, audit, is_rehearsal: key.is_for_rehearsal() });
    let sheets = workbook(&sheets::tables(audit));
    let sheets =
        sheets.map_err(|error| Setback::Failed(format!("The workbook failed: {error}.")))?;
    let mut files = vec![("report.html".into(), page.into_bytes()), ("cases.xlsx".into(), sheets)];
    let mut own_ledger = &[][..];
    if let (Scope::Case(_), [(case, ledger)]) = (&audit.scope, &audit.cases[..]) {
        own_ledger = ledger;
        for file in case.notes().flat_map(|(_, note)| &note.files) {
            if files.iter().all(|(name, _)| *name != unique_name(file)) {
                files.push((unique_name(file), state.files().read(file.stored)?));
            }
        }
    }
    let cases = audit.cases.iter().map(|(case, ledger)| CaseRecord {
        id: case.id.clone(),
        phase: case.phase(),
        case: (&case.offer).into(),
        decision: case.decision.clone(),
        closing: case.closing.clone(),
        ledger: LedgerEnd::of(ledger),
    });
    let draft = Draft {
        kind: Close::NAME,
        room,
        matter: &MatterId(audit.scope.to_string()),
        ledger: own_ledger,
        files,
        other_subjects: Vec::new(),
        record: Record { packages: audit.packages.clone(), cases: cases.collect() },
    };
    Ok(draft.signed(key))
}

pub struct CloseArchive;

impl Archive for CloseArchive {
    fn export(&self, filed: Filed, out: &Path) -> Done<()> {
        let case = Case::deserialize(filed.matter).map_err(std::io::Error::from)?;
        let scope = Scope::Case(case.id.clone());
        let audit =
            Audit { scope, packages: Vec::new(), cases: vec![(case, filed.ledger.to_vec())] };
        Ok(receipt::write(&bundle(filed.state, filed.key, filed.room, &audit)?, out)?)
    }

    fn verify(&self, _: &Path, receipt: &Receipt<Value>) -> Result<Vec<String>, String> {
        let record =
            Record::deserialize(&receipt.predicate.record).map_err(|why| why.to_string())?;
        let mut lines = vec![format!(
            "The findings of {} follow from the rows",
            counted(record.cases.len(), "case")
        )];
        for case in &record.cases {
            let line =
                case.checked(&receipt.predicate.room).map_err(|why| format!("{}: {why}", case.id));
            lines.extend(line?);
        }
        let undecided = record.cases.iter().filter(|case| case.decision.is_none()).count();
        lines.extend(
            (undecided > 0)
                .then(|| format!("No decision is on record for {}", counted(undecided, "case"))),
        );
        Ok(lines)
    }
}

impl CaseRecord {
    /// Gives a line on the decision, if there is one.
    fn checked(&self, room: &RoomName) -> Result<Option<String>, String> {
        let terms =
            Terms::<Dossier>::deserialize(&self.case.terms).map_err(|why| why.to_string())?;
        let dossier = &terms.content;
        require(
            Digest::of(&self.case.terms) == self.case.hash,
            "it does not have the hash that it names",
        )?;
        require((&terms.room, &terms.matter) == (room, &self.id), "it is another case")?;
        require(
            findings(&dossier.facts, &dossier.thresholds) == dossier.findings,
            "its findings do not follow from its rows",
        )?;
        let Some(Decision { verdict, act, .. }) = &self.decision else { return Ok(None) };
        self.case.checked::<Dossier>(room, &self.id)?;
        require(
            self.case.signatures.values().all(|one| one.act == *act),
            "someone else signed than decided",
        )?;
        require(
            *verdict == Decided::Rejected || !dossier.lacks_evidence(),
            "it was approved with neither evidence nor a waiver",
        )?;
        let (id, revision, by) = (&self.id, terms.revision, &act.by);
        Ok(Some(format!(
            "{} ({}) {} {id} {revision} at {:.0}",
            by.name,
            by.id,
            verdict.name(),
            act.at
        )))
    }
}
