//! The world in Discord's JSON.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::mentions::EVERYONE;
use super::message::{File, Message};
use super::world::{Account, BOT, Guild, Permission, World, time_of};

/// The application flag that says the Message Content intent is switched on.
const MESSAGE_CONTENT_LIMITED: u64 = 1 << 19;

/// When an id was made, as Discord writes times.
pub(super) fn time(id: u64) -> String {
    time_of(id).strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string()
}

impl World {
    pub(super) fn gateway_url(&self) -> String {
        format!("ws://{}", self.address)
    }

    pub(super) fn application_json(&self) -> Value {
        json!({
            "id": BOT.to_string(), "name": self.users[&BOT].name, "icon": null, "description": "",
            "bot": self.user_json(BOT), "bot_public": false, "bot_require_code_grant": false,
            "verify_key": "0".repeat(64), "team": null,
            "interactions_endpoint_url": self.interactions_endpoint,
            "flags": if self.message_content { MESSAGE_CONTENT_LIMITED } else { 0 },
            "approximate_guild_count": self.guilds.len(),
        })
    }

    pub(super) fn user_json(&self, id: u64) -> Value {
        let user = &self.users[&id];
        let mut json = json!({
            "id": id.to_string(), "username": user.name, "global_name": null, "avatar": null,
            "discriminator": "0",
        });
        if user.has_decoration {
            json["avatar_decoration_data"] = json!({ "asset": "0".repeat(32), "sku_id": null });
        }
        match user.account {
            Account::Person => {
                json["username"] = user.name.to_lowercase().into();
                json["global_name"] = user.name.as_str().into();
            }
            Account::Bot | Account::Webhook => json["bot"] = true.into(),
        }
        json
    }

    /// A member without its `user`, as a message event carries it.
    fn partial_member_json(&self, guild: u64, user: u64) -> Value {
        let role = (user == BOT).then(|| self.guilds[&guild].bot_role.to_string());
        json!({
            "roles": Vec::from_iter(role), "nick": null, "joined_at": time(guild),
            "deaf": false, "mute": false, "flags": 0,
        })
    }

    pub(super) fn member_json(&self, guild: u64, user: u64) -> Value {
        let mut member = self.partial_member_json(guild, user);
        member["user"] = self.user_json(user);
        member
    }

    pub(super) fn roles_json(&self, guild: u64) -> Value {
        let role = |id: u64, name: &str, position: u8, permissions: u64| {
            json!({
                "id": id.to_string(), "name": name, "position": position,
                "permissions": permissions.to_string(), "managed": id != guild,
                "color": 0, "colors": { "primary_color": 0 }, "hoist": false,
                "mentionable": false, "flags": 0,
            })
        };
        let Guild { bot_role, bot_permissions, .. } = self.guilds[&guild];
        let mut own = role(bot_role, &self.users[&BOT].name, 1, bot_permissions);
        own["tags"] = json!({ "bot_id": BOT.to_string() });
        let to_read = Permission::ViewChannel.bit() | Permission::ReadMessageHistory.bit();
        json!([role(guild, "@everyone", 0, to_read | Permission::USE_COMMANDS), own])
    }

    pub(super) fn guild_json(&self, id: u64) -> Value {
        let channels: Vec<_> = self
            .channels
            .values()
            .filter(|channel| channel.guild == id && channel.parent.is_none())
            .map(|channel| self.channel_json(channel.id))
            .collect();
        let people = self.users.iter().filter(|(_, user)| user.account == Account::Person);
        let owner = people.map(|(&id, _)| id).min().unwrap_or(BOT);
        json!({
            "id": id.to_string(), "name": self.guilds[&id].name, "owner_id": owner.to_string(),
            "roles": self.roles_json(id), "members": [self.member_json(id, BOT)],
            "channels": channels, "threads": self.active_threads_json(id),
            "joined_at": time(id), "member_count": self.users.len(), "large": false,
            "unavailable": false, "preferred_locale": "en-US", "afk_timeout": 300,
            "verification_level": 0, "default_message_notifications": 0, "mfa_level": 0,
            "explicit_content_filter": 0, "system_channel_flags": 0, "nsfw_level": 0,
            "premium_tier": 0, "premium_progress_bar_enabled": false,
            "emojis": [], "stickers": [], "features": [], "voice_states": [], "presences": [],
            "stage_instances": [], "guild_scheduled_events": [],
        })
    }

    /// A guild's open threads that the bot can see, newest first.
    pub(super) fn active_threads_json(&self, guild: u64) -> Vec<Value> {
        let threads = self.channels.values().rev().filter(|channel| channel.parent.is_some());
        threads
            .filter(|thread| thread.guild == guild && !thread.archived)
            .filter(|thread| self.may(thread.id, Permission::ViewChannel))
            .map(|thread| self.channel_json(thread.id))
            .collect()
    }

