//! A withdrawal that races with consent while the bot is behind. This plays the transport's part
//! around the real `Intake`: typed messages are also in the history, and interactions are not.

use std::collections::BTreeSet;

use pactroom::engine::input::{Command, Event};
use pactroom::engine::intake::{Entry, Intake};

use super::run::Run;
use super::{Move, World, one_in};

const QUEUE_CAPACITY: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Typed,
    /// Typed, and edited before the bot has read it.
    Edited,
    Interaction,
}

impl<W: World> Run<W> {
    pub(super) async fn play_backlog(&mut self) {
        let open = self.rows.iter().filter(|row| row.open);
        let Some(row) = self.rng.choice(open.collect::<Vec<_>>()) else { return };
        let withdrawal = self.world.make_withdrawal(&mut self.rng, row);
        let consent = self.world.helpful_move(row);
        let earlier = consent.clone().filter(|_| self.rng.bool());
        let is_downtime = one_in(&mut self.rng, 3);
        let mut forms = Vec::new();
        for sent in [earlier, Some(withdrawal), consent].into_iter().flatten() {
            let choices = [Form::Typed, Form::Edited, Form::Interaction];
            let form = choices[self.rng.usize(..if is_downtime { 2 } else { 3 })];
            self.say(format_args!("in a backlog, {form:?}: {sent:?}"));
            self.sent.push(sent);
            forms.push((self.sent.len(), form));
        }
        self.unrepeatable_count = self.sent.len();

        // `None` is an outsider's command, of which enough can come to fill the queue.
        let (mut intake, room) = (Intake::new(QUEUE_CAPACITY), self.engine.rooms().remove(0));
        if is_downtime {
            intake.request_catch_up();
        }
        for _ in 0..self.rng.usize(..=QUEUE_CAPACITY + 1) {
            intake.push(None, None).ok();
        }
        let mut refused = Vec::new();
        for &(id, form) in forms.iter().filter(|_| !is_downtime) {
            let withdrawer = self.build_backlog_command(id, form).find_withdrawer(&room);
            // Only history shows a message as edited; live, it arrives as it was first typed.
            let live_form = if form == Form::Edited { Form::Typed } else { form };
            if intake.push(Some((id, live_form)), withdrawer).is_err() && form == Form::Interaction
            {
                refused.push(id);
            }
        }
        let mut order = Vec::new();
        while let Some(entry) = intake.pop() {
            match entry {
                Entry::Event { event, .. } => order.extend(event),
                Entry::CatchUp { .. } => {
                    order.extend(intake.take_withdrawals().into_iter().flatten());
                    order.extend(forms.iter().filter(|(_, form)| *form != Form::Interaction));
                }
            }
        }

        // The model counts a withdrawal because it was sent, whatever became of it.
        for id in refused.into_iter().filter(|id| is_withdrawal::<W>(&self.sent[id - 1])) {
            self.world.heard(&self.sent[id - 1], &self.rows, &self.rows);
        }
        let mut applied = BTreeSet::new();
        for (id, form) in order {
            let sent = self.sent[id - 1].clone();
            let is_overtaken = applied
                .range(id + 1..)
                .map(|later: &usize| &self.sent[later - 1])
                .any(|later| is_withdrawal::<W>(later) && later.person == sent.person);
            let is_void = !is_withdrawal::<W>(&sent) && (form == Form::Edited || is_overtaken);
            let is_repeat = !applied.insert(id);
            let (rows, entry_count) = (self.rows.clone(), self.count_ledger_entries().await);
            self.apply(Event::Command(self.build_backlog_command(id, form).into())).await;
            if is_void || is_repeat {
                assert_eq!(
                    self.count_ledger_entries().await,
                    entry_count,
                    "an edited, overtaken or repeated command counted"
                );
            } else {
                self.world.heard(&sent, &rows, &self.rows);
            }
        }
    }

    fn build_backlog_command(&self, id: usize, form: Form) -> Command {
        let (mut command, _) = self.build_command(id, form != Form::Interaction);
        if form == Form::Edited {
            command.mark_edited(&self.engine.rooms()[0].grammar);
        }
        command
    }
}

fn is_withdrawal<W: World>(sent: &Move) -> bool {
    W::WITHDRAWING.contains(&sent.word(0))
}
