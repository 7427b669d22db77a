//! A message as people see it.

use std::time::Instant;

use axum::body::Bytes;
use serde_json::Value;

use super::limits::{embed_texts, items};

/// A copy of a message at one moment.
#[derive(Clone, Debug)]
pub struct Message {
    pub id: u64,
    pub channel: u64,
    pub author: u64,
    pub content: String,
    pub embeds: Vec<Value>,
    pub buttons: Vec<Button>,
    pub files: Vec<File>,
    /// The users and roles, or [`super::EVERYONE`], that this or an earlier version mentioned
    /// with effect, in ascending order.
    pub pinged: Vec<u64>,
    pub pinned: bool,
    pub edits: usize,
    pub reply_to: Option<u64>,
    pub flags: u64,
    /// The one person who sees it, if it is ephemeral.
    pub only_for: Option<u64>,
    #[allow(dead_code, reason = "the benchmark reads it")]
    pub posted_at: Instant,
    pub edited_at: Option<Instant>,
    pub(super) kind: u8,
    pub(super) components: Vec<Value>,
    /// Whom this version mentions with effect.
    pub(super) mentions: Vec<u64>,
    /// The channel and id of the message that this one answers, forwards or points to.
    pub(super) reference: Option<(u64, u64)>,
    pub(super) forwarded: Option<Box<Message>>,
    pub(super) nonce: Value,
    pub(super) interaction: Option<u64>,
    /// Ids taken at the last change of any kind, and at the last edit.
    pub(super) stamp: u64,
    pub(super) edit_stamp: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Button {
    pub label: String,
    /// A link has none.
    pub custom_id: Option<String>,
    pub url: Option<String>,
    pub disabled: bool,
}

#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub bytes: Bytes,
    pub(super) id: u64,
}

impl Message {
    pub(super) const PIN_NOTICE: u8 = 6;
    pub(super) const REPLY: u8 = 19;
    pub(super) const SLASH_RESPONSE: u8 = 20;
    pub(super) const THREAD_STARTER: u8 = 21;
    pub(super) const MENU_RESPONSE: u8 = 23;

    pub(super) const SUPPRESS_EMBEDS: u64 = 1 << 2;
    pub(super) const EPHEMERAL: u64 = 1 << 6;
    pub(super) const LOADING: u64 = 1 << 7;
    pub(super) const SUPPRESS_NOTIFICATIONS: u64 = 1 << 12;

    pub(super) fn new(id: u64, channel: u64, author: u64) -> Self {
        Self {
            id,
            channel,
            author,
            content: String::new(),
            embeds: Vec::new(),
            buttons: Vec::new(),
            files: Vec::new(),
            pinged: Vec::new(),
            pinned: false,
            edits: 0,
            reply_to: None,
            flags: 0,
            only_for: None,
            posted_at: Instant::now(),
            edited_at: None,
            kind: 0,
            components: Vec::new(),
            mentions: Vec::new(),
            reference: None,
            forwarded: None,
            nonce: Value::Null,
            interaction: None,
            stamp: id,
            edit_stamp: None,
        }
    }

    /// The content, then the words of each embed.
    pub fn text(&self) -> String {
        self.texts().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// Whether the content or an embed has `text` in it.
    pub fn contains(&self, text: &str) -> bool {
        self.texts().any(|part| part.contains(text))
    }

    /// The buttons' labels, in order.
    pub fn labels(&self) -> Vec<&str> {
        self.buttons.iter().map(|button| button.label.as_str()).collect()
    }

    /// Whether it still says that the bot is thinking.
    pub fn is_loading(&self) -> bool {
        self.flags & Self::LOADING != 0
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        let embeds = self.embeds.iter().flat_map(embed_texts);
        std::iter::once(self.content.as_str())
            .chain(embeds.filter_map(|(_, text, _)| text.as_str()))
    }

    /// Whether Discord wrote it, to mark a pin or the start of a thread.
    pub(super) fn is_notice(&self) -> bool {
        matches!(self.kind, Self::PIN_NOTICE | Self::THREAD_STARTER)
    }

    pub(super) fn set_components(&mut self, rows: &[Value]) {
        self.components = rows.to_vec();
        let text = |value: &Value| value.as_str().map(String::from);
        self.buttons = rows
            .iter()
            .flat_map(|row| items(&row["components"]))
            .filter(|component| component["type"] == 2)
            .map(|button| Button {
                label: text(&button["label"]).unwrap_or_default(),
                custom_id: text(&button["custom_id"]),
                url: text(&button["url"]),
                disabled: button["disabled"] == true,
            })
            .collect();
    }

    pub(super) fn set_reply(&mut self, target: u64) {
        self.kind = Self::REPLY;
        self.reply_to = Some(target);
        self.reference = Some((self.channel, target));
    }

    pub(super) fn mark_edited(&mut self, stamp: u64) {
        self.edits += 1;
        self.edited_at = Some(Instant::now());
        self.edit_stamp = Some(stamp);
    }
}

impl File {
    pub fn new(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        Self { name: name.into(), bytes: Bytes::copy_from_slice(bytes.as_ref()), id: 0 }
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.bytes).expect("a text file")
    }

    pub(super) fn content_type(&self) -> Option<&'static str> {
        Some(match self.name.rsplit_once('.')?.1.to_lowercase().as_str() {
            "png" => "image/png",
            "jpg" | "jpeg" => "image/jpeg",
            "gif" => "image/gif",
            "webp" => "image/webp",
            "txt" => "text/plain; charset=utf-8",
            "md" => "text/markdown; charset=utf-8",
            "csv" => "text/csv; charset=utf-8",
            "html" => "text/html; charset=utf-8",
            "json" => "application/json; charset=utf-8",
            "pdf" => "application/pdf",
            "zip" => "application/zip",
            _ => return None,
        })
    }
}
