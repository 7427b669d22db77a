//! What has been learnt of the servers: which room a thread belongs to, and the bot's own roles.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use serenity::http::Route;
use serenity::model::id::{ApplicationId, GuildId};

use super::catch_up::{Backlog, Channel};
use super::register;
use super::rest::{Call, Rest, RestError, patiently};
use crate::engine::input::RoomInfo;
use crate::kernel::ids::{ChannelId, RoomName, UserId};

pub struct Directory {
    rest: Rest,
    known: Mutex<Known>,
    /// Held while a channel is looked up, since every room asks about a new one at once.
    lookup: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Known {
    /// Each channel that we have met, and the channel that it is or hangs from.
    parents: HashMap<ChannelId, Option<ChannelId>>,
    guilds: BTreeMap<RoomName, GuildId>,
    my_roles: HashMap<GuildId, Option<String>>,
    /// How many rooms have had their commands registered.
    registered_count: usize,
}

impl Directory {
    pub fn new(rest: Rest, rooms: &[RoomInfo]) -> Self {
        let own = rooms.iter().flat_map(|room| &room.channels);
        let parents = own.map(|channel| (*channel, Some(*channel))).collect();
        Self {
            rest,
            known: Known { parents, ..Known::default() }.into(),
            lookup: Default::default(),
        }
    }

    pub fn learn(&self, room: &RoomName, parent: ChannelId, backlog: &Backlog) {
        let mut known = self.lock();
        known.guilds.extend(backlog.guild.map(|guild| (room.clone(), guild)));
        known.parents.extend(backlog.threads.iter().map(|thread| (*thread, Some(parent))));
    }

    /// `None` for a channel that is new to us, and `Some(None)` for one without a parent.
    pub fn get_known_parent(&self, channel: ChannelId) -> Option<Option<ChannelId>> {
        self.lock().parents.get(&channel).copied()
    }

    /// Asks Discord about a channel that is new to us. Fails only if it may answer later.
    pub async fn fetch_parent(&self, channel: ChannelId) -> Result<Option<ChannelId>, RestError> {
        let _lookup = self.lookup.lock().await;
        if let Some(parent) = self.get_known_parent(channel) {
            return Ok(parent);
        }
        let parent = match patiently(|| Channel::get(&self.rest, channel)).await {
            Err(error) if error.is_passing() => return Err(error),
            found => found.ok().and_then(|found| found.parent_id),
        };
        self.lock().parents.insert(channel, parent);
        Ok(parent)
    }

    /// Phones offer the bot's own role beside the bot, under the same name.
    pub async fn my_role(&self, room: &RoomName, me: UserId) -> Option<String> {
        let guild_id = *self.lock().guilds.get(room)?;
        if !self.lock().my_roles.contains_key(&guild_id) {
            let roles = || self.rest.fetch(Call::get(Route::GuildRoles { guild_id }));
            let (roles, me): (Vec<Value>, _) = (patiently(roles).await.ok()?, me.to_string());
            let mine = roles.iter().find(|role| role["tags"]["bot_id"] == me);
            self.lock()
                .my_roles
                .insert(guild_id, mine.and_then(|role| Some(role["id"].as_str()?.into())));
        }
        self.lock().my_roles[&guild_id].clone()
    }

    /// Gives each server its commands, if a room has been found in one since the last time.
    pub fn register_commands(&self, rooms: &[RoomInfo], application: ApplicationId) {
        let Known { guilds, registered_count, .. } = &mut *self.lock();
        if std::mem::replace(registered_count, guilds.len()) == guilds.len() {
            return;
        }
        for guild in guilds.values().collect::<BTreeSet<_>>() {
            let rooms = rooms.iter().filter(|room| guilds.get(&room.name) == Some(guild));
            let commands = register::commands(rooms.map(|room| &room.grammar));
            tokio::spawn(register::install(self.rest.clone(), application, *guild, commands));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
