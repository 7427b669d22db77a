//! Format 1, as the first release wrote it.

use std::path::PathBuf;

use pactroom::kernel::grammar::Parser;
use pactroom::rooms::{close, court, delivery};
use serde_json::json;

use super::*;
use crate::support::answers::{GREET, greeting};
use crate::support::chat::{CLIENT, LEAD, OPERATIONS};

const PUBLIC_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOdoUMuTbHK30K3oPBkU4bKJJ6tlfd6GRlGqxujJy917";

pub fn get_sample_path() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v1.zip")
}

/// The rooms on the sample's state, with its unsent messages posted.
pub async fn open_sample() -> Chat {
    let mut chat = extract_state(&get_sample_path());
    chat.restart().await;
    chat.read();
    chat
}

#[track_caller]
fn assert_cli_prints(chat: &Chat, arguments: &[&str], expected: &str) {
    let (code, output) = chat.cli(arguments);
    assert!(code == 0 && output.contains(expected), "{arguments:?} exited {code}: {output}");
}

async fn assert_phases(chat: &mut Chat, channel: ChannelId, expected: &[(&str, &str)]) {
    chat.channel = channel;
    for (id, phase) in expected {
        assert_eq!(chat.phase(id).await, *phase, "{id}");
    }
}

#[tokio::test]
async fn every_record_decodes_without_loss() {
    decoding::assert_sample_is_complete_and_decodes(&get_sample_path()).await;
}

#[test]
fn receipts_verify() {
    let chat = extract_sample(&get_sample_path());
    for (kind, finding) in [
        ("delivery", "source/ is exactly commit 4cbec9f8e82b2f0a038d037e557e916f630098a2"),
        ("court", "Board v2 was signed by Clara (2002) for creator"),
        ("close", "Lena (2001) approved EX-003 v3"),
    ] {
        assert_cli_prints(
            &chat,
            &["verify", &format!("receipts/{kind}"), "--key", PUBLIC_KEY],
            finding,
        );
    }
}

#[test]
fn host_verbs_read_a_database_that_no_newer_serve_has_opened() {
    let chat = extract_state(&get_sample_path());
    assert_cli_prints(&chat, &["verify"], "Every seal holds. Matters: 45. Ledger entries: 386.");
    assert_cli_prints(&chat, &["status"], "NOV-008");
    assert_cli_prints(&chat, &["log", "T2"], "Lena accepted commit");
    assert_cli_prints(&chat, &["backup", "again.tar"], "again.tar");
    for id in ["T1", "H1001", "EX-003"] {
        assert_eq!(chat.cli(&["export", id, "--out", id]).0, 0);
        assert_cli_prints(
            &chat,
            &["verify", id, "--key", PUBLIC_KEY],
            &format!("Receipt for {id}"),
        );
    }
}

#[tokio::test]
async fn opening_changes_no_matter_job_or_settings_digest_and_sends_pending_messages() {
    const STORED: &str = "SELECT room || id || version || row FROM matters \
        UNION ALL SELECT id || job FROM jobs UNION ALL SELECT name || settings FROM rooms";
    let mut chat = extract_state(&get_sample_path());
    let before = chat.sql(STORED).await;
    chat.restart().await;
    assert_eq!(chat.sql(STORED).await, before);
    assert!(chat.read().contains("History of T1"));
    assert_eq!(chat.sql("SELECT letter FROM outbox").await, [""; 0]);
    assert_cli_prints(&chat, &["verify"], "Every seal holds");
}

#[test]
fn every_posted_button_parses() {
    let chat = extract_sample(&get_sample_path());
    let mut count = 0;
    for (channel, part) in &chat.recorder.record().messages {
        for button in &part.buttons {
            let line = format!("{} {}", button.line, if button.asks { "Some text" } else { "" });
            let parsed = match channel.0 {
                1011 => Parser::<court::command::Command>::default().parse(&line).map(drop),
                1021 | 1022 => Parser::<close::command::Command>::default().parse(&line).map(drop),
                _ => Parser::<delivery::command::Command>::default().parse(&line).map(drop),
            };
            assert_eq!(parsed, Ok(()), "{line}");
            count += 1;
        }
    }
    assert!(count > 50, "only {count} buttons");
}

