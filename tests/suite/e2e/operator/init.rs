//! From an empty home directory to a room.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use pactroom::app::config::Config;
use pactroom::kernel::ids::UserId;

use super::terminal::Terminal;
use super::{assert_has, office, said};
use crate::support::discord::Permission;
use crate::support::github::upstream::Upstream;
use crate::support::office::{BINARY, Office, eventually};
use crate::support::outside;

/// View, send, attach, read history, open threads, send in them, pin, and manage channels.
const PERMISSIONS: u64 =
    1 << 10 | 1 << 11 | 1 << 15 | 1 << 16 | 1 << 35 | 1 << 38 | 1 << 51 | 1 << 4;

fn file(office: &Office) -> PathBuf {
    office.path("home/.config/pactroom/config.toml")
}

async fn pactroom(office: &Office, args: &[&str], code: i32) -> String {
    let mut command = tokio::process::Command::new(BINARY);
    command.args(args).env_clear().envs(office.env.clone()).current_dir(office.path(""));
    said(&command.stdin(std::process::Stdio::null()).output().await.unwrap(), code)
}

async fn init(office: &Office, flags: &str, code: i32) -> String {
    let line = format!("init --api-url {} {flags}", office.discord.api_url());
    pactroom(office, &line.split_whitespace().collect::<Vec<_>>(), code).await
}

#[track_caller]
fn channel(office: &Office, name: &str) -> u64 {
    let [only] = office.discord.channels_named(office.guild, name)[..] else {
        panic!("there is not exactly one #{name}")
    };
    only
}

