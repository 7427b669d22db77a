//! A kind's commands, read from its one clap declaration: parsing, usage and help.

use clap::error::{ContextKind, ErrorKind};

use super::card::Card;
use super::ids::numbered;
use super::text::{Text, code};
use crate::text;

/// As a command's `after_help`, says that it takes files, and gives its slash form file options.
pub const TAKES_FILES: &str = "Attached files count too.";

/// Discord's own ceiling for a message or a text box.
pub const LONGEST_TEXT: usize = 6000;

/// A clap-derived enum of positional-only commands. Its `name` is the room's slash command.
/// A last argument called `TEXT` or `LINES` takes the rest of the line, verbatim.
pub trait Commands: clap::Parser + Send + Sync + 'static {
    /// The verbs that only read, and so may end in a question mark.
    const READING: &'static [&'static str];
    /// The verbs that withdraw consent, or take work off offer. They count even if their message
    /// was edited, and a full queue does not refuse them.
    const WITHDRAWING: &'static [&'static str];
    /// The verb that a mention followed by ordinary words stands for.
    const QUESTION: Option<&'static str> = None;
    /// An entry for every message's Apps menu, and the verb that it gives that message to.
    const MESSAGE_MENU: Option<(&'static str, &'static str)> = None;
}

#[derive(Clone, Debug)]
pub struct Grammar {
    /// The slash command, such as `pact`.
    pub name: String,
    pub about: String,
    pub verbs: Vec<Verb>,
    reading: &'static [&'static str],
    withdrawing: &'static [&'static str],
    pub question: Option<&'static str>,
    pub message_menu: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Debug)]
pub struct Verb {
    pub name: String,
    pub about: String,
    pub params: Vec<Param>,
    pub takes_files: bool,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    /// How usage lines show it, such as `T1` or `TEXT`.
    pub placeholder: String,
    pub about: String,
    pub required: bool,
}

impl Param {
    pub fn is_text(&self) -> bool {
        matches!(self.placeholder.as_str(), "TEXT" | "LINES")
    }

    /// Whether it names a matter, and so can be completed from the open ones.
    pub fn is_matter(&self) -> bool {
        matches!(self.name.as_str(), "task" | "hearing" | "case")
    }
}

impl Grammar {
    pub fn of<C: Commands>() -> Self {
        let declared = C::command();
        Self {
            name: declared.get_name().into(),
            about: words(declared.get_about()),
            verbs: declared.get_subcommands().map(Verb::from).collect(),
            reading: C::READING,
            withdrawing: C::WITHDRAWING,
            question: C::QUESTION,
            message_menu: C::MESSAGE_MENU,
        }
    }

    /// The verb that a word is, whatever its case or closing punctuation.
    pub fn verb(&self, word: &str) -> Option<&Verb> {
        let word = word.trim_end_matches(PUNCTUATION);
        self.verbs.iter().find(|verb| verb.name.eq_ignore_ascii_case(word))
    }

    pub fn is_reading(&self, line: &str) -> bool {
        self.verb(first_word(line).0).is_some_and(|verb| self.reading.contains(&&*verb.name))
    }

    pub fn is_withdrawing(&self, line: &str) -> bool {
        self.verb(first_word(line).0).is_some_and(|verb| self.withdrawing.contains(&&*verb.name))
    }

    /// The id of the matter that `line` names, such as `T1` for `t01`, if its verb takes one.
    pub fn find_matter_id(&self, line: &str) -> Option<String> {
        let (word, rest) = first_word(line);
        let takes_matter = self.verb(word)?.params.first()?.is_matter();
        let id = bare(first_word(rest).0).to_uppercase();
        let letter = id.chars().next().filter(|_| takes_matter)?;
        Some(numbered(letter, &id).map_or(id, |number| format!("{letter}{number}")))
    }

    /// The verb that a word was probably meant to be.
    pub fn nearest(&self, word: &str) -> Option<&Verb> {
        let word = word.trim_end_matches(PUNCTUATION).to_lowercase();
        let slips = |verb: &Verb| strsim::damerau_levenshtein(&word, &verb.name);
        let near = self.verbs.iter().filter(|verb| slips(verb) <= 1 + verb.name.len() / 6);
        near.min_by_key(|verb| slips(verb))
    }

    pub fn usage(&self, verb: &Verb) -> String {
        // A verb that signs may be sent bare to see the card, but it signs only when it is whole.
        let signs = verb.params.iter().any(|param| param.placeholder == "HASH");
        let is_needed = |param: &Param| param.required || (signs && !param.is_text());
        let params = verb.params.iter().map(|param| match is_needed(param) {
            true => format!(" {}", param.placeholder),
            false => format!(" [{}]", param.placeholder),
        });
        format!("/{} {}{}", self.name, verb.name, params.collect::<String>())
    }

    /// One line per command.
    pub fn reference(&self) -> impl Iterator<Item = Text> {
        self.verbs.iter().map(|verb| {
            let usage = self.usage(verb);
            text![code(&usage[self.name.len() + 2..]), " ", &verb.about]
        })
    }

    /// Turns a typed line into `[verb, "--", arguments…]`.
    pub fn arguments(&self, line: &str) -> Result<Vec<String>, Card> {
        let (word, mut rest) = first_word(line);
        let verb = self.verb(word).ok_or_else(|| self.unknown(word))?;
        if self.is_reading(line) {
            rest = trim_punctuation(rest);
        }
        let values = verb.params.iter().map(|param| {
            let (value, after) = if param.is_text() { (rest, "") } else { first_word(rest) };
            rest = after;
            value
        });
        let arguments = self.collect_arguments(verb, values)?;
        if !bare(rest).is_empty() {
            let reason = "A command counts only when it is the whole message. Send it alone.";
            return Err(self.misuse(verb, reason.into()));
        }
        Ok(arguments)
    }

