//! What the agents return, and the checks on it. Doc comments here are read by the model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::controls::{Finding, Thresholds};
use super::job::Overview;
use super::package::CaseRow;
use super::quoted::Quotable;
use crate::kernel::answer::{Checked, unless_any};
use crate::kernel::ids::MatterId;

const LONGEST_TEXT: usize = 1500;
const MOST_NEEDS: usize = 5;

#[derive(Deserialize, JsonSchema)]
pub struct Summary {
    /// Three to five short sentences for the entity's team.
    summary: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Investigation {
    /// One entry for each case that you were given.
    cases: Vec<Entry>,
}

#[derive(Deserialize, JsonSchema)]
struct Entry {
    /// The case's id, exactly as given.
    id: String,
    #[serde(flatten)]
    result: Recommendation,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Recommendation {
    pub recommendation: Advice,
    /// Why, in at most four short sentences.
    pub reasoning: String,
    /// With need_evidence, each thing that someone must supply. Otherwise empty.
    pub needs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    Approve,
    Reject,
    NeedEvidence,
}

impl Summary {
    pub fn checked(self, of: &Overview, thresholds: &Thresholds) -> Checked<String> {
        let (mut quotable, totals) = (Quotable::new(of.period, thresholds), &of.totals);
        quotable.add_label(&of.entity);
        quotable.add_counts(totals.rows.into_iter().chain([totals.rows.iter().sum()]));
        quotable.add_counts([
            of.case_count,
            totals.left_out,
            totals.duplicates,
            totals.other_periods,
        ]);
        totals.by_currency.iter().for_each(|(code, sum)| quotable.add_figures(&sum.figures(code)));
        of.cases.iter().for_each(|case| quotable.add_row(&case.id, &case.row, &case.findings));
        let faults = [quotable.faults(&self.summary), length_faults(&self.summary)].concat();
        unless_any(faults, self.summary)
    }
}

impl Investigation {
    /// The result for one case. `quotable` is that case's own.
    pub fn for_case(&self, case: &Case, quotable: &Quotable) -> Checked<Recommendation> {
        let mut own =
            self.cases.iter().filter(|one| one.id.trim().eq_ignore_ascii_case(&case.id.0));
        let (Some(Entry { result, .. }), None) = (own.next(), own.next()) else {
            return Err(vec![format!("{}: Give exactly one entry for it.", case.id)]);
        };
        let texts = || result.needs.iter().chain([&result.reasoning]);
        let mut faults: Vec<_> = texts().flat_map(|text| quotable.faults(text)).collect();
        faults.extend(texts().flat_map(|text| length_faults(text)));
        let fault = match result.recommendation {
            Advice::Approve if case.lacks_evidence() => {
                Some("It cannot be recommended for approval without evidence or a waiver.")
            }
            Advice::NeedEvidence if result.needs.is_empty() => Some("Say what is needed."),
            _ if result.needs.len() > MOST_NEEDS => Some("Ask for five things at most."),
            _ => None,
        };
        faults.extend(fault.map(String::from));
        let faults = faults.iter().map(|fault| format!("{}: {fault}", case.id));
        unless_any(faults.collect(), result.clone())
    }
}

impl Case {
    /// Its own figures, and those in what people have said about it.
    pub fn quotable(&self) -> Quotable {
        let mut quotable = Quotable::new(self.period, &self.thresholds);
        quotable.add_counts([self.facts.row_count]);
        quotable.add_label(&self.facts.record);
        self.facts.rows.iter().for_each(|row| quotable.add_row(&self.id, row, &self.findings));
        for (_, note) in self.notes() {
            quotable.add_words(&note.text);
            quotable.add_label(&note.text);
        }
        quotable
    }
}

impl Quotable {
    fn add_row(&mut self, id: &MatterId, row: &CaseRow, findings: &[Finding]) {
        self.add_figures(&row.figures);
        let causes = findings.iter().map(|finding| &finding.why);
        causes
            .chain(row.others.values())
            .chain([&row.commentary])
            .for_each(|text| self.add_words(text));
        for label in [&id.0, &row.entity, &row.cost_centre, &row.account] {
            self.add_label(label);
        }
    }
}

fn length_faults(text: &str) -> Vec<String> {
    match text.trim().chars().count() {
        1..=LONGEST_TEXT => Vec::new(),
        _ => vec![format!("Each text needs 1 to {LONGEST_TEXT} characters.")],
    }
}
