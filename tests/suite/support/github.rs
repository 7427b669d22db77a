//! A loopback stand-in for GitHub's pull request endpoints, written from its REST documentation.
//! It serves one repository, under `/api/v3` as Enterprise Server does.

pub mod tls;
pub mod upstream;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, Query, Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, patch};
use axum::{Json, Router};
use pactroom::tools::github::GitHubSettings;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

pub const REPO: &str = "acme/workshop";
/// The one token that the stand-in accepts.
pub const TOKEN: &str = "made-up-github-token";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pull {
    pub number: usize,
    pub head: String,
    pub base: String,
    pub title: String,
    pub body: String,
    pub open: bool,
}

/// How every request fails, until [`GitHub::recover`].
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    RevokedToken,
    /// Reading still works.
    ReadOnlyToken,
    Renamed,
    PrimaryLimit {
        resets_in: i64,
    },
    SecondaryLimit {
        retry_after: Option<u64>,
    },
    Outage,
}

#[derive(Default)]
struct World {
    pulls: Vec<Pull>,
    fault: Option<Fault>,
    hold: Option<(Method, oneshot::Sender<Held>)>,
}

type Shared = Arc<Mutex<World>>;

/// A request that has arrived and had no effect yet. Dropping this loses the request.
#[derive(Debug)]
pub struct Held(oneshot::Sender<()>);

impl Held {
    /// Lets the request take effect, even if its sender has died meanwhile.
    pub fn release(self) {
        self.0.send(()).unwrap();
    }
}

pub struct GitHub {
    pub api_url: String,
    world: Shared,
    _server: AbortOnDropHandle<()>,
}

