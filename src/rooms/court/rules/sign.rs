//! Freezing a board, and signatures on the bundle.

use std::collections::BTreeMap;

use super::Deed;
use crate::kernel::card::Stored;
use crate::kernel::ids::{MatterId, Revision};
use crate::kernel::offer::{Offer, Terms};
use crate::kernel::turn::Ruling;
use crate::rooms::court::board::Bundle;
use crate::rooms::court::command::Signing;
use crate::rooms::court::hearing::{Hearing, Stage};
use crate::rooms::court::wording::{bundle_card, notices, refusals};
use crate::rooms::court::{Court, Turn};

impl Court {
    pub(super) fn freeze(
        &self,
        turn: &mut Turn,
        by: Deed,
        id: &MatterId,
        version: Revision,
    ) -> Ruling {
        self.edit(turn, id, |turn, hearing| {
            let not_now = |why: &str| Err(refusals::not_now(self, hearing, why).into());
            let Some(proposal) = hearing.proposal(version) else {
                return not_now(&format!("There is no board {version}."));
            };
            if !hearing.is_adopted() {
                return not_now("No board is frozen until all terms are adopted.");
            }
            if let Some(bundle) = hearing.bundle() {
                return not_now(&format!("{} is frozen already.", bundle.revision()));
            }
            if !hearing.clerk().passes(&proposal.board) {
                return Err(refusals::fails_the_clerk(hearing, proposal).into());
            }
            (hearing.run.stage, hearing.hold) = (Stage::Freezing(version), None);
            let did = format!("put board {version} forward for signing");
            turn.record(id, by.fact("freeze", &did, None));
            self.announce(turn, notices::said(id, by.act(), &did, None));
            Ok(())
        })
    }

    /// Shows the panels, and puts the bundle to every owner.
    pub(super) fn offer_bundle(
        &self,
        turn: &mut Turn,
        hearing: &mut Hearing,
        revision: Revision,
        files: &BTreeMap<String, Stored>,
    ) {
        let Some(board) = hearing.proposal(revision).map(|it| it.board.clone()) else { return };
        for card in bundle_card::panels(hearing, revision, &board) {
            self.tell_team(turn, card);
        }
        let terms = hearing.terms().into_iter().map(|(seat, own)| (seat.clone(), own.digest()));
        let offer = Offer::new(&Terms {
            room: self.name.clone(),
            matter: hearing.id.clone(),
            revision,
            seats: self.seats.names(),
            content: Bundle { board, files: files.clone(), terms: terms.collect() },
        });
        let story = format!("Board {revision} was frozen as {}.", offer.digest().short());
        turn.record(&hearing.id, offer.as_fact(story));
        hearing.run.stage = Stage::Signing(offer.into());
    }

    pub(super) fn sign(&self, turn: &mut Turn, by: Deed, named: &Signing) -> Ruling {
        let id = &named.on.hearing;
        self.edit(turn, id, |turn, hearing| {
            let is_adopted = hearing.is_adopted();
            let Some(bundle) = hearing.bundle_mut().filter(|_| is_adopted) else {
                return Err(refusals::not_now(self, hearing, "No board is up for signing.").into());
            };
            let whole = named.version.zip(named.hash.as_ref());
            let signed =
                whole.map(|(version, hash)| bundle.sign(&self.seats, by.act(), version, hash));
            let Some(Ok(_)) = signed else {
                return Err(refusals::not_signed(self, hearing, by.seat, signed).into());
            };
            let did = format!("signed {}", bundle.revision());
            turn.record(id, by.signature("confirmation", &did, bundle));
            self.announce(turn, notices::done(self, hearing, by.act(), &did));
            Ok(())
        })
    }

    pub(super) fn revoke(&self, turn: &mut Turn, by: Deed, id: &MatterId) -> Ruling {
        self.edit(turn, id, |turn, hearing| {
            if hearing.bundle_mut().and_then(|bundle| bundle.withdraw(by.seat)).is_none() {
                return Err(refusals::not_now(self, hearing, "You have no signature here.").into());
            }
            let did = "withdrew their signature";
            turn.record(id, by.fact("revocation", did, None));
            self.announce(turn, notices::done(self, hearing, by.act(), did));
            Ok(())
        })
    }
}
