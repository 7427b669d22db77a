//! A channel's messages.

use std::ops::Bound::{Excluded, Unbounded};

use serde_json::Value;

use super::super::limits::{id_in, items};
use super::super::message::Message;
use super::super::refusal::{Refusal, require};
use super::super::world::{BOT, Permission, World};
use super::{Call, Reply, compose, need, need_open};

const PINS: usize = 250;

pub(super) fn history(world: &World, channel: u64, call: &Call) -> Reply {
    let limit = call.limit(1..=100)?;
    let (before, after) = (call.query::<u64>("before")?, call.query::<u64>("after")?);
    require(before.is_none() || after.is_none(), "before and after exclude each other")?;
    require(!call.request.query.contains_key("around"), "the stand-in has no `around`")?;
    if !world.may(channel, Permission::ReadMessageHistory) {
        return Ok(Value::Array(Vec::new()));
    }
    let ids = &world.channel(channel).history;
    let mut page: Vec<_> = match after {
        Some(after) => ids.range((Excluded(after), Unbounded)).take(limit).collect(),
        None => ids.range(..before.unwrap_or(u64::MAX)).rev().take(limit).collect(),
    };
    page.sort_unstable_by(|a, b| b.cmp(a));
    Ok(page
        .iter()
        .map(|id| world.message_json(&world.messages[id], world.message_content))
        .collect())
}

pub(super) fn get(world: &World, message: &Message) -> Reply {
    if !world.may(message.channel, Permission::ReadMessageHistory) {
        return Err(Refusal::MISSING_ACCESS);
    }
    Ok(world.message_json(message, world.message_content))
}

pub(super) fn create(world: &mut World, channel: u64, call: &Call) -> Reply {
    let body = &call.request.body;
    match world.channel(channel) {
        thread if thread.locked => return Err(Refusal::LOCKED),
        thread if thread.parent.is_some() => {
            need(world, channel, Permission::SendMessagesInThreads)?;
        }
        _ => need(world, channel, Permission::SendMessages)?,
    }
    need_for_extras(world, channel, call)?;

    // A nonce belongs to its author, whatever the channel.
    let nonce = body["nonce"].as_str().map_or_else(|| body["nonce"].to_string(), String::from);
    if body["enforce_nonce"] == true
        && let Some(first) = world.nonces.get(&nonce)
    {
        return Ok(sent_json(world, world.messages.get(&first.id).unwrap_or(first)));
    }

    let mut message = world.draft(channel, BOT);
    if let Some(target) = reply_target(world, channel, &body["message_reference"])? {
        message.set_reply(target);
    }
    compose::fill(world, &mut message, body, &call.uploads)?;
    if !body["nonce"].is_null() {
        message.nonce = body["nonce"].clone();
        world.nonces.insert(nonce, message.clone());
    }
    let id = world.publish(message);
    Ok(sent_json(world, &world.messages[&id]))
}

fn sent_json(world: &World, message: &Message) -> Value {
    let mut json = world.message_json(message, world.message_content);
    if !message.nonce.is_null() {
        json["nonce"] = message.nonce.clone();
    }
    json
}

fn need_for_extras(world: &World, channel: u64, call: &Call) -> Result<(), Refusal> {
    if !call.uploads.is_empty() {
        need(world, channel, Permission::AttachFiles)?;
    }
    if !items(&call.request.body["embeds"]).is_empty() {
        need(world, channel, Permission::EmbedLinks)?;
    }
    Ok(())
}

fn reply_target(world: &World, channel: u64, reference: &Value) -> Result<Option<u64>, Refusal> {
    if reference.is_null() {
        return Ok(None);
    }
    let target = id_in(&reference["message_id"]);
    require(target.is_some(), "a reply needs a message_id")?;
    let same_channel = id_in(&reference["channel_id"]).is_none_or(|id| id == channel);
    require(same_channel, "a reply must be in its target's channel")?;
    if !world.may(channel, Permission::ReadMessageHistory) {
        return Err(Refusal::REPLY_NEEDS_HISTORY);
    }
    match target.filter(|id| world.channel(channel).history.contains(id)) {
        None if reference["fail_if_not_exists"] != false => Err(Refusal::INVALID_FORM),
        target => Ok(target),
    }
}

pub(super) fn edit(world: &mut World, message: Message, call: &Call) -> Reply {
    if message.author != BOT {
        return Err(Refusal::NOT_THE_AUTHOR.because("the message is someone else's"));
    }
    if message.is_notice() {
        return Err(Refusal::SYSTEM_MESSAGE.because("a notice cannot be edited"));
    }
    need_open(world, message.channel)?;
    need_for_extras(world, message.channel, call)?;
    let id = message.id;
    compose::edit(world, message, &call.request.body, &call.uploads)?;
    Ok(world.message_json(&world.messages[&id], world.message_content))
}

pub(super) fn delete(world: &mut World, message: &Message) -> Reply {
    if message.author != BOT {
        return Err(Refusal::MISSING_PERMISSIONS);
    }
    world.remove_message(message.id);
    Ok(Value::Null)
}

pub(super) fn pin(world: &mut World, message: Message, pinned: bool) -> Reply {
    let (channel, id) = (message.channel, message.id);
    need(world, channel, Permission::PinMessages)?;
    need_open(world, channel)?;
    if message.pinned == pinned {
        return Ok(Value::Null);
    }
    if pinned && world.messages(channel).filter(|message| message.pinned).count() >= PINS {
        return Err(Refusal::TOO_MANY_PINS);
    }
    world.revise(Message { pinned, ..message });
    if pinned {
        let notice = Message { kind: Message::PIN_NOTICE, ..world.draft(channel, BOT) };
        world.publish(Message { reference: Some((channel, id)), ..notice });
    }
    Ok(Value::Null)
}
