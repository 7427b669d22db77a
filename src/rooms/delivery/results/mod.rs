//! What each role returns, and what PactRoom checks before believing it.
//!
//! Doc comments on these types become the descriptions in the schema that the agent is given.
//! Each check is strict about what is claimed and lenient about form.

mod build;
mod facilitation;
mod plan;
mod review;

use std::collections::BTreeSet;

pub use self::build::{BuildReport, BuildStatus, Coverage};
pub use self::facilitation::{Facilitation, Position};
pub use self::plan::Plan;
pub use self::review::{Defect, Finding, Handover, Review, Verdict};
use super::brief::Brief;

fn is_blank(words: &str) -> bool {
    words.trim().is_empty()
}

/// Tidies ids, and complains unless they are the brief's requirements, once each.
fn one_per_requirement<'a>(
    field: &str,
    ids: impl Iterator<Item = &'a mut String>,
    brief: &Brief,
) -> Vec<String> {
    let (mut complaints, mut seen) = (Vec::new(), BTreeSet::new());
    for id in ids {
        *id = id.trim().to_uppercase();
        if brief.requirement(id).is_none() {
            complaints.push(format!("`{field}` names {id}, which is not in the brief."));
        } else if !seen.insert(id.clone()) {
            complaints.push(format!("`{field}` names {id} more than once."));
        }
    }
    let missing = brief.requirements.iter().filter(|requirement| !seen.contains(&requirement.id));
    complaints.extend(missing.map(|left| format!("`{field}` has no entry for {}.", left.id)));
    complaints
}
