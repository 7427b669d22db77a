//! The jobs that read a finished commit: the reviewer, and the steward with the lead's packet.

use std::io::Cursor;

use super::page::Page;
use super::{DeliveryWork, REVIEWER, STEWARD, compute_effect, evidence, missing, signed};
use crate::kernel::card::{Generated, Stored};
use crate::rooms::delivery::evidence::Packet;
use crate::rooms::delivery::job::{Casefile, Outcome};
use crate::rooms::delivery::results::{Handover, Review};
use crate::tools::desk::Desk;
use crate::tools::generated::{self, MAX_ZIP_BYTES};
use crate::work::crew::Bench;
use crate::work::prompt::Prompt;
use crate::work::{Done, blocking, pages};

/// A longer diff is left for the reviewer to open.
const INLINE_DIFF_BYTES: usize = 120 << 10;

impl DeliveryWork {
    pub(super) async fn review(&self, desk: &Desk, case: &Casefile) -> Done<Outcome> {
        let (scope, evidence) = (signed(case)?.content(), evidence(case)?);
        let (brief, candidate) = (&scope.brief, evidence.candidate);
        let mut bench = Bench::new(desk, "review", &self.toolchains)?;
        self.lay_out(&candidate.commit, &bench.workspace).await?;
        let prompt = Prompt::default().guidance(&self.guidance(&candidate.base).await?);
        let prompt = prompt.brief_with_agreements(brief, &compute_effect(case)?, &bench).await?;
        let prompt = self.crew.hand_over(&scope.attachments, &mut bench, prompt).await?;
        let prompt =
            prompt.records("the lead's notes", &case.task.work.notes).evidence(brief, evidence);

        let patch = self.generate_patch(candidate).await?;
        let prompt = match patch.len() {
            0 => prompt.note("The commit changes nothing in the project."),
            1..=INLINE_DIFF_BYTES => prompt.data("the diff", &String::from_utf8_lossy(&patch)),
            _ => {
                tokio::fs::write(bench.home.join("change.patch"), &patch).await?;
                prompt.note("The diff is too long to show here. Read it in $HOME/change.patch.")
            }
        };
        let check = |review: Review| review.checked(brief);
        Ok(Outcome::Reviewed(self.crew.ask((desk, &bench), &REVIEWER, prompt, check).await?))
    }

    pub(super) async fn prepare(&self, desk: &Desk, case: &Casefile) -> Done<Outcome> {
        let (offer, evidence) = (signed(case)?, evidence(case)?);
        let (brief, candidate) = (&offer.content().brief, evidence.candidate);
        let bench = Bench::new(desk, "prepare", &self.toolchains)?;
        self.lay_out(&candidate.commit, &bench.workspace).await?;
        let changed = candidate.change.files.first.iter().map(|file| &file.path);
        let prompt = Prompt::default()
            .brief("the confirmed brief", brief)
            .evidence(brief, evidence)
            .records("changed files", changed);
        let handover = self.crew.ask((desk, &bench), &STEWARD, prompt, Handover::checked).await?;

        let commit = candidate.commit.clone();
        let zip = self.git(move |project| {
            let mut zip = Cursor::new(Vec::new());
            let fits = project.zip(&commit, &mut zip, MAX_ZIP_BYTES)?;
            Ok(fits.then(|| (Stored::from_bytes(zip.get_ref()), zip.into_inner())))
        });
        let (zip, room) = (zip.await?, &offer.terms().room);
        let zip = match zip {
            Some((stored, bytes)) => {
                self.cache_generated(candidate.describe_zip(room, stored), bytes).await?;
                Some(stored)
            }
            None => None,
        };
        let patch = self.generate_patch(candidate).await?;
        let (tests, review) =
            evidence.tests.zip(evidence.review).ok_or_else(|| missing("evidence"))?;
        let state = self.state.clone();
        let is_rehearsal = blocking(move || pages::is_rehearsal(&state)).await?;
        let page = Page {
            offer,
            candidate,
            tests,
            review,
            handover: &handover,
            ledger: &case.ledger,
            patch: &patch,
            acceptance: None,
            is_rehearsal,
        };
        let page = self.crew.keep(pages::html(&page).into_bytes()).await?;
        self.cache_generated(candidate.describe_patch(room), patch).await?;
        // A repository that cannot be reached just now is no reason to hold finished work back.
        let base_moved = self.base(desk, case).await.is_ok_and(|base| base != candidate.base);
        Ok(Outcome::Prepared(Packet { handover, page, zip, base_moved }))
    }

    async fn cache_generated(&self, file: Generated, bytes: Vec<u8>) -> Done<()> {
        let state = self.state.clone();
        blocking(move || Ok(generated::cache(&state, &file, &bytes)?)).await
    }
}
