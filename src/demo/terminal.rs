//! The terminal as a transport. It cannot edit what it has printed, so it shows first posts only.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use console::{Term, style};
use jiff::Timestamp;

use super::stage::Cast;
use crate::engine::outbox::transport::{Part, Post, Sent, Transport};
use crate::kernel::card::{Block, Button, Card};
use crate::kernel::ids::{ChannelId, MessageId};
use crate::kernel::text::{Span, Text, listed, visible};

const WIDEST: usize = 96;

pub struct Terminal {
    cast: &'static Cast,
    screen: Mutex<Screen>,
}

#[derive(Default)]
struct Screen {
    unprinted: Vec<(MessageId, ChannelId, Part)>,
    /// Every button shown so far. People press one by its number.
    buttons: Vec<Button>,
}

impl Terminal {
    pub fn new(cast: &'static Cast) -> Self {
        Self { cast, screen: Mutex::default() }
    }

    /// Prints what has been posted since the last call, the agents' traffic first.
    pub fn print(&self) -> io::Result<bool> {
        let mut screen = self.screen();
        let mut posts = std::mem::take(&mut screen.unprinted);
        posts.sort_by_key(|(_, channel, _)| self.cast.is_for_people(*channel));
        let mut out = io::stdout().lock();
        for (_, channel, part) in &posts {
            if !self.cast.is_for_people(*channel) {
                for line in console::strip_ansi_codes(&part.text).lines() {
                    writeln!(out, "{}", style(format!("    ┆ {line}")).dim())?;
                }
                continue;
            }
            let files = (!part.files.is_empty()).then(|| {
                let names = listed(part.files.iter().map(|file| &file.name));
                wrapped("📎 ", "   ", &names)
            });
            let first = screen.buttons.len() + 1;
            let buttons = (first..).zip(&part.buttons).map(|(number, button)| {
                style(format!("[{number} {}]", button.label)).cyan().bold().to_string()
            });
            let buttons = Some(buttons.collect::<Vec<_>>().join(" ")).filter(|row| !row.is_empty());
            screen.buttons.extend(part.buttons.iter().cloned());
            writeln!(out, "\n  {}", style("PactRoom").magenta().bold())?;
            let rest = files.iter().chain(&buttons).flat_map(|more| more.lines());
            for line in part.text.lines().chain(rest) {
                writeln!(out, "{}", format!("  {} {line}", style("│").magenta()).trim_end())?;
            }
        }
        Ok(!posts.is_empty())
    }

    pub fn button(&self, number: usize) -> Option<Button> {
        self.screen().buttons.get(number.checked_sub(1)?).cloned()
    }

    /// The latest button whose label starts so.
    pub fn button_labelled(&self, label: &str) -> Option<Button> {
        self.screen().buttons.iter().rfind(|button| button.label.starts_with(label)).cloned()
    }

    fn screen(&self) -> MutexGuard<'_, Screen> {
        self.screen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn block(&self, block: &Block) -> String {
        match block {
            Block::Title(text) => style(wrapped("", "", &self.words(text))).bold().to_string(),
            Block::Line(text) => wrapped("", "", &self.words(text)),
            Block::Item(text) => wrapped(" • ", "   ", &self.words(text)),
            Block::Quote(text) => wrapped("▏", "▏", &visible(text)),
            Block::Listing { text, .. } => textwrap::indent(&visible(text), "    "),
            Block::Small(text) => {
                let small = wrapped("", "", &console::strip_ansi_codes(&self.words(text)));
                small
                    .lines()
                    .map(|line| style(line).dim().to_string())
                    .collect::<Vec<_>>()
                    .join("\n")
            }
            Block::Gap => String::new(),
        }
    }

    fn words(&self, text: &Text) -> String {
        let line = |words: &str| visible(words).replace(['\n', '\r'], " ");
        let spans = text.0.iter().map(|span| match span {
            Span::Plain(words) => line(words),
            Span::Strong(words) => style(line(words)).bold().to_string(),
            Span::Code(words) => style(line(words)).yellow().to_string(),
            Span::Person(id) => style(format!("@{}", self.cast.name_of(*id))).blue().to_string(),
            Span::Relative(at) | Span::Time(at) => {
                at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M").to_string()
            }
            Span::Channel(_) => Text::from(span.clone()).to_string(),
        });
        spans.collect()
    }
}

pub fn wrapped(first: &str, further: &str, text: &str) -> String {
    let width = usize::from(Term::stdout().size().1).clamp(40, WIDEST) - 7;
    let options = textwrap::Options::new(width).initial_indent(first).subsequent_indent(further);
    let options = options.word_separator(textwrap::WordSeparator::AsciiSpace);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}

#[async_trait]
impl Transport for Terminal {
    fn parts(&self, card: &Card) -> Vec<Part> {
        let blocks: Vec<_> = card.blocks.iter().map(|block| self.block(block)).collect();
        let text = blocks.join("\n").replace("\n\n\n", "\n\n").trim_end().into();
        vec![Part {
            text,
            buttons: card.buttons.clone(),
            files: card.files.clone(),
            ping: Vec::new(),
        }]
    }

    async fn post(&self, post: &Post<'_>) -> Sent<MessageId> {
        let id = super::stage::next_id();
        self.screen().unprinted.push((id, post.channel, post.part.clone()));
        Ok(id)
    }

    async fn find(
        &self,
        _: &Post<'_>,
        _: Option<MessageId>,
        _: Timestamp,
    ) -> Sent<Option<MessageId>> {
        Ok(None)
    }

    async fn edit(&self, _: ChannelId, _: MessageId, _: &Part) -> Sent {
        Ok(())
    }

    async fn delete(&self, _: ChannelId, _: MessageId) -> Sent {
        Ok(())
    }

    /// A pinned board is of no use where nothing stays in view.
    async fn pin(&self, _: ChannelId, message: MessageId) -> Sent {
        self.screen().unprinted.retain(|(id, ..)| *id != message);
        Ok(())
    }

    async fn open_thread(&self, _: ChannelId, _: MessageId, _: &str) -> Sent {
        Ok(())
    }
}
