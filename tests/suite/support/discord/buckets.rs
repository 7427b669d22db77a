//! Rate limits on writing messages: five per window, for each channel and method.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::json;

use super::Discord;
use super::server::Request;

const LIMIT: u32 = 5;

#[derive(Default)]
pub(super) struct Buckets {
    /// `None` while there are no limits.
    window: Option<Duration>,
    open: HashMap<(String, String), Bucket>,
}

struct Bucket {
    reset: Instant,
    remaining: u32,
}

pub(super) struct Usage {
    /// How long to wait, if the bucket was empty.
    pub wait: Option<Duration>,
    pub headers: HeaderMap,
}

impl Buckets {
    /// Counts a request against its bucket, if it has one.
    pub fn take(&mut self, request: &Request) -> Option<Usage> {
        let window = self.window.filter(|_| request.method != "GET")?;
        let (channel, _) = request.path.strip_prefix("/channels/")?.split_once("/messages")?;
        let now = Instant::now();
        let key = (request.method.clone(), channel.to_owned());
        let bucket = self.open.entry(key).or_insert(Bucket { reset: now, remaining: 0 });
        if bucket.reset <= now {
            *bucket = Bucket { reset: now + window, remaining: LIMIT };
        }
        let left = bucket.reset - now;
        let wait = (bucket.remaining == 0).then_some(left);
        bucket.remaining = bucket.remaining.saturating_sub(1);

        let reset = Timestamp::now().as_millisecond() as f64 / 1000.0 + seconds(left);
        let headers = [
            ("x-ratelimit-bucket", format!("{}-messages", request.method)),
            ("x-ratelimit-limit", LIMIT.to_string()),
            ("x-ratelimit-remaining", bucket.remaining.to_string()),
            ("x-ratelimit-reset", format!("{reset:.3}")),
            ("x-ratelimit-reset-after", seconds(left).to_string()),
        ]
        .map(|(name, value)| (HeaderName::from_static(name), value.parse().expect("ASCII")));
        Some(Usage { wait, headers: headers.into_iter().collect() })
    }
}

/// Rounded up to a millisecond, so that whoever waits this long has waited enough.
fn seconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1000.0).ceil() / 1000.0
}

/// Discord rounds the header up to whole seconds. This keeps the fraction, so tests stay quick.
pub(super) fn too_many_requests(wait: Duration) -> Response {
    let wait = seconds(wait);
    let headers = [("retry-after", wait.to_string()), ("x-ratelimit-scope", "user".into())];
    let body =
        json!({ "message": "You are being rate limited.", "retry_after": wait, "global": false });
    (StatusCode::TOO_MANY_REQUESTS, headers, Json(body)).into_response()
}

pub(super) fn too_many_edits(wait: Duration) -> Response {
    let body = json!({
        "code": 30046, "message": "Maximum number of edits to messages older than 1 hour reached.",
        "retry_after": seconds(wait), "global": false,
    });
    (StatusCode::TOO_MANY_REQUESTS, Json(body)).into_response()
}

impl Discord {
    /// Switches the buckets on. Discord's own window is five seconds.
    pub fn limit_rate(&self, window: Duration) {
        self.shared.change(|world| world.buckets.window = Some(window));
    }
}
