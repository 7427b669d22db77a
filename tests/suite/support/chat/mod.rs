//! Conversations with the real engine, SQLite, git and unittest, on an injected clock.
//!
//! Nothing runs until a test calls [`Chat::work`], and a reply that it never reads fails it.

mod agents;
mod recorder;
mod transcript;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use pactroom::app::config::Config;
use pactroom::app::host::{Host, Parts, open_rooms};
use pactroom::app::records::backup;
use pactroom::demo::script::Script;
use pactroom::discord::{Press, render};
use pactroom::engine::input::{Command, Event, Input, RoomInfo, Route};
use pactroom::engine::outbox::transport::Part;
use pactroom::kernel::card::Button;
use pactroom::kernel::ids::{ChannelId, MessageId, Person, UserId};
use pactroom::kernel::input::{Remark, Request};
use pactroom::kernel::offer::Act;
use pactroom::kernel::secrets::Secrets;
use pactroom::kernel::text::ending;
use pactroom::store;
use pactroom::tools::sandbox::Sandbox;
use pactroom::work::Workshop;
use serde_json::{Map, Value};
use tempfile::TempDir;

pub use self::agents::{Move, Players};
use self::recorder::Recorder;
use self::transcript::Transcript;
use super::answers;
use super::office::eventually;

#[derive(Clone, Copy)]
pub struct Player {
    pub id: u64,
    pub name: &'static str,
}

pub const LEAD: Player = Player { id: 2001, name: "Lena" };
pub const CLIENT: Player = Player { id: 2002, name: "Clara" };
pub const OPERATIONS: Player = Player { id: 2003, name: "Omar" };
pub const COLLEAGUE: Player = Player { id: 2004, name: "Olga" };
/// Has no part in the room, but the client's name.
pub const OUTSIDER: Player = Player { id: 2009, name: "Clara" };
const PEOPLE: [Player; 5] = [LEAD, CLIENT, OPERATIONS, COLLEAGUE, OUTSIDER];

const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);
pub const TEAM: ChannelId = ChannelId(1001);
pub const SECRET: &str = "made-up-token-0123456789";
pub const ROOM: &str = "[rooms.workshop]\nteam = 1001\nengine = 1002\nleads = [2001]\n\
    stakeholders = { client = [2002], operations = [2003, 2004] }\n";

pub struct Chat {
    pub agents: Arc<Players>,
    /// Also write down edits and the agents' own threads.
    pub shows_everything: bool,
    /// Where people type. It may be set to a thread of the team channel.
    pub channel: ChannelId,
    host: Option<Host>,
    config: Config,
    pub recorder: Arc<Recorder>,
    transcript: Transcript,
    now: Arc<Mutex<Timestamp>>,
    last_id: u64,
    dir: TempDir,
}

impl Chat {
    pub async fn new() -> Self {
        Self::with(ROOM, answers::usual).await
    }

    /// Opens a room, and passes over its first board.
    pub async fn with(room: &str, script: Script) -> Self {
        let mut chat = Self::configure(tempfile::tempdir().unwrap(), room, script);
        chat.restart().await;
        chat.read();
        chat
    }

    /// Writes the config into `dir`, whose `state` may be populated. `restart` opens the rooms.
    pub fn configure(dir: TempDir, rooms: &str, script: Script) -> Self {
        Self {
            agents: Players::new(script).into(),
            shows_everything: false,
            channel: TEAM,
            host: None,
            config: config(&dir, rooms),
            recorder: Arc::default(),
            transcript: Transcript::default(),
            now: Arc::new(Mutex::new("2030-05-04T09:00:00Z".parse().unwrap())),
            last_id: 9000,
            dir,
        }
    }

    /// Stops whatever runs, without its outcome, and starts again on the same state.
    pub async fn restart(&mut self) {
        self.restart_behind().await;
        let engine = &mut self.host().engine;
        for room in engine.rooms().into_iter().skip(1) {
            engine.apply(&mut Input { room: room.name, event: Event::CaughtUp }).await.unwrap();
        }
        let room = engine.rooms().remove(0).name;
        self.apply_input(Input { room, event: Event::CaughtUp }).await;
    }

