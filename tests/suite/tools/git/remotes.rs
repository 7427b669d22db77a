//! Fetching and pushing, over a path, a scripted `ssh` and HTTPS on loopback.

use std::sync::Arc;

use futures_util::future::join_all;
use pactroom::tools::git::{Branch, Remote};
use pactroom::tools::paths::PathResolver;
use pactroom::tools::process::{Leash, ProcessError};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

use super::*;

impl Room {
    async fn fetch(&self, remote: &Remote, branch: &str) -> Result<Option<CommitId>, GitError> {
        self.project.fetch(remote, &branch.parse().unwrap(), &Leash::default()).await
    }

    async fn push(&self, remote: &Remote, commit: &CommitId) -> Result<(), GitError> {
        self.project.push(remote, commit, &"pact/T1".parse().unwrap(), &Leash::default()).await
    }

    async fn sees_empty(&self, remote: &Remote) -> Result<bool, GitError> {
        self.project.is_empty(remote, "pact/", &Leash::default()).await
    }
}

fn remote(address: &str) -> Remote {
    address.parse().unwrap()
}

#[test]
fn addresses_and_branch_names_are_checked() {
    let absolute =
        "https://h.test/a/b.git git@h.test:a/b ssh://git@h.test:22/a /srv/a file:///srv/a";
    for address in absolute.split(' ') {
        assert_eq!(remote(address).resolved(&PathResolver::new("/etc")).to_string(), address);
    }
    assert_eq!(remote("../a:b").resolved(&PathResolver::new("/etc")).to_string(), "/etc/../a:b");
    for (address, problem) in [
        ("https://me:hunter2@h.test/a", "GITHUB_TOKEN"),
        ("https://hunter2@h.test/a", "credentials"),
        ("ssh://me:hunter2@h.test/a", "credentials"),
        ("me:hunter2@h.test:a", "credentials"),
        ("--upload-pack=true", "dash"),
        ("ssh://-v/a", "no host"),
        ("ext::true", "transport helper"),
        ("http://h.test/a", "protocol"),
        ("", "empty"),
    ] {
        let message = address.parse::<Remote>().unwrap_err();
        assert!(message.contains(problem) && !message.contains("hunter2"), "{address}: {message}");
    }
    assert!("release/2.0".parse::<Branch>().is_ok());
    for name in ["", "-f", "a b", "a:b", "a..b", "*", "HEAD", "refs/heads/main", "a\0"] {
        assert!(name.parse::<Branch>().is_err(), "{name}");
    }
}

#[tokio::test]
async fn jobs_fetch_at_once_and_what_they_fetched_stays() {
    let (room, upstream) = (Room::new(), Upstream::empty());
    let origin = upstream.remote();
    assert!(room.sees_empty(&origin).await.unwrap());
    upstream.push("old/refs/heads/main", &[("decoy", "1")]);
    assert!(!room.sees_empty(&origin).await.unwrap());
    assert_eq!(room.fetch(&origin, "main").await.unwrap(), None);

    let first = upstream.push("main", &[("a", "1")]);
    for fetched in join_all((0..4).map(|_| room.fetch(&origin, "main"))).await {
        assert_eq!(fetched.unwrap().as_ref(), Some(&first));
    }
    git(&upstream.path(), &["update-ref", "-d", "refs/heads/main"]);
    let rewritten = upstream.push("main", &[("b", "1")]);
    assert_eq!(room.fetch(&origin, "main").await.unwrap(), Some(rewritten));
    room.git(&["gc", "--prune=now"]);
    assert_eq!(room.project.read(&first, "a").unwrap().unwrap(), b"1");
    room.fsck();
}

#[tokio::test]
async fn a_shallow_checkout_can_be_built_on_and_is_left_as_it_was() {
    let (room, upstream) = (Room::new(), Upstream::empty());
    upstream.push("main", &[("a", "1")]);
    upstream.push("main", &[("a", "2")]);
    let checkout = room.empty_folder();
    git(&checkout, &["clone", "--depth=1", &format!("file://{}", upstream.remote()), "."]);
    write_files(&checkout, &[("a", "not committed")]);
    let state = || (contents(&checkout), contents(&checkout.join(".git")));
    let before = state();

    let base = room
        .fetch(&remote(".").resolved(&PathResolver::new(&checkout)), "main")
        .await
        .unwrap()
        .unwrap();
    assert_eq!(state(), before);
    let [b, c] = ["b", "c"].map(|name| room.write(&base, &[(name, "1")]));
    let merged = room.build(&room.start(&[&b, &c, &base]), |_| {}).unwrap().commit;
    assert_eq!(room.show(&merged, "a"), "2");
    room.fsck();
}

#[tokio::test]
async fn a_push_can_be_repeated_and_never_forces() {
    let (room, upstream) = (Room::new(), Upstream::empty());
    let (origin, base) = (upstream.remote(), upstream.push("main", &[("a", "1")]));
    room.fetch(&origin, "main").await.unwrap();
    let accepted = room.write(&base, &[("b", "1")]);
    for _ in 0..2 {
        room.push(&origin, &accepted).await.unwrap();
        assert_eq!(upstream.tip("pact/T1").as_ref(), Some(&accepted));
    }

    let theirs = upstream.push("pact/T1", &[("c", "1")]);
    room.push(&origin, &accepted).await.unwrap();
    let later = room.write(&accepted, &[("b", "2")]);
    assert!(matches!(room.push(&origin, &later).await, Err(GitError::Diverged { .. })));
    assert!(room.push(&origin, &CommitId(format!("+{later}"))).await.is_err());
    assert_eq!((upstream.tip("pact/T1"), upstream.tip("main")), (Some(theirs), Some(base)));
    git(&upstream.path(), &["fsck", "--strict"]);
}

