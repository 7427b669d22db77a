//! What `setup` can connect to. Every server here listens on loopback.

use std::net::SocketAddr;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self, UnixListener};
use std::sync::{Arc, Mutex};

use pactroom::tools::testing::TestError;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::task::AbortOnDropHandle;

use super::{Bench, Files};

const RESPONSE_BODY: &str = "response-from-the-host";
/// A documentation address (RFC 5737). It appears only in requests to a fake upstream proxy.
const REMOTE_HOST: &str = "198.51.100.7";

/// Prints one line for each `METHOD TARGET` argument. `GET` uses the proxy variables as an
/// installer does, `TCP` ignores them, and `PROXY` and `CONNECT` always use `http_proxy`.
const CLIENT: &str = r#"
import http.client, os, socket, sys, urllib.parse, urllib.request

def connect_to_proxy():
    return http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["http_proxy"]).netloc)

def send_request(method, target):
    if method == "GET":
        return urllib.request.urlopen(f"http://{target}/path?query").read().decode()
    if method == "UNIX":
        return socket.socket(socket.AF_UNIX).connect("\0" + target) or "connected"
    connection = http.client.HTTPConnection(target) if method == "TCP" else connect_to_proxy()
    if method == "CONNECT":
        connection.send(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode())
        tunnel = http.client.HTTPResponse(connection.sock)
        tunnel.begin()
        if tunnel.status != 200:
            return f"status {tunnel.status}"
    connection.request("GET", f"http://{target}/path" if method == "PROXY" else "/path")
    response = connection.getresponse()
    return response.read().decode() if response.status == 200 else f"status {response.status}"

for argument in open("requests").read().splitlines():
    try:
        print(send_request(*argument.split()))
    except (OSError, KeyError) as error:
        print("status 403" if "403" in str(error) else type(error).__name__)
"#;

/// An HTTP server that also accepts a proxy client: after a CONNECT or SOCKS5 handshake, it
/// responds to the tunneled request itself.
struct FakeServer {
    address: SocketAddr,
    request_heads: Arc<Mutex<Vec<String>>>,
    _task: AbortOnDropHandle<()>,
}

impl FakeServer {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, request_heads) = (listener.local_addr().unwrap(), Arc::default());
        let recorded = Arc::clone(&request_heads);
        let task = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve_connection(BufReader::new(stream), Arc::clone(&recorded)));
            }
        });
        Self { address, request_heads, _task: AbortOnDropHandle::new(task) }
    }

    fn get_request_lines(&self) -> Vec<String> {
        let heads = self.request_heads.lock().unwrap();
        heads.iter().map(|head| head.split(" HTTP/").next().unwrap().to_owned()).collect()
    }
}

async fn serve_connection(
    mut stream: BufReader<TcpStream>,
    request_heads: Arc<Mutex<Vec<String>>>,
) -> std::io::Result<()> {
    if stream.fill_buf().await?.first() == Some(&5) {
        stream.read_exact(&mut [0; 3]).await?;
        stream.write_all(&[5, 0]).await?;
        let mut request = [0; 10];
        stream.read_exact(&mut request).await?;
        request_heads.lock().unwrap().push(format!("SOCKS5 {:?}", &request[4..]));
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    }
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        let length = RESPONSE_BODY.len();
        let response = match head.starts_with("CONNECT") {
            true => "HTTP/1.1 200 OK\r\n\r\n".into(),
            false => format!("HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\n{RESPONSE_BODY}"),
        };
        request_heads.lock().unwrap().push(head);
        stream.write_all(response.as_bytes()).await?;
    }
}

async fn get_setup_failure(settings: &str, files: Files<'_>) -> String {
    match Bench::confined(settings).prepare(files).await {
        Err(TestError::Setup { output, .. }) => output,
        other => panic!("expected TestError::Setup, got {other:?}"),
    }
}

