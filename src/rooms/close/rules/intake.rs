//! From a file to cases: what it would change, and changing it.

use std::collections::{BTreeMap, BTreeSet};

use super::read::LATEST;
use crate::kernel::digest::Digest;
use crate::kernel::ids::{MatterId, Revision};
use crate::kernel::input::Request;
use crate::kernel::kind::Kind;
use crate::kernel::letter::Letter;
use crate::kernel::offer::Terms;
use crate::kernel::record::Fact;
use crate::kernel::text::listed;
use crate::kernel::turn::Ruling;
use crate::rooms::close::case::{Case, Dossier, Phase, Source};
use crate::rooms::close::command::case_id;
use crate::rooms::close::job::{Errand, Overview};
use crate::rooms::close::package::{Effects, Known, Package, Record, Register, Submission};
use crate::rooms::close::period::Period;
use crate::rooms::close::wording::{packages, refusals};
use crate::rooms::close::{Close, Turn};

/// A file that touches more cases posts no card for each.
const MOST_CARDS: usize = 10;
const MOST_SUMMARIES: usize = 12;
const GENERATED: &str = "CASE-";

impl Close {
    pub(super) fn check(&self, turn: &mut Turn, from: &Request, period: Period) -> Ruling {
        self.require_member(from, "check a file")?;
        let [file] = &from.uploads[..] else { return Err(refusals::one_file(period).into()) };
        let name = format!("P{}", turn.next_number('P')?);
        let (file, act, channel) = (file.clone(), from.act.clone(), from.channel);
        let submission = Submission { name, period, file, act, channel };
        turn.reply(packages::checking(&submission));
        turn.errand(Errand::Read { submission, previewed: None });
        Ok(())
    }

    pub(super) fn apply(&self, turn: &mut Turn, from: &Request, name: &str) -> Ruling {
        self.require_member(from, "apply a file")?;
        let waiting: Option<(Submission, Digest)> = turn.paper(&preview_key(name))?;
        let (submission, previewed) = waiting.ok_or_else(|| refusals::no_preview(name))?;
        turn.discard(preview_key(name));
        let submission = Submission { act: from.act.clone(), channel: from.channel, ..submission };
        turn.reply(packages::applying(&submission));
        turn.errand(Errand::Read { submission, previewed: Some(previewed) });
        Ok(())
    }

    pub(super) fn register(&self, turn: &Turn, period: Period) -> Ruling<Register> {
        Ok(turn.paper(&register_key(period))?.unwrap_or_default())
    }

    pub(super) fn take_package(
        &self,
        turn: &mut Turn,
        (submission, previewed): (&Submission, Option<Digest>),
        package: &Package,
    ) -> Ruling {
        let mut register = self.register(turn, submission.period)?;
        let effects = self.effects(turn, &register, package)?;
        // A preview holds until another file is applied, or the controls change.
        let standing = Digest::of(&(register.packages.len(), &self.thresholds));
        if !register.packages.is_empty() && previewed != Some(standing) {
            turn.file(preview_key(&submission.name), &(submission, standing));
            let card = packages::preview(submission, package, &effects, previewed.is_some());
            turn.post(Letter::new(submission.channel, card));
            return Ok(());
        }
        let mut cases = self.open_cases(turn, submission, &effects.new, &mut register)?;
        for (case, record) in effects.changed.iter().chain(&effects.mended) {
            cases.push(self.updated(turn, submission, case.clone(), record));
            if let Some(known) = register.cases.iter_mut().find(|known| known.id == case.id) {
                *known = Known::of(&case.id, record);
            }
        }
        let has_cards = cases.len() <= MOST_CARDS;
        cases.iter_mut().for_each(|case| case.has_card = has_cards);
        let unsummarised = self.summarise(turn, submission, package, &cases, &register);
        let card = packages::applied(submission, package, &effects, (has_cards, unsummarised));
        for channel in BTreeSet::from([self.team, submission.channel]) {
            turn.post(Letter::new(channel, card.clone()));
        }
        for (moved, is_absent) in [(&effects.absent, true), (&effects.back, false)] {
            for case in moved {
                let has = if is_absent { "does not have its row" } else { "has its row again" };
                let story = format!("{} {has}.", submission.file.name);
                turn.record(&case.id, Fact::new("package", story).by(&submission.act));
                cases.push(Case { is_absent, ..case.clone() });
            }
        }
        register.packages.push((submission.clone(), package.totals.clone()));
        turn.file(register_key(submission.period), &register);
        let latest = turn.paper(LATEST)?.max(Some(submission.period));
        turn.file(LATEST, &latest);
        self.settle(turn, cases)
    }

