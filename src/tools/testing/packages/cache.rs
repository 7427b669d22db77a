//! The directory of finished setups: one entry per key, with the least recently used evicted.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::tools::state_dir::remove_tree;

const ENTRIES: usize = 8;
const BYTES: u64 = 8 << 30;
/// Written last, so an entry without it is unfinished.
const CONTENTS: &str = "contents.json";

/// The entries in use, across all runners, since these may share a directory.
static IN_USE: Mutex<BTreeMap<PathBuf, Weak<Entry>>> = Mutex::new(BTreeMap::new());

/// What a setup left behind.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    /// What it added to the project, apart from manifests.
    pub added: Vec<PathBuf>,
    /// The manifests and lock files that it made or rewrote.
    pub lock_files: Vec<PathBuf>,
    /// The text files, named from the entry's root, that hold the entry's own path.
    pub to_relocate: BTreeSet<PathBuf>,
    pub bytes: u64,
}

/// An entry is not evicted while anyone holds it.
#[derive(Debug)]
pub struct Entry {
    pub dir: PathBuf,
    /// Held by whoever is making or removing the entry.
    pub turn: tokio::sync::Mutex<()>,
}

impl Entry {
    pub fn hold(dir: PathBuf) -> Arc<Self> {
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|_, entry| entry.strong_count() > 0);
        in_use.get(&dir).and_then(Weak::upgrade).unwrap_or_else(|| {
            let entry = Arc::new(Self { dir: dir.clone(), turn: tokio::sync::Mutex::default() });
            in_use.insert(dir, Arc::downgrade(&entry));
            entry
        })
    }

    pub fn workspace(&self) -> PathBuf {
        self.dir.join("workspace")
    }

    pub fn home(&self) -> PathBuf {
        self.dir.join("home")
    }

    pub fn contents(&self) -> Option<Contents> {
        serde_json::from_slice(&fs::read(self.dir.join(CONTENTS)).ok()?).ok()
    }

    pub fn finish(&self, contents: &Contents) -> io::Result<()> {
        fs::write(self.dir.join(CONTENTS), serde_json::to_vec(contents)?)?;
        self.mark_used()
    }

    pub fn mark_used(&self) -> io::Result<()> {
        File::open(self.dir.join(CONTENTS))?.set_modified(SystemTime::now())
    }

    pub fn remove(&self) -> io::Result<()> {
        remove_tree(&self.dir.join(CONTENTS))?;
        remove_tree(&self.dir)
    }

    fn last_used(&self) -> Option<SystemTime> {
        self.dir.join(CONTENTS).metadata().and_then(|it| it.modified()).ok()
    }
}

/// Removes the entries beyond the limits, and any that a crash left unfinished.
pub fn evict(cache_dir: &Path) -> io::Result<()> {
    let dirs = fs::read_dir(cache_dir)?.flatten();
    let mut entries: Vec<_> = dirs.map(|dir| Entry::hold(dir.path())).collect();
    entries.sort_by_cached_key(|entry| Reverse(entry.last_used()));
    let mut bytes = 0;
    for (newer, entry) in entries.iter().enumerate() {
        let contents = entry.contents();
        bytes += contents.as_ref().map_or(0, |contents| contents.bytes);
        if (contents.is_none() || newer >= ENTRIES || bytes > BYTES)
            && let Ok(_turn) = entry.turn.try_lock()
            && Arc::strong_count(entry) == 1
        {
            entry.remove()?;
        }
    }
    Ok(())
}
