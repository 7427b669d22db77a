//! What goes into a turn, and what counts as its answer.

use std::fs;
use std::time::Duration;

use futures_util::future::join_all;
use pactroom::tools::agents::AgentTurn;
use serde_json::json;

use super::{API_KEY, Rig, assert_has};
use crate::support::model::{Gate, Turn};

const PIXEL_PNG: &str = "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de0000000c\
                         49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082";

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_builder_writes_files_and_only_its_last_message_counts() {
    let rig = Rig::real().await;
    rig.put("state/jobs/1/workspace/old.txt", "a longer text that must go");
    let every_byte: Vec<u8> = (0..=255).cycle().take(30_000).collect();
    let script = Turn::new()
        .answer(json!({"verdict": "approve"}))
        .write("old.txt", "it's 100% $new\n")
        .write("a dir/data.bin", &every_byte)
        .delay(Duration::from_millis(1))
        .answer(json!({"verdict": "request_changes"}));
    rig.model.script("builder", script);

    let answer = rig.build().await.unwrap();

    assert_eq!(answer.text, r#"{"verdict":"request_changes"}"#);
    assert_eq!(fs::read_to_string(rig.workspace.join("old.txt")).unwrap(), "it's 100% $new\n");
    assert_eq!(fs::read(rig.workspace.join("a dir/data.bin")).unwrap(), every_byte);
    assert_eq!(fs::read_dir(&rig.workspace).unwrap().count(), 2);
    let usage = answer.usage;
    assert_eq!((usage.input_tokens, usage.cached_tokens, usage.output_tokens), (400, 160, 80));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_model_gets_the_prompt_the_images_and_the_roles_settings() {
    let mut rig = Rig::real().await;
    rig.set("model", "for-other-roles");
    rig.set("effort", "high");
    rig.set("builder", toml::toml! { model = "gpt-5.5" });
    let images = [rig.path("state/front, back.png")];
    fs::write(&images[0], hex::decode(PIXEL_PNG).unwrap()).unwrap();
    let variables: String = (0..9000).map(|n| format!("$variable_number_{n} ")).collect();
    let prompt = format!("--help 日本語 {variables}");
    rig.model.script("builder", Turn::new().say("done"));

    let answer = rig.take(AgentTurn { prompt: &prompt, images: &images, ..rig.turn() }).await;

    assert_eq!(answer.unwrap().usage.model.as_deref(), Some("gpt-5.5"));
    let seen = &rig.model.turns("builder")[0];
    assert_eq!(seen.prompt, prompt);
    assert_eq!(seen.images.len(), 1);
    assert_has(&seen.images[0], "data:image/png");
    assert_eq!(seen.request["model"], "gpt-5.5");
    assert_eq!(seen.request["reasoning"]["effort"], "high");
    assert_eq!(seen.authorization, Some(format!("Bearer {API_KEY}")));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn default_model_is_offered_no_tool_that_waits_for_user_input() {
    let rig = Rig::real().await;
    rig.model.script("builder", Turn::new().say("done"));
    rig.build().await.unwrap();

    let request = rig.model.turns("builder")[0].request.to_string();
    assert_has(&request, r#""name":"exec""#);
    for tool_name_prefix in ["sleep", "request_user_input"] {
        let declaration = format!(r#""name":"{tool_name_prefix}"#);
        assert!(!request.contains(&declaration), "the request declares {tool_name_prefix}");
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn prose_and_silence_are_handed_on_as_they_are_with_secrets_masked() {
    let rig = Rig::real().await;
    rig.model.script("builder", Turn::new().say(&format!("I found {API_KEY}.")));
    rig.model.always("builder", |_| Turn::new());
    assert_eq!(rig.build().await.unwrap().text, "I found [redacted].");
    assert_eq!(rig.build().await.unwrap().text, "");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn first_turns_in_a_new_home_run_side_by_side() {
    let rig = Rig::real().await;
    let gate = Gate::default();
    let tasks = ["T1", "T2", "T3", "T4"];
    for task in tasks.iter().rev() {
        rig.model.script("builder", Turn::new().when(task).hold(&gate).run("true").say(task));
    }
    let turns = tasks.map(|prompt| rig.take(AgentTurn { prompt, writes: false, ..rig.turn() }));
    let release = async {
        rig.model.started("builder", tasks.len()).await;
        gate.open();
    };

    let (answers, ()) = tokio::join!(join_all(turns), release);

    let texts: Vec<_> = answers.into_iter().map(|answer| answer.unwrap().text).collect();
    assert_eq!(texts, tasks);
    assert!(!rig.path("state/codex/sessions").exists());
}

#[tokio::test]
async fn a_token_that_was_renewed_during_the_turn_is_masked() {
    let rig = Rig::scripted(
        r#"echo '{"tokens":{"id_token":"","access_token":"","refresh_token":"renewed-token"}}' \
             >"$CODEX_HOME/auth.json"
           echo 'Error: renewed-token is odd' >&2
           exit 1"#,
    )
    .await;
    assert_has(rig.build().await.unwrap_err(), "Error: [redacted] is odd");
}
