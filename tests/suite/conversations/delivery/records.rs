//! The sealed ledger, and backups.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::answers::{GREET, greeting};
use crate::support::chat::*;

#[tokio::test]
async fn a_tampered_ledger_stops_that_task_and_no_other() {
    let mut refusals = Vec::new();
    for tampering in [
        "UPDATE ledger SET entry = replace(entry, 'Clara', 'Clare') WHERE matter = 'T1'",
        "INSERT INTO ledger SELECT room, matter, seq + 1, entry, state_hash, hash, seal FROM ledger ORDER BY seq DESC LIMIT 1",
        "DELETE FROM ledger WHERE seq = (SELECT max(seq) FROM ledger)",
        "UPDATE matters SET state = replace(state, 'Visitors', 'Nobody')",
    ] {
        let mut chat = Chat::new().await.at_open_gate().await;
        assert_eq!(chat.cli(&["verify"]).0, 0);
        chat.sql(tampering).await;
        assert_eq!(chat.builds().await, 0);
        chat.pact(LEAD, "cancel T1").await;
        refusals.push(chat.read());
        let (code, said) = chat.cli(&["verify"]);
        assert!(code == 1 && said.contains("workshop T1: "), "{said}");
        assert_eq!(chat.cli(&["log", "T1"]).0, 1);

        chat.pact(LEAD, "start Another").await;
        chat.pact(LEAD, "ask Does this still work?").await;
        chat.wait("48h").await;
        chat.both_confirm().await;
        assert_eq!(chat.builds().await, 1);
        let rest = chat.read();
        assert!(rest.contains("T2 · Delivery") && rest.contains("Nothing is in dispute"), "{rest}");
    }
    assert_snapshot!(refusals.join("\n\n"));
}

#[tokio::test]
async fn a_task_that_was_just_read_is_found_tampered_by_the_next_question() {
    let mut chat = Chat::new().await.at_brief().await;
    chat.pact(LEAD, "status T1").await;
    assert!(chat.read().contains("Waiting for"));
    chat.sql("UPDATE ledger SET seal = '' WHERE seq = 1").await;
    chat.pact(LEAD, "status T1").await;
    assert!(chat.read().contains("T1 is stopped: ledger entry 1 fails its seal"));
}

#[tokio::test]
async fn a_forged_head_is_no_base_for_anything() {
    let mut chat = Chat::new().await.at_acceptance().await;
    chat.sql("UPDATE papers SET body = json_quote(hex(zeroblob(20))) WHERE key = 'head'").await;
    chat.pact(LEAD, "start Another").await;
    chat.work().await;
    assert!(chat.read().contains("record head fails its seal"));
    assert_eq!(chat.cli(&["verify"]).0, 1);
}

