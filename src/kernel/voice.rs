//! The sentences and lists that every kind of room has.

use std::fmt::Display;

use jiff::Timestamp;

use super::card::{Button, Card, File, Tone};
use super::grammar::{Commands, Grammar};
use super::ids::{MatterId, Seat, UserId};
use super::record::{Entry, Row};
use super::seats::Seats;
use super::text::{Span, Text, code, counted, excerpt, series, some_of, strong};
use crate::text;

/// What fits one message, so that the board never moves.
pub const ON_THE_BOARD: usize = 12;
const IN_A_LIST: usize = 50;
const BUTTONS_IN_A_ROW: usize = 5;

/// A kind's own words for what all kinds say.
#[derive(Clone, Copy)]
pub struct Voice {
    /// The slash command, such as `pact`.
    pub command: &'static str,
    /// What it calls a matter, such as `task`.
    pub matter: &'static str,
    /// Who makes the first matter, and with which command.
    pub to_begin: (&'static str, &'static str),
}

impl Voice {
    /// A command as a person would type it.
    pub fn typed(self, line: impl Display) -> Text {
        code(format!("/{} {line}", self.command).trim_end())
    }

    /// Adds a button, and the exact command that it gives in small print.
    pub fn signing(self, card: Card, button: Button) -> Card {
        card.small(text!["Or send: ", self.typed(&button.line)]).button(button)
    }

    pub fn no_such(self, id: &MatterId) -> Card {
        let none = format!("This room has no {} {id}. To list the open ones: ", self.matter);
        Card::saying(text![none, self.typed("status")])
    }

    /// The end of the answer to `help`.
    pub fn commands<C: Commands>(self) -> Card {
        let heading = text![strong("Commands"), ", after ", self.typed(""), " or a mention of me"];
        Card::default().gap().line(heading).items(Grammar::of::<C>().reference())
    }

    /// `state` says where a matter stands, such as "waiting for client to confirm".
    pub fn board<D>(self, open: &[&Row<D>], state: impl Fn(&Row<D>) -> String) -> Card {
        Card::titled(format!("📋 Open {}s", self.matter))
            .then(self.list(open, ON_THE_BOARD, state))
            .gap()
            .small(text!["To see how this room works: ", self.typed("help")])
            .button(mine_button())
            .in_one_message()
    }

    /// The answer to `status`.
    pub fn overview<D>(
        self,
        open: &[&Row<D>],
        undelivered: &[String],
        state: impl Fn(&Row<D>) -> String,
    ) -> Card {
        let lost = undelivered.last().map(|why| {
            let lost = counted(undelivered.len(), "message");
            format!("⚠️ {lost} of mine could not be sent this week. Last: {why}")
        });
        let list = self.list(open, IN_A_LIST, state);
        Card::titled(format!("Open {}s", self.matter)).then(list).gap().lines(lost)
    }

    /// The answer to `mine`. `show` gives the verb that shows a matter to whoever must act on it.
    pub fn mine<D>(
        self,
        mut open: Vec<&Row<D>>,
        person: UserId,
        state: impl Fn(&Row<D>) -> String,
        show: impl Fn(&Row<D>) -> &'static str,
    ) -> Card {
        open.retain(|row| row.waiting_on_people.contains(&person));
        if open.is_empty() {
            return Card::saying("Nothing is waiting for you.");
        }
        let card = Card::titled("Waiting for you").then(self.list(&open, IN_A_LIST, state));
        open[open.len().saturating_sub(BUTTONS_IN_A_ROW)..].iter().fold(card, |card, row| {
            let line = format!("{} {}", show(row), row.id);
            card.button(Button::new(format!("Show {}", row.id), Tone::Neutral, line))
        })
    }

