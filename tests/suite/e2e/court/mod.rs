//! The court room against the built binary, with the real Codex as every agent.

use std::fs;

use pactroom::demo::signal::{self, *};
use serde_json::json;

use crate::support::discord::{File, Message};
use crate::support::model::Turn;
use crate::support::office::Office;

/// The office's client holds the seat `creator`. `more` are further seats.
async fn office(more: impl Fn(&Office) -> String) -> Office {
    let office = Office::new().await;
    let (Office { team, lead, client, .. }, more) = (&office, more(&office));
    office.replace_room(&format!(
        "[rooms.promo]\nkind = 'court'\nteam = {team}\n\
         owners = {{ lead = [{lead}], creator = [{client}]{more} }}\n"
    ));
    office.play(signal::agents);
    office
}

fn court(office: &Office, person: u64, line: &str, files: &[(&str, &[u8])]) {
    let files: Vec<_> = files.iter().map(|(name, bytes)| File::new(name, bytes)).collect();
    office.discord.say_with_files(office.team, person, &format!("/court {line}"), &files);
}

/// The next card that offers `verb`, and its exact command.
async fn offered(office: &Office, verb: &str) -> (Message, String) {
    let card = office.next(&format!("Or send: `/court {verb} ")).await;
    let line = card.content.rsplit_once("`/court ").unwrap().1.trim_end_matches('`').to_owned();
    (card, line)
}

