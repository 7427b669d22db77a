//! What people and moderators do in channels.

use serde_json::{Value, json};

use super::message::{File, Message};
use super::world::{Account, BOT, Permission, World};
use super::{Discord, gateway};

const HAS_SNAPSHOT: u64 = 1 << 14;

impl Discord {
    /// `user` may be another bot. Returns the message's id.
    pub fn say(&self, channel: u64, user: u64, text: &str) -> u64 {
        self.say_with_files(channel, user, text, &[])
    }

    pub fn say_with_files(&self, channel: u64, user: u64, text: &str, files: &[File]) -> u64 {
        self.shared.change(|world| {
            let mut message = world.draft(channel, user);
            message.files = files.iter().map(|file| world.upload(file)).collect();
            world.write(&mut message, text);
            world.publish(message)
        })
    }

    /// Replies to a message and pings its author, as the app does unless told not to.
    pub fn reply(&self, target: u64, user: u64, text: &str) -> u64 {
        let channel = self.message(target).channel;
        self.shared.change(|world| {
            let mut message = world.draft(channel, user);
            message.set_reply(target);
            world.write(&mut message, text);
            world.publish(message)
        })
    }

    pub fn forward(&self, channel: u64, user: u64, original: u64) -> u64 {
        let original = self.message(original);
        self.shared.change(|world| {
            let mut message = world.draft(channel, user);
            message.flags = HAS_SNAPSHOT;
            message.reference = Some((original.channel, original.id));
            message.forwarded = Some(Box::new(original));
            world.publish(message)
        })
    }

    /// Posts through a webhook, under any name.
    pub fn webhook(&self, channel: u64, name: &str, text: &str) -> u64 {
        let webhook = self.shared.change(|world| world.add_user(name, Account::Webhook));
        self.say(channel, webhook, text)
    }

    /// The message's author changes its text.
    pub fn edit(&self, message: u64, text: &str) {
        let mut message = self.message(message);
        assert_ne!(message.author, BOT, "only the bot can edit its messages");
        self.shared.change(|world| {
            world.write(&mut message, text);
            message.mark_edited(world.next_id());
            world.revise(message);
        });
    }

    /// Gives an account an avatar decoration with a null `sku_id`, which serenity cannot parse.
    pub fn decorate_avatar(&self, user: u64) {
        self.shared.change(|world| world.users.get_mut(&user).unwrap().has_decoration = true);
    }

    /// Deletes anyone's message.
    pub fn delete(&self, message: u64) {
        self.shared.change(|world| world.remove_message(message));
    }

    /// Deletes several of a channel's messages at once, as a moderator's tool does.
    pub fn purge(&self, channel: u64, messages: &[u64]) {
        self.shared.change(|world| {
            world.messages.retain(|id, _| !messages.contains(id));
            world.channel_mut(channel).history.retain(|id| !messages.contains(id));
            let event = json!({
                "ids": messages.iter().map(u64::to_string).collect::<Vec<_>>(),
                "channel_id": channel.to_string(),
                "guild_id": world.channel(channel).guild.to_string(),
            });
            world.dispatch("MESSAGE_DELETE_BULK", gateway::GUILD_MESSAGES, |_, _| event.clone());
        });
    }

    /// Takes Use Application Commands from a person, in one channel.
    pub fn deny_commands(&self, channel: u64, user: u64) {
        let deny = Permission::USE_COMMANDS.to_string();
        let rule = json!({ "id": user.to_string(), "type": 1, "allow": "0", "deny": deny });
        self.shared.change(|world| world.channel_mut(channel).overwrites.push(rule));
    }

    /// Starts a thread on a message. Returns its id, which is that message's.
    pub fn open_thread(&self, message: u64, user: u64, name: &str) -> u64 {
        let channel = self.message(message).channel;
        self.shared.change(|world| {
            assert!(world.channel(channel).parent.is_none(), "threads do not nest");
            assert!(!world.channels.contains_key(&message), "the message has a thread");
            world.add_thread(message, user, name, 4320);
        });
        message
    }

    pub fn archive(&self, thread: u64) {
        self.shared.change(|world| world.set_thread(thread, true, world.channel(thread).locked));
    }

    /// Archives a thread so that the bot cannot reopen it or write there.
    pub fn lock(&self, thread: u64) {
        self.shared.change(|world| world.set_thread(thread, true, true));
    }

    /// Deletes a thread, or a channel with its threads.
    pub fn delete_channel(&self, channel: u64) {
        self.shared.change(|world| world.remove_channel(channel));
    }

    /// Takes a permission from the bot, in a channel and its threads.
    pub fn revoke(&self, channel: u64, permission: Permission) {
        self.overwrite(channel, |revoked| revoked | permission.bit());
    }

    pub fn grant(&self, channel: u64, permission: Permission) {
        self.overwrite(channel, |revoked| revoked & !permission.bit());
    }

    fn overwrite(&self, id: u64, change: impl FnOnce(u64) -> u64) {
        self.shared.change(|world| {
            let channel = world.channel_mut(id);
            assert!(channel.parent.is_none(), "a thread has its parent's permissions");
            channel.revoked = change(channel.revoked);
            world.announce_channel("CHANNEL_UPDATE", id);
        });
    }
}

impl World {
    fn write(&self, message: &mut Message, text: &str) {
        message.content = text.trim().into();
        assert!(!message.content.is_empty() || !message.files.is_empty(), "the message is empty");
        assert!(message.content.chars().count() <= 4000, "nobody can type over 4,000 characters");
        self.mention(message, &Value::Null);
    }
}
