//! Reads terms as people type them on phones. A line that is not wholly terms is prose.

use super::{Fault, LONGEST_TERM, MOST_PANELS, MOST_SECONDS, Term};
use crate::kernel::grammar::is_space;
use crate::kernel::text::{excerpt, is_invisible};
use crate::rooms::court::assets::asset_name;

const KEYWORDS: [&str; 7] =
    ["panels", "seconds", "require", "forbid", "closing", "credit", "prefer"];
const QUOTES: [&[char]; 2] = [&['"', '“', '”', '„', '«', '»'], &['\'', '‘', '’']];
/// What may stand between terms. A slash command's text has no line breaks.
const BETWEEN: [char; 4] = [' ', ';', ',', '.'];
const AROUND: [char; 2] = ['`', ' '];
const QUOTED_IN_A_FAULT: usize = 60;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub terms: Vec<Term>,
    /// Whether any line is left for the drafter.
    pub has_prose: bool,
}

/// A term or another value, and what follows it on the line.
type Taken<'a, T> = Option<(T, &'a str)>;

pub fn read(text: &str) -> Result<Reading, Fault> {
    let mut reading = Reading::default();
    for line in text.lines() {
        let line = line.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>();
        let line = line.join(" ");
        if line.contains(is_invisible) {
            return Err(Fault::Invisible);
        }
        let line = without_list_mark(&line).trim_matches(AROUND);
        if line.trim_end_matches('.').eq_ignore_ascii_case("none") {
            continue;
        }
        match terms_on(line) {
            Some(terms) => {
                terms.iter().try_for_each(within_limits)?;
                terms.iter().try_for_each(reads_back)?;
                reading.terms.extend(terms);
            }
            None => {
                slip_in(line).map_or(Ok(()), Err)?;
                reading.has_prose = true;
            }
        }
    }
    Ok(reading)
}

impl Term {
    /// Reads what an agent wrote, which may not be prose.
    pub fn all_in(line: &str) -> Result<Vec<Self>, Fault> {
        match read(line)? {
            Reading { terms, has_prose: false } => Ok(terms),
            _ => Err(Fault::Prose(excerpt(line, QUOTED_IN_A_FAULT))),
        }
    }
}

fn without_list_mark(line: &str) -> &str {
    let is_mark = |word: &str| {
        let is_numbered = word.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u8>().is_ok());
        is_numbered || ["-", "*", "•", "–", "—"].contains(&word)
    };
    line.split_once(' ').filter(|(first, _)| is_mark(first)).map_or(line, |(_, rest)| rest)
}

fn terms_on(mut line: &str) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    while !line.is_empty() {
        let (term, rest) = first_term(line)?;
        terms.push(term);
        line = rest.trim_start_matches(BETWEEN);
    }
    Some(terms)
}

fn first_term(line: &str) -> Taken<'_, Term> {
    if let Some((count, rest)) = number(line) {
        let (unit, rest) = word(rest);
        return Some((counting(&unit, count)?, rest));
    }
    let (verb, rest) = word(line);
    let (noun, after_noun) = word(rest);
    let name = |name: String| asset_name(&name);
    let (make, (words, rest)): (&dyn Fn(String) -> Term, _) = match (&*verb, &*noun) {
        ("require", "asset" | "image") => (&|it| Term::RequireAsset(name(it)), value(after_noun)?),
        ("forbid", "asset" | "image") => (&|it| Term::ForbidAsset(name(it)), value(after_noun)?),
        ("require", "text") => (&Term::RequireText, value(after_noun)?),
        ("forbid", "text") => (&Term::ForbidText, value(after_noun)?),
        // "Credit me as Sam" is prose, so these two take no bare word.
        ("closing", _) => (&Term::Closing, marked(rest)?),
        ("credit", _) => (&Term::Credit, marked(rest)?),
        ("prefer", _) if rest.starts_with([' ', ':']) => (&Term::Prefer, wish(rest)),
        _ => {
            let (count, rest) = number(rest.trim_start_matches([' ', ':', '=']))?;
            return Some((counting(&verb, count)?, rest));
        }
    };
    Some((make(words.trim().into()), rest))
}

fn counting(unit: &str, count: u32) -> Option<Term> {
    match unit {
        "panels" | "panel" => Some(Term::Panels(count)),
        "seconds" | "second" => Some(Term::Seconds(count)),
        _ => None,
    }
}

