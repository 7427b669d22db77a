//! Turns a card into messages that fit Discord's limits, and loses none of it.

use super::markdown::{LIMIT, length, rows};
use crate::engine::outbox::transport::Part;
use crate::kernel::card::{Block, Card, File};
use crate::kernel::text::listed;

/// Beyond this, a card's middle moves into an attached file.
const MOST_PARTS: usize = 15;
const MOST_FILES: usize = 10;
const LARGEST_FILE: u64 = 20 << 20;
const LARGEST_REQUEST: u64 = 24 << 20;
const MOST_BUTTONS: usize = 25;
const CUT: &str = "-# … Too long for Discord. All of it is in the attached whole-message.txt";

pub fn parts(card: &Card) -> Vec<Part> {
    let (mut files, left_out) = attachable(&card.files);
    let mut blocks = card.blocks.clone();
    if !left_out.is_empty() {
        blocks.push(Block::Small(format!("Too large to attach: {}", listed(left_out)).into()));
    }
    let paragraphs = blocks.split(|block| *block == Block::Gap);
    let paragraphs = paragraphs.map(|blocks| blocks.iter().flat_map(rows).collect::<Vec<_>>());
    let paragraphs: Vec<_> = paragraphs.filter(|rows| !rows.is_empty()).collect();

    let most = if card.single { 1 } else { MOST_PARTS };
    let mut texts = packed(&paragraphs);
    if texts.len() > most {
        texts = abridged(&paragraphs, texts, most);
        files.push(File::text("whole-message.txt", plain(card)));
    }
    let mut to_ping = card.ping.clone();
    to_ping.sort_unstable();
    to_ping.dedup();
    // From the end, so that each person is pinged once, where the card asks them to act.
    let parts = texts.into_iter().rev().map(|text| {
        let ping =
            to_ping.extract_if(.., |person| text.contains(&format!("<@{person}>"))).collect();
        Part { text, ping, ..Part::default() }
    });
    let mut parts: Vec<Part> = parts.collect();
    parts.reverse();
    if let Some(last) = parts.last_mut() {
        last.buttons = card.buttons.iter().take(MOST_BUTTONS).cloned().collect();
        last.files = files;
    }
    parts
}

/// Fills messages with whole paragraphs, and splits only those that fit no message.
fn packed(paragraphs: &[Vec<String>]) -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    let mut add = |piece: &str, joint: &str| match texts.last_mut() {
        Some(text) if length(text) + joint.len() + length(piece) <= LIMIT => {
            text.extend([joint, piece]);
        }
        _ => texts.push(piece.into()),
    };
    for rows in paragraphs {
        let whole = rows.join("\n");
        if length(&whole) <= LIMIT {
            add(&whole, "\n\n");
        } else {
            rows.iter()
                .enumerate()
                .for_each(|(at, row)| add(row, if at == 0 { "\n\n" } else { "\n" }));
        }
    }
    texts
}

/// The card's start, a note, and its last paragraph, which says what to do.
fn abridged(paragraphs: &[Vec<String>], mut texts: Vec<String>, most: usize) -> Vec<String> {
    let call =
        paragraphs.last().map(|rows| rows.join("\n")).filter(|call| length(call) < LIMIT / 2);
    let end = [CUT.to_owned()].into_iter().chain(call).collect::<Vec<_>>().join("\n\n");
    texts.truncate(most - 1);
    let mut last = String::new();
    for row in paragraphs.iter().flatten().filter(|_| most == 1) {
        if length(&last) + length(row) + 1 + length(&end) > LIMIT {
            break;
        }
        last.extend([row, "\n"]);
    }
    texts.push(last + &end);
    texts
}

/// The files that fit one request beside `whole-message.txt`, and the names of the rest.
fn attachable(files: &[File]) -> (Vec<File>, Vec<&str>) {
    let (mut fitting, mut left_out, mut total) = (Vec::new(), Vec::new(), 0);
    for file in files.iter().filter(|file| file.size() > 0) {
        let fits = file.size() <= LARGEST_FILE && total + file.size() <= LARGEST_REQUEST;
        if fits && fitting.len() < MOST_FILES - 1 {
            total += file.size();
            fitting.push(file.clone());
        } else {
            left_out.push(file.name.as_str());
        }
    }
    (fitting, left_out)
}

fn plain(card: &Card) -> String {
    let lines = card.blocks.iter().map(|block| match block {
        Block::Title(text) | Block::Line(text) | Block::Small(text) => format!("{text}\n"),
        Block::Item(text) => format!("- {text}\n"),
        Block::Quote(text) | Block::Listing { text, .. } => format!("{text}\n"),
        Block::Gap => "\n".into(),
    });
    lines.collect()
}

#[cfg(test)]
mod tests;
