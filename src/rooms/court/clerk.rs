//! The clerk holds a board against every owner's terms. It is plain code, and has no opinions.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::assets::{Assets, is_same_picture};
use super::board::Board;
use super::term::{OwnTerms, Term};
use crate::kernel::ids::Seat;
use crate::kernel::text::{counted, some_of};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub owner: Seat,
    pub term: String,
    pub met: bool,
    /// What the clerk found, such as "in panel 2".
    pub found: String,
}

/// Everyone's terms.
pub struct Clerk<'a>(pub BTreeMap<&'a Seat, &'a OwnTerms>);

impl Clerk<'_> {
    /// The images that a board may name.
    pub fn assets(&self) -> Assets {
        self.0.values().flat_map(|terms| terms.assets.clone()).collect()
    }

    pub fn check(&self, board: &Board) -> Vec<Check> {
        let assets = self.assets();
        let terms =
            self.0.iter().flat_map(|(seat, own)| own.lines.iter().map(move |it| (seat, it)));
        let checks = terms.filter_map(|(&owner, term)| {
            let (met, found) = examine(term, board, &assets)?;
            Some(Check { owner: owner.clone(), term: term.to_string(), met, found })
        });
        checks.collect()
    }

    /// Whether the board meets every term, and shows only images that an owner's terms cover.
    pub fn passes(&self, board: &Board) -> bool {
        board.shown(self.assets()).len() == board.asset_names().len()
            && self.check(board).iter().all(|check| check.met)
    }
}

fn examine(term: &Term, board: &Board, assets: &Assets) -> Option<(bool, String)> {
    let located = |places: Vec<String>, is_wanted: bool| match places.is_empty() {
        true => (!is_wanted, "nowhere on the board".into()),
        false => (is_wanted, format!("in {}", some_of(places, 4))),
    };
    let exact = |is_so: bool| (is_so, if is_so { "word for word" } else { "not there" }.into());
    Some(match term {
        Term::Panels(count) => {
            (board.panels.len() == *count as usize, counted(board.panels.len(), "panel"))
        }
        Term::Seconds(count) => {
            (board.seconds() == u64::from(*count), counted(board.seconds() as usize, "second"))
        }
        Term::RequireAsset(name) => located(showing(board, assets, name), true),
        Term::ForbidAsset(name) => located(showing(board, assets, name), false),
        Term::RequireText(words) => located(saying(board, words), true),
        Term::ForbidText(words) => located(saying(board, words), false),
        Term::Closing(line) => exact(board.closing == *line),
        Term::Credit(line) => exact(board.credits.contains(line)),
        Term::Prefer(_) => return None,
    })
}

fn showing(board: &Board, assets: &Assets, name: &str) -> Vec<String> {
    let places = (1..).zip(&board.panels).filter_map(|(number, panel)| {
        let shown = panel.assets.iter().find(|shown| is_same_picture(assets, shown, name))?;
        let alias = if shown == name { String::new() } else { format!(" (as {shown})") };
        Some(format!("panel {number}{alias}"))
    });
    places.collect()
}

fn saying(board: &Board, words: &str) -> Vec<String> {
    let panels = (1..).zip(&board.panels);
    let panels =
        panels.map(|(at, panel)| (format!("panel {at}"), vec![&panel.visual, &panel.caption]));
    let places = [("the title".into(), vec![&board.title])].into_iter().chain(panels).chain([
        ("the closing".into(), vec![&board.closing]),
        ("the credits".into(), board.credits.iter().collect()),
    ]);
    let places = places.filter(|(_, texts)| texts.iter().any(|text| says(text, words)));
    places.map(|(place, _)| place).collect()
}

/// Whether `text` holds `phrase`, whatever the case and spacing. Spaces may be added or dropped
/// only in a match of whole words, or "of reeds" would say "free".
pub fn says(text: &str, phrase: &str) -> bool {
    let (text, phrase) = (folded(text), folded(phrase));
    if text.contains(&phrase) {
        return true;
    }
    let (mut squeezed, mut edges) = (String::new(), BTreeSet::from([0]));
    for character in text.chars().chain([' ']) {
        let before = squeezed.len();
        squeezed.extend((character != ' ').then_some(character));
        if !character.is_alphanumeric() {
            edges.extend([before, squeezed.len()]);
        }
    }
    let phrase = phrase.replace(' ', "");
    edges
        .iter()
        .any(|&at| squeezed[at..].starts_with(&phrase) && edges.contains(&(at + phrase.len())))
}

fn folded(text: &str) -> String {
    let shapes_nothing = |it| matches!(it, '\u{AD}' | '\u{200C}'..='\u{200F}' | '\u{FE0F}');
    let text = text.replace(shapes_nothing, "").replace(['‘', '’'], "'").replace(['“', '”'], "\"");
    // By way of upper case, so that "ß" is "ss".
    let text: String = text.to_uppercase().chars().flat_map(char::to_lowercase).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rooms::court::board::Panel;

    #[test]
    fn a_phrase_is_found_whatever_its_case_and_spacing() {
        for text in
            ["EARLY\u{A0} Access!", "#earlyaccess", "e a r l y access", "ear\u{AD}ly access"]
        {
            assert!(says(text, "early access"), "{text}");
        }
        assert!(says("Don’t", "don't") && says("Freedom", "free") && says("STRASSE", "straße"));
        assert!(!says("a bed of reeds", "free") && !says("early, access", "early access"));
    }

    #[test]
    fn each_kind_of_term_can_be_met_and_missed() {
        let panel =
            Panel { seconds: 5, visual: "A kite".into(), caption: "Up".into(), assets: Vec::new() };
        let (title, closing, credits) = ("Wind".into(), "Bye.".into(), vec!["By Sam".into()]);
        let board = Board { title, panels: vec![panel; 2], closing, credits };
        let verdicts = |lines: &str| -> Vec<bool> {
            let terms = Term::all_in(lines).unwrap();
            terms.iter().map(|term| examine(term, &board, &Assets::new()).unwrap().0).collect()
        };
        let met = "panels 2; seconds 10; closing 'Bye.'; credit 'By Sam'; forbid text rain; \
            require text wind; require text kite; require text up; require text bye; require text sam";
        assert_eq!(verdicts(met), [true; 10]);
        let missed = "panels 3; seconds 5; closing 'bye.'; credit 'Sam'; forbid text KITE; \
            require text 'kite up'";
        assert_eq!(verdicts(missed), [false; 6]);
    }
}
