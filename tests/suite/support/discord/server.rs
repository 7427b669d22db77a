//! The HTTP server: reads a request, logs it, applies any scripted fault and answers.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{self, DefaultBodyLimit, FromRequest, Multipart, Path, Query, State};
use axum::http::{HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::{Listener, ListenerExt};
use axum::{Json, Router};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use super::faults::Fault;
use super::message::File;
use super::refusal::Refusal;
use super::rest::{self, Call};
use super::world::World;
use super::{Shared, buckets, gateway, limits};

/// One REST request, logged as it arrives.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// What follows `/api/v10`, without the query.
    pub path: String,
    pub query: HashMap<String, String>,
    /// The JSON, also of a multipart request.
    pub body: Value,
    /// `None` while the answer is held, and if the connection was dropped.
    pub status: Option<u16>,
}

/// The serving thread, which ends when this is dropped.
pub(super) struct Server {
    pub runtime: Handle,
    _stop: oneshot::Sender<()>,
}

impl Server {
    pub async fn start() -> (Self, Arc<Shared>) {
        let (stop, stopped) = oneshot::channel();
        let (started, running) = oneshot::channel();
        std::thread::spawn(move || {
            let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
            runtime.block_on(async {
                let (listener, address) = listen();
                let shared = Shared::new(World::new(address));
                tokio::spawn(axum::serve(listener, router(&shared)).into_future());
                let _ = started.send((Handle::current(), shared));
                let _ = stopped.await;
            });
        });
        let (runtime, shared) = running.await.expect("the stand-in starts");
        (Self { runtime, _stop: stop }, shared)
    }
}

/// Listens on a free loopback port, with Nagle's algorithm off.
pub(super) fn listen() -> (impl Listener<Io = tokio::net::TcpStream, Addr = SocketAddr>, SocketAddr)
{
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
    let address = listener.local_addr().expect("a bound address");
    listener.set_nonblocking(true).expect("a non-blocking socket");
    let listener = TcpListener::from_std(listener).expect("a runtime to listen in");
    // The option can fail only on a connection that is already gone.
    (listener.tap_io(|stream| drop(stream.set_nodelay(true))), address)
}

pub(super) fn router(shared: &Arc<Shared>) -> Router {
    Router::new()
        .route("/", get(gateway::connect))
        .route("/attachments/{channel}/{id}/{name}", get(download))
        .fallback(api)
        .layer(DefaultBodyLimit::max(limits::REQUEST_BYTES))
        .with_state(shared.clone())
}

async fn download(
    State(shared): State<Arc<Shared>>,
    Path((_, id, _)): Path<(u64, u64, String)>,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    let request = Request {
        method: "GET".into(),
        path: "/attachments".into(),
        query: query.clone(),
        body: Value::Null,
        status: None,
    };
    if let Some((rule, Fault::Hold)) = shared.change(|world| world.fault_for(&request)) {
        shared.released(rule).await;
    }
    let world = shared.lock();
    let signed = query.get("hm") == Some(&world.url_signature.to_string());
    match world.files.get(&id).filter(|_| signed) {
        Some(file) => {
            let content_type = file.content_type().unwrap_or("application/octet-stream");
            ([(header::CONTENT_TYPE, content_type)], file.bytes.clone()).into_response()
        }
        None => (StatusCode::NOT_FOUND, "This content is no longer available.").into_response(),
    }
}

async fn api(State(shared): State<Arc<Shared>>, request: extract::Request) -> Response {
    let (method, uri) = (request.method().to_string(), request.uri().clone());
    let authorization = header_text(&request, header::AUTHORIZATION).to_owned();
    let read = match uri.path().strip_prefix("/api/v10") {
        Some(path) => read_body(request).await.map(|(body, uploads)| (path, body, uploads)),
        None => Err(Refusal::NOT_FOUND.because("not under /api/v10")),
    };
    let (path, body, uploads) = match read {
        Ok(read) => read,
        Err(refusal) => return shared.change(|world| world.refuse(&method, uri.path(), refusal)),
    };
    let query = Query::try_from_uri(&uri).map(|Query(query)| query).unwrap_or_default();
    let request = Request { method, path: path.into(), query, body, status: None };
    let call = Call { request, authorization, uploads };
    // A task of its own, so that a request takes effect even if its sender dies meanwhile.
    tokio::spawn(handle(shared, call)).await.expect("the stand-in answers")
}

