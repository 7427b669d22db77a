//! The commands that change terms. Each touches only the terms of the seat that gives it.

use super::Deed;
use crate::kernel::digest::HexPrefix;
use crate::kernel::ids::{MatterId, Revision, Seat};
use crate::kernel::offer::{Offer, Terms};
use crate::kernel::turn::Ruling;
use crate::rooms::court::command::{Asked, Signing};
use crate::rooms::court::hearing::{Hearing, Note, Phase, Prose, Question, Stage};
use crate::rooms::court::term::{self, OwnTerms, Term};
use crate::rooms::court::wording::{self, notices, refusals};
use crate::rooms::court::{Court, Turn, assets};

impl Court {
    pub(super) fn set_terms(
        &self,
        turn: &mut Turn,
        by: Deed,
        id: &MatterId,
        lines: &str,
    ) -> Ruling {
        self.edit(turn, id, |turn, hearing| {
            let reading = term::read(lines).map_err(|fault| refusals::bad_terms(id, &fault))?;
            let owner = hearing.owners.entry(by.seat.clone()).or_default();
            for upload in &by.from.uploads {
                let name = assets::admit(&mut hearing.assets, upload);
                owner.brought.insert(name.map_err(|why| refusals::bad_upload(upload, &why))?);
            }
            let prose = Prose { words: lines.into(), source: by.act().source };
            (owner.terms, owner.prose) = (None, reading.has_prose.then_some(prose));
            let terms = hearing.own_terms(by.seat, reading.terms);
            let terms = terms.map_err(|fault| refusals::bad_terms(id, &fault))?;

            turn.record(id, by.fact("terms", "sent terms", reading.has_prose.then_some(lines)));
            self.begin_run(turn, hearing);
            if reading.has_prose {
                self.announce(turn, notices::drafting(id, by.act()));
                return Ok(());
            }
            self.show_back(turn, hearing, by.seat, terms);
            if by.from.channel != self.team {
                turn.reply(notices::see_team_channel(self));
            }
            Ok(())
        })
    }

    /// Offers an owner their next version, for them to adopt.
    pub(super) fn show_back(
        &self,
        turn: &mut Turn,
        hearing: &mut Hearing,
        seat: &Seat,
        terms: OwnTerms,
    ) {
        let offer = self.next_version(hearing, seat, terms);
        install(turn, hearing, seat, offer);
    }

    pub(super) fn next_version(
        &self,
        hearing: &Hearing,
        seat: &Seat,
        terms: OwnTerms,
    ) -> Offer<OwnTerms> {
        Offer::new(&Terms {
            room: self.name.clone(),
            matter: hearing.id.clone(),
            revision: Revision(hearing.last_versions.get(seat).unwrap_or(&0) + 1),
            seats: [seat.clone()].into(),
            content: terms,
        })
    }

    pub(super) fn adopt(&self, turn: &mut Turn, by: Deed, named: &Signing) -> Ruling {
        let id = &named.on.hearing;
        self.edit(turn, id, |turn, hearing| {
            let whole = named.version.zip(named.hash.as_ref());
            let is_named =
                |offer: &Offer<_>| whole.is_some_and(|(v, hash)| offer.named_by(v, hash).is_ok());
            let meant = hearing.terms().into_iter().find(|(_, offer)| is_named(offer));
            if let Some((owner, _)) = meant.filter(|(owner, _)| *owner != by.seat) {
                return Err(refusals::not_yours(self, owner).into());
            }
            let own = hearing.owners.get_mut(by.seat).and_then(|owner| owner.terms.as_mut());
            let offer = own.ok_or_else(|| refusals::no_terms(id))?;
            let signed =
                whole.map(|(version, hash)| offer.sign(&self.seats, by.act(), version, hash));
            let Some(Ok(_)) = signed else {
                return Err(refusals::not_signed(self, hearing, by.seat, signed).into());
            };
            let did = format!("adopted {} of their terms", offer.revision());
            turn.record(id, by.signature("adoption", &did, offer));
            self.announce(turn, notices::done(self, hearing, by.act(), &did));
            Ok(())
        })
    }

    pub(super) fn allow(
        &self,
        turn: &mut Turn,
        by: Deed,
        asked: &Asked,
        hash: Option<&HexPrefix>,
    ) -> Ruling {
        let id = &asked.on.hearing;
        self.edit(turn, id, |turn, hearing| {
            let Question { number, mut offer, later, .. } =
                self.question_for(by, hearing, asked)?;
            let signed = hash.map(|hash| offer.sign(&self.seats, by.act(), offer.revision(), hash));
            let Some(Ok(_)) = signed else {
                return Err(refusals::not_signed(self, hearing, by.seat, signed).into());
            };
            let did =
                format!("allowed A{number}, and so adopted {} of their terms", offer.revision());
            turn.record(id, by.signature("adoption", &did, &offer));
            hearing.owners.entry(by.seat.clone()).or_default().prose = None;
            install(turn, hearing, by.seat, offer);
            self.ask_or_go_on(turn, hearing, later);
            self.announce(turn, notices::done(self, hearing, by.act(), &did));
            Ok(())
        })
    }

    pub(super) fn decline(
        &self,
        turn: &mut Turn,
        by: Deed,
        asked: &Asked,
        text: Option<&str>,
    ) -> Ruling {
        let id = &asked.on.hearing;
        self.edit(turn, id, |turn, hearing| {
            let Question { number, before, after, .. } = self.question_for(by, hearing, asked)?;
            let refused = format!("I keep “{before}”, and declined: {}.", wording::after(&after));
            let says = [refused.as_str()].into_iter().chain(text).collect::<Vec<_>>().join(" ");
            hearing.notes.push(Note { owner: by.seat.clone(), says });
            let why = format!("{} declined A{number}, so “{before}” stands.", by.seat);
            hearing.run.stage = Stage::Stopped { why };
            let did = format!("declined A{number}");
            turn.record(id, by.fact("decline", &did, text));
            self.announce(turn, notices::said(id, by.act(), &did, text));
            Ok(())
        })
    }

    /// The question that waits, if it is the one named and is this owner's to answer.
    fn question_for(&self, by: Deed, hearing: &Hearing, asked: &Asked) -> Ruling<Question> {
        let waiting = hearing.question().filter(|_| hearing.phase() == Phase::AwaitingOwner);
        match waiting.filter(|question| question.number == asked.amendment) {
            Some(question) if question.owner == *by.seat => Ok(question.clone()),
            Some(question) => Err(refusals::not_yours(self, &question.owner).into()),
            None => {
                let why = format!("A{} is not waiting for an answer.", asked.amendment);
                Err(refusals::not_now(self, hearing, &why).into())
            }
        }
    }
}

fn install(turn: &mut Turn, hearing: &mut Hearing, seat: &Seat, offer: Offer<OwnTerms>) {
    let lines: Vec<_> = offer.content().lines.iter().map(Term::to_string).collect();
    let revision = offer.revision();
    let mut fact = offer.as_fact(format!("The terms of {seat} became {revision}."));
    fact.detail["lines"] = lines.into();
    turn.record(&hearing.id, fact);
    hearing.last_versions.insert(seat.clone(), offer.revision().0);
    hearing.owners.entry(seat.clone()).or_default().terms = Some(offer);
}
