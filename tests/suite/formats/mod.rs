//! What a released PactRoom stored must open, verify, restore and continue.
//!
//! `tests/samples/vN.zip` was written by the release of format N and never changes. It holds the
//! rooms' config, a backup, the posted messages and each kind's exported receipt.

mod decoding;
mod digests;
mod generator;
mod sql_dump;
mod v1;

use std::fs::{self, File};
use std::path::Path;

use pactroom::demo::script::Scripted;
use pactroom::demo::{month_end, signal};
use pactroom::discord::Press;
use pactroom::engine::outbox::transport::Part;
use pactroom::kernel::card::{Button, Tone};
use pactroom::kernel::ids::ChannelId;
use serde::{Deserialize, Serialize};

use crate::support::answers;
use crate::support::chat::Chat;

const WORKSHOP: ChannelId = ChannelId(1001);
const PROMO: ChannelId = ChannelId(1011);
const FINANCE: ChannelId = ChannelId(1021);
const SHOP: ChannelId = ChannelId(1031);

/// A message as Discord keeps it. Its id is its index in `messages.json`, plus one.
#[derive(Serialize, Deserialize)]
struct PostedMessage {
    channel: ChannelId,
    text: String,
    /// Each button's label and `custom_id`.
    buttons: Vec<(String, String)>,
}

impl PostedMessage {
    fn from_part((channel, part): &(ChannelId, Part)) -> Self {
        let buttons =
            part.buttons.iter().map(|button| (button.label.clone(), Press::from(button).id()));
        Self { channel: *channel, text: part.text.clone(), buttons: buttons.collect() }
    }

    fn into_part(self) -> (ChannelId, Part) {
        let buttons = self.buttons.into_iter().map(|(label, id)| {
            let Press { asks, about, timeline, line } = Press::from_id(&id).expect(&id);
            Button { label, tone: Tone::Neutral, line, asks, about, timeline }
        });
        (self.channel, Part { text: self.text, buttons: buttons.collect(), ..Part::default() })
    }
}

fn play_any_role(role: &str, prompt: &str) -> Option<Scripted> {
    let scripts = [answers::usual, signal::agents, month_end::agents];
    scripts.iter().find_map(|script| script(role, prompt))
}

/// Extracts a sample into a new directory, which has no `state` yet.
fn extract_sample(sample: &Path) -> Chat {
    let dir = tempfile::tempdir().unwrap();
    zip::ZipArchive::new(File::open(sample).unwrap()).unwrap().extract(&dir).unwrap();
    let rooms = fs::read_to_string(dir.path().join("rooms.toml")).unwrap();
    let chat = Chat::configure(dir, &rooms, play_any_role);
    let messages = fs::read(chat.path("messages.json")).unwrap();
    let messages: Vec<PostedMessage> = serde_json::from_slice(&messages).unwrap();
    chat.recorder.record().messages = messages.into_iter().map(PostedMessage::into_part).collect();
    chat
}

/// Recreates the state directory as the sample's writer left it, without a `restore`.
fn extract_state(sample: &Path) -> Chat {
    let chat = extract_sample(sample);
    let mut backup = tar::Archive::new(File::open(chat.path("backup.tar")).unwrap());
    backup.unpack(chat.path("state")).unwrap();
    chat
}
