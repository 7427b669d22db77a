//! Properties of the splitter, held against a strict reader of Discord's markdown.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{LIMIT, MOST_PARTS, length, parts};
use crate::kernel::card::{Block, Button, Card, Content, File, Tone};
use crate::kernel::ids::UserId;
use crate::kernel::text::{Span, Text};
use crate::text;

#[rustfmt::skip]
const BITS: &[&str] = &[
    "word", " ", "\n", "\n\n", "語", "🎉", "👩‍👩‍👧", "e\u{301}", "```", "`", "**", "*", "_", "~~", "||",
    "\\", "# ", "-# ", "- ", "> ", "1. ", "[a](b)", "<@1>", "<@&2>", "<#3>", "@everyone", "@here",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Plain,
    Strong,
    Code,
}

/// Each character that a reader sees, and how.
#[derive(Debug, Default, PartialEq)]
struct Seen(Vec<(Style, char)>);

impl Seen {
    fn add(&mut self, style: Style, words: &str) {
        let shown = words.chars().filter(|one| !one.is_whitespace() && *one != '\u{200B}');
        self.0.extend(shown.map(|one| (style, if one == 'ˋ' { '`' } else { one })));
    }

    fn intended(card: &Card) -> Self {
        let mut seen = Self::default();
        for block in &card.blocks {
            match block {
                Block::Title(text) | Block::Line(text) | Block::Item(text) | Block::Small(text) => {
                    text.0.iter().for_each(|span| match span {
                        Span::Strong(words) => seen.add(Style::Strong, words),
                        Span::Code(words) => seen.add(Style::Code, words),
                        plain => seen.add(Style::Plain, &text![plain.clone()].to_string()),
                    });
                }
                Block::Quote(words) => seen.add(Style::Plain, words),
                Block::Listing { text, .. } => seen.add(Style::Code, text),
                Block::Gap => {}
            }
        }
        seen
    }

    fn read_message(&mut self, message: &str) {
        let mut is_fenced = false;
        for line in message.lines() {
            if line == "```" {
                is_fenced = !is_fenced;
            } else if is_fenced {
                assert!(!line.contains("```"), "a fence ends early: {line}");
                self.add(Style::Code, line);
            } else {
                let marks = ["### ", "-# ", "- ", "> "];
                self.read_line(
                    marks.iter().find_map(|mark| line.strip_prefix(mark)).unwrap_or(line),
                );
            }
        }
        assert!(!is_fenced, "a fence stays open");
    }

    fn read_line(&mut self, mut line: &str) {
        let is_numbered = line.split_once(". ").is_some_and(|(n, _)| n.parse::<u8>().is_ok());
        assert!(!line.starts_with(['#', '-', '>']) && !is_numbered, "a new block: {line}");
        let mut style = Style::Plain;
        while let Some(first) = line.chars().next() {
            let calls = ["@everyone", "@here", "\\<@1", "\\<@&"];
            assert!(!calls.iter().any(|call| line.starts_with(call)), "a mention: {line}");
            assert!(!line.starts_with("****"), "marks run together");
            let (shown, rest) = line.split_at(first.len_utf8());
            line = match first {
                '\\' => {
                    self.add(style, &rest[..1]);
                    &rest[1..]
                }
                '`' => {
                    let (code, rest) = rest.split_once('`').expect("code that is closed");
                    assert!(!code.is_empty() && !rest.starts_with('`'), "marks run together");
                    self.add(Style::Code, code);
                    rest
                }
                '*' if rest.starts_with('*') => {
                    style = if style == Style::Plain { Style::Strong } else { Style::Plain };
                    &rest[1..]
                }
                _ => {
                    assert!(!"*_~|<[".contains(first), "markup: {line}");
                    self.add(style, shown);
                    rest
                }
            };
        }
        assert_eq!(style, Style::Plain, "bold stays open");
    }
}

