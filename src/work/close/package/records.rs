//! Gathers the rows that cases are made of, in a second pass.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::columns::{Column, Columns};
use super::{Checked, Judged, MOST_GROUPS, PackageError};
use crate::kernel::digest::Digest;
use crate::kernel::secrets::Secrets;
use crate::kernel::text::{excerpt, listed};
use crate::rooms::close::controls::Status;
use crate::rooms::close::package::{
    CaseRow, Facts, MOST_CASES, Package, ROWS_IN_A_CASE, Record, Totals,
};
use crate::tools::spreadsheet::Row;

/// A case shows this much of a further column; its fingerprint covers all of it.
const OTHER_CELL: usize = 200;
/// The rows that all cases keep, as [`measure_row`] counts them.
pub const MAX_STORED_SIZE: usize = 64 << 20;
/// All rows of all cases. Each row's digest covers its headings, so this can exceed the file's size.
pub const MAX_FINGERPRINTED_SIZE: usize = 256 << 20;
/// The approximate memory of one entry in `CaseRow::others`, besides its text.
const ENTRY_OVERHEAD: usize = 48;

#[derive(Default)]
struct Gathered {
    name: String,
    status: Option<Status>,
    entities: BTreeSet<String>,
    lines: Vec<usize>,
    rows: Vec<CaseRow>,
    digests: Vec<Digest>,
}

impl Checked<'_> {
    /// Keeps the records that fail a control, and those whose keys are `known`.
    pub fn into_package(
        mut self,
        known: Vec<String>,
        secrets: &Secrets,
    ) -> Result<Package, PackageError> {
        let key = |row: &Judged| secrets.redact(row.name).to_uppercase();
        let (mut wanted, caution) = (HashMap::<_, Gathered>::new(), self.caution());
        let failing = || self.rows().filter(|row| row.verdict.status().opens_a_case());
        for row in failing() {
            self.table.book.check_failure()?;
            wanted.entry(key(&row)).or_default();
            if wanted.len() > MOST_CASES {
                let first = failing().next().unwrap_or(row);
                let why = listed(self.thresholds.findings(&first.figures).take(1));
                return Err(PackageError::TooManyCases(first.line, why));
            }
        }
        wanted.extend(known.into_iter().map(|key| (key, Gathered::default())));

        let (mut totals, mut entities) = (Totals::default(), BTreeMap::<_, Totals>::new());
        let mut judged = self.findings.rows(self.thresholds);
        let (mut stored_size, mut fingerprinted_size) = (0, 0);
        self.table.each_row(|columns, cells| {
            let Some(row) = judged.next() else { return Ok(()) };
            let fits = columns.misfit(cells).is_none();
            let entity = if fits { columns.cell(cells, Column::Entity) } else { "" };
            let entity = secrets.redact(entity).to_uppercase();
            if let Some(gathered) = wanted.get_mut(&key(&row)) {
                let case_row = case_row(columns, cells, &row, secrets);
                fingerprinted_size += measure_row(&case_row);
                if gathered.entities.insert(entity.clone()) {
                    stored_size += entity.len();
                }
                stored_size += gathered.add(&row, case_row, secrets);
            }
            totals.add(&row.figures, row.verdict.status());
            entities.entry(entity).or_default().add(&row.figures, row.verdict.status());
            if entities.len().max(totals.by_currency.len()) > MOST_GROUPS {
                Err(PackageError::TooManyGroups)
            } else if stored_size > MAX_STORED_SIZE {
                Err(PackageError::StoredRowsTooLarge)
            } else if fingerprinted_size > MAX_FINGERPRINTED_SIZE {
                Err(PackageError::CaseRowsTooLarge)
            } else {
                Ok(())
            }
        })?;
        if entities.is_empty() {
            return Err(PackageError::NoRows);
        }
        let records = wanted.into_iter().filter_map(|(key, gathered)| gathered.into_record(key));
        let mut records: Vec<Record> = records.collect();
        records.sort_by_key(|record| record.lines[0]);
        Ok(Package { totals, entities, records, caution })
    }
}

fn case_row(columns: &Columns, cells: &Row, row: &Judged, secrets: &Secrets) -> CaseRow {
    let clean = |text: &str| secrets.redact(text);
    let fits = columns.misfit(cells).is_none();
    let cell = |column| if fits { clean(columns.cell(cells, column)) } else { String::new() };
    CaseRow {
        entity: cell(Column::Entity),
        cost_centre: cell(Column::CostCentre),
        account: cell(Column::Account),
        commentary: cell(Column::Commentary).replace("\r\n", "\n"),
        figures: row.figures.owned(clean),
        others: columns.others(cells).map(|(name, cell)| (clean(&name), clean(cell))).collect(),
    }
}

/// The approximate size of the row's text, in bytes.
fn measure_row(row: &CaseRow) -> usize {
    let CaseRow { entity, cost_centre, account, commentary, figures, others } = row;
    let fields = [entity, cost_centre, account, commentary].map(String::len);
    let others = others.iter().map(|(heading, cell)| heading.len() + cell.len() + ENTRY_OVERHEAD);
    fields.into_iter().chain(others).sum::<usize>() + figures.currency.len() + figures.mapping.len()
}

impl Gathered {
    /// Returns the size of what it keeps of `row`.
    fn add(&mut self, judged: &Judged, mut row: CaseRow, secrets: &Secrets) -> usize {
        self.status = self.status.max(Some(judged.verdict.status()));
        self.digests.push(Digest::of(&row));
        if self.rows.is_empty() {
            self.name = secrets.redact(judged.name);
        }
        if self.rows.len() >= ROWS_IN_A_CASE {
            return 0;
        }
        row.others.values_mut().for_each(|cell| *cell = excerpt(cell, OTHER_CELL));
        self.lines.push(judged.line);
        measure_row(self.rows.push_mut(row))
    }

    /// `None` for a known record that the file does not have.
    fn into_record(mut self, key: String) -> Option<Record> {
        self.digests.sort_unstable();
        let (row_count, fingerprint) = (self.digests.len(), Digest::of(&self.digests));
        let facts = Facts { record: self.name, rows: self.rows, row_count, fingerprint };
        Some(Record {
            key,
            entities: self.entities,
            status: self.status?,
            lines: self.lines,
            facts,
        })
    }
}
