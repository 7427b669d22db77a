//! An interaction from its event to what the person finally sees.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Shared;
use super::limits::{self, items};
use super::message::Message;
use super::world::{BOT, Permission, World};

/// How long the bot has for its first response.
pub(super) const FIRST_RESPONSE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Slash,
    Menu,
    Click,
    Autocomplete,
    Submit,
}

/// Discord's record of one interaction.
pub(super) struct Exchange {
    pub id: u64,
    pub kind: Kind,
    pub channel: u64,
    pub user: u64,
    /// The message whose button led here.
    pub source: Option<u64>,
    pub sent: Instant,
    pub response: Option<Response>,
    pub replies: Vec<u64>,
    /// Whether the source was edited through this interaction.
    pub updated: bool,
    event: Value,
}

pub(super) struct Response {
    pub callback: u64,
    pub took: Duration,
    /// The message that `@original` means.
    pub original: Option<u64>,
    pub data: Value,
}

impl Exchange {
    fn token(id: u64) -> String {
        format!("interaction-{id:x}")
    }

    pub fn id_of(token: &str) -> Option<u64> {
        u64::from_str_radix(token.strip_prefix("interaction-")?, 16).ok()
    }
}

/// An interaction that a person has begun.
pub struct Interaction {
    pub id: u64,
    pub sent_at: Instant,
    shared: Arc<Shared>,
}

/// What the person sees of an interaction.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The time from the event to the first response.
    pub took: Duration,
    /// The first response's type, 4 to 9.
    pub callback: u64,
    /// The reply and follow-ups that still exist, ephemeral or public.
    pub messages: Vec<Message>,
    /// The message that was clicked, if the interaction edited it.
    pub updated: Option<Message>,
    pub modal: Option<Modal>,
    /// Each suggestion's name and value.
    pub choices: Vec<(String, String)>,
}

impl Answer {
    /// Whether the bot only acknowledged.
    pub fn is_silent(&self) -> bool {
        matches!(self.callback, 4..=6) && self.messages.is_empty() && self.updated.is_none()
    }

    /// Whether there are messages, and nobody else sees any of them.
    pub fn is_ephemeral(&self) -> bool {
        !self.messages.is_empty() && self.messages.iter().all(|message| message.only_for.is_some())
    }

    /// The text of all its messages.
    pub fn text(&self) -> String {
        self.messages.iter().map(Message::text).collect::<Vec<_>>().join("\n")
    }
}

/// A form that is open on someone's screen.
#[derive(Clone, Debug)]
pub struct Modal {
    pub custom_id: String,
    /// Each text input, as the bot sent it.
    pub inputs: Vec<Value>,
    /// The interaction that opened it.
    pub(super) opener: u64,
}

impl Interaction {
    /// Waits for the first response and, if that says "thinking", for what replaces it.
    ///
    /// A silent acknowledgement counts as an answer, since nothing tells whether more will come.
    /// To wait for a follow-up, use [`Self::reply`].
    pub async fn answer(&self) -> Answer {
        self.until(|_| true).await
    }

    /// Waits until a reply or follow-up contains `text`.
    pub async fn reply(&self, text: &str) -> Answer {
        self.until(|answer| answer.messages.iter().any(|message| message.contains(text))).await
    }

    /// Waits until what the person sees passes `test`.
    pub async fn until(&self, test: impl Fn(&Answer) -> bool) -> Answer {
        let responded = |world: &World| world.exchanges[&self.id].response.is_some().then_some(());
        let deadline = (self.sent_at + FIRST_RESPONSE).into();
        if tokio::time::timeout_at(deadline, self.shared.watch(responded)).await.is_err() {
            panic!("the application did not respond\n{}", self.shared.lock().transcript());
        }
        let settled = |answer: &Answer| !answer.messages.iter().any(Message::is_loading);
        let find = |world: &World| world.answer(self.id).filter(|a| settled(a) && test(a));
        self.shared.wait("the answer to an interaction", find).await
    }

    /// What the person sees now, if the bot has responded.
    pub fn so_far(&self) -> Option<Answer> {
        self.shared.lock().answer(self.id)
    }
}

impl Shared {
    /// Sends the event for an interaction whose `data` is ready.
    pub(super) fn interact(
        self: &Arc<Self>,
        kind: Kind,
        (channel, user): (u64, u64),
        source: Option<&Message>,
        data: Value,
    ) -> Interaction {
        self.change(|world| {
            let id = world.next_id();
            let mut event = world.interaction_json(id, kind, channel, user);
            event["data"] = data;
            if let Some(source) = source {
                let current = world.messages.get(&source.id).unwrap_or(source);
                event["message"] = world.message_json(current, true);
            }
            let sent = Instant::now();
            let exchange = Exchange {
                id,
                kind,
                channel,
                user,
                source: source.map(|source| source.id),
                sent,
                response: None,
                replies: Vec::new(),
                updated: false,
                event,
            };
            world.exchanges.insert(id, exchange);
            world.announce_interaction(id);
            Interaction { id, sent_at: sent, shared: self.clone() }
        })
    }
}

impl World {
    pub(super) fn exchange_mut(&mut self, id: u64) -> &mut Exchange {
        self.exchanges.get_mut(&id).expect("interactions are never forgotten")
    }

    pub(super) fn announce_interaction(&mut self, id: u64) {
        self.dispatch("INTERACTION_CREATE", 0, |world, _| world.exchanges[&id].event.clone());
    }

    fn interaction_json(&self, id: u64, kind: Kind, channel: u64, user: u64) -> Value {
        let guild = self.channel(channel).guild;
        let mut member = self.member_json(guild, user);
        member["permissions"] = Permission::ALL.to_string().into();
        let kind = match kind {
            Kind::Slash | Kind::Menu => 2,
            Kind::Click => 3,
            Kind::Autocomplete => 4,
            Kind::Submit => 5,
        };
        json!({
            "id": id.to_string(), "type": kind, "token": Exchange::token(id), "version": 1,
            "application_id": BOT.to_string(), "guild_id": guild.to_string(), "member": member,
            "channel_id": channel.to_string(), "channel": self.channel_json(channel),
            "app_permissions": self.permissions(channel).to_string(),
            "locale": "en-US", "guild_locale": "en-US", "entitlements": [], "context": 0,
            "authorizing_integration_owners": { "0": guild.to_string() },
            "attachment_size_limit": limits::FILE_BYTES,
        })
    }

    fn answer(&self, id: u64) -> Option<Answer> {
        let exchange = &self.exchanges[&id];
        let Response { callback, took, data, .. } = exchange.response.as_ref()?;
        let current = |id: &u64| self.messages.get(id).cloned();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let inputs = items(&data["components"]).iter().map(|row| row["components"][0].clone());
        Some(Answer {
            took: *took,
            callback: *callback,
            messages: exchange.replies.iter().filter_map(current).collect(),
            updated: exchange.source.as_ref().filter(|_| exchange.updated).and_then(current),
            modal: (*callback == 9).then(|| Modal {
                custom_id: text(&data["custom_id"]),
                inputs: inputs.collect(),
                opener: id,
            }),
            choices: items(&data["choices"])
                .iter()
                .map(|choice| (text(&choice["name"]), text(&choice["value"])))
                .collect(),
        })
    }
}
