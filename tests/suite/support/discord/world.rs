//! What Discord knows: guilds, channels, users and messages, and the events that changes cause.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::SocketAddr;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::buckets::Buckets;
use super::faults::Rule;
use super::gateway::{self, Gateway};
use super::interactions::Exchange;
use super::message::{File, Message};
use super::server::Request;

pub(super) const BOT: u64 = 1_000_000_000_000_000_001;
/// A token starts with the bot's id in base 64.
const BOT_IN_BASE64: &str = "MTAwMDAwMDAwMDAwMDAwMDAwMQ";
const EPOCH_MS: u64 = 1_420_070_400_000;

/// All of the stand-in's state.
pub struct World {
    pub(super) address: SocketAddr,
    pub(super) token: String,
    pub(super) message_content: bool,
    pub(super) interactions_endpoint: Option<String>,
    pub(super) guilds: BTreeMap<u64, Guild>,
    pub(super) channels: BTreeMap<u64, Channel>,
    pub(super) users: HashMap<u64, User>,
    pub(super) messages: HashMap<u64, Message>,
    pub(super) files: HashMap<u64, File>,
    pub(super) url_signature: u64,
    /// The message that each recent nonce made.
    pub(super) nonces: HashMap<String, Message>,
    pub(super) exchanges: HashMap<u64, Exchange>,
    pub(super) gateway: Gateway,
    pub(super) rules: Vec<Rule>,
    pub(super) buckets: Buckets,
    pub(super) requests: Vec<Request>,
    pub(super) violations: Vec<String>,
    last_id: u64,
}

pub(super) struct Guild {
    pub name: String,
    pub bot_role: u64,
    pub bot_permissions: u64,
    pub commands: Vec<Value>,
}

pub(super) struct User {
    pub has_decoration: bool,
    pub name: String,
    pub account: Account,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Account {
    Person,
    Bot,
    Webhook,
}

/// A text channel, or a thread if it has a parent.
#[derive(Default)]
pub struct Channel {
    pub id: u64,
    pub guild: u64,
    pub name: String,
    pub parent: Option<u64>,
    pub archived: bool,
    pub locked: bool,
    /// As the bot asked for them when it made the channel.
    pub overwrites: Vec<Value>,
    pub(super) owner: u64,
    pub(super) auto_archive_minutes: u64,
    /// An id taken when `archived` last changed.
    pub(super) archive_stamp: u64,
    /// Permission bits that the bot lacks here and in this channel's threads.
    pub(super) revoked: u64,
    /// The messages that everyone sees.
    pub(super) history: BTreeSet<u64>,
    /// Every version of the bot's public messages, in the order written.
    pub(super) versions: Vec<Message>,
    /// How many matches of each text the test has been handed.
    pub(super) seen: HashMap<String, usize>,
}

/// What the bot may do, by bit number. It starts with all of these and no others.
#[derive(Clone, Copy, Debug)]
pub enum Permission {
    ViewChannel = 10,
    SendMessages = 11,
    EmbedLinks = 14,
    AttachFiles = 15,
    ReadMessageHistory = 16,
    CreatePublicThreads = 35,
    SendMessagesInThreads = 38,
    PinMessages = 51,
}

impl Permission {
    pub(super) const ALL: u64 = 2_252_109_051_448_320;
    pub(super) const MANAGE_CHANNELS: u64 = 1 << 4;
    pub(super) const USE_COMMANDS: u64 = 1 << 31;

    pub(super) fn bit(self) -> u64 {
        1 << self as u64
    }
}

/// When an id was made. Ids of the same millisecond get distinct microseconds.
pub(super) fn time_of(id: u64) -> Timestamp {
    let micros = ((id >> 22) + EPOCH_MS) * 1000 + (id & 0x3f_ffff).min(999);
    Timestamp::from_microsecond(micros as i64).expect("any id is a time")
}

impl World {
    pub(super) fn new(address: SocketAddr) -> Self {
        let bot = User { name: "PactRoom".into(), account: Account::Bot, has_decoration: false };
        Self {
            address,
            token: format!("{BOT_IN_BASE64}.MadeUp.{}", "0".repeat(38)),
            message_content: true,
            interactions_endpoint: None,
            guilds: BTreeMap::new(),
            channels: BTreeMap::new(),
            users: HashMap::from([(BOT, bot)]),
            messages: HashMap::new(),
            files: HashMap::new(),
            url_signature: 0,
            nonces: HashMap::new(),
            exchanges: HashMap::new(),
            gateway: Gateway::default(),
            rules: Vec::new(),
            buckets: Buckets::default(),
            requests: Vec::new(),
            violations: Vec::new(),
            last_id: 0,
        }
    }

    pub(super) fn next_id(&mut self) -> u64 {
        let now = (Timestamp::now().as_millisecond() as u64 - EPOCH_MS) << 22;
        self.last_id = now.max(self.last_id + 1);
        self.last_id
    }

    pub(super) fn add_user(&mut self, name: &str, account: Account) -> u64 {
        let id = self.next_id();
        self.users.insert(id, User { name: name.into(), account, has_decoration: false });
        id
    }

    pub(super) fn add_guild(&mut self, name: &str) -> u64 {
        let (id, bot_role) = (self.next_id(), self.next_id());
        let (name, bot_permissions) = (name.into(), Permission::ALL | Permission::MANAGE_CHANNELS);
        self.guilds.insert(id, Guild { name, bot_role, bot_permissions, commands: Vec::new() });
        self.dispatch("GUILD_CREATE", gateway::GUILDS, |world, _| world.guild_json(id));
        id
    }

