//! Messages to each kind of room, buttons' ids, and the splitter that sends words back.

use std::fmt::Debug;

use pactroom::discord::Press;
use pactroom::discord::render::parts;
use pactroom::kernel::card::Card;
use pactroom::kernel::grammar::{Commands, Grammar, LONGEST_TEXT, Param, Parser, is_space};
use pactroom::kernel::hearing::{Heard, MENTION, hear};
use pactroom::rooms::{close, court, delivery};

use super::{Target, seed};

const WORDS: &str = "@PactRoom |/pact |/court |/close | T1| H1| EX-003| v2| ec5374fe07e1|--|--help|\
    -h|`|```|> |?|\u{200B}|\u{A0}|\u{202E}|\u{301}|İ|語|4294967296|Oct-26|31/10/2026|T00:00|do:|ask:|\
    @everyone|<@1>|https://|**|1. ";
const BUTTON: u8 = 3;
const SPLITTER: u8 = 4;

pub fn target() -> Target {
    let mut pact = Parser::<delivery::command::Command>::default();
    let mut court = Parser::<court::command::Command>::default();
    let mut close = Parser::<close::command::Command>::default();
    let mut seeds = vec![
        seed(0, "@PactRoom confrim T1"),
        seed(0, "She wrote: > @PactRoom confirm T1 v1 ec5374fe07e1"),
        seed(0, format!("/pact start {}", "word ".repeat(LONGEST_TEXT / 5))),
        seed(BUTTON, "ask:v2:object T1"),
        seed(SPLITTER, "# A *list*\n1. of `code` for @everyone at https://example.com/a_b"),
        seed(SPLITTER, "long_word ".repeat(210)),
    ];
    for (kind, grammar) in (0..).zip([&pact.grammar, &court.grammar, &close.grammar]) {
        for verb in &grammar.verbs {
            let arguments: String = verb.params.iter().map(example).collect();
            seeds.push(seed(kind, format!("/{} {}{arguments}", grammar.name, verb.name)));
        }
    }
    let check = move |input: &[u8]| {
        let Some((parser, text)) = input.split_first() else { return };
        let text = String::from_utf8_lossy(text);
        match parser % 5 {
            BUTTON => button(&text),
            SPLITTER => splitter(&text),
            0 => message(&mut pact, &text),
            1 => message(&mut court, &text),
            _ => message(&mut close, &text),
        }
    };
    Target { seeds, words: WORDS, check: Box::new(check) }
}

fn example(param: &Param) -> String {
    let value = match &*param.placeholder {
        "HASH" | "COMMIT" => "ec5374fe07e1",
        "PERIOD" => "2026-10",
        other => other,
    };
    format!(" {value}")
}

fn message<C: Commands + Debug>(parser: &mut Parser<C>, text: &str) {
    let line = match hear(&parser.grammar, text) {
        Heard::Talk => return assert!(!text.contains(MENTION), "a mention got no answer"),
        Heard::Hint(card) => return refusal(&card),
        Heard::Line(line) => line,
    };
    match parser.parse(&line) {
        Ok(command) => {
            let (command, arguments) = (format!("{command:?}"), parser.grammar.arguments(&line));
            let mut arguments = arguments.unwrap();
            arguments.remove(1);
            is_what_was_typed(&parser.grammar, text, &arguments, &command);
            let again = parser.parse(&arguments.join(" "));
            assert_eq!(again.map(|again| format!("{again:?}")), Ok(command));
        }
        Err(card) => refusal(&card),
    }
}

/// A plainer reading of the message must give the same verb and arguments.
fn is_what_was_typed(grammar: &Grammar, message: &str, arguments: &[String], command: &str) {
    let verb = grammar.verb(&arguments[0]).unwrap();
    assert!(command.to_lowercase().starts_with(&verb.name), "{command} is no {}", verb.name);
    if verb.name == "help" || Some(&*verb.name) == grammar.question {
        return;
    }
    let lower = message.to_ascii_lowercase();
    let address = lower.split(&verb.name).next().unwrap();
    let address = address.replace(|one| is_space(one) || ",:".contains(one), "");
    let own = format!("@pactroom/{}", grammar.name);
    let is_addressed = !address.is_empty() && own.contains(&address);
    assert!(is_addressed, "a command counted in the middle of a message");
    for (param, value) in verb.params.iter().zip(&arguments[1..]) {
        if param.is_text() {
            assert!(message.trim_end_matches(is_space).ends_with(value), "words were lost");
            assert!(command.contains(&format!("{value:?}")), "{command} has other words");
            assert!(value.chars().count() <= LONGEST_TEXT);
        } else if param.placeholder != "PERIOD" {
            let is_plain = |one: char| one.is_ascii_alphanumeric() || "-_.".contains(one);
            assert!(value.chars().all(is_plain), "{value} passed as {}", param.placeholder);
        }
    }
}

fn refusal(card: &Card) {
    assert!(!card.to_string().contains("could not read"), "the refusal names no cause");
    assert_eq!(parts(card).len(), 1);
}

fn button(id: &str) {
    if let Some(press) = Press::from_id(id) {
        assert!(id.ends_with(&press.line));
        assert_eq!(Press::from_id(&press.id()), Some(press));
    }
}

fn splitter(words: &str) {
    let letters = |text: &str| text.replace(|one: char| !one.is_alphanumeric(), "");
    let prose = [Card::saying(words), Card::default().quote(words)].map(|card| (card, false));
    for (card, is_code) in prose.into_iter().chain([(Card::default().listing("", words), true)]) {
        let parts = parts(&card);
        for text in parts.iter().map(|part| &part.text) {
            assert!(text.chars().count() <= 2000 && !text.trim().is_empty());
            match is_code {
                true => assert!(text.lines().all(|line| line == "```" || !line.contains("```"))),
                false => assert!(!["@everyone", "@here", "<@1"].iter().any(|it| text.contains(it))),
            }
        }
        if parts.iter().all(|part| part.files.is_empty()) {
            let sent: String = parts.iter().map(|part| letters(&part.text)).collect();
            assert_eq!(sent, letters(words));
        }
    }
}
