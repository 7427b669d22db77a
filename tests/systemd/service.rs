//! The service under a real systemd. It changes the host, so only `run`, beside this file, makes
//! a test of it, inside a container.

use std::process::Command;

use sqlx::{Connection, SqliteConnection};

use super::{assert_has, office, said};
use crate::support::answers::{self, GREET};
use crate::support::model::{Gate, Turn};
use crate::support::office::{API_KEY, BINARY, Office, eventually};
use crate::support::outside;

const CONFIG: &str = "/etc/pactroom/config.toml";
const USER_CONFIG: &str = "/home/ada/.config/pactroom/config.toml";
const REVIEWER_KEY: &str = "made-up-reviewer-key";
/// Fails unless `setup` reaches the configured registry, and not the service in `$OTHER_URL`.
const NETWORK_CHECK: &str = r#"
import http.client, os, socket, urllib.parse

def get_status(server, url):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(server).netloc)
    connection.request("GET", url)
    return connection.getresponse().status

proxy, registry, other = (os.environ[name] for name in ["http_proxy", "PIP_INDEX_URL", "OTHER_URL"])
assert get_status(proxy, registry) == get_status(registry, "/") == 404
assert get_status(proxy, other) == 403
assert socket.socket().connect_ex(("127.0.0.1", urllib.parse.urlsplit(other).port)) != 0
"#;

/// Runs a script as root, and gives what it printed.
async fn sh(script: &str, code: i32) -> String {
    let output = tokio::process::Command::new("sh").args(["-ec", script]).output().await;
    said(&output.unwrap(), code).trim().to_owned()
}

/// Ada has PactRoom, Codex and a repository in a home that nobody else may enter.
fn as_ada(script: &str) -> String {
    let script =
        format!("cd; export PATH=$HOME/.cargo/bin:$HOME/node_modules/.bin:$PATH; {script}");
    format!("runuser -u ada -- sh -ec {}", shlex::try_quote(&script).unwrap())
}

fn show(property: &str) -> String {
    let args = ["show", "pactroom", "--value", "--property", property];
    said(&Command::new("systemctl").args(args).output().unwrap(), 0).trim().to_owned()
}

async fn comes_back_after(restarts: &str) {
    let is_back = || show("NRestarts") == restarts && show("SubState") == "running";
    eventually("a restart", || is_back().then_some(())).await;
}

async fn logged(text: &str, priority: &str) {
    let args = ["--identifier=pactroom", "--output=cat", "--priority", priority];
    let log = || said(&Command::new("journalctl").args(args).output().unwrap(), 0);
    eventually(text, || log().lines().any(|line| line.starts_with(text)).then_some(())).await;
}

#[allow(unexpected_cfgs, reason = "`run` sets it")]
mod container {
    #[cfg(in_container)]
    #[tokio::test]
    async fn story() {
        super::lives_under_systemd().await;
    }
}

async fn lives_under_systemd() {
    let office = &office().await;
    let confirm = set_up_as_a_user(office).await;
    let base_url = office.model.base_url();
    let reviewer =
        format!("[agents.reviewer]\nbase_url = '{base_url}'\napi_key_env = 'REVIEWER_KEY'");
    sh(&format!("echo \"{reviewer}\" >>{USER_CONFIG}"), 0).await;
    let refusal = sh(&as_ada("pactroom service --install"), 78).await;
    assert_has(&refusal, &["REVIEWER_KEY", "is not set"]);
    let keys = format!("CODEX_API_KEY={API_KEY} REVIEWER_KEY={REVIEWER_KEY}");
    // systemd corrects the state directory's owner at each start, so the first start is skipped.
    let condition = "/etc/systemd/system/pactroom.service.d/skip.conf";
    let skip = format!("printf '[Unit]\\nConditionPathExists=/absent\\n' >{condition}");
    sh(&format!("mkdir -p $(dirname {condition}); {skip}"), 0).await;
    println!("{}", sh(&as_ada(&format!("{keys} pactroom service --install")), 0).await);
    assert_eq!(sh("stat -c '%U %a' /etc/pactroom/REVIEWER_KEY", 0).await, "root 600");
    assert_eq!(sh("find /var/lib/pactroom ! -group pactroom", 0).await, "");
    sh(&format!("rm {condition}; systemctl daemon-reload; systemctl start pactroom"), 0).await;
    assert_eq!(sh("stat -c %U /proc/$(systemctl show pactroom -P MainPID)", 0).await, "pactroom");
    assert_eq!(sh("ls /home/ada/.config/pactroom", 0).await, "config.toml.moved");
    assert_has(&sh("systemctl cat pactroom", 0).await, &["\nIPAddressDeny=link-local\n"]);
    println!("{}", sh("systemd-analyze security pactroom | tail -n 1", 0).await);
    sh("systemd-analyze security --threshold=30 pactroom", 0).await;

    finishes_a_task_through_kill_9(office, &confirm).await;
    serves_root_without_flags().await;
    reloads(office).await;
    is_restarted_when_it_hangs(office).await;
    stays_down_on_a_bad_config().await;
    says_how_codex_signs_in().await;
}

