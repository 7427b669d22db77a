//! Work on a team's own project: its tests, its packages, its history, and publishing.
//!
//! [`Team`] runs the built binary with the real Codex and bubblewrap. [`Talk`] runs in process.

mod disk_usage;
mod files;
mod interrupted_publishing;
mod judging;
mod merging;
mod packages;
mod profiles;
mod publishing;
mod rewritten_history;

use std::path::Path;

use pactroom::demo::script::Scripted;

use crate::support::answers;
use crate::support::chat::{CLIENT, Chat, LEAD, OPERATIONS, ROOM};
use crate::support::github::upstream::Upstream;
use crate::support::office::{Bot, Office};

type Files<'a> = &'a [(&'a str, &'a str)];

fn repo(path: &Path) -> String {
    format!("repo = {path:?}\nbranch = 'main'\n")
}

/// An office whose room builds on a local remote.
struct Team {
    office: Office,
    upstream: Upstream,
}

impl Team {
    async fn new(base: Files<'_>, settings: &str) -> Self {
        let (mut office, upstream) = (Office::new().await, Upstream::empty());
        upstream.push("main", base);
        let own_rustup = std::env::home_dir().unwrap().join(".rustup").display().to_string();
        office.set_env("RUSTUP_HOME", std::env::var("RUSTUP_HOME").unwrap_or(own_rustup));
        for name in ["RUSTUP_TOOLCHAIN", "PYENV_ROOT", "PYENV_VERSION"] {
            if let Ok(value) = std::env::var(name) {
                office.set_env(name, value);
            }
        }
        let team = Self { office, upstream };
        team.configure(settings);
        team
    }

    fn configure(&self, settings: &str) {
        let (repo, lead) = (repo(&self.upstream.path()), self.office.lead);
        self.office.configure(&format!("{repo}publishers = [{lead}]\n{settings}"));
    }

    /// Starts the bot, and takes T1 as far as its builder.
    async fn begin(&self) -> Bot {
        let bot = self.office.serve().await;
        self.office.pact(self.office.lead, "start Greet visitors");
        self.office.confirm("T1").await;
        bot
    }
}

/// A conversation, with each step giving what PactRoom said in it.
struct Talk(Chat);

impl Talk {
    /// A room that owns its project.
    async fn alone() -> Self {
        Self(Chat::new().await)
    }

    async fn about(upstream: &Upstream, settings: &str) -> Self {
        let room = format!("{ROOM}{}publishers = [2001]\n{settings}", repo(&upstream.path()));
        Self(Chat::with(&room, answers::usual).await)
    }

    async fn lead(&mut self, line: &str) -> String {
        self.0.pact(LEAD, line).await;
        self.work().await
    }

    async fn tap(&mut self, label: &str) -> String {
        self.0.tap(LEAD, label).await;
        self.work().await
    }

    /// Has both seats confirm the latest brief, and the builder play `turns`.
    async fn build(&mut self, turns: impl IntoIterator<Item = Scripted>) -> String {
        turns.into_iter().for_each(|turn| self.0.agents.queue("builder", turn));
        for seat in [CLIENT, OPERATIONS] {
            self.0.tap(seat, "Confirm").await;
        }
        self.work().await
    }

    async fn deliver(&mut self, turns: impl IntoIterator<Item = Scripted>) -> String {
        self.lead("start Greet visitors").await;
        self.build(turns).await
    }

    async fn work(&mut self) -> String {
        self.0.work().await;
        self.0.read()
    }

    async fn commit(&mut self, task: &str) -> String {
        self.0.row(task).await["commit"].as_str().unwrap().into()
    }

    fn last_prompt(&self, role: &str) -> String {
        self.0.agents.prompts(role).pop().unwrap()
    }

    fn git(&self, args: &[&str]) -> String {
        crate::support::github::upstream::git(&self.0.path("state/projects/workshop.git"), args)
    }
}

/// Ignores the backslashes that keep text from being read as markdown.
#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    let plain = text.replace('\\', "");
    for phrase in phrases {
        assert!(plain.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}
