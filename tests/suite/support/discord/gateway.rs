//! The gateway: sessions, their sequence numbers, and ways for a connection to go wrong.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message as Frame, Utf8Bytes, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::world::{BOT, World};
use super::{Discord, Shared};

pub(super) const GUILDS: u64 = 1;
pub(super) const GUILD_MESSAGES: u64 = 1 << 9;
pub(super) const MESSAGE_CONTENT: u64 = 1 << 15;
/// Members and presences, which are never switched on here.
const OTHER_PRIVILEGED: u64 = 1 << 1 | 1 << 8;

/// The way to one connection. `None` cuts it without a close frame.
type Link = mpsc::UnboundedSender<Option<Frame>>;

pub(super) struct Gateway {
    heartbeat: Duration,
    sessions: Vec<Session>,
    refuse_until: Option<Instant>,
    losing: bool,
    pub identifies: Vec<Instant>,
    pub identifies_left: u64,
    pub resumes: usize,
    pub heartbeats: usize,
    pub refused: usize,
}

impl Default for Gateway {
    fn default() -> Self {
        Self {
            heartbeat: Duration::from_millis(41_250),
            sessions: Vec::new(),
            refuse_until: None,
            losing: false,
            identifies: Vec::new(),
            identifies_left: 1000,
            resumes: 0,
            heartbeats: 0,
            refused: 0,
        }
    }
}

struct Session {
    id: String,
    intents: u64,
    /// Every event so far. The one with sequence number `n` is at `n - 1`.
    log: Vec<Utf8Bytes>,
    link: Option<Link>,
    /// Whether heartbeats on the present connection go unanswered.
    deaf: bool,
}

