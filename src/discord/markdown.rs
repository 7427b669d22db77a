//! Writes blocks as Discord's markdown, in which people's and agents' words stay words.

use unicode_segmentation::UnicodeSegmentation;

use crate::kernel::card::Block;
use crate::kernel::text::{Span, Text, visible};

/// The most code points that one message holds.
pub const LIMIT: usize = 2000;
/// Escaping at most doubles a piece, and this leaves room for the marks around it.
const PIECE: usize = 900;

/// A block as rows that each fit a message and stand alone, with every mark closed.
pub fn rows(block: &Block) -> Vec<String> {
    match block {
        Block::Title(text) => wrapped("### ", "### ", text),
        Block::Line(text) => wrapped("", "", text),
        Block::Item(text) => wrapped("- ", "", text),
        Block::Small(text) => wrapped("-# ", "-# ", text),
        Block::Quote(words) => {
            let lines = words.trim().lines().map(|line| match line.trim().is_empty() {
                // Discord drops the space from an empty quoted line, and then shows its mark.
                true => vec!["> \u{200B}".into()],
                false => wrapped("> ", "> ", &line.into()),
            });
            lines.flatten().collect()
        }
        Block::Listing { language, text } => {
            let text = visible(text.trim_end()).replace("``", "`\u{200B}`\u{200B}");
            let fenced =
                |piece: &str| format!("```{language}\n{}\n```", piece.trim_end_matches('\n'));
            pieces(&text, LIMIT - 40, '\n').map(fenced).collect()
        }
        Block::Gap => Vec::new(),
    }
}

pub fn length(text: &str) -> usize {
    text.chars().count()
}

fn wrapped(first: &str, further: &str, text: &Text) -> Vec<String> {
    let mut rows = Vec::new();
    let (mut mark, mut row) = (first, String::new());
    for piece in text.0.iter().flat_map(marked) {
        if length(&row) + length(&piece) > LIMIT - 8 {
            rows.extend(opened(mark, &std::mem::take(&mut row)));
            mark = further;
        }
        // A closing mark and an opening one would run together.
        if ['*', '`'].iter().any(|&end| row.ends_with(end) && piece.starts_with(end)) {
            row.push('\u{200B}');
        }
        row.push_str(&piece);
    }
    rows.extend(opened(mark, &row));
    rows
}

/// Puts a row behind its mark, where its own start could make a heading, list or quote.
fn opened(mark: &str, row: &str) -> Option<String> {
    let row = row.trim();
    let digits = row.len() - row.trim_start_matches(|first: char| first.is_ascii_digit()).len();
    Some(match row.split_at(digits) {
        ("", "") => return None,
        ("", row) if row.starts_with(['#', '-', '>']) => format!("{mark}\\{row}"),
        (number, rest) if digits > 0 && rest.starts_with(". ") => format!("{mark}{number}\\{rest}"),
        _ => format!("{mark}{row}"),
    })
}

fn marked(span: &Span) -> Vec<String> {
    let line = |words| visible(words).replace(['\n', '\r', '\t', '\u{2028}', '\u{2029}'], " ");
    let each =
        |line: String, mark: fn(&str) -> String| pieces(&line, PIECE, ' ').map(mark).collect();
    match span {
        Span::Plain(words) => each(unaddressed(line(words)), escaped),
        Span::Strong(words) => {
            each(unaddressed(line(words)), |piece| format!("**{}**", escaped(piece)))
        }
        Span::Code(words) => each(line(words), |piece| format!("`{}`", piece.replace('`', "ˋ"))),
        Span::Person(id) => vec![format!("<@{id}>")],
        Span::Channel(id) => vec![format!("<#{id}>")],
        Span::Time(at) => vec![format!("<t:{}:f>", at.as_second())],
        Span::Relative(at) => vec![format!("<t:{}:R>", at.as_second())],
    }
}

/// Breaks what looks like a mention. A backslash would change only how it is shown.
fn unaddressed(words: String) -> String {
    let calls = ["@everyone", "@here", "<@"];
    calls.iter().fold(words, |words, call| words.replace(call, &call.replace('@', "@\u{200B}")))
}

fn escaped(words: &str) -> String {
    let mut out = String::with_capacity(words.len());
    for word in words.split_inclusive(' ') {
        // Discord links a bare address as it stands, so a backslash would become part of it.
        let is_address = ["https://", "http://"].iter().any(|scheme| word.starts_with(scheme))
            && word
                .trim_end()
                .chars()
                .all(|one| one.is_alphanumeric() || "/:._-?=&%#+~,".contains(one));
        for character in word.chars() {
            out.extend((!is_address && "\\*_~`|<[".contains(character)).then_some('\\'));
            out.push(character);
        }
    }
    out
}

/// Cuts text into pieces of at most `most` code points, after `boundary` where it can.
fn pieces(mut text: &str, most: usize, boundary: char) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match text.char_indices().nth(most) {
            None => text.len(),
            Some((limit, _)) => match text[..limit].rfind(boundary) {
                Some(at) => at + boundary.len_utf8(),
                None => between_graphemes(text, limit),
            },
        };
        let piece;
        (piece, text) = text.split_at(end);
        (!piece.is_empty()).then_some(piece)
    })
}

/// The last place up to `limit` where a cut breaks no emoji or accented letter.
fn between_graphemes(text: &str, limit: usize) -> usize {
    // Looking no further than this keeps an endless run of accents from costing its square.
    let seen = &text[..text.ceil_char_boundary(limit + 1)];
    let last = seen.grapheme_indices(true).next_back().map(|(start, _)| start);
    last.filter(|start| *start > 0).unwrap_or(limit)
}
