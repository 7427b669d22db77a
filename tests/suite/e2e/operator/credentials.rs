//! Where the operator's credentials are sent, and where they are redacted.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::{assert_has, office, said};
use crate::support::github::upstream::Upstream;
use crate::support::model::{Model, Turn};
use crate::support::office::{API_KEY, Office};

const ROLE_API_KEY: &str = "made-up-role-key-0123";

fn add_builder_server(office: &Office, server: &Model) {
    let base_url = server.base_url();
    let table = format!("[agents.builder]\nbase_url = '{base_url}'\napi_key_env = 'BUILDER_KEY'");
    office.edit_config("[rooms", &format!("{table}\n[rooms"));
}

fn write_chatgpt_sign_in(office: &mut Office, plan_type: &str) {
    let account = json!({
        "chatgpt_plan_type": plan_type, "chatgpt_account_id": "account", "chatgpt_user_id": "user",
    });
    let claims = json!({"exp": 4_000_000_000_u64, "https://api.openai.com/auth": account});
    let token = format!("e30.{}.signature", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
    let tokens = json!({
        "id_token": token, "access_token": token, "refresh_token": "made-up-refresh-token",
        "account_id": "account",
    });
    let auth = json!({"tokens": tokens, "last_refresh": jiff::Timestamp::now()});
    fs::create_dir_all(office.path("codex-home")).unwrap();
    fs::write(office.path("codex-home/auth.json"), auth.to_string()).unwrap();
    office.unset_env("CODEX_API_KEY");
}

/// Runs `doctor` with an `HTTPS_PROXY` on loopback that rejects every request. Returns the report
/// and the request lines that the proxy received.
async fn run_doctor_offline(office: &mut Office, exit_code: i32) -> (String, Vec<String>) {
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    office.set_env("HTTPS_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    let mut request_lines = Vec::new();
    let reject_requests = async {
        loop {
            let mut stream = BufReader::new(proxy.accept().await.unwrap().0);
            request_lines.extend((&mut stream).lines().next_line().await.unwrap_or_default());
            stream.write_all(b"HTTP/1.1 502 Bad Gateway\r\n\r\n").await.ok();
        }
    };
    let output = tokio::select! {
        output = office.run(&["doctor"]) => output,
        never = reject_requests => never,
    };
    (said(&output, exit_code), request_lines)
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn api_key_env_is_required_sent_only_to_its_server_hidden_and_redacted() {
    let (office, role_server) = (office().await, Model::start().await);
    add_builder_server(&office, &role_server);
    for (verb, exit_code) in [("doctor", 1), ("serve", 78)] {
        let output = said(&office.run(&[verb]).await, exit_code);
        assert_has(&output, &["BUILDER_KEY", "[agents.builder]", "is not set"]);
    }

    // The key file is inside a directory that `tests.read` makes readable.
    let (config_directory, key_file) = (office.path("etc"), office.path("etc/BUILDER_KEY"));
    office.edit_config("leads", &format!("tests.read = {config_directory:?}\nleads"));
    office.edit_config("'state'", "'../state'");
    fs::create_dir(&config_directory).unwrap();
    fs::rename(office.path("config.toml"), office.path("etc/config.toml")).unwrap();
    fs::write(&key_file, ROLE_API_KEY).unwrap();
    fs::set_permissions(&key_file, fs::Permissions::from_mode(0o644)).unwrap();
    let command = format!("cat {key_file:?}; env; cat /proc/*/environ");
    role_server.script("doctor", Turn::new().run(&command).say(&format!("Key: {ROLE_API_KEY}")));

    let report = said(&office.run(&["doctor", "--config", "etc/config.toml"]).await, 1);

    assert_has(&report, &["BUILDER_KEY; run `chmod 600`", "Key: [redacted]"]);
    let role_turn = &role_server.turns("doctor")[0];
    assert_eq!(role_turn.authorization, Some(format!("Bearer {ROLE_API_KEY}")));
    assert_has(&role_turn.tool_outputs[0], &["PATH="]);
    assert!(!role_turn.tool_outputs[0].contains(ROLE_API_KEY));
    assert_eq!(office.model.turns("doctor")[0].authorization, Some(format!("Bearer {API_KEY}")));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn base_url_turn_does_not_use_the_stored_chatgpt_sign_in() {
    let mut office = office().await;
    write_chatgpt_sign_in(&mut office, "enterprise");
    let (_, proxy_requests) = run_doctor_offline(&mut office, 0).await;
    assert_eq!(proxy_requests, [""; 0]);
    assert_eq!(office.model.turns("doctor")[0].authorization, None);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn unreachable_chatgpt_backend_is_reported_as_an_outage() {
    for (plan_type, expected) in [
        ("plus", "workspace routing discovery failed"),
        ("enterprise", "Failed to load cloud config bundle"),
    ] {
        let mut office = office().await;
        office.edit_config("base_url", "# base_url");
        write_chatgpt_sign_in(&mut office, plan_type);
        let (report, _) = run_doctor_offline(&mut office, 1).await;
        assert_has(&report, &["provider is not answering", expected]);
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn registry_credentials_are_redacted_in_a_posted_setup_failure() {
    let (mut office, upstream) = (office().await, Upstream::empty());
    let script = "env | grep -E 'PIP_.*INDEX|NPM_' | sort; echo decoded canary/password; false";
    upstream.push("main", &[("install.sh", script)]);
    office.set_env("PIP_INDEX_URL", "http://canary-token@127.0.0.1:9/simple");
    office.set_env(
        "PIP_EXTRA_INDEX_URL",
        "http://127.0.0.1:9/a http://ada:canary%2Fpassword@127.0.0.1:9/b",
    );
    office.configure(&format!(
        "repo = {:?}\nbranch = 'main'\ntests.setup = 'sh install.sh'\n\
         tests.env.NPM_TOKEN = 'canary-npm-token'\n\
         tests.env.NPM_CONFIG_REGISTRY = 'http://127.0.0.1:9/?token=canary-query'",
        upstream.path()
    ));
    let bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;

    let message = office.next("PIP_INDEX_URL").await.content;

    assert_has(&message, &["NPM_TOKEN", "redacted"]);
    assert!(!message.contains("canary") && !bot.log().contains("canary"), "{message}");
}
