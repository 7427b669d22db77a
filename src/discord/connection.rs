//! Whether the gateway can be reached. serenity retries a failed connection for ever, in silence.

use std::sync::Arc;
use std::time::Duration;

use serenity::all::{ConnectionStage, GatewayIntents, Shard, ShardId, ShardInfo, ShardManager};
use serenity::http::Route;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::rest::Call;
use super::sign_in::Gateway;
use super::{DiscordError, Rest};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CHECK_INTERVAL: Duration = Duration::from_secs(5);

/// Returns the gateway's address if it accepts a connection.
pub async fn check_gateway(rest: &Rest) -> Result<String, DiscordError> {
    let gateway = rest.fetch(Call::get(Route::GatewayBot)).await;
    let Gateway { url, .. } = gateway.map_err(|error| DiscordError::Address(error.to_string()))?;
    probe_gateway(&url).await.map(|()| url)
}

/// Connects as the session does, but never identifies, so it counts against no daily limit.
async fn probe_gateway(url: &str) -> Result<(), DiscordError> {
    let (address, info) = (Arc::new(url.to_owned().into()), ShardInfo { id: ShardId(0), total: 1 });
    let connecting = Shard::new(address, "", info, GatewayIntents::empty(), None);
    let reason = match timeout(CONNECT_TIMEOUT, connecting).await {
        Ok(Ok(_)) => return Ok(()),
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("no answer within {CONNECT_TIMEOUT:?}"),
    };
    Err(DiscordError::Gateway { url: url.into(), reason })
}

/// Keeps `is_reachable` current, and logs each change of it. Never returns.
pub async fn monitor_gateway(
    manager: &ShardManager,
    url: &str,
    is_reachable: &watch::Sender<bool>,
) -> DiscordError {
    loop {
        sleep(CHECK_INTERVAL).await;
        let is_connected = manager
            .runners
            .lock()
            .await
            .values()
            .any(|runner| runner.stage == ConnectionStage::Connected);
        let result = if is_connected { Ok(()) } else { probe_gateway(url).await };
        if *is_reachable.borrow() != result.is_ok() {
            match &result {
                Ok(()) => tracing::info!("Discord's gateway can be reached again"),
                Err(error) => tracing::error!("{error}. Trying again until it answers"),
            }
            is_reachable.send_replace(result.is_ok());
        }
    }
}