    /// Like [`Self::arguments`], for a slash command: each of `options` is one whole value.
    fn arguments_from_options(&self, line: &str, options: &[String]) -> Result<Vec<String>, Card> {
        let word = first_word(line).0;
        let verb = self.verb(word).ok_or_else(|| self.unknown(word))?;
        let values = options.iter().map(|value| value.trim_matches(is_space));
        let is_reading = self.is_reading(line);
        self.collect_arguments(
            verb,
            values.map(|value| if is_reading { trim_punctuation(value) } else { value }),
        )
    }

    /// Takes one of `values` for each parameter, up to the first that is empty.
    fn collect_arguments<'a>(
        &self,
        verb: &Verb,
        mut values: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<String>, Card> {
        let mut arguments = vec![verb.name.clone(), "--".into()];
        for param in &verb.params {
            let value = values.next().unwrap_or_default();
            let value = if param.is_text() { value } else { bare(value) };
            if value.chars().count() > LONGEST_TEXT {
                let why = format!("That is more than {LONGEST_TEXT} characters.");
                return Err(self.misuse(verb, text![why, " Attach the detail as a text file."]));
            }
            if value.is_empty() && param.required {
                let what = lower_first(&param.about);
                return Err(self.misuse(verb, text![code(&verb.name), format!(" needs {what}.")]));
            }
            if value.is_empty() {
                break;
            }
            arguments.push(value.into());
        }
        Ok(arguments)
    }

    fn unknown(&self, word: &str) -> Card {
        let next = match self.nearest(word) {
            Some(verb) => text!["Did you mean ", code(self.usage(verb)), "?"],
            None => text![code(format!("/{} help", self.name)), " lists them all."],
        };
        let word = super::text::excerpt(word, 40);
        Card::saying(text!["There is no command called ", code(word), ". ", next])
    }

    fn misuse(&self, verb: &Verb, why: Text) -> Card {
        Card::saying(text!["Nothing was recorded. ", why])
            .small(text!["It goes like this: ", code(self.usage(verb))])
    }
}

/// A grammar with the clap machinery that turns its lines into `C`.
pub struct Parser<C> {
    pub grammar: Grammar,
    declared: clap::Command,
    parsed: std::marker::PhantomData<C>,
}

impl<C: Commands> Default for Parser<C> {
    fn default() -> Self {
        let declared = C::command().no_binary_name(true).disable_help_subcommand(true);
        Self { grammar: Grammar::of::<C>(), declared, parsed: std::marker::PhantomData }
    }
}

impl<C: Commands> Parser<C> {
    pub fn parse(&mut self, line: &str) -> Result<C, Card> {
        self.parse_arguments(self.grammar.arguments(line)?)
    }

    /// Parses the verb of `line` with a slash command's `options`, in the parameters' order.
    pub fn parse_options(&mut self, line: &str, options: &[String]) -> Result<C, Card> {
        self.parse_arguments(self.grammar.arguments_from_options(line, options)?)
    }

    fn parse_arguments(&mut self, arguments: Vec<String>) -> Result<C, Card> {
        let matches = self.declared.try_get_matches_from_mut(&arguments);
        matches.and_then(|matches| C::from_arg_matches(&matches)).map_err(|error| {
            let verb = self.grammar.verb(&arguments[0]).expect("the arguments start with a verb");
            self.grammar.misuse(verb, reworded(&error))
        })
    }
}

fn reworded(error: &clap::Error) -> Text {
    let value = error.get(ContextKind::InvalidValue);
    match (error.kind(), value, std::error::Error::source(error)) {
        (ErrorKind::ValueValidation, Some(value), Some(why)) => {
            let value = super::text::excerpt(&value.to_string(), 70);
            text![code(value), format!(" does not fit there: {why}.")]
        }
        _ => "I could not read that command.".into(),
    }
}

impl From<&clap::Command> for Verb {
    fn from(declared: &clap::Command) -> Self {
        let params = declared.get_positionals().map(|arg| Param {
            name: arg.get_id().to_string(),
            placeholder: words(arg.get_value_names().and_then(<[_]>::first)),
            about: words(arg.get_help()),
            required: arg.is_required_set(),
        });
        Self {
            name: declared.get_name().into(),
            about: words(declared.get_about()),
            params: params.collect(),
            takes_files: words(declared.get_after_help()) == TAKES_FILES,
        }
    }
}

fn words(declared: Option<impl ToString>) -> String {
    declared.map(|words| words.to_string()).unwrap_or_default()
}

fn lower_first(words: &str) -> String {
    let mut characters = words.chars();
    characters.next().into_iter().flat_map(char::to_lowercase).chain(characters).collect()
}

const PUNCTUATION: [char; 6] = ['.', ',', ':', ';', '!', '?'];

/// Phones put zero-width spaces and direction marks around mentions and pasted text.
pub fn is_space(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2060}' | '\u{FEFF}')
}

/// The first word, and the rest without the space around it.
pub fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_matches(is_space);
    let (word, rest) = line.split_once(is_space).unwrap_or((line, ""));
    (word, rest.trim_start_matches(is_space))
}

fn trim_punctuation(text: &str) -> &str {
    text.trim_end_matches(|mark| PUNCTUATION.contains(&mark) || is_space(mark))
}

/// An argument without the backticks and punctuation that people put around it. A question mark
/// stays, because "cancel T1?" is no order.
fn bare(word: &str) -> &str {
    let is_stop = |mark| mark != '?' && PUNCTUATION.contains(&mark);
    word.trim_end_matches(is_stop).trim_matches('`').trim_end_matches(is_stop)
}
