//! Reads what was typed in a channel and its threads while nobody was listening.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;
use serenity::http::Route;
use serenity::model::id::GuildId;

use super::message::Message;
use super::rest::{Call, Rest, RestError};
use crate::kernel::ids::{ChannelId, MessageId};
use crate::store::inbox::Cursor;

/// Five seconds' worth of ids. Messages in different threads can arrive slightly out of order,
/// so reading starts that much early; what was applied already is known by its id.
const OVERLAP: u64 = 5000 << 22;
/// A longer backlog is read and applied in rounds of this many messages.
pub const MOST_MISSED: usize = 1000;
const DISCORD_EPOCH_MILLIS: u64 = 1_420_070_400_000;

#[derive(Deserialize)]
pub struct Channel {
    pub id: ChannelId,
    pub guild_id: Option<GuildId>,
    pub parent_id: Option<ChannelId>,
    last_message_id: Option<MessageId>,
    thread_metadata: Option<ThreadMetadata>,
}

#[derive(Deserialize)]
struct ThreadMetadata {
    archive_timestamp: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Threads {
    threads: Vec<Channel>,
    #[serde(default)]
    has_more: bool,
}

pub struct Backlog {
    pub guild: Option<GuildId>,
    pub threads: Vec<ChannelId>,
    /// The oldest that were selected, in order.
    pub messages: Vec<Message>,
    /// The highest id seen, by which a channel that is new to us starts at now.
    pub newest: MessageId,
}

impl Channel {
    pub async fn get(rest: &Rest, id: ChannelId) -> Result<Self, RestError> {
        rest.fetch(Call::get(Route::Channel { channel_id: id.0.into() })).await
    }
}

/// Which messages to read: those that were missed, and older ones that are stored as remarks.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    missed_after: MessageId,
    /// The last message of the previous round.
    position: MessageId,
    remarks: &'a BTreeSet<MessageId>,
}

impl<'a> Selection<'a> {
    pub fn new(cursor: Cursor, position: MessageId, remarks: &'a BTreeSet<MessageId>) -> Self {
        let missed_after = cursor.first.max(MessageId(cursor.latest.0.saturating_sub(OVERLAP)));
        Self { missed_after, position, remarks }
    }

    pub fn is_missed(&self, id: MessageId) -> bool {
        id > self.missed_after
    }

    /// Where the next page starts once all up to `read` has been read. It skips what lies between
    /// remarks, which may be months of our own messages.
    fn find_page_start(&self, read: MessageId) -> MessageId {
        let read = read.max(self.position);
        let before_remark =
            self.remarks.iter().find(|id| **id > read).map(|id| MessageId(id.0 - 1));
        before_remark.map_or(self.missed_after, |id| id.min(self.missed_after)).max(read)
    }
}

/// Without a `selection`, the channel is new to us, and only its newest id is read.
pub async fn backlog(
    rest: &Rest,
    channel: ChannelId,
    selection: Option<Selection<'_>>,
) -> Result<Backlog, RestError> {
    let from = selection.map(|selection| selection.find_page_start(MessageId(0)));
    let parent = Channel::get(rest, channel).await?;
    let threads = threads(rest, &parent, from).await?;
    let mut backlog = Backlog {
        guild: parent.guild_id,
        threads: threads.iter().map(|thread| thread.id).collect(),
        messages: Vec::new(),
        newest: MessageId(0),
    };
    for place in threads.iter().chain([&parent]) {
        let newest = match (place.last_message_id, selection) {
            (Some(last), Some(_)) if Some(last) <= from => continue,
            (Some(last), None) => Some(last),
            (None, None) => {
                Message::page(rest, place.id, ("before", None)).await?.pop().map(|one| one.id)
            }
            (_, Some(selection)) => {
                history(rest, place.id, selection, &mut backlog.messages).await?
            }
        };
        backlog.newest = backlog.newest.max(newest.unwrap_or(MessageId(0)));
        backlog.messages.sort_by_key(|message| message.id);
        backlog.messages.truncate(MOST_MISSED);
    }
    Ok(backlog)
}

/// Adds a round of people's selected messages to `messages`, and gives the newest id read.
async fn history(
    rest: &Rest,
    place: ChannelId,
    selection: Selection<'_>,
    messages: &mut Vec<Message>,
) -> Result<Option<MessageId>, RestError> {
    let (mut newest, enough) = (None, messages.len() + MOST_MISSED);
    let is_selected = |message: &Message| {
        message.is_own_words()
            && (selection.is_missed(message.id) || selection.remarks.contains(&message.id))
    };
    loop {
        let after = selection.find_page_start(newest.unwrap_or(MessageId(1)));
        let page = Message::page(rest, place, ("after", Some(after))).await?;
        let is_last = page.len() < Message::PAGE;
        newest = page.last().map(|last| last.id).or(newest);
        messages.extend(page.into_iter().filter(is_selected));
        if is_last || messages.len() >= enough {
            return Ok(newest);
        }
    }
}

/// The channel's open threads, and those archived since `from`.
///
/// Without Read Message History, history comes back empty and looks as if nothing was missed.
/// The list of archived threads is refused instead, which is how that is noticed.
async fn threads(
    rest: &Rest,
    parent: &Channel,
    from: Option<MessageId>,
) -> Result<Vec<Channel>, RestError> {
    let mut threads = Vec::new();
    if let Some(guild_id) = parent.guild_id {
        let active: Threads = rest.fetch(Call::get(Route::GuildThreadsActive { guild_id })).await?;
        threads.extend(active.threads.into_iter().filter(|one| one.parent_id == Some(parent.id)));
    }
    let since = from.map_or(u64::MAX, |from| (from.0 >> 22) + DISCORD_EPOCH_MILLIS);
    let mut before: Option<Timestamp> = None;
    loop {
        let route = Route::ChannelArchivedPublicThreads { channel_id: parent.id.0.into() };
        let page: Threads = match rest.fetch(Call::get(route).query("before", before)).await {
            // The channel exists, so this says that it keeps no archive.
            Err(error) if matches!(error.status().map(u16::from), Some(400 | 404)) => {
                return Ok(threads);
            }
            page => page?,
        };
        let oldest = page.threads.last().and_then(|one| one.thread_metadata.as_ref());
        before = oldest.and_then(|oldest| oldest.archive_timestamp);
        threads.extend(page.threads);
        if !page.has_more || before.is_none_or(|at| at.as_millisecond().unsigned_abs() < since) {
            return Ok(threads);
        }
    }
}
