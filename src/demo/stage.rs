//! Plays people's parts against a real engine, and prints what the room says.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use console::style;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::script::{Script, ScriptedAgents};
use super::terminal::{Terminal, wrapped};
use crate::app::AppError;
use crate::app::config::Config;
use crate::app::host::{Host, Parts};
use crate::app::isolation::Isolation;
use crate::engine::input::{Command, Event, Input, RoomInfo, Route};
use crate::kernel::card::Button;
use crate::kernel::grammar::Grammar;
use crate::kernel::ids::{ChannelId, MessageId, Person, UserId};
use crate::kernel::input::{Remark, Request};
use crate::kernel::offer::Act;
use crate::kernel::record::Row;
use crate::kernel::secrets::Secrets;
use crate::store;
use crate::tools::codex::TESTED_VERSION;
use crate::tools::files::Files;
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::sandbox::Sandbox;
use crate::work::Workshop;

/// Long enough to see where each new thing begins.
const BEAT: Duration = Duration::from_millis(700);

/// A story's room, people and agents.
pub struct Cast {
    /// The room's table, as in a config file.
    pub room: &'static str,
    /// The channels that people read. Whatever goes elsewhere is the agents' traffic.
    pub channels: &'static [u64],
    pub people: &'static [Player],
    pub script: Script,
    /// A first command to try in the live demo.
    pub opening: &'static str,
}

#[derive(Clone, Copy)]
pub struct Player {
    pub id: u64,
    pub name: &'static str,
    pub part: &'static str,
}

impl Cast {
    /// Writes the demo's own config, so that `status` can read a demo that is kept.
    pub fn config_in(&self, dir: &Path, may_resume: bool) -> Result<Config, AppError> {
        let file = dir.join("config.toml");
        let text = format!(
            "# A rehearsal, written by `pactroom demo`.\nstate_dir = \"state\"\n{}",
            self.room
        );
        let is_ours = may_resume && fs::read_to_string(&file).is_ok_and(|found| found == text);
        if !is_ours && dir.read_dir().is_ok_and(|mut inside| inside.next().is_some()) {
            let why = format!("{} is not empty; give --keep a new directory", dir.display());
            return Err(AppError::Failed(why));
        }
        fs::create_dir_all(dir)?;
        fs::write(&file, &text)?;
        let config = Config::parse(&file, &text)?;
        let _lock = config.state.claim()?;
        ReceiptKey::for_rehearsal(&config.state)?;
        Ok(config)
    }

    pub fn is_for_people(&self, channel: ChannelId) -> bool {
        self.channels.contains(&channel.0)
    }

    pub fn name_of(&self, id: UserId) -> &str {
        self.people.iter().find(|player| player.id == id.0).map_or("someone", |player| player.name)
    }
}

/// Follows the clock, so that a kept demo never sees an id twice.
pub fn next_id() -> MessageId {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_max(Timestamp::now().as_microsecond().unsigned_abs(), Ordering::Relaxed);
    MessageId(LAST.fetch_add(1, Ordering::Relaxed) + 1)
}

/// Files' names and bytes.
pub type Attached<'a> = &'a [(&'a str, &'a [u8])];

pub struct Stage {
    pub cast: &'static Cast,
    pub terminal: Arc<Terminal>,
    host: Host,
    files: Files,
    room: RoomInfo,
    is_paced: bool,
}

impl Stage {
    pub async fn scripted(cast: &'static Cast, config: &Config) -> Result<Self, AppError> {
        let terminal = Arc::new(Terminal::new(cast));
        let shop = Workshop {
            agents: Arc::new(ScriptedAgents(cast.script)),
            sandbox: Sandbox::unconfined_for_bundled_tests(),
            state: config.state.clone(),
            github_token: None,
        };
        let (transport, clock) = (terminal.clone(), Arc::new(Timestamp::now));
        let (secrets, hidden) = Default::default();
        let parts = Parts { shop, transport, clock, secrets, parallel: 1, hidden };
        Self::on(
            Host::open(config, parts).await?,
            config,
            cast,
            terminal,
            io::stdout().is_terminal(),
        )
        .await
    }

    pub async fn live(
        cast: &'static Cast,
        config: &Config,
        secrets: &Secrets,
    ) -> Result<Self, AppError> {
        let (terminal, isolation) =
            (Arc::new(Terminal::new(cast)), Isolation::new(config, secrets)?);
        let host = Host::open(config, isolation.parts(terminal.clone())).await?;
        isolation.prove(&host.toolchains).await?;
        Self::on(host, config, cast, terminal, false).await
    }

    async fn on(
        host: Host,
        config: &Config,
        cast: &'static Cast,
        terminal: Arc<Terminal>,
        is_paced: bool,
    ) -> Result<Self, AppError> {
        let room = host.engine.rooms().remove(0);
        let mut stage = Self { cast, terminal, host, files: config.state.files(), room, is_paced };
        stage.apply(Event::CaughtUp).await?;
        Ok(stage)
    }

