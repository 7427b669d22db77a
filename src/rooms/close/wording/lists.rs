//! The board, and help.

use std::collections::BTreeMap;

use super::CLOSE;
use crate::kernel::card::Card;
use crate::kernel::kind::Kind;
use crate::kernel::record::Row;
use crate::kernel::text::{code, counted, excerpt, strong};
use crate::kernel::voice::{ON_THE_BOARD, any_of, mine_button};
use crate::rooms::close::Close;
use crate::rooms::close::case::{Detail, Phase};
use crate::rooms::close::command::Command;
use crate::text;

/// In characters. With its title and end, a page fits one message.
const PAGE: usize = 1600;
/// Each is pinned, and a channel has only so many pins.
const MOST_PAGES: usize = 15;

pub fn phase(phase: Phase) -> &'static str {
    match phase {
        Phase::Investigating => "with the investigator",
        Phase::AwaitingEvidence => "waiting for evidence",
        Phase::AwaitingDecision => "waiting for a decision",
        Phase::Approved => "approved, and waiting to be closed",
        Phase::Rejected => "rejected, and waiting to be closed",
        Phase::Mended => "mended, and waiting to be closed",
        Phase::Closed => "closed",
        Phase::Paused => "paused",
        Phase::Blocked => "blocked, and waiting for a retry",
    }
}

/// "waiting for evidence (preparer)".
pub fn state(row: &Row<Detail>) -> String {
    let state = Phase::named(&row.phase).map_or("", phase);
    row.waiting_on.first().map_or(state.into(), |office| format!("{state} ({office})"))
}

/// A few cases get a line each. Many are listed by their ids, under what they wait for.
pub fn board(open: &[&Row<Detail>]) -> Vec<Card> {
    if open.len() <= ON_THE_BOARD {
        return vec![CLOSE.board(open, state)];
    }
    let mut groups = BTreeMap::<_, Vec<&Row<Detail>>>::new();
    for row in open {
        let group = (Phase::named(&row.phase), &row.waiting_on, &row.detail.entity);
        groups.entry(group).or_default().push(row);
    }
    let (mut pages, mut room_left, mut listed) = (Vec::<Card>::new(), 0, 0);
    for rows in groups.values() {
        let (entity, mut rest) = (excerpt(&rows[0].detail.entity, 30), &rows[..]);
        let entity = if entity.is_empty() { "No entity".into() } else { entity };
        let heading = text![strong(entity), format!(" · {} {}", rows.len(), state(rows[0]))];
        // Escaping can double the entity's name.
        let heading_size = heading.to_string().len() + rows[0].detail.entity.len().min(30) + 10;
        while !rest.is_empty() && (pages.len() < MOST_PAGES || room_left > PAGE / 8) {
            if room_left <= PAGE / 8 {
                pages.push(Card::default());
                room_left = PAGE;
            }
            room_left = room_left.saturating_sub(heading_size);
            let fits = |row: &&&Row<Detail>| {
                room_left.checked_sub(row.id.0.len() + 1).map(|left| room_left = left).is_some()
            };
            let ids: Vec<&str> = rest.iter().take_while(fits).map(|row| &*row.id.0).collect();
            (rest, listed) = (&rest[ids.len()..], listed + ids.len());
            let page = pages.pop().unwrap_or_default();
            let lines = [heading.clone(), code(ids.join(" "))];
            pages.push(page.lines(lines.into_iter().filter(|_| !ids.is_empty())));
        }
    }
    let (count, unlisted) = (pages.len(), open.len() - listed);
    let framed = (1..).zip(pages).map(|(number, page)| {
        let card =
            Card::titled(format!("📋 Open cases, page {number}")).then(page).in_one_message();
        if number < count {
            return card;
        }
        card.lines((unlisted > 0).then(|| format!("Not shown: {}.", counted(unlisted, "case"))))
            .small(text!["To see a case and act on it: ", CLOSE.typed("status ID")])
            .button(mine_button())
    });
    framed.collect()
}

pub fn help(room: &Close) -> Card {
    let (members, reviewers) = (any_of(&room.members()), any_of(&room.reviewers.everyone()));
    Card::titled("How this room works")
        .items([
            text![members, " sends the month's file. Code checks every row, and opens a case for each that fails."],
            text!["An agent investigates, and asks for commentary and evidence. It can only recommend."],
            text!["A reviewer (", reviewers, ") approves or rejects the exact case, and closes it."],
        ])
        .line("The buttons do most of this. Ordinary talk never decides anything.")
        .then(CLOSE.commands::<Command>())
}
