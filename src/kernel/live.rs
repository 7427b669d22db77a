//! Cards that follow a matter's state. A kind lists those that a matter has; this posts the new
//! ones, edits the changed ones, and takes the buttons off those that are gone.

use super::card::Card;
use super::ids::{ChannelId, MatterId};
use super::kind::Kind;
use super::letter::{Letter, Presence};
use super::turn::Turn;

/// `S` tells the kind what a card is about, so that it can say why the card is over.
#[derive(PartialEq)]
pub struct LiveCard<S> {
    /// Unique within the matter.
    pub key: String,
    pub subject: S,
    /// What stays once the card is retired.
    pub body: Card,
    /// Who it waits for, and its buttons.
    pub call: Card,
}

impl<S> LiveCard<S> {
    pub fn whole(&self) -> Card {
        self.body.clone().then(self.call.clone())
    }

    /// For showing once more on request: it pings nobody, and uploads nothing again.
    pub fn repeated(&self) -> Card {
        Card { files: Vec::new(), ..self.whole().quiet() }
    }
}

/// The letters that turn `old` into `new`. `farewell` takes the place of a retired card's call.
pub fn letters<S: PartialEq>(
    (channel, matter): (ChannelId, &MatterId),
    old: &[LiveCard<S>],
    new: &[LiveCard<S>],
    farewell: impl Fn(&S) -> Card,
) -> Vec<Letter> {
    let letter = |of, card, presence| address_card((channel, matter), of, card, presence);
    let gone = old.iter().filter(|old| new.iter().all(|new| new.key != old.key));
    let gone = gone
        .map(|old| letter(old, old.body.clone().then(farewell(&old.subject)), Presence::Amended));
    let changed = new.iter().filter(|new| !old.contains(new));
    gone.chain(changed.map(|new| letter(new, new.whole(), Presence::Shown))).collect()
}

/// Shows all of `cards` as they are now. Cards name people from the room's settings, so comparing
/// two states misses a change of those. The outbox skips unchanged ones.
pub fn refresh_cards<K: Kind, S>(
    turn: &mut Turn<K>,
    to: (ChannelId, &MatterId),
    cards: &[LiveCard<S>],
) {
    for card in cards {
        turn.post(address_card(to, card, card.whole(), Presence::Shown));
    }
}

fn address_card<S>(
    (channel, matter): (ChannelId, &MatterId),
    of: &LiveCard<S>,
    card: Card,
    presence: Presence,
) -> Letter {
    Letter::new(channel, card).live(format!("{matter}/{}", of.key), presence)
}
