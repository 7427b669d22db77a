//! What the operator is told before the first job.

use std::fs;
use std::path::PathBuf;

use pactroom::tools::agents::Agents;
use pactroom::tools::codex::{Codex, CodexError, TESTED_VERSION};

use super::{Rig, assert_has, signed};
use crate::support::model::Turn;

const CHATGPT: &str =
    r#"{"tokens":{"id_token":"made-up-id","access_token":"made-up-access","refresh_token":"r"}}"#;

async fn check(rig: &Rig, canaries: &[PathBuf]) -> Result<Codex, CodexError> {
    let codex = rig.codex()?;
    codex.preflight(canaries, &rig.path("state/jobs"), &rig.toolchains, &rig.leash).await?;
    Ok(codex)
}

async fn complaint(rig: &Rig, canaries: &[PathBuf]) -> CodexError {
    check(rig, canaries).await.err().expect("the preflight passed")
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_sound_install_passes_without_a_model_call_and_its_version_is_recorded() {
    let rig = Rig::real().await;
    rig.put("state/codex/config.toml", "the user's own, and not [ even TOML");

    let codex = check(&rig, &[rig.put("state/canary", "x")]).await.unwrap();

    assert!(rig.model.turns("builder").is_empty());
    assert_eq!(fs::read_dir(rig.path("state/jobs")).unwrap().count(), 1);
    rig.model.script("builder", Turn::new());
    let answer = codex.turn(&rig.turn(), &signed(), &rig.leash).await.unwrap();
    assert_eq!(answer.usage.runner, format!("codex {TESTED_VERSION}"));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_canary_that_an_agent_can_read_or_that_is_missing_fails_the_proof() {
    let mut rig = Rig::real().await;
    rig.toolchains.read.push(rig.path("tools"));
    let canaries = [rig.put("tools/token", "x")];
    assert_has(complaint(&rig, &canaries).await, "tools/token, so none will run");

    rig.hidden.extend(canaries.clone());
    check(&rig, &canaries).await.unwrap();
    assert_has(complaint(&rig, &[rig.path("absent")]).await, "absent: No such file");
}

#[tokio::test]
async fn a_missing_codex_says_how_to_install_it() {
    let mut rig = Rig::scripted("echo 'node: not found' >&2; exit 127").await;
    assert_has(complaint(&rig, &[]).await, "(node: not found). Install it");
    rig.set("codex", "./absent");
    assert_has(complaint(&rig, &[]).await, "npm install -g @openai/codex@");
}

#[tokio::test]
async fn a_signed_out_codex_and_a_broken_sandbox_each_say_what_to_do() {
    let mut rig = Rig::scripted(
        r#"[ "$1" = --version ] && exec echo codex-cli 1.0
           echo 'bwrap: loopback: Failed RTM_NEWADDR' >&2; exit 1"#,
    )
    .await;
    rig.api_key = None;
    rig.settings.remove("base_url");
    let signed_out = complaint(&rig, &[]).await;
    assert_has(&signed_out, "Set CODEX_API_KEY, or run `CODEX_HOME=");

    rig.put("state/codex/auth.json", CHATGPT);
    let broken = complaint(&rig, &[]).await;
    assert_has(&broken, "Failed RTM_NEWADDR");
    assert_has(&broken, "sudo apparmor_parser");
}

#[tokio::test]
async fn a_chatgpt_sign_in_is_kept_secret_and_takes_one_turn_at_a_time() {
    let mut rig = Rig::scripted("exit 1").await;
    let parallel = |rig: &Rig| rig.codex().unwrap().parallel();
    rig.settings.remove("base_url");
    rig.put("state/codex/auth.json", CHATGPT);
    assert_eq!(parallel(&rig), 4);
    assert_eq!(rig.leash.secrets.redact("made-up-access"), "[redacted]");

    rig.api_key = None;
    assert_eq!(parallel(&rig), 1);
    rig.put("state/codex/auth.json", r#"{"OPENAI_API_KEY":"sk-made-up"}"#);
    assert_eq!(parallel(&rig), 4);
    rig.set("parallel", 2);
    assert_eq!(parallel(&rig), 2);
}

#[tokio::test]
async fn an_access_token_is_a_sign_in_and_is_kept_secret() {
    for stored in [
        r#"{"personal_access_token":"made-up-secret"}"#,
        r#"{"agent_identity":"made-up-secret"}"#,
        r#"{"agent_identity":{"agent_private_key":"made-up-secret"}}"#,
    ] {
        let mut rig = Rig::scripted("echo codex-cli 1.0; exit 1").await;
        rig.api_key = None;
        rig.settings.remove("base_url");
        rig.put("state/codex/auth.json", stored);
        assert_eq!(rig.codex().unwrap().parallel(), 4);
        assert_eq!(rig.leash.secrets.redact("made-up-secret"), "[redacted]");
        assert!(matches!(complaint(&rig, &[]).await, CodexError::BrokenSandbox { .. }));
    }
}