/// Gives the command that confirms a task which the user's own `serve` began.
async fn set_up_as_a_user(office: &Office) -> String {
    let (packages, discord) = (outside::installed("node_modules"), &office.discord);
    let packages = packages.display();
    let account = format!(
        "useradd --create-home ada; echo 'ada ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ada
        cd /home/ada; install -D {BINARY} .cargo/bin/pactroom; mkdir -p node_modules/.bin
        cp -a {packages}/@openai {packages}/.bin node_modules; chown -R ada:ada .; chmod 700 ."
    );
    sh(&account, 0).await;
    let (token, api_url, model) = (discord.token(), discord.api_url(), office.model.base_url());
    let network_check = shlex::try_quote(NETWORK_CHECK).unwrap();
    let init = format!(
        "umask 022; git init -qb main shop; cd shop; echo {network_check} >setup_check; git add .
        git -c user.name=Ada -c user.email=ada@example.com commit -qm Begin
        DISCORD_TOKEN={token} pactroom init --api-url {api_url} --base-url {model} --model gpt-5.5 \
            --lead Lena --seat client=Clara --seat operations=Omar --team team --engine engine \
            --repo ."
    );
    sh(&as_ada(&init), 0).await;
    let tests = format!(
        "tests = {{ setup = 'python3 setup_check', read = '~/sdk', \
         env = {{ PIP_INDEX_URL = '{model}', OTHER_URL = '{api_url}' }} }}"
    );
    let edit = format!("s|^tests = .*|{tests}|; s|^repo = .*|repo = '~/shop'|");
    sh(&as_ada(&format!("mkdir sdk; sed -i \"{edit}\" {USER_CONFIG}")), 0).await;
    sh(&format!("grep -q setup_check {USER_CONFIG}"), 0).await;
    sh(&as_ada("pactroom doctor"), 0).await;
    sh(&as_ada("pactroom serve >log 2>&1 & echo $! >pid"), 0).await;
    discord.registered(office.guild).await;
    office.pact(office.lead, "start Greet visitors");
    let confirm = office.offered("confirm", "T1").await;
    assert_has(&sh(&as_ada("pactroom service --install"), 1).await, &["stop `pactroom serve`"]);
    sh("cd /home/ada; kill $(cat pid); flock .local/state/pactroom/lock true", 0).await;
    confirm
}

async fn finishes_a_task_through_kill_9(office: &Office, confirm: &str) {
    let gate = Gate::default();
    office.model.script("builder", Turn::new().spawn("sleep 600").hold(&gate));
    office.model.script("builder", answers::greeting(GREET).into());
    office.pact(office.client, confirm);
    office.pact(office.operations, confirm);
    gate.reached().await;
    let family = sh(&format!("cat /sys/fs/cgroup{}/cgroup.procs", show("ControlGroup")), 0).await;
    sh(&format!("kill -9 {}", show("MainPID")), 0).await;
    comes_back_after("1").await;
    assert!(family.lines().all(|id| !std::fs::exists(format!("/proc/{id}")).unwrap()));
    println!("kill -9: all {} processes went, and it came back", family.lines().count());

    office.pact(office.lead, &office.offered("accept", "T1").await);
    office.next("accepted **T1 ").await;
    let seen = office.model.turns("builder");
    assert_eq!(seen[1].authorization, Some(format!("Bearer {API_KEY}")));
    let review = &office.model.turns("reviewer")[0];
    assert_eq!(review.authorization, Some(format!("Bearer {REVIEWER_KEY}")));
}

