//! Deciding and closing. Only a reviewer's own command leads here.

use serde_json::json;

use crate::kernel::card::Card;
use crate::kernel::digest::HexPrefix;
use crate::kernel::ids::{MatterId, Revision};
use crate::kernel::input::Request;
use crate::kernel::record::Fact;
use crate::kernel::turn::Ruling;
use crate::rooms::close::case::{Case, Decided, Decision, Phase};
use crate::rooms::close::wording::{notices, refusals};
use crate::rooms::close::{Close, Turn};

type Named<'a> = Option<(Revision, &'a HexPrefix)>;

impl Close {
    pub(super) fn decide(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        named: Named,
        (verdict, reason): (Decided, Option<&String>),
    ) -> Ruling {
        let (mut case, name) = (self.case(turn, id)?, &from.act.by.name);
        if named.is_none() && self.is_reviewer(from) && case.phase().is_undecided() {
            return Err(refusals::unnamed(self, &case).into());
        }
        if let Err((why, refusal)) = self.sign(&mut case, from, named, verdict) {
            // A refusal would leave no trace, and an attempt to decide belongs on the record.
            let verb = if verdict == Decided::Approved { "approve" } else { "reject" };
            let story = format!("{name} tried to {verb} it, and was refused: {why}.");
            let (revision, hash) = named.map(|(v, hash)| (v, hash.to_string())).unzip();
            let detail = json!({"revision": revision, "hash": hash, "why": why});
            turn.record(id, Fact::new("refused", story).by(&from.act).with(detail));
            turn.reply(refusal);
            return self.settle(turn, vec![case]);
        }
        self.edit(turn, from, id, |turn, decided| {
            let decision = Decision { verdict, reason: reason.cloned(), act: from.act.clone() };
            let (revision, hash) = (case.offer.revision(), case.offer.digest());
            let story = with_reason(format!("{name} {} {revision}", verdict.name()), reason);
            let detail = json!({"revision": revision, "hash": hash, "verdict": verdict});
            turn.record(id, Fact::new("decision", story).by(&from.act).with(detail));
            let done = notices::decided(&case, &decision);
            *decided = Case { decision: Some(decision), ..case };
            decided.resume();
            Ok(done)
        })
    }

    /// Signs the case, or gives the cause for the ledger and the answer for the person.
    fn sign(
        &self,
        case: &mut Case,
        from: &Request,
        named: Named,
        verdict: Decided,
    ) -> Result<(), (&'static str, Card)> {
        let approves = verdict == Decided::Approved;
        let changed =
            |case: &Case| ("that was not the current version", refusals::changed(self, case));
        if !self.is_reviewer(from) {
            return Err(("they are no reviewer", refusals::no_reviewer(self, "decide a case")));
        }
        if !case.phase().is_undecided() {
            return Err(("there was nothing to decide", refusals::settled(case)));
        }
        let named = named.filter(|(revision, hash)| case.offer.named_by(*revision, hash).is_ok());
        let (revision, hash) = named.ok_or_else(|| changed(case))?;
        if approves && case.lacks_evidence() {
            return Err(("it had neither evidence nor a waiver", refusals::lacks_evidence(case)));
        }
        if approves && self.two_person && case.was_supplied_by(from.act.by.id) {
            return Err((
                "they supplied its commentary or evidence",
                refusals::own_work(self, case),
            ));
        }
        let signed = case.offer.sign(&self.reviewers, &from.act, revision, hash);
        signed.map(drop).map_err(|_| changed(case))
    }

    pub(super) fn close(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        reason: Option<&String>,
    ) -> Ruling {
        self.require_reviewer(from, "close a case")?;
        self.edit(turn, from, id, |turn, case| {
            match case.phase() {
                Phase::Closed => return Err(refusals::settled(case).into()),
                phase if phase.is_undecided() && !(case.is_absent && reason.is_some()) => {
                    return Err(refusals::undecided(case).into());
                }
                _ => {}
            }
            let story = with_reason(format!("{} closed it", from.act.by.name), reason);
            turn.record(id, Fact::new("closing", story).by(&from.act));
            let closing = Decision { verdict: (), reason: reason.cloned(), act: from.act.clone() };
            let done = notices::closed(case, &closing);
            case.closing = Some(closing);
            Ok(done)
        })
    }
}

fn with_reason(deed: String, reason: Option<&String>) -> String {
    match reason {
        Some(reason) => format!("{deed}: {reason}"),
        None => deed + ".",
    }
}
