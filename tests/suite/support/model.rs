//! A scripted model: a Responses server on loopback that tells the real Codex what to do.
//!
//! The role of a request is the title of its output schema.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

const PATIENCE: Duration = Duration::from_secs(60);

/// What the model does in one Codex turn, step by step.
#[derive(Clone, Default)]
pub struct Turn {
    when: String,
    steps: Vec<Step>,
}

#[derive(Clone)]
enum Step {
    Say(String),
    Run { command: String, wait_ms: u32 },
    Delay(Duration),
    Hold(Gate),
    Fail(StatusCode, Value),
}

impl Turn {
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps a queued turn for a prompt that contains `text`.
    pub fn when(self, text: &str) -> Self {
        Self { when: text.into(), ..self }
    }

    /// Has Codex create or replace a file, and the directories above it.
    pub fn write(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = shlex::try_quote(path).unwrap();
        let escape = |&byte: &u8| match byte {
            b' ' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        // Escaped, a piece still fits in one argument.
        let mut pieces = content.as_ref().chunks(24_000).map(|piece| {
            format!("printf '{}' >>{path}", piece.iter().map(escape).collect::<String>())
        });
        let first = pieces.next().unwrap_or("true".into());
        let create = format!("mkdir -p -- \"$(dirname -- {path})\" && : >{path} && {first}");
        pieces.fold(self.run(&create), |turn, append| turn.run(&append))
    }

    /// Runs a shell command in the workspace, and waits up to 30 s for it.
    pub fn run(self, command: &str) -> Self {
        self.then(Step::Run { command: command.into(), wait_ms: 30_000 })
    }

    /// Starts a shell command and leaves it running.
    pub fn spawn(self, command: &str) -> Self {
        self.then(Step::Run { command: command.into(), wait_ms: 250 })
    }

    pub fn say(self, text: &str) -> Self {
        self.then(Step::Say(text.into()))
    }

    pub fn answer(self, answer: Value) -> Self {
        self.say(&answer.to_string())
    }

    pub fn delay(self, time: Duration) -> Self {
        self.then(Step::Delay(time))
    }

    pub fn hold(self, gate: &Gate) -> Self {
        self.then(Step::Hold(gate.clone()))
    }

    /// Gives this HTTP error from here on, also to Codex's retries.
    pub fn fail(self, status: u16, body: Value) -> Self {
        self.then(Step::Fail(StatusCode::from_u16(status).unwrap(), body))
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}

/// A point at which a turn waits for the test.
#[derive(Clone, Default)]
pub struct Gate {
    reached: CancellationToken,
    opened: CancellationToken,
}

impl Gate {
    /// Waits until a turn has done every step before this gate.
    pub async fn reached(&self) {
        timeout(PATIENCE, self.reached.cancelled()).await.expect("no turn reached the gate");
    }

    pub fn open(&self) {
        self.opened.cancel();
    }
}

/// What the model has been sent in one turn so far.
#[derive(Clone, Debug)]
pub struct Seen {
    pub prompt: String,
    /// As `data:` URLs.
    pub images: Vec<String>,
    pub tool_outputs: Vec<String>,
    pub authorization: Option<String>,
    /// The latest request, whole.
    pub request: Value,
}

pub struct Model {
    base_url: String,
    shared: Arc<Shared>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Shared {
    roles: Mutex<HashMap<String, Role>>,
    requested: Notify,
}

type Standing = Box<dyn Fn(&str) -> Turn + Send>;

#[derive(Default)]
struct Role {
    queue: Vec<Turn>,
    standing: Option<Standing>,
    begun: Vec<Begun>,
}

struct Begun {
    thread: Value,
    turn: Turn,
    seen: Seen,
}

impl Model {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let base_url = format!("http://{}/v1", listener.local_addr().unwrap());
        let shared = Arc::new(Shared::default());
        let routes = Router::new().route("/v1/responses", post(respond));
        let routes = routes.layer(DefaultBodyLimit::disable()).with_state(shared.clone());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { base_url, shared, _server: AbortOnDropHandle::new(server) }
    }

    pub fn base_url(&self) -> &str {
        &self.base_url
    }

    /// Queues one turn. Each Codex turn takes the first that fits its prompt.
    pub fn script(&self, role: &str, turn: Turn) {
        self.shared.with(role, |role| role.queue.push(turn));
    }

    /// Scripts every turn for which none is queued.
    pub fn always(&self, role: &str, script: impl Fn(&str) -> Turn + Send + 'static) {
        self.shared.with(role, |role| role.standing = Some(Box::new(script)));
    }

    /// The role's turns, in the order in which they began.
    pub fn turns(&self, role: &str) -> Vec<Seen> {
        self.shared.with(role, |role| role.begun.iter().map(|begun| begun.seen.clone()).collect())
    }

    /// Waits until `count` of the role's turns have begun.
    pub async fn started(&self, role: &str, count: usize) {
        loop {
            let requested = self.shared.requested.notified();
            let begun = self.shared.with(role, |role| role.begun.len());
            if begun >= count {
                return;
            }
            let waited = timeout(PATIENCE, requested).await;
            assert!(waited.is_ok(), "the {role} began {begun} turns, not {count}");
        }
    }
}

impl Shared {
    fn with<T>(&self, role: &str, act: impl FnOnce(&mut Role) -> T) -> T {
        act(self.roles.lock().unwrap().entry(role.into()).or_default())
    }
}

impl Role {
    /// Records a request, and gives the script of the turn that it belongs to.
    fn receive(&mut self, name: &str, seen: Seen) -> Turn {
        let thread = seen.request["prompt_cache_key"].clone();
        if let Some(begun) = self.begun.iter_mut().find(|begun| begun.thread == thread) {
            begun.seen = seen;
            return begun.turn.clone();
        }
        let queued = self.queue.iter().position(|turn| seen.prompt.contains(&turn.when));
        let turn = match (queued, &self.standing) {
            (Some(index), _) => self.queue.remove(index),
            (None, Some(script)) => script(&seen.prompt),
            (None, None) => Turn::new().fail(400, error(&format!("no turn scripted for {name}"))),
        };
        self.begun.push(Begun { thread, turn: turn.clone(), seen });
        turn
    }
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let schema = &request["text"]["format"]["schema"];
    if let Err(fault) = check_root(schema) {
        let body = error(&format!("Invalid schema: {fault}"));
        return (StatusCode::BAD_REQUEST, Json(body)).into_response();
    }
    let name = schema["title"].as_str().unwrap_or("a schema with no title").to_owned();
    let seen = read(&headers, request);
    let commands_run = seen.tool_outputs.len();
    let turn = shared.with(&name, |role| role.receive(&name, seen));
    shared.requested.notify_waiters();
    play(turn, commands_run).await
}

/// Plays up to the next command. Codex sends the whole history each time, so the number of
/// outputs in it says where the script stands, also when a request is repeated.
async fn play(turn: Turn, commands_run: usize) -> Response {
    let mut replies = turn.steps.split_inclusive(|step| matches!(step, Step::Run { .. }));
    let mut items = Vec::new();
    for step in replies.nth(commands_run).unwrap_or_default() {
        match step {
            Step::Say(text) => items.push(json!({
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            })),
            Step::Run { command, wait_ms } => items.push(json!({
                "type": "function_call",
                "call_id": format!("call_{commands_run}"),
                "name": "exec_command",
                "arguments": json!({"cmd": command, "yield_time_ms": wait_ms}).to_string(),
            })),
            Step::Delay(time) => tokio::time::sleep(*time).await,
            Step::Hold(gate) => {
                gate.reached.cancel();
                gate.opened.cancelled().await;
            }
            Step::Fail(status, body) => return (*status, Json(body)).into_response(),
        }
    }
    let usage = json!({
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 40},
        "output_tokens": 20,
        "total_tokens": 120,
    });
    let events =
        items.iter().map(|item| json!({"type": "response.output_item.done", "item": item}));
    let end = json!({"type": "response.completed", "response": {"id": "response", "usage": usage}});
    let frame = |event: Value| format!("event: {}\ndata: {event}\n\n", text(&event["type"]));
    let stream: String = events.chain([end]).map(frame).collect();
    ([(header::CONTENT_TYPE, "text/event-stream")], stream).into_response()
}

fn read(headers: &HeaderMap, request: Value) -> Seen {
    let input = list(&request["input"]);
    let message = input.iter().rfind(|item| item["role"] == "user");
    let parts = message.map(|message| list(&message["content"])).unwrap_or_default();
    let outputs = input.iter().filter(|item| item["type"] == "function_call_output");
    Seen {
        prompt: parts.last().map(|part| text(&part["text"])).unwrap_or_default(),
        images: parts.iter().filter_map(|part| part.get("image_url")).map(text).collect(),
        tool_outputs: outputs.map(|item| text(&item["output"])).collect(),
        authorization: headers.get(header::AUTHORIZATION).map(|key| key.to_str().unwrap().into()),
        request,
    }
}

fn check_root(schema: &Value) -> Result<(), String> {
    if schema["type"] != "object" || schema.get("anyOf").is_some() {
        return Err("the root must be an object".into());
    }
    check_strict(schema)
}

/// The rules of strict mode, as OpenAI's guide to structured outputs gives them.
fn check_strict(schema: &Value) -> Result<(), String> {
    let banned = "allOf oneOf not if then else dependentRequired dependentSchemas uniqueItems";
    if let Some(keyword) = banned.split(' ').find(|keyword| schema.get(keyword).is_some()) {
        return Err(format!("`{keyword}` is not permitted"));
    }
    let formats = "date-time time date duration email hostname ipv4 ipv6 uuid";
    if schema.get("format").is_some_and(|format| !formats.split(' ').any(|ok| format == ok)) {
        return Err(format!("{} is not a valid format", schema["format"]));
    }
    if ["type", "anyOf", "$ref"].iter().all(|keyword| schema.get(keyword).is_none()) {
        return Err(format!("{schema} has no type"));
    }
    let is = |kind: &str| schema["type"] == kind || list(&schema["type"]).contains(&kind.into());
    if is("object") && schema["additionalProperties"] != false {
        return Err("`additionalProperties` must be false".into());
    }
    if is("array") {
        check_strict(&schema["items"])?;
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if !list(&schema["required"]).contains(&json!(name)) {
            return Err(format!("`{name}` must be required"));
        }
        check_strict(property)?;
    }
    let definitions = schema["$defs"].as_object().into_iter().flat_map(|defs| defs.values());
    list(&schema["anyOf"]).iter().chain(definitions).try_for_each(check_strict)
}

fn error(message: &str) -> Value {
    json!({"error": {"type": "invalid_request_error", "message": message}})
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
