//! The outbox's way into Discord.

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};
use serenity::http::{LightMethod, Route};
use tokio::sync::OnceCell;

use super::markdown::{LIMIT, length};
use super::message::Message;
use super::rest::{Call, Rest, RestError, patiently};
use super::{payload, render};
use crate::engine::outbox::transport::{Part, Post, SendError, Sent, Transport};
use crate::kernel::card::{Card, Content, File};
use crate::kernel::ids::{ChannelId, MessageId, UserId};
use crate::kernel::text::excerpt;
use crate::tools::state_dir::StateDir;

/// How far our clock may be ahead of Discord's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);
const REPLY_NEEDS_HISTORY: u32 = 160002;
const THREAD_EXISTS: u32 = 160004;
const A_WEEK_IN_MINUTES: u32 = 10080;

pub struct Sender {
    rest: Rest,
    state: StateDir,
    me: OnceCell<UserId>,
}

#[derive(Deserialize)]
struct Identified<T> {
    id: T,
}

impl Sender {
    pub fn new(rest: Rest, state: StateDir) -> Self {
        Self { rest, state, me: OnceCell::new() }
    }

    async fn call(&self, channel: ChannelId, call: Call<'_>) -> Sent {
        self.rest.send(call).await.map(drop).map_err(|error| error.in_channel(channel))
    }

    /// Sends a part, with `more` fields. If its files are refused, its words and buttons go alone.
    async fn write(
        &self,
        call: Call<'_>,
        part: &Part,
        more: Value,
    ) -> Result<MessageId, RestError> {
        let call = |body: Value| {
            let fields = [more.clone(), body].map(|fields| fields.as_object().cloned());
            call.clone().json(fields.into_iter().flatten().flatten().collect())
        };
        let send = async |call| self.rest.fetch(call).await.map(|Identified { id }| id);
        let (body, files) = payload::with_files(part, 0, &self.state).await;
        if files.is_empty() {
            return send(call(body)).await;
        }
        let upload = call(body).files(files);
        match patiently(|| send(upload.clone())).await {
            Err(error) if may_be_the_files(&error) => {
                let sent = send(call(payload::message(&without_files(part), 0))).await?;
                tracing::warn!("a message went without its files; allow Attach Files. {error}");
                Ok(sent)
            }
            sent => sent,
        }
    }
}

/// A lost permission, a filter, a size limit, or a server that fails on them time after time.
fn may_be_the_files(error: &RestError) -> bool {
    matches!(error.status().map(u16::from), Some(400 | 403 | 413 | 500))
}

fn without_files(part: &Part) -> Part {
    let noted = format!("{}\n-# Discord refused the files that belong here.", part.text);
    let text = if length(&noted) <= LIMIT { noted } else { part.text.clone() };
    Part { text, files: Vec::new(), ..part.clone() }
}

fn message_route(channel: ChannelId, message: MessageId) -> Route<'static> {
    Route::ChannelMessage { channel_id: channel.0.into(), message_id: message.0.into() }
}

#[async_trait]
impl Transport for Sender {
    fn parts(&self, card: &Card) -> Vec<Part> {
        render::parts(card)
    }

    async fn post(&self, post: &Post<'_>) -> Sent<MessageId> {
        let route = Route::ChannelMessages { channel_id: post.channel.0.into() };
        let send = |reply_to: Option<MessageId>| {
            let mut more = json!({"nonce": post.nonce, "enforce_nonce": true});
            if let Some(id) = reply_to {
                more["message_reference"] = json!({"message_id": id, "fail_if_not_exists": false});
            }
            self.write(Call::new(LightMethod::Post, route), post.part, more)
        };
        let posted = match send(post.reply_to).await {
            Err(error) if error.code() == Some(REPLY_NEEDS_HISTORY) => send(None).await,
            posted => posted,
        };
        posted.map_err(|error| error.in_channel(post.channel))
    }

    async fn find(
        &self,
        post: &Post<'_>,
        after: Option<MessageId>,
        since: Timestamp,
    ) -> Sent<Option<MessageId>> {
        let failed = |error: RestError| error.in_channel(post.channel);
        let me = self.me.get_or_try_init(async || {
            self.rest.fetch(Call::get(Route::UserMe)).await.map(|Identified { id }| id)
        });
        let me = *me.await.map_err(failed)?;
        let is_later = |one: &Message| match post.reply_to {
            // A reply follows its message, whatever our clock says.
            Some(asked) => one.id > after.map_or(asked, |after| after.max(asked)),
            None => Some(one.id) > after && one.timestamp >= since - CLOCK_SKEW,
        };
        let texts = [post.part.text.clone(), without_files(post.part).text];
        let (mut found, mut before) = (None, None);
        loop {
            let page = Message::page(&self.rest, post.channel, ("before", before)).await;
            let page = page.map_err(failed)?;
            let ours = page.iter().filter(|one| is_later(one) && one.author.id == me);
            let mut same = ours.filter(|one| texts.iter().any(|text| one.content == text.trim()));
            found = same.next().map(|one| one.id).or(found);
            match page.first() {
                Some(oldest) if page.len() == Message::PAGE && is_later(oldest) => {
                    before = Some(oldest.id);
                }
                _ => return Ok(found),
            }
        }
    }

    async fn edit(&self, channel: ChannelId, message: MessageId, part: &Part) -> Sent {
        let call = Call::new(LightMethod::Patch, message_route(channel, message));
        let mut part = Part { ping: Vec::new(), ..part.clone() };
        // A live card's stored files never change, and stay if the edit names none. Those that
        // are written from the card do change with it.
        let is_stored = |file: &File| !matches!(file.content, Content::Text(_));
        let more = if !part.files.is_empty() && part.files.iter().all(is_stored) {
            part.files.clear();
            json!({})
        } else {
            json!({"attachments": []})
        };
        self.write(call, &part, more).await.map(drop).map_err(|error| error.in_channel(channel))
    }

    async fn delete(&self, channel: ChannelId, message: MessageId) -> Sent {
        self.call(channel, Call::new(LightMethod::Delete, message_route(channel, message))).await
    }

    async fn pin(&self, channel: ChannelId, message: MessageId) -> Sent {
        let call = Call::new(LightMethod::Put, message_route(channel, message));
        let call = call.at_path(format!("/channels/{channel}/messages/pins/{message}"));
        match self.call(channel, call).await {
            Err(SendError::Never(why) | SendError::Gone(why)) => {
                tracing::warn!("the board is posted but not pinned; allow Pin Messages. {why}");
                Ok(())
            }
            done => done,
        }
    }

    async fn open_thread(&self, channel: ChannelId, message: MessageId, name: &str) -> Sent {
        let (channel_id, message_id) = (channel.0.into(), message.0.into());
        let call =
            Call::new(LightMethod::Post, Route::ChannelMessageThreads { channel_id, message_id });
        let body = json!({"name": excerpt(name, 100), "auto_archive_duration": A_WEEK_IN_MINUTES});
        match self.rest.send(call.json(body)).await {
            Err(error) if error.code() != Some(THREAD_EXISTS) => Err(error.in_channel(channel)),
            _ => Ok(()),
        }
    }
}