impl GitHub {
    pub async fn start() -> Self {
        let world = Shared::default();
        let pulls = format!("/api/v3/repos/{REPO}/pulls");
        let app = Router::new()
            .route(&pulls, get(list).post(create))
            .route(&format!("{pulls}/{{number}}"), patch(update))
            .fallback(async || error(StatusCode::NOT_FOUND, "Not Found"))
            .layer(middleware::from_fn_with_state(world.clone(), admit))
            .with_state(world.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let api_url = format!("http://{}/api/v3", listener.local_addr().unwrap());
        let server = tokio::spawn(async { axum::serve(listener, app).await.unwrap() });
        Self { api_url, world, _server: AbortOnDropHandle::new(server) }
    }

    pub fn settings(&self) -> GitHubSettings {
        GitHubSettings::new(REPO, Some(&self.api_url)).unwrap()
    }

    /// Open and closed, oldest first.
    pub fn pulls(&self) -> Vec<Pull> {
        self.world.lock().unwrap().pulls.clone()
    }

    /// A person opens a pull request. Returns its number.
    pub fn open(&self, head: &str, base: &str) -> usize {
        let pulls = &mut self.world.lock().unwrap().pulls;
        let (number, title) = (pulls.len() + 1, "Opened by a person".to_owned());
        let (head, base) = (head.to_owned(), base.to_owned());
        pulls.push(Pull { number, head, base, title, body: String::new(), open: true });
        number
    }

    pub fn close(&self, number: usize) {
        self.world.lock().unwrap().pulls[number - 1].open = false;
    }

    pub fn fail(&self, fault: Fault) {
        self.world.lock().unwrap().fault = Some(fault);
    }

    pub fn recover(&self) {
        self.world.lock().unwrap().fault = None;
    }

    /// Holds the next request with that method. The future ends when it has arrived.
    pub fn hold(&self, method: Method) -> impl Future<Output = Held> + use<> {
        let (arrived, arrival) = oneshot::channel();
        self.world.lock().unwrap().hold = Some((method, arrived));
        async { arrival.await.unwrap() }
    }
}

async fn admit(State(world): State<Shared>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    if header("user-agent").is_none() {
        return (StatusCode::FORBIDDEN, "A User-Agent header is required").into_response();
    }
    // As on the day when the version that was named has been retired.
    if header("x-github-api-version").is_some() {
        return error(StatusCode::GONE, "This API version is no longer supported");
    }
    let signed_in = header("authorization") == Some(&format!("Bearer {TOKEN}"));
    let fault = if signed_in { world.lock().unwrap().fault } else { Some(Fault::RevokedToken) };
    if let Some(failure) = fault.and_then(|fault| failure(fault, request.method())) {
        return failure;
    }
    let hold = world.lock().unwrap().hold.take_if(|(method, _)| method == request.method());
    let Some((_, arrived)) = hold else { return next.run(request).await };

    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    // A task of its own, because the server drops this one when the client goes away.
    let held = tokio::spawn(async {
        let (release, released) = oneshot::channel();
        arrived.send(Held(release)).ok();
        match released.await {
            Ok(()) => next.run(Request::from_parts(head, body.into())).await,
            Err(_) => StatusCode::BAD_GATEWAY.into_response(),
        }
    });
    held.await.unwrap()
}

fn failure(fault: Fault, method: &Method) -> Option<Response> {
    // Every answer carries the state of the primary limit.
    let forbidden = |message, remaining: u32, resets_in: i64| {
        let reset = jiff::Timestamp::now().as_second() + resets_in;
        let headers = [
            ("x-ratelimit-remaining", remaining.to_string()),
            ("x-ratelimit-reset", reset.to_string()),
        ];
        (headers, error(StatusCode::FORBIDDEN, message)).into_response()
    };
    Some(match fault {
        Fault::RevokedToken => error(StatusCode::UNAUTHORIZED, "Bad credentials"),
        Fault::ReadOnlyToken if method == Method::GET => return None,
        Fault::ReadOnlyToken => {
            forbidden("Resource not accessible by personal access token", 4999, 3000)
        }
        Fault::Renamed => {
            let moved = error(StatusCode::MOVED_PERMANENTLY, "Moved Permanently");
            ([("location", "/api/v3/repositories/1/pulls")], moved).into_response()
        }
        Fault::PrimaryLimit { resets_in } => forbidden("API rate limit exceeded", 0, resets_in),
        Fault::SecondaryLimit { retry_after } => {
            let header = retry_after.map(|seconds| [("retry-after", seconds.to_string())]);
            let limited = forbidden("You have exceeded a secondary rate limit", 4999, 3000);
            (header, limited).into_response()
        }
        Fault::Outage => (StatusCode::BAD_GATEWAY, "<html>Unicorn!</html>").into_response(),
    })
}

async fn list(State(world): State<Shared>, query: Query<HashMap<String, String>>) -> Json<Value> {
    let state = query.get("state").map_or("open", String::as_str);
    // A head without its owner filters nothing.
    let head = query.get("head").and_then(|head| head.split_once(':'));
    let wanted = |pull: &&Pull| {
        (state == "all" || (state == "open") == pull.open)
            && head.is_none_or(|(owner, branch)| owner == "acme" && branch == pull.head)
    };
    Json(world.lock().unwrap().pulls.iter().rev().filter(wanted).map(described).collect())
}

async fn create(State(world): State<Shared>, Json(fields): Json<Value>) -> Response {
    let pulls = &mut world.lock().unwrap().pulls;
    let head = fields["head"].as_str().unwrap_or_default().to_owned();
    let mut pull = Pull { number: pulls.len() + 1, head, open: true, ..Pull::default() };
    if let Some(problem) = edit(&mut pull, &fields) {
        return invalid(problem);
    }
    if pulls.iter().any(|other| other.open && other.head == pull.head && other.base == pull.base) {
        let message = format!("A pull request already exists for acme:{}.", pull.head);
        return invalid(json!({ "code": "custom", "message": message }));
    }
    pulls.push(pull.clone());
    (StatusCode::CREATED, Json(described(&pull))).into_response()
}

async fn update(
    State(world): State<Shared>,
    Path(number): Path<usize>,
    Json(fields): Json<Value>,
) -> Response {
    let pulls = &mut world.lock().unwrap().pulls;
    let Some(stored) = pulls.iter_mut().find(|pull| pull.number == number) else {
        return error(StatusCode::NOT_FOUND, "Not Found");
    };
    let mut pull = stored.clone();
    if let Some(problem) = edit(&mut pull, &fields) {
        return invalid(problem);
    }
    *stored = pull;
    Json(described(stored)).into_response()
}

/// Applies the fields that are present, and returns what is wrong with the result.
fn edit(pull: &mut Pull, fields: &Value) -> Option<Value> {
    let editable = [
        ("base", &mut pull.base, 1, 255),
        ("title", &mut pull.title, 1, 256),
        ("body", &mut pull.body, 0, 65_536),
    ];
    for (field, value, fewest, most) in editable {
        if let Some(new) = fields[field].as_str() {
            *value = new.to_owned();
        }
        if value.chars().count() > most {
            let message = format!("{field} is too long (maximum is {most} characters)");
            return Some(json!({ "code": "custom", "field": field, "message": message }));
        }
        if value.len() < fewest {
            return Some(json!({ "code": "missing_field", "field": field }));
        }
    }
    let message = format!("No commits between {} and {}", pull.base, pull.head);
    (pull.base == pull.head).then(|| json!({ "code": "custom", "message": message }))
}

fn described(pull: &Pull) -> Value {
    json!({
        "number": pull.number,
        "html_url": format!("https://github.invalid/{REPO}/pull/{}", pull.number),
        "state": if pull.open { "open" } else { "closed" },
        "title": pull.title,
        "body": pull.body,
        "head": { "ref": pull.head },
        "base": { "ref": pull.base },
    })
}

fn error(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({ "message": message }))).into_response()
}

fn invalid(detail: Value) -> Response {
    let body = json!({ "message": "Validation Failed", "errors": [detail] });
    (StatusCode::UNPROCESSABLE_ENTITY, Json(body)).into_response()
}