#[tokio::test]
async fn a_refusal_a_missing_repository_and_a_stop_are_told_apart() {
    let (room, upstream) = (Room::new(), Upstream::empty());
    let commit = room.first(&[("a", "1")]);
    upstream.refuse_pushes("Commits must be signed");
    let error = room.push(&upstream.remote(), &commit).await.unwrap_err();
    assert!(matches!(error, GitError::PushRefused { said, .. } if said.contains("must be signed")));
    upstream.accept_pushes();
    room.push(&upstream.remote(), &commit).await.unwrap();

    let missing = remote("missing").resolved(&PathResolver::new(room.dir.path()));
    assert!(matches!(room.fetch(&missing, "main").await, Err(GitError::Denied { .. })));
    assert!(matches!(room.push(&missing, &commit).await, Err(GitError::Denied { .. })));

    let leash = Leash::default();
    leash.stop.cancel();
    let stopped = room.project.is_empty(&upstream.remote(), "pact/", &leash).await;
    assert!(matches!(stopped, Err(GitError::Process(ProcessError::Stopped))));
}

#[tokio::test]
async fn ssh_runs_as_configured_with_few_variables() {
    let (room, upstream) = (Room::new(), Upstream::empty());
    let tip = upstream.push("main", &[("a", "1")]);
    let script = room.dir.path().join("ssh");
    room.git(&["config", "core.sshCommand", &format!("sh {}", script.display())]);
    room.git(&["config", "ssh.variant", "simple"]);
    let origin = remote(&format!("git@127.0.0.1:{}", upstream.remote()));
    let origin = origin.with_token("127.0.0.1", SECRET);

    fs::write(&script, "env > \"$0.env\"; unset GIT_DIR; eval \"git ${2#git-}\"").unwrap();
    assert_eq!(room.fetch(&origin, "main").await.unwrap(), Some(tip));
    let variables = fs::read_to_string(script.with_extension("env")).unwrap();
    assert!(variables.contains("SSH_ASKPASS_REQUIRE=force"));
    // Cargo sets many variables for a test.
    assert!(!variables.contains("CARGO_") && !variables.contains(SECRET));

    let failing = async |words: &str| {
        fs::write(&script, format!("echo '{words}' >&2; exit 255")).unwrap();
        room.fetch(&origin, "main").await.unwrap_err()
    };
    assert!(matches!(failing("Permission denied (publickey).").await, GitError::Denied { .. }));
    let down = failing("ssh: connect to host 127.0.0.1 port 22: Connection refused").await;
    assert!(matches!(down, GitError::Unreachable { .. }));
}

/// Serves an empty repository to `x-access-token:SECRET`, and returns its host.
async fn https_host(room: &Room) -> String {
    const SIGNED_IN: &str = "Authorization: Basic eC1hY2Nlc3MtdG9rZW46bWFkZS11cC1zZWNyZXQtdmFsdWU=";
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    #[allow(deprecated, reason = "ring lacks post-quantum algorithms, which loopback can spare")]
    let provider = Arc::new(crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key.into());
    let tls = TlsAcceptor::from(Arc::new(config.unwrap()));
    room.git(&["config", "http.sslVerify", "false"]);
    room.git(&["config", "http.proxy", ""]);

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let mut stream = BufReader::new(tls.accept(stream).await.unwrap());
            let mut request = String::new();
            while stream.read_line(&mut request).await.unwrap() > 2 {}
            let status = match request.split(' ').nth(1).unwrap() {
                path if path.starts_with("/down") => "503 Service Unavailable",
                _ if !request.contains(SIGNED_IN) => "401 Unauthorized\r\nWWW-Authenticate: Basic",
                path if path.starts_with("/app/info/refs") => "200 OK",
                _ => "404 Not Found",
            };
            let reply =
                format!("HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
            stream.write_all(reply.as_bytes()).await.unwrap();
            stream.shutdown().await.ok();
        }
    });
    host
}

#[tokio::test]
async fn the_token_goes_to_its_own_host_only_and_is_never_stored() {
    let room = Room::new();
    let host = https_host(&room).await;
    let at = |path: &str| remote(&format!("https://{host}/{path}"));
    let store = room.dir.path().join("credentials");
    room.git(&["config", "credential.helper", ""]);
    room.git(&[
        "config",
        "--add",
        "credential.helper",
        &format!("store --file={}", store.display()),
    ]);

    let signed_in = at("app").with_token(&host, SECRET);
    assert!(room.sees_empty(&signed_in).await.unwrap());
    assert!(!store.exists() && !format!("{signed_in} {signed_in:?}").contains(SECRET));
    for denied in [
        at("app").with_token("github.test", SECRET),
        at("app").with_token(&host, "an-expired-token"),
        at("other").with_token(&host, SECRET),
    ] {
        let error = room.sees_empty(&denied).await.unwrap_err();
        assert!(matches!(error, GitError::Denied { .. }), "{error}");
    }
    assert!(matches!(room.sees_empty(&at("down")).await, Err(GitError::Unreachable { .. })));

    // Without a token, the host's own helper is asked.
    fs::write(&store, format!("https://x-access-token:{SECRET}@{host}\n")).unwrap();
    assert!(room.sees_empty(&at("app")).await.unwrap());
}
