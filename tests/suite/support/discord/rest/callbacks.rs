//! The bot's side of an interaction: the first response, then edits and follow-ups.

use std::time::Duration;

use serde_json::Value;

use super::super::interactions::{Exchange, FIRST_RESPONSE, Kind, Response};
use super::super::limits;
use super::super::message::{File, Message};
use super::super::refusal::{Refusal, require};
use super::super::world::{BOT, World};
use super::{Call, Reply, compose, need_open, parse, unknown_route};

const TOKEN_LIFE: Duration = Duration::from_secs(15 * 60);

pub(super) fn respond(world: &mut World, id: u64, token: &str, call: &Call) -> Reply {
    let exchange = find(world, token).filter(|exchange| exchange.id == id);
    let exchange = exchange.ok_or(Refusal::UNKNOWN_INTERACTION.because("no such interaction"))?;
    let took = exchange.sent.elapsed();
    if exchange.response.is_some() {
        return Err(Refusal::ACKNOWLEDGED.because("a second response to one interaction"));
    }
    if took > FIRST_RESPONSE {
        return Err(Refusal::UNKNOWN_INTERACTION.because(format!("responded after {took:?}")));
    }

    let callback = call.request.body["type"].as_u64().unwrap_or(0);
    let data = &call.request.body["data"];
    let (kind, source) = (exchange.kind, exchange.source);
    let valid = match callback {
        4 | 5 => kind != Kind::Autocomplete,
        6 | 7 => source.is_some(),
        8 => kind == Kind::Autocomplete,
        9 => matches!(kind, Kind::Slash | Kind::Menu | Kind::Click),
        _ => false,
    };
    require(valid, format_args!("callback type {callback} does not answer a {kind:?}"))?;

    let mut original = None;
    match callback {
        4 => original = Some(post(world, id, data, Some(&call.uploads))?),
        5 => original = Some(post(world, id, data, None)?),
        6 => original = source,
        7 => {
            original = source;
            edit(world, id, source, data, &call.uploads)?;
        }
        8 => _ = limits::choices(&data["choices"])?,
        _ => limits::modal(data)?,
    }
    world.exchange_mut(id).response =
        Some(Response { callback, took, original, data: data.clone() });
    Ok(Value::Null)
}

/// The routes under `/webhooks/{application}/{token}`.
pub(super) fn webhook(world: &mut World, token: &str, path: &[&str], call: &Call) -> Reply {
    let exchange = find(world, token).ok_or(Refusal::UNKNOWN_WEBHOOK.because("no such token"))?;
    if exchange.sent.elapsed() > TOKEN_LIFE {
        return Err(Refusal::EXPIRED_TOKEN);
    }
    // No violation: the first response may have been sent, and lost to a fault.
    let original = exchange.response.as_ref().ok_or(Refusal::UNKNOWN_WEBHOOK)?.original;
    let target = match path {
        [] | ["messages", "@original"] => original,
        ["messages", id] => Some(parse("id", id)?).filter(|id| exchange.replies.contains(id)),
        _ => return Err(unknown_route()),
    };
    let target = target.filter(|id| world.messages.contains_key(id));
    let loading = target.is_some_and(|id| world.messages[&id].is_loading());
    let (id, body) = (exchange.id, &call.request.body);

    let message = match (call.request.method.as_str(), path) {
        // The first follow-up to a deferral fills the placeholder, and keeps its visibility.
        ("POST", []) if loading => edit(world, id, target, body, &call.uploads)?,
        ("POST", []) => post(world, id, body, Some(&call.uploads))?,
        ("PATCH", [_, _]) => edit(world, id, target, body, &call.uploads)?,
        ("GET", [_, _]) => target.ok_or(Refusal::UNKNOWN_MESSAGE)?,
        ("DELETE", [_, _]) => {
            world.remove_message(target.ok_or(Refusal::UNKNOWN_MESSAGE)?);
            return Ok(Value::Null);
        }
        _ => return Err(unknown_route()),
    };
    Ok(world.message_json(&world.messages[&message], true))
}

fn find<'a>(world: &'a World, token: &str) -> Option<&'a Exchange> {
    world.exchanges.get(&Exchange::id_of(token)?)
}

/// Posts a reply, or with `None` the empty placeholder of a deferral.
fn post(
    world: &mut World,
    id: u64,
    body: &Value,
    uploads: Option<&[File]>,
) -> Result<u64, Refusal> {
    let Exchange { channel, user, kind, .. } = world.exchanges[&id];
    if !world.channels.contains_key(&channel) {
        return Err(Refusal::UNKNOWN_CHANNEL);
    }
    let mut message = world.draft(channel, BOT);
    message.interaction = Some(id);
    message.kind = match kind {
        Kind::Slash => Message::SLASH_RESPONSE,
        Kind::Menu => Message::MENU_RESPONSE,
        _ => 0,
    };
    match uploads {
        Some(uploads) => compose::fill(world, &mut message, body, uploads)?,
        None => message.flags = compose::flags(&message, body)? | Message::LOADING,
    }
    message.only_for = (message.flags & Message::EPHEMERAL != 0).then_some(user);
    world.exchange_mut(id).replies.push(message.id);
    Ok(world.publish(message))
}

fn edit(
    world: &mut World,
    id: u64,
    target: Option<u64>,
    body: &Value,
    uploads: &[File],
) -> Result<u64, Refusal> {
    let message = target.and_then(|target| world.messages.get(&target));
    let message = message.ok_or(Refusal::UNKNOWN_MESSAGE)?.clone();
    let target = message.id;
    if message.only_for.is_none() {
        need_open(world, message.channel)?;
    }
    compose::edit(world, message, body, uploads)?;
    let exchange = world.exchange_mut(id);
    exchange.updated |= exchange.source == Some(target);
    Ok(target)
}
