//! Finds the test that a builder means: lenient about form, strict about uniqueness.

use std::collections::{BTreeMap, HashMap};

use super::Run;

const EXTENSIONS: &[&str] = &["py", "rs", "js", "cjs", "mjs", "ts", "cts", "mts"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cited<'run> {
    /// One test: its id or, if it is parametrised and no case is named, that of every case.
    One(Vec<&'run str>),
    None,
    Several(Vec<&'run str>),
}

/// A run's tests, indexed so that a search does not read them all.
pub struct Catalogue<'run> {
    run: &'run Run,
    /// In order of name.
    tests: Vec<Test<'run>>,
    by_part: HashMap<&'run str, Vec<usize>>,
}

struct Test<'run> {
    /// The id, without any `[case]`.
    name: &'run str,
    parts: Vec<&'run str>,
    ids: Vec<&'run str>,
}

/// How a citation can fit an id, closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    End,
    Scattered,
}

impl<'run> Catalogue<'run> {
    pub fn of(run: &'run Run) -> Self {
        let mut cases = BTreeMap::<_, Vec<_>>::new();
        for id in run.tests.keys() {
            cases.entry(split_case(id).0).or_default().push(id.as_str());
        }
        let tests: Vec<_> =
            cases.into_iter().map(|(name, ids)| Test { name, parts: parts(name), ids }).collect();
        let mut by_part = HashMap::<_, Vec<_>>::new();
        for (place, test) in tests.iter().enumerate() {
            for part in &test.parts {
                let places = by_part.entry(*part).or_default();
                places.extend((places.last() != Some(&place)).then_some(place));
            }
        }
        Self { run, tests, by_part }
    }

    /// The closest kind of match decides: the id itself, the same parts, the last parts, or the
    /// test's name with some of the parts before it.
    pub fn find(&self, cited: &str) -> Cited<'run> {
        self.search(cited, Fit::Scattered)
    }

    /// The id of a test that an earlier run reported as `id`, perhaps under another profile.
    pub fn same_as(&self, id: &str) -> Option<&'run str> {
        match self.search(id, Fit::Whole) {
            Cited::One(ids) => ids.first().copied(),
            _ => None,
        }
    }

    fn search(&self, cited: &str, loosest: Fit) -> Cited<'run> {
        let reported = |id: &str| self.run.tests.get_key_value(id).map(|(id, _)| vec![id.as_str()]);
        let named = self.tests.binary_search_by_key(&cited, |test| test.name).ok();
        if let Some(ids) =
            named.map(|place| self.tests[place].ids.clone()).or_else(|| reported(cited))
        {
            return Cited::One(ids);
        }
        let (name, case) = split_case(cited.trim().trim_matches('`'));
        let wanted = parts(name);
        let holders =
            wanted.iter().map(|part| self.by_part.get(part).map_or(&[][..], Vec::as_slice));
        let fewest = holders.min_by_key(|places| places.len()).unwrap_or_default();
        let matches = fewest.iter().map(|place| &self.tests[*place]).filter_map(|test| {
            let fit = fit(&wanted, &test.parts).filter(|fit| *fit <= loosest)?;
            let ids = match case {
                "" => test.ids.clone(),
                _ => reported(&format!("{}{case}", test.name))?,
            };
            Some((fit, test.name, ids))
        });
        let mut matches: Vec<_> = matches.collect();
        let closest = matches.iter().map(|(fit, ..)| *fit).min();
        matches.retain(|(fit, ..)| Some(*fit) == closest);
        match matches.len() {
            0 => Cited::None,
            1 => Cited::One(matches.remove(0).2),
            _ => Cited::Several(matches.into_iter().map(|(_, name, _)| name).collect()),
        }
    }
}

fn fit(wanted: &[&str], id: &[&str]) -> Option<Fit> {
    let mut rest = id.iter();
    if id == wanted {
        Some(Fit::Whole)
    } else if id.ends_with(wanted) {
        Some(Fit::End)
    } else {
        let in_order = wanted.iter().all(|part| rest.any(|other| other == part));
        (in_order && id.last() == wanted.last()).then_some(Fit::Scattered)
    }
}

/// `test_total[2-3]` is the case `[2-3]` of `test_total`.
fn split_case(id: &str) -> (&str, &str) {
    let ends_name = |last: char| !last.is_whitespace() && last != '/';
    let mut starts = id.match_indices('[').map(|(start, _)| start);
    let start = starts.find(|start| id.ends_with(']') && id[..*start].ends_with(ends_name));
    id.split_at(start.unwrap_or(id.len()))
}

fn parts(id: &str) -> Vec<&str> {
    let all = id.split([':', '.', '/', '>', '›']).map(str::trim).filter(|part| !part.is_empty());
    let mut parts: Vec<_> = all.collect();
    let name = parts.pop();
    parts.retain(|part| !EXTENSIONS.contains(part));
    parts.extend(name);
    parts
}