    pub(super) fn channel_json(&self, id: u64) -> Value {
        let channel = self.channel(id);
        let mut json = json!({
            "id": id.to_string(), "guild_id": channel.guild.to_string(), "name": channel.name,
            "type": if channel.parent.is_some() { 11 } else { 0 }, "flags": 0,
            "parent_id": channel.parent.map(|id| id.to_string()),
            "last_message_id": channel.history.last().map(u64::to_string),
        });
        if channel.parent.is_some() {
            json["owner_id"] = channel.owner.to_string().into();
            json["thread_metadata"] = json!({
                "archived": channel.archived, "locked": channel.locked,
                "auto_archive_duration": channel.auto_archive_minutes,
                "archive_timestamp": time(channel.archive_stamp),
            });
        } else {
            let denial = (channel.revoked != 0).then(|| {
                let deny = channel.revoked.to_string();
                json!({ "id": BOT.to_string(), "type": 1, "allow": "0", "deny": deny })
            });
            json["position"] = 0.into();
            let made = channel.overwrites.iter().cloned();
            let made = made.filter(|one| denial.as_ref().is_none_or(|own| own["id"] != one["id"]));
            json["permission_overwrites"] = made.chain(denial.clone()).collect();
        }
        json
    }

    pub(super) fn file_json(&self, channel: u64, file: &File) -> Value {
        let safe = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let now = Timestamp::now().as_second();
        let url = format!(
            "http://{}/attachments/{channel}/{}/{}?ex={:x}&is={now:x}&hm={}",
            self.address,
            file.id,
            file.name.replace(|c| !safe(c), "_"),
            now + 24 * 60 * 60,
            self.url_signature,
        );
        let mut json = json!({
            "id": file.id.to_string(), "filename": file.name, "size": file.bytes.len(),
            "url": url, "proxy_url": url,
        });
        if let Some(content_type) = file.content_type() {
            json["content_type"] = content_type.into();
        }
        json
    }

    /// A message as REST returns it: with no guild, member or nonce.
    pub(super) fn message_json(&self, message: &Message, with_content: bool) -> Value {
        let mut json = self.unnested_json(message, with_content);
        if let Some(target) = message.reply_to {
            let target = self.messages.get(&target);
            json["referenced_message"] =
                target.map(|target| self.unnested_json(target, with_content)).into();
        }
        json
    }

    /// A message as the gateway sends it.
    pub(super) fn event_json(&self, message: &Message, with_content: bool) -> Value {
        let guild = self.channel(message.channel).guild;
        let mut json = self.message_json(message, with_content);
        json["guild_id"] = guild.to_string().into();
        if json["webhook_id"].is_null() {
            json["member"] = self.partial_member_json(guild, message.author);
        }
        if !message.nonce.is_null() && message.edits == 0 {
            json["nonce"] = message.nonce.clone();
        }
        json
    }

    fn unnested_json(&self, message: &Message, with_content: bool) -> Value {
        let mut json = self.snapshot_json(message, with_content);
        json["id"] = message.id.to_string().into();
        json["channel_id"] = message.channel.to_string().into();
        json["author"] = self.user_json(message.author);
        json["tts"] = false.into();
        json["pinned"] = message.pinned.into();
        json["mention_everyone"] = message.mentions.contains(&EVERYONE).into();
        if message.interaction.is_some() {
            json["application_id"] = BOT.to_string().into();
        }
        if message.interaction.is_some() || self.users[&message.author].account == Account::Webhook
        {
            json["webhook_id"] = message.author.to_string().into();
        }
        if let Some((channel, id)) = message.reference {
            json["message_reference"] = json!({
                "type": u8::from(message.forwarded.is_some()),
                "channel_id": channel.to_string(), "message_id": id.to_string(),
            });
        }
        if let Some(original) = &message.forwarded {
            json["message_snapshots"] =
                json!([{ "message": self.snapshot_json(original, with_content) }]);
        }
        if self.channels.contains_key(&message.id) {
            json["thread"] = self.channel_json(message.id);
        }
        json
    }

    /// The part of a message that a forward copies.
    fn snapshot_json(&self, message: &Message, with_content: bool) -> Value {
        let named = message.mentions.iter().copied().filter(|&id| id != EVERYONE);
        let (users, others): (Vec<_>, Vec<_>) = named.partition(|id| self.users.contains_key(id));
        let roles = others.iter().filter(|&&id| self.guilds.values().any(|g| g.bot_role == id));
        let mut json = json!({
            "type": message.kind, "flags": message.flags,
            "timestamp": time(message.id), "edited_timestamp": message.edit_stamp.map(time),
            "mentions": users.iter().map(|&id| self.user_json(id)).collect::<Vec<_>>(),
            "mention_roles": roles.map(u64::to_string).collect::<Vec<_>>(),
            "content": "", "embeds": [], "components": [], "attachments": [],
        });
        if with_content || message.author == BOT || users.contains(&BOT) {
            json["content"] = message.content.as_str().into();
            json["embeds"] = message.embeds.clone().into();
            json["components"] = message.components.clone().into();
            json["attachments"] =
                message.files.iter().map(|file| self.file_json(message.channel, file)).collect();
        }
        json
    }
}