    fn effects<'p>(
        &self,
        turn: &Turn,
        register: &Register,
        package: &'p Package,
    ) -> Ruling<Effects<'p>> {
        turn.load(register.cases.iter().map(|known| &known.id))?;
        let mut unclaimed: BTreeMap<_, _> =
            package.records.iter().map(|one| (&one.key, one)).collect();
        let mut effects = Effects::default();
        for known in &register.cases {
            let record = unclaimed.get(&known.key).copied().filter(|record| known.is_of(record));
            if record.is_some() {
                unclaimed.remove(&known.key);
            }
            let Some(case) = turn.matter_if_sound(&known.id)? else { continue };
            let Some(record) = record else {
                // A file says nothing about the entities that it does not cover.
                let is_covered =
                    known.entity.is_empty() || package.entities.contains_key(&known.entity);
                if is_covered && case.phase().is_undecided() && !case.is_absent {
                    effects.absent.push(case);
                }
                continue;
            };
            let fails = record.status.opens_a_case();
            let is_same = case.facts.fingerprint == record.facts.fingerprint;
            match (is_same && !(fails && case.is_clean()), fails) {
                (true, _) if case.is_absent => effects.back.push(case),
                (true, _) => effects.unchanged += 1,
                (false, true) => effects.changed.push((case, record)),
                (false, false) => effects.mended.push((case, record)),
            }
        }
        let is_new = |one: &&Record| one.status.opens_a_case() && unclaimed.contains_key(&one.key);
        effects.new = package.records.iter().filter(is_new).collect();
        Ok(effects)
    }

    fn open_cases(
        &self,
        turn: &mut Turn,
        submission: &Submission,
        records: &[&Record],
        register: &mut Register,
    ) -> Ruling<Vec<Case>> {
        let (period, settings) = (submission.period, self.settings());
        let names = |record: &Record| {
            let names = [record.key.clone(), format!("{}-{period}", record.key)];
            let names = names.into_iter().filter_map(|name| case_id(&name).ok());
            names.filter(|id| !id.0.starts_with(GENERATED)).collect::<Vec<_>>()
        };
        let names: Vec<_> = records.iter().map(|record| names(record)).collect();
        turn.load(names.iter().flatten())?;
        let (mut cases, mut taken) = (Vec::new(), BTreeSet::new());
        for (record, names) in records.iter().zip(names) {
            let is_free =
                |id: &MatterId| matches!(turn.matter(id), Ok(None)) && !taken.contains(id);
            let id = match names.into_iter().find(is_free) {
                Some(id) => id,
                None => MatterId(format!("{GENERATED}{}", turn.next_number('C')?)),
            };
            taken.insert(id.clone());
            register.cases.push(Known::of(&id, record));
            let content = Dossier::new(
                period,
                record.facts.clone(),
                source(submission, record),
                &self.thresholds,
            );
            let controls = listed(content.controls().iter().map(|control| control.code()));
            let (name, file) = (&submission.act.by.name, &submission.file.name);
            let story = format!("{name} sent {file}, and {controls} opened the case.");
            turn.record(&id, Fact::new("package", story).by(&submission.act));
            let (room, seats) = (self.name.clone(), self.reviewers.names());
            let terms = Terms { room, matter: id, revision: Revision::FIRST, seats, content };
            cases.push(Case::new(&terms, settings, turn.restores));
        }
        Ok(cases)
    }

    fn updated(
        &self,
        turn: &mut Turn,
        submission: &Submission,
        mut case: Case,
        record: &Record,
    ) -> Case {
        let reopens = if case.phase() == Phase::Closed { " That reopened the case." } else { "" };
        self.note_restores(turn, &mut case);
        (case.is_absent, case.settings) = (false, self.settings());
        case.revise(&self.thresholds, |dossier| {
            (dossier.facts, dossier.source) = (record.facts.clone(), source(submission, record));
            // It was given for other figures.
            dossier.waiver = None;
        });
        let (name, file) = (&submission.act.by.name, &submission.file.name);
        let (did, revision) =
            (if case.is_clean() { "mended" } else { "changed" }, case.offer.revision());
        let story =
            format!("{name} applied {file}, which {did} the row and made {revision}.{reopens}");
        turn.record(&case.id, Fact::new("package", story).by(&submission.act));
        case
    }

    /// Orders a summary for each entity of a first file, and for each whose cases a later one
    /// touches. Gives how many entities go without.
    fn summarise(
        &self,
        turn: &mut Turn,
        submission: &Submission,
        package: &Package,
        touched: &[Case],
        register: &Register,
    ) -> usize {
        let mut by_entity = BTreeMap::<String, Vec<&Case>>::new();
        for case in touched.iter().filter(|case| !case.is_clean()) {
            by_entity.entry(case.entity().to_uppercase()).or_default().push(case);
        }
        let is_due = |name: &String| register.packages.is_empty() || by_entity.contains_key(name);
        let entities = package.entities.iter().filter(|(name, _)| !name.is_empty() && is_due(name));
        let cases_of = |name: &String| by_entity.get(name).map_or(&[][..], Vec::as_slice);
        let mut entities: Vec<_> = entities.collect();
        entities.sort_by_key(|(name, _)| std::cmp::Reverse(cases_of(name).len()));
        for (name, totals) in entities.iter().take(MOST_SUMMARIES) {
            turn.errand(Errand::Summarise(Overview::of(
                submission.period,
                name,
                totals,
                cases_of(name),
            )));
        }
        entities.len().saturating_sub(MOST_SUMMARIES)
    }
}

fn source(submission: &Submission, record: &Record) -> Source {
    Source { file: submission.file.clone(), lines: record.lines.clone() }
}

fn register_key(period: Period) -> String {
    format!("periods/{period}")
}

fn preview_key(name: &str) -> String {
    format!("previews/{name}")
}
