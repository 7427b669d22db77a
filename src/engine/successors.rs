//! Tells people about the open matters that a change of settings has handed to them.

use std::collections::{BTreeMap, BTreeSet};

use super::Room;
use crate::kernel::ids::{MatterId, UserId};
use crate::kernel::kind::Kind;
use crate::kernel::letter::Letter;
use crate::kernel::turn::{Changes, Mail};
use crate::kernel::voice;

impl<K: Kind> Room<K> {
    /// An edited card notifies nobody, so each new holder gets a message, unless `changes` has one.
    pub(super) fn notify_successors(&self, changes: &mut Changes<K>) {
        let is_notified = |person: &UserId| {
            changes.mail.iter().any(|mail| {
                matches!(mail, Mail::Post(letter) if letter.live.is_none() && letter.card.ping.contains(person))
            })
        };
        let mut handed_over = BTreeMap::<UserId, Vec<&MatterId>>::new();
        for (id, matter) in &changes.matters {
            let new = self.kind.row(matter);
            // A matter that has moved on posts new cards, and those notify.
            let old =
                self.open.get(id).filter(|old| (&old.phase, old.hash) == (&new.phase, new.hash));
            let Some(old) = old else { continue };
            let people = BTreeSet::from_iter(new.waiting_on_people);
            for person in
                people.into_iter().filter(|person| !old.waiting_on_people.contains(person))
            {
                handed_over.entry(person).or_default().push(id);
            }
        }
        handed_over.retain(|person, _| !is_notified(person));
        for (person, ids) in handed_over {
            let channel = self.kind.channels()[0];
            changes
                .mail
                .push(Mail::Post(Letter::new(channel, voice::now_waiting_for(person, &ids))));
        }
    }
}
