//! What the drafter, the proposer and the advocates are shown. None of them sees the chat.

use std::collections::BTreeMap;

use serde_json::json;

use super::{ADVOCATE, CourtWork, DRAFTER, PROPOSER, proposal};
use crate::kernel::ids::{Revision, Seat};
use crate::rooms::court::assets::Assets;
use crate::rooms::court::board::Board;
use crate::rooms::court::hearing::{Hearing, PROPOSALS_IN_A_RUN, Proposal};
use crate::rooms::court::job::Outcome;
use crate::rooms::court::results::{Drafted, Review};
use crate::rooms::court::term::Term;
use crate::tools::desk::Desk;
use crate::work::Done;
use crate::work::crew::Bench;
use crate::work::prompt::Prompt;

const TERM_FORMS: &str = include_str!("../../../roles/terms.md");
const NOTES_SHOWN: usize = 20;

impl CourtWork {
    /// Nobody has adopted anything yet, so it is shown no other owner's terms or pictures.
    pub(super) async fn draft(&self, desk: &Desk, hearing: &Hearing, seat: &Seat) -> Done<Outcome> {
        let owner = &hearing.owners[seat];
        let words = owner.prose.as_ref().map_or("", |prose| &prose.words);
        let is_own = |name: &String| owner.brought.contains(name);
        let (bench, prompt) =
            self.show(desk, begin(hearing, &hearing.assets), &hearing.assets, is_own).await?;
        let prompt = prompt.note(&format!("You draft for {seat}.")).data("their words", words);
        let check = |drafted: Drafted| drafted.checked(hearing, seat, words);
        Ok(Outcome::Drafted(self.crew.ask((desk, &bench), &DRAFTER, prompt, check).await?))
    }

    pub(super) async fn propose(&self, desk: &Desk, hearing: &Hearing) -> Done<Outcome> {
        let assets = hearing.clerk().assets();
        let (bench, prompt) = self.show(desk, begin(hearing, &assets), &assets, |_| true).await?;
        let mut prompt = with_terms(prompt, hearing);
        if let Some(last) = hearing.proposals.last() {
            prompt = with_reviews(with_board(prompt, "the last board", hearing, last), last);
        }
        let (seat, number) = (&hearing.opener, hearing.run.proposals + 1);
        let prompt = prompt.note(&format!(
            "You speak for {seat}. This is proposal {number} of at most {PROPOSALS_IN_A_RUN}."
        ));
        let check = |board: Board| board.checked(&assets);
        Ok(Outcome::Proposed(self.crew.ask((desk, &bench), &PROPOSER, prompt, check).await?))
    }

    pub(super) async fn review(
        &self,
        desk: &Desk,
        hearing: &Hearing,
        seat: &Seat,
        revision: Revision,
    ) -> Done<Outcome> {
        let (proposal, clerk) = (proposal(hearing, revision)?, hearing.clerk());
        // With what its owner forbids, so that it can tell a cropped or re-saved copy.
        let (shown, own) = (proposal.board.asset_names(), clerk.0.get(seat));
        let is_relevant = |name: &String| {
            shown.contains(name) || own.is_some_and(|it| it.assets.contains_key(name))
        };
        let assets = clerk.assets();
        let mut prompt = with_terms(begin(hearing, &assets), hearing);
        if let [.., earlier, _] = &hearing.proposals[..] {
            prompt = with_reviews(prompt, earlier);
        }
        let prompt = with_board(prompt, "the board to review", hearing, proposal);
        // Up to here, every advocate is told the same.
        let (bench, prompt) = self.show(desk, prompt, &assets, is_relevant).await?;
        let (hash, number) = (proposal.hash, hearing.run.proposals);
        let prompt = prompt.note(&format!(
            "You speak for {seat}. Review {revision}, whose hash is {hash}. It is proposal {number} \
             of at most {PROPOSALS_IN_A_RUN}."
        ));
        let check = |review: Review| review.checked(hearing);
        Ok(Outcome::Reviewed(self.crew.ask((desk, &bench), &ADVOCATE, prompt, check).await?))
    }

    /// Attaches those of `assets` that the agent may see.
    async fn show(
        &self,
        desk: &Desk,
        prompt: Prompt,
        assets: &Assets,
        may_see: impl Fn(&String) -> bool,
    ) -> Done<(Bench, Prompt)> {
        let seen = assets.iter().filter(|(name, _)| may_see(name));
        let seen: Vec<_> = seen.map(|(name, asset)| asset.as_upload(name)).collect();
        let mut bench = Bench::new(desk, "court", &self.toolchains)?;
        let prompt = self.crew.hand_over(&seen, &mut bench, prompt).await?;
        Ok((bench, prompt))
    }
}

/// What every role starts from.
fn begin(hearing: &Hearing, assets: &Assets) -> Prompt {
    let mut first_names = BTreeMap::new();
    let listed = assets.iter().map(|(name, asset)| {
        let first = *first_names.entry(asset.stored.digest).or_insert(name);
        let owners = hearing.owners.iter().filter(|(_, owner)| owner.brought.contains(name));
        let owners: Vec<_> = owners.map(|(seat, _)| seat).collect();
        json!({"image": name, "from": owners, "same_picture_as": (first != name).then_some(first)})
    });
    Prompt::default()
        .note(TERM_FORMS)
        .data("what is to be made", &hearing.request)
        .records("the images", listed)
}

fn with_terms(prompt: Prompt, hearing: &Hearing) -> Prompt {
    let terms = hearing.terms().into_iter().map(|(seat, offer)| {
        let lines: Vec<_> = offer.content().lines.iter().map(Term::to_string).collect();
        json!({"owner": seat, "version": offer.revision().to_string(), "terms": lines})
    });
    let notes = &hearing.notes[hearing.notes.len().saturating_sub(NOTES_SHOWN)..];
    prompt.records("the adopted terms", terms).records("owners' notes, oldest first", notes)
}

fn with_board(prompt: Prompt, name: &str, hearing: &Hearing, proposal: &Proposal) -> Prompt {
    let checks = hearing.clerk().check(&proposal.board);
    prompt.records(name, [&proposal.board]).records("the clerk's results under these terms", checks)
}

fn with_reviews(prompt: Prompt, proposal: &Proposal) -> Prompt {
    let reviews = proposal.reviews.iter().map(|(seat, it)| json!({"for": seat, "review": it}));
    prompt.records(&format!("advocates' reviews of {}", proposal.revision), reviews)
}
