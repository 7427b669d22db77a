//! Answers an interaction within Discord's three seconds, however busy the engine is.
//! Every answer is private; what everyone must see goes through the outbox.

use std::time::Duration;

use serde_json::{Value, json};
use serenity::http::{LightMethod, Route};
use serenity::model::id::{ApplicationId, InteractionId};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use super::attachment::OpenAttachment;
use super::interaction::{Interaction, InteractionKind};
use super::payload::{self, EPHEMERAL};
use super::render;
use super::rest::{Call, Rest, RestError, patiently};
use crate::kernel::card::Card;
use crate::kernel::ids::MatterId;
use crate::kernel::text::excerpt;
use crate::tools::state_dir::StateDir;

const DEFER_AFTER: Duration = Duration::from_millis(1200);
static UPLOADS: Semaphore = Semaphore::const_new(16);
const ALREADY_ANSWERED: u32 = 40060;

/// Discord's types of first response.
const MESSAGE: u8 = 4;
const THINKING: u8 = 5;
const SILENCE: u8 = 6;
const CHOICES: u8 = 8;
const FORM: u8 = 9;

pub struct Responder {
    rest: Rest,
    state: StateDir,
    application_id: ApplicationId,
    interaction_id: InteractionId,
    token: String,
    /// A slash command must show something; a button may do its work in silence.
    must_speak: bool,
}

impl Responder {
    pub fn new(rest: &Rest, state: &StateDir, interaction: &Interaction) -> Self {
        Self {
            rest: rest.clone(),
            state: state.clone(),
            application_id: interaction.application_id,
            interaction_id: interaction.id,
            token: interaction.token.clone(),
            must_speak: interaction.kind == InteractionKind::Command,
        }
    }

    pub fn form(self, form: Value) {
        logged(async move { self.first(json!({"type": FORM, "data": form}), Vec::new()).await });
    }

    /// Suggests the matters that it is sent in time, or none.
    pub fn choices(self) -> oneshot::Sender<Vec<(MatterId, String)>> {
        let (answer, matters) = oneshot::channel::<Vec<(MatterId, String)>>();
        logged(async move {
            let matters = timeout(DEFER_AFTER, matters).await.ok().and_then(Result::ok);
            let choice =
                |(id, label): (_, String)| json!({"name": excerpt(&label, 100), "value": id});
            let choices: Vec<_> = matters.into_iter().flatten().map(choice).collect();
            self.first(json!({"type": CHOICES, "data": {"choices": choices}}), Vec::new()).await
        });
        answer
    }

    pub fn refuse(self, refusal: Card) {
        self.replies().send(vec![refusal]).ok();
    }

    /// Shows the cards that it is sent, and defers if they are slow to come.
    pub fn replies(self) -> oneshot::Sender<Vec<Card>> {
        let (answer, replies) = oneshot::channel();
        logged(self.show(replies));
        answer
    }

    async fn show(self, mut replies: oneshot::Receiver<Vec<Card>>) -> Result<(), RestError> {
        let early = timeout(DEFER_AFTER, &mut replies).await.ok();
        // Files take time to upload, and the three seconds run until the last byte.
        let has_files = |cards: &Vec<Card>| cards.iter().any(|card| !card.files.is_empty());
        let is_deferred = early.as_ref().is_none_or(|early| early.as_ref().is_ok_and(has_files));
        if is_deferred {
            self.defer().await?;
        }
        let cards = match early {
            Some(early) => early,
            None => replies.await,
        };
        let Ok(mut cards) = cards else { return Ok(()) };
        if cards.is_empty() && self.must_speak {
            cards.push(Card::default().small("Done."));
        }
        if cards.is_empty() && !is_deferred {
            return self.defer().await;
        }
        // Each upload holds a connection and open files, and anyone can ask for one.
        let _permit = if has_files(&cards) { UPLOADS.acquire().await.ok() } else { None };
        for (index, part) in cards.iter().flat_map(render::parts).enumerate() {
            let (body, files) = payload::with_files(&part, EPHEMERAL, &self.state).await;
            match (index, is_deferred) {
                (0, false) => self.first(json!({"type": MESSAGE, "data": body}), files).await?,
                (0, true) if self.must_speak => self.fill_placeholder(body, files).await?,
                _ => self.follow_up(body, files).await?,
            }
        }
        Ok(())
    }

    async fn defer(&self) -> Result<(), RestError> {
        let body = match self.must_speak {
            true => json!({"type": THINKING, "data": {"flags": EPHEMERAL}}),
            false => json!({"type": SILENCE}),
        };
        self.first(body, Vec::new()).await
    }

    /// Discord takes only one first response, so trying twice cannot show two.
    async fn first(&self, body: Value, files: Vec<OpenAttachment>) -> Result<(), RestError> {
        let route =
            Route::InteractionResponse { interaction_id: self.interaction_id, token: &self.token };
        match self.send(Call::new(LightMethod::Post, route).json(body).files(files)).await {
            Err(error) if error.code() != Some(ALREADY_ANSWERED) => Err(error),
            _ => Ok(()),
        }
    }

    async fn fill_placeholder(
        &self,
        mut body: Value,
        files: Vec<OpenAttachment>,
    ) -> Result<(), RestError> {
        let (application_id, token) = (self.application_id, self.token.as_str());
        // Whether it is private was fixed when it was deferred.
        body["flags"] = payload::SUPPRESS_EMBEDS.into();
        let route = Route::WebhookOriginalInteractionResponse { application_id, token };
        self.send(Call::new(LightMethod::Patch, route).json(body).files(files)).await
    }

    async fn follow_up(&self, body: Value, files: Vec<OpenAttachment>) -> Result<(), RestError> {
        let route = Route::WebhookFollowupMessages {
            application_id: self.application_id,
            token: &self.token,
        };
        self.send(Call::new(LightMethod::Post, route).json(body).files(files)).await
    }

    /// Follow-ups have no nonce, and a private part shown twice is better than one that is lost.
    async fn send(&self, call: Call<'_>) -> Result<(), RestError> {
        patiently(|| self.rest.send(call.clone())).await.map(drop)
    }
}

fn logged(answering: impl Future<Output = Result<(), RestError>> + Send + 'static) {
    tokio::spawn(async {
        if let Err(error) = answering.await {
            tracing::warn!("an interaction went unanswered: {error}");
        }
    });
}
