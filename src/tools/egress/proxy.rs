//! The HTTP proxy protocol on one client connection. Each request is checked separately.

use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::{io, iter};

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::io::copy_bidirectional;
use tokio::net::TcpStream;
use tokio::sync::mpsc;

use super::connector::{Connector, Route, RouteError, connect_to_any};
use super::endpoint::Endpoint;
use super::upstream::{self, Stream};

const HOP_BY_HOP_HEADERS: [&str; 4] =
    ["connection", "proxy-authorization", "proxy-connection", "upgrade"];

type ProxyResponse = Response<Either<Incoming, Full<Bytes>>>;
type TunnelSender = mpsc::Sender<(OnUpgrade, Box<dyn Stream>)>;

pub(super) async fn serve_connection(
    client: TcpStream,
    connector: Arc<Connector>,
) -> io::Result<()> {
    let (tunnel_sender, mut tunnel_receiver) = mpsc::channel(1);
    let service = service_fn(move |request| {
        let (connector, tunnel_sender) = (Arc::clone(&connector), tunnel_sender.clone());
        async move {
            let response = handle_request(request, &connector, tunnel_sender).await;
            connector
                .has_failed
                .fetch_or(matches!(response, Err(RouteError::Io(_))), Ordering::Relaxed);
            Ok::<_, Infallible>(response.unwrap_or_else(to_error_response))
        }
    });
    let server = hyper::server::conn::http1::Builder::new();
    let connection = server.serve_connection(TokioIo::new(client), service).with_upgrades();
    connection.await.map_err(io::Error::other)?;
    if let Ok((on_upgrade, mut destination)) = tunnel_receiver.try_recv() {
        let client = on_upgrade.await.map_err(io::Error::other)?;
        copy_bidirectional(&mut TokioIo::new(client), &mut destination).await?;
    }
    Ok(())
}

async fn handle_request(
    mut request: Request<Incoming>,
    connector: &Connector,
    tunnel_sender: TunnelSender,
) -> Result<ProxyResponse, RouteError> {
    let is_tunnel = request.method() == Method::CONNECT;
    let (scheme, default_port) = if is_tunnel { ("https", 443) } else { ("http", 80) };
    let endpoint = Endpoint::from_uri(request.uri(), default_port)
        .filter(|_| is_tunnel || request.uri().scheme_str() == Some("http"))
        .ok_or_else(|| io::Error::other("expected CONNECT or an absolute http:// URL"))?;

    for name in HOP_BY_HOP_HEADERS {
        request.headers_mut().remove(name);
    }
    // Rebuilt from `endpoint`, so that the next hop cannot parse another host than was checked.
    let authority = match endpoint.port {
        80 => endpoint.host.to_string(),
        _ => endpoint.to_string(),
    };
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    let mut target = format!("{}{query}", request.uri().path());
    let destination = match connector.select_route(scheme, &endpoint).await? {
        Route::Direct(addresses) => Box::new(connect_to_any(addresses).await?),
        Route::Upstream(proxy) if !is_tunnel && upstream::is_http_proxy(&proxy) => {
            target = format!("http://{authority}{target}");
            if let Some(authorization) = proxy.basic_auth() {
                request.headers_mut().insert(PROXY_AUTHORIZATION, authorization.clone());
            }
            upstream::connect_to_proxy(proxy.uri().clone()).await?
        }
        Route::Upstream(proxy) => upstream::open_tunnel(&proxy, &endpoint).await?,
    };
    if is_tunnel {
        // The channel is empty, because a successful CONNECT is a connection's last request.
        tunnel_sender.try_send((hyper::upgrade::on(request), destination)).ok();
        return Ok(Response::new(Either::Right(Full::default())));
    }
    *request.uri_mut() = target.parse().map_err(io::Error::other)?;
    request.headers_mut().insert(HOST, authority.parse().map_err(io::Error::other)?);
    Ok(forward_request(request, destination).await.map_err(io::Error::other)?.map(Either::Left))
}

async fn forward_request(
    request: Request<Incoming>,
    destination: Box<dyn Stream>,
) -> hyper::Result<Response<Incoming>> {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(destination)).await?;
    // The task ends when the response has been read or dropped.
    tokio::spawn(connection);
    sender.send_request(request).await
}

fn to_error_response(error: RouteError) -> ProxyResponse {
    let causes = iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let causes: Vec<_> = causes.map(ToString::to_string).collect();
    let message = format!("PactRoom's proxy: {}\n", causes.join(": "));
    let mut response = Response::new(Either::Right(message.into()));
    *response.status_mut() = match error {
        RouteError::Denied(_) => StatusCode::FORBIDDEN,
        RouteError::Io(_) => StatusCode::BAD_GATEWAY,
    };
    response
}
