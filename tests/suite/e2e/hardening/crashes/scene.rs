//! An office whose people remember what they sent.

use std::cell::RefCell;
use std::ops::Deref;
use std::time::Duration;

use tokio::time::timeout;

use super::super::{connect, until_sql};
use crate::support::discord::{File, Message};
use crate::support::office::{Office, eventually};

/// A slower answer may only mean "wait".
const PROMPT_ANSWER: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Scene {
    office: Office,
    command: &'static str,
    /// Every typed command, and every click that was acknowledged.
    pub commands: RefCell<Vec<u64>>,
    /// Commands that are no part of the story.
    pub asides: RefCell<Vec<u64>>,
}

impl Deref for Scene {
    type Target = Office;

    fn deref(&self) -> &Office {
        &self.office
    }
}

impl Scene {
    pub async fn new(command: &'static str) -> Self {
        let mut office = Office::new().await;
        std::fs::create_dir(office.path("tmp")).unwrap();
        office.set_env("TMPDIR", office.path("tmp").display());
        Self { office, command, commands: RefCell::default(), asides: RefCell::default() }
    }

    pub fn type_command(&self, person: u64, line: &str) -> u64 {
        self.attach(person, line, &[])
    }

    pub fn attach(&self, person: u64, line: &str, files: &[(&str, &[u8])]) -> u64 {
        let files: Vec<_> = files.iter().map(|(name, bytes)| File::new(name, bytes)).collect();
        let text = format!("/{} {line}", self.command);
        let id = self.discord.say_with_files(self.team, person, &text, &files);
        self.commands.borrow_mut().push(id);
        id
    }

    /// The next card that offers a line which begins with `start`, and that line.
    pub async fn offer(&self, start: &str) -> (Message, String) {
        let lead_in = format!("Or send: `/{} ", self.command);
        let card = self.next(&format!("{lead_in}{start} ")).await;
        let line = card.content.split(&lead_in).find(|rest| rest.starts_with(start)).unwrap();
        let line = line.split('`').next().unwrap().to_owned();
        (card, line)
    }

    /// Has the lead type a command that changes nothing and gets one message in reply.
    pub fn aside(&self, line: &str) -> u64 {
        let id = self.type_command(self.lead, line);
        self.asides.borrow_mut().push(id);
        id
    }

    /// Clicks until the bot answers.
    pub async fn click(&self, card: &Message, person: u64, label: &str) {
        let clicking = async {
            loop {
                self.discord.until(|world| world.is_connected()).await;
                let click = self.discord.click(card, person, label);
                let answer =
                    timeout(PROMPT_ANSWER, eventually("an answer", || click.so_far())).await;
                // A click that the bot had to refuse for an outage says so.
                if answer
                    .is_ok_and(|it| it.took < PROMPT_ANSWER && !it.text().contains("Try again"))
                {
                    return self.commands.borrow_mut().push(click.id);
                }
            }
        };
        timeout(PATIENCE, clicking).await.expect("no click was answered");
    }

    /// Waits until no job is left to do and no letter to send.
    pub async fn at_rest(&self) {
        let mut db = connect(&self.path("state/pactroom.db")).await;
        until_sql(&mut db, "NOT EXISTS (SELECT 1 FROM jobs UNION SELECT 1 FROM outbox)").await;
    }
}
