//! Looking at the world, and waiting for it.

use std::collections::HashSet;
use std::fmt::Write;
use std::time::Instant;

use serde_json::Value;

use super::Discord;
use super::message::Message;
use super::server::Request;
use super::world::{Channel, World};

/// How many of each channel's messages, and of the requests, a transcript shows.
const RECENT: usize = 40;

/// A copy of a thread's state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    pub id: u64,
    pub name: String,
    pub archived: bool,
    pub locked: bool,
}

impl World {
    /// A channel's public messages, oldest first, without Discord's own notices.
    pub fn messages(&self, channel: u64) -> impl DoubleEndedIterator<Item = &Message> {
        let messages = self.channel(channel).history.iter().map(|id| &self.messages[id]);
        messages.filter(|message| !message.is_notice())
    }

    /// Any message that has not been deleted, ephemeral ones too.
    pub fn message(&self, id: u64) -> Option<&Message> {
        self.messages.get(&id)
    }

    pub fn threads(&self, channel: u64) -> impl Iterator<Item = &Channel> {
        self.channels.values().filter(move |thread| thread.parent == Some(channel))
    }

    /// The commands that the bot has registered.
    pub fn commands(&self, guild: u64) -> &[Value] {
        &self.guilds[&guild].commands
    }

    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    /// How many requests were answered with 429.
    pub fn rate_limited(&self) -> usize {
        self.requests.iter().filter(|request| request.status == Some(429)).count()
    }

    /// When each IDENTIFY arrived, refused ones too.
    pub fn identifies(&self) -> &[Instant] {
        &self.gateway.identifies
    }

    pub fn resumes(&self) -> usize {
        self.gateway.resumes
    }

    pub fn heartbeats(&self) -> usize {
        self.gateway.heartbeats
    }

    pub fn refused_connections(&self) -> usize {
        self.gateway.refused
    }

    /// The latest messages and requests, for a failure's report.
    pub fn transcript(&self) -> String {
        let mut out = String::new();
        self.write_transcript(&mut out).expect("a string takes any text");
        out
    }

    fn write_transcript(&self, out: &mut String) -> std::fmt::Result {
        for channel in self.channels.values() {
            writeln!(out, "#{} ({})", channel.name, channel.id)?;
            let mut messages: Vec<_> = self
                .messages
                .values()
                .filter(|m| m.channel == channel.id && !m.is_notice())
                .collect();
            messages.sort_by_key(|message| message.id);
            for message in recent(&messages) {
                write!(out, "  {}", self.users[&message.author].name)?;
                if let Some(viewer) = message.only_for {
                    write!(out, ", only to {}", self.users[&viewer].name)?;
                }
                let text = if message.is_loading() { "(thinking)".into() } else { message.text() };
                write!(out, ": {}", text.replace('\n', "\n    "))?;
                message.labels().iter().try_for_each(|label| write!(out, " [{label}]"))?;
                message.files.iter().try_for_each(|file| write!(out, " <{}>", file.name))?;
                writeln!(out)?;
            }
        }
        writeln!(out, "requests")?;
        for Request { method, path, status, .. } in recent(&self.requests) {
            let status = status.map_or("no answer".into(), |status| status.to_string());
            writeln!(out, "  {method} {path}: {status}")?;
        }
        let (identifies, connected) = (self.identifies().len(), self.is_connected());
        writeln!(
            out,
            "identifies: {identifies}, resumes: {}, connected: {connected}",
            self.resumes()
        )?;
        writeln!(out, "violations: {:#?}", self.violations)
    }
}

fn recent<T>(all: &[T]) -> &[T] {
    &all[all.len().saturating_sub(RECENT)..]
}

impl Discord {
    /// The world is locked while `look` runs, so it must not call the stand-in.
    pub fn look<T>(&self, look: impl FnOnce(&World) -> T) -> T {
        look(&self.shared.lock())
    }

    pub fn messages(&self, channel: u64) -> Vec<Message> {
        self.look(|world| world.messages(channel).cloned().collect())
    }

