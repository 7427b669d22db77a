//! What people add to a case, and how they set the investigator to work.

use crate::kernel::card::Card;
use crate::kernel::ids::MatterId;
use crate::kernel::input::Request;
use crate::kernel::record::Fact;
use crate::kernel::text::{excerpt, listed};
use crate::kernel::turn::Ruling;
use crate::rooms::close::case::{Case, Dossier, Note, Phase};
use crate::rooms::close::job::Errand;
use crate::rooms::close::wording::{notices, refusals};
use crate::rooms::close::{Close, Turn};

/// Every revision keeps all of them.
const MOST_NOTES: usize = 50;

impl Close {
    pub(super) fn comment(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        text: &str,
    ) -> Ruling {
        self.require_member(from, "comment")?;
        self.edit(turn, from, id, |turn, case| {
            require_undecided(case)?;
            let deed = ("commentary", "commented on");
            self.add_note(turn, (from, text), case, deed, |to, note| to.commentary.push(note))
        })
    }

    pub(super) fn add_evidence(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        text: Option<&str>,
    ) -> Ruling {
        self.require_member(from, "add evidence")?;
        self.edit(turn, from, id, |turn, case| {
            require_undecided(case)?;
            if text.is_none() && from.uploads.iter().all(|file| file.stored.size == 0) {
                return Err(refusals::no_evidence_given(id).into());
            }
            let (said, deed) =
                ((from, text.unwrap_or_default()), ("evidence", "added evidence to"));
            self.add_note(turn, said, case, deed, |to, note| to.evidence.push(note))
        })
    }

    pub(super) fn waive(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        text: &str,
    ) -> Ruling {
        self.require_reviewer(from, "waive evidence")?;
        self.edit(turn, from, id, |turn, case| {
            require_undecided(case)?;
            if !case.lacks_evidence() && case.phase() != Phase::AwaitingEvidence {
                return Err(refusals::nothing_to_waive(case).into());
            }
            let deed = ("waiver", "waived the evidence for");
            self.add_note(turn, (from, text), case, deed, |to, note| to.waiver = Some(note))
        })
    }

    pub(super) fn send_back(
        &self,
        turn: &mut Turn,
        from: &Request,
        id: &MatterId,
        text: &str,
    ) -> Ruling {
        self.require_reviewer(from, "send a case back")?;
        self.edit(turn, from, id, |turn, case| {
            if matches!(case.phase(), Phase::Mended | Phase::Closed) {
                return Err(refusals::settled(case).into());
            }
            let deed = ("return", "sent back");
            self.add_note(turn, (from, text), case, deed, |to, note| to.returns.push(note))
        })
    }

    pub(super) fn retry(&self, turn: &mut Turn, from: &Request, id: Option<&MatterId>) -> Ruling {
        self.require_reviewer(from, "retry")?;
        let is_held = |phase| matches!(phase, Phase::Blocked | Phase::Paused);
        let mut cases = match id {
            Some(id) => vec![self.case(turn, id)?],
            None => {
                let rows = turn.open_rows().into_iter();
                let held = rows.filter(|row| Phase::named(&row.phase).is_some_and(is_held));
                self.cases(turn, held.map(|row| &row.id))?
            }
        };
        cases.retain(|case| is_held(case.phase()));
        if cases.is_empty() {
            return Err(refusals::nothing_held(id).into());
        }
        for case in &mut cases {
            case.resume();
            case.has_card |= id.is_some();
            let story = format!("{} had the investigator try again.", from.act.by.name);
            turn.record(&case.id, Fact::new("retry", story).by(&from.act));
        }
        turn.reply(notices::retrying(&cases));
        self.settle(turn, cases)
    }

    pub(super) fn ask(&self, turn: &mut Turn, from: &Request, id: &MatterId, text: &str) -> Ruling {
        self.require_member(from, "ask the investigator")?;
        self.case(turn, id)?;
        turn.errand(Errand::Answer { case: id.clone(), question: text.into(), asker: from.into() });
        turn.reply(notices::asking(id));
        Ok(())
    }

    /// `deed` is the kind of fact, and the words for it.
    fn add_note(
        &self,
        turn: &mut Turn,
        (from, text): (&Request, &str),
        case: &mut Case,
        (kind, did): (&str, &str),
        add: impl FnOnce(&mut Dossier, Note),
    ) -> Ruling<Card> {
        if case.notes().count() >= MOST_NOTES && kind != "waiver" {
            return Err(refusals::too_many_notes(case, MOST_NOTES).into());
        }
        let (files, act) = (from.uploads.clone(), from.act.clone());
        let note = Note { text: text.into(), files, act, about: case.facts.fingerprint };
        case.revise(&self.thresholds, |dossier| add(dossier, note.clone()));
        let said = Some(excerpt(text, 200)).filter(|text| !text.is_empty());
        let given = listed(said.iter().chain(note.files.iter().map(|file| &file.name)));
        let (name, revision) = (&note.act.by.name, case.offer.revision());
        let story = format!("{name} {did} the case, which made {revision}: {given}");
        turn.record(&case.id, Fact::new(kind, story).by(&note.act));
        Ok(notices::noted(case, did, &note))
    }
}

fn require_undecided(case: &Case) -> Ruling {
    if case.phase().is_undecided() { Ok(()) } else { Err(refusals::settled(case).into()) }
}
