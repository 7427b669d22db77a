//! The REST routes. Each is a plain function of the world; `Null` stands for 204.

mod callbacks;
mod commands;
mod compose;
mod guilds;
mod messages;
mod threads;

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde_json::{Value, json};

use super::message::{File, Message};
use super::refusal::{Refusal, require};
use super::server::Request;
use super::world::{BOT, Permission, World};

type Reply = Result<Value, Refusal>;

pub(super) struct Call {
    pub request: Request,
    pub authorization: String,
    pub uploads: Vec<File>,
}

impl Call {
    fn query<T: FromStr>(&self, key: &str) -> Result<Option<T>, Refusal> {
        self.request.query.get(key).map(|value| parse(key, value)).transpose()
    }

    fn limit(&self, allowed: RangeInclusive<usize>) -> Result<usize, Refusal> {
        let limit = self.query("limit")?.unwrap_or(50);
        require(allowed.contains(&limit), format_args!("limit {limit} is not in {allowed:?}"))?;
        Ok(limit)
    }
}

fn parse<T: FromStr>(what: &str, text: &str) -> Result<T, Refusal> {
    text.parse().map_err(|_| Refusal::INVALID_FORM.because(format!("{text:?} is no valid {what}")))
}

pub(super) fn route(world: &mut World, call: &Call) -> Reply {
    let method = call.request.method.as_str();
    let path: Vec<&str> = call.request.path.split('/').skip(1).collect();
    let own = BOT.to_string();
    match (method, &path[..]) {
        ("GET", ["gateway"]) => Ok(json!({ "url": world.gateway_url() })),
        ("POST", ["interactions", id, token, "callback"]) => {
            callbacks::respond(world, parse("id", id)?, token, call)
        }
        (_, ["webhooks", app, token, rest @ ..]) if *app == own => {
            callbacks::webhook(world, token, rest, call)
        }
        _ if call.authorization.strip_prefix("Bot ") != Some(&world.token) => {
            Err(Refusal::UNAUTHORIZED)
        }
        ("GET", ["gateway", "bot"]) => Ok(json!({
            "url": world.gateway_url(), "shards": 1,
            "session_start_limit": {
                "total": 1000, "remaining": world.gateway.identifies_left,
                "reset_after": 14_400_000, "max_concurrency": 1,
            },
        })),
        ("GET", ["users", "@me"]) => Ok(world.user_json(BOT)),
        ("GET", ["applications", "@me"] | ["oauth2", "applications", "@me"]) => {
            Ok(world.application_json())
        }
        (_, ["applications", app, "guilds", guild, "commands"]) if *app == own => {
            let guild = find_guild(world, guild)?;
            match method {
                "GET" => Ok(world.guilds[&guild].commands.clone().into()),
                "PUT" => commands::replace(world, guild, &call.request.body),
                _ => Err(unknown_route()),
            }
        }
        ("GET", ["guilds", guild, "roles"]) => Ok(world.roles_json(find_guild(world, guild)?)),
        ("GET", ["guilds", guild, "threads", "active"]) => {
            let threads = world.active_threads_json(find_guild(world, guild)?);
            Ok(json!({ "threads": threads, "members": [] }))
        }
        ("GET", ["users", "@me", "guilds"]) => Ok(guilds::mine(world)),
        (_, ["guilds", guild, rest @ ..]) => {
            let guild = find_guild(world, guild)?;
            guilds::route(world, guild, rest, call)
        }
        (_, ["channels", channel, rest @ ..]) => {
            let channel = find_channel(world, channel)?;
            route_channel(world, channel, rest, call)
        }
        _ => Err(unknown_route()),
    }
}

fn route_channel(world: &mut World, channel: u64, path: &[&str], call: &Call) -> Reply {
    let find = |id| find_message(world, channel, id);
    match (call.request.method.as_str(), path) {
        ("GET", []) => Ok(world.channel_json(channel)),
        ("PATCH", []) => threads::modify(world, channel, &call.request.body),
        ("GET", ["threads", "archived", "public"]) => threads::archived(world, channel, call),
        ("POST", ["typing"]) => Ok(Value::Null),
        ("GET", ["messages"]) => messages::history(world, channel, call),
        ("POST", ["messages"]) => messages::create(world, channel, call),
        ("GET", ["messages", id]) => messages::get(world, &find(id)?),
        ("PATCH", ["messages", id]) => messages::edit(world, find(id)?, call),
        ("DELETE", ["messages", id]) => messages::delete(world, &find(id)?),
        ("PUT", ["messages", "pins", id]) => messages::pin(world, find(id)?, true),
        ("DELETE", ["messages", "pins", id]) => messages::pin(world, find(id)?, false),
        ("POST", ["messages", id, "threads"]) => threads::start(world, &find(id)?, call),
        _ => Err(unknown_route()),
    }
}

fn unknown_route() -> Refusal {
    Refusal::NOT_FOUND.because("unknown route")
}

fn find_guild(world: &World, id: &str) -> Result<u64, Refusal> {
    Some(parse("id", id)?).filter(|id| world.guilds.contains_key(id)).ok_or(Refusal::UNKNOWN_GUILD)
}

fn find_channel(world: &World, id: &str) -> Result<u64, Refusal> {
    let id = world.channels.get(&parse("id", id)?).ok_or(Refusal::UNKNOWN_CHANNEL)?.id;
    if world.may(id, Permission::ViewChannel) { Ok(id) } else { Err(Refusal::MISSING_ACCESS) }
}

/// An ephemeral message cannot be reached through its channel.
fn find_message(world: &World, channel: u64, id: &str) -> Result<Message, Refusal> {
    let id = world.channel(channel).history.get(&parse("id", id)?);
    Ok(world.messages[id.ok_or(Refusal::UNKNOWN_MESSAGE)?].clone())
}

fn need(world: &World, channel: u64, permission: Permission) -> Result<(), Refusal> {
    if world.may(channel, permission) { Ok(()) } else { Err(Refusal::MISSING_PERMISSIONS) }
}

/// Nothing in an archived or locked thread can be changed.
fn need_open(world: &World, channel: u64) -> Result<(), Refusal> {
    match world.channel(channel) {
        thread if thread.archived => Err(Refusal::ARCHIVED),
        thread if thread.locked => Err(Refusal::LOCKED),
        _ => Ok(()),
    }
}
