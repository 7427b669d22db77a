//! A stand-in for Discord on loopback: REST, the gateway and the people who use them.
//!
//! It serves from a thread of its own, so a test may block without stalling it. It names nothing
//! else in this crate, because the benchmark includes it by path.

mod buckets;
mod controls;
mod faults;
mod gateway;
mod interactions;
mod limits;
mod mentions;
mod message;
mod people;
mod proxy;
mod reading;
mod refusal;
mod rest;
mod server;
#[allow(dead_code, unused_imports, reason = "the benchmark has no test harness")]
mod tests;
mod wire;
mod world;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

pub use self::faults::{Fault, On};
#[allow(unused_imports, reason = "the benchmark names it")]
pub use self::interactions::Interaction;
pub use self::mentions::EVERYONE;
pub use self::message::{File, Message};
pub use self::world::{Permission, World};

use self::proxy::Proxy;
use self::server::Server;
use self::world::{Account, BOT};

/// How long a wait lasts before it fails the test.
const PATIENCE: Duration = Duration::from_secs(60);

/// A running stand-in. Dropping it closes every connection.
pub struct Discord {
    shared: Arc<Shared>,
    server: Server,
    proxy: OnceLock<Proxy>,
}

impl Discord {
    pub async fn start() -> Self {
        let (server, shared) = Server::start().await;
        Self { shared, server, proxy: OnceLock::new() }
    }

    /// The address to which `/api/v10` is appended.
    pub fn api_url(&self) -> String {
        format!("http://{}", self.shared.lock().address)
    }

    pub fn token(&self) -> String {
        self.shared.lock().token.clone()
    }

    /// The bot's user id, which is its application's id too.
    pub fn bot_id(&self) -> u64 {
        BOT
    }

    /// The role that Discord made for the bot when it joined.
    pub fn bot_role(&self, guild: u64) -> u64 {
        self.shared.lock().guilds[&guild].bot_role
    }

    /// A new guild, which the bot is in.
    pub fn guild(&self, name: &str) -> u64 {
        self.shared.change(|world| world.add_guild(name))
    }

    pub fn channel(&self, guild: u64, name: &str) -> u64 {
        self.shared.change(|world| world.add_channel(guild, name))
    }

    /// The guild's channels that have this name.
    pub fn channels_named(&self, guild: u64, name: &str) -> Vec<u64> {
        let world = self.shared.lock();
        let named = world.channels.values().filter(|one| one.guild == guild && one.name == name);
        named.map(|channel| channel.id).collect()
    }

    /// Sets what the bot's role allows when it makes channels, as an invite link does.
    pub fn invite_with(&self, guild: u64, permissions: u64) {
        let mut world = self.shared.lock();
        world.guilds.get_mut(&guild).expect("a guild").bot_permissions = permissions;
    }

    /// A new person, who is in every guild. Two people may have the same name.
    pub fn user(&self, name: &str) -> u64 {
        self.shared.change(|world| world.add_user(name, Account::Person))
    }

    pub fn other_bot(&self, name: &str) -> u64 {
        self.shared.change(|world| world.add_user(name, Account::Bot))
    }

    /// The developer portal's switch for the Message Content intent. It starts on.
    pub fn allow_message_content(&self, allowed: bool) {
        self.shared.change(|world| world.message_content = allowed);
    }

    /// Fills in the developer portal's Interactions Endpoint URL.
    pub fn set_interactions_endpoint(&self, url: &str) {
        self.shared.change(|world| world.interactions_endpoint = Some(url.into()));
    }

    /// Acts as if the few minutes for which Discord remembers a nonce had passed.
    pub fn expire_nonces(&self) {
        self.shared.change(|world| world.nonces.clear());
    }

    /// Ends every attachment URL given out so far. Fetching the message again gives a fresh one.
    pub fn expire_attachment_urls(&self) {
        self.shared.change(|world| world.url_signature += 1);
    }

    /// A value for `HTTPS_PROXY` that brings requests for `https://discord.com` here.
    pub fn https_proxy(&self) -> String {
        format!("http://{}", self.proxy().address)
    }

    /// The PEM certificate that a client of [`Self::https_proxy`] must trust.
    pub fn ca_file(&self) -> &Path {
        self.proxy().ca.path()
    }

    fn proxy(&self) -> &Proxy {
        self.proxy.get_or_init(|| Proxy::start(&self.server.runtime, &self.shared))
    }
}

/// The world, and a way to wait for it to change.
struct Shared {
    world: Mutex<World>,
    changed: watch::Sender<()>,
}

impl Shared {
    fn new(world: World) -> Arc<Self> {
        Arc::new(Self { world: Mutex::new(world), changed: watch::Sender::new(()) })
    }

    fn lock(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        let result = change(&mut self.lock());
        self.changed.send_replace(());
        result
    }

    /// Asks `find` now and after every change, for as long as it takes.
    async fn watch<T>(&self, mut find: impl FnMut(&World) -> Option<T>) -> T {
        let mut changes = self.changed.subscribe();
        loop {
            if let Some(found) = find(&self.lock()) {
                return found;
            }
            changes.changed().await.expect("the sender lives in self");
        }
    }

    /// Like [`Self::watch`], but in the end panics with the transcript.
    async fn wait<T>(&self, what: &str, find: impl FnMut(&World) -> Option<T>) -> T {
        tokio::time::timeout(PATIENCE, self.watch(find)).await.unwrap_or_else(|_| {
            panic!("waited {PATIENCE:?} for {what}\n{}", self.lock().transcript())
        })
    }
}