    /// As [`Self::restart`], but the room has yet to catch up.
    pub async fn restart_behind(&mut self) {
        self.shut_down().await;
        let (secrets, now) = (Secrets::default(), self.now.clone());
        secrets.add(SECRET);
        let shop = self.build_workshop();
        let (transport, clock) = (self.recorder.clone(), Arc::new(move || *now.lock().unwrap()));
        let parts = Parts { shop, transport, clock, secrets, parallel: 1, hidden: Vec::new() };
        let host = Host::open(&self.config, parts).await.unwrap();
        let newest = store::inbox::newest(&mut *host.services.store.lock().await).await.unwrap();
        (self.host, self.last_id) = (Some(host), self.last_id.max(newest.0));
    }

    /// Applies another config as SIGHUP does, while jobs keep running.
    pub async fn reload(&mut self, rooms: &str) {
        self.config = config(&self.dir, rooms);
        let (shop, host) = (self.build_workshop(), self.host.as_mut().unwrap());
        let rooms = open_rooms(&self.config, &host.toolchains, &shop, &host.services).await;
        host.engine.replace_rooms(rooms.unwrap(), 1).await;
        self.apply(Event::CaughtUp).await;
    }

    fn build_workshop(&self) -> Workshop {
        Workshop {
            agents: self.agents.clone(),
            sandbox: Sandbox::unconfined_for_bundled_tests(),
            state: self.config.state.clone(),
            github_token: None,
        }
    }

    pub async fn shut_down(&mut self) {
        if let Some(mut host) = self.host.take() {
            host.engine.shut_down().await;
            self.transcript.person("~~", "PactRoom restarts");
        }
    }

    pub async fn back_up_and_restore(&mut self) {
        assert_eq!(self.cli(&["backup", "backup.tar"]).0, 0);
        self.restore().await;
    }

    /// Replaces the state with that in `backup.tar`.
    pub async fn restore(&mut self) {
        self.shut_down().await;
        std::fs::remove_dir_all(self.path("state")).unwrap();
        // A multiple of 97 ms makes each restore skip the same, smallest amount.
        let now = Timestamp::from_millisecond(97 * self.act(LEAD).source.0.cast_signed()).unwrap();
        backup::restore(&self.config.state, &self.path("backup.tar"), now).await.unwrap();
        self.restart().await;
    }

    pub async fn reconfigure(&mut self, room: &str) {
        self.config = config(&self.dir, room);
        self.restart().await;
    }

    pub async fn say(&mut self, who: Player, text: &str) -> MessageId {
        self.say_with(who, text, &[]).await
    }

    pub async fn pact(&mut self, who: Player, line: &str) -> MessageId {
        self.say(who, &format!("/pact {line}")).await
    }

    pub async fn say_with(
        &mut self,
        who: Player,
        text: &str,
        files: &[(&str, &[u8])],
    ) -> MessageId {
        let names: String = files.iter().map(|(name, _)| format!(" 📎{name}")).collect();
        self.transcript.person(&format!("{}:", label(who)), &format!("{text}{names}"));
        let act = self.act(who);
        let mut event = self.message(&act, text);
        if let Event::Command(command) = &mut event {
            let (store, secrets) =
                (self.config.state.files(), self.host().services.secrets.clone());
            let uploads =
                files.iter().map(|(name, bytes)| store.upload(name, bytes, &secrets).unwrap());
            command.request.uploads = uploads.collect();
        }
        self.apply(event).await;
        act.source
    }

    /// Delivers a message again, as Discord may.
    pub async fn repeat(&mut self, id: MessageId, who: Player, text: &str) {
        let act = Act { source: id, ..self.act(who) };
        let event = self.message(&act, text);
        self.apply(event).await;
    }

    /// The latest button with this label, as its card is now.
    pub fn button(&self, label: &str) -> Button {
        let record = self.recorder.record();
        let buttons = record.messages.iter().flat_map(|(_, part)| &part.buttons);
        let button = buttons.rev().find(|button| button.label.starts_with(label));
        button.unwrap_or_else(|| panic!("no card has a button {label:?}")).clone()
    }

    pub async fn tap(&mut self, who: Player, label: &str) {
        self.press(who, &self.button(label), "").await;
    }

