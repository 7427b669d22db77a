//! Accepted requirements, which stand until a signed brief replaces them.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Turn;
use super::brief::{BriefOffer, Requirement};
use super::evidence::TestRun;
use super::task::Task;
use crate::kernel::ids::{MatterId, Seat};
use crate::kernel::turn::Ruling;

const FOLDER: &str = "agreements";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agreement {
    pub task: MatterId,
    pub requirement: String,
    pub rule: String,
    pub owners: Vec<Seat>,
    /// When the last of its owners signed.
    pub signed: Timestamp,
    /// The tests that were cited for it. Later work may neither remove nor skip them.
    pub tests: Vec<String>,
}

impl Agreement {
    /// Whether both are the rule that a brief shows when it names one under `replaces`.
    fn has_same_content(&self, other: &Self) -> bool {
        (&self.task, &self.requirement, &self.rule, &self.owners)
            == (&other.task, &other.requirement, &other.rule, &other.owners)
    }

    fn is_named(&self, task: &MatterId, requirement: &str) -> bool {
        self.task == *task && self.requirement == requirement
    }
}

/// What accepting a task's current brief would do to the standing agreements.
pub struct Effect<'a> {
    /// The agreements that it ends.
    pub ended: Vec<&'a Agreement>,
    /// All others, which the work must keep to.
    pub in_force: Vec<&'a Agreement>,
    /// The ids of its own requirements that another task has replaced. They do not stand again.
    pub superseded: Vec<&'a str>,
    /// Agreements that it names under `replaces`, but that have been revised since it showed them.
    pub revised: Vec<&'a Agreement>,
}

impl<'a> Effect<'a> {
    pub fn compute(task: &'a Task, offer: &'a BriefOffer, standing: &'a [Agreement]) -> Self {
        let brief = &offer.content().brief;
        // A brief ends and reinstates rules once. Accepting it again must not undo later briefs.
        let is_first =
            task.acceptances.iter().all(|earlier| earlier.brief.digest() != offer.digest());
        let (replaces, reinstates): (&[_], &[_]) =
            if is_first { (&brief.replaces, &brief.reinstates) } else { (&[], &[]) };

        let (ended, in_force): (_, Vec<_>) = standing
            .iter()
            .partition(|one| replaces.iter().any(|shown| shown.has_same_content(one)));
        let is_revised = |one: &&Agreement| {
            replaces.iter().any(|shown| one.is_named(&shown.task, &shown.requirement))
        };
        let superseded = list_superseded(task, &brief.requirements, standing);
        Self {
            ended,
            revised: in_force.iter().copied().filter(is_revised).collect(),
            in_force,
            superseded: superseded.filter(|id| !reinstates.iter().any(|one| one == id)).collect(),
        }
    }
}

/// The ids of those `requirements` that `task` last had accepted, and that no longer stand.
pub fn list_superseded<'a>(
    task: &Task,
    requirements: &'a [Requirement],
    standing: &[Agreement],
) -> impl Iterator<Item = &'a str> {
    let accepted = task.acceptances.last().map(|accepted| &accepted.brief.content().brief);
    let superseded = requirements.iter().filter(move |Requirement { id, rule, .. }| {
        let was_accepted =
            accepted.and_then(|brief| brief.requirement(id)).is_some_and(|old| old.rule == *rule);
        was_accepted && !standing.iter().any(|one| one.is_named(&task.id, id))
    });
    superseded.map(|requirement| requirement.id.as_str())
}

pub(super) fn standing(turn: &Turn) -> Ruling<Vec<Agreement>> {
    Ok(turn.papers_under::<Vec<Agreement>>(FOLDER)?.concat())
}

/// Makes an accepted brief's requirements stand, and ends those that it replaces.
pub(super) fn establish(turn: &mut Turn, offer: &BriefOffer, effect: &Effect, tests: &TestRun) {
    let (task, brief) = (&offer.terms().matter, &offer.content().brief);
    let key = |task: &MatterId| format!("{FOLDER}/{task}");
    for other in BTreeSet::from_iter(effect.ended.iter().map(|ended| &ended.task)) {
        let kept = effect.in_force.iter().filter(|one| one.task == *other);
        turn.file(key(other), &Vec::from_iter(kept));
    }
    let requirements =
        brief.requirements.iter().filter(|one| !effect.superseded.contains(&&*one.id));
    let agreements = requirements.map(|Requirement { id, rule, owners, .. }| {
        let signatures = owners.iter().filter_map(|seat| offer.signatures().get(seat));
        // An unchanged rule keeps its guards, whatever the builder cites this time.
        let unchanged =
            effect.in_force.iter().find(|one| one.is_named(task, id) && one.rule == *rule);
        let guards = unchanged.iter().flat_map(|one| &one.tests).chain(tests.cited_for(id));
        Agreement {
            task: task.clone(),
            requirement: id.clone(),
            rule: rule.clone(),
            owners: owners.clone(),
            signed: signatures.map(|signature| signature.act.at).max().unwrap_or(turn.now),
            tests: BTreeSet::from_iter(guards).into_iter().cloned().collect(),
        }
    });
    let agreements: Vec<_> = agreements.collect();
    turn.file(key(task), &agreements);
}
