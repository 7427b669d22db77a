//! The reviewer's and the steward's answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{is_blank, one_per_requirement};
use crate::kernel::answer::{Checked, unless_any};
use crate::rooms::delivery::brief::Brief;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub verdict: Verdict,
    /// Why, in two or three plain sentences.
    pub summary: String,
    /// One for every requirement.
    pub findings: Vec<Finding>,
    /// Faults in the change itself.
    pub defects: Vec<Defect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    RequestChanges,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Finding {
    pub requirement: String,
    pub met: bool,
    /// What you checked, or the case that fails.
    pub note: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Defect {
    pub file: String,
    pub line: Option<u32>,
    pub note: String,
}

impl std::fmt::Display for Defect {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}, line {line}: {}", self.file, self.note),
            None => write!(out, "{}: {}", self.file, self.note),
        }
    }
}

impl Review {
    pub fn checked(mut self, brief: &Brief) -> Checked<Self> {
        let ids = self.findings.iter_mut().map(|finding| &mut finding.requirement);
        let mut complaints = one_per_requirement("findings", ids, brief);
        if self.verdict == Verdict::Approve {
            complaints.extend(self.unmet().map(|Finding { requirement, .. }| {
                format!("The verdict is approve, yet {requirement} is not met.")
            }));
        } else if self.objections().is_empty() {
            complaints.push("Say what must change.".into());
        }
        unless_any(complaints, self)
    }

    pub fn finding(&self, requirement: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.requirement == requirement)
    }

    /// What the builder has to mend.
    pub fn objections(&self) -> Vec<String> {
        let unmet = self.unmet().map(|one| format!("{} is not met: {}", one.requirement, one.note));
        let mut objections: Vec<_> =
            unmet.chain(self.defects.iter().map(Defect::to_string)).collect();
        if objections.is_empty() && !is_blank(&self.summary) {
            objections.push(self.summary.clone());
        }
        objections
    }

    fn unmet(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.met)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Handover {
    /// What people can now do, in at most 300 characters.
    pub summary: String,
    /// The shortest way to see it work, in at most 300 characters.
    pub how_to_try: String,
    /// What it does not do, most important first, one short sentence each.
    pub limitations: Vec<String>,
}

impl Handover {
    pub fn checked(mut self) -> Checked<Self> {
        self.limitations.retain(|limitation| !is_blank(limitation));
        let complaint = is_blank(&self.summary).then(|| "`summary` is empty.".into());
        unless_any(Vec::from_iter(complaint), self)
    }
}