impl Session {
    fn push(&mut self, event: &str, data: &Value) {
        let sequence = self.log.len() + 1;
        let text =
            Utf8Bytes::from(format!(r#"{{"op":0,"t":"{event}","s":{sequence},"d":{data}}}"#));
        if let Some(link) = &self.link {
            send(link, Some(Frame::Text(text.clone())));
        }
        self.log.push(text);
    }

    fn is_on(&self, link: &Link) -> bool {
        self.link.as_ref().is_some_and(|own| own.same_channel(link))
    }
}

fn send(link: &Link, frame: Option<Frame>) {
    // A connection that has just ended loses the frame, as a real one would.
    let _ = link.send(frame);
}

fn operation(op: u8, data: Value) -> Option<Frame> {
    Some(Frame::text(json!({ "op": op, "d": data, "s": null, "t": null }).to_string()))
}

fn closing(code: u16) -> Option<Frame> {
    Some(Frame::Close(Some(CloseFrame { code, reason: Utf8Bytes::default() })))
}

pub(super) async fn connect(State(shared): State<Arc<Shared>>, ws: WebSocketUpgrade) -> Response {
    if shared.lock().gateway.refuse_until.is_some_and(|until| Instant::now() < until) {
        shared.change(|world| world.gateway.refused += 1);
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    ws.on_upgrade(move |socket| converse(shared, socket))
}

async fn converse(shared: Arc<Shared>, mut socket: WebSocket) {
    let (link, mut outgoing) = mpsc::unbounded_channel();
    let interval = shared.lock().gateway.heartbeat.as_millis();
    send(&link, operation(10, json!({ "heartbeat_interval": interval })));
    let mut forfeited = false;
    loop {
        tokio::select! {
            frame = outgoing.recv() => {
                let Some(frame) = frame.flatten() else { break };
                let closes = matches!(frame, Frame::Close(_));
                let failed = socket.send(frame).await.is_err();
                if closes {
                    // Hanging up on unread input would reset the connection and lose the code.
                    while let Some(Ok(_)) = socket.recv().await {}
                }
                if closes || failed {
                    break;
                }
            }
            frame = socket.recv() => match frame {
                Some(Ok(Frame::Text(text))) => shared.change(|world| world.hear(&link, &text)),
                Some(Ok(Frame::Close(close))) => {
                    forfeited = close.is_some_and(|close| matches!(close.code, 1000 | 1001));
                }
                Some(Ok(_)) => {}
                Some(Err(_)) | None => break,
            },
        }
    }
    shared.change(|world| {
        let sessions = &mut world.gateway.sessions;
        sessions.retain(|session| !(forfeited && session.is_on(&link)));
        for session in sessions.iter_mut().filter(|session| session.is_on(&link)) {
            session.link = None;
        }
    });
}

impl World {
    /// Whether a bot is on the gateway now.
    pub fn is_connected(&self) -> bool {
        self.gateway.sessions.iter().any(|session| session.link.is_some())
    }

    /// Gives an event to each session that has `intent`. `render` gets that session's intents.
    pub(super) fn dispatch(
        &mut self,
        event: &str,
        intent: u64,
        render: impl Fn(&Self, u64) -> Value,
    ) {
        for index in 0..self.gateway.sessions.len() {
            let intents = self.gateway.sessions[index].intents;
            if intents & intent == intent && !self.gateway.losing {
                let data = render(self, intents);
                self.gateway.sessions[index].push(event, &data);
            }
        }
    }

    fn hear(&mut self, link: &Link, text: &str) {
        let frame: Value = serde_json::from_str(text).unwrap_or_default();
        let session = self.gateway.sessions.iter().find(|session| session.is_on(link));
        let outcome = match (frame["op"].as_u64(), session) {
            (Some(1), _) => {
                if !session.is_some_and(|session| session.deaf) {
                    send(link, operation(11, Value::Null));
                }
                self.gateway.heartbeats += 1;
                Ok(())
            }
            (Some(2), None) => self.identify(link, &frame["d"]),
            (Some(6), None) => self.resume(link, &frame["d"]),
            (Some(2 | 6), Some(_)) => Err(4005),
            (Some(3), Some(_)) => Ok(()),
            (Some(3), None) => Err(4003),
            (op, _) => {
                self.violations.push(format!("gateway: unknown operation {op:?}"));
                Err(4001)
            }
        };
        if let Err(code) = outcome {
            send(link, closing(code));
        }
    }

    fn authenticate(&self, data: &Value) -> Result<(), u16> {
        let token = data["token"].as_str().unwrap_or_default();
        if token.strip_prefix("Bot ").unwrap_or(token) == self.token { Ok(()) } else { Err(4004) }
    }

    fn identify(&mut self, link: &Link, data: &Value) -> Result<(), u16> {
        self.gateway.identifies.push(Instant::now());
        self.authenticate(data)?;
        let intents = data["intents"].as_u64().ok_or(4013_u16)?;
        let forbidden = OTHER_PRIVILEGED | if self.message_content { 0 } else { MESSAGE_CONTENT };
        if intents & forbidden != 0 {
            return Err(4014);
        }
        let Some(left) = self.gateway.identifies_left.checked_sub(1) else {
            self.violations.push("gateway: IDENTIFY beyond the daily limit".into());
            return Err(4004);
        };
        self.gateway.identifies_left = left;

        let id = format!("{:032x}", self.next_id());
        let guilds =
            self.guilds.keys().map(|id| json!({ "id": id.to_string(), "unavailable": true }));
        let ready = json!({
            "v": 10, "user": self.user_json(BOT), "guilds": guilds.collect::<Vec<_>>(),
            "session_id": id, "resume_gateway_url": self.gateway_url(), "shard": data["shard"],
            "application": { "id": BOT.to_string(), "flags": self.application_json()["flags"] },
        });
        let mut session =
            Session { id, intents, log: Vec::new(), link: Some(link.clone()), deaf: false };
        session.push("READY", &ready);
        if intents & GUILDS != 0 {
            self.guilds.keys().for_each(|&id| session.push("GUILD_CREATE", &self.guild_json(id)));
        }
        self.gateway.sessions.retain(|session| session.link.is_some());
        self.gateway.sessions.push(session);
        Ok(())
    }

    fn resume(&mut self, link: &Link, data: &Value) -> Result<(), u16> {
        self.authenticate(data)?;
        let sessions = &mut self.gateway.sessions;
        let Some(session) = sessions.iter_mut().find(|session| data["session_id"] == session.id)
        else {
            send(link, operation(9, false.into()));
            return Ok(());
        };
        let missed = data["seq"].as_u64().and_then(|seen| session.log.get(seen as usize..));
        for text in missed.ok_or(4007_u16)? {
            send(link, Some(Frame::Text(text.clone())));
        }
        (session.link, session.deaf) = (Some(link.clone()), false);
        session.push("RESUMED", &json!({}));
        self.gateway.resumes += 1;
        Ok(())
    }
}

impl Discord {
    /// The interval that later connections are told.
    pub fn set_heartbeat_interval(&self, interval: Duration) {
        self.shared.change(|world| world.gateway.heartbeat = interval);
    }

    /// What is left of the day's 1,000 IDENTIFYs.
    pub fn set_identifies_left(&self, left: u64) {
        self.shared.change(|world| world.gateway.identifies_left = left);
    }

    /// Cuts the connection. A RESUME replays what happens meanwhile.
    pub fn drop_connection(&self) {
        self.interrupt(None, true);
    }

    /// Ends the session. Events are lost until the next IDENTIFY.
    pub fn invalidate_session(&self) {
        self.interrupt(operation(9, false.into()), false);
    }

    /// Closes the connection with `code`, which decides whether the session survives.
    pub fn close_gateway(&self, code: u16) {
        self.interrupt(closing(code), !matches!(code, 4004 | 4007 | 4009..=4014));
    }

    fn interrupt(&self, frame: Option<Frame>, resumable: bool) {
        self.shared.change(|world| {
            let sessions = &mut world.gateway.sessions;
            for link in sessions.iter_mut().filter_map(|session| session.link.take()) {
                send(&link, frame.clone());
            }
            sessions.retain(|_| resumable);
        });
    }

    /// Refuses new connections for this long from now. Zero lets them in again.
    pub fn refuse_connections(&self, duration: Duration) {
        self.shared.change(|world| world.gateway.refuse_until = Some(Instant::now() + duration));
    }

    /// Leaves heartbeats unanswered on the present connection.
    pub fn stop_acking_heartbeats(&self) {
        self.shared.change(|world| world.gateway.sessions.iter_mut().for_each(|s| s.deaf = true));
    }

    /// While on, events reach no session and leave no gap in the sequence.
    pub fn lose_events(&self, losing: bool) {
        self.shared.change(|world| world.gateway.losing = losing);
    }

    /// Sends the event that created a message or an interaction once more.
    pub fn repeat_event(&self, id: u64) {
        self.shared.change(|world| {
            if world.exchanges.contains_key(&id) {
                world.announce_interaction(id);
            } else {
                world.announce_message("MESSAGE_CREATE", id);
            }
        });
    }
}
