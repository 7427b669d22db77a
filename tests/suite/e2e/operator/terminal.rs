//! A person at a real pseudo-terminal.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::support::office::{BINARY, Office};

pub struct Terminal {
    relay: Child,
    shown: Vec<u8>,
    /// How much of the screen has been waited for.
    read: usize,
}

impl Terminal {
    pub fn run(office: &Office, args: &[&str]) -> Self {
        let mut relay = Command::new("python3");
        relay.args(["-c", include_str!("terminal.py"), BINARY]);
        relay.args(args).env_clear().envs(office.env.clone()).current_dir(office.path(""));
        relay.env("TERM", "xterm").stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        Self { relay: relay.spawn().unwrap(), shown: Vec::new(), read: 0 }
    }

    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.shown).into_owned()
    }

    pub async fn sees(&mut self, text: &str) {
        loop {
            if let Some(at) = memchr::memmem::find(&self.shown[self.read..], text.as_bytes()) {
                return self.read += at + text.len();
            }
            let more = self.relay.stdout.as_mut().unwrap().read_buf(&mut self.shown);
            let more = timeout(Duration::from_secs(60), more).await;
            assert!(matches!(more, Ok(Ok(1..))), "no {text:?} on the screen:\n{}", self.screen());
        }
    }

    pub async fn answer(&mut self, question: &str, answer: &str) {
        self.sees(question).await;
        let keyboard = self.relay.stdin.as_mut().unwrap();
        keyboard.write_all(format!("{answer}\n").as_bytes()).await.unwrap();
    }

    /// Gives the whole screen, once the command has succeeded.
    pub async fn ends(mut self) -> String {
        self.sees("Then type").await;
        self.relay.stdout.as_mut().unwrap().read_to_end(&mut self.shown).await.unwrap();
        assert!(self.relay.wait().await.unwrap().success(), "{}", self.screen());
        self.screen()
    }
}
