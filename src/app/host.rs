//! Puts an engine together over a claimed state directory, for any transport and any agents.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use super::AppError;
use super::config::Config;
use crate::engine::outbox::Outbox;
use crate::engine::outbox::transport::Transport;
use crate::engine::{AnyRoom, Clock, Engine, Services};
use crate::kernel::secrets::Secrets;
use crate::store::{Sealer, Store};
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::state_dir::{Claim, remove_tree};
use crate::tools::toolchains::Toolchains;
use crate::work::Workshop;

/// What differs between `serve`, the demo and tests.
pub struct Parts {
    pub shop: Workshop,
    pub transport: Arc<dyn Transport>,
    pub clock: Clock,
    pub secrets: Secrets,
    pub parallel: usize,
    /// What no agent or test may read.
    pub hidden: Vec<PathBuf>,
}

pub struct Host {
    pub engine: Engine,
    pub services: Services,
    /// Each room's, for the proof of isolation.
    pub toolchains: Vec<Toolchains>,
    _lock: Claim,
}

impl Host {
    pub async fn open(config: &Config, parts: Parts) -> Result<Self, AppError> {
        let Parts { shop, transport, clock, secrets, parallel, hidden } = parts;
        let lock = config.state.claim()?;
        let sealer = Sealer::derived_from(ReceiptKey::of(&config.state)?.secret());
        let store = Store::open(&config.state.database()).await?;
        let jobs_dir = config.state.jobs();
        fs::create_dir_all(&jobs_dir)?;
        // What a crash left. Attempts never share a directory, so this need not hold up the start.
        let leftovers: Vec<_> =
            fs::read_dir(&jobs_dir)?.flatten().map(|left| left.path()).collect();
        if !leftovers.is_empty() {
            tokio::task::spawn_blocking(move || {
                leftovers.iter().try_for_each(|dir| remove_tree(dir))
            });
        }

        let outbox = Outbox::start(store.clone(), transport).await?;
        let services =
            Services { store, sealer, outbox, clock, secrets, limits: config.limits, jobs_dir };
        let toolchains = toolchains(config, &hidden)?;
        let rooms = open_rooms(config, &toolchains, &shop, &services).await?;
        let engine = Engine::new(services.clone(), rooms, parallel);
        Ok(Self { engine, services, toolchains, _lock: lock })
    }
}

/// Each room's, in order.
pub(super) fn toolchains(config: &Config, hidden: &[PathBuf]) -> Result<Vec<Toolchains>, AppError> {
    config.rooms.iter().map(|(_, room)| room.toolchains(hidden)).collect()
}

pub async fn open_rooms(
    config: &Config,
    toolchains: &[Toolchains],
    shop: &Workshop,
    services: &Services,
) -> Result<Vec<Box<dyn AnyRoom>>, AppError> {
    let mut rooms = Vec::new();
    for ((name, room), toolchains) in config.rooms.iter().zip(toolchains) {
        rooms.push(room.open(name, toolchains.clone(), shop, services).await?);
    }
    Ok(rooms)
}
