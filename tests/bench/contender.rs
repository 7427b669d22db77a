//! Any bot as a child process: PactRoom, the bare bot or a peer. Each has a stand-in of its own.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tokio::sync::Mutex;

use crate::samples::medians;
use crate::support::discord::Interaction;
use crate::support::office::{Office, eventually};
use crate::table::Figure;

const STARTS: usize = 7;

pub struct Contender<'a> {
    pub office: &'a Office,
    pub command: Command,
    /// What its log says once it has nothing left to do.
    ready: Vec<&'static str>,
}

/// Killed when it is dropped.
pub struct Running {
    child: Child,
    log: PathBuf,
    to_identify: Duration,
}

impl<'a> Contender<'a> {
    pub fn pactroom(office: &'a Office) -> Self {
        let ready = vec!["listening as", "both sandboxes keep"];
        Self { office, command: office.command(&["serve"]), ready }
    }

    /// Its environment holds only a home and the stand-in's made-up token.
    pub fn other(office: &'a Office, program: impl AsRef<OsStr>, ready: &'static str) -> Self {
        let (mut command, home) = (Command::new(program), office.path("home"));
        command.env_clear().env("HOME", &home).env("DISCORD_TOKEN", office.discord.token());
        command.current_dir(home).stdin(Stdio::null());
        Self { office, command, ready: vec![ready] }
    }

    /// Starts it, and waits until it is ready.
    pub async fn start(&mut self) -> Running {
        let (discord, log) = (&self.office.discord, self.office.path("contender.log"));
        let file = File::create(&log).unwrap();
        self.command.stdout(file.try_clone().unwrap()).stderr(file);
        let earlier = discord.look(|world| world.identifies().len());
        let began = Instant::now();
        let child = self.command.spawn().unwrap();
        let mut running = Running { child, log, to_identify: Duration::ZERO };
        running.to_identify = discord.identified(earlier + 1).await - began;
        let is_ready = || self.ready.iter().all(|words| running.log().contains(words));
        eventually("the bot to be ready", || is_ready().then_some(())).await;
        discord.registered(self.office.guild).await;
        running
    }
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn memory(&self) -> Figure {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let kib = field(&status, "VmRSS").trim_end_matches(" kB");
        Figure::Bytes(kib.parse::<f64>().unwrap() * 1024.0)
    }

    pub async fn stop(mut self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        eventually("the bot to exit", || self.child.try_wait().unwrap()).await;
    }

    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().unwrap();
        if std::thread::panicking() {
            eprintln!("--- a bot's log ---\n{}", self.log());
        }
    }
}

/// A value in one of the kernel's `status` files.
pub fn field<'a>(status: &'a str, name: &str) -> &'a str {
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap_or_else(|| panic!("there is no {name} in {status}")).trim()
}

/// Each one's median time from being started to its IDENTIFY, after a start that warms it up.
pub async fn times_to_identify<const N: usize>(contenders: [Contender<'_>; N]) -> [Duration; N] {
    let contenders = contenders.map(Mutex::new);
    let start_and_stop = async |contender: &Mutex<Contender<'_>>| {
        let running = contender.lock().await.start().await;
        let time = running.to_identify;
        running.stop().await;
        time
    };
    medians(1, &contenders, start_and_stop).await;
    medians(STARTS, &contenders, start_and_stop).await
}

/// From the event until the person can read `words`. A deferral is no answer.
pub async fn time_to_answer(interaction: Interaction, words: &str) -> Duration {
    let answer = interaction.reply(words).await;
    let message = answer.messages.iter().find(|message| message.contains(words)).unwrap();
    message.edited_at.unwrap_or(message.posted_at) - interaction.sent_at
}
