//! The agents' jobs. They read, and what they write is only ever advice.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use super::{ANALYST, CloseWork, INVESTIGATOR, unique_name};
use crate::kernel::answer::unless_any;
use crate::kernel::input::{Media, Upload};
use crate::kernel::kind::Setback;
use crate::rooms::close::case::Case;
use crate::rooms::close::controls::{Figures, Finding};
use crate::rooms::close::job::{Outcome, Overview};
use crate::rooms::close::package::CaseRow;
use crate::rooms::close::quoted::Quotable;
use crate::rooms::close::results::{Investigation, Summary};
use crate::rooms::close::wording::amounts;
use crate::tools::desk::Desk;
use crate::work::Done;
use crate::work::crew::Bench;
use crate::work::prompt::Prompt;

impl CloseWork {
    pub(super) async fn summarise(&self, desk: &Desk, overview: &Overview) -> Done<Outcome> {
        let bench = Bench::new(desk, "summarise", &self.toolchains)?;
        let Overview { period, entity, totals, case_count, cases } = overview;
        let results = json!({
            "entity": entity,
            "period": period,
            "rows": amounts::row_counts(totals),
            "totals": amounts::sums(totals).chain(amounts::reservations(totals)).collect::<Vec<_>>(),
            "cases_opened_or_changed": case_count,
        });
        let cases = cases.iter().map(|case| {
            json!({"id": case.id, "row": row(&case.row), "findings": findings(&case.findings)})
        });
        let prompt = Prompt::default()
            .records("thresholds", [&self.thresholds])
            .records("results", [results])
            .records("the cases with the largest variances", cases);
        let check = |summary: Summary| summary.checked(overview, &self.thresholds);
        Ok(Outcome::Said(self.crew.ask((desk, &bench), &ANALYST, prompt, check).await?))
    }

    /// A case with a valid result keeps it, even if the rest of the answer is invalid twice.
    pub(super) async fn investigate(&self, desk: &Desk, cases: &[Case]) -> Done<Outcome> {
        let (mut fault, valid) = (String::new(), Mutex::new(BTreeMap::new()));
        if !cases.is_empty() {
            let (bench, prompt, quotables) = self.lay_out(desk, cases).await?;
            let check = |answer: Investigation| {
                let (mut valid, mut faults) =
                    (valid.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
                for (case, quotable) in cases.iter().zip(&quotables) {
                    match answer.for_case(case, quotable) {
                        Ok(result) => drop(valid.insert(case.id.clone(), result)),
                        Err(own) if !valid.contains_key(&case.id) => faults.extend(own),
                        Err(_) => {}
                    }
                }
                unless_any(faults, ())
            };
            match self.crew.ask((desk, &bench), &INVESTIGATOR, prompt, check).await {
                Err(Setback::Failed(why)) => fault = desk.leash.secrets.redact(&why),
                asked => asked?,
            }
        }
        let valid = valid.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Outcome::Investigated { recommendations: valid.into_iter().collect(), fault })
    }

    pub(super) async fn answer(&self, desk: &Desk, case: Case, question: &str) -> Done<Outcome> {
        let (bench, prompt, mut quotables) =
            self.lay_out(desk, std::slice::from_ref(&case)).await?;
        let mut quotable = quotables.remove(0);
        quotable.add_words(question);
        let prompt = prompt
            .note("Someone has a question about this case. Your `reasoning` is the answer.")
            .data("the question", question);
        let check = |answer: Investigation| answer.for_case(&case, &quotable);
        let result = self.crew.ask((desk, &bench), &INVESTIGATOR, prompt, check).await?;
        Ok(Outcome::Said(result.reasoning))
    }

    /// Gives the investigator the cases and their files, and notes what it may quote for each.
    async fn lay_out(&self, desk: &Desk, cases: &[Case]) -> Done<(Bench, Prompt, Vec<Quotable>)> {
        let mut bench = Bench::new(desk, "investigate", &self.toolchains)?;
        let (mut uploads, mut quotables) = (Vec::new(), Vec::new());
        for case in cases {
            let mut quotable = case.quotable();
            for file in case.notes().flat_map(|(_, note)| &note.files) {
                if file.media == Media::Text {
                    quotable
                        .add_words(&String::from_utf8_lossy(&self.crew.read(file.stored).await?));
                }
                quotable.add_label(&file.name);
                // One document often explains many cases.
                let upload = Upload { name: unique_name(file), ..file.clone() };
                if !uploads.contains(&upload) {
                    uploads.push(upload);
                }
            }
            quotables.push(quotable);
        }
        let prompt = Prompt::default().records("thresholds", [&self.thresholds]);
        let prompt = prompt.records("cases", cases.iter().map(material));
        let prompt = self.crew.hand_over(&uploads, &mut bench, prompt).await?;
        Ok((bench, prompt, quotables))
    }
}

fn material(case: &Case) -> Value {
    let notes = case.notes().map(|(kind, note)| {
        json!({
            "kind": kind.to_lowercase(),
            "by": note.act.by.name,
            "text": note.text,
            "files": note.files.iter().map(unique_name).collect::<Vec<_>>(),
            "given_for_earlier_figures": case.predates_figures(note),
        })
    });
    json!({
        "id": case.id,
        "period": case.period,
        "phase": case.phase(),
        "rows": case.facts.rows.iter().map(row).collect::<Vec<_>>(),
        "row_count": case.facts.row_count,
        "findings": findings(&case.findings),
        "notes": notes.collect::<Vec<_>>(),
        "lacks_required_evidence": case.lacks_evidence(),
        "your_recommendation": case.recommendation,
    })
}

fn row(row: &CaseRow) -> Value {
    let Figures { actual, forecast, currency, .. } = &row.figures;
    json!({
        "entity": row.entity,
        "cost_centre": row.cost_centre,
        "account": row.account,
        "actual": actual,
        "forecast": forecast,
        "variance": row.figures.variance(),
        "variance_pct": row.figures.percent(),
        "currency": currency,
        "commentary": row.commentary,
        "other_columns": row.others,
    })
}

fn findings(findings: &[Finding]) -> Vec<String> {
    let named =
        |one: &Finding| format!("{} ({}): {}", one.control.code(), one.control.name(), one.why);
    findings.iter().map(named).collect()
}