#[tokio::test]
async fn the_log_names_each_account_and_message_and_the_views_answer_queries() {
    let mut chat = Chat::new().await.at_acceptance().await;
    let log = chat.cli(&["log", "T1"]).1;
    // The base's tests end at a moment of their own, and take a number.
    let unnumbered = log.lines().map(|line| line[3..].trim_start());
    assert_snapshot!(
        chat.stable(
            &unnumbered.take_while(|line| line.contains('Z')).collect::<Vec<_>>().join("\n")
        )
    );
    let joined =
        "SELECT verdict FROM revisions JOIN confirmations USING (hash) JOIN candidates USING (hash)
                  JOIN reviews USING (\"commit\")";
    assert_eq!(chat.sql(joined).await, ["approve", "approve"]);
}

#[tokio::test]
async fn a_restore_voids_what_is_unfinished_keeps_the_rest_and_reuses_no_number() {
    let mut chat = Chat::new().await.at_acceptance().await;
    chat.pact(LEAD, "start Wave too").await;
    chat.work().await;
    chat.both_confirm().await;
    assert_eq!(chat.cli(&["backup", "backup.tar"]).0, 0);
    assert_eq!(fs::metadata(chat.path("backup.tar")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(chat.cli(&["backup", "backup.tar"]).1.contains("exists; name a new file"));
    chat.pact(CLIENT, "object T2 The backup knows nothing of this").await;
    chat.read();

    let whole = fs::read(chat.path("backup.tar")).unwrap();
    let mut other = Chat::new().await;
    fs::write(other.path("backup.tar"), &whole).unwrap();
    fs::write(other.path("cut.tar"), &whole[..whole.len() - 2048]).unwrap();
    other.shut_down().await;
    assert!(other.cli(&["restore", "backup.tar"]).1.contains("Restoring never overwrites"));
    fs::remove_dir_all(other.path("state")).unwrap();
    for unusable in ["cut.tar", "config.toml"] {
        assert!(other.cli(&["restore", unusable]).1.contains("nothing was restored"));
    }

    chat.restore().await;
    assert_eq!(chat.builds().await, 1);
    assert_eq!(chat.row("T2").await["signed"], json!([]));
    let told = chat.read();
    assert_snapshot!(
        told.split("<t:")
            .map(|rest| rest.trim_start_matches(char::is_numeric))
            .collect::<Vec<_>>()
            .join("<t:TIME")
    );

    chat.restart().await;
    chat.pact(LEAD, "start A third").await;
    chat.pact(LEAD, "change T1 Louder").await;
    let said = chat.read();
    assert!(
        said.contains("**T1003**") && said.contains("drafting v102") && !said.contains("restored"),
        "{said}"
    );
    assert_eq!(chat.cli(&["export", "T1", "--out", "out"]).0, 0);
    assert_eq!((chat.cli(&["verify", "out"]).0, chat.cli(&["verify"]).0), (0, 0));
}

#[tokio::test]
async fn deleted_or_rolled_back_records_fail_verify_and_stop_the_room() {
    const DELETE_T1: &str =
        "DELETE FROM ledger WHERE matter = 'T1'; DELETE FROM matters WHERE id = 'T1'";
    for tampering in [
        "DELETE FROM papers WHERE key = 'head'",
        "DELETE FROM papers WHERE key = 'agreements/T1'",
        "DELETE FROM papers",
        "REPLACE INTO papers SELECT * FROM old_papers",
        "DELETE FROM papers WHERE key = 'head'; DELETE FROM inventories",
        DELETE_T1,
    ] {
        let mut chat = Chat::new().await.at_acceptance().await;
        chat.sql("CREATE TABLE old_papers AS SELECT * FROM papers WHERE key = 'head'").await;
        chat.agents.queue("builder", greeting(&format!("{GREET}# Later.\n")));
        let mut chat = chat.at_open_gate().await;
        chat.work().await;
        chat.tap(LEAD, "Accept").await;
        chat.work().await;
        assert_eq!(chat.cli(&["verify"]).0, 0);
        chat.sql(tampering).await;

        for stage in ["running", "restarted", "restored"] {
            match stage {
                "restarted" => chat.restart().await,
                "restored" => chat.back_up_and_restore().await,
                _ => {}
            }
            let (code, output) = chat.cli(&["verify"]);
            assert!(code == 1 && output.contains("deleted"), "{tampering}, {stage}: {output}");
            chat.read();
            chat.pact(LEAD, "start Another").await;
            assert!(chat.read().contains("restore a backup"), "{tampering}, {stage}");
        }
        chat.shut_down().await;
        std::fs::remove_dir_all(chat.path("state")).unwrap();
        let (_, output) = chat.cli(&["restore", "backup.tar"]);
        assert!(output.contains("`workshop` stays stopped"), "{tampering}: {output}");
    }
}

#[tokio::test]
async fn buttons_from_an_earlier_restore_of_the_same_backup_are_refused() {
    let mut chat = Chat::new().await;
    chat.pact(CLIENT, "request From before the backup").await;
    let before_backup = chat.button("Start");
    chat.back_up_and_restore().await;
    chat.pact(CLIENT, "request A greeting").await;
    let stale = chat.button("Start");
    chat.restore().await;
    chat.pact(CLIENT, "request Delete every account").await;
    let current = chat.button("Start");
    // The two restores skipped to the same number.
    assert_eq!(stale.line, current.line);

    chat.read();
    chat.press(LEAD, &stale, "").await;
    assert_eq!(chat.sql("SELECT id FROM matters").await, [""; 0]);
    assert!(chat.read().contains("Nothing was recorded"));
    fs::remove_file(chat.path("backup.tar")).unwrap();
    chat.back_up_and_restore().await;
    for button in [current, before_backup] {
        chat.press(LEAD, &button, "").await;
        assert!(chat.read().contains("was started by"));
    }
}
