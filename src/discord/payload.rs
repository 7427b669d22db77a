//! A rendered part as the JSON that Discord takes, and the buttons' ids in both directions.

use serde_json::{Value, json};

use super::attachment::OpenAttachment;
use crate::engine::outbox::transport::Part;
use crate::kernel::card::{Button, Tone};
use crate::kernel::ids::Revision;
use crate::kernel::restores::Timeline;
use crate::kernel::text::excerpt;
use crate::tools::state_dir::StateDir;

/// An address in an agent's text must not unfold into a preview.
pub const SUPPRESS_EMBEDS: u64 = 1 << 2;
pub const EPHEMERAL: u64 = 1 << 6;

/// What a button means. All of it is in the button's id, so a button never expires.
#[derive(Debug, PartialEq, Eq)]
pub struct Press {
    pub asks: bool,
    pub about: Option<Revision>,
    pub timeline: Option<Timeline>,
    pub line: String,
}

impl Press {
    /// `do:v2:object T1`. After a restore, `do` or `ask` is followed by a dot and the timeline.
    pub fn id(&self) -> String {
        let about = self.about.map(|about| about.to_string()).unwrap_or_default();
        let timeline = self.timeline.map(|timeline| format!(".{}", timeline.0)).unwrap_or_default();
        format!("{}{timeline}:{about}:{}", if self.asks { "ask" } else { "do" }, self.line)
    }

    pub fn from_id(id: &str) -> Option<Self> {
        let [action, about, line] = id.splitn(3, ':').collect::<Vec<_>>()[..] else { return None };
        let (action, timeline) = match action.split_once('.') {
            Some((action, millis)) => (action, Some(Timeline(millis.parse().ok()?))),
            None => (action, None),
        };
        Some(Self { asks: action == "ask", about: about.parse().ok(), timeline, line: line.into() })
    }
}

impl From<&Button> for Press {
    fn from(button: &Button) -> Self {
        let &Button { asks, about, timeline, .. } = button;
        Self { asks, about, timeline, line: button.line.clone() }
    }
}

/// Mentions notify only the people listed, also on edits, where Discord's default is everyone.
pub fn message(part: &Part, flags: u64) -> Value {
    let rows = part
        .buttons
        .chunks(5)
        .map(|row| json!({"type": 1, "components": row.iter().map(button).collect::<Vec<_>>()}));
    json!({
        "content": part.text,
        "components": rows.collect::<Vec<_>>(),
        "flags": flags | SUPPRESS_EMBEDS,
        "allowed_mentions": {"parse": [], "users": part.ping.iter().take(100).collect::<Vec<_>>()},
    })
}

/// A message and its files. A file that cannot be read is left out, and that is logged.
pub async fn with_files(part: &Part, flags: u64, state: &StateDir) -> (Value, Vec<OpenAttachment>) {
    let mut files = Vec::new();
    for file in &part.files {
        match OpenAttachment::open(file, state).await {
            Ok(opened) => files.push(opened),
            Err(error) => tracing::error!("could not attach {}: {error}", file.name),
        }
    }
    let mut body = message(part, flags);
    if !files.is_empty() {
        let named =
            files.iter().enumerate().map(|(id, file)| json!({"id": id, "filename": file.name}));
        body["attachments"] = named.collect();
    }
    (body, files)
}

fn button(button: &Button) -> Value {
    let style = match button.tone {
        Tone::Neutral => 2,
        Tone::Agree => 3,
        Tone::Stop => 4,
    };
    let press = Press::from(button);
    json!({"type": 2, "style": style, "label": excerpt(&button.label, 80), "custom_id": press.id()})
}