/// Runs `CLIENT` as a project's install script, and asserts the result of each request.
async fn assert_responses(settings: &str, cases: &[(String, &str)]) -> String {
    let requests: Vec<_> = cases.iter().map(|(request, _)| request.as_str()).collect();
    let files = [("client.py", CLIENT), ("requests", &requests.join("\n"))];
    let settings = format!("setup = 'python3 client.py; false'\n{settings}");
    let output = get_setup_failure(&settings, &files).await;
    let actual: Vec<_> = requests.iter().map(ToString::to_string).zip(output.lines()).collect();
    assert_eq!(actual, cases, "{output}");
    output
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn setup_cannot_reach_a_host_service_by_any_spelling_of_its_address() {
    let server = FakeServer::start().await;
    let port = server.address.port();
    let socket_name = format!("pactroom-test-{port}");
    let abstract_address = net::SocketAddr::from_abstract_name(&socket_name).unwrap();
    let _unix_listener = UnixListener::bind_addr(&abstract_address).unwrap();
    let mut cases = vec![
        (format!("TCP 127.0.0.1:{port}"), "ConnectionRefusedError"),
        (format!("GET localhost:{port}"), "URLError"),
        (format!("UNIX {socket_name}"), "ConnectionRefusedError"),
    ];
    let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0.0.0.0 [::1] [::ffff:127.0.0.1] localhost \
                 LOCALHOST. app.localhost";
    for host in hosts.split(' ') {
        let methods = ["PROXY", "CONNECT"];
        cases.extend(methods.map(|method| (format!("{method} {host}:{port}"), "status 403")));
    }

    // A URL in a variable that is no registry or proxy setting grants no access.
    let output =
        assert_responses(&format!("env.API_URL = 'http://127.0.0.1:{port}'"), &cases).await;

    assert_eq!(server.get_request_lines(), [""; 0]);
    assert!(
        output.contains(&format!("denied access to app.localhost:{port}"))
            && output.contains("`tests.env`")
    );
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn setup_reaches_only_the_port_of_a_configured_registry() {
    let (registry, other) = (FakeServer::start().await, FakeServer::start().await);
    let (port, other_port) = (registry.address.port(), other.address.port());
    let settings = format!(
        "env.PIP_EXTRA_INDEX_URL = 'http://localhost:{port}/a http://0.0.0.0:{port}/b'\n\
         env.no_proxy = '*'"
    );
    let cases = [
        (format!("GET localhost:{port}"), RESPONSE_BODY),
        (format!("TCP 127.0.0.1:{port}"), RESPONSE_BODY),
        (format!("GET 0.0.0.0:{port}"), RESPONSE_BODY),
        (format!("CONNECT 0.0.0.0:{port}"), RESPONSE_BODY),
        (format!("TCP 127.0.0.1:{other_port}"), "ConnectionRefusedError"),
        (format!("GET 0.0.0.0:{other_port}"), "status 403"),
    ];
    assert_responses(&settings, &cases).await;
    let expected = ["GET /path?query", "GET /path", "GET /path?query", "GET /path"];
    assert_eq!(registry.get_request_lines(), expected);
    assert_eq!(other.get_request_lines(), [""; 0]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn url_in_the_operators_setup_command_is_reachable() {
    let registry = FakeServer::start().await;
    let command =
        format!(".venv/bin/pip install --retries 0 -i http://{}/simple absent", registry.address);
    get_setup_failure(&format!("setup = ['python3 -m venv .venv', '{command}']"), &[]).await;
    assert_eq!(registry.get_request_lines()[0], "GET /simple/absent/");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn url_in_a_project_file_is_not_reachable() {
    let server = FakeServer::start().await;
    let url = format!("http://{}/a.tar.gz", server.address);
    let settings = "env = { npm_config_fetch_retries = '0', npm_config_update_notifier = 'false', \
                    PIP_RETRIES = '0', PIP_NO_INDEX = '1', PIP_DISABLE_PIP_VERSION_CHECK = '1' }";
    let package = format!(r#"{{"dependencies": {{"a": "{url}"}}}}"#);
    let npmrc = format!("registry=http://{}", server.address);
    let npm_files = [("package.json", package.as_str()), (".npmrc", &npmrc)];
    let pyproject = format!("[project]\ndependencies = ['a @ {url}']");
    for files in [&npm_files[..], &[("pyproject.toml", &pyproject)]] {
        let output = get_setup_failure(settings, files).await;
        assert_eq!(server.get_request_lines(), [""; 0]);
        assert!(output.to_lowercase().contains("refused"), "{output}");
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn requests_are_filtered_before_the_operators_http_proxy() {
    let (upstream, service) = (FakeServer::start().await, FakeServer::start().await);
    let settings = format!(
        "env.HTTP_PROXY = 'ada:pass%40word@{0}'\nenv.https_proxy = 'http://ada:pass%40word@{0}'",
        upstream.address
    );
    let cases = [
        (format!("PROXY {}", service.address), "status 403"),
        (format!("CONNECT {}", service.address), "status 403"),
        (format!("TCP {}", upstream.address), "ConnectionRefusedError"),
        (format!("CONNECT {}", upstream.address), "status 403"),
        (format!("GET {REMOTE_HOST}"), RESPONSE_BODY),
        (format!("CONNECT {REMOTE_HOST}:443"), RESPONSE_BODY),
    ];
    assert_responses(&settings, &cases).await;
    let expected = [
        format!("GET http://{REMOTE_HOST}/path?query"),
        format!("CONNECT {REMOTE_HOST}:443"),
        "GET /path".into(),
    ];
    assert_eq!(upstream.get_request_lines(), expected);
    let heads = upstream.request_heads.lock().unwrap();
    assert!(heads[..2].iter().all(|head| head.contains("Basic YWRhOnBhc3NAd29yZA==")), "{heads:?}");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn requests_go_through_the_operators_socks_proxy() {
    let upstream = FakeServer::start().await;
    let settings = ["HTTP_PROXY", "HTTPS_PROXY"]
        .map(|name| format!("env.{name} = 'socks5h://{}'", upstream.address));
    assert_responses(&settings.join("\n"), &[(format!("GET {REMOTE_HOST}"), RESPONSE_BODY)]).await;
    assert_eq!(
        upstream.get_request_lines(),
        ["SOCKS5 [198, 51, 100, 7, 0, 80]", "GET /path?query"]
    );
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn connections_beyond_the_limit_wait_and_are_served() {
    let client = r#"
import http.client, os, urllib.parse
address = urllib.parse.urlsplit(os.environ["PIP_INDEX_URL"]).netloc
connections = [http.client.HTTPConnection(address) for _ in range(300)]
for connection in connections:
    connection.request("GET", "/")
for connection in connections:
    assert connection.getresponse().status == 200
    connection.close()
"#;
    let registry = FakeServer::start().await;
    let settings =
        format!("setup = 'python3 client.py'\nenv.PIP_INDEX_URL = 'http://{}'", registry.address);
    Bench::confined(&settings).prepare(&[("client.py", client)]).await.unwrap();
    assert_eq!(registry.get_request_lines().len(), 300);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn only_an_unreachable_registry_counts_as_an_outage() {
    let server = FakeServer::start().await;
    // Bound but not listening, so that it refuses connections and no other test takes the port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (up, down) = (server.address, closed.local_addr().unwrap());
    for (registry, request, expected) in [
        (up, format!("PROXY {up}"), false),
        (up, format!("PROXY {down}"), false),
        (down, format!("PROXY {down}"), true),
        (down, format!("TCP {down}"), true),
    ] {
        let settings =
            format!("setup = 'python3 client.py; false'\nenv.PIP_INDEX_URL = 'http://{registry}'");
        let files = [("client.py", CLIENT), ("requests", &request)];
        let result = Bench::confined(&settings).prepare(&files).await;
        let Err(TestError::Setup { is_outage, output, .. }) = result else { panic!("{result:?}") };
        assert_eq!(is_outage, expected, "{request}: {output}");
    }
}
