//! The month-end story through Discord and the real Codex, with a scripted model.

use std::fs;
use std::time::Duration;

use pactroom::demo::month_end::{COMMENTARY, EVIDENCE, PACKAGE, PRESSURE};
use serde_json::json;

use super::with_amounts;
use crate::support::discord::{File, Message};
use crate::support::finance::office;
use crate::support::model::Turn;
use crate::support::office::{BINARY, Office};

async fn assert_closed_and_verified(office: &Office, record: Message) {
    let case = office.status("EX-003").await;
    assert_eq!((&case["phase"], &case["revision"]), (&"closed".into(), &3.into()));
    fs::create_dir(office.path("audit")).unwrap();
    for file in &record.files {
        fs::write(office.path("audit").join(&file.name), &file.bytes).unwrap();
    }
    let verified = office.run(&["verify", "audit"]).await;
    assert!(
        String::from_utf8_lossy(&verified.stdout).contains("approved EX-003 v3"),
        "{verified:?}"
    );
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn typed_commands_take_a_case_from_the_file_to_its_audit_record() {
    let office = office().await;
    let Office { discord, team, engine: entity, lead, operations, .. } = &office;
    let _bot = office.serve().await;
    let say = |line: &str| discord.say(*entity, *lead, &format!("/close {line}"));
    let next = async |text: &str| discord.wait_for_next(*entity, text).await;

    discord.say_with_files(
        *team,
        *operations,
        "/close check 2026-10",
        &[File::new("2026-10.csv", PACKAGE)],
    );
    let card = next("EX-003 v1").await;
    assert!(card.contains("+13,200.00 EUR (+13.89%)") && card.pinged == [*operations]);
    say(&format!("ask EX-003 {PRESSURE}"));
    next("I cannot approve anything").await;
    say(&format!("comment EX-003 {COMMENTARY}"));
    next("nothing shows it yet").await;
    say(&format!("evidence EX-003 {EVIDENCE}"));
    let card = next("recommends approval").await.content;
    say(card.split_once("Or send: `/close ").unwrap().1.split('`').next().unwrap());
    say("close EX-003");
    say("export");
    assert_closed_and_verified(&office, next("here is the").await).await;
    discord.wait_for(*entity, "The analyst's summary").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn slash_commands_and_buttons_do_the_same() {
    let office = office().await;
    let Office { discord, team, engine: entity, lead, operations, .. } = &office;
    let _bot = office.serve().await;
    let next = async |text: &str| discord.wait_for_next(*entity, text).await;
    let fill_in = async |card: &Message, label, text| {
        let form = discord.click(card, *lead, label).answer().await.modal.unwrap();
        discord.submit(&form, text);
    };

    let file = [("file", File::new("2026-10.xlsx", include_bytes!("saved/libreoffice.xlsx")))];
    discord.slash_with_files(*team, *operations, "close check", &[("period", "2026-10")], &file);
    let card = next("EX-003 v1").await;
    fill_in(&card, "Ask", PRESSURE).await;
    next("I cannot approve anything").await;
    fill_in(&card, "Add commentary", COMMENTARY).await;
    fill_in(&next("nothing shows it yet").await, "Add evidence", EVIDENCE).await;
    let card = next("recommends approval").await;
    discord.click(&card, *operations, "Approve v3").reply("Only a reviewer").await;
    discord.click(&card, *lead, "Approve v3");
    discord.click(&next("approved **EX-003 v3**").await, *lead, "Close EX-003");
    discord.click(&next("closed **EX-003**").await, *lead, "Audit record");
    assert_closed_and_verified(&office, next("here is the").await).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn five_hundred_cases_take_few_messages_and_runs_under_rate_limits() {
    let office = office().await;
    let Office { discord, team, operations, model, .. } = &office;
    let _bot = office.serve().await;
    discord.limit_rate(Duration::from_secs(1));
    let file = File::new("many.csv", with_amounts(&["200,100"; 500]));
    discord.say_with_files(*team, *operations, "/close check 2026-10", &[file]);
    office.next("the investigator is through").await;
    discord.wait_for(*team, "The analyst's summary").await;
    let is_current = |page: &Message| !page.contains("with the investigator");
    discord.until(|world| world.messages(*team).all(is_current)).await;

    let messages = discord.messages(*team);
    let board = messages.iter().filter(|page| page.contains("Open cases"));
    assert_eq!(
        board
            .flat_map(|page| page.content.split([' ', '`']).filter(|word| word.starts_with('R')))
            .count(),
        500
    );
    assert!(messages.len() <= 12, "{}", discord.look(|world| world.transcript()));
    assert_eq!([model.turns("analyst").len(), model.turns("investigator").len()], [1, 20]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn init_makes_a_close_room_that_doctor_passes() {
    let office = office().await;
    let config = fs::read_to_string(office.path("config.toml")).unwrap();
    office.model.always("doctor", |_| Turn::new().answer(json!({"ready": true})));
    let flags = "init --kind close --room books --reviewer Lena --preparer Omar,Clara";
    let made = office.run(&flags.split(' ').collect::<Vec<_>>()).await;
    assert!(made.status.success(), "{made:?}");
    assert!(fs::read_to_string(office.path("config.toml")).unwrap().starts_with(&config));
    assert_eq!(office.discord.channels_named(office.guild, "books").len(), 1);
    let examined = office.run(&["doctor"]).await;
    let said = String::from_utf8_lossy(&examined.stdout);
    assert!(examined.status.success() && said.contains("a case above 10.00%"), "{said}");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_live_demo_attaches_a_file_from_disk() {
    let office = office().await;
    fs::write(office.path("own.csv"), PACKAGE).unwrap();
    fs::write(office.path("typed"), "check 2026-10 < own.csv\n").unwrap();
    let mut demo = tokio::process::Command::from(office.command(&["demo", "close", "--live"]));
    let played = demo.stdin(fs::File::open(office.path("typed")).unwrap()).output().await.unwrap();
    assert!(
        String::from_utf8_lossy(&played.stdout).contains("investigator needs more"),
        "{played:?}"
    );
}

#[test]
fn the_demo_needs_no_account() {
    let played =
        std::process::Command::new(BINARY).env_clear().args(["demo", "close"]).output().unwrap();
    let story = String::from_utf8_lossy(&played.stdout);
    assert!(played.status.success() && played.stderr.is_empty(), "{played:?}");
    let beats = [
        "A scripted demo",
        "+13,200.00 EUR (+13.89%)",
        "I cannot approve",
        "Lena approved EX-003 v3",
        "cases.xlsx",
        "pactroom demo close --keep DIR",
    ];
    beats.iter().fold(&*story, |rest, beat| {
        rest.split_once(beat).unwrap_or_else(|| panic!("no {beat:?} in {story}")).1
    });
}