    pub async fn scene(&self, title: &str, narration: &str) -> io::Result<()> {
        self.beat(3).await;
        writeln!(io::stdout(), "\n{}", style(format!("━━ {title} ━━")).green().bold())?;
        writeln!(io::stdout(), "{}", wrapped("", "", narration))
    }

    pub async fn narrate(&self, narration: &str) -> io::Result<()> {
        self.beat(1).await;
        writeln!(io::stdout(), "\n{}", style(wrapped("» ", "  ", narration)).green())
    }

    /// Shows a person's message, then sends it.
    pub async fn say(&mut self, who: Player, text: &str) -> Result<(), AppError> {
        self.say_with(who, text, &[]).await
    }

    pub async fn say_with(
        &mut self,
        who: Player,
        text: &str,
        files: Attached<'_>,
    ) -> Result<(), AppError> {
        let clips: String = files.iter().map(|(name, _)| format!("\n📎 {name}")).collect();
        self.show(who, &wrapped("  ", "  ", &format!("{text}{clips}"))).await?;
        self.send(who, text, files).await
    }

    pub async fn tap(&mut self, who: Player, label: &str) -> Result<(), AppError> {
        let button = self.terminal.button_labelled(label).ok_or_else(|| off_script(label))?;
        self.show(who, &format!("  taps {}", style(format!("[{}]", button.label)).cyan().bold()))
            .await?;
        self.press(who, &button, "").await
    }

    pub async fn send(
        &mut self,
        who: Player,
        text: &str,
        files: Attached<'_>,
    ) -> Result<(), AppError> {
        let (act, team) = (act(who), self.room.channels[0]);
        let message = Remark { id: act.source, by: act.by, text: text.into() };
        let mut event = Event::typed(&self.room.grammar, (team, team), message, act.at);
        if let Event::Command(command) = &mut event {
            let keep = |(name, bytes): &(&str, &[u8])| {
                self.files.upload(name, bytes, &self.host.services.secrets)
            };
            command.request.uploads = files.iter().map(keep).collect::<io::Result<_>>()?;
        }
        self.apply(event).await
    }

    pub async fn press(
        &mut self,
        who: Player,
        button: &Button,
        text: &str,
    ) -> Result<(), AppError> {
        let channel = self.room.channels[0];
        let request = Request { act: act(who), channel, uploads: Vec::new(), about: button.about };
        let line = Ok(format!("{} {text}", button.line));
        self.apply(Event::Command(Command::new(request, line, Route::Typed(channel)).into())).await
    }

    /// A matter's row, which must be in the phase that the story has reached.
    pub async fn expect(&self, id: &str, phase: &str) -> Result<Row<Map<String, Value>>, AppError> {
        let rows =
            store::matters::rows(&mut *self.host.services.store.lock().await, Some(id)).await?;
        let row = rows.into_iter().map(|(_, row)| row).find(|row| row.phase == phase);
        row.ok_or_else(|| off_script(&format!("{id} {phase}")))
    }

    pub fn grammar(&self) -> &Grammar {
        &self.room.grammar
    }

    pub fn epilogue(&self, kind: &str, kept: Option<&Path>) -> Result<(), AppError> {
        let kept = match kept {
            Some(dir) => format!("pactroom --config {} status", dir.join("config.toml").display()),
            None => format!("pactroom demo {kind} --keep DIR"),
        };
        let title = style("━━ Going live ━━").green().bold();
        let next = include_str!("going_live.txt").replace("VERSION", TESTED_VERSION);
        Ok(writeln!(io::stdout(), "\n{title}\n{next}\nTo look inside this demo:\n    {kept}")?)
    }

    async fn show(&self, who: Player, what: &str) -> io::Result<()> {
        self.beat(2).await;
        let part = style(format!("({})", who.part)).dim();
        writeln!(io::stdout(), "\n  {} {part}\n{what}", style(who.name).blue().bold())
    }

    /// Applies an event, and works until the room waits for a person again.
    async fn apply(&mut self, event: Event) -> Result<(), AppError> {
        self.host.engine.apply(&mut Input { room: self.room.name.clone(), event }).await?;
        loop {
            self.host.services.outbox.flushed().await;
            if self.terminal.print()? {
                self.beat(1).await;
            }
            if !self.host.engine.step(true).await? && !self.host.engine.conclude_one().await? {
                return Ok(());
            }
        }
    }

    async fn beat(&self, count: u32) {
        if self.is_paced {
            tokio::time::sleep(BEAT * count).await;
        }
    }
}

fn act(who: Player) -> Act {
    Act {
        by: Person { id: UserId(who.id), name: who.name.into() },
        at: Timestamp::now(),
        source: next_id(),
    }
}

fn off_script(expected: &str) -> AppError {
    AppError::Failed(format!(
        "the story did not reach \"{expected}\". The room's last message says why; the demo needs \
         `python3` on the PATH"
    ))
}