    pub(super) fn add_channel(&mut self, guild: u64, name: &str) -> u64 {
        assert!(self.guilds.contains_key(&guild), "there is no guild {guild}");
        let id = self.next_id();
        self.channels.insert(id, Channel { id, guild, name: name.into(), ..Channel::default() });
        self.announce_channel("CHANNEL_CREATE", id);
        id
    }

    /// Starts a thread on a message, whose id it takes.
    pub(super) fn add_thread(&mut self, id: u64, owner: u64, name: &str, minutes: u64) {
        let parent = self.messages[&id].channel;
        let thread = Channel {
            id,
            guild: self.channel(parent).guild,
            name: name.into(),
            parent: Some(parent),
            owner,
            auto_archive_minutes: minutes,
            archive_stamp: self.next_id(),
            ..Channel::default()
        };
        self.channels.insert(id, thread);
        self.announce_channel("THREAD_CREATE", id);
        let starter = Message { kind: Message::THREAD_STARTER, ..self.draft(id, owner) };
        self.publish(Message { reference: Some((parent, id)), ..starter });
    }

    pub(super) fn set_thread(&mut self, id: u64, archived: bool, locked: bool) {
        let stamp = self.next_id();
        let thread = self.channel_mut(id);
        assert!(thread.parent.is_some(), "#{} is not a thread", thread.name);
        if thread.archived != archived {
            thread.archive_stamp = stamp;
        }
        (thread.archived, thread.locked) = (archived, locked);
        self.announce_channel("THREAD_UPDATE", id);
    }

    /// A channel's threads go with it.
    pub(super) fn remove_channel(&mut self, id: u64) {
        let is_thread = self.channel(id).parent.is_some();
        self.announce_channel(if is_thread { "THREAD_DELETE" } else { "CHANNEL_DELETE" }, id);
        self.channels.retain(|_, channel| channel.id != id && channel.parent != Some(id));
        self.messages.retain(|_, message| self.channels.contains_key(&message.channel));
    }

    pub(super) fn announce_channel(&mut self, event: &str, id: u64) {
        if self.may(id, Permission::ViewChannel) || !event.starts_with("THREAD") {
            self.dispatch(event, gateway::GUILDS, |world, _| world.channel_json(id));
        }
    }

    /// Panics if there is no such channel.
    pub fn channel(&self, id: u64) -> &Channel {
        self.channels.get(&id).unwrap_or_else(|| panic!("there is no channel {id}"))
    }

    pub(super) fn channel_mut(&mut self, id: u64) -> &mut Channel {
        self.channels.get_mut(&id).unwrap_or_else(|| panic!("there is no channel {id}"))
    }

    /// The bot's permission bits in a channel or thread.
    pub(super) fn permissions(&self, channel: u64) -> u64 {
        let channel = self.channel(channel);
        Permission::ALL & !channel.parent.map_or(channel, |parent| self.channel(parent)).revoked
    }

    pub(super) fn may(&self, channel: u64, permission: Permission) -> bool {
        self.permissions(channel) & permission.bit() != 0
    }

    /// Puts a file on the CDN.
    pub(super) fn upload(&mut self, file: &File) -> File {
        let file = File { id: self.next_id(), name: file.name.replace(' ', "_"), ..file.clone() };
        self.files.insert(file.id, file.clone());
        file
    }

    /// An empty message with a new id, not yet stored.
    pub(super) fn draft(&mut self, channel: u64, author: u64) -> Message {
        assert!(self.users.contains_key(&author), "there is no user {author}");
        Message::new(self.next_id(), channel, author)
    }

    /// Stores a new message. A public one reopens an archived thread.
    pub(super) fn publish(&mut self, message: Message) -> u64 {
        let id = message.id;
        if message.only_for.is_none() {
            let channel = self.channel_mut(message.channel);
            channel.history.insert(id);
            if let Channel { archived: true, locked, .. } = *channel {
                self.set_thread(message.channel, false, locked);
            }
        }
        self.store(message);
        self.announce_message("MESSAGE_CREATE", id);
        id
    }

    /// Stores a changed message.
    pub(super) fn revise(&mut self, mut message: Message) {
        let id = message.id;
        message.stamp = self.next_id();
        self.store(message);
        self.announce_message("MESSAGE_UPDATE", id);
    }

    fn store(&mut self, message: Message) {
        let is_public = message.only_for.is_none() && !message.is_notice();
        if message.author == BOT && is_public && !message.is_loading() {
            self.channel_mut(message.channel).versions.push(message.clone());
        }
        self.messages.insert(message.id, message);
    }

    pub(super) fn remove_message(&mut self, id: u64) {
        let message = self.messages.remove(&id).expect("a message to delete");
        for file in &message.files {
            self.files.remove(&file.id);
        }
        let channel = self.channel_mut(message.channel);
        channel.history.remove(&id);
        let event = json!({
            "id": id.to_string(),
            "channel_id": channel.id.to_string(),
            "guild_id": channel.guild.to_string(),
        });
        if self.bot_hears_of(&message) {
            self.dispatch("MESSAGE_DELETE", gateway::GUILD_MESSAGES, |_, _| event.clone());
        }
    }

    pub(super) fn announce_message(&mut self, event: &str, id: u64) {
        if self.bot_hears_of(&self.messages[&id]) {
            self.dispatch(event, gateway::GUILD_MESSAGES, |world, intents| {
                world.event_json(&world.messages[&id], intents & gateway::MESSAGE_CONTENT != 0)
            });
        }
    }

    fn bot_hears_of(&self, message: &Message) -> bool {
        message.only_for.is_none() && self.may(message.channel, Permission::ViewChannel)
    }
}
