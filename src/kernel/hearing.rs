//! Tells a command from a question to the bot, and both from ordinary talk.

use super::card::Card;
use super::grammar::{Grammar, Verb, first_word, is_space};
use super::text::code;
use crate::text;

/// How a mention of the bot is written here. Transports translate their own forms to it.
pub const MENTION: &str = "@PactRoom";

#[derive(Debug, PartialEq, Eq)]
pub enum Heard {
    /// Not meant for the bot.
    Talk,
    /// A command line, without the mention or prefix.
    Line(String),
    /// Meant for the bot, but nothing to act on.
    Hint(Card),
}

pub fn hear(grammar: &Grammar, message: &str) -> Heard {
    let prefix = format!("/{}", grammar.name);
    let message = message.trim_matches(is_space);
    let after_mention = after(MENTION, message);
    if let Some(line) = after(&prefix, after_mention.unwrap_or(message)) {
        return Heard::Line(if line.is_empty() { "help" } else { line }.into());
    }
    match after_mention {
        Some("") => return Heard::Line("help".into()),
        Some(line) if is_command(grammar, line) => return Heard::Line(line.into()),
        _ if !message.contains(MENTION) && after_mention.is_none() => return Heard::Talk,
        _ => {}
    }
    if let Some(verb) = buried_command(grammar, &prefix, message) {
        return Heard::Hint(send_it_alone(grammar, verb));
    }
    match grammar.question {
        Some(verb) => Heard::Line(format!("{verb} {}", after_mention.unwrap_or(message))),
        None => Heard::Hint(Card::saying(text![
            "I only take commands here. ",
            code(format!("{prefix} help")),
            " lists them."
        ])),
    }
}

/// For a command that was edited while the bot was away, whose first wording nobody can know.
pub fn edited_since() -> Card {
    Card::saying("Nothing was recorded: this message was edited before I could read it.")
        .line("If you still mean it, send it again.")
}

fn send_it_alone(grammar: &Grammar, verb: &Verb) -> Card {
    let why = "Nothing was recorded. A command inside a quote, a code block or other text";
    Card::saying(format!("{why} never counts."))
        .line(text!["If you mean to ", code(&verb.name), ", send that command alone."])
        .small(text!["It goes like this: ", code(grammar.usage(verb))])
}

/// What follows `address`, if the message starts with it as a whole word.
fn after<'a>(address: &str, message: &'a str) -> Option<&'a str> {
    let (start, rest) = message.split_at_checked(address.len())?;
    let ends_there = address == MENTION || !rest.starts_with(|next: char| !is_gap(next));
    (start.eq_ignore_ascii_case(address) && ends_there).then(|| rest.trim_start_matches(is_gap))
}

fn is_gap(character: char) -> bool {
    is_space(character) || matches!(character, ',' | ':')
}

/// A verb, or a slip of one. Many ordinary words are one letter from a verb, so a slip counts
/// only alone, before an id, or with the verb's own letters.
fn is_command(grammar: &Grammar, line: &str) -> bool {
    let (word, rest) = first_word(line);
    let letters = |word: &str| {
        let mut letters: Vec<char> = word.to_lowercase().chars().collect();
        letters.sort_unstable();
        letters
    };
    let slip_of = |verb: &Verb| {
        let takes_id = verb.params.first().is_some_and(|param| param.is_matter());
        rest.is_empty()
            || (takes_id && is_id(first_word(rest).0))
            || letters(word) == letters(&verb.name)
    };
    match grammar.verb(word) {
        // "help me choose" is a question.
        Some(verb) => !verb.params.is_empty() || !rest.contains(char::is_alphanumeric),
        None => grammar.nearest(word).is_some_and(slip_of),
    }
}

fn is_id(word: &str) -> bool {
    word.contains(|character: char| character.is_ascii_digit())
}

fn buried_command<'g>(grammar: &'g Grammar, prefix: &str, message: &str) -> Option<&'g Verb> {
    let is_mark = |mark: char| is_space(mark) || "`>\"'“”‘’*_|".contains(mark);
    let words: Vec<&str> = message.split(is_mark).filter(|word| !word.is_empty()).collect();
    let word = |index: usize| words.get(index).copied().unwrap_or_default();
    (1..words.len()).find_map(|index| {
        let addressed = [MENTION, prefix].iter().any(|to| word(index - 1).eq_ignore_ascii_case(to));
        let with_arguments = is_id(word(index + 1)) && is_id(word(index + 2));
        let verb = grammar.verb(word(index)).filter(|verb| !verb.params.is_empty());
        verb.filter(|_| addressed || with_arguments)
    })
}
