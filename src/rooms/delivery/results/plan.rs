//! The planner's answer, and how it becomes a brief.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::is_blank;
use crate::kernel::answer::{Checked, unless_any};
use crate::kernel::ids::{Seat, numbered};
use crate::kernel::text::{is_invisible, listed};
use crate::rooms::delivery::agreement::{Agreement, list_superseded};
use crate::rooms::delivery::brief::{Brief, Decision, Requirement};
use crate::rooms::delivery::task::Task;

const MOST_REQUIREMENTS: usize = 100;
const MOST_DECISIONS: usize = 10;
/// With "Something else", one row of buttons.
const MOST_OPTIONS: usize = 4;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// One sentence: what will exist when the work is done.
    pub objective: String,
    pub requirements: Vec<Requirement>,
    /// What a reader might expect, but will not get.
    pub out_of_scope: Vec<String>,
    /// Questions that only the stakeholders can settle.
    pub open_decisions: Vec<Decision>,
    /// The standing agreements that this brief contradicts.
    pub replaces: Vec<Replaced>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replaced {
    pub task: String,
    pub requirement: String,
}

impl Plan {
    pub fn into_brief(
        mut self,
        task: &Task,
        seats: &BTreeSet<Seat>,
        standing: &[Agreement],
    ) -> Checked<Brief> {
        let mut complaints = self.check_requirements(task);
        complaints.extend(self.check_decisions(task));
        complaints.extend(self.check_owners(seats));
        if is_blank(&self.objective) {
            complaints.push("`objective` is empty.".into());
        }
        if self.words().any(|words| words.contains(is_invisible)) {
            complaints.push("The brief contains invisible control characters.".into());
        }
        let is_named = |named: &Replaced, agreement: &Agreement| {
            named.task.trim().eq_ignore_ascii_case(&agreement.task.0)
                && named.requirement.trim().eq_ignore_ascii_case(&agreement.requirement)
        };
        // A task's own earlier requirements need no naming: the new version shows what it drops.
        let unknown = self.replaces.iter().filter(|named| {
            named.task != task.id.0 && !standing.iter().any(|agreement| is_named(named, agreement))
        });
        complaints.extend(unknown.map(|Replaced { task, requirement }| {
            format!("`replaces` names {task} {requirement}, which is no standing agreement.")
        }));
        let is_kept = |agreement: &Agreement| {
            let same = |new: &Requirement| new.id == agreement.requirement;
            self.requirements.iter().any(|new| same(new) && new.rule == agreement.rule)
        };
        let replaces = standing.iter().filter(|agreement| {
            (agreement.task == task.id && !is_kept(agreement))
                || self.replaces.iter().any(|named| is_named(named, agreement))
        });
        let replaces = replaces.cloned().collect();
        let reinstates =
            list_superseded(task, &self.requirements, standing).map(String::from).collect();
        let Self { objective, requirements, out_of_scope, open_decisions, .. } = self;
        let brief =
            Brief { objective, requirements, out_of_scope, open_decisions, replaces, reinstates };
        unless_any(complaints, brief)
    }

    fn check_requirements(&mut self, task: &Task) -> Vec<String> {
        let mut complaints = Vec::new();
        if self.requirements.is_empty() && self.open_decisions.is_empty() {
            complaints.push("A brief needs a requirement, or an open decision.".into());
        }
        if self.requirements.len() > MOST_REQUIREMENTS {
            complaints.push(format!("A brief has at most {MOST_REQUIREMENTS} requirements."));
        }
        let earlier = task.briefs.last().map(|offer| &offer.content().brief.requirements);
        let earlier = earlier.map_or(&[][..], Vec::as_slice);
        let (next, mut seen) = (task.next_requirement(), BTreeSet::new());
        for requirement in &mut self.requirements {
            let Some(number) = numbered('R', requirement.id.trim()).filter(|id| *id < 1_000_000)
            else {
                complaints.push(format!("`{}` is no requirement id such as R1.", requirement.id));
                continue;
            };
            requirement.id = format!("R{number}");
            requirement.examples.retain(|example| !is_blank(example));
            let id = &requirement.id;
            let same_rule = earlier.iter().filter(|old| old.rule == requirement.rule);
            let old_ids: Vec<_> = same_rule.map(|old| &old.id).collect();
            if !seen.insert(number) {
                complaints.push(format!("{id} is used twice."));
            } else if !old_ids.is_empty() && !old_ids.contains(&id) {
                complaints.push(format!("{id} was {} before, and keeps that id.", old_ids[0]));
            } else if number < next && earlier.iter().all(|old| old.id != *id) {
                complaints.push(format!("{id} was used before. New ids start at R{next}."));
            }
            if is_blank(&requirement.rule) || requirement.examples.is_empty() {
                complaints.push(format!("{id} needs a rule and at least one example."));
            }
        }
        complaints
    }

    fn check_decisions(&mut self, task: &Task) -> Vec<String> {
        let mut complaints = Vec::new();
        if self.open_decisions.len() > MOST_DECISIONS {
            complaints.push(format!("Ask at most {MOST_DECISIONS} open decisions at a time."));
        }
        for (decision, number) in self.open_decisions.iter_mut().zip(task.next_decision()..) {
            decision.options.retain(|option| !is_blank(option));
            if is_blank(&decision.question) || decision.options.len() > MOST_OPTIONS {
                let id = &decision.id;
                complaints
                    .push(format!("{id} needs a question and at most {MOST_OPTIONS} options."));
            }
            // Numbered here, so that an old button can never answer a new question.
            decision.id = format!("D{number}");
        }
        complaints
    }

    fn check_owners(&mut self, seats: &BTreeSet<Seat>) -> Vec<String> {
        let of_rules = self.requirements.iter_mut().map(|rule| (&rule.id, &mut rule.owners));
        let of_decisions = self.open_decisions.iter_mut().map(|open| (&open.id, &mut open.owners));
        let mut complaints = Vec::new();
        for (id, owners) in of_rules.chain(of_decisions) {
            let seat_of = |owner: &Seat| {
                let in_any_case = |seat: &&Seat| seat.0.eq_ignore_ascii_case(owner.0.trim());
                seats.get(owner).or_else(|| seats.iter().find(in_any_case)).cloned()
            };
            match owners.iter().map(seat_of).collect::<Option<BTreeSet<_>>>() {
                Some(known) if !known.is_empty() => *owners = known.into_iter().collect(),
                _ => complaints.push(format!(
                    "The owners of {id} must be one or more of the seats: {}.",
                    listed(seats)
                )),
            }
        }
        complaints
    }

    fn words(&self) -> impl Iterator<Item = &String> {
        let rules = self.requirements.iter().flat_map(|one| one.examples.iter().chain([&one.rule]));
        let asked = self.open_decisions.iter();
        let asked = asked.flat_map(|one| one.options.iter().chain([&one.question]));
        rules.chain(asked).chain(&self.out_of_scope).chain([&self.objective])
    }
}
