//! A court owner's terms, as typed or as an agent wrote them.

use std::collections::BTreeSet;

use pactroom::kernel::grammar::is_space;
use pactroom::kernel::text::is_invisible;
use pactroom::rooms::court::assets::Assets;
use pactroom::rooms::court::term::{self, MOST_PANELS, MOST_SECONDS, OwnTerms, Term};

use super::Target;

const WORDS: &str = "panels |seconds |require |forbid |asset |image |text |closing |credit |prefer |\
    none|“|”|„|«|»|‘|’|\"|'|`|; |: |- |• |2. |.png|\u{A0}|\u{200B}|\u{202E}|\u{AD}|İ|ß|4294967296";
const SEEDS: [&str; 6] = [
    include_str!("../../../examples/signal/lead.txt"),
    include_str!("../../../examples/signal/creator.txt"),
    "1. 4 panels, 30 seconds\n- Forbid image “My Face.JPG”\nNone.",
    "Credit: Visuals: Sam; closing 'It's late' prefer warm forbid text free",
    "require text \"free beer\"\nforbid text «FREE»",
    "Credit me as Sam\npanels four",
];

pub fn target() -> Target {
    let check = |input: &[u8]| terms(&String::from_utf8_lossy(input));
    Target { seeds: SEEDS.map(Vec::from).into(), words: WORDS, check: Box::new(check) }
}

fn terms(text: &str) {
    let reading = term::read(text);
    let from_a_phone = text.replace(' ', " \u{A0}").replace('\n', "\r\n");
    assert_eq!(term::read(&from_a_phone), reading, "spacing changed the meaning");
    let Ok(reading) = reading else { return };

    let by_line = text.lines().flat_map(|line| term::read(line).unwrap().terms);
    assert_eq!(by_line.collect::<Vec<_>>(), reading.terms, "one line changed another");
    for term in &reading.terms {
        was_typed(term, text);
        // Advocates cite a term by the line that they are shown.
        assert_eq!(Term::all_in(&term.to_string()), Ok(vec![term.clone()]));
    }
    if let Ok(own) = OwnTerms::new(reading.terms.clone(), &BTreeSet::new(), &Assets::new()) {
        assert!(reading.terms.iter().all(|term| own.lines.contains(term)));
        assert!(own.lines.iter().filter(|term| matches!(term, Term::Panels(_))).count() <= 1);
    }
}

fn was_typed(term: &Term, text: &str) {
    let has_number = |count: &u32| {
        text.split(|one: char| !one.is_ascii_digit()).any(|digits| digits.parse() == Ok(*count))
    };
    match term {
        Term::Panels(count) => assert!((1..=MOST_PANELS).contains(count) && has_number(count)),
        Term::Seconds(count) => assert!((1..=MOST_SECONDS).contains(count) && has_number(count)),
        Term::RequireAsset(name) | Term::ForbidAsset(name) => {
            assert!(name.split('-').all(|word| word.starts_with(char::is_alphanumeric)));
        }
        Term::RequireText(words)
        | Term::ForbidText(words)
        | Term::Closing(words)
        | Term::Credit(words)
        | Term::Prefer(words) => {
            assert!(!words.is_empty() && !words.contains(is_invisible));
            assert!(text.replace(is_space, "").contains(&words.replace(' ', "")));
        }
    }
}