    /// Presses a button, and fills in its form with `text`.
    pub async fn press(&mut self, who: Player, button: &Button, text: &str) {
        self.transcript.person(&label(who), format!("taps [{}] {text}", button.label).trim_end());
        let (act, channel) = (self.act(who), self.channel);
        let request = Request { act, channel, uploads: Vec::new(), about: button.about };
        let (answer, replies) = tokio::sync::oneshot::channel();
        let (line, route) =
            (Ok(format!("{} {text}", button.line)), Route::Interaction(Some(answer)));
        // Through the button's id, as Discord returns it.
        let timeline = Press::from_id(&Press::from(button).id()).unwrap().timeline;
        let command = Command { timeline, ..Command::new(request, line, route) };
        self.apply(Event::Command(command.into())).await;
        for part in replies.await.unwrap().iter().flat_map(render::parts) {
            self.transcript.bot(&format!("PactRoom, only to {}", label(who)), &part);
        }
    }

    /// Runs jobs until the room waits for a person or for the clock.
    pub async fn work(&mut self) {
        let settled = tokio::time::timeout(PATIENCE, self.host().engine.settle()).await;
        settled.expect("a job never ended").unwrap();
        self.listen().await;
    }

    /// Runs jobs until an agent that was queued with [`Move::Linger`] is at work.
    pub async fn work_until_lingering(&mut self) {
        let agents = self.agents.clone();
        let mut lingering = std::pin::pin!(agents.lingering.notified());
        loop {
            while self.host().engine.step(true).await.unwrap() {}
            tokio::select! {
                biased;
                () = &mut lingering => break,
                ended = self.host().engine.next_end() => {
                    let ended = ended.expect("no agent lingered");
                    self.host().engine.conclude(ended).await.unwrap();
                }
            }
        }
        self.listen().await;
    }

    /// Runs jobs one at a time until `is_done` holds for the row of the matter `id`.
    pub async fn work_until(&mut self, id: &str, is_done: impl Fn(&Value) -> bool) {
        while !is_done(&self.find_row(id).await.unwrap_or_default()) {
            let engine = &mut self.host().engine;
            if !(engine.step(true).await.unwrap() | engine.conclude_one().await.unwrap()) {
                panic!("no job is left, and {id} is {:?}", self.find_row(id).await);
            }
        }
        self.listen().await;
    }

    pub async fn work_until_phase(&mut self, id: &str, phase: &str) {
        self.work_until(id, |row| row["phase"] == phase).await;
    }

    /// Runs jobs until `condition` holds, and leaves them running.
    pub async fn work_while_waiting_for(&mut self, condition: impl Fn() -> bool) {
        let engine = &mut self.host().engine;
        tokio::select! {
            settled = engine.settle() => panic!("every job ended first: {settled:?}"),
            () = eventually("a running job", || condition().then_some(())) => {}
        }
    }

    pub async fn wait(&mut self, time: &str) {
        self.advance_clock(time);
        self.work().await;
    }

    pub fn advance_clock(&mut self, time: &str) {
        *self.now.lock().unwrap() += time.parse::<SignedDuration>().unwrap();
        self.transcript.person("~~", &format!("{time} later"));
    }

    /// Everything that has been said since the last reading.
    pub fn read(&mut self) -> String {
        self.transcript.read().replace(&self.dir.path().display().to_string(), "DIR")
    }

    /// A matter's entry in `status --json`.
    pub async fn row(&mut self, id: &str) -> Value {
        self.find_row(id).await.unwrap_or_else(|| panic!("the room has no {id}"))
    }

    async fn find_row(&mut self, id: &str) -> Option<Value> {
        let current = self.get_current_room().name;
        let db = &mut *self.host().services.store.lock().await;
        let rows = store::matters::rows::<Map<String, Value>>(db, Some(id)).await.unwrap();
        let (_, row) = rows.into_iter().find(|(room, _)| *room == current)?;
        Some(serde_json::to_value(row).unwrap())
    }

    pub async fn phase(&mut self, id: &str) -> String {
        self.row(id).await["phase"].as_str().unwrap().into()
    }

    /// Runs a statement on the database as another program would, and gives its first column.
    pub async fn sql(&mut self, statement: &'static str) -> Vec<String> {
        let store = store::Store::open(&self.config.state.database()).await.unwrap();
        let db = &mut *store.lock().await;
        sqlx::query_scalar(statement).fetch_all(db).await.unwrap()
    }

