//! A message, before Discord or the terminal has rendered it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::ids::{CommitId, Revision, RoomName, UserId};
use super::restores::Timeline;
use super::text::Text;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    pub blocks: Vec<Block>,
    pub buttons: Vec<Button>,
    pub files: Vec<File>,
    /// The only people whom a mention on this card notifies.
    pub ping: Vec<UserId>,
    /// Never split this card over several messages.
    pub single: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    Title(Text),
    Line(Text),
    Item(Text),
    /// Someone's own words, with their line breaks.
    Quote(String),
    Listing {
        language: String,
        text: String,
    },
    Small(Text),
    /// Ends a paragraph. A long card is split here if it can be.
    Gap,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    pub tone: Tone,
    /// The command that a press gives, without the room's prefix.
    pub line: String,
    /// Ask for the command's closing text first.
    pub asks: bool,
    /// The revision shown on the card, for commands that do not name one.
    pub about: Option<Revision>,
    /// Set by the engine once the room has been restored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Agree,
    Neutral,
    Stop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text(String),
    Stored(Stored),
    Generated(Generated),
}

/// A file that is generated from a room's repository whenever it is sent, and never kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generated {
    pub room: RoomName,
    pub commit: CommitId,
    pub format: GeneratedFormat,
    /// The digest and size that it had when it was first generated.
    pub expected: Stored,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GeneratedFormat {
    Patch { base: CommitId },
    Zip,
}

/// Bytes kept in the state directory under their digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    pub digest: Digest,
    pub size: u64,
}

impl Card {
    pub fn titled(title: impl Into<Text>) -> Self {
        Self::default().block(Block::Title(title.into()))
    }

    pub fn saying(line: impl Into<Text>) -> Self {
        Self::default().line(line)
    }

    pub fn line(self, line: impl Into<Text>) -> Self {
        self.block(Block::Line(line.into()))
    }

    pub fn lines<T: Into<Text>>(self, lines: impl IntoIterator<Item = T>) -> Self {
        lines.into_iter().fold(self, Self::line)
    }

    pub fn items<T: Into<Text>>(self, items: impl IntoIterator<Item = T>) -> Self {
        items.into_iter().fold(self, |card, item| card.block(Block::Item(item.into())))
    }

    /// A paragraph of items under a heading, or nothing if there are none.
    pub fn section<T: Into<Text>>(self, heading: &str, items: impl IntoIterator<Item = T>) -> Self {
        let mut items = items.into_iter().peekable();
        match items.peek() {
            Some(_) => self.gap().line(super::text::strong(heading)).items(items),
            None => self,
        }
    }

    pub fn quote(self, words: impl Into<String>) -> Self {
        self.block(Block::Quote(words.into()))
    }

    pub fn listing(self, language: &str, text: impl Into<String>) -> Self {
        self.block(Block::Listing { language: language.into(), text: text.into() })
    }

    pub fn small(self, line: impl Into<Text>) -> Self {
        self.block(Block::Small(line.into()))
    }

    pub fn gap(self) -> Self {
        self.block(Block::Gap)
    }

    pub fn button(mut self, button: Button) -> Self {
        self.buttons.push(button);
        self
    }

    pub fn attach(mut self, files: impl IntoIterator<Item = File>) -> Self {
        self.files.extend(files);
        self
    }

    pub fn pinging(mut self, people: impl IntoIterator<Item = UserId>) -> Self {
        self.ping.extend(people);
        self
    }

    pub fn quiet(self) -> Self {
        Self { ping: Vec::new(), ..self }
    }

    pub fn in_one_message(self) -> Self {
        Self { single: true, ..self }
    }

    /// This card, with another's content and buttons below it.
    pub fn then(mut self, other: Self) -> Self {
        self.blocks.extend(other.blocks);
        self.buttons.extend(other.buttons);
        self.single |= other.single;
        self.attach(other.files).pinging(other.ping)
    }

    fn block(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

impl Button {
    pub fn new(label: impl Into<String>, tone: Tone, line: impl Display) -> Self {
        Self {
            label: label.into(),
            tone,
            line: line.to_string(),
            asks: false,
            about: None,
            timeline: None,
        }
    }

    pub fn asking(self) -> Self {
        Self { asks: true, ..self }
    }

    pub fn about(self, revision: Revision) -> Self {
        Self { about: Some(revision), ..self }
    }
}

impl Stored {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self { digest: Digest::of_bytes(bytes), size: bytes.len() as u64 }
    }
}

impl File {
    pub fn text(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), content: Content::Text(text.into()) }
    }

    pub fn stored(name: impl Into<String>, stored: Stored) -> Self {
        Self { name: name.into(), content: Content::Stored(stored) }
    }

    pub fn generated(name: impl Into<String>, generated: Generated) -> Self {
        Self { name: name.into(), content: Content::Generated(generated) }
    }

    pub fn size(&self) -> u64 {
        match &self.content {
            Content::Text(text) => text.len() as u64,
            Content::Stored(stored) => stored.size,
            Content::Generated(generated) => generated.expected.size,
        }
    }
}

/// The card's words on one line, for logs and for quoting a refusal.
impl Display for Card {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words = self.blocks.iter().filter_map(|block| match block {
            Block::Title(text) | Block::Line(text) | Block::Item(text) | Block::Small(text) => {
                Some(text.to_string())
            }
            Block::Quote(text) | Block::Listing { text, .. } => Some(text.clone()),
            Block::Gap => None,
        });
        out.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}
