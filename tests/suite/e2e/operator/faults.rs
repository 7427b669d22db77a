//! Each fault in setting up gives one message that says what to do, and exit code 78.

use std::fs;

use super::{assert_has, office, said};
use crate::support::github::upstream::make_executable;
use crate::support::office::Office;

async fn refuses(office: &Office, remedy: &[&str]) {
    let log = said(&office.run(&["serve"]).await, 78);
    let (before, message) = log.split_once("pactroom: ").unwrap_or_else(|| panic!("{log}"));
    assert!(before.lines().all(|line| line.contains(" INFO ")), "{log}");
    assert!(![" WARN ", " ERROR ", "pactroom: "].iter().any(|it| message.contains(it)), "{log}");
    assert_has(message, remedy);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_missing_or_bad_token() {
    let mut office = office().await;
    office.unset_env("DISCORD_TOKEN");
    refuses(&office, &["no usable bot token", "pactroom init"]).await;
    office.set_env("DISCORD_TOKEN", "a-mistaken-token");
    refuses(&office, &["refused the bot token", "Reset Token"]).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_missing_intent() {
    let office = office().await;
    office.discord.allow_message_content(false);
    refuses(&office, &["turn on Message Content Intent"]).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_missing_or_signed_out_codex() {
    let mut office = office().await;
    office.unset_env("CODEX_API_KEY");
    office.edit_config("base_url", "# base_url");
    refuses(&office, &["not signed in", "codex login --device-auth", "security settings"]).await;
    office.edit_config("codex = ", "codex = 'no-such-codex' # ");
    refuses(&office, &["`no-such-codex` was not found", "npm install -g"]).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_broken_sandbox() {
    let mut office = office().await;
    let (bin, complaint) = (office.path("bin"), "bwrap: loopback: Failed RTM_NEWADDR");
    fs::create_dir(&bin).unwrap();
    fs::write(bin.join("bwrap"), format!("#!/bin/sh\necho '{complaint}' >&2\nexit 1")).unwrap();
    make_executable(&bin.join("bwrap"));
    office.set_env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    refuses(&office, &[complaint, "Ubuntu 24.04", "apparmor_parser"]).await;
}

#[tokio::test]
async fn a_mistake_in_the_config() {
    let office = office().await;
    let text = "[rooms.workshop]\nteam = 1\nengine = 2\nlead = [3]\n";
    fs::write(office.path("config.toml"), text).unwrap();
    refuses(&office, &["config.toml, line 4: unknown key `lead`", "`leads`"]).await;
}
