//! A changed config file: tried while the old one serves, then put in its place.

use std::sync::Arc;

use crate::app::AppError;
use crate::app::config::Config;
use crate::app::doctor::usable_channel;
use crate::app::host::{self, Host};
use crate::app::isolation::Isolation;
use crate::discord::Rest;
use crate::discord::setup::{Bot, TO_READ};
use crate::engine::outbox::transport::Transport;
use crate::engine::{OpenError, Services};
use crate::kernel::secrets::Secrets;
use crate::tools::toolchains::Toolchains;

/// A config that has passed every check which can be made while the engine runs.
pub struct Change {
    config: Config,
    isolation: Isolation,
    toolchains: Vec<Toolchains>,
}

impl Change {
    pub async fn read(old: &Config, rest: &Rest, secrets: &Secrets) -> Result<Self, AppError> {
        let config = Config::find(Some(&old.file))?;
        let fixed = [
            ("state_dir", config.state.path() != old.state.path()),
            ("api_url", config.api_url != old.api_url),
        ];
        if let Some((key, _)) = fixed.iter().find(|(_, is_changed)| *is_changed) {
            return Err(AppError::Failed(format!("a change of `{key}` needs a restart")));
        }
        let isolation = Isolation::new(&config, secrets)?;
        let toolchains = host::toolchains(&config, &isolation.hidden)?;
        isolation.prove(&toolchains).await?;

        let channels = |of: &Config| -> Vec<_> {
            of.rooms.iter().flat_map(|(_, room)| room.channels()).collect()
        };
        let (mut new, known) = (channels(&config), channels(old));
        new.retain(|channel| !known.contains(channel));
        if !new.is_empty() {
            let bot = Bot::of(rest).await?;
            for channel in new {
                usable_channel(&bot, channel, TO_READ).await?;
            }
        }
        Ok(Self { config, isolation, toolchains })
    }

    /// Call it while the engine stands still. The inner error leaves the old rooms as they were.
    pub async fn apply(
        self,
        old: &Config,
        host: &mut Host,
        transport: Arc<dyn Transport>,
    ) -> Result<Result<Config, OpenError>, AppError> {
        let Self { config, isolation, toolchains } = self;
        let parts = isolation.parts(transport);
        let services = Services { limits: config.limits, ..host.services.clone() };
        // Opening a room applies its settings for good, so those that can be refused go first.
        for ((name, room), toolchains) in config.rooms.iter().zip(&toolchains) {
            let mut known = old.rooms.iter().filter(|(known, _)| known == name);
            if !known.any(|(_, known)| known.kind.name() == room.kind.name()) {
                match room.open(name, toolchains.clone(), &parts.shop, &services).await {
                    Err(AppError::Room(clash @ OpenError::OtherKind(..))) => return Ok(Err(clash)),
                    opened => drop(opened?),
                }
            }
        }
        let rooms = host::open_rooms(&config, &toolchains, &parts.shop, &services).await?;
        host.engine.replace_rooms(rooms, parts.parallel).await;
        (host.services, host.toolchains) = (services, toolchains);
        Ok(Ok(config))
    }
}