/// A few awkward bits, some repeated up to about the size of a piece or of a message.
fn words() -> impl Strategy<Value = String> {
    let size = prop_oneof![12 => 1..4_usize, 1 => 890..910_usize, 1 => 1950..2010_usize];
    let run = (select(BITS), size).prop_map(|(bit, size)| bit.repeat(size.div_ceil(length(bit))));
    vec(run, 1..6).prop_map(|runs| runs.concat())
}

fn blocks() -> impl Strategy<Value = Block> {
    let span = (select(&[Span::Plain as fn(_) -> _, Span::Strong, Span::Code][..]), words());
    let text = vec(span.prop_map(|(span, words)| span(words)), 1..3)
        .prop_map(|spans| spans.into_iter().fold(Text::default(), Text::and));
    let rows = [Block::Title as fn(_) -> _, Block::Line, Block::Item, Block::Small];
    prop_oneof![
        4 => (select(rows.to_vec()), text).prop_map(|(block, text)| block(text)),
        1 => words().prop_map(Block::Quote),
        1 => words().prop_map(|text| Block::Listing { language: String::new(), text }),
        1 => Just(Block::Gap),
    ]
}

/// Checks that every part fits, and that the parts or their attachment hold the whole card.
fn check(card: &Card) {
    let parts = parts(card);
    assert!(parts.len() <= if card.single { 1 } else { MOST_PARTS });
    let mut seen = Seen::default();
    for part in &parts {
        assert!(length(&part.text) <= LIMIT && !part.text.trim().is_empty());
        seen.read_message(&part.text);
    }
    let (last, earlier) = parts.split_last().unwrap();
    assert_eq!(last.buttons, card.buttons);
    assert!(earlier.iter().all(|part| part.buttons.is_empty()));
    let intended = Seen::intended(card);
    match last.files.first().map(|file| &file.content) {
        Some(Content::Text(whole)) => {
            let mut whole = whole.chars().map(|one| if one == 'ˋ' { '`' } else { one });
            assert!(intended.0.iter().all(|(_, wanted)| whole.any(|one| one == *wanted)));
        }
        _ => assert!(seen == intended, "the parts say something else"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn parts_fit_and_show_the_words_as_written(blocks in vec(blocks(), 1..7), single: bool) {
        let card = Card { blocks, single, ..Card::default() };
        check(&card.line("Sign here.").button(Button::new("Confirm", Tone::Agree, "confirm")));
    }
}

#[test]
fn text_with_nowhere_to_break_is_cut_without_reading_it_over_and_over() {
    for endless in ["\u{301}", "🇳", "\u{200D}", "`"] {
        check(&Card::saying(endless.repeat(300_000)));
    }
}

#[test]
fn a_cut_falls_between_emoji() {
    let parts = parts(&Card::saying("👩‍👩‍👧".repeat(1000)));
    assert!(parts.len() > 1 && parts.iter().all(|part| part.text.replace("👩‍👩‍👧", "").is_empty()));
}

#[test]
fn an_address_stays_a_link() {
    let text = &parts(&Card::saying("See https://example.com/a_b and a_b"))[0].text;
    assert_eq!(text, "See https://example.com/a_b and a\\_b");
}

#[test]
fn a_ping_goes_with_the_real_mention_and_not_with_a_quoted_one() {
    let card = Card::saying(text![UserId(7), " must act."]).quote("<@7> ".repeat(600));
    let pings: Vec<_> =
        parts(&card.pinging([UserId(7)])).into_iter().map(|part| part.ping).collect();
    assert_eq!(pings[0], [UserId(7)]);
    assert!(pings.len() > 1 && pings[1..].iter().all(Vec::is_empty));
}

#[test]
fn files_go_as_far_as_discord_takes_them_and_the_rest_are_named() {
    let sizes = [("over", (20 << 20) + 1), ("full", 20 << 20), ("more", 5 << 20), ("small", 1)];
    let files = sizes.map(|(name, size)| File::text(name, "x".repeat(size))).into();
    let part = parts(&Card { files, ..Card::saying("Here") }).remove(0);
    assert_eq!(Vec::from_iter(part.files.iter().map(|file| &file.name)), ["full", "small"]);
    assert!(part.text.ends_with("Too large to attach: over and more"), "{}", part.text);
}