    /// A message as it is now. Panics if it has been deleted.
    pub fn message(&self, id: u64) -> Message {
        let message = self.look(|world| world.message(id).cloned());
        message.unwrap_or_else(|| panic!("there is no message {id}"))
    }

    pub fn threads(&self, channel: u64) -> Vec<Thread> {
        let copy = |&Channel { id, ref name, archived, locked, .. }: &Channel| Thread {
            id,
            name: name.clone(),
            archived,
            locked,
        };
        self.look(|world| world.threads(channel).map(copy).collect())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.look(|world| world.requests.clone())
    }

    /// Each time that the bot broke a limit or used a route that is not known here.
    pub fn violations(&self) -> Vec<String> {
        self.look(|world| world.violations.clone())
    }

    /// Waits until `test` passes. It must not call the stand-in.
    pub async fn until(&self, mut test: impl FnMut(&World) -> bool) {
        self.find(|world| test(world).then_some(())).await;
    }

    /// Waits until `find` finds something. It must not call the stand-in.
    pub async fn find<T>(&self, find: impl FnMut(&World) -> Option<T>) -> T {
        self.shared.wait("a condition", find).await
    }

    /// Waits for the `n`th IDENTIFY, counting from 1, and tells when it came.
    pub async fn identified(&self, n: usize) -> Instant {
        let what = format!("IDENTIFY number {n}");
        self.shared.wait(&what, |world| world.identifies().get(n - 1).copied()).await
    }

    /// Waits until the bot has registered commands in a guild.
    pub async fn registered(&self, guild: u64) -> Vec<Value> {
        let commands =
            |world: &World| Some(world.commands(guild).to_vec()).filter(|c| !c.is_empty());
        self.shared.wait("commands to be registered", commands).await
    }

    /// Waits for the first of the bot's messages to contain `text`.
    ///
    /// These waits go through every version that a message has had, so an edit cannot hide a
    /// match, and return the version that matched.
    pub async fn wait_for(&self, channel: u64, text: &str) -> Message {
        self.wait_for_nth(channel, text, 1).await
    }

    /// Waits for one more message with `text` than the earlier waits for that same text found.
    pub async fn wait_for_next(&self, channel: u64, text: &str) -> Message {
        let seen = self.look(|world| world.channel(channel).seen.get(text).copied());
        self.wait_for_nth(channel, text, seen.unwrap_or(0) + 1).await
    }

    /// Waits for the `n`th distinct message to contain `text`, counting from 1.
    pub async fn wait_for_nth(&self, channel: u64, text: &str, n: usize) -> Message {
        let mut matched = HashSet::new();
        let message = self
            .scan(channel, 0, &format!("message {n} with {text:?}"), |version| {
                version.contains(text) && matched.insert(version.id) && matched.len() == n
            })
            .await;
        let mut world = self.shared.lock();
        let seen = world.channel_mut(channel).seen.entry(text.into()).or_default();
        *seen = n.max(*seen);
        message
    }

    /// Waits for a post or edit with `text` that came after the message or interaction `id`.
    /// Its cost does not grow with the channel.
    pub async fn wait_after(&self, channel: u64, id: u64, text: &str) -> Message {
        let what = format!("{text:?} after {id}");
        self.scan(channel, id, &what, |version| version.contains(text)).await
    }

    /// Shows `wanted` each version later than `after` once, in order, until it takes one.
    async fn scan(
        &self,
        channel: u64,
        mut after: u64,
        what: &str,
        mut wanted: impl FnMut(&Message) -> bool,
    ) -> Message {
        let what = format!("{what} in #{}", self.look(|world| world.channel(channel).name.clone()));
        let find = |world: &World| {
            let versions = &world.channel(channel).versions;
            let unread = &versions[versions.partition_point(|version| version.stamp <= after)..];
            after = unread.last().map_or(after, |version| version.stamp);
            unread.iter().find(|version| wanted(version)).cloned()
        };
        self.shared.wait(&what, find).await
    }
}
