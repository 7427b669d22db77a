//! What a signature covers, what evidence is about, and what the records keep.

use std::collections::BTreeSet;
use std::fs;

use pactroom::app::config::Config;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use crate::support::answers::*;
use crate::support::chat::*;
use crate::support::github::upstream::{Upstream, git, write_files};

const PROJECT: &str = "state/projects/workshop.git";
const CANDIDATES: &str = "SELECT \"commit\" FROM candidates";

#[tokio::test]
async fn the_hash_covers_each_thing_that_signers_agree_to() {
    let hash = async |room: &str, brief: &Value, attachment: &str| {
        let mut chat = Chat::with(room, usual).await;
        chat.agents.queue("planner", brief.clone());
        chat.say_with(LEAD, "/pact start Greet", &[("tone.txt", attachment.as_bytes())]).await;
        chat.work().await;
        chat.read();
        chat.row("T1").await["hash"].as_str().unwrap().to_owned()
    };
    let (brief, upstream) = (plan(&[requirement("R1", "Greet.")]), Upstream::empty());
    let first = hash(ROOM, &brief, "Warm").await;
    assert_eq!(hash(ROOM, &brief, "Warm").await, first);

    let mut hashes = BTreeSet::from([first]);
    assert!(hashes.insert(hash(ROOM, &brief, "Cold").await));
    for room in [
        ROOM.replace("workshop", "bakery"),
        ROOM.replace("operations", "legal"),
        format!("{ROOM}repo = {:?}\nbranch = 'main'", upstream.path()),
    ] {
        assert!(hashes.insert(hash(&room, &brief, "Warm").await), "{room}");
    }
    for (place, other) in [
        ("/objective", json!("Another.")),
        ("/out_of_scope", json!(["Waving"])),
        ("/requirements/0/rule", json!("Wave.")),
        ("/requirements/0/examples/0", json!("Ada gets a wave")),
        ("/requirements/0/owners/0", json!("operations")),
    ] {
        let mut brief = brief.clone();
        *brief.pointer_mut(place).unwrap() = other;
        assert!(hashes.insert(hash(ROOM, &brief, "Warm").await), "{place}");
    }
}

#[test]
fn one_account_cannot_hold_two_seats() {
    let parse =
        |room: &str| Config::parse("/config.toml".as_ref(), &format!("state_dir = 's'\n{room}"));
    assert!(parse(ROOM).is_ok());
    assert!(parse(&ROOM.replace("2004", "2002")).err().unwrap().to_string().contains("2002"));
}

#[tokio::test]
async fn a_repair_inherits_no_passing_tests_and_a_restart_grants_no_more_repairs() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.agents.queue("builder", greeting(GREET));
    chat.agents.queue("reviewer", request_changes("A blank name is greeted too."));
    chat.agents.queue("builder", greeting(GREET_WRONGLY));
    chat.agents.queue("builder", Move::Linger(greeting(GREET)));
    chat.work_until_lingering().await;
    chat.restart().await;
    chat.agents.queue("builder", greeting(&format!("{GREET_WRONGLY}# Again.\n")));
    chat.work().await;

    let (row, commits) = (chat.row("T1").await, chat.sql(CANDIDATES).await);
    assert_eq!((&row["phase"], &row["repairs"]), (&json!("blocked"), &json!(2)));
    assert_eq!(chat.sql("SELECT \"commit\" FROM reviews").await, commits[..1]);
    assert_eq!(commits.len(), 3);
    for commit in commits {
        chat.pact(LEAD, &format!("accept T1 v1 {} {commit}", row["hash"].as_str().unwrap())).await;
    }
    assert_eq!(chat.sql("SELECT kind FROM facts WHERE kind = 'acceptance'").await, [""; 0]);
    assert!(!chat.read().contains("Delivery of"));
}

#[tokio::test]
async fn tests_run_on_the_commit_and_not_on_the_builders_workspace() {
    let mut chat = Chat::new().await.at_open_gate().await;
    let mut ignores_its_code = greeting(GREET);
    ignores_its_code.files.push((".gitignore".into(), "greeting.py\n".into()));
    chat.agents.queue("builder", ignores_its_code);
    chat.agents.queue("builder", stopped("blocked", "Why?", &[]));

    assert_eq!(chat.builds().await, 2);

    assert!(chat.agents.prompts("builder")[1].contains("No module named 'greeting'"));
    assert!(!chat.read().contains("Delivery of"));
}

