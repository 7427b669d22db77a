//! Runs the bot until it is told to stop, or meets a fault that it cannot work around.

mod reload;
mod systemd;

use std::fmt::Display;
use std::future::pending;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::reload::Change;
use super::AppError;
use super::config::Config;
use super::credentials::Credentials;
use super::host::Host;
use super::isolation::Isolation;
use crate::discord::{self, Ears, Rest, Sender};
use crate::engine::Alarm;
use crate::engine::input::{Event, Input};
use crate::kernel::secrets::Secrets;

/// How long a stop waits for the engine, and then for mail. Both are stored, so nothing is lost.
const GRACE: Duration = Duration::from_secs(2);
/// An outage at Discord holds up the host's start for no longer than this.
const WAIT_FOR_DISCORD: Duration = Duration::from_secs(30);

const NOT_CONNECTED: &str = "not connected to Discord, and trying again; the log says why";

struct Server<'a> {
    config: Config,
    host: Host,
    rest: Rest,
    secrets: &'a Secrets,
    inputs: mpsc::UnboundedSender<Input>,
    queue: mpsc::UnboundedReceiver<Input>,
    /// The first config's. A changed one is proved before it is applied.
    isolation: Isolation,
    proved: CancellationToken,
    hangup: Signal,
    stops: [Signal; 2],
}

pub async fn serve(config: &Config, secrets: &Secrets) -> Result<(), AppError> {
    let stops = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
    let hangup = signal(SignalKind::hangup())?;
    let rest = Credentials::beside(&config.file, secrets).discord(config.api_url.as_deref())?;
    let isolation = Isolation::new(config, secrets)?;
    let sender = Arc::new(Sender::new(rest.clone(), config.state.clone()));
    let host = Host::open(config, isolation.parts(sender.clone())).await?;
    let (inputs, queue) = mpsc::unbounded_channel();
    let (config, proved) = (config.clone(), CancellationToken::new());
    let mut server =
        Server { config, host, rest, secrets, inputs, queue, isolation, proved, hangup, stops };

    let ended = server.run(sender).await;
    systemd::stopping();
    server.host.engine.shut_down().await;
    if ended.is_ok() {
        timeout(GRACE, server.host.services.outbox.flushed()).await.ok();
        tracing::info!("stopped; unfinished jobs resume at the next start");
    }
    ended
}

impl Server<'_> {
    async fn run(&mut self, sender: Arc<Sender>) -> Result<(), AppError> {
        let mut status = self.config.summary();
        while let Some(change) = self.session(&status).await? {
            // What the last session heard still counts, but not its word that nothing was missed.
            let waiting: Vec<_> = std::iter::from_fn(|| self.queue.try_recv().ok()).collect();
            for input in waiting.into_iter().filter(|it| !matches!(it.event, Event::CaughtUp)) {
                self.inputs.send(input).ok();
            }
            status = match change.apply(&self.config, &mut self.host, sender.clone()).await? {
                Ok(config) => {
                    self.config = config;
                    tracing::info!("reloaded {}", self.config.summary());
                    self.config.summary()
                }
                Err(why) => keep_old(why),
            };
        }
        Ok(())
    }

    /// Serves under one config, until there is a better one or a signal says to stop.
    async fn session(&mut self, status: &str) -> Result<Option<Change>, AppError> {
        let Self { config, host, rest, secrets, inputs, proved, hangup, .. } = self;
        let (heard, mut to_pass_on) = mpsc::unbounded_channel();
        let ears = Ears {
            rest: rest.clone(),
            rooms: host.engine.rooms().into(),
            store: host.services.store.clone(),
            state: config.state.clone(),
            secrets: secrets.clone(),
            inputs: heard,
            is_gateway_reachable: watch::Sender::new(true),
        };
        let mut is_reachable = ears.is_gateway_reachable.subscribe();
        let (listening, closing) = (CancellationToken::new(), CancellationToken::new());
        let pass_on = async {
            while let Some(input) = to_pass_on.recv().await {
                if matches!(input.event, Event::CaughtUp) {
                    listening.cancel();
                }
                inputs.send(input).ok();
            }
        };
        let feed_engine = async {
            tokio::join!(pass_on, systemd::vouch_for_engine(inputs, &config.rooms[0].0));
            pending().await
        };
        // A terminal that closes sends the same signal, and that is no request to reload.
        let had_terminal = io::stderr().is_terminal();
        let until_changed = async {
            if !proved.is_cancelled() {
                self.isolation.prove(&host.toolchains).await?;
                tracing::info!("both sandboxes keep the canaries from agents and tests");
                proved.cancel();
            }
            let has_answer =
                listening.run_until_cancelled(is_reachable.wait_for(|is_reachable| !is_reachable));
            timeout(WAIT_FOR_DISCORD, has_answer).await.ok();
            let mut status = status.to_owned();
            loop {
                let is_listening = listening.is_cancelled();
                let is_connected = *is_reachable.borrow_and_update() && is_listening;
                systemd::ready(if is_connected { &status } else { NOT_CONNECTED });
                tokio::select! {
                    () = listening.cancelled(), if !is_listening => continue,
                    Ok(()) = is_reachable.changed() => continue,
                    _ = hangup.recv() => {}
                }
                if had_terminal && !io::stderr().is_terminal() {
                    return Ok(None);
                }
                systemd::reloading();
                match Change::read(config, rest, secrets).await {
                    Ok(change) => return Ok(Some(change)),
                    Err(why) => status = keep_old(why),
                }
            }
        };

        let alarm = Alarm::new()?;
        let mut serving = Box::pin(host.engine.serve(&mut self.queue, &alarm, proved, &closing));
        let ended = tokio::select! {
            biased;
            never = feed_engine => never,
            fault = discord::listen(ears) => Err(fault.into()),
            changed = until_changed => changed,
            () = told_to_stop(&mut self.stops) => Ok(None),
            served = &mut serving => return Ok(served.map(|()| None)?),
        };
        while let Ok(input) = to_pass_on.try_recv() {
            inputs.send(input).ok();
        }
        closing.cancel();
        if !matches!(ended, Ok(Some(_))) {
            return timeout(GRACE, serving).await.map_or(Ok(()), |served| Ok(served?)).and(ended);
        }
        // Rooms may be replaced only between two inputs, however long that takes.
        tokio::select! {
            served = serving => served.map_err(AppError::from).and(ended),
            () = told_to_stop(&mut self.stops) => Ok(None),
        }
    }
}

async fn told_to_stop([terminate, interrupt]: &mut [Signal; 2]) {
    tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
}

fn keep_old(why: impl Display) -> String {
    tracing::error!("the old config stays: {why}");
    "serving under the old config; the log says why the new one was refused".into()
}
