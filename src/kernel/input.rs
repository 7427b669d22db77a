//! What people send. Only a transport makes these, so no job's outcome can pass for one.

use serde::{Deserialize, Serialize};

use super::card::Stored;
use super::ids::{ChannelId, MessageId, Person, Revision};
use super::offer::Act;

/// A command's circumstances.
#[derive(Clone, Debug)]
pub struct Request {
    pub act: Act,
    /// The channel or thread that it came from.
    pub channel: ChannelId,
    pub uploads: Vec<Upload>,
    /// The revision on the card whose button was pressed.
    pub about: Option<Revision>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Upload {
    /// As the sender named it, less anything that a path could misread.
    pub name: String,
    pub media: Media,
    pub stored: Stored,
    /// Present for an image whose header can be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picture {
    /// `png`, `jpeg`, `gif` or `webp`: both a file's ending and a media subtype.
    pub format: String,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Media {
    Text,
    Image,
    Other,
}

/// A message in a room's channel, kept for a while so that agents can follow the discussion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub id: MessageId,
    pub by: Person,
    pub text: String,
}
