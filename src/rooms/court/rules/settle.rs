//! What follows from any change to a hearing: today's seats, its waiting time, its live cards.

use serde_json::json;

use crate::kernel::ids::{MatterId, Seat};
use crate::kernel::offer::Offer;
use crate::kernel::record::Fact;
use crate::kernel::restores::SKIPPED_ON_RESTORE;
use crate::kernel::text::listed;
use crate::kernel::turn::Ruling;
use crate::kernel::{hold, live};
use crate::rooms::court::hearing::Hearing;
use crate::rooms::court::wording::{live_cards, notices};
use crate::rooms::court::{Court, Turn, job};

impl Court {
    pub(super) fn settle(&self, turn: &mut Turn, before: Option<&Hearing>, mut hearing: Hearing) {
        if hearing.phase().is_open() {
            self.apply_seats(turn, &mut hearing);
            self.void_unseated(turn, &mut hearing);
        }
        let jobs = job::called_for(&hearing);
        hold::end_idle_pause(&mut hearing.hold, &mut hearing.pauses, &jobs);
        let situation = |it: &Hearing| (it.phase(), it.run.number, it.last_amendment);
        if before.map(situation) != Some(situation(&hearing)) {
            hearing.wait.begin_anew(turn.now);
        }
        if !hearing.waiting_on().is_empty() && hearing.wait.take_reminder(turn.now) {
            self.tell_team(turn, notices::reminder(self, &hearing));
        }
        let old = before.map(|before| live_cards::of(self, before)).unwrap_or_default();
        let (new, farewell) =
            (live_cards::of(self, &hearing), |it: &_| live_cards::farewell(it, &hearing));
        for letter in live::letters((self.team, &hearing.id), &old, &new, farewell) {
            if before.is_none() { turn.announce(letter) } else { turn.post(letter) }
        }
        turn.save(hearing.id.clone(), hearing);
    }

    pub(in crate::rooms::court) fn look_again(&self, turn: &mut Turn, id: &MatterId) -> Ruling {
        self.edit(turn, id, |_, _| Ok(()))?;
        let cards = live_cards::of(self, &self.hearing(turn, id)?);
        live::refresh_cards(turn, (self.team, id), &cards);
        Ok(())
    }

    /// An owner may have changed their terms after the backup was made, so each adopts again.
    pub(super) fn after_restore(&self, turn: &mut Turn, hearing: &mut Hearing) {
        let skipped = SKIPPED_ON_RESTORE * (turn.restores - hearing.restores);
        let is_open = hearing.phase().is_open();
        hearing.restores = turn.restores;
        hearing.last_board += skipped;
        hearing.last_amendment += skipped;
        hearing.wait.number += skipped;
        hearing.run.number += skipped;
        let mut voided = Vec::new();
        for (seat, owner) in &mut hearing.owners {
            hearing.last_versions.entry(seat.clone()).or_default();
            voided.extend(owner.terms.iter_mut().filter(|_| is_open).flat_map(Offer::void_all));
        }
        hearing.last_versions.values_mut().for_each(|last| *last += skipped);
        hearing.bundle_mut().filter(|_| is_open).map(Offer::void_all);
        // A waiting question offers a version whose number may have been used since.
        if hearing.question().is_some() {
            self.begin_run(turn, hearing);
        }
        let story = "The room was restored from a backup.";
        turn.record(&hearing.id, Fact::new("restore", story).with(json!({"void": voided})));
        if !voided.is_empty() {
            self.tell_team(turn, notices::again(self, hearing, story));
        }
    }

    /// A board must answer to every seat's terms, so other seats mean another run.
    fn apply_seats(&self, turn: &mut Turn, hearing: &mut Hearing) {
        let seats = self.seats.names();
        if hearing.owners.keys().eq(&seats) && seats.contains(&hearing.opener) {
            return;
        }
        let mut old = std::mem::take(&mut hearing.owners);
        let kept = |seat: &Seat| (seat.clone(), old.remove(seat).unwrap_or_default());
        hearing.owners = seats.iter().map(kept).collect();
        if let Some(first) = seats.first().filter(|_| !seats.contains(&hearing.opener)) {
            hearing.opener = first.clone();
        }
        let story = format!("The owners are now {}.", listed(&seats));
        turn.record(&hearing.id, Fact::new("settings", &story));
        self.begin_run(turn, hearing);
        self.tell_team(turn, notices::again(self, hearing, &story));
    }

    fn void_unseated(&self, turn: &mut Turn, hearing: &mut Hearing) {
        let terms = hearing.owners.values_mut().filter_map(|owner| owner.terms.as_mut());
        let mut voided: Vec<_> = terms.flat_map(|it| it.void_unseated(&self.seats)).collect();
        voided
            .extend(hearing.bundle_mut().into_iter().flat_map(|it| it.void_unseated(&self.seats)));
        let gone = voided.into_iter().map(|(seat, signature)| (seat, signature.act.by.name));
        for (seat, name) in std::collections::BTreeSet::from_iter(gone) {
            let story = format!("{name} left the seat {seat}, so what they signed is void.");
            turn.record(&hearing.id, Fact::new("void", &story).with(json!({"seats": [seat]})));
            self.tell_team(turn, notices::again(self, hearing, &story));
        }
    }
}
