//! A whole task against `discord-digital-twin`, an emulator that others wrote.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::*;
use crate::support::outside;

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_slash_command_and_three_clicks_take_a_task_to_acceptance() {
    let office = Office::new().await;
    let Office { discord, team, engine, lead, client, operations, .. } = &office;
    let mut people = Command::new("node")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/e2e/discord/emulator.mjs"))
        .arg(outside::installed("node_modules/discord-digital-twin/dist/index.js"))
        .arg(discord.token())
        .args([team, engine, lead, client, operations].map(u64::to_string))
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut said = BufReader::new(people.stdout.take().unwrap()).lines();
    let address = said.next_line().await.unwrap().expect("the emulator's address");
    office.edit_config(&discord.api_url(), &address);

    let _bot = office.launch();

    assert!(people.wait().await.unwrap().success());
    assert_eq!(office.status("T1").await["phase"], "accepted");
    assert!(discord.requests().is_empty());
}
