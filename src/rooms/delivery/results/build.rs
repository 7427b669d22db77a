//! The builder's answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{is_blank, one_per_requirement};
use crate::kernel::answer::{Checked, unless_any};
use crate::rooms::delivery::brief::Brief;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BuildReport {
    pub status: BuildStatus,
    /// What you did, in a few plain sentences.
    pub summary: String,
    /// Unless the status is done: the question for the lead, or why the packages are needed.
    pub blocker: Option<String>,
    /// If the status is done: one entry for every requirement.
    pub coverage: Vec<Coverage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BuildStatus {
    Done,
    Blocked,
    NeedsPackages,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Coverage {
    pub requirement: String,
    /// The ids of the tests that fail if this requirement is broken.
    pub tests: Vec<String>,
    /// Only if no automated test can exist: why not, and what to inspect instead.
    pub why_untested: Option<String>,
}

impl BuildReport {
    pub fn checked(mut self, brief: &Brief) -> Checked<Self> {
        self.blocker = self.blocker.filter(|blocker| !is_blank(blocker));
        if self.status != BuildStatus::Done {
            let says_nothing = self.blocker.is_none() && is_blank(&self.summary);
            let complaint = says_nothing.then(|| "`blocker` must say what you need.".into());
            return unless_any(Vec::from_iter(complaint), self);
        }
        let ids = self.coverage.iter_mut().map(|coverage| &mut coverage.requirement);
        let mut complaints = one_per_requirement("coverage", ids, brief);
        for Coverage { requirement, tests, why_untested } in &mut self.coverage {
            tests.retain(|test| !is_blank(test));
            why_untested.take_if(|why| is_blank(why));
            if tests.is_empty() && why_untested.is_none() {
                complaints.push(format!("{requirement} needs tests, or `why_untested`."));
            }
        }
        unless_any(complaints, self)
    }
}
