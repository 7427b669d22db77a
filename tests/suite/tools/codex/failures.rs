//! Which failures pause a matter, and which block it.

use jiff::Timestamp;
use pactroom::tools::agents::{AgentError, AgentTurn, Answer};
use serde_json::{Value, json};

use super::{Rig, assert_has};
use crate::support::model::Turn;

/// A turn that answers early, and then meets this error.
async fn meet(status: u16, error: Value) -> Result<Answer, AgentError> {
    let rig = Rig::real().await;
    let script = Turn::new().answer(json!({"verdict": "approve"})).run("true");
    rig.model.script("builder", script.fail(status, json!({"error": error})));
    rig.build().await
}

#[track_caller]
fn assert_pauses(outcome: Result<Answer, AgentError>, words: &str) -> Option<Timestamp> {
    let Err(AgentError::Unavailable { cause, until }) = outcome else { panic!("{outcome:?}") };
    assert_has(cause, words);
    until
}

#[track_caller]
fn assert_blocks(outcome: Result<Answer, AgentError>, words: &str) {
    let Err(AgentError::Failed(cause)) = outcome else { panic!("{outcome:?}") };
    assert_has(cause, words);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_usage_limit_pauses_until_it_resets() {
    let resets: Timestamp = "2099-03-22T14:49:30Z".parse().unwrap();
    let limit = json!({"type": "usage_limit_reached", "resets_at": resets.as_second()});
    let until = assert_pauses(meet(429, limit).await, "usage limit");
    assert_eq!(until, Some("2099-03-22T14:50:00Z".parse().unwrap()));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn trouble_at_the_provider_pauses() {
    let cases = [
        (429, json!({"type": "insufficient_quota"}), "quota"),
        (429, json!({"code": "project_spend_limit_exceeded"}), "spending limit"),
        (429, json!({"code": "api_key_spend_limit_exceeded"}), "spending limit"),
        (429, json!({"type": "rate_limit_exceeded"}), "limiting requests"),
        (401, json!({"message": "Incorrect API key"}), "set CODEX_API_KEY"),
        (500, json!({}), "not answering"),
        (502, json!({}), "not answering"),
        (503, json!({"code": "server_is_overloaded"}), "not answering"),
    ];
    let checks = cases.map(async |(status, error, words)| {
        assert_eq!(assert_pauses(meet(status, error).await, words), None);
    });
    futures_util::future::join_all(checks).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_refused_connection_pauses() {
    let mut rig = Rig::real().await;
    let not_listening = tokio::net::TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    rig.set("base_url", format!("http://{}/v1", not_listening.local_addr().unwrap()));
    assert_pauses(rig.build().await, "not answering");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_request_that_the_server_rejects_blocks() {
    let mut rig = Rig::real().await;
    assert_blocks(rig.build().await, "no turn scripted for builder");
    rig.schema["required"] = json!(["verdict"]);
    assert_blocks(rig.build().await, "`line` must be required");
}

fn failing_with(message: &str) -> String {
    format!("echo '{}'; exit 1", json!({"type": "turn.failed", "error": {"message": message}}))
}

#[tokio::test]
async fn an_expired_sign_in_pauses_with_the_command_that_mends_it() {
    let said = "Your access token could not be refreshed because your refresh token has expired.";
    let mut rig = Rig::scripted(&failing_with(said)).await;
    rig.api_key = None;
    rig.settings.remove("base_url");
    assert_pauses(rig.build().await, "/state/codex\" codex login --device-auth`");
}

#[tokio::test]
async fn chatgpt_backend_errors_pause_whether_reported_as_events_or_on_stderr() {
    for (message, expected) in [
        ("workspace routing discovery failed", "not answering"),
        ("workspace routing discovery timed out", "not answering"),
        ("workspace routing discovery unauthorized (401)", "codex login --device-auth"),
        ("Failed to load cloud config bundle (workspace-managed policies).", "not answering"),
        ("timed out waiting for cloud config bundle after 15s", "not answering"),
        ("Your access token could not be refreshed. Please log out.", "codex login --device-auth"),
        ("Your authentication session could not be refreshed automatically.", "codex login"),
    ] {
        let log_line = "2027-01-08T14:37:08Z ERROR codex_login::auth::manager: request failed";
        let stderr_outputs = [
            format!("Error: {message}"),
            format!("Error loading configuration: {message}"),
            format!("{log_line}\nError: {message}\n{log_line}\n{log_line}\n{log_line}"),
            format!("Error: failed to start\n\nCaused by:\n    0: loading\n    1: {message}"),
        ];
        let scripts = stderr_outputs.map(|stderr| format!("echo '{stderr}' >&2; exit 1"));
        for script in scripts.into_iter().chain([failing_with(message)]) {
            let mut rig = Rig::scripted(&script).await;
            rig.api_key = None;
            rig.settings.remove("base_url");
            assert_pauses(rig.build().await, expected);
        }
    }
}

#[tokio::test]
async fn unrecognized_startup_error_blocks_despite_earlier_log_lines() {
    let stderr = "Connection failed: retrying\nError: unknown configuration field";
    let rig = Rig::scripted(&format!("echo '{stderr}' >&2; exit 1")).await;
    assert_blocks(rig.build().await, "unknown configuration field");
}

#[tokio::test]
async fn too_much_to_read_blocks() {
    let rig = Rig::scripted(&failing_with("Codex ran out of room in the context window.")).await;
    assert_blocks(rig.build().await, "more to read");

    let rig = Rig::scripted("exit 0").await;
    let prompt = "x".repeat(2 << 20);
    assert_blocks(rig.take(AgentTurn { prompt: &prompt, ..rig.turn() }).await, "more to read");
}

#[tokio::test]
async fn a_message_is_no_answer_unless_the_turn_completed_and_codex_ended_well() {
    let message = r#"echo '{"type":"item.completed","item":{"type":"agent_message","text":"{}"}}'"#;
    let completed = r#"echo '{"type":"turn.completed","usage":{}}'"#;
    let outcome = async |script: String| Rig::scripted(&script).await.build().await;
    assert_eq!(outcome(format!("{message}; {completed}")).await.unwrap().text, "{}");
    assert_blocks(outcome(message.into()).await, "exit status: 0");
    assert_blocks(outcome(format!("{message}; {completed}; exit 3")).await, "exit status: 3");
}

#[tokio::test]
async fn endless_output_ends_the_turn() {
    for script in ["exec cat /dev/zero", "exec yes \"$(printf '%09999d' 0)\""] {
        assert_blocks(Rig::scripted(script).await.build().await, "far more output");
    }
}
