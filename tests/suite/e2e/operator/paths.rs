//! `~/` in the config file's paths and in command-line flags.

use std::fs;
use std::os::unix::fs::symlink;

use super::{assert_has, office, said};
use crate::support::github::upstream::Upstream;
use crate::support::outside;

#[tokio::test]
#[ignore = "needs tests/run"]
async fn tilde_expands_in_every_path_key() {
    let (office, upstream) = (office().await, Upstream::empty());
    upstream.push("main", &[("README.md", "A shop")]);
    symlink(upstream.path(), office.path("home/shop")).unwrap();
    symlink(outside::codex(), office.path("home/codex")).unwrap();
    fs::create_dir(office.path("home/tools")).unwrap();
    office.configure("repo = '~/shop'\nbranch = 'main'\ntests.read = '~/tools'");
    office.edit_config("'state'", "'~/state'");
    office.edit_config("'codex-home'", "'~/codex-home'");
    office.edit_config("codex = ", "codex = '~/codex' # ");

    let report = said(&office.run(&["doctor"]).await, 0);

    assert_has(&report, &[&format!("main of {}", office.path("home/shop").display())]);
    assert!(office.path("home/state").is_dir() && office.path("home/codex-home").is_dir());
    assert!(!office.path("~").exists());
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn init_expands_tilde_in_flags_that_the_shell_left_unexpanded() {
    let office = office().await;
    let api_url = format!("--api-url={}", office.discord.api_url());
    let args = ["init", "--config=~/new.toml", "--codex=~/bin/codex", "--lead=Lena", &api_url];

    said(&office.run(&args).await, 0);

    let config_text = fs::read_to_string(office.path("home/new.toml")).unwrap();
    assert_has(&config_text, &[&format!("codex = {:?}", office.path("home/bin/codex"))]);
    // The same flag does not contradict a config file that spells the path with `~/`.
    let config_text = config_text.replace(office.path("home").to_str().unwrap(), "~");
    fs::write(office.path("home/new.toml"), config_text).unwrap();
    assert_has(&said(&office.run(&args).await, 0), &["has the room `workshop` already"]);
}
