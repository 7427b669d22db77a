//! What the stakeholders sign.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::agreement::Agreement;
use crate::kernel::ids::Seat;
use crate::kernel::input::Upload;
use crate::kernel::offer::Offer;

pub type BriefOffer = Offer<Scope>;

/// The delivery room's part of the signed terms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    pub brief: Brief,
    pub source: Option<Source>,
    /// The files that the builder is given with the brief.
    pub attachments: Vec<Upload>,
}

/// The repository and branch that work starts from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub repository: String,
    pub branch: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brief {
    pub objective: String,
    pub requirements: Vec<Requirement>,
    pub out_of_scope: Vec<String>,
    pub open_decisions: Vec<Decision>,
    /// The standing agreements that end if this brief's work is accepted.
    pub replaces: Vec<Agreement>,
    /// The ids of requirements that another task had replaced, and that then stand again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reinstates: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    /// R1, R2 and so on.
    pub id: String,
    /// One checkable rule, in plain words.
    pub rule: String,
    /// The seats whose interest this rule serves.
    #[schemars(with = "Vec<String>")]
    pub owners: Vec<Seat>,
    /// At least one concrete case, with its expected result.
    pub examples: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// D1, D2 and so on.
    pub id: String,
    pub question: String,
    /// The seats that must answer.
    #[schemars(with = "Vec<String>")]
    pub owners: Vec<Seat>,
    /// Up to four short answers to choose from.
    pub options: Vec<String>,
}

impl Brief {
    pub fn requirement(&self, id: &str) -> Option<&Requirement> {
        self.requirements.iter().find(|requirement| requirement.id == id)
    }

    /// Every seat that the brief names.
    pub fn owners(&self) -> impl Iterator<Item = &Seat> {
        let of_requirements = self.requirements.iter().flat_map(|rule| &rule.owners);
        of_requirements.chain(self.open_decisions.iter().flat_map(|decision| &decision.owners))
    }

    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> Changes<'a> {
        let (mut added, mut changed) = (Vec::new(), Vec::new());
        for requirement in &self.requirements {
            match earlier.requirement(&requirement.id) {
                None => added.push(requirement),
                Some(old) if old != requirement => changed.push((old, requirement)),
                Some(_) => {}
            }
        }
        let removed = earlier.requirements.iter().filter(|old| self.requirement(&old.id).is_none());
        Changes { added, changed, removed: removed.collect() }
    }
}

pub struct Changes<'a> {
    pub added: Vec<&'a Requirement>,
    /// Before and after.
    pub changed: Vec<(&'a Requirement, &'a Requirement)>,
    pub removed: Vec<&'a Requirement>,
}
