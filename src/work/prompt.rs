//! The material that follows a role's text. Put what changes least first, for providers' caches.

use std::fmt::Write;

use serde::Serialize;

use crate::kernel::digest::Digest;

#[derive(Clone, Default)]
pub struct Prompt(String);

impl Prompt {
    /// PactRoom's own words.
    pub fn note(mut self, words: &str) -> Self {
        let _ = write!(self.0, "\n{words}\n");
        self
    }

    /// Anyone else's words. The tag is their hash, so they cannot contain their own closing line.
    pub fn data(mut self, name: &str, text: &str) -> Self {
        if !text.trim().is_empty() {
            let tag = Digest::of_bytes(text).short();
            let _ = write!(self.0, "\n<<<{name} {tag}>>>\n{}\n<<<end {tag}>>>\n", text.trim_end());
        }
        self
    }

    /// Records, as one line of JSON each.
    pub fn records<T: Serialize>(self, name: &str, records: impl IntoIterator<Item = T>) -> Self {
        let json = |record| serde_json::to_string(&record).expect("our types have string keys");
        self.data(name, &records.into_iter().map(json).collect::<Vec<_>>().join("\n"))
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}
