//! The receipt of a signed bundle: how it is made, exported and checked.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::kernel::gate;
use crate::kernel::ids::Seat;
use crate::kernel::kind::{Kind, Setback};
use crate::kernel::receipt::{LedgerEnd, Predicate, Receipt, SignedTerms, require};
use crate::kernel::record::Entry;
use crate::kernel::text::{counted, listed};
use crate::rooms::court::Court;
use crate::rooms::court::board::{Bundle, SCRIPT, STORYBOARD};
use crate::rooms::court::clerk::Clerk;
use crate::rooms::court::hearing::Hearing;
use crate::rooms::court::job::Outcome;
use crate::rooms::court::term::OwnTerms;
use crate::tools::receipt::{self, Draft, RECEIPT, SIGNATURE};
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::state_dir::StateDir;
use crate::work::Done;
use crate::work::archive::{Archive, Filed, attachments};

/// More would not fit one message beside the storyboard, the script and the receipt.
const MOST_LOOSE_IMAGES: usize = 5;

#[derive(Serialize, Deserialize)]
struct Record {
    bundle: SignedTerms,
    terms: BTreeMap<Seat, SignedTerms>,
}

/// The stored bytes that were signed, with their receipt.
fn signed_files(
    state: &StateDir,
    key: &ReceiptKey,
    hearing: &Hearing,
    ledger: &[Entry],
) -> Done<(receipt::Bundle, LedgerEnd)> {
    let signed = hearing.bundle().filter(|it| gate::pass_finished(it, it.digest()).is_ok());
    let last_signature = ledger.iter().rposition(|entry| entry.fact.kind == "confirmation");
    let unsigned = || format!("{} has nothing to export until every owner has signed", hearing.id);
    let (offer, end) = signed.zip(last_signature).ok_or_else(|| Setback::Failed(unsigned()))?;
    let files = offer.content().files.iter();
    let files = files.map(|(name, stored)| Ok((name.clone(), state.files().read(*stored)?)));
    let terms = hearing.terms().into_iter().map(|(seat, own)| (seat.clone(), own.into()));
    let draft = Draft {
        kind: Court::NAME,
        room: &offer.terms().room,
        matter: &hearing.id,
        ledger: &ledger[..=end],
        files: files.collect::<Done<_>>()?,
        other_subjects: Vec::new(),
        record: Record { bundle: offer.into(), terms: terms.collect() },
    };
    Ok((draft.signed(key), LedgerEnd::of(&ledger[..=end])))
}

pub fn to_attach(state: &StateDir, hearing: &Hearing, ledger: &[Entry]) -> Done<Outcome> {
    let (files, end) = signed_files(state, &ReceiptKey::of(state)?, hearing, ledger)?;
    let is_document = |name: &str| [RECEIPT, SIGNATURE, STORYBOARD, SCRIPT].contains(&name);
    let (documents, mut images): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|it| is_document(&it.0));
    // Discord rewrites a file name that is not ASCII, and the receipt would then miss that file.
    if images.len() > MOST_LOOSE_IMAGES || images.iter().any(|(name, _)| !name.is_ascii()) {
        images = vec![("images.zip".into(), zipped(images)?)];
    }
    let files = documents.into_iter().chain(images).collect();
    Ok(Outcome::Exported(attachments(state, files)?, end.hash))
}

fn zipped(files: receipt::Bundle) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in files {
        zip.start_file(name, options)?;
        zip.write_all(&bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

pub struct CourtArchive;

impl Archive for CourtArchive {
    fn export(&self, filed: Filed, out: &Path) -> Done<()> {
        let hearing = Hearing::deserialize(filed.matter).map_err(io::Error::from)?;
        Ok(receipt::write(&signed_files(filed.state, filed.key, &hearing, filed.ledger)?.0, out)?)
    }

    fn verify(&self, _: &Path, receipt: &Receipt<Value>) -> Result<Vec<String>, String> {
        let Predicate { room, matter, record, .. } = &receipt.predicate;
        let record = Record::deserialize(record).map_err(|error| error.to_string())?;
        let signed = record.bundle.checked::<Bundle>(room, matter)?;
        let Bundle { board, files, terms } = &signed.content;
        // The subjects have been held against the directory already.
        let subjects =
            receipt.subject.iter().map(|it| (&it.name, it.digest.get("sha256").cloned()));
        let frozen = files.iter().map(|(name, stored)| (name, Some(stored.digest.to_string())));
        require(subjects.eq(frozen), "the files are not those that the owners signed")?;

        let hashes = record.terms.iter().map(|(seat, own)| (seat, &own.hash));
        let is_whole = hashes.eq(terms) && terms.keys().eq(&signed.seats);
        require(is_whole, "the terms are not those that the bundle names")?;
        let (mut findings, mut adopted) = (Vec::new(), Vec::new());
        for (seat, own) in &record.terms {
            let version = own.checked::<OwnTerms>(room, matter)?;
            require(
                version.seats.iter().eq([seat]),
                &format!("the terms of {seat} are another's"),
            )?;
            findings.push(format!(
                "Terms {} were adopted by {}",
                version.revision,
                listed(own.signers())
            ));
            adopted.push((seat, version.content));
        }
        let clerk = Clerk(adopted.iter().map(|(seat, own)| (*seat, own)).collect());
        require(clerk.passes(board), "the board does not meet the terms")?;
        let checked = counted(clerk.check(board).len(), "enforced term");
        findings.extend([
            format!("The board meets {checked}, checked again now"),
            format!("Board {} was signed by {}", signed.revision, listed(record.bundle.signers())),
            format!("{} are exactly what they signed", listed(files.keys())),
        ]);
        Ok(findings)
    }
}