async fn handle(shared: Arc<Shared>, call: Call) -> Response {
    let (index, fault) = shared.change(|world| {
        world.requests.push(call.request.clone());
        (world.requests.len() - 1, world.fault_for(&call.request))
    });
    let serve = || shared.change(|world| world.serve(&call));
    let response = match fault {
        None => Some(serve()),
        Some((_, Fault::Status(status))) => {
            let status = StatusCode::from_u16(status).expect("an HTTP status");
            Some((status, status.to_string()).into_response())
        }
        Some((_, Fault::Error(status, code))) => {
            Some(Refusal::new(status, code, "Scripted error").into_response())
        }
        Some((_, Fault::TooManyEdits(wait))) => Some(buckets::too_many_edits(wait)),
        Some((_, Fault::RateLimit(wait))) => Some(buckets::too_many_requests(wait)),
        Some((rule, Fault::Hold)) => {
            shared.released(rule).await;
            Some(serve())
        }
        Some((rule, Fault::StoreThenHold)) => {
            let response = serve();
            shared.released(rule).await;
            Some(response)
        }
        Some((_, Fault::Drop)) => None,
        Some((_, Fault::StoreThenDrop)) => {
            serve();
            None
        }
    };
    let status = response.as_ref().map(|response| response.status().as_u16());
    shared.change(|world| world.requests[index].status = status);
    response.unwrap_or_else(hang_up)
}

/// A body that fails at once makes the server close the connection with nothing written.
fn hang_up() -> Response {
    let failure = Err::<Bytes, _>(std::io::Error::other("scripted drop"));
    Body::from_stream(futures_util::stream::iter([failure])).into_response()
}

impl World {
    fn serve(&mut self, call: &Call) -> Response {
        let Request { method, path, .. } = &call.request;
        let usage = self.buckets.take(&call.request);
        let mut response = match usage.as_ref().and_then(|usage| usage.wait) {
            Some(wait) => buckets::too_many_requests(wait),
            None => match rest::route(self, call) {
                Ok(Value::Null) => StatusCode::NO_CONTENT.into_response(),
                Ok(json) => Json(json).into_response(),
                Err(refusal) => self.refuse(method, path, refusal),
            },
        };
        response.headers_mut().extend(usage.map(|usage| usage.headers).unwrap_or_default());
        response
    }

    fn refuse(&mut self, method: &str, path: &str, refusal: Refusal) -> Response {
        if let Some(mistake) = &refusal.violation {
            self.violations.push(format!("{method} {path}: {mistake}"));
        }
        refusal.into_response()
    }
}

fn header_text(request: &extract::Request, name: HeaderName) -> &str {
    request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// The JSON and the files of a request. Each file's id is the `n` of its `files[n]`.
async fn read_body(request: extract::Request) -> Result<(Value, Vec<File>), Refusal> {
    let parse = |json: &[u8]| {
        serde_json::from_slice(json).map_err(|error| Refusal::INVALID_JSON.because(error))
    };
    let content_type = header_text(&request, header::CONTENT_TYPE).to_owned();
    if !content_type.starts_with("multipart/form-data") {
        let bytes = Bytes::from_request(request, &()).await.map_err(|e| unreadable(e.status()))?;
        return match (bytes.is_empty(), content_type.starts_with("application/json")) {
            (true, _) => Ok((Value::Null, Vec::new())),
            (false, true) => Ok((parse(&bytes)?, Vec::new())),
            (false, false) => Err(Refusal::INVALID_FORM.because("a body needs a content type")),
        };
    }
    let mut form = Multipart::from_request(request, &())
        .await
        .map_err(|error| Refusal::INVALID_FORM.because(error))?;
    let (mut body, mut uploads) = (Value::Null, Vec::new());
    while let Some(field) = form.next_field().await.map_err(|e| unreadable(e.status()))? {
        let key = field.name().unwrap_or_default().to_owned();
        let name = field.file_name().map(String::from);
        let bytes = field.bytes().await.map_err(|e| unreadable(e.status()))?;
        let id = key.strip_prefix("files[").and_then(|rest| rest.strip_suffix(']')?.parse().ok());
        match (id, name) {
            (Some(id), Some(name)) => uploads.push(File { id, name, bytes }),
            _ if key == "payload_json" => body = parse(&bytes)?,
            _ => return Err(Refusal::INVALID_FORM.because(format!("unknown form field {key:?}"))),
        }
    }
    Ok((body, uploads))
}

/// A body cut short is no violation: its sender may have been killed.
fn unreadable(status: StatusCode) -> Refusal {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => Refusal::TOO_LARGE.because("the request is over 25 MiB"),
        _ => Refusal::INVALID_FORM,
    }
}
