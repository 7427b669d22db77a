//! Takes events from serenity. Nothing here awaits, so they reach the rooms' queues in order.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use serenity::all::{ApplicationId, Context, Event, InteractionId, RawEventHandler, UnknownEvent};
use tokio::sync::{Semaphore, oneshot};

use super::interaction::{Interaction, InteractionKind, Meaning};
use super::message::{Me, Message, User, reread};
use super::respond::Responder;
use super::session::{Session, Signal};
use super::sign_in::SignIns;
use crate::engine::input::{self, Command};
use crate::kernel::card::Card;
use crate::kernel::ids::{ChannelId, MessageId};
use crate::kernel::input::Request;
use crate::kernel::offer::Act;

/// How many requests for suggestions may wait for the engine. They bypass the rooms' queues.
const MOST_COMPLETING: usize = 32;

pub struct Handler {
    session: Arc<Session>,
    sign_ins: SignIns,
    /// The latest interactions, since Discord may repeat an event and takes only one answer.
    seen: Mutex<VecDeque<InteractionId>>,
    completing: Arc<Semaphore>,
}

#[async_trait::async_trait]
impl RawEventHandler for Handler {
    async fn raw_event(&self, _: Context, event: Event) {
        match event {
            Event::Ready(event) => {
                self.handle_ready(reread(&event.ready.user), Some(event.ready.application.id))
            }
            Event::MessageCreate(event) if !event.message.author.bot => {
                self.handle_message(reread(&event.message))
            }
            Event::MessageUpdate(event) if event.author.as_ref().is_none_or(|by| !by.bot) => {
                self.handle_edit(Message::updated(&event))
            }
            Event::MessageDelete(event) => {
                self.handle_deletion(event.channel_id.get(), event.message_id.get())
            }
            Event::MessageDeleteBulk(event) => {
                event
                    .ids
                    .iter()
                    .for_each(|id| self.handle_deletion(event.channel_id.get(), id.get()));
            }
            Event::InteractionCreate(event) => {
                self.handle_interaction(Interaction::from_parsed(&event.interaction))
            }
            // serenity turns an event into this if any field surprises it, even one that we never read.
            Event::Unknown(UnknownEvent { kind, value, .. }) => match kind.as_str() {
                "READY" => {
                    self.handle_ready(reread(&value["user"]), reread(&value["application"]["id"]))
                }
                "MESSAGE_CREATE" => self.handle_message(reread(&value)),
                "MESSAGE_UPDATE" if value["content"].is_string() => {
                    self.handle_edit(reread(&value))
                }
                "INTERACTION_CREATE" => self.handle_interaction(Interaction::from_json(value)),
                _ => {}
            },
            _ => {}
        }
    }
}

impl Handler {
    pub fn new(session: Arc<Session>, sign_ins: SignIns) -> Self {
        let completing = Arc::new(Semaphore::new(MOST_COMPLETING));
        Self { session, sign_ins, seen: Mutex::default(), completing }
    }

    fn handle_ready(&self, user: Option<User>, application: Option<ApplicationId>) {
        let Some((user, application)) = user.zip(application) else { return };
        self.sign_ins.ready();
        self.session.request_catch_up();
        if self.session.me.set(Me { id: user.id, name: user.username, application }).is_err() {
            tracing::info!("signed in again");
        }
    }

    fn handle_message(&self, message: Option<Message>) {
        if let Some(message) = message.filter(Message::is_own_words).map(Arc::new) {
            self.session.route(message.channel_id, || Signal::Message(message.clone()));
        }
    }

    fn handle_edit(&self, message: Option<Message>) {
        if let Some((message, me)) = message.zip(self.session.me.get()) {
            self.session.route(message.channel_id, || {
                Signal::Revised(message.id, Some(message.text(me, None)))
            });
        }
    }

    fn handle_deletion(&self, channel: u64, message: u64) {
        self.session.route(ChannelId(channel), || Signal::Revised(MessageId(message), None));
    }

    /// Starts the answer at once, and queues what the engine must hear in its turn.
    fn handle_interaction(&self, interaction: Option<Interaction>) {
        let (session, ears) = (&*self.session, &self.session.ears);
        let interaction = interaction.filter(|interaction| self.is_new(interaction.id));
        let Some((interaction, me)) = interaction.zip(session.me.get()) else { return };
        let responder = Responder::new(&ears.rest, &ears.state, &interaction);
        let is_completion = interaction.kind == InteractionKind::Autocomplete;
        let located = interaction.read_origin().and_then(|origin| {
            let queue = session
                .find_queue(origin.channel)
                .or_else(|| session.find_queue(origin.parent?))?;
            Some((origin, queue))
        });
        let (origin, queue) = match located {
            Some((origin, queue)) if origin.user.is_person() => (origin, queue),
            _ if is_completion => return drop(responder.choices()),
            Some(_) => {
                return responder.refuse(Card::saying("Only people can give commands here."));
            }
            None => return responder.refuse(elsewhere()),
        };
        match interaction.read_meaning(&queue.room.grammar, me) {
            Meaning::Form(form) => responder.form(form),
            Meaning::Refused(card) => responder.refuse(card),
            Meaning::Completion(typed) => {
                let answer = responder.choices();
                let Ok(permit) = self.completing.clone().try_acquire_owned() else {
                    return tracing::debug!("too busy to suggest");
                };
                let (asked, answered) = oneshot::channel();
                ears.tell(&queue.room, input::Event::Complete(typed, Some(asked)));
                tokio::spawn(async move {
                    let matters = answered.await.unwrap_or_default();
                    drop(permit);
                    answer.send(matters).ok();
                });
            }
            Meaning::Line(line) => {
                let source = MessageId(interaction.id.get());
                let act = Act { by: origin.user.person(), at: Timestamp::now(), source };
                let request = Request {
                    act,
                    channel: origin.channel,
                    uploads: Vec::new(),
                    about: line.about,
                };
                let route = input::Route::Interaction(Some(responder.replies()));
                let command = Command {
                    request,
                    line: Ok(line.text),
                    options: line.options,
                    timeline: line.timeline,
                    route,
                };
                session.push(queue, Signal::Interaction(command.into(), line.attachments));
            }
        }
    }

    fn is_new(&self, id: InteractionId) -> bool {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = !seen.contains(&id);
        seen.truncate(255);
        seen.push_front(id);
        is_new
    }
}

/// Names no channel, since other rooms may be other clients'.
fn elsewhere() -> Card {
    Card::saying(
        "This channel is no room of mine. Use your room's team channel, or a thread in it.",
    )
}