/// The leading letters, in lower case.
fn word(text: &str) -> (String, &str) {
    let text = text.trim_start();
    let (word, rest) =
        text.split_at(text.find(|it: char| !it.is_alphabetic()).unwrap_or(text.len()));
    (word.to_lowercase(), rest)
}

fn number(text: &str) -> Taken<'_, u32> {
    let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    (!digits.is_empty()).then(|| (digits.parse().unwrap_or(u32::MAX), rest))
}

/// Marked words, or else one bare word.
fn value(text: &str) -> Taken<'_, &str> {
    marked(text).or_else(|| {
        let text = text.trim_start();
        let (bare, rest) = text.split_at(text.find([' ', ';', ',']).unwrap_or(text.len()));
        quotes_opening(bare).is_none().then_some((bare.trim_end_matches('.'), rest))
    })
}

/// Words between quotes, or after a colon. A quote mark inside them is one of the words.
fn marked(text: &str) -> Taken<'_, &str> {
    let words = text.trim_start_matches([' ', ':']);
    let Some(quotes) = quotes_opening(words) else {
        return text.trim_start().starts_with(':').then(|| to_next_term(words));
    };
    let inside = words.strip_prefix(quotes)?;
    let mut ends = inside.match_indices(quotes).map(|(at, mark)| (at, &inside[at + mark.len()..]));
    ends.find(|(_, rest)| is_a_break(rest)).map(|(at, rest)| (&inside[..at], rest))
}

fn quotes_opening(text: &str) -> Option<&'static [char]> {
    QUOTES.into_iter().find(|quotes| text.starts_with(*quotes))
}

fn to_next_term(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches([' ', ':']);
    let end = text.match_indices(';').map(|(at, _)| at).find(|at| is_a_break(&text[*at..]));
    text.split_at(end.unwrap_or(text.len()))
}

/// Lines that are pasted into a slash command run together, and a wish must not swallow a term
/// that the clerk would enforce.
fn wish(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches([' ', ':']);
    let is_term = |rest: &str| {
        let verb = word(rest).0;
        verb != "prefer" && KEYWORDS.contains(&&*verb) && first_term(rest.trim_start()).is_some()
    };
    let words = to_next_term(text).0;
    let end = words.match_indices(' ').map(|(at, _)| at).find(|at| is_term(&words[*at..]));
    text.split_at(end.unwrap_or(words.len()))
}

fn is_a_break(rest: &str) -> bool {
    let rest = rest.trim_start_matches(BETWEEN);
    rest.is_empty() || KEYWORDS.contains(&&*word(number(rest).map_or(rest, |(_, unit)| unit)).0)
}

fn within_limits(term: &Term) -> Result<(), Fault> {
    use Term::*;
    let line = || excerpt(&term.to_string(), QUOTED_IN_A_FAULT);
    match term {
        Panels(1..=MOST_PANELS) | Seconds(1..=MOST_SECONDS) => Ok(()),
        Panels(_) => Err(Fault::Number("panels".into(), MOST_PANELS)),
        Seconds(_) => Err(Fault::Number("seconds".into(), MOST_SECONDS)),
        RequireAsset(words) | ForbidAsset(words) | RequireText(words) | ForbidText(words)
        | Closing(words) | Credit(words) | Prefer(words) => match words.chars().count() {
            0 => Err(Fault::Words(line())),
            1..=LONGEST_TERM => Ok(()),
            _ => Err(Fault::TooLong(line())),
        },
    }
}

/// A term is shown, signed and cited as its line, so that line must mean nothing else.
fn reads_back(term: &Term) -> Result<(), Fault> {
    let line = term.to_string();
    match terms_on(line.trim_matches(AROUND)).as_deref() {
        Some([same]) if same == term => Ok(()),
        _ => Err(Fault::Ambiguous(excerpt(&line, QUOTED_IN_A_FAULT))),
    }
}

/// What was plainly meant as a term is answered at once, and not left to a model's guess.
fn slip_in(line: &str) -> Option<Fault> {
    let (verb, rest) = word(line);
    let is_short = !rest.trim().contains(' ');
    let is_unclosed = line.matches(QUOTES[0]).count() % 2 == 1;
    match &*verb {
        "panels" if is_short => Some(Fault::Number(verb, MOST_PANELS)),
        "seconds" if is_short => Some(Fault::Number(verb, MOST_SECONDS)),
        _ if KEYWORDS.contains(&&*verb) && (is_unclosed || rest.is_empty()) => {
            Some(Fault::Words(excerpt(line, QUOTED_IN_A_FAULT)))
        }
        _ => None,
    }
}
