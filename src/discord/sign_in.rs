//! Finds the gateway, and keeps sign-ins to it within Discord's daily limit, across restarts too.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::StatusCode;
use serde::Deserialize;
use serenity::http::Route;
use tokio::sync::Mutex;

use super::DiscordError;
use super::rest::{Call, Rest};
use crate::store::{self, Store};

/// Discord resets a token after 1,000 sign-ins in a day. These allow at most 820.
const PROMPT_SIGN_INS: u32 = 100;
const GAP_AFTER_THOSE: SignedDuration = SignedDuration::from_mins(2);
/// How many of Discord's own count are left unused.
const RESERVE: u32 = 10;

pub struct SignIns {
    /// serenity locks this to connect, so holding it holds back the next sign-in.
    pub address: Arc<Mutex<String>>,
    store: Store,
    was_ready: AtomicBool,
}

#[derive(Deserialize)]
pub struct Gateway {
    pub url: String,
    session_start_limit: Option<Allowance>,
}

#[derive(Deserialize)]
struct Allowance {
    remaining: u32,
    reset_after: i64,
}

impl SignIns {
    /// Waits until one more sign-in is safe, and counts it, since it may never reach READY.
    pub async fn begin(rest: &Rest, store: &Store) -> Result<Self, DiscordError> {
        let Gateway { url, session_start_limit } = gateway(rest).await?;
        let theirs = session_start_limit.filter(|allowance| allowance.remaining < RESERVE);
        let theirs =
            theirs.map(|low| Timestamp::now() + SignedDuration::from_millis(low.reset_after));
        wait_until(next_allowed(store).await?.max(theirs)).await;
        count(store).await?;
        let address = Arc::new(url.into());
        Ok(Self { address, store: store.clone(), was_ready: AtomicBool::new(false) })
    }

    /// Counts a sign-in that serenity made by itself, as it would every five seconds if let.
    pub fn ready(&self) {
        if !self.was_ready.swap(true, Ordering::Relaxed) {
            return;
        }
        let (address, store) = (self.address.clone(), self.store.clone());
        tokio::spawn(async move {
            match count(&store).await.and(next_allowed(&store).await) {
                Ok(allowed) => {
                    let _held = address.lock().await;
                    wait_until(allowed).await;
                }
                Err(error) => tracing::warn!("a sign-in went uncounted: {error}"),
            }
        });
    }
}

async fn gateway(rest: &Rest) -> Result<Gateway, DiscordError> {
    let mut failures = 0;
    loop {
        match rest.fetch(Call::get(Route::GatewayBot)).await {
            Ok(gateway) => return Ok(gateway),
            Err(error) if error.is_passing() => {
                if failures == 0 {
                    tracing::warn!("{error}; trying again until it answers");
                }
                tokio::time::sleep(Duration::from_millis(500 << failures.min(7))).await;
                failures += 1;
            }
            Err(error) if error.status() == Some(StatusCode::UNAUTHORIZED) => {
                return Err(DiscordError::Token);
            }
            Err(error) => return Err(DiscordError::Address(error.to_string())),
        }
    }
}

async fn count(store: &Store) -> store::Result<()> {
    store::inbox::identified(&mut *store.lock().await, Timestamp::now()).await
}

async fn next_allowed(store: &Store) -> store::Result<Option<Timestamp>> {
    let now = Timestamp::now();
    let (count, last) = store::inbox::identifies(&mut *store.lock().await, now).await?;
    Ok(last.filter(|_| count >= PROMPT_SIGN_INS).map(|last| last.min(now) + GAP_AFTER_THOSE))
}

async fn wait_until(allowed: Option<Timestamp>) {
    let now = Timestamp::now();
    if let Some(until) = allowed.filter(|until| *until > now) {
        tracing::warn!("no sign-in before {until:.0}, to stay within Discord's daily limit");
        tokio::time::sleep(until.duration_since(now).unsigned_abs()).await;
    }
}
