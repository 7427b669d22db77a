//! Which agreements must stand, worked out from the briefs as people were shown them.

use std::collections::{BTreeMap, BTreeSet};

use pactroom::rooms::delivery::agreement::Agreement;
use pactroom::rooms::delivery::job::Step;
use serde::Deserialize;

/// A task's id, a requirement's id, and its rule.
type Rule = (String, String, String);

#[derive(Clone, Deserialize)]
pub struct ShownBrief {
    requirements: Vec<ShownRequirement>,
    replaces: Vec<Agreement>,
    #[serde(default)]
    reinstates: Vec<String>,
}

#[derive(Clone, Deserialize)]
struct ShownRequirement {
    id: String,
    rule: String,
}

#[derive(Clone, Default)]
pub struct Agreements {
    latest_briefs: BTreeMap<String, ShownBrief>,
    accepted_hashes: BTreeSet<String>,
    /// Each with the tests that guard it.
    standing: BTreeMap<Rule, BTreeSet<String>>,
    /// The rules that another task has ended, and that their own task's brief still has.
    replaced: BTreeSet<Rule>,
}

fn identify(agreement: &Agreement) -> Rule {
    (agreement.task.0.clone(), agreement.requirement.clone(), agreement.rule.clone())
}

impl Agreements {
    pub fn note_brief(&mut self, task: &str, brief: ShownBrief) {
        self.latest_briefs.insert(task.into(), brief);
    }

    pub fn note_acceptance(
        &mut self,
        task: &str,
        hash: &str,
        cited: &BTreeMap<String, Vec<String>>,
    ) {
        let brief = &self.latest_briefs[task];
        if self.accepted_hashes.insert(hash.into()) {
            for shown in brief.replaces.iter().map(identify) {
                if self.standing.remove(&shown).is_some() && shown.0 != task {
                    self.replaced.insert(shown);
                }
            }
            self.replaced.retain(|(of, id, _)| of != task || !brief.reinstates.contains(id));
        }
        let own =
            brief.requirements.iter().map(|one| (task.into(), one.id.clone(), one.rule.clone()));
        let own: BTreeSet<Rule> = own.collect();
        self.standing.retain(|rule, _| rule.0 != task || own.contains(rule));
        self.replaced.retain(|rule| rule.0 != task || own.contains(rule));
        for rule in own.difference(&self.replaced) {
            let guards = self.standing.entry(rule.clone()).or_default();
            guards.extend(cited.get(&rule.1).into_iter().flatten().cloned());
        }
    }

    pub fn check_job_input(&self, step: &Step, given: &[Agreement]) {
        let is_review = matches!(step, Step::Review { .. });
        if !is_review && !matches!(step, Step::Plan { .. } | Step::Build { .. } | Step::Test { .. })
        {
            return;
        }
        let given = BTreeMap::from_iter(given.iter().map(|one| (identify(one), &one.tests)));
        assert!(
            !is_review || given.is_empty() == self.standing.is_empty(),
            "the reviewer got no agreements"
        );
        for rule in given.keys() {
            assert!(self.standing.contains_key(rule), "a rule stands unsigned: {rule:?}");
        }
        for (rule, guards) in &self.standing {
            let tests = given.get(rule).unwrap_or_else(|| panic!("a rule ended unshown: {rule:?}"));
            assert_eq!(
                &BTreeSet::from_iter(tests.iter().cloned()),
                guards,
                "guard tests were lost"
            );
        }
    }
}
