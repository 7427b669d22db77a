//! Applies what people send to a room.

use tokio_util::sync::CancellationToken;

use super::Room;
use super::commit::Cause;
use super::decide::Decision;
use super::input::{Command, Event, Route};
use crate::kernel::card::Card;
use crate::kernel::grammar::{Param, first_word};
use crate::kernel::ids::{ChannelId, MatterId};
use crate::kernel::input::{Remark, Request};
use crate::kernel::kind::Kind;
use crate::kernel::letter::Letter;
use crate::kernel::offer::Act;
use crate::kernel::turn::{Mail, in_order};
use crate::kernel::voice;
use crate::store::{self, Result};

/// The most that Discord shows.
const MOST_COMPLETIONS: usize = 25;

impl<K: Kind> Room<K> {
    pub(super) async fn hear(&mut self, event: &mut Event) -> Result<()> {
        match event {
            Event::Command(command) => self.obey(command).await?,
            Event::Talk(channel, remarks) => self.overhear(*channel, remarks).await?,
            Event::Revised(id, text) => {
                let text = text.as_deref().map(|text| self.services.secrets.redact(text));
                let db = &mut *self.services.store.lock().await;
                store::inbox::revise(db, &self.name, *id, text.as_deref()).await?;
            }
            Event::Complete(typed, answer) => {
                answer.take().map(|answer| answer.send(self.completions(typed)));
            }
            Event::Ping(answer) => drop(answer.take().map(|answer| answer.send(()))),
            Event::Behind => self.caught_up = false,
            Event::CaughtUp => self.caught_up = true,
        }
        Ok(())
    }

    async fn overhear(&self, channel: ChannelId, remarks: &mut [Remark]) -> Result<()> {
        let Some(latest) = remarks.last().map(|remark| remark.id) else { return Ok(()) };
        for remark in remarks.iter_mut().rev().take(store::inbox::REMARKS_KEPT) {
            remark.text = self.services.secrets.redact(&remark.text);
        }
        let mut db = self.services.store.lock().await;
        let mut tx = store::begin(&mut db).await?;
        store::inbox::remember(&mut tx, &self.name, remarks, true).await?;
        store::inbox::advance(&mut tx, channel, latest).await?;
        Ok(tx.commit().await?)
    }

