//! Properties of the way from a message to a command, on the delivery room's commands.

use pactroom::kernel::grammar::{Grammar, Param, Parser, Verb};
use pactroom::kernel::hearing::{Heard, hear};
use pactroom::rooms::delivery::command::Command;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const ADDRESSES: &[&str] = &["/pact", "@PactRoom", "@PactRoom /pact", "@PactRoom,", "@PactRoom:"];
const SPACES: &[&str] = &[" ", "   ", "\u{A0}", "\u{202F}", " \u{200B}", "\t", "\n"];
const WRAPPINGS: &[(&str, &str)] = &[
    ("> ", ""),
    (">>> ", ""),
    ("```\n", "\n```"),
    ("```text\n", "\n```"),
    ("`", "`"),
    ("\"", "\""),
    ("“", "”"),
    ("||", "||"),
    ("~~", "~~"),
    ("I was told to send ", ""),
    ("Steps:\n1. Read the brief\n2. ", "\n3. Wait"),
];

fn read(message: &str) -> Option<Command> {
    let mut parser = Parser::<Command>::default();
    match hear(&parser.grammar, message) {
        Heard::Line(line) => parser.parse(&line).ok(),
        Heard::Talk | Heard::Hint(_) => None,
    }
}

fn verbs() -> impl Strategy<Value = Verb> {
    select(Grammar::of::<Command>().verbs)
}

fn example(param: &Param) -> &str {
    match param.placeholder.as_str() {
        "HASH" | "COMMIT" => "0123abcdef45",
        "TEXT" => "Greet Ada",
        id => id,
    }
}

fn line(verb: &Verb) -> String {
    verb.params.iter().fold(verb.name.clone(), |line, param| line + " " + example(param))
}

fn hint(message: &str) -> String {
    match hear(&Grammar::of::<Command>(), message) {
        Heard::Hint(card) => card.to_string(),
        other => panic!("{other:?}"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_verb_survives_what_phones_and_people_do_to_it(
        verb in verbs(),
        address in select(ADDRESSES),
        space in select(SPACES),
        (shouts, ticks, stops) in any::<(bool, bool, bool)>(),
    ) {
        let cased = |word: &str| if shouts { word.to_uppercase() } else { word.to_lowercase() };
        let mut words = vec![cased(address), cased(&verb.name)];
        words.extend(verb.params.iter().map(|param| match (param.is_text(), ticks) {
            (true, _) => example(param).into(),
            (false, true) => format!("`{}`", cased(example(param))),
            (false, false) => cased(example(param)),
        }));
        let stop = if stops && !verb.params.iter().any(Param::is_text) { "." } else { "" };
        let mangled = read(&format!("{space}{}{stop}{space}", words.join(space)));
        let clean = read(&format!("/pact {}", line(&verb)));
        prop_assert!(clean.is_some());
        prop_assert_eq!(format!("{mangled:?}"), format!("{clean:?}"));
    }

    #[test]
    fn text_arrives_verbatim(
        address in select(ADDRESSES),
        typed in "(--|-h|--help|[!-~]|語)([ -~\n\u{A0}語🎉]{0,40}[!-~🎉])?",
    ) {
        let command = read(&format!("{address} change T1 {typed}"));
        let is_verbatim = matches!(&command, Some(Command::Change { text, .. }) if *text == typed);
        prop_assert!(is_verbatim, "{command:?}");
    }

    #[test]
    fn a_quoted_fenced_or_embedded_command_is_at_most_a_question(
        verb in verbs(),
        outside in select(&["", "@PactRoom ", "@PactRoom\n", "/pact "][..]),
        (open, close) in select(WRAPPINGS),
        inside in select(&["", "/pact ", "@PactRoom "][..]),
    ) {
        let message = format!("{outside}{open}{inside}{}{close}", line(&verb));
        let command = read(&message);
        let is_question = message.contains("@PactRoom") && matches!(command, Some(Command::Ask { .. }));
        prop_assert!(command.is_none() || is_question, "{message:?} gave {command:?}");
    }

    #[test]
    fn a_command_with_anything_after_it_is_not_obeyed(
        verb in verbs().prop_filter("it takes no text", |verb| !verb.params.iter().any(Param::is_text)),
        address in select(ADDRESSES),
        more in select(&[" if it is cheap", "\nor maybe not", ", right?"][..]),
    ) {
        let command = read(&format!("{address} {}{more}", line(&verb)));
        prop_assert!(matches!(command, None | Some(Command::Ask { .. })), "{command:?}");
    }

    #[test]
    fn no_message_panics_and_none_without_an_address_is_answered(
        start in "(/pact|@PactRoom|/pac|@PactRoo)?( confirm| start| T1| v1|`){0,3}",
        rest in "(\\PC|\\s|\\x00){0,30}",
    ) {
        let message = format!("{start}{rest}");
        let is_addressed = ["/pact", "@pactroom"].iter().any(|to| message.to_lowercase().contains(to));
        let is_talk = hear(&Grammar::of::<Command>(), &message) == Heard::Talk;
        prop_assert!(is_addressed || is_talk);
        prop_assert!(read(&message).is_none() || !is_talk);
    }
}

#[test]
fn a_hint_shows_all_that_must_be_sent() {
    assert!(hint("@PactRoom > confirm T1 v1 0123abcd").ends_with("/pact confirm T1 v1 HASH"));
    assert!(hint("@PactRoom `/pact accept T1`").ends_with("/pact accept T1 v1 HASH COMMIT"));
    assert!(hint("@PactRoom `/pact retry T1`").ends_with("/pact retry T1 [TEXT]"));
}

#[test]
fn a_question_is_no_order() {
    assert!(read("@PactRoom cancel T1?").is_none());
    assert!(read("@PactRoom confirm T1 v1 0123abcd?").is_none());
    assert!(matches!(read("@PactRoom help me choose"), Some(Command::Ask { .. })));
    assert!(matches!(read("@PactRoom status?"), Some(Command::Status { task: None })));
}
