//! How the room's records are put to agents.

use serde_json::{Value, json};

use crate::kernel::text::{beyond, listed};
use crate::rooms::delivery::agreement::{Agreement, Effect};
use crate::rooms::delivery::brief::Brief;
use crate::rooms::delivery::evidence::Evidence;
use crate::rooms::delivery::job::Said;
use crate::rooms::delivery::wording::figures;
use crate::work::Done;
use crate::work::crew::Bench;
use crate::work::prompt::Prompt;

/// How much of the standing agreements a prompt holds. A file has all of them.
const INLINE_AGREEMENT_BYTES: usize = 8 << 10;
const AGREEMENTS_FILE: &str = "agreements.jsonl";

impl Prompt {
    pub(super) fn guidance(self, agents_md: &str) -> Self {
        self.data("the project's AGENTS.md", agents_md)
    }

    pub(super) fn brief(self, name: &str, brief: &Brief) -> Self {
        let replaces = brief.replaces.iter().map(|old| format!("{} {}", old.task, old.requirement));
        let head = json!({
            "objective": brief.objective,
            "out_of_scope": brief.out_of_scope,
            "open_decisions": brief.open_decisions,
            "replaces": replaces.collect::<Vec<_>>(),
        });
        let requirements = brief.requirements.iter().map(|requirement| json!(requirement));
        self.records(name, [head].into_iter().chain(requirements))
    }

    /// The confirmed brief, after the agreements that its work must keep to.
    pub(super) async fn brief_with_agreements(
        self,
        brief: &Brief,
        effect: &Effect<'_>,
        bench: &Bench,
    ) -> Done<Self> {
        let prompt =
            self.agreements(&effect.in_force, bench).await?.brief("the confirmed brief", brief);
        if effect.superseded.is_empty() {
            return Ok(prompt);
        }
        Ok(prompt.note(&format!(
            "A later agreement has replaced {} of this brief, and must be followed instead. A replaced \
             requirement needs no test and counts as met; say that it was replaced.",
            listed(&effect.superseded)
        )))
    }

    /// Shows the rules of the newest, and leaves all of them whole in the agent's home.
    pub(super) async fn agreements(self, standing: &[&Agreement], bench: &Bench) -> Done<Self> {
        if standing.is_empty() {
            return Ok(self);
        }
        let whole =
            standing.iter().map(|Agreement { task, requirement, rule, owners, tests, .. }| {
                let one = json!({
                    "task": task, "requirement": requirement, "rule": rule,
                    "owners": owners, "guarded_by": tests,
                });
                format!("{one}\n")
            });
        let whole: String = whole.collect();
        tokio::fs::write(bench.home.join(AGREEMENTS_FILE), whole).await?;

        let (mut newest, mut size) = (Vec::new(), 0);
        for Agreement { task, requirement, rule, .. } in standing.iter().rev() {
            let line = format!("{task} {requirement}: {rule}");
            size += line.len();
            if size > INLINE_AGREEMENT_BYTES {
                break;
            }
            newest.push(line);
        }
        let prompt = self
            .note(&format!(
                "$HOME/{AGREEMENTS_FILE} has every standing agreement on a line, with its owners \
                 and the tests that guard it."
            ))
            .records("standing agreements", newest.iter().rev());
        Ok(match beyond(standing.len(), newest.len()) {
            Some(older) => prompt.note(&format!(
                "That list leaves out the oldest {older}, which hold just as much. Before you \
                 answer, search the file for whatever this work touches."
            )),
            None => prompt,
        })
    }

    pub(super) fn discussion(self, discussion: &[Said]) -> Self {
        self.records("recent messages in the team channel", discussion.iter().map(message))
    }

    /// What PactRoom saw for itself. The builder's summary is no part of it.
    pub(super) fn evidence(self, brief: &Brief, evidence: Evidence) -> Self {
        let Some(run) = evidence.tests else { return self };
        let coverage = brief.requirements.iter().map(|requirement| {
            json!({
                "requirement": requirement.id,
                "passing_tests": run.cited_for(&requirement.id),
                "why_untested": evidence.candidate.why_untested(&requirement.id),
            })
        });
        self.note(&format!(
            "PactRoom ran the tests ({}): {}.",
            run.profile,
            figures::test_counts(run)
        ))
        .records("coverage", coverage)
        .data("cautions", &figures::cautions(evidence.candidate, run, 30).join("\n"))
        .records("the review", evidence.review)
    }
}

pub fn message(said: &Said) -> Value {
    let remark = &said.remark;
    json!({"message_id": remark.id, "from": remark.by.name, "parts": said.parts, "text": remark.text})
}
