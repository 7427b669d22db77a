use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

fn terms() -> impl Strategy<Value = Term> {
    let words = || "[A-Zé語][a-z:!'’]{0,4}( [a-z🎉]{1,4}){0,3}\\.?";
    let name = || "[a-z]{1,6}(-[0-9]{1,3})?";
    prop_oneof![
        (1..=MOST_PANELS).prop_map(Term::Panels),
        (1..=MOST_SECONDS).prop_map(Term::Seconds),
        name().prop_map(Term::RequireAsset),
        name().prop_map(Term::ForbidAsset),
        words().prop_map(Term::RequireText),
        words().prop_map(Term::ForbidText),
        words().prop_map(Term::Closing),
        words().prop_map(Term::Credit),
        words().prop_map(Term::Prefer),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn terms_survive_what_phones_do_to_them(
        terms in prop::collection::vec(terms(), 1..6),
        mark in select(&["", "- ", "• ", "2. "][..]),
        space in select(&[" ", "  ", "\u{A0}", " \u{200B}"][..]),
        (open, close) in select(&[("\"", "\""), ("“", "”"), ("„", "“"), ("«", "»"), ("‘", "’")][..]),
        newline in select(&["\n", "\r\n", " \n\n"][..]),
        stops in any::<bool>(),
    ) {
        let typed = |term: &Term| {
            let line = term.to_string().replacen('"', open, 1);
            let line = line.strip_suffix('"').map_or(line.clone(), |start| format!("{start}{close}"));
            let stop = if stops && term.is_enforced() { "." } else { "" };
            format!("{mark}{}{}{stop}", line[..1].to_uppercase(), &line[1..]).replace(' ', space)
        };
        let text = terms.iter().map(typed).collect::<Vec<_>>().join(newline);
        prop_assert_eq!(Term::all_in(&text), Ok(terms));
    }

    #[test]
    fn terms_may_share_a_line(terms in prop::collection::vec(terms(), 1..6)) {
        let line = terms.iter().map(Term::to_string).collect::<Vec<_>>().join("; ");
        prop_assert_eq!(Term::all_in(&line), Ok(terms));
    }

    #[test]
    fn no_text_panics_and_what_is_shown_back_reads_the_same(
        text in "(panels|closing|prefer|forbid text|require asset|4)?[ :]{0,2}[\"“']?\\PC{0,12}[\"”']?",
    ) {
        for term in read(&text).unwrap_or_default().terms {
            prop_assert_eq!(Term::all_in(&term.to_string()), Ok(vec![term]));
        }
    }
}

#[test]
fn other_ways_of_writing_a_term_are_understood() {
    for (typed, meant) in [
        ("4 panels, 30 seconds", "panels 4|seconds 30"),
        ("Panels: 4 closing \"Bye\" credit \"Sam\"", "panels 4|closing \"Bye\"|credit \"Sam\""),
        ("Forbid image “My Face.JPG”", "forbid asset my-face"),
        ("Credit: Visuals: Sam", "credit \"Visuals: Sam\""),
        ("closing \"She said \"go\" twice\"", "closing \"She said \"go\" twice\""),
        ("prefer warm; not corporate", "prefer warm; not corporate"),
        ("```\nforbid text free\n```", "forbid text \"free\""),
        ("prefer warm forbid asset me panels 4", "prefer warm|forbid asset me|panels 4"),
        ("prefer about 30 seconds, closing softly", "prefer about 30 seconds, closing softly"),
        ("None.", ""),
    ] {
        let lines: Vec<_> = Term::all_in(typed).unwrap().iter().map(Term::to_string).collect();
        assert_eq!(lines.join("|"), meant);
    }
}

#[test]
fn a_sentence_that_starts_like_a_term_is_prose() {
    for line in ["Credit me as Sam", "require text to be large", "Preferably warm", "4 of us act"] {
        assert_eq!(read(line), Ok(Reading { terms: Vec::new(), has_prose: true }), "{line}");
    }
}

#[test]
fn a_slip_is_refused_and_not_guessed_at() {
    for line in ["panels 0", "panels 61", "panels four", "seconds 7.5", "seconds 99999999999"] {
        assert!(matches!(read(line), Err(Fault::Number(..))), "{line}");
    }
    for line in ["closing \"Bye", "forbid text \"\"", "require asset", "credit"] {
        assert!(matches!(read(line), Err(Fault::Words(_))), "{line}");
    }
    assert_eq!(read("credit \"Sam\u{202E}\""), Err(Fault::Invisible));
    assert!(matches!(read(&format!("prefer {}", "a".repeat(301))), Err(Fault::TooLong(_))));
}

#[test]
fn a_term_that_would_be_shown_back_as_other_terms_is_refused() {
    for line in ["closing: Bye\" panels 4 credit \"Sam", "credit 'A” closing'", "prefer `warm`;"]
    {
        assert!(matches!(read(line), Err(Fault::Ambiguous(_))), "{line}");
    }
}
