//! Other Discord bridges to agents. They do other jobs, so only start, memory and replies compare.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::idle::{REST, memory_after_tasks};
use super::replies::{ROUNDS, slash_status};
use crate::contender::{Contender, time_to_answer, times_to_identify};
use crate::samples::medians;
use crate::stock::T1_STATUS;
use crate::support::office::{API_KEY, Office};
use crate::table::{Figure, Row, Target};
use crate::{Bench, loopback};

enum Side {
    Nanobot,
    Agentcord,
    PactRoom,
}

pub async fn run(bench: &Bench) {
    assert!(loopback::is_all_there_is(), "peers run only where loopback is the only network");
    let (of_nanobot, of_agentcord) = (Office::new().await, Office::new().await);
    // Without this channel agentcord would try to make it.
    of_agentcord.discord.channel(of_agentcord.guild, "bot-logs");
    let many = bench.many().await;
    let contenders = || [nanobot(&of_nanobot), agentcord(&of_agentcord), Contender::pactroom(many)];

    let times = times_to_identify(contenders()).await.map(Figure::from);
    bench.table.add(beside_best("Start to IDENTIFY, 10,000 tasks", times, Target::OneIn(30.0)));

    let used = memory_after_tasks(bench).await;
    let mut bots = Vec::new();
    for mut contender in contenders() {
        bots.push(contender.start().await);
    }
    tokio::time::sleep(REST).await;
    let [first, second, ours] = [0, 1, 2].map(|index| bots[index].memory());
    let after = format!("Idle memory, after {} tasks have run", bench.tasks);
    for (measure, ours) in [("Idle memory, 10,000 tasks", ours), (&after, used)] {
        bench.table.add(beside_best(measure, [first, second, ours], Target::OneIn(4.0)));
    }

    let slash =
        |office: &Office, command| office.discord.slash(office.team, office.client, command, &[]);
    let time = async |side: &Side| match side {
        Side::Nanobot => time_to_answer(slash(&of_nanobot, "help"), "nanobot commands").await,
        Side::Agentcord => {
            time_to_answer(slash(&of_agentcord, "session list"), "No active sessions").await
        }
        Side::PactRoom => slash_status(many, T1_STATUS).await,
    };
    let times = medians(ROUNDS, &[Side::Nanobot, Side::Agentcord, Side::PactRoom], time).await;
    let measure = "Slash `status T1`, 10,000 tasks";
    bench.table.add(beside_best(measure, times.map(Figure::from), Target::AtMost(1.0)));
}

fn beside_best(measure: &str, [nanobot, agentcord, ours]: [Figure; 3], target: Target) -> Row {
    let (name, best) =
        if nanobot < agentcord { ("nanobot", nanobot) } else { ("agentcord", agentcord) };
    Row::new(measure, ours).beside(format!("best peer, {name}"), best).target(target)
}

fn nanobot(office: &Office) -> Contender<'_> {
    let config = json!({
        "channels": {"discord": {
            "enabled": true,
            "token": office.discord.token(),
            "allowFrom": [office.client.to_string()],
        }},
        "providers": {"custom": {"apiKey": API_KEY, "apiBase": office.model.base_url()}},
        "agents": {"defaults": {"model": "gpt-5.5", "provider": "custom"}},
        "gateway": {"heartbeat": {"enabled": false}},
    });
    fs::create_dir_all(office.path("home/.nanobot")).unwrap();
    fs::write(office.path("home/.nanobot/config.json"), config.to_string()).unwrap();
    let mut peer = peer(office, "python/bin/nanobot", "app commands synced");
    peer.command.arg("gateway").env("PYTHONPATH", with_shim(office, "sitecustomize.py"));
    peer
}

fn agentcord(office: &Office) -> Contender<'_> {
    let (bot, person) = (office.discord.bot_id(), office.client);
    let settings = format!("DISCORD_CLIENT_ID={bot}\nALLOWED_USERS={person}\n");
    fs::write(office.path("home/.env"), settings).unwrap();
    let mut peer = peer(office, "node", "guild commands");
    peer.command.env("NODE_PATH", installed("node_modules"));
    peer.command.arg("--require").arg(with_shim(office, "preload.cjs").join("preload.cjs"));
    peer.command.arg(installed("node_modules/agentcord/dist/cli.js"));
    peer
}

fn peer<'a>(office: &'a Office, program: &str, ready: &'static str) -> Contender<'a> {
    let mut peer = Contender::other(office, installed(program), ready);
    peer.command.env("PATH", "/usr/bin:/bin").env("STAND_IN_URL", office.discord.api_url());
    peer.command.env("DISCORD_GUILD_ID", office.guild.to_string());
    peer
}

/// A directory with a copy of the shim, so that Python's cache stays out of the source tree.
fn with_shim(office: &Office, name: &str) -> PathBuf {
    let shims = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bench/peers");
    fs::copy(shims.join(name), office.path(name)).unwrap();
    office.path("")
}

fn installed(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/peers").join(path);
    assert!(path.exists(), "{} is missing; tests/bench/peers/install gets it", path.display());
    path
}