async fn serves_root_without_flags() {
    assert_has(&sh(&as_ada("pactroom status"), 78).await, &["use sudo"]);
    println!("{}", sh(&as_ada("sudo pactroom doctor"), 0).await);
    for state in ["stop", "start"] {
        sh(&format!("systemctl {state} pactroom"), 0).await;
        assert_has(&sh(&as_ada("sudo pactroom status"), 0).await, &["T1", "accepted"]);
        sh(&as_ada(&format!("sudo pactroom backup {state}.backup; sudo pactroom verify")), 0).await;
        assert_eq!(sh("find /var/lib/pactroom ! -user pactroom", 0).await, "");
    }
    let restore = "systemctl stop pactroom; cd /var/lib/pactroom
        rm -r pactroom.db* receipt_key projects files; pactroom restore /home/ada/start.backup";
    sh(restore, 0).await;
    assert_eq!(sh("find /var/lib/pactroom ! -user pactroom", 0).await, "");
    sh("systemctl start pactroom", 0).await;
    println!("sudo: status, backup, verify and restore left no file of root's");
}

async fn reloads(office: &Office) {
    let process = show("MainPID");
    sh(&as_ada("sudo pactroom init --room blog --lead Omar; sudo systemctl reload pactroom"), 0)
        .await;
    logged("reloaded /etc/pactroom/config.toml, with blog", "info..info").await;
    eventually("the reload to end", || (show("SubState") == "running").then_some(())).await;
    let blog = office.discord.channels_named(office.guild, "blog")[0];
    office.discord.say(blog, office.operations, "/pact start Greet readers");
    office.discord.wait_for(blog, "/pact confirm T1 v1").await;

    sh(&format!("sed -i s/leads/bosses/ {CONFIG}; systemctl reload pactroom"), 1).await;
    logged("/etc/pactroom/config.toml, line", "err").await;
    sh(&format!("sed -i s/bosses/leads/ {CONFIG}"), 0).await;
    assert_eq!((show("MainPID"), show("SubState")), (process, "running".into()));
    println!("reload: a new room opened, and a wrong file was refused, in one process");
}

/// Holding the database's write lock hangs the engine, while the rest of the process lives.
async fn is_restarted_when_it_hangs(office: &Office) {
    let impatient =
        "printf '[Service]\\nWatchdogSec=3\\n' >/etc/systemd/system/pactroom.service.d/z.conf";
    sh(&format!("{impatient}; systemctl daemon-reload; systemctl restart pactroom"), 0).await;
    let mut db = SqliteConnection::connect("/var/lib/pactroom/pactroom.db").await.unwrap();
    let lock = db.begin_with("BEGIN IMMEDIATE").await.unwrap();
    office.pact(office.lead, "start Greet the neighbours");
    eventually("the watchdog", || (show("Result") == "watchdog").then_some(())).await;
    lock.rollback().await.unwrap();
    comes_back_after("1").await;
    let is_planned =
        || office.model.turns("planner").iter().any(|it| it.prompt.contains("neighbours"));
    eventually("the planner", || is_planned().then_some(())).await;
    println!("watchdog: a hung engine was restarted, and the command was not lost");
}

async fn stays_down_on_a_bad_config() {
    sh(&format!("sed -i s/leads/bosses/ {CONFIG}; systemctl restart pactroom"), 1).await;
    // A unit that is to be restarted is `auto-restart` instead.
    assert_eq!((show("SubState"), show("ExecMainStatus")), ("failed".into(), "78".into()));
    sh(&format!("sed -i s/bosses/leads/ {CONFIG}"), 0).await;
    println!("bad config: exit 78, and it stays down");
}

/// A script stands in for `codex login`, which would need OpenAI.
async fn says_how_codex_signs_in() {
    sh(&format!("rm /etc/pactroom/CODEX_API_KEY; sed -i '/base_url\\|api_key_env/d' {CONFIG}"), 0)
        .await;
    let refusal = sh(&as_ada("pactroom service --install"), 1).await;
    assert_has(&refusal, &["not signed in", "sudo pactroom service --login"]);
    let stand_in = r#"printf '#!/bin/sh\necho "$(id -un) $CODEX_HOME $*"; exit 1' >/opt/codex"#;
    sh(&format!("{stand_in}; chmod 755 /opt/codex"), 0).await;
    sh(&format!("sed -i \"s|^codex = .*|codex = '/opt/codex'|\" {CONFIG}"), 0).await;
    let login = sh(&as_ada("pactroom service --login"), 1).await;
    assert_has(&login, &["pactroom /var/lib/pactroom/codex login --device-auth"]);
}
