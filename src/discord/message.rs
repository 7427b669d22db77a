//! The little that we read of a Discord message, whether it comes live or from history.

use jiff::Timestamp;
use serde::Deserialize;
use serenity::http::Route;
use serenity::model::event::MessageUpdateEvent;
use serenity::model::id::ApplicationId;

use super::rest::{Call, Rest, RestError};
use crate::kernel::hearing::MENTION;
use crate::kernel::ids::{ChannelId, MessageId, Person, UserId};
use crate::kernel::input::Remark;
use crate::kernel::text::visible;

/// Lenient where serenity's own type is strict: one odd message must not cost a page of history.
#[derive(Debug, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub channel_id: ChannelId,
    pub author: User,
    #[serde(default)]
    pub content: String,
    #[serde(default)]
    pub timestamp: Timestamp,
    pub edited_timestamp: Option<Timestamp>,
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    #[serde(default)]
    mentions: Vec<User>,
    #[serde(default, rename = "type")]
    kind: u8,
    webhook_id: Option<String>,
    message_reference: Option<Reference>,
}

#[derive(Debug, Deserialize)]
pub struct User {
    pub id: UserId,
    #[serde(default)]
    pub username: String,
    global_name: Option<String>,
    #[serde(default)]
    bot: bool,
    #[serde(default)]
    system: bool,
}

#[derive(Debug, Deserialize)]
pub struct Attachment {
    pub filename: String,
    pub size: u64,
    pub url: String,
}

#[derive(Debug, Deserialize)]
struct Reference {
    #[serde(default, rename = "type")]
    kind: u8,
}

/// The bot, as READY describes it.
#[derive(Clone)]
pub struct Me {
    pub id: UserId,
    pub name: String,
    pub application: ApplicationId,
}

impl User {
    pub fn is_person(&self) -> bool {
        !self.bot && !self.system
    }

    pub fn person(&self) -> Person {
        Person { id: self.id, name: visible(self.global_name.as_ref().unwrap_or(&self.username)) }
    }
}

impl Message {
    pub const PAGE: usize = 100;

    /// One page of history, oldest first.
    pub async fn page(
        rest: &Rest,
        channel: ChannelId,
        (side, from): (&'static str, Option<MessageId>),
    ) -> Result<Vec<Self>, RestError> {
        let call = Call::get(Route::ChannelMessages { channel_id: channel.0.into() });
        let mut page: Vec<Self> =
            rest.fetch(call.query("limit", Some(Self::PAGE)).query(side, from)).await?;
        page.sort_by_key(|message| message.id);
        Ok(page)
    }

    /// Discord sends the whole message after an edit, and also after a pin or a link's preview.
    pub fn updated(event: &MessageUpdateEvent) -> Option<Self> {
        event.content.as_ref()?;
        let mut whole = serenity::model::channel::Message::default();
        event.apply_to_message(&mut whole);
        reread(&whole)
    }

    /// Whether a person wrote this themselves, as a plain message or a reply.
    pub fn is_own_words(&self) -> bool {
        const FORWARD: u8 = 1;
        let is_forward = self.message_reference.as_ref().is_some_and(|of| of.kind == FORWARD);
        let is_plain = matches!(self.kind, 0 | 19);
        self.author.is_person() && self.webhook_id.is_none() && is_plain && !is_forward
    }

    /// The text, with the bot's mentions in the kernel's form and other people's as names.
    pub fn text(&self, me: &Me, my_role: Option<&str>) -> String {
        let mut text = self.content.clone();
        if let Some(rest) = text.strip_prefix(&format!("@{} ", me.name)) {
            text = format!("{MENTION} {rest}");
        }
        if let Some(role) = my_role {
            text = text.replace(&format!("<@&{role}>"), MENTION);
        }
        let others = self.mentions.iter().map(|user| (user.id, user.person().name));
        // A zero-width joiner keeps someone who shares the bot's name from being taken for it.
        let others = others.map(|(id, name)| match format!("@{name}") {
            name if name.to_lowercase().contains(&MENTION.to_lowercase()) => {
                (id, name.replace('@', "@\u{200D}"))
            }
            name => (id, name),
        });
        [(me.id, MENTION.to_owned())].into_iter().chain(others).fold(text, |text, (id, name)| {
            text.replace(&format!("<@{id}>"), &name).replace(&format!("<@!{id}>"), &name)
        })
    }

    pub fn remark(&self, me: &Me, my_role: Option<&str>) -> Remark {
        Remark { id: self.id, by: self.author.person(), text: self.text(me, my_role) }
    }
}

/// Reads one of serenity's values, or JSON that it could not parse, as our own type.
pub fn reread<T: serde::de::DeserializeOwned>(value: &impl serde::Serialize) -> Option<T> {
    let read = serde_json::to_value(value).and_then(serde_json::from_value);
    read.inspect_err(|error| tracing::warn!("could not read an event from Discord: {error}")).ok()
}
