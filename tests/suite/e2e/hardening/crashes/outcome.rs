//! What a telling leaves behind, without the ids, hashes and times that differ between any two.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use tokio::time::timeout;
use walkdir::WalkDir;

use super::super::{column, connect};
use super::Scene;
use crate::support::office::eventually;

pub struct Outcome(String);

impl Outcome {
    /// Also checks what must hold after any story.
    pub async fn of(scene: &Scene) -> Self {
        assert_no_orphan(scene).await;
        assert_no_litter(scene);
        let verified = scene.run(&["verify"]).await;
        assert!(verified.status.success(), "{verified:?}");

        let mut db = connect(&scene.path("state/pactroom.db")).await;
        let heard = column(&mut db, "SELECT id || '' FROM inbox").await;
        for command in scene.commands.borrow().iter() {
            assert!(heard.contains(&command.to_string()), "command {command} was lost");
        }
        // A click whose answer a kill took is made again, and then rightly refused.
        let deeds = "SELECT matter || ' ' || kind || ' by ' || (entry ->> '$.act.by.name')
                     FROM facts JOIN ledger USING (room, matter, seq)
                     WHERE person IS NOT NULL AND kind <> 'refused' ORDER BY matter, seq";
        let phases = "SELECT id || ' is ' || (row ->> 'phase') FROM matters ORDER BY id";
        let records = [column(&mut db, deeds).await, column(&mut db, phases).await];
        Self([records.concat(), messages(scene)].concat().join("\n"))
    }

    pub fn assert_same_as(&self, calm: &Self) {
        let mut pairs = self.0.lines().zip(calm.0.lines());
        let mismatch = pairs.find(|(actual, expected)| actual != expected);
        assert!(
            self.0 == calm.0,
            "first mismatch: {mismatch:?}\n{}\n\nexpected:\n{}",
            self.0,
            calm.0
        );
    }
}

/// All that the bot shows, sorted, since jobs that run side by side end in either order.
fn messages(scene: &Scene) -> Vec<String> {
    let discord = &scene.discord;
    let threads = [scene.team, scene.engine].into_iter().flat_map(|id| discord.threads(id));
    let places = [scene.team, scene.engine].into_iter().chain(threads.map(|thread| thread.id));
    let mut shown: Vec<_> = places.flat_map(|place| discord.messages(place)).collect();
    shown.retain(|message| message.author == discord.bot_id());
    for aside in scene.asides.borrow().iter() {
        let before = shown.len();
        shown.retain(|message| message.reply_to != Some(*aside));
        assert_eq!(before - shown.len(), 1, "replies to {aside}");
    }
    let described = shown.iter().map(|message| {
        let files: BTreeSet<_> = message.files.iter().map(|file| &file.name).collect();
        let (labels, pinned) = (message.labels(), message.pinned);
        without_figures(&format!("{} {labels:?} {files:?} pinned: {pinned}", message.content))
    });
    let mut described: Vec<_> = described.collect();
    described.sort();
    described
}

fn without_figures(text: &str) -> String {
    let words = text.split_inclusive(|next: char| !next.is_alphanumeric());
    let is_figure = |word: &str| {
        let word = word.trim_end_matches(|last: char| !last.is_alphanumeric());
        word.starts_with(char::is_numeric)
            || (word.len() >= 7 && word.chars().all(|digit| digit.is_ascii_hexdigit()))
    };
    words.map(|word| if is_figure(word) { "# " } else { word }).collect()
}

fn assert_no_litter(scene: &Scene) {
    let below = |dir| WalkDir::new(scene.path(dir)).min_depth(1).into_iter().flatten();
    let is_draft = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        [".tmp", "tmp_", ".pactroom"].iter().any(|start| name.starts_with(start))
            || name.ends_with(".lock")
    };
    let in_codex_home =
        below("codex-home").filter(|entry| entry.depth() == 1 && entry.path().is_file());
    let drafts = below("state").chain(in_codex_home).filter(is_draft);
    let litter = below("tmp").chain(below("state/jobs")).chain(drafts);
    let litter: Vec<_> = litter.map(|entry| entry.into_path()).collect();
    assert!(litter.is_empty(), "{litter:#?}");
}

/// Whatever a job starts has the state directory in its command line, its environment or its
/// working directory.
async fn assert_no_orphan(scene: &Scene) {
    let mark = scene.path("state").display().to_string();
    let orphans = || -> Vec<_> {
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|process| process.path());
        let described = processes.map(|process| {
            let read = |name| fs::read(process.join(name)).unwrap_or_default();
            let text = [read("cmdline"), read("environ")].concat();
            let cwd = fs::read_link(process.join("cwd")).unwrap_or_default();
            format!("{process:?} in {cwd:?}: {}", String::from_utf8_lossy(&text).replace('\0', " "))
        });
        described.filter(|process| process.contains(&mark)).collect()
    };
    let gone = eventually("orphans to die", || orphans().is_empty().then_some(()));
    let waited = timeout(Duration::from_secs(20), gone).await;
    assert!(waited.is_ok(), "orphans: {:#?}", orphans());
}
