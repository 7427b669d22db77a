//! Reloading, credentials, and what systemd is told.

use std::fs;
use std::time::Duration;

use rustix::process::Signal;
use tokio::net::UnixDatagram;

use super::{assert_has, office, said};
use crate::support::answers::{self, GREET};
use crate::support::github::upstream::make_executable;
use crate::support::model::{Gate, Turn};
use crate::support::office::{Bot, eventually};

/// Sends SIGHUP, and waits for one more `outcome` in the log.
async fn reload(bot: &Bot, outcome: &str) {
    let before = bot.log().matches(outcome).count();
    bot.signal(Signal::HUP);
    eventually(outcome, || (bot.log().matches(outcome).count() > before).then_some(())).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_reload_adds_a_room_and_lets_the_running_build_finish() {
    let (office, gate) = (office().await, Gate::default());
    let build = answers::greeting(GREET);
    let turn = build.files.iter().fold(Turn::new(), |turn, (path, text)| turn.write(path, text));
    office.model.script("builder", turn.hold(&gate).answer(build.answer));
    let bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    gate.reached().await;

    let [team, engine] = ["blog", "blog-engine"].map(|it| office.discord.channel(office.guild, it));
    let omar = office.operations;
    office.configure(&format!(
        "[rooms.blog]\nteam = {team}\nengine = {engine}\nleads = [{omar}]\n\
         stakeholders.client = [{omar}]"
    ));
    reload(&bot, "listening as").await;
    office.discord.say(team, omar, "/pact start Greet readers");
    office.discord.wait_for(team, "/pact confirm T1 v1").await;

    gate.open();
    office.offered("accept", "T1").await;
    assert_eq!(office.model.turns("builder").len(), 1);
    bot.stop().await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_reload_that_takes_a_seat_away_stops_the_build_that_it_signed_for() {
    let (office, gate) = (office().await, Gate::default());
    office.model.script("builder", Turn::new().hold(&gate));
    let bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    gate.reached().await;

    office.edit_config(&office.client.to_string(), &office.discord.user("Carl").to_string());
    reload(&bot, "Superseded").await;
    assert_eq!(office.status("T1").await["phase"], "awaiting_confirmation");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_wrong_config_is_refused_with_its_cause_and_the_old_one_serves_on() {
    let office = office().await;
    let bot = office.serve().await;
    for (old, new, cause) in [
        ("leads", "bosses", "unknown key `bosses`"),
        ("'state'", "'elsewhere'", "a change of `state_dir` needs a restart"),
        ("codex = ", "codex = 'no-such-codex' # ", "`no-such-codex` was not found"),
        ("team = ", "team = 77 # ", "the bot cannot see channel 77"),
    ] {
        office.configure("");
        office.edit_config(old, new);
        reload(&bot, cause).await;
    }
    assert_eq!(bot.log().matches("the old config stays").count(), 4);
    office.pact(office.lead, "start Greet visitors");
    office.offered("confirm", "T1").await;
    assert_eq!(office.discord.look(|world| world.identifies().len()), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn systemd_hears_of_readiness_life_reloads_and_the_stop() {
    let (mut office, short) = (office().await, tempfile::tempdir().unwrap());
    let systemd = UnixDatagram::bind(short.path().join("notify")).unwrap();
    office.set_env("NOTIFY_SOCKET", short.path().join("notify").display());
    office.set_env("WATCHDOG_USEC", 400_000);
    let hears = async |state: &str| {
        let mut told = Vec::with_capacity(4096);
        while !told.starts_with(state.as_bytes()) {
            told.clear();
            let next = tokio::time::timeout(Duration::from_secs(60), systemd.recv_buf(&mut told));
            next.await.expect(state).unwrap();
        }
    };
    let mut bot = office.launch();
    hears("READY=1").await;
    assert_has(&bot.log(), &["both sandboxes keep the canaries"]);
    hears("WATCHDOG=1").await;
    bot.signal(Signal::HUP);
    for state in ["RELOADING=1", "READY=1", "WATCHDOG=1"] {
        hears(state).await;
    }
    bot.signal(Signal::TERM);
    hears("STOPPING=1").await;
    assert!(bot.exit().await.success());
}

#[tokio::test]
async fn the_environment_comes_before_systemd_and_systemd_before_the_file() {
    let mut office = office().await;
    office.edit_config("codex = ", "codex = 'no-such-codex' # ");
    let (token, of_systemd) = (office.discord.token(), office.path("credentials"));
    fs::create_dir(&of_systemd).unwrap();
    office.set_env("CREDENTIALS_DIRECTORY", of_systemd.display());
    let (right, wrong) = (&*token, "a-mistaken-token");
    for (places, is_accepted) in [
        (["", "\n", right], true),
        (["", wrong, right], false),
        (["", right, wrong], true),
        ([wrong, right, right], false),
    ] {
        office.set_env("DISCORD_TOKEN", places[0]);
        fs::write(of_systemd.join("DISCORD_TOKEN"), places[1]).unwrap();
        fs::write(office.path("DISCORD_TOKEN"), places[2]).unwrap();
        let report = said(&office.run(&["doctor"]).await, 1);
        assert_eq!(report.contains("signed in as PactRoom"), is_accepted, "{report}");
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_token_file_is_hidden_even_in_a_directory_that_agents_may_read() {
    let mut office = office().await;
    let shared = office.path("shared");
    office.configure(&format!("tests.read = {shared:?}"));
    fs::create_dir(&shared).unwrap();
    fs::write(shared.join("notes"), "for all to read").unwrap();
    fs::write(shared.join("token"), office.discord.token()).unwrap();
    std::os::unix::fs::symlink(shared.join("token"), office.path("DISCORD_TOKEN")).unwrap();
    office.unset_env("DISCORD_TOKEN");
    office.model.script("planner", Turn::new().run(&format!("cat {}/*", shared.display())));
    let _bot = office.serve().await;

    office.pact(office.lead, "start Greet visitors");
    let read = || office.model.turns("planner").first()?.tool_outputs.first().cloned();
    let read = eventually("the planner's command", read).await;
    assert!(read.contains("for all to read") && !read.contains(&office.discord.token()), "{read}");
}

#[tokio::test]
async fn the_unit_stays_down_on_78_and_is_kept_from_link_local_addresses() {
    let unit = said(&office().await.run(&["service"]).await, 0);
    assert_has(&unit, &["\nRestartPreventExitStatus=78\n", "\nIPAddressDeny=link-local\n"]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_stop_during_the_proof_leaves_no_process_behind() {
    let office = office().await;
    let (codex, pid) = (office.path("codex"), office.path("pid"));
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo codex-cli 1.0\n\
         setsid sh -c 'echo $$ >{pid:?}; exec sleep 120' &\nwait"
    );
    fs::write(&codex, script).unwrap();
    make_executable(&codex);
    office.edit_config("codex = ", "codex = './codex' # ");
    let bot = office.launch();
    let read = || fs::read_to_string(&pid).ok()?.trim().parse::<u32>().ok();
    let stray = eventually("the proof to begin", read).await;

    bot.stop().await;

    // A process that has ended has no environment, even before it is reaped.
    assert!(fs::read(format!("/proc/{stray}/environ")).unwrap_or_default().is_empty());
    assert_eq!(office.path("state/jobs").read_dir().unwrap().count(), 0);
}