#[tokio::test]
async fn a_commit_is_recorded_only_once_a_ref_keeps_it() {
    let mut chat = Chat::new().await.at_open_gate().await;
    chat.agents.queue("builder", Move::Linger(greeting(GREET)));
    chat.work_until_lingering().await;
    // No ref can be made below a file.
    let kept = chat.path(PROJECT).join("refs/pactroom/kept");
    fs::remove_dir_all(&kept).ok();
    write_files(&chat.path(PROJECT), &[("refs/pactroom/kept", "")]);
    chat.agents.release.notify_one();
    chat.work().await;
    assert_eq!(chat.sql(CANDIDATES).await, [""; 0]);

    fs::remove_file(kept).unwrap();
    chat.agents.queue("builder", greeting(GREET_WRONGLY));
    chat.pact(LEAD, "retry T1").await;
    chat.work().await;

    git(&chat.path(PROJECT), &["gc", "--prune=now"]);
    let commits = chat.sql(CANDIDATES).await;
    assert_eq!(commits.len(), 2);
    for commit in commits {
        assert_eq!(git(&chat.path(PROJECT), &["cat-file", "-t", &commit]), "commit");
    }
    assert!(chat.read().contains("Delivery of v1"));
}

#[tokio::test]
async fn the_channel_is_told_the_ledgers_hash_and_sql_refuses_a_second_writers_copies() {
    let mut chat = Chat::new().await.at_acceptance().await;

    let at_acceptance = "SELECT hash FROM ledger WHERE entry ->> 'kind' = 'acceptance'";
    let head = chat.sql(at_acceptance).await.remove(0);
    assert!(chat.message_with("Receipt for").text.contains(&format!("ended at `{head}`")));

    let file = chat.config().state.database();
    let mut other = SqliteConnection::connect(file.to_str().unwrap()).await.unwrap();
    for table in ["inbox", "matters", "ledger"] {
        let copy = AssertSqlSafe(format!("INSERT INTO {table} SELECT * FROM {table} LIMIT 1"));
        let refusal = sqlx::query(copy).execute(&mut other).await.unwrap_err();
        assert!(refusal.as_database_error().unwrap().is_unique_violation(), "{refusal}");
    }
}

#[tokio::test]
async fn twenty_finished_tasks_leave_their_commits_no_workspace_and_the_users_checkout() {
    let (upstream, dir) = (Upstream::empty(), tempfile::tempdir().unwrap());
    upstream.push("main", &[("README.md", "A shop\n")]);
    git(dir.path(), &["clone", upstream.path().to_str().unwrap(), "."]);
    write_files(dir.path(), &[("README.md", "Not committed\n")]);
    let checkout = || {
        let paths = walkdir::WalkDir::new(&dir).sort_by_file_name().into_iter().flatten();
        Vec::from_iter(paths.map(|one| (fs::read(one.path()).ok(), one.into_path())))
    };
    let (before, room) = (checkout(), format!("{ROOM}repo = {:?}\nbranch = 'main'", dir.path()));
    let mut chat = Chat::with(&room, usual).await;

    for task in 1..=20 {
        chat.agents.queue("builder", greeting(&format!("{GREET}# Task {task}")));
        chat = chat.at_open_gate().await;
        chat.work().await;
        chat.tap(LEAD, "Accept").await;
        chat.wait("1h").await;
    }

    chat.read();
    assert_eq!(chat.path("state/jobs").read_dir().unwrap().count(), 0);
    git(&chat.path(PROJECT), &["gc", "--prune=now"]);
    git(&chat.path(PROJECT), &["fsck", "--strict"]);
    for task in 1..=20 {
        let row = chat.row(&format!("T{task}")).await;
        let file = format!("{}:greeting.py", row["commit"].as_str().unwrap());
        assert_eq!(row["phase"], "accepted");
        assert!(git(&chat.path(PROJECT), &["show", &file]).ends_with(&format!("# Task {task}")));
    }
    assert!(checkout() == before);
}