async fn adopt(office: &Office, person: u64, lines: &str, files: &[(&str, &[u8])]) {
    court(office, person, &format!("terms H1\n{lines}"), files);
    court(office, person, &offered(office, "adopt").await.1, &[]);
    office.next("adopted v1 of their terms").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn typed_commands_take_signal_to_a_receipt_that_verifies() {
    let office = office(|_| String::new()).await;
    let (lead, creator, _bot) = (office.lead, office.client, office.serve().await);
    court(&office, lead, &format!("open {REQUEST}"), &[]);
    adopt(&office, lead, LEAD_TERMS, PORTRAIT).await;
    adopt(&office, creator, CREATOR_TERMS, DRAWINGS).await;

    let (question, allow) = offered(&office, "allow").await;
    assert_eq!(question.pinged, [lead]);
    court(&office, creator, &allow, &[]);
    office.next("Nobody can settle another owner's terms").await;
    let proposals = office.model.turns("proposer");
    assert_eq!((proposals.len(), proposals[0].images.len()), (1, 4));
    court(&office, lead, &allow, &[]);

    assert_eq!(office.next("Panel 2").await.files[0].bytes, DRAWINGS[1].1);
    let (bundle, sign) = offered(&office, "sign").await;
    court(&office, lead, &sign, &[]);
    court(&office, lead, "export H1", &[]);
    office.next("Nothing is exported").await;
    court(&office, creator, &sign, &[]);
    court(&office, lead, "export H1", &[]);
    fs::create_dir(office.path("saved")).unwrap();
    for file in office.next("Receipt for H1").await.files.iter().chain(&bundle.files) {
        fs::write(office.path("saved").join(&file.name), &file.bytes).unwrap();
    }
    assert!(office.run(&["verify", "saved"]).await.status.success());
    let thread = office.discord.threads(office.team).remove(0);
    office.discord.wait_for(thread.id, "`forbid asset portrait` · in panel 2").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn slash_commands_forms_and_buttons_take_signal_to_its_export() {
    let office = office(|_| String::new()).await;
    let Office { discord, team, lead, client: creator, .. } = &office;
    let _bot = office.serve().await;
    let with_file = async |person, lines: &str, (name, bytes): (&str, &[u8])| {
        let (options, file) = ([("hearing", "H1"), ("lines", lines)], File::new(name, bytes));
        discord.slash_with_files(*team, person, "court terms", &options, &[("file", file)]);
        offered(&office, "adopt").await.0
    };
    discord.slash(*team, *lead, "court open", &[("text", REQUEST)]).answer().await;
    let terms = with_file(*lead, &LEAD_TERMS.replace('\n', " "), PORTRAIT[0]).await;
    discord.click(&terms, *lead, "Adopt v1");
    with_file(*creator, "none", DRAWINGS[0]).await;
    with_file(*creator, "none", DRAWINGS[1]).await;
    let terms = with_file(*creator, "none", DRAWINGS[2]).await;
    let form = discord.click(&terms, *creator, "Rewrite my terms").answer().await.modal.unwrap();
    discord.submit(&form, CREATOR_WORDS);
    discord.click(&offered(&office, "adopt").await.0, *creator, "Adopt v4");

    let (question, _) = offered(&office, "allow").await;
    assert!(discord.click(&question, *creator, "Allow").reply("Nobody can").await.is_ephemeral());
    discord.click(&question, *lead, "Allow");
    let (bundle, _) = offered(&office, "sign").await;
    discord.click(&bundle, *lead, "Sign v2").answer().await;
    discord.click(&bundle, *creator, "Sign v2");
    discord.click(&office.next("signed v2.\nEvery owner has signed").await, *lead, "Export");
    assert_eq!(office.next("Receipt for H1").await.files.len(), 7);
    assert_eq!(office.model.turns("drafter").len(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn three_owners_get_past_a_provider_failure_and_all_must_sign() {
    let office = office(|office| format!(", music = [{}]", office.operations)).await;
    let Office { lead, client, operations, .. } = office;
    office.model.script("proposer", Turn::new().fail(400, json!({"error": {"message": "No."}})));
    let _bot = office.serve().await;
    court(&office, lead, &format!("open {REQUEST}"), &[]);
    adopt(&office, lead, LEAD_TERMS, PORTRAIT).await;
    adopt(&office, client, CREATOR_TERMS, DRAWINGS).await;
    adopt(&office, operations, "forbid text \"free\"", &[]).await;
    let (_, retry) = offered(&office, "retry").await;
    assert!(office.model.turns("advocate").is_empty());
    court(&office, operations, &retry, &[]);

    court(&office, lead, &offered(&office, "allow").await.1, &[]);
    let (_, sign) = offered(&office, "sign").await;
    for (person, phase) in
        [(lead, "awaiting_signatures"), (client, "awaiting_signatures"), (operations, "signed")]
    {
        court(&office, person, &sign, &[]);
        office.next(&format!("<@{person}> signed v2")).await;
        assert_eq!(office.status("H1").await["phase"], phase);
    }
    assert_eq!(office.model.turns("advocate").len(), 4);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn init_adds_a_court_that_doctor_finds_healthy() {
    let office = Office::new().await;
    office.model.always("doctor", |_| Turn::new().answer(json!({"ready": true})));
    let init = ["init", "--kind", "court", "--room", "promo", "--seat", "lead=Lena"];
    let alone = office.run(&init).await;
    assert!(String::from_utf8_lossy(&alone.stderr).contains("two or more seats"), "{alone:?}");
    let made = office.run(&[&init[..], &["--seat", "creator=Clara"]].concat()).await;
    assert!(made.status.success(), "{made:?}");
    assert_eq!(office.discord.channels_named(office.guild, "promo").len(), 1);
    let doctor = office.run(&["doctor"]).await;
    assert!(doctor.status.success(), "{doctor:?}");
    assert!(String::from_utf8_lossy(&doctor.stdout).contains("#promo"), "{doctor:?}");
}

#[test]
fn the_demo_needs_no_account_and_leaves_a_rehearsal_that_verifies() {
    let dir = tempfile::tempdir().unwrap();
    let run = |args: &str| {
        let mut command = std::process::Command::new(crate::support::office::BINARY);
        let output = command.env_clear().current_dir(&dir).args(args.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let story = run("demo court --keep kept");
    let beats = ["scripted", "A question for lead", "Nobody can", "Nothing is exported", "Receipt"];
    beats.iter().fold(&*story, |rest, beat| rest.split_once(beat).expect(beat).1);
    run("--config kept/config.toml export H1 --out out");
    assert!(run("verify out").contains("REHEARSAL"));
    let stored = fs::read_dir(dir.path().join("kept/state/files")).unwrap();
    let texts = stored.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok());
    let pages: Vec<_> = texts.filter(|text| text.starts_with("<!doctype html>")).collect();
    assert!(pages.len() == 2 && pages.iter().all(|page| page.contains("A rehearsal")));
    assert!(pages.contains(&fs::read_to_string(dir.path().join("out/storyboard.html")).unwrap()));
}
