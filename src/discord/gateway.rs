//! The gateway session. serenity runs alone on one thread, and its handler only enqueues, which
//! is what keeps events in order.

use std::sync::Arc;

use futures_util::StreamExt;
use serenity::all::{GatewayError, GatewayIntents, ShardManager, ShardManagerOptions};
use tokio::sync::{mpsc, oneshot, watch};

use super::handler::Handler;
use super::session::Session;
use super::sign_in::SignIns;
use super::{DiscordError, Rest, connection, listener};
use crate::engine::input::{Event, Input, RoomInfo};
use crate::kernel::secrets::Secrets;
use crate::store::Store;
use crate::tools::state_dir::StateDir;

/// What listening to Discord needs.
#[derive(Clone)]
pub struct Ears {
    pub rest: Rest,
    pub rooms: Arc<[RoomInfo]>,
    pub store: Store,
    pub state: StateDir,
    pub secrets: Secrets,
    pub inputs: mpsc::UnboundedSender<Input>,
    pub is_gateway_reachable: watch::Sender<bool>,
}

impl Ears {
    pub(super) fn tell(&self, room: &RoomInfo, event: Event) {
        // The engine has gone only when the process is ending.
        self.inputs.send(Input { room: room.name.clone(), event }).ok();
    }
}

/// Listens, on a thread of its own, until a fault ends the session or this is dropped.
pub async fn listen(ears: Ears) -> DiscordError {
    let (mut ended, fault) = oneshot::channel();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let thread = runtime.and_then(|runtime| {
        let run = move || {
            let fault = runtime.block_on(async {
                tokio::select! { fault = run_session(ears) => Some(fault), () = ended.closed() => None }
            });
            fault.map(|fault| ended.send(fault));
        };
        std::thread::Builder::new().name("discord".into()).spawn(run)
    });
    match thread {
        Ok(_) => fault.await.unwrap_or_else(|_| DiscordError::Ended("its thread panicked".into())),
        Err(error) => DiscordError::Ended(error.to_string()),
    }
}

async fn run_session(ears: Ears) -> DiscordError {
    let sign_ins = match SignIns::begin(&ears.rest, &ears.store).await {
        Ok(sign_ins) => sign_ins,
        Err(fault) => return fault,
    };
    let session = Arc::new(Session::new(ears.clone()));
    let ws_url = sign_ins.address.clone();
    let url = ws_url.lock().await.clone();
    let handler = Handler::new(session.clone(), sign_ins);
    // serenity's `Client` would fall back to a built-in address if its own look-up failed.
    let (manager, mut ended) = ShardManager::new(ShardManagerOptions {
        data: Arc::default(),
        event_handlers: Vec::new(),
        raw_event_handlers: vec![Arc::new(handler)],
        shard_index: 0,
        shard_init: 1,
        shard_total: 1,
        ws_url,
        http: ears.rest.http.clone(),
        intents: GatewayIntents::GUILDS
            | GatewayIntents::GUILD_MESSAGES
            | GatewayIntents::MESSAGE_CONTENT,
        presence: None,
    });
    if let Err(error) = manager.initialize() {
        return DiscordError::Ended(error.to_string());
    }
    tokio::select! {
        fault = listener::run(&session) => fault,
        never = connection::monitor_gateway(&manager, &url, &ears.is_gateway_reachable) => never,
        ended = ended.next() => match ended {
            Some(Err(GatewayError::InvalidAuthentication)) => DiscordError::Token,
            Some(Err(GatewayError::DisallowedGatewayIntents | GatewayError::InvalidGatewayIntents)) => {
                DiscordError::Intent
            }
            other => DiscordError::Ended(format!("{other:?}")),
        },
    }
}