    async fn obey(&mut self, command: &mut Command) -> Result<()> {
        let Command { request, line, options, timeline, route } = command;
        let act = &request.act;
        // Ids rise with time, so only one that is not the newest needs looking up.
        let is_newest = act.source > self.newest_command;
        self.newest_command = self.newest_command.max(act.source);
        if !is_newest
            && store::inbox::contains(&mut *self.services.store.lock().await, act.source).await?
        {
            return Ok(());
        }
        let redact = |text: &String| self.services.secrets.redact(text);
        let line = line.as_ref().map(redact).map_err(Card::clone);
        let mut parsed = line.clone().and_then(|line| match options {
            Some(options) => {
                self.parser.parse_options(&line, &Vec::from_iter(options.iter().map(redact)))
            }
            None => self.parser.parse(&line),
        });
        if let Some(line) = line.as_ref().ok().filter(|line| !self.parser.grammar.is_reading(line))
        {
            if timeline.is_some_and(|timeline| self.restores.is_abandoned(timeline)) {
                parsed = Err(voice::abandoned_button());
            } else if !is_newest
                && let Some(withdrawal) = self.find_later_withdrawal(act, line).await?
            {
                parsed = Err(voice::overtaken_by_withdrawal(&withdrawal));
            }
        }
        let runs_a_model = parsed.as_ref().is_ok_and(K::runs_a_model);
        let decided = match parsed {
            Ok(parsed) => self.rule_on(request, &parsed).await?,
            Err(refusal) => Err(refusal),
        };
        let (line, obeyed) = (line.unwrap_or_default(), decided.is_ok());
        let verb = self.parser.grammar.verb(first_word(&line).0);
        tracing::debug!(room = %self.name, person = %act.by.id, verb = verb.map(|verb| &verb.name), obeyed, "command");
        let mut decision = decided.unwrap_or_else(|refusal| {
            let mut decision = self.no_change();
            decision.changes.mail.push(Mail::Reply(refusal));
            decision
        });

        let changes_nothing = decision.changes.changes_nothing();
        let mail = &mut decision.changes.mail;
        self.stamp_buttons(mail);
        let (typed_in, mut replies) = match route {
            Route::Typed(channel) => {
                *mail = mail.drain(..).flat_map(|mail| in_reply_to(request, mail)).collect();
                (Some(*channel), Vec::new())
            }
            Route::Interaction(_) => (None, mail.iter().filter_map(reply).collect()),
        };
        // A typed command is heard again after a crash, so its answer must be stored first.
        let answers_first = changes_nothing && typed_in.is_none();
        if answers_first {
            answer(route, std::mem::take(&mut replies), Vec::new());
            // Hearing this again would do no harm. What was refused must stay refused.
            if obeyed && mail.iter().all(|mail| matches!(mail, Mail::Reply(_))) {
                return Ok(());
            }
        }
        // A refused slash command was seen by nobody else, so agents must not quote it.
        let has_words = obeyed && verb.is_some_and(|verb| verb.params.iter().any(Param::is_text));
        let remark =
            has_words.then(|| Remark { id: act.source, by: act.by.clone(), text: line.clone() });
        let runs_a_model = runs_a_model && obeyed;
        let cause = Cause::Command {
            act,
            line: &line,
            was_applied: obeyed,
            typed_in,
            remark,
            runs_a_model,
        };
        match self.commit(decision, cause).await {
            Ok(committed) => answer(route, replies, committed.stopping),
            // It has been answered, and trying again would answer it twice.
            Err(error) if answers_first && error.is_passing() => tracing::debug!("{error}"),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn find_later_withdrawal(&self, act: &Act, line: &str) -> Result<Option<String>> {
        let grammar = &self.parser.grammar;
        let Some(matter) = grammar.find_matter_id(line) else { return Ok(None) };
        let get_verb = |line: &str| grammar.verb(first_word(line).0).map(|verb| &verb.name);
        let (verb, is_withdrawal) = (get_verb(line), grammar.is_withdrawing(line));
        let db = &mut *self.services.store.lock().await;
        let later_lines = store::inbox::list_later_lines(db, &self.name, act).await?;
        let found = later_lines.into_iter().find(|(later, was_applied)| {
            grammar.is_withdrawing(later)
                && grammar.find_matter_id(later).as_ref() == Some(&matter)
                // A withdrawal yields only to a newer one of its own kind that took effect.
                && (!is_withdrawal || (*was_applied && get_verb(later) == verb))
        });
        Ok(found.map(|(later, _)| later))
    }

    async fn rule_on(
        &self,
        request: &Request,
        command: &K::Command,
    ) -> Result<std::result::Result<Decision<K>, Card>> {
        let decided = self.decide(|kind, turn| kind.command(turn, request, command)).await?;
        let decided = decided.map(|(decision, ())| decision);
        let Some(decision) = decided.as_ref().ok().filter(|_| K::runs_a_model(command)) else {
            return Ok(decided);
        };
        let db = &mut *self.services.store.lock().await;
        let refusal = self.services.limits.too_eager(db, request.act.by.id, decision.now).await?;
        Ok(refusal.map_or(decided, Err))
    }

    /// Open matters whose id or title contains `typed`, newest first.
    fn completions(&self, typed: &str) -> Vec<(MatterId, String)> {
        let typed = typed.trim().to_lowercase();
        let rows = in_order(&self.open).into_iter().rev();
        let labelled = rows.map(|row| (row.id.clone(), format!("{} · {}", row.id, row.title)));
        let fitting = labelled.filter(|(_, label)| label.to_lowercase().contains(&typed));
        fitting.take(MOST_COMPLETIONS).collect()
    }
}

/// Gives an interaction its replies, once the jobs that its command stopped are gone.
fn answer(route: &mut Route, replies: Vec<Card>, stopping: Vec<CancellationToken>) {
    let Route::Interaction(waiting) = route else { return };
    let Some(waiting) = waiting.take() else { return };
    if stopping.is_empty() {
        waiting.send(replies).ok();
        return;
    }
    tokio::spawn(async move {
        for gone in stopping {
            gone.cancelled().await;
        }
        waiting.send(replies).ok();
    });
}

fn reply(mail: &Mail) -> Option<Card> {
    match mail {
        Mail::Reply(card) => Some(card.clone()),
        Mail::Announcement(_) | Mail::Post(_) => None,
    }
}

/// Addresses a typed command's mail. Whoever typed it always hears back where they typed.
fn in_reply_to(request: &Request, mail: Mail) -> Vec<Mail> {
    let back = |letter| Mail::Post(Letter { reply_to: Some(request.act.source), ..letter });
    match mail {
        Mail::Reply(card) => vec![back(Letter::new(request.channel, card))],
        Mail::Announcement(letter) if letter.to == request.channel.into() => vec![back(letter)],
        Mail::Announcement(letter) => {
            let copy = Letter::new(request.channel, letter.card.clone().quiet());
            vec![Mail::Post(letter), back(copy)]
        }
        Mail::Post(_) => vec![mail],
    }
}