fn channels_made(office: &Office) -> usize {
    let requests = office.discord.requests();
    requests.iter().filter(|it| it.method == "POST" && it.path.ends_with("/channels")).count()
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn questions_in_a_terminal_lead_to_a_healthy_host_and_an_accepted_task() {
    let mut office = office().await;
    office.unset_env("DISCORD_TOKEN");
    office.discord.guild("another");
    office.discord.invite_with(office.guild, PERMISSIONS);
    office.discord.allow_message_content(false);
    let (api_url, codex, token) =
        (office.discord.api_url(), outside::codex(), office.discord.token());
    let mut args = vec!["init", "--api-url", &api_url, "--codex", codex.to_str().unwrap()];
    args.extend(["--model", "gpt-5.5", "--base-url", office.model.base_url()]);

    let mut terminal = Terminal::run(&office, &args);
    terminal.answer("Bot token (not shown)", "a-mistaken-token").await;
    terminal.sees("does not accept that token").await;
    terminal.answer("Bot token (not shown)", &token).await;
    terminal.sees("turn on Message Content Intent").await;
    office.discord.allow_message_content(true);
    terminal.answer("Press Enter", "").await;
    terminal.answer("The room's name", "shop").await;
    terminal.answer("The kind of room", "").await;
    terminal.answer("The Discord server", "1").await;
    terminal.answer("Who leads?", "Nemo").await;
    terminal.answer("nobody in the server is called Nemo", "lena").await;
    terminal.answer("The seats", "client, operations").await;
    terminal.answer("Who signs for client?", "Cla").await;
    terminal.answer("Who is Cla?", "1").await;
    terminal.answer("Who signs for operations?", "@omar").await;
    terminal.answer("where people decide", "").await;
    terminal.answer("where agents report", "").await;
    terminal.answer("The git repository", "").await;
    let screen = terminal.ends().await;

    assert_has(&screen, &[&format!("scope=bot+applications.commands&permissions={PERMISSIONS}")]);
    let written = fs::read_to_string(file(&office)).unwrap();
    assert!(!(screen + &written).contains(&token));
    assert_has(&written, &["# #shop-engine", "# client: Clara (@clara); operations: Omar (@omar)"]);
    let kept = file(&office).with_file_name("DISCORD_TOKEN");
    assert_eq!(fs::read_to_string(&kept).unwrap().trim(), token);
    assert_eq!(kept.metadata().unwrap().mode() & 0o777, 0o600);

    let people = "Lena (@lena), Clara (@clara) and Omar (@omar)";
    let report = pactroom(&office, &["doctor"], 0).await;
    assert_has(&report, &["#shop in studio, private", "#shop-engine in studio, private", people]);

    (office.team, office.engine) = (channel(&office, "shop"), channel(&office, "shop-engine"));
    let mut bot = Terminal::run(&office, &["serve"]);
    bot.sees("listening as").await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    office.pact(office.lead, &office.offered("accept", "T1").await);
    office.next("accepted **T1 ").await;
    assert_has(&pactroom(&office, &["status"], 0).await, &["shop", "accepted"]);

    drop(bot);
    let lock = fs::File::open(office.path("home/.local/state/pactroom/lock")).unwrap();
    eventually("the bot to go with its terminal", || lock.try_lock().ok()).await;
}

#[tokio::test]
async fn running_it_again_adds_a_room_and_duplicates_nothing() {
    let office = office().await;
    let shop = "--room shop --lead Lena --seat client=Clara,Omar";
    init(&office, shop, 0).await;
    let first = fs::read_to_string(file(&office)).unwrap() + "# A note of my own.\n";
    fs::write(file(&office), &first).unwrap();

    assert_has(&init(&office, shop, 0).await, &["has the room `shop` already"]);
    let taken = init(&office, "--room blog --lead Lena --team shop", 1).await;
    assert_has(&taken, &["#shop belongs to the room `shop`"]);
    assert_has(&init(&office, "--room blog --model other", 1).await, &["exists; set"]);
    assert_eq!(fs::read_to_string(file(&office)).unwrap(), first);

    let reused = init(&office, "--room blog --lead Omar --team #team", 0).await;
    assert_has(&reused, &["Using #team, which everyone in the server can read"]);
    assert!(fs::read_to_string(file(&office)).unwrap().starts_with(&first));
    let config = Config::find(Some(&file(&office))).unwrap();
    let channels = config.rooms.iter().flat_map(|(_, room)| room.channels()).map(|id| id.0);
    let expected = ["team", "blog-engine", "shop", "shop-engine"].map(|it| channel(&office, it));
    assert_eq!(channels.collect::<Vec<_>>(), expected);
    assert_eq!(channels_made(&office), 3);
}

#[tokio::test]
async fn one_person_makes_a_room_alone_with_one_flag() {
    let office = office().await;
    init(&office, "--lead Clara", 0).await;
    let config = Config::find(Some(&file(&office))).unwrap();
    assert_eq!(config.rooms[0].1.people(), [UserId(office.client); 2]);
    let team = channel(&office, "workshop");
    let overwrites = office.discord.look(|world| world.channel(team).overwrites.clone());
    let ids: Vec<u64> =
        overwrites.iter().map(|it| it["id"].as_str().unwrap().parse().unwrap()).collect();
    assert_eq!(ids, [office.guild, office.discord.bot_id(), office.client]);
    assert_eq!(overwrites[0]["deny"], "1024");
}

#[tokio::test]
async fn it_recognises_the_tests_and_keeps_agents_from_the_users_own_instructions() {
    let (office, upstream) = (office().await, Upstream::empty());
    upstream.push("trunk", &[("package.json", "{}")]);
    fs::create_dir(office.path("home/.codex")).unwrap();
    fs::write(office.path("home/.codex/AGENTS.md"), "Answer in verse.").unwrap();
    let flags = format!("--lead Lena --repo {}", upstream.path().display());

    assert_has(&init(&office, &flags, 1).await, &["--branch", "has no branch main"]);
    init(&office, &format!("{flags} --branch trunk"), 0).await;
    let written = fs::read_to_string(file(&office)).unwrap();
    assert_has(&written, &["tests = { profile = \"node\" }", "home = \"codex-home\""]);
}

#[tokio::test]
async fn a_wrong_answer_is_named_and_leaves_no_file_and_no_channel() {
    let office = office().await;
    office.discord.user("Sam");
    office.discord.user("Sam");
    office.discord.revoke(office.team, Permission::PinMessages);
    for (flags, complaint) in [
        ("", "say so with --lead NAMES"),
        ("--lead Sam", "Sam could be"),
        ("--lead Len", "Len could be Lena (@lena)"),
        ("--lead PactRoom", "nobody in the server is called"),
        ("--lead Lena --server mine", "the bot is only in studio"),
        ("--lead Lena --kind party", "`party` is no kind of room"),
        ("--lead Lena --room a/b", "name a room with letters"),
        ("--lead Lena --seat Clara", "write it as client=NAME"),
        ("--lead Lena --seat a=Clara --seat b=Clara", "holds both `a` and `b`"),
        ("--lead Lena --seat lead=Clara", "`lead` is no seat"),
        ("--lead Lena --team team", "lacks Pin Messages in #team"),
        ("--lead Lena --team both --engine both", "the room has #both already"),
    ] {
        assert_has(&init(&office, flags, 1).await, &[complaint]);
    }
    office.discord.invite_with(office.guild, PERMISSIONS & !(1 << 4));
    assert_has(&init(&office, "--lead Lena", 1).await, &["without Manage Channels", "invite it"]);
    assert!(!file(&office).exists());
    assert_eq!(channels_made(&office), 0);
}

#[tokio::test]
async fn serve_with_no_config_runs_init_only_in_a_terminal() {
    let mut office = office().await;
    office.unset_env("DISCORD_TOKEN");
    assert_has(&pactroom(&office, &["serve"], 78).await, &["Run `pactroom init`"]);
    Terminal::run(&office, &["serve"]).sees("Bot token (not shown)").await;
}

#[tokio::test]
async fn completions_know_the_verbs_and_each_kinds_flags() {
    let script = pactroom(&office().await, &["completions", "bash"], 0).await;
    assert_has(&script, &["doctor", "--install", "--lead", "--seat"]);
}

#[tokio::test]
async fn a_private_channel_is_out_of_the_bots_sight_until_it_is_added() {
    let office = office().await;
    office.discord.revoke(office.team, Permission::ViewChannel);
    let by_id = init(&office, &format!("--lead Lena --team {}", office.team), 1).await;
    assert_has(&by_id, &["the bot sees no text channel", "first add the bot to it"]);
    let by_name = init(&office, "--lead Lena --team team", 0).await;
    assert_has(&by_name, &["#team will be made. To use a private channel that exists"]);
}