    /// The latest message that contains `text`, as it is now.
    pub fn message_with(&self, text: &str) -> Part {
        let record = self.recorder.record();
        let found = record.messages.iter().rfind(|(_, part)| part.text.contains(text));
        found.unwrap_or_else(|| panic!("no message says {text:?}")).1.clone()
    }

    /// Runs the binary on this room's state, and gives its exit code and all that it printed.
    pub fn cli(&self, args: &[&str]) -> (i32, String) {
        let mut command = std::process::Command::new(super::office::BINARY);
        command.env_clear().current_dir(&self.dir).args(["--config", "config.toml"]);
        let output = command.args(args).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), said.replace(&self.dir.path().display().to_string(), "DIR"))
    }

    /// Gives hashes in `text` the names that they have in the transcript.
    pub fn stable(&mut self, text: &str) -> String {
        self.transcript.stable(text)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.dir.path().join(inside)
    }

    pub async fn apply(&mut self, event: Event) {
        let room = self.get_current_room().name;
        self.apply_input(Input { room, event }).await;
    }

    async fn apply_input(&mut self, mut input: Input) {
        let engine = &mut self.host().engine;
        engine.apply(&mut input).await.unwrap();
        while engine.step(false).await.unwrap() {}
        self.listen().await;
    }

    /// The room that has `self.channel`, or the first room if that is a thread.
    fn get_current_room(&mut self) -> RoomInfo {
        let mut rooms = self.host().engine.rooms();
        let index = rooms.iter().position(|room| room.channels.contains(&self.channel));
        rooms.remove(index.unwrap_or(0))
    }

    fn host(&mut self) -> &mut Host {
        self.host.as_mut().unwrap()
    }

    fn act(&mut self, who: Player) -> Act {
        self.last_id += 1;
        let by = Person { id: UserId(who.id), name: who.name.into() };
        Act { by, at: *self.now.lock().unwrap(), source: MessageId(self.last_id) }
    }

    fn message(&mut self, act: &Act, text: &str) -> Event {
        let room = self.get_current_room();
        let parent = if room.channels.contains(&self.channel) { self.channel } else { TEAM };
        let remark = Remark { id: act.source, by: act.by.clone(), text: text.into() };
        Event::typed(&room.grammar, (parent, self.channel), remark, act.at)
    }

    /// Writes down what has been sent: the agents' threads, then people's channels, then edits.
    async fn listen(&mut self) {
        if !self.recorder.record().is_offline {
            self.host().services.outbox.flushed().await;
        }
        let mut peoples = self.get_current_room().channels;
        peoples.push(self.channel);
        let mut record = self.recorder.record();
        let mut posted = Vec::from_iter(std::mem::take(&mut record.posted));
        posted
            .sort_by_key(|index| peoples.iter().position(|one| *one == record.messages[*index].0));
        let edited = std::mem::take(&mut record.edited);
        let mut edited: Vec<_> =
            edited.into_iter().filter(|index| !posted.contains(index)).collect();
        edited.retain(|_| self.shows_everything);
        for (index, is_edit) in
            posted.iter().map(|at| (at, false)).chain(edited.iter().map(|at| (at, true)))
        {
            let (channel, part) = &record.messages[*index];
            let heading = match *channel {
                _ if record.deleted.contains(index) && !self.shows_everything => continue,
                _ if is_edit => "PactRoom edits".into(),
                TEAM => "PactRoom".into(),
                other if peoples.contains(&other) => format!("PactRoom, in #{other}"),
                _ if self.shows_everything => "PactRoom, in the engine channel".into(),
                _ => continue,
            };
            self.transcript.bot(&heading, part);
        }
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the end of the unread transcript ---\n{}", ending(&self.read(), 3000));
        } else if self.transcript.has_unread_reply {
            panic!("the test never read this:\n{}", self.read());
        }
    }
}

fn config(dir: &TempDir, room: &str) -> Config {
    let (file, text) = (dir.path().join("config.toml"), format!("state_dir = 'state'\n{room}"));
    std::fs::write(&file, &text).unwrap();
    Config::parse(&file, &text).unwrap()
}

fn label(who: Player) -> String {
    if who.id == OUTSIDER.id { "Another Clara".into() } else { who.name.into() }
}