    fn list<D>(self, rows: &[&Row<D>], most: usize, state: impl Fn(&Row<D>) -> String) -> Card {
        if rows.is_empty() {
            let (who, line) = self.to_begin;
            return Card::saying(text![format!("None. {who} with "), self.typed(line)]);
        }
        let (older, newest) = rows.split_at(rows.len().saturating_sub(most));
        let older = older.first().map(|oldest| {
            let older = counted(older.len(), &format!("older {}", self.matter));
            format!("Not shown: {older}, from {} on.", oldest.id)
        });
        let lines = newest.iter().map(|row| {
            let middle = format!(" {} · {} · ", excerpt(&row.title, 45), state(row));
            text![strong(&row.id), middle, Span::Relative(row.since)]
        });
        Card::default().items(lines).lines(older)
    }
}

pub fn mine_button() -> Button {
    Button::new("What waits for me?", Tone::Neutral, "mine")
}

/// "@Ada or @Ben".
pub fn any_of(people: &[UserId]) -> Text {
    series(people.iter().copied(), "or")
}

/// "client (@Ada) and operations (@Ben or @Chen)".
pub fn with_holders<'a>(all: &Seats, seats: impl IntoIterator<Item = &'a Seat>) -> Text {
    let held = |seat| text![strong(seat), " (", any_of(&all.holders([seat])), ")"];
    series(seats.into_iter().map(held), "and")
}

/// The answer to `history`.
pub fn history(id: &MatterId, ledger: &[Entry]) -> Card {
    let told = ledger.iter().filter(|entry| !entry.fact.story.is_empty());
    Card::titled(format!("History of {id}"))
        .items(told.map(|entry| text![Span::Time(entry.at), " · ", &entry.fact.story]))
}

/// Said once for a run of pauses.
pub fn paused(what: impl Display, to: &[UserId], cause: &str, until: Timestamp) -> Card {
    Card::saying(text!["⏸ ", any_of(to), ", ", strong(what), " is paused."])
        .quote(cause)
        .line(text!["Nothing is lost. It tries again by itself, next ", Span::Relative(until), "."])
        .pinging(to.iter().copied())
}

/// Posting the ledger's hash puts a copy of it beyond the host's reach.
pub fn receipt(what: impl Display, ledger_hash: &str, files: Vec<File>) -> Card {
    let says = "A signed record of who agreed to what. Keep these files together.";
    Card::saying(text!["🧾 ", strong(format!("Receipt for {what}.")), " ", says])
        .small(text!["The ledger then ended at ", code(ledger_hash)])
        .attach(files)
}

pub fn restored(backed_up: Timestamp) -> Card {
    Card::titled("♻️ This room was restored from a backup")
        .line(text!["Whatever was done here after ", Span::Time(backed_up), " is no longer on record."])
        .items([
            "Unfinished work must be signed again, since someone may have objected meanwhile.",
            "Cards from after that time are out of date. Send again any command that you still mean.",
            "Numbers skip ahead, so that none is used twice.",
        ])
}

pub fn too_many_commands(most: u32, from: Timestamp) -> Card {
    let why =
        format!("Nothing was recorded: you have set agents to work {most} times within an hour.");
    Card::saying(why).line(text![
        "You can again ",
        Span::Relative(from),
        ". Other commands still work."
    ])
}

pub fn abandoned_button() -> Card {
    Card::saying("Nothing was recorded: this card is no longer on record.")
        .line("The room was restored from a backup that is older than the card.")
        .button(mine_button())
}

pub fn overtaken_by_withdrawal(withdrawal: &str) -> Card {
    let later = code(excerpt(withdrawal, 60));
    Card::saying(text![
        "Nothing was recorded: after this you sent ",
        later,
        ", which I read first."
    ])
    .line("If you still mean this, send it again.")
}

/// For a person whom a change of the room's settings has put in charge of open matters.
pub fn now_waiting_for(person: UserId, matters: &[&MatterId]) -> Card {
    let verb = if matters.len() == 1 { "waits" } else { "wait" };
    let waiting =
        format!(", you have a new part in this room. {} now {verb} for you.", some_of(matters, 8));
    Card::saying(text![person, waiting]).button(mine_button()).pinging([person])
}

pub fn jobs_dropped(count: usize) -> Card {
    Card::saying(format!("⚠️ {} in my database could not be read.", counted(count, "pending job")))
        .line("Work that follows from the records goes on. If an answer, a file check or a receipt does not arrive, ask for it again.")
}
