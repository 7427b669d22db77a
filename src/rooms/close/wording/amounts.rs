//! Computed figures in words, for cards, the terminal and the audit page.

use crate::kernel::text::{beyond, counted, excerpt};
use crate::rooms::close::amount::Amount;
use crate::rooms::close::controls::{Figures, Status};
use crate::rooms::close::package::{CaseRow, Facts, Totals};

/// A file with a currency column gone wrong can have thousands.
const MOST_CURRENCIES: usize = 20;

/// "NLG-DE · Transport · Freight".
pub fn place(row: &CaseRow) -> String {
    let parts = [&row.entity, &row.cost_centre, &row.account].into_iter();
    let parts: Vec<_> =
        parts.filter(|part| !part.is_empty()).map(|part| excerpt(part, 40)).collect();
    if parts.is_empty() { "An unreadable row".into() } else { parts.join(" · ") }
}

/// For lists: "NLG-DE Freight, +13,200.00 EUR".
pub fn title(facts: &Facts) -> String {
    let row = facts.first();
    let name = excerpt(&format!("{} {}", row.entity, row.account), 40);
    match row.figures.variance() {
        Some(variance) => format!("{name}, {}", money(variance.signed(), &row.figures)),
        None if name.is_empty() => place(row),
        None => name,
    }
}

/// "+13,200.00 EUR (+13.89%)".
pub fn variance(row: &Figures) -> Option<String> {
    let share = row.percent().map_or("nothing forecast".into(), |share| share.signed() + "%");
    Some(format!("{} ({share})", money(row.variance()?.signed(), row)))
}

/// "Actual 108,200.00, forecast 95,000.00".
pub fn both(row: &Figures) -> String {
    let shown = |amount: Option<Amount>| amount.map_or("unknown".into(), Amount::grouped);
    format!("Actual {}, forecast {}", shown(row.actual), shown(row.forecast))
}

pub fn row_counts(totals: &Totals) -> String {
    let [pass, warnings, review, errors] =
        [Status::Pass, Status::Warning, Status::Review, Status::Error].map(|one| totals.with(one));
    let (all, errors) =
        (counted(pass + warnings + review + errors, "row"), counted(errors, "error"));
    format!(
        "{all}: {pass} passed, {}, {review} for review, {errors}.",
        counted(warnings, "warning")
    )
}

/// One line for each currency.
pub fn sums(totals: &Totals) -> impl Iterator<Item = String> {
    let lines = totals.by_currency.iter().take(MOST_CURRENCIES).map(|(currency, sum)| {
        let figures = sum.figures(currency);
        format!("{}: {}", both(&figures), variance(&figures).unwrap_or_default())
    });
    let more = beyond(totals.by_currency.len(), MOST_CURRENCIES);
    lines.chain(more.map(|more| format!("And {more} more currencies")))
}

/// What the sums leave out, and what they take in that they perhaps should not.
pub fn reservations(totals: &Totals) -> impl Iterator<Item = String> {
    let all = [
        (totals.left_out, "leave out", "without a currency or readable amounts"),
        (totals.duplicates, "include", "of duplicate records"),
        (totals.other_periods, "include", "of another period"),
    ];
    let some = all.into_iter().filter(|(rows, ..)| *rows > 0);
    some.map(|(rows, verb, which)| format!("The totals {verb} {} {which}.", counted(rows, "row")))
}

fn money(amount: String, row: &Figures) -> String {
    format!("{amount} {}", excerpt(&row.currency, 12)).trim_end().into()
}
