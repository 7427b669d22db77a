//! Starting, changing and listing threads.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::super::limits;
use super::super::message::Message;
use super::super::refusal::{Refusal, require};
use super::super::world::{BOT, Permission, World, time_of};
use super::{Call, Reply, need};

pub(super) fn start(world: &mut World, message: &Message, call: &Call) -> Reply {
    let body = &call.request.body;
    if world.channel(message.channel).parent.is_some() {
        return Err(Refusal::WRONG_CHANNEL_TYPE.because("threads do not nest"));
    }
    need(world, message.channel, Permission::CreatePublicThreads)?;
    let name = limits::text("thread name", &body["name"], 1..=100)?;
    let minutes = auto_archive_minutes(body)?.unwrap_or(4320);
    if world.channels.contains_key(&message.id) {
        return Err(Refusal::THREAD_EXISTS);
    }
    world.add_thread(message.id, BOT, name, minutes);
    Ok(world.channel_json(message.id))
}

/// Without Manage Threads, the bot may reopen any unlocked thread and otherwise change its own.
pub(super) fn modify(world: &mut World, id: u64, body: &Value) -> Reply {
    let thread = world.channel(id);
    let only_reopens = *body == json!({ "archived": false });
    let allowed = thread.parent.is_some() && (thread.owner == BOT || only_reopens);
    if thread.locked {
        return Err(Refusal::LOCKED);
    }
    if !allowed || body["locked"] == true {
        return Err(Refusal::MISSING_PERMISSIONS);
    }
    if thread.archived && body["archived"] != false {
        return Err(Refusal::ARCHIVED);
    }
    let minutes = auto_archive_minutes(body)?.unwrap_or(thread.auto_archive_minutes);
    if let Some(name) = body.get("name") {
        world.channel_mut(id).name = limits::text("thread name", name, 1..=100)?.into();
    }
    world.channel_mut(id).auto_archive_minutes = minutes;
    world.set_thread(id, body["archived"] == true, false);
    Ok(world.channel_json(id))
}

fn auto_archive_minutes(body: &Value) -> Result<Option<u64>, Refusal> {
    let minutes = body["auto_archive_duration"].as_u64();
    let known = matches!(minutes, None | Some(60 | 1440 | 4320 | 10080));
    require(known, "auto_archive_duration must be 60, 1440, 4320 or 10080")?;
    Ok(minutes)
}

/// Most recently archived first. `before` is an ISO 8601 time, not an id.
pub(super) fn archived(world: &World, channel: u64, call: &Call) -> Reply {
    let limit = call.limit(2..=100)?;
    let before = call.query("before")?.unwrap_or(Timestamp::MAX);
    if world.channel(channel).parent.is_some() {
        return Err(Refusal::WRONG_CHANNEL_TYPE.because("a thread has no threads"));
    }
    if !world.may(channel, Permission::ReadMessageHistory) {
        return Err(Refusal::MISSING_ACCESS);
    }
    let mut threads: Vec<_> = world
        .threads(channel)
        .filter(|thread| thread.archived && time_of(thread.archive_stamp) < before)
        .collect();
    threads.sort_by_key(|thread| Reverse(thread.archive_stamp));
    let page: Vec<_> =
        threads.iter().take(limit).map(|thread| world.channel_json(thread.id)).collect();
    Ok(json!({ "threads": page, "members": [], "has_more": threads.len() > limit }))
}
