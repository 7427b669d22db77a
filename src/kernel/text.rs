//! A line of a message. Words are always data: each renderer escapes them for its own medium.

use std::fmt::{self, Display};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ids::{ChannelId, UserId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    Plain(String),
    Strong(String),
    Code(String),
    Person(UserId),
    Channel(ChannelId),
    /// Shown in the reader's own time zone.
    Time(Timestamp),
    /// Shown as "3 minutes ago" or "in 2 hours".
    Relative(Timestamp),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text(pub Vec<Span>);

/// Joins strings, spans and other texts into one [`Text`].
#[macro_export]
macro_rules! text {
    ($($piece:expr),* $(,)?) => {
        $crate::kernel::text::Text::default()$(.and($piece))*
    };
}

impl Text {
    pub fn and(mut self, more: impl Into<Text>) -> Self {
        for span in more.into().0 {
            match (self.0.last_mut(), span) {
                (Some(Span::Plain(before)), Span::Plain(after)) => before.push_str(&after),
                (_, span) => self.0.push(span),
            }
        }
        self
    }
}

/// The bare words, for media with no notion of mentions.
impl Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|span| match span {
            Span::Plain(words) | Span::Strong(words) | Span::Code(words) => out.write_str(words),
            Span::Person(id) => write!(out, "@{id}"),
            Span::Channel(id) => write!(out, "#{id}"),
            Span::Time(at) | Span::Relative(at) => at.strftime("%-d %b %Y, %H:%M UTC").fmt(out),
        })
    }
}

impl From<Span> for Text {
    fn from(span: Span) -> Self {
        Self(vec![span])
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        Span::Plain(words).into()
    }
}

impl From<&String> for Text {
    fn from(words: &String) -> Self {
        words.clone().into()
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl From<UserId> for Text {
    fn from(person: UserId) -> Self {
        Span::Person(person).into()
    }
}

impl<T: Into<Text>> From<Option<T>> for Text {
    fn from(maybe: Option<T>) -> Self {
        maybe.map(Into::into).unwrap_or_default()
    }
}

pub fn strong(words: impl Display) -> Text {
    Span::Strong(words.to_string()).into()
}

pub fn code(words: impl Display) -> Text {
    Span::Code(words.to_string()).into()
}

/// "a", "a and b" or "a, b and c", with `last` in place of "and".
pub fn series<T: Into<Text>>(items: impl IntoIterator<Item = T>, last: &str) -> Text {
    let items: Vec<T> = items.into_iter().collect();
    let count = items.len();
    items.into_iter().enumerate().fold(Text::default(), |text, (index, item)| match index {
        0 => text.and(item),
        _ if index + 1 == count => text.and(format!(" {last} ")).and(item),
        _ => text.and(", ").and(item),
    })
}

/// "a, b and c", in plain words.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    series(items.into_iter().map(|item| item.to_string()), "and").to_string()
}

/// "a, b, c and 4 more".
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => listed(shown),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// How many of `count` things are left when `shown` are named, if any are.
pub fn beyond(count: usize, shown: usize) -> Option<usize> {
    (count > shown).then(|| count - shown)
}

/// "1 test" or "3 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The start of `words` on one line, with an ellipsis if anything was cut.
pub fn excerpt(words: &str, most: usize) -> String {
    let line = words.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= most {
        return line;
    }
    let start: String = line.chars().take(most - 1).collect();
    let whole_words = start.rsplit_once(' ').filter(|(kept, _)| kept.len() > start.len() / 2);
    format!("{}…", whole_words.map_or(start.as_str(), |(kept, _)| kept))
}

/// The end of a program's output, which is where it says what went wrong.
pub fn ending(output: &str, most: usize) -> String {
    match output.char_indices().rev().nth(most) {
        Some((cut, character)) => format!("…{}", &output[cut + character.len_utf8()..]),
        None => output.into(),
    }
}

/// Whether a character can make text read differently from what it says. Joiners are allowed,
/// because emoji and several scripts need them.
pub fn is_invisible(character: char) -> bool {
    let hides = matches!(character,
        '\u{200B}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}'
        | '\u{E0000}'..='\u{E007F}');
    hides || (character.is_control() && !matches!(character, '\n' | '\r' | '\t'))
}

/// Shows each invisible character as a replacement mark.
pub fn visible(words: &str) -> String {
    words.replace(is_invisible, "\u{FFFD}")
}
