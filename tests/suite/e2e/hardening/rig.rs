//! The engine in this process, with a clock and a transport that a test can make ill.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use pactroom::app::config::Config;
use pactroom::app::host::{Host, Parts};
use pactroom::demo::{month_end, signal};
use pactroom::discord::render;
use pactroom::engine::input::{Event, Input};
use pactroom::engine::outbox::transport::{Part, Post, SendError, Sent, Transport};
use pactroom::kernel::card::Card;
use pactroom::kernel::ids::{ChannelId, MessageId, Person, RoomName, UserId};
use pactroom::kernel::input::{Remark, Upload};
use pactroom::store;
use pactroom::tools::sandbox::Sandbox;
use pactroom::work::Workshop;
use serde_json::{Map, Value};
use ssh_key::private::Ed25519Keypair;
use tempfile::TempDir;
use tokio::sync::watch;

use crate::support::answers;
use crate::support::chat::{Player, Players, ROOM};

#[derive(Clone, Default)]
pub struct Channel {
    pub posts: Vec<String>,
    /// Posts with this in them get a server error.
    pub chokes_on: Option<&'static str>,
    pub errors: usize,
}

pub struct Wire(pub watch::Sender<Channel>);

pub struct Rig {
    pub host: Host,
    pub wire: Arc<Wire>,
    pub now: Arc<Mutex<Timestamp>>,
    last_id: u64,
}

/// A config in a new directory, whose receipt key is always the same made-up one.
pub fn settings() -> (TempDir, Config) {
    settings_with(ROOM)
}

pub fn settings_with(rooms: &str) -> (TempDir, Config) {
    let dir = tempfile::tempdir().unwrap();
    let (file, text) = (dir.path().join("config.toml"), format!("state_dir = 'state'\n{rooms}"));
    fs::write(&file, &text).unwrap();
    let config = Config::parse(&file, &text).unwrap();
    fs::create_dir(config.state.path()).unwrap();
    let key = ssh_key::PrivateKey::from(Ed25519Keypair::from_seed(&[7; 32]));
    key.write_openssh_file(config.state.receipt_key(), ssh_key::LineEnding::LF).unwrap();
    (dir, config)
}

impl Rig {
    pub async fn open(config: &Config) -> Self {
        let shop = Workshop {
            agents: Arc::new(Players::new(|role, prompt| {
                let scripts = [answers::usual, signal::agents, month_end::agents];
                scripts.iter().find_map(|script| script(role, prompt))
            })),
            sandbox: Sandbox::unconfined_for_bundled_tests(),
            state: config.state.clone(),
            github_token: None,
        };
        let wire = Arc::new(Wire(watch::Sender::default()));
        let now = Arc::new(Mutex::new("2030-05-04T09:00:00Z".parse().unwrap()));
        let (transport, shown) = (wire.clone(), now.clone());
        let clock = Arc::new(move || *shown.lock().unwrap());
        let (secrets, hidden) = Default::default();
        let parts = Parts { shop, transport, clock, secrets, parallel: 1, hidden };
        let host = Host::open(config, parts).await.unwrap();
        let newest = store::inbox::newest(&mut *host.services.store.lock().await).await.unwrap();
        let mut rig = Self { host, wire, now, last_id: newest.0 + 9000 };
        for room in rig.host.engine.rooms() {
            rig.apply(room.name, Event::CaughtUp).await;
        }
        rig
    }

    pub async fn say(&mut self, who: Player, text: &str) {
        self.say_with(who, text, Vec::new()).await;
    }

    /// Speaks in the room whose command this is, or else in the first.
    pub async fn say_with(&mut self, who: Player, text: &str, uploads: Vec<Upload>) {
        self.last_id += 1;
        let by = Person { id: UserId(who.id), name: who.name.into() };
        let remark = Remark { id: MessageId(self.last_id), by, text: text.into() };
        let (rooms, now) = (self.host.engine.rooms(), *self.now.lock().unwrap());
        let named = rooms.iter().find(|room| text.starts_with(&format!("/{} ", room.grammar.name)));
        let room = named.unwrap_or(&rooms[0]);
        let mut event =
            Event::typed(&room.grammar, (room.channels[0], room.channels[0]), remark, now);
        if let Event::Command(command) = &mut event {
            command.request.uploads = uploads;
        }
        self.apply(room.name.clone(), event).await;
    }

    /// Gives a command, lets all work end, and returns what was posted meanwhile.
    pub async fn pact(&mut self, who: Player, line: &str) -> String {
        self.host.services.outbox.flushed().await;
        let before = self.wire.0.borrow().posts.len();
        self.say(who, &format!("/pact {line}")).await;
        self.host.engine.settle().await.unwrap();
        self.wire.0.borrow().posts[before..].join("\n")
    }

    pub async fn field(&self, matter: &str, name: &str) -> String {
        let db = &mut *self.host.services.store.lock().await;
        let rows = store::matters::rows::<Map<String, Value>>(db, Some(matter)).await.unwrap();
        serde_json::to_value(&rows[0].1).unwrap()[name].as_str().unwrap().into()
    }

    async fn apply(&mut self, room: RoomName, event: Event) {
        self.host.engine.apply(&mut Input { room, event }).await.unwrap();
    }
}

impl Wire {
    pub fn choke_on(&self, text: Option<&'static str>) {
        self.0.send_modify(|channel| channel.chokes_on = text);
    }

    pub async fn until(&self, test: impl FnMut(&Channel) -> bool) {
        let mut changes = self.0.subscribe();
        let waited = tokio::time::timeout(Duration::from_secs(60), changes.wait_for(test)).await;
        assert!(waited.is_ok(), "waited in vain");
    }
}

#[async_trait]
impl Transport for Wire {
    fn parts(&self, card: &Card) -> Vec<Part> {
        render::parts(card)
    }

    async fn post(&self, post: &Post<'_>) -> Sent<MessageId> {
        let mut sent = Err(SendError::Choked("Discord answered 500".into()));
        self.0.send_modify(|channel| {
            if channel.chokes_on.is_some_and(|text| post.part.text.contains(text)) {
                channel.errors += 1;
            } else {
                channel.posts.push(post.part.text.clone());
                sent = Ok(MessageId(channel.posts.len() as u64));
            }
        });
        sent
    }

    async fn find(
        &self,
        _: &Post<'_>,
        _: Option<MessageId>,
        _: Timestamp,
    ) -> Sent<Option<MessageId>> {
        Ok(None)
    }

    async fn edit(&self, _: ChannelId, _: MessageId, _: &Part) -> Sent {
        Ok(())
    }

    async fn delete(&self, _: ChannelId, _: MessageId) -> Sent {
        Ok(())
    }

    async fn pin(&self, _: ChannelId, _: MessageId) -> Sent {
        Ok(())
    }

    async fn open_thread(&self, _: ChannelId, _: MessageId, _: &str) -> Sent {
        Ok(())
    }

    fn patience(&self, _: u32) -> Duration {
        Duration::from_millis(1)
    }
}
