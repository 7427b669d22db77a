//! The audit page.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use askama::Template;

use crate::kernel::ids::RoomName;
use crate::kernel::text::listed;
use crate::rooms::close::amount::Amount;
use crate::rooms::close::case::{Case, Decided, Phase};
use crate::rooms::close::job::Audit;
use crate::rooms::close::wording::{amounts, case_card, lists};
use crate::work::pages::when;

const BARS: usize = 10;
/// With more cases than this, each starts folded.
const OPEN_CASES: usize = 5;

#[derive(Template)]
#[template(path = "close/report.html", config = "src/work/pages/askama.toml")]
pub struct Page<'a> {
    pub room: &'a RoomName,
    pub audit: &'a Audit,
    pub is_rehearsal: bool,
}

struct Bar<'a> {
    case: &'a Case,
    is_over: bool,
    /// As a percentage of the longest.
    length: String,
}

impl Page<'_> {
    fn standings(&self) -> BTreeMap<&'static str, usize> {
        let mut counts = BTreeMap::new();
        for (case, _) in &self.audit.cases {
            *counts.entry(standing(case).1).or_default() += 1;
        }
        counts
    }

    /// One for each currency, since amounts in two cannot share a scale.
    fn charts(&self) -> BTreeMap<&str, Vec<Bar<'_>>> {
        let mut cases: Vec<&Case> = self.audit.cases.iter().map(|(case, _)| case).collect();
        cases.retain(|case| case.facts.size() > Some(Amount::ZERO));
        cases.sort_by_key(|case| Reverse(case.facts.size()));
        let mut charts = BTreeMap::<&str, Vec<Bar>>::new();
        for case in cases {
            let figures = &case.facts.first().figures;
            let bars = charts.entry(&figures.currency).or_default();
            let longest = bars.first().map_or(case, |bar| bar.case).facts.size();
            let length = case.facts.size().zip(longest).and_then(|(own, all)| own.percent_of(all));
            if bars.len() < BARS {
                let is_over = figures.variance() > Some(Amount::ZERO);
                bars.push(Bar { case, is_over, length: length.unwrap_or_default().to_string() });
            }
        }
        charts
    }
}

/// A tag's class and words.
fn standing(case: &Case) -> (&'static str, &'static str) {
    match case.decision.as_ref().map(|decision| decision.verdict) {
        Some(Decided::Approved) => ("good", "approved"),
        Some(Decided::Rejected) => ("bad", "rejected"),
        None if case.is_clean() => ("good", "mended"),
        None if case.phase() == Phase::Closed => ("", "closed without its row"),
        None => ("warn", "undecided"),
    }
}
