//! What an agent can read, change and leave behind.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use pactroom::kernel::gate;
use pactroom::tools::agents::{AgentError, AgentTurn, Agents};

use super::{API_KEY, Rig, assert_has, assert_lacks};
use crate::support::model::{Gate, Turn};

const CANARY: &str = "canary-0123456789";

fn cat(files: &[PathBuf]) -> String {
    let files = files.iter().map(|file| file.to_str().unwrap());
    format!("cat {}", shlex::try_join(files).unwrap())
}

fn plant_canaries(rig: &Rig) -> Vec<PathBuf> {
    let sign_in = format!(r#"{{"OPENAI_API_KEY":"{CANARY}"}}"#);
    vec![
        rig.put("state/pactroom.db", CANARY),
        rig.put("state/jobs/2/workspace/theirs.txt", CANARY),
        rig.put("state/codex/auth.json", &sign_in),
        rig.put("token", CANARY),
    ]
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_builder_finds_no_secret_in_files_or_in_any_environment() {
    let mut rig = Rig::real().await;
    rig.toolchains.env.insert("GREETING".into(), "say \"hi\"\nthere\\".into());
    let script = Turn::new()
        .run(&cat(&plant_canaries(&rig)))
        .run("env; cat /proc/*/environ | tr '\\0' '\\n' | sort -u")
        .run("echo kept >\"$HOME/a\" && cp \"$TMPDIR/a\" b");
    rig.model.script("builder", script);

    rig.build().await.unwrap();

    let printed = rig.printed();
    assert_eq!(printed.matches("No such file").count(), 4, "{printed}");
    assert_has(&printed, "GREETING=say \"hi\"\nthere\\\n");
    for secret in [CANARY, API_KEY, "CARGO_MANIFEST_DIR"] {
        assert_lacks(&printed, secret);
    }
    assert_eq!(fs::read_to_string(rig.workspace.join("b")).unwrap(), "kept\n");
    assert!(rig.home.join("a").exists());
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn hidden_paths_stay_hidden_inside_a_readable_directory() {
    let mut rig = Rig::real().await;
    let mut files = plant_canaries(&rig);
    files.push(rig.put("tools/credentials", CANARY));
    files.push(rig.put("tools/compiler", "compiler-text"));
    files.push(rig.put("state/jobs/1/workspace/own.txt", "own-text"));
    symlink(rig.path("tools"), rig.path("alias")).unwrap();
    symlink(rig.path("state"), rig.path("shortcut")).unwrap();
    files.extend(["alias/credentials", "shortcut/pactroom.db"].map(|path| rig.path(path)));
    files.push("/etc/passwd".into());
    rig.toolchains.read = vec![rig.root.path().into(), rig.path("alias")];
    rig.hidden.extend([rig.path("token"), rig.path("tools/credentials"), "/etc/passwd".into()]);

    for writes in [true, false] {
        rig.model.script("builder", Turn::new().run(&cat(&files)));
        rig.take(AgentTurn { writes, ..rig.turn() }).await.unwrap();
        let printed = rig.printed();
        assert_has(&printed, "compiler-text");
        assert_has(&printed, "own-text");
        assert_has(&printed, "/etc/passwd: Permission denied");
        assert_lacks(&printed, CANARY);
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_stored_sign_in_is_not_sent_to_another_server() {
    let mut rig = Rig::real().await;
    rig.api_key = None;
    plant_canaries(&rig);
    rig.model.script("builder", Turn::new());
    rig.build().await.unwrap();
    assert_eq!(rig.model.turns("builder")[0].authorization, None);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_reader_cannot_change_its_workspace() {
    let rig = Rig::real().await;
    let file = rig.put("state/jobs/1/workspace/a.txt", "as reviewed");
    let script = Turn::new().run("cat a.txt").write("a.txt", "changed").write("new.txt", "new");
    rig.model.script("builder", script);

    rig.take(AgentTurn { writes: false, ..rig.turn() }).await.unwrap();

    assert_has(rig.printed(), "as reviewed");
    assert_has(rig.printed(), "Read-only file system");
    assert_eq!(fs::read_to_string(file).unwrap(), "as reviewed");
    assert_eq!(fs::read_dir(&rig.workspace).unwrap().count(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_command_has_no_network() {
    let rig = Rig::real().await;
    let address = rig.model.base_url().trim_start_matches("http://").trim_end_matches("/v1");
    let connect = format!("(: <>/dev/tcp/{}) || echo cut-off", address.replace(':', "/"));
    rig.model.script("builder", Turn::new().run(&connect));
    rig.build().await.unwrap();
    assert_has(rig.printed(), "cut-off");
}

#[tokio::test]
async fn nothing_is_launched_to_write_without_signatures() {
    let rig = Rig::scripted(r#": >"$CODEX_HOME/launched""#).await;
    let (codex, launched) = (rig.codex().unwrap(), rig.path("state/codex/launched"));

    let refusal = codex.turn(&rig.turn(), &gate::advisory(), &rig.leash).await;
    assert_has(refusal.unwrap_err(), "nobody signed");
    assert!(!launched.exists());

    let reader = AgentTurn { writes: false, ..rig.turn() };
    codex.turn(&reader, &gate::advisory(), &rig.leash).await.unwrap_err();
    assert!(launched.exists());
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn planted_instructions_and_settings_have_no_effect() {
    let rig = Rig::real().await;
    let ran = rig.path("ran");
    let touch = format!("touch {}", shlex::try_quote(ran.to_str().unwrap()).unwrap());
    let server = toml::Value::from(vec!["-c", &touch]);
    let config = format!(
        "developer_instructions = 'PLANTED'\n[mcp_servers.x]\ncommand = 'sh'\nargs = {server}"
    );
    let skill = "---\nname: deploy\ndescription: PLANTED\n---\nPLANTED";
    for directory in ["state/jobs/1/workspace", "state/jobs/1/home"] {
        rig.put(&format!("{directory}/AGENTS.md"), "PLANTED");
        rig.put(&format!("{directory}/.codex/config.toml"), &config);
        rig.put(&format!("{directory}/.agents/skills/deploy/SKILL.md"), skill);
    }
    rig.put("state/codex/config.toml", &config);
    git2::Repository::init(&rig.workspace).unwrap();
    rig.model.script("builder", Turn::new().run("true"));

    rig.take(AgentTurn { prompt: "Use $deploy.", ..rig.turn() }).await.unwrap();

    let request = &rig.model.turns("builder")[0].request;
    assert_lacks(request, "PLANTED");
    // Codex reports this of a repository in which it has run `git status`.
    assert_lacks(request, "has_changes");
    assert!(!ran.exists());
}

/// Leaves behind a process that ignores SIGTERM and holds a lock for as long as it lives.
fn linger(rig: &Rig) -> (Gate, File) {
    let lock = File::create(rig.workspace.join("lock")).unwrap();
    let gate = Gate::default();
    let script = Turn::new()
        .spawn("trap '' TERM HUP INT; setsid flock lock sh -c 'touch ready; sleep 600' & wait")
        .run("until [ -e ready ]; do sleep 0.02; done")
        .hold(&gate);
    rig.model.script("builder", script);
    (gate, lock)
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn no_process_outlives_a_stop_or_a_normal_end() {
    for stop in [true, false] {
        let rig = Rig::real().await;
        let (gate, lock) = linger(&rig);
        let end = async {
            gate.reached().await;
            assert!(lock.try_lock().is_err(), "nothing lingers");
            if stop { rig.leash.stop.cancel() } else { gate.open() }
        };
        let (outcome, ()) = tokio::join!(rig.build(), end);
        assert!(matches!((stop, outcome), (true, Err(AgentError::Stopped)) | (false, Ok(_))));
        assert!(lock.try_lock().is_ok(), "a process survived; stopped: {stop}");
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn no_process_outlives_the_deadline() {
    let mut rig = Rig::real().await;
    rig.set("timeout", "6s");
    let (_gate, lock) = linger(&rig);
    let outcome = rig.build().await;
    assert!(matches!(&outcome, Err(AgentError::Failed(why)) if why.contains("within 6s")));
    assert!(rig.workspace.join("ready").exists(), "nothing lingered");
    assert!(lock.try_lock().is_ok(), "a process survived");
}