#[tokio::test]
async fn pending_jobs_run_and_posted_buttons_act() {
    let mut chat = open_sample().await;
    let find_button = |chat: &Chat, start: &str| {
        let record = chat.recorder.record();
        let mut buttons = record.messages.iter().flat_map(|(_, part)| &part.buttons);
        buttons.find(|button| button.line.starts_with(start)).expect(start).clone()
    };
    for (channel, person, start) in [
        (WORKSHOP, LEAD, "accept T1004"),
        (WORKSHOP, OPERATIONS, "decide T1003"),
        (WORKSHOP, LEAD, "take Q1002"),
        (PROMO, CLIENT, "sign H1002"),
        (PROMO, OPERATIONS, "sign H1002"),
        (PROMO, LEAD, "allow H1003"),
        (FINANCE, LEAD, "close EX-010"),
        (FINANCE, OPERATIONS, "apply P1003"),
    ] {
        chat.channel = channel;
        chat.press(person, &find_button(&chat, start), "").await;
    }
    chat.channel = WORKSHOP;
    chat.wait("5m").await;

    let offered =
        ["T1006", "T1008", "T1009", "T1010", "T1011"].map(|id| (id, "awaiting_acceptance"));
    let drafted = ["T1003", "T1014", "T1015"].map(|id| (id, "awaiting_confirmation"));
    assert_phases(
        &mut chat,
        WORKSHOP,
        &[&offered[..], &drafted, &[("T1004", "accepted")]].concat(),
    )
    .await;
    let frozen =
        ["H1003", "H1006", "H1007", "H1010", "H1011"].map(|id| (id, "awaiting_signatures"));
    assert_phases(&mut chat, PROMO, &[&frozen[..], &[("H1002", "signed")]].concat()).await;
    let investigated = ["EX-014", "EX-015", "NOV-003"].map(|id| (id, "awaiting_evidence"));
    assert_phases(&mut chat, FINANCE, &[&investigated[..], &[("EX-010", "closed")]].concat()).await;
    for receipt in ["Receipt for T1004 v1", "Receipt for T1005 v1", "Receipt for H1001"] {
        assert!(!chat.message_with(receipt).files.is_empty());
    }
    chat.read();
    assert_cli_prints(&chat, &["verify"], "Every seal holds");
}

#[tokio::test]
async fn the_same_rows_reopen_no_case() {
    let mut chat = open_sample().await;
    chat.channel = FINANCE;
    let versions =
        "SELECT id || version FROM matters WHERE id IN ('EX-003', 'EX-008', 'EX-011', 'EX-021')";
    let before = chat.sql(versions).await;
    let package = generator::build_package();
    chat.say_with(OPERATIONS, "/close check 2026-10", &[("again.csv", package.as_bytes())]).await;
    chat.work().await;
    chat.tap(OPERATIONS, "Apply").await;
    chat.work().await;
    assert_phases(&mut chat, FINANCE, &[("EX-015", "awaiting_evidence")]).await;
    assert_eq!(chat.sql(versions).await, before);
    chat.read();
}

#[tokio::test]
async fn backup_restores_and_continues() {
    let mut chat = extract_sample(&get_sample_path());
    assert_eq!(chat.cli(&["restore", "backup.tar"]).0, 0);
    chat.restart().await;
    assert!(chat.read().contains("restored from a backup"));
    assert_eq!(chat.row("T1004").await["signed"], json!([]));
    assert_phases(&mut chat, PROMO, &[("H1001", "signed"), ("H1002", "awaiting_terms")]).await;
    assert_phases(&mut chat, FINANCE, &[("EX-003", "closed"), ("EX-010", "awaiting_decision")])
        .await;

    chat.channel = WORKSHOP;
    chat.work().await;
    chat.agents.queue("builder", greeting(&format!("{GREET}# After the restore.\n")));
    chat = chat.at_open_gate().await;
    chat.work().await;
    chat.tap(LEAD, "Accept").await;
    chat.pact(LEAD, "agreements").await;
    let transcript = chat.read();
    assert!(transcript.contains("accepted **T"), "{transcript}");
    assert!(transcript.contains("T1 R2") && transcript.contains("T2 R1"), "{transcript}");
    assert_cli_prints(&chat, &["verify"], "Every seal holds");
}
