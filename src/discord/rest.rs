//! Requests to Discord's REST API, and what their failures mean.

use std::sync::Arc;
use std::time::Duration;

use reqwest::multipart::Form;
use reqwest::{Client, Response, StatusCode, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serenity::http::{Http, HttpBuilder, LightMethod, Request, Route};

use super::DiscordError;
use super::attachment::OpenAttachment;
use crate::engine::outbox::transport::SendError;
use crate::tools::certificates::trust_the_operators;

const DISCORD: &str = "https://discord.com";
const TIMEOUT: Duration = Duration::from_secs(30);
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(180);
/// A rate limit that lasts longer counts as an outage, so that nothing waits on it for ever.
const LONGEST_WAIT: Duration = Duration::from_mins(5);
const TOO_MANY_EDITS: u32 = 30046;
const USER_AGENT: &str = concat!("DiscordBot (pactroom, ", env!("CARGO_PKG_VERSION"), ")");

#[derive(Clone)]
pub struct Rest {
    pub(super) http: Arc<Http>,
    client: Client,
    origin: Arc<str>,
}

#[derive(Clone)]
pub struct Call<'a> {
    method: LightMethod,
    route: Route<'a>,
    /// For the one route that serenity does not know.
    path: Option<String>,
    query: Vec<(&'static str, String)>,
    body: Option<Value>,
    files: Vec<OpenAttachment>,
}

#[derive(Debug, thiserror::Error)]
pub enum RestError {
    #[error("Discord could not be reached ({0})")]
    Unreachable(String),
    #[error("Discord answered {status}: {message}")]
    Refused { status: StatusCode, code: u32, message: String },
}

impl<'a> Call<'a> {
    pub fn new(method: LightMethod, route: Route<'a>) -> Self {
        Self { method, route, path: None, query: Vec::new(), body: None, files: Vec::new() }
    }

    pub fn get(route: Route<'a>) -> Self {
        Self::new(LightMethod::Get, route)
    }

    pub fn at_path(self, path: String) -> Self {
        Self { path: Some(path), ..self }
    }

    pub fn query(mut self, name: &'static str, value: Option<impl ToString>) -> Self {
        self.query.extend(value.map(|value| (name, value.to_string())));
        self
    }

    pub fn json(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    pub fn files(self, files: Vec<OpenAttachment>) -> Self {
        Self { files, ..self }
    }

    /// serenity's limiter can express only known routes, with at most JSON. It would also keep a
    /// bucket for every interaction for ever, and make everyone's follow-ups share one.
    fn suits_the_limiter(&self) -> bool {
        let answers_interaction = matches!(
            self.route,
            Route::InteractionResponse { .. }
                | Route::WebhookOriginalInteractionResponse { .. }
                | Route::WebhookFollowupMessages { .. }
        );
        self.path.is_none() && self.files.is_empty() && !answers_interaction
    }
}

impl Rest {
    /// With an `api_url`, serenity's rate limiter is off, because it would bypass that address.
    pub fn new(token: &str, api_url: Option<&str>) -> Result<Self, DiscordError> {
        let client = Client::builder().use_rustls_tls().timeout(TIMEOUT).tcp_nodelay(true);
        let client = trust_the_operators(client).map_err(DiscordError::Tls)?;
        let client = if api_url.is_some() { client.no_proxy() } else { client };
        let client = client.build().map_err(|error| DiscordError::Tls(error.to_string()))?;
        let origin = api_url.unwrap_or(DISCORD).trim_end_matches('/');
        let http = HttpBuilder::new(token).client(client.clone());
        let http = match api_url {
            Some(_) => http.proxy(origin).ratelimiter_disabled(true),
            None => http,
        };
        Ok(Self { http: http.build().into(), client, origin: origin.into() })
    }

    pub async fn fetch<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T, RestError> {
        self.send(call).await?.json().await.map_err(unreachable)
    }

    /// Sends a request, and again whenever a rate limit says how long to wait.
    pub async fn send(&self, call: Call<'_>) -> Result<Response, RestError> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Refusal {
            code: u32,
            message: String,
            retry_after: Option<f64>,
        }
        loop {
            let response = self.attempt(&call).await?;
            let status = response.status();
            if status.is_success() {
                return Ok(response);
            }
            let header = response.headers().get(header::RETRY_AFTER);
            let header = header.and_then(|seconds| seconds.to_str().ok()?.parse().ok());
            let Refusal { code, message, retry_after } = response.json().await.unwrap_or_default();
            // Rather than hold up its channel for long, a card is posted anew.
            let is_limit = status == StatusCode::TOO_MANY_REQUESTS
                && (code != TOO_MANY_EDITS || retry_after.is_some_and(|seconds| seconds <= 30.0));
            match retry_after.or(header).map(Duration::try_from_secs_f64) {
                Some(Ok(wait)) if is_limit && wait <= LONGEST_WAIT => {
                    tokio::time::sleep(wait).await
                }
                _ => return Err(RestError::Refused { status, code, message }),
            }
        }
    }

    /// Downloads an attachment. Its address is signed, and gets no token.
    pub async fn download(&self, url: &str) -> Result<Vec<u8>, RestError> {
        let response = self.client.get(url).send().await.and_then(Response::error_for_status);
        Ok(response.map_err(unreachable)?.bytes().await.map_err(unreachable)?.into())
    }

    async fn attempt(&self, call: &Call<'_>) -> Result<Response, RestError> {
        let body = call.body.as_ref().map(Value::to_string);
        if let Some(limiter) = self.http.ratelimiter.as_ref().filter(|_| call.suits_the_limiter()) {
            let request = Request::new(call.route, call.method).body(body.map(String::into_bytes));
            let query = Some(call.query.clone()).filter(|query| !query.is_empty());
            let response = limiter.perform(request.params(query));
            let held = |_| RestError::Unreachable("a rate limit does not end".into());
            let response =
                tokio::time::timeout(LONGEST_WAIT + TIMEOUT, response).await.map_err(held)?;
            return response.map_err(|error| RestError::Unreachable(error.to_string()));
        }
        let url = match &call.path {
            Some(path) => format!("{}/api/v10{path}", self.origin),
            None => call.route.path().replacen(DISCORD, &self.origin, 1),
        };
        let request = self.client.request(call.method.reqwest_method(), url).query(&call.query);
        let request = request.header(header::AUTHORIZATION, self.http.token());
        let request = request.header(header::USER_AGENT, USER_AGENT);
        let request = match body {
            None => request.header(header::CONTENT_LENGTH, 0),
            Some(json) if call.files.is_empty() => {
                request.header(header::CONTENT_TYPE, "application/json").body(json)
            }
            Some(json) => {
                let mut form = Form::new().text("payload_json", json);
                for (index, file) in call.files.iter().cloned().enumerate() {
                    form = form.part(format!("files[{index}]"), file.into_part());
                }
                request.multipart(form).timeout(UPLOAD_TIMEOUT)
            }
        };
        request.send().await.map_err(unreachable)
    }
}

/// Tries a request again through a brief fault.
pub async fn patiently<T, F: Future<Output = Result<T, RestError>>>(
    request: impl Fn() -> F,
) -> Result<T, RestError> {
    for millis in [100, 400, 1000] {
        match request().await {
            Err(error) if error.is_passing() => {
                tokio::time::sleep(Duration::from_millis(millis)).await;
            }
            done => return done,
        }
    }
    request().await
}

impl RestError {
    pub fn code(&self) -> Option<u32> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            Self::Unreachable(_) => None,
        }
    }

    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            Self::Unreachable(_) => None,
        }
    }

    /// Whether the same request may work later.
    pub fn is_passing(&self) -> bool {
        let is_later = |status: StatusCode| status.is_server_error() || status.as_u16() == 429;
        self.code() != Some(TOO_MANY_EDITS) && self.status().is_none_or(is_later)
    }

    pub fn in_channel(self, channel: impl std::fmt::Display) -> SendError {
        const ARCHIVED: u32 = 50083;
        const LOCKED: u32 = 160005;
        let why = format!("{self} (channel {channel})");
        match (self.status(), self.code()) {
            // A letter must outlive a token that was reset: the next start has a new one.
            (Some(StatusCode::UNAUTHORIZED), _) => SendError::Later(why),
            (Some(status), _) if status.is_server_error() => SendError::Choked(why),
            _ if self.is_passing() => SendError::Later(why),
            (Some(StatusCode::NOT_FOUND), _) => SendError::Gone(why),
            (_, Some(TOO_MANY_EDITS | ARCHIVED | LOCKED)) => SendError::Gone(why),
            (Some(StatusCode::FORBIDDEN), _) => {
                SendError::Never(format!("{why}. Check the bot's permissions there."))
            }
            _ => SendError::Never(why),
        }
    }
}

/// Without the address, which for an interaction holds its token.
fn unreachable(error: reqwest::Error) -> RestError {
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    RestError::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
}
