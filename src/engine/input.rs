//! What transports put on the engine's one queue.

use jiff::Timestamp;
use tokio::sync::oneshot;

use crate::kernel::card::Card;
use crate::kernel::grammar::Grammar;
use crate::kernel::hearing::{Heard, edited_since, hear};
use crate::kernel::ids::{ChannelId, MatterId, MessageId, RoomName, UserId};
use crate::kernel::input::{Remark, Request};
use crate::kernel::offer::Act;
use crate::kernel::restores::Timeline;

/// What a transport needs to know of a room.
#[derive(Clone, Debug)]
pub struct RoomInfo {
    pub name: RoomName,
    pub grammar: Grammar,
    /// Where people give commands.
    pub channels: Vec<ChannelId>,
    pub members: Vec<UserId>,
}

pub struct Input {
    pub room: RoomName,
    pub event: Event,
}

pub enum Event {
    /// Ordinary messages in one of the room's channels or its threads, oldest first.
    Talk(ChannelId, Vec<Remark>),
    /// A message was edited, or deleted if there is no text. That changes only what agents read.
    Revised(MessageId, Option<String>),
    Command(Box<Command>),
    /// Asks for open matters that fit what someone has typed so far.
    Complete(String, Option<oneshot::Sender<Vec<(MatterId, String)>>>),
    /// Is answered once everything before it has been applied.
    Ping(Option<oneshot::Sender<()>>),
    /// Commands may have been missed, so nothing is claimed until the room has caught up.
    Behind,
    CaughtUp,
}

pub struct Command {
    pub request: Request,
    /// The command without its prefix, or why the transport could not make one.
    pub line: Result<String, Card>,
    /// A slash command's values, in the parameters' order. They are parsed in place of the line.
    pub options: Option<Vec<String>>,
    /// That of the button, if one was pressed.
    pub timeline: Option<Timeline>,
    pub route: Route,
}

impl Command {
    pub fn new(request: Request, line: Result<String, Card>, route: Route) -> Self {
        Self { request, line, options: None, timeline: None, route }
    }

    /// For a message that was edited before it was read, whose first wording is unknown. It can
    /// only withdraw consent: refusing that would let a later acceptance through.
    pub fn mark_edited(&mut self, grammar: &Grammar) {
        if !self.line.as_ref().is_ok_and(|line| grammar.is_withdrawing(line)) {
            self.line = Err(edited_since());
        }
    }

    /// The sender, if this is a member's withdrawal that no catch-up could find again.
    pub fn find_withdrawer(&self, room: &RoomInfo) -> Option<UserId> {
        let sender = self.request.act.by.id;
        let is_withdrawal = self.line.as_ref().is_ok_and(|line| room.grammar.is_withdrawing(line));
        let is_interaction = matches!(self.route, Route::Interaction(_));
        (is_withdrawal && is_interaction && room.members.contains(&sender)).then_some(sender)
    }
}

pub enum Route {
    /// A message in this channel of the room, or in one of its threads.
    Typed(ChannelId),
    /// A slash command, button or form, which waits for the replies. A repeat gets none.
    Interaction(Option<oneshot::Sender<Vec<Card>>>),
}

impl Event {
    pub fn ping() -> (Self, oneshot::Receiver<()>) {
        let (answer, answered) = oneshot::channel();
        (Self::Ping(Some(answer)), answered)
    }

    /// Reads a new message from `channel`, which is the room's `parent` or a thread of it.
    pub fn typed(
        grammar: &Grammar,
        (parent, channel): (ChannelId, ChannelId),
        message: Remark,
        at: Timestamp,
    ) -> Self {
        let line = match hear(grammar, &message.text) {
            Heard::Talk => return Self::Talk(parent, vec![message]),
            Heard::Line(line) => Ok(line),
            Heard::Hint(card) => Err(card),
        };
        let act = Act { by: message.by, at, source: message.id };
        let request = Request { act, channel, uploads: Vec::new(), about: None };
        Self::Command(Box::new(Command::new(request, line, Route::Typed(parent))))
    }
}
