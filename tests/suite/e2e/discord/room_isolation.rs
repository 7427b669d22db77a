//! One room's slow or heavy work does not hold up another's.

use super::*;
use crate::support::discord::{Fault, File, On};
use crate::support::github::upstream::Upstream;

/// Adds a second delivery room, and returns its team channel.
fn add_bakery(office: &Office, settings: &str) -> u64 {
    let Office { discord, guild, lead, .. } = office;
    let [team, engine] = ["bakery", "ovens"].map(|name| discord.channel(*guild, name));
    office.configure(&format!(
        "[rooms.bakery]\nteam = {team}\nengine = {engine}\nleads = [{lead}]\n\
         stakeholders = {{ client = [{lead}] }}\n{settings}"
    ));
    team
}

fn add_bakery_with_hanging_setup(office: &Office, upstream: &Upstream) -> u64 {
    upstream.push("main", &[("shop.py", "")]);
    let repo = upstream.path();
    add_bakery(office, &format!("repo = {repo:?}\nbranch = 'main'\ntests.setup = 'sleep 600'"))
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn stalled_download_delays_no_other_room_and_no_slash_withdrawal() {
    let office = Office::new().await;
    let Office { discord, lead, client, .. } = &office;
    let bakery = add_bakery(&office, "");
    let _bot = office.serve().await;
    first_brief(&office).await;
    discord.say(bakery, *lead, "/pact start Bread");
    discord.wait_for(bakery, "/pact confirm T1").await;

    let download = discord.fault(On::download().always(), Fault::Hold);
    let upload =
        discord.say_with_files(bakery, *lead, "/pact start Cake", &[File::new("a.txt", "Sweet")]);
    download.hit(1).await;
    office.pact(*client, "object T1 Not like that");
    office.next("objects to **T1 v1**").await;
    discord.slash(bakery, *lead, "pact object", &[("task", "T1"), ("text", "No")]);
    discord.wait_for(bakery, "objects to **T1 v1**").await;

    download.release();
    assert!(reply_to(&office, bakery, upload).await.contains("T2"));
    assert_eq!(download.hits(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn tasks_that_wait_for_one_base_run_leave_slots_for_other_rooms() {
    let (office, upstream) = (Office::new().await, Upstream::empty());
    let bakery = add_bakery_with_hanging_setup(&office, &upstream);
    let bot = office.serve().await;
    for number in 1..=5 {
        office.discord.say(bakery, office.lead, "/pact start Bread");
        office.discord.wait_for(bakery, &format!("/pact confirm T{number}")).await;
    }
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    office.offered("accept", "T1").await;
    bot.stop().await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn concurrent_diff_commands_do_not_hold_the_patch_in_memory() {
    const PATCH_MIB: u64 = 6;
    let office = Office::new().await;
    let mut built =
        Turn::new().run(format!("yes 'A line of data.' | head -c {PATCH_MIB}M >data.txt").as_str());
    let greeting = answers::greeting(answers::GREET);
    for (path, text) in &greeting.files {
        built = built.write(path, text);
    }
    office.model.script("builder", built.answer(greeting.answer));
    let bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    office.offered("accept", "T1").await;

    let before = bot.read_peak_memory_mib();
    let uploads =
        office.discord.fault(On::new("PATCH", "/webhooks/*/*/messages/*").always(), Fault::Hold);
    let send_diff =
        |_| office.discord.slash(office.team, office.client, "pact diff", &[("task", "T1")]);
    let commands = Vec::from_iter((0..30).map(send_diff));
    uploads.hit(4).await;
    uploads.release();
    for command in commands {
        let answer = command.reply("What v1 changes").await;
        assert!(answer.messages[0].files[0].bytes.len() as u64 > PATCH_MIB << 20);
    }
    let growth = bot.read_peak_memory_mib() - before;
    assert!(growth < 4 * PATCH_MIB, "the peak grew by {growth} MiB");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn builds_that_wait_for_setup_lend_their_agents_to_other_rooms() {
    let (office, upstream) = (Office::new().await, Upstream::empty());
    let Office { discord, lead, .. } = &office;
    let bakery = add_bakery_with_hanging_setup(&office, &upstream);
    let bot = office.serve().await;
    for number in 1..=4 {
        discord.say(bakery, *lead, "/pact start Bread");
        let prefix = format!("/pact confirm T{number}");
        let brief = discord.wait_for(bakery, &prefix).await.text();
        let command = brief[brief.find(&prefix).unwrap()..].split('`').next().unwrap();
        reply_to(&office, bakery, discord.say(bakery, *lead, command)).await;
    }
    office.pact(*lead, "start Greet visitors");
    office.confirm("T1").await;
    office.offered("accept", "T1").await;
    bot.stop().await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn stalled_channel_lookup_does_not_hold_a_typed_objection() {
    let office = Office::new().await;
    let Office { discord, guild, lead, client, .. } = &office;
    let _bot = office.serve().await;
    first_brief(&office).await;
    let other = discord.channel(*guild, "general");
    let lookup = discord.fault(On::new("GET", format!("/channels/{other}")).always(), Fault::Hold);
    discord.say(other, *lead, "Hello");
    lookup.hit(1).await;
    office.pact(*client, "object T1 Not like that");
    office.next("objects to **T1 v1**").await;
}
