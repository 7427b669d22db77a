//! What systemd is told. Without systemd, none of this does anything.

use sd_notify::NotifyState;
use tokio::sync::mpsc;

use crate::engine::input::{Event, Input};
use crate::kernel::ids::RoomName;

pub fn ready(status: &str) {
    notify(&[NotifyState::Ready, NotifyState::Status(&status.replace('\n', " "))]);
}

pub fn reloading() {
    notify(&[NotifyState::Reloading]);
}

pub fn stopping() {
    notify(&[NotifyState::Stopping]);
}

/// Feeds the watchdog only when the engine has answered.
pub async fn vouch_for_engine(inputs: &mpsc::UnboundedSender<Input>, room: &RoomName) {
    let Some(patience) = sd_notify::watchdog_enabled() else { return };
    loop {
        let (event, answered) = Event::ping();
        inputs.send(Input { room: room.clone(), event }).ok();
        if answered.await.is_ok() {
            notify(&[NotifyState::Watchdog]);
        }
        tokio::time::sleep(patience / 4).await;
    }
}

fn notify(states: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(states) {
        tracing::warn!("systemd could not be told how PactRoom is doing: {error}");
    }
}
