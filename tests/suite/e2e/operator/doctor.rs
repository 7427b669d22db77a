//! `doctor` on a healthy host and on a broken one.

use std::fs;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;

use super::{assert_has, office, said};
use crate::support::answers::{GREET, GREET_TEST};
use crate::support::discord::Permission;
use crate::support::github::upstream::Upstream;
use crate::support::model::Turn;

/// The link that each line with this mark is about.
fn links<'a>(report: &'a str, mark: &str) -> Vec<&'a str> {
    let lines = report.lines().filter(|line| line.starts_with(&format!("  {mark} ")));
    lines.map(|line| line[8..22].trim()).collect()
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn it_tries_every_link_while_the_bot_serves() {
    let (office, upstream) = (office().await, Upstream::empty());
    upstream.push("main", &[("greeting.py", GREET), ("test_greeting.py", GREET_TEST)]);
    office.configure(&format!("repo = {:?}\nbranch = 'main'", upstream.path()));
    office.edit_config("[rooms", "[agents.builder]\nmodel = 'stronger'\n[rooms");
    let _bot = office.serve().await;

    let report = said(&office.run(&["doctor"]).await, 0);
    let fine = "config,token,intent,gateway,disk,Codex,sign-in,agent sandbox,turn,turn,\
                test sandbox,people,message,repository,tests";
    assert_eq!(links(&report, "ok").join(","), fine, "{report}");
    assert_eq!(links(&report, "note"), ["model server", "channel", "channel"]);
    assert_has(&report, &["profile ran 1 test", "stronger answered as the builder", "untested"]);
    assert!(office.next("my messages reach this room").await.pinged.is_empty());
    office.pact(office.lead, "start Greet visitors");
    office.offered("confirm", "T1").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn one_run_finds_every_fault_and_says_how_to_mend_each() {
    let (office, upstream) = (office().await, Upstream::empty());
    upstream.push("main", &[("test_broken.py", "import nothing_of_the_kind")]);
    let repo = format!("repo = {:?}\nbranch = 'main'\ngithub.repo = 'a/b'", upstream.path());
    office.configure(&format!("publishers = [77]\n{repo}"));
    office.discord.allow_message_content(false);
    office.discord.revoke(office.engine, Permission::CreatePublicThreads);
    office.discord.set_interactions_endpoint("https://old.invalid/interactions");
    office.model.script("doctor", Turn::new().say("Ready when you are!"));
    let key = office.path("CODEX_API_KEY");
    fs::write(&key, "sk-made-up-and-left-open").unwrap();
    crate::support::github::upstream::make_executable(&key);

    let report = said(&office.run(&["doctor"]).await, 1);
    let faults =
        ["secrets", "intent", "buttons", "turn", "channel", "people", "pull requests", "tests"];
    assert_eq!(links(&report, "FAULT"), faults, "{report}");
    let remedies =
        ["chmod 600", "lacks Create Public Threads in #engine", "77 is not in the server"];
    assert_has(&report, &remedies);
    assert_has(&report, &["nothing_of_the_kind", "Interactions Endpoint URL", "8 faults to mend"]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn what_hangs_on_a_broken_link_is_named_as_unchecked() {
    let mut office = office().await;
    office.set_env("DISCORD_TOKEN", "a-mistaken-token");
    office.edit_config("codex = ", "codex = 'no-such-codex' # ");
    office.edit_config("leads", "repo = 'nowhere'\nbranch = 'main'\nleads");

    let report = said(&office.run(&["doctor"]).await, 1);
    assert_eq!(links(&report, "FAULT"), ["token", "Codex", "repository"], "{report}");
    assert_eq!(links(&report, "-"), ["intent", "agents", "channels", "tests"]);
    assert_eq!(links(&report, "ok"), ["config", "disk", "test sandbox"]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn it_notes_who_cannot_use_slash_commands() {
    let office = office().await;
    office.discord.deny_commands(office.team, office.client);
    let report = said(&office.run(&["doctor"]).await, 0);
    assert_has(&report, &["note  people", "until Clara (@clara) may Use Application Commands"]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn codex_reaches_the_model_through_the_hosts_proxy() {
    let mut office = office().await;
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    office.set_env("HTTPS_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    office.edit_config("base_url = 'http:", "base_url = 'https:");
    let mut asked = Vec::new();
    let hang_up_on_each = async {
        loop {
            let mut lines = BufReader::new(proxy.accept().await.unwrap().0).lines();
            asked.extend(lines.next_line().await.unwrap());
        }
    };

    let output = tokio::select! {
        output = office.run(&["doctor"]) => output,
        never = hang_up_on_each => never,
    };

    assert_eq!(links(&said(&output, 1), "FAULT"), ["turn"]);
    asked.dedup();
    let model = office.model.base_url().split('/').nth(2).unwrap();
    assert_eq!(asked, [format!("CONNECT {model} HTTP/1.1")]);
}
