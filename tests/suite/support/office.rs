//! The built binary between the Discord stand-in and the real Codex, with a scripted model.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;

use pactroom::demo::script::{Script, Scripted};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::discord::{Discord, Message};
use super::model::{Model, Turn};
use super::{answers, outside};

pub const BINARY: &str = env!("CARGO_BIN_EXE_pactroom");
pub const API_KEY: &str = "sk-made-up-0123456789abcdef";
const PATIENCE: Duration = Duration::from_secs(90);

/// One server with one delivery room, `workshop`.
pub struct Office {
    pub discord: Discord,
    pub model: Model,
    pub guild: u64,
    pub team: u64,
    pub engine: u64,
    pub lead: u64,
    pub client: u64,
    pub operations: u64,
    /// The binary's whole environment.
    pub env: Vec<(String, String)>,
    dir: TempDir,
}

/// A running `pactroom serve`, killed when it is dropped.
pub struct Bot {
    child: Child,
    log: PathBuf,
}

impl From<Scripted> for Turn {
    fn from(scripted: Scripted) -> Self {
        let files = scripted.files.iter();
        files.fold(Turn::new(), |turn, (path, text)| turn.write(path, text)).answer(scripted.answer)
    }
}

impl Office {
    /// Until a test scripts something else, every agent gives its usual answer.
    pub async fn new() -> Self {
        let (discord, model) = (Discord::start().await, Model::start().await);
        let guild = discord.guild("studio");
        let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::create_dir(dir.path().join("home")).unwrap();
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", dir.path().join("home").display().to_string()),
            ("DISCORD_TOKEN", discord.token().to_string()),
            ("CODEX_API_KEY", API_KEY.into()),
        ];
        let office = Self {
            team: discord.channel(guild, "team"),
            engine: discord.channel(guild, "engine"),
            lead: discord.user("Lena"),
            client: discord.user("Clara"),
            operations: discord.user("Omar"),
            env: env.map(|(name, value)| (name.into(), value)).into(),
            discord,
            model,
            guild,
            dir,
        };
        office.play(answers::usual);
        office.configure("");
        office
    }

    /// Has every role follow `script` where no turn is queued.
    pub fn play(&self, script: Script) {
        for role in pactroom::app::kinds::roles() {
            self.model.always(role, move |prompt| script(role, prompt).unwrap_or_default().into());
        }
    }

    /// Writes the config file, with `more` at the end of the room's table.
    pub fn configure(&self, more: &str) {
        let Self { team, engine, lead, client, operations, .. } = self;
        let (api_url, base_url) = (self.discord.api_url(), self.model.base_url());
        let codex = outside::codex();
        let text = format!(
            "state_dir = 'state'\n\
             [discord]\napi_url = '{api_url}'\n\
             [agents]\ncodex = {codex:?}\nhome = 'codex-home'\nmodel = 'gpt-5.5'\nbase_url = '{base_url}'\n\
             [rooms.workshop]\nkind = 'delivery'\nteam = {team}\nengine = {engine}\nleads = [{lead}]\n\
             stakeholders = {{ client = [{client}], operations = [{operations}] }}\n{more}\n"
        );
        fs::write(self.path("config.toml"), text).unwrap();
    }

    /// Puts another room's table in the place of the delivery room's.
    pub fn replace_room(&self, table: &str) {
        let text = fs::read_to_string(self.path("config.toml")).unwrap();
        let (start, _) = text.split_once("[rooms.").unwrap();
        fs::write(self.path("config.toml"), format!("{start}{table}")).unwrap();
    }

    pub fn edit_config(&self, old: &str, new: &str) {
        let text = fs::read_to_string(self.path("config.toml")).unwrap();
        assert!(text.contains(old), "the config has no {old:?}:\n{text}");
        fs::write(self.path("config.toml"), text.replacen(old, new, 1)).unwrap();
    }

    pub fn set_env(&mut self, name: &str, value: impl ToString) {
        self.unset_env(name);
        self.env.push((name.into(), value.to_string()));
    }

    pub fn unset_env(&mut self, name: &str) {
        self.env.retain(|(set, _)| set != name);
    }

    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.dir.path().join(inside)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        // `tests/install` names an installed binary.
        let mut command =
            Command::new(std::env::var_os("PACTROOM_BINARY").unwrap_or(BINARY.into()));
        command.env_clear().envs(self.env.iter().cloned()).stdin(Stdio::null());
        command.current_dir(self.dir.path()).args(["--config", "config.toml"]).args(args);
        command
    }

    pub async fn run(&self, args: &[&str]) -> Output {
        tokio::process::Command::from(self.command(args)).output().await.unwrap()
    }

    /// Starts the bot without waiting for it.
    pub fn launch(&self) -> Bot {
        let log = tempfile::NamedTempFile::new_in(self.dir.path()).unwrap().keep().unwrap().1;
        let child = self.command(&["serve"]).stderr(File::create(&log).unwrap()).spawn().unwrap();
        Bot { child, log }
    }

    /// Starts the bot, and waits until it has caught up and has its slash commands.
    pub async fn serve(&self) -> Bot {
        let bot = self.launch();
        bot.logged("listening as").await;
        self.discord.registered(self.guild).await;
        bot
    }

    /// Types `/pact LINE` in the team channel.
    pub fn pact(&self, person: u64, line: &str) -> u64 {
        self.discord.say(self.team, person, &format!("/pact {line}"))
    }

    /// The next message in the team channel that contains `text`.
    pub async fn next(&self, text: &str) -> Message {
        self.discord.wait_for_next(self.team, text).await
    }

    /// Waits for the card that offers `verb` for `task`, and gives its exact command.
    pub async fn offered(&self, verb: &str, task: &str) -> String {
        let start = format!("Or send: `/pact {verb} {task} ");
        let card = self.next(&start).await.content;
        let line = &card[card.find(&start).unwrap() + "Or send: `/pact ".len()..];
        line.split('`').next().unwrap().into()
    }

    /// Has both seats confirm the task's next brief.
    pub async fn confirm(&self, task: &str) {
        let line = self.offered("confirm", task).await;
        self.pact(self.operations, &line);
        self.pact(self.client, &line);
    }

    /// Has the lead accept the task's next delivery, and gives the commit.
    pub async fn accept(&self, task: &str) -> String {
        self.pact(self.lead, &self.offered("accept", task).await);
        self.next(&format!("accepted **{task} ")).await;
        self.status(task).await["commit"].as_str().unwrap().into()
    }

    /// A matter's entry in `pactroom status --json`.
    pub async fn status(&self, id: &str) -> Value {
        let output = self.run(&["status", id, "--json"]).await;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["matters"][0].take()
    }

    /// The room's own repository.
    pub fn project(&self) -> PathBuf {
        self.path("state/projects/workshop.git")
    }
}

impl Drop for Office {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let violations = self.discord.violations();
            assert!(violations.is_empty(), "Discord would have refused: {violations:#?}");
        }
    }
}

impl Bot {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub async fn logged(&self, text: &str) {
        eventually(&format!("the log to say {text:?}"), || self.log().contains(text).then_some(()))
            .await;
    }

    pub fn read_peak_memory_mib(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        peak.unwrap().parse::<u64>().unwrap() >> 10
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub async fn exit(&mut self) -> ExitStatus {
        eventually("the bot to exit", || self.child.try_wait().unwrap()).await
    }

    pub async fn stop(mut self) {
        self.signal(Signal::TERM);
        assert!(self.exit().await.success());
    }
}

impl Drop for Bot {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().unwrap();
        if std::thread::panicking() {
            eprintln!("--- the bot's log ---\n{}", self.log());
        }
    }
}

/// Waits for something in another process, which sends no event.
pub async fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let looking = async {
        loop {
            match look() {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, looking)
        .await
        .unwrap_or_else(|_| panic!("waited in vain for {what}"))
}
