//! A guild's members and channels, as a setup program sees them.

use serde_json::{Value, json};

use super::super::limits::items;
use super::super::refusal::{Refusal, require};
use super::super::world::{Account, BOT, Permission, World};
use super::{Call, Reply, parse, unknown_route};

pub(super) fn mine(world: &World) -> Value {
    let partial = |(id, name): (&u64, &String)| json!({ "id": id.to_string(), "name": name });
    world.guilds.iter().map(|(id, guild)| partial((id, &guild.name))).collect()
}

pub(super) fn route(world: &mut World, guild: u64, path: &[&str], call: &Call) -> Reply {
    match (call.request.method.as_str(), path) {
        ("GET", []) => {
            let mut json = world.guild_json(guild);
            // Only the gateway sends these.
            for key in ["members", "channels", "threads"] {
                json.as_object_mut().expect("a guild is an object").remove(key);
            }
            Ok(json)
        }
        ("GET", ["channels"]) => {
            let all = world.channels.values().filter(|it| it.guild == guild && it.parent.is_none());
            let seen = all.filter(|channel| world.may(channel.id, Permission::ViewChannel));
            Ok(seen.map(|channel| world.channel_json(channel.id)).collect())
        }
        ("POST", ["channels"]) => create_channel(world, guild, &call.request.body),
        ("GET", ["members", "search"]) => search(world, guild, call),
        ("GET", ["members", id]) => {
            let id = Some(parse("id", id)?).filter(|id| world.users.contains_key(id));
            Ok(world.member_json(guild, id.ok_or(Refusal::new(404, 10007, "Unknown Member"))?))
        }
        _ => Err(unknown_route()),
    }
}

fn search(world: &World, guild: u64, call: &Call) -> Reply {
    let start = call.query::<String>("query")?.unwrap_or_default().to_lowercase();
    require((1..=100).contains(&start.chars().count()), "a query has 1 to 100 characters")?;
    let limit = if call.request.query.contains_key("limit") { call.limit(1..=1000)? } else { 1 };
    let members = world.users.iter().filter(|(_, user)| user.account != Account::Webhook);
    let found = members.filter(|(_, user)| user.name.to_lowercase().starts_with(&start));
    let mut ids: Vec<_> = found.map(|(id, _)| *id).collect();
    ids.sort();
    Ok(ids.into_iter().take(limit).map(|id| world.member_json(guild, id)).collect())
}

/// An overwrite may allow or deny only what the bot itself has in the guild.
fn create_channel(world: &mut World, guild: u64, body: &Value) -> Reply {
    let (name, overwrites) =
        (body["name"].as_str().unwrap_or_default(), &body["permission_overwrites"]);
    require((1..=100).contains(&name.chars().count()), "a name has 1 to 100 characters")?;
    let held = world.guilds[&guild].bot_permissions;
    let (mut touched, mut denied_to_all, mut allowed_to_bot) = (Permission::MANAGE_CHANNELS, 0, 0);
    for overwrite in items(overwrites) {
        let number = |key| parse::<u64>(key, overwrite[key].as_str().unwrap_or_default());
        let (id, allow, deny) = (number("id")?, number("allow")?, number("deny")?);
        require(overwrite["type"] == u8::from(id != guild), "type 0 is a role, and 1 a member")?;
        touched |= allow | deny;
        denied_to_all |= if id == guild { deny } else { 0 };
        allowed_to_bot |= if id == BOT { allow } else { 0 };
    }
    if touched & !held != 0 {
        return Err(Refusal::MISSING_PERMISSIONS);
    }
    let id = world.add_channel(guild, name);
    let channel = world.channel_mut(id);
    channel.overwrites = items(overwrites).to_vec();
    channel.revoked = denied_to_all & !allowed_to_bot;
    Ok(world.channel_json(id))
}
