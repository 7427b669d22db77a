//! What the drafter and the advocates return, and what is checked before it is believed.
//!
//! Doc comments on these types become the descriptions in the schema that the agent is given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hearing::Hearing;
use super::term::{self, Fault, OwnTerms, Term};
use crate::kernel::answer::{Checked, unless_any};
use crate::kernel::ids::Seat;
use crate::kernel::text::listed;

const MOST_OBJECTIONS: usize = 20;
const LONGEST_REASON: usize = 1000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Drafted {
    /// One term each, in one of the listed forms.
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub verdict: Verdict,
    /// What must change for your owner, and where. Empty if you recommend the board.
    pub objections: Vec<String>,
    /// A question to the owner of a term, where no board could meet everyone's terms.
    pub amendment: Option<Amendment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Recommend,
    Object,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Amendment {
    /// The seat whose term it is.
    pub owner: String,
    /// That term's line, as it stands.
    pub term: String,
    /// The line to take its place, or null to drop the term.
    pub replacement: Option<String>,
    /// Why, in a sentence or two addressed to that owner.
    pub reason: String,
}

/// An amendment, worked out against the terms as they stand.
pub struct Amended {
    pub owner: Seat,
    pub before: Term,
    pub after: Vec<Term>,
    pub terms: OwnTerms,
}

impl Drafted {
    /// The lines that the owner wrote as terms stand, whatever the drafter made of them.
    pub fn checked(self, hearing: &Hearing, seat: &Seat, words: &str) -> Checked<OwnTerms> {
        let drafted = Term::all_in(&self.lines.join("\n"));
        let terms = term::read(words).and_then(|written| {
            let terms = [written.terms, drafted?].concat();
            hearing.own_terms(seat, terms)
        });
        match terms {
            Ok(_) if self.lines.is_empty() => Err(vec!["`lines` is empty.".into()]),
            terms => terms.map_err(|fault| vec![fault.to_string()]),
        }
    }
}

impl Review {
    pub fn checked(mut self, hearing: &Hearing) -> Checked<Self> {
        self.objections.retain(|objection| !objection.trim().is_empty());
        let mut faults = Vec::new();
        if self.verdict == Verdict::Object && self.objections.is_empty() && self.amendment.is_none()
        {
            faults.push("`object` needs at least one objection.".into());
        }
        let mut reasons = self.objections.iter().chain(self.amendment.iter().map(|it| &it.reason));
        if self.objections.len() > MOST_OBJECTIONS
            || reasons.any(|reason| reason.chars().count() > LONGEST_REASON)
        {
            faults.push(format!(
                "Give at most {MOST_OBJECTIONS} objections. Keep each, and any `reason`, within \
                 {LONGEST_REASON} characters."
            ));
        }
        faults.extend(self.amendment.as_ref().and_then(|it| it.applied_to(hearing).err()));
        unless_any(faults, self)
    }
}

impl Amendment {
    pub fn applied_to(&self, hearing: &Hearing) -> Result<Amended, String> {
        let all = hearing.terms();
        let named = all.iter().find(|(seat, _)| seat.0.eq_ignore_ascii_case(self.owner.trim()));
        let (&owner, offer) = all
            .get_key_value(&Seat(self.owner.clone()))
            .or(named)
            .ok_or_else(|| format!("`owner` must be one of {}.", listed(all.keys())))?;
        let (lines, cited) = (&offer.content().lines, Term::all_in(&self.term).unwrap_or_default());
        let is_cited = |line: &Term| line.to_string() == self.term || cited == [line.clone()];
        let at = lines.iter().position(is_cited);
        let at = at.ok_or_else(|| format!("`term` must be one line of {owner}'s terms."))?;
        let in_words = |fault: Fault| format!("`replacement`: {fault}");
        let after =
            Term::all_in(self.replacement.as_deref().unwrap_or_default()).map_err(in_words)?;
        let terms = hearing.own_terms(owner, [&lines[..at], &after, &lines[at + 1..]].concat());
        let terms = terms.map_err(in_words)?;
        if terms.lines == *lines || self.reason.trim().is_empty() {
            return Err("An amendment must change the term, and give a `reason`.".into());
        }
        Ok(Amended { owner: owner.clone(), before: lines[at].clone(), after, terms })
    }
}
