//! What waits for the engine, and what waits for Discord.

use std::time::Duration;

use futures_util::future::join_all;

use super::{assert_has, capped};
use crate::e2e::hardening::rig::{Rig, settings};
use crate::e2e::hardening::{column, connect, reply_to};
use crate::support::chat::*;
use crate::support::discord::{Fault, On};
use crate::support::office::Office;

#[test]
#[ignore = "needs tests/run"]
fn events_that_wait_for_a_busy_database() {
    capped(async {
        let office = Office::new().await;
        let Office { discord, team, lead, client, .. } = &office;
        let bot = office.serve().await;
        let board = office.next("Open tasks").await;
        let mut other = connect(&office.path("state/pactroom.db")).await;
        column(&mut other, "BEGIN IMMEDIATE").await;
        office.pact(*lead, "start Greet visitors");
        // Edits take a place in the queues as messages do, and leave no history to read.
        let talk = discord.say(*team, *client, "Anyone there?");
        let edit = |times| (0..times).for_each(|n| discord.edit(talk, &format!("Anyone? {n}")));

        edit(1020);
        let in_time = discord.click(&board, *client, "What waits for me?");
        assert!(in_time.answer().await.is_silent());
        // The engine's own queue holds up to 512 more.
        edit(513);
        let cancel = office.pact(*lead, "cancel T1");
        let too_late = discord.slash(*team, *lead, "pact status", &[]);
        too_late.reply("Nothing was recorded: too much is waiting").await;
        bot.logged("database is locked").await;
        column(&mut other, "ROLLBACK").await;

        in_time.reply("Nothing is waiting for you").await;
        assert_has(&reply_to(&office, cancel).await, "Cancelled");
        bot.logged("works again").await;
        for said in ["database is locked", "works again", "more came than could wait"] {
            assert_eq!(bot.log().matches(said).count(), 1, "{said}");
        }
    });
}

#[test]
#[ignore = "needs tests/run"]
fn requests_for_suggestions() {
    capped(async {
        const REFUSED: &str = "too busy to suggest";
        let mut office = Office::new().await;
        office.set_env("PACTROOM_LOG", "pactroom=debug");
        let Office { discord, team, lead, .. } = &office;
        let bot = office.serve().await;
        let board = office.next("Open tasks").await;
        let mut other = connect(&office.path("state/pactroom.db")).await;
        column(&mut other, "BEGIN IMMEDIATE").await;
        let start = office.pact(*lead, "start Greet visitors");
        discord.click(&board, *lead, "What waits for me?").answer().await;
        let suggested = async |_| {
            let asked = discord.autocomplete(*team, *lead, "pact brief", &[("task", "")]);
            asked.answer().await.choices.len()
        };

        assert_eq!(join_all((1..=33).map(suggested)).await, [0; 33]);
        assert_eq!(bot.log().matches(REFUSED).count(), 1);

        column(&mut other, "ROLLBACK").await;
        reply_to(&office, start).await;
        reply_to(&office, office.pact(*lead, "mine")).await;
        assert_eq!(suggested(34).await, 1);
    });
}

#[test]
#[ignore = "needs tests/run"]
fn a_backlog_is_applied_in_rounds_and_whole() {
    capped(async {
        let office = Office::new().await;
        let Office { discord, team, client, .. } = &office;
        let thread = discord.open_thread(discord.say(*team, *client, "Ideas"), *client, "ideas");
        office.serve().await.stop().await;
        let wishes = [1, 999, 1000, 1001, 1002, 1100];
        for n in 1..=1100 {
            match wishes.contains(&n) {
                true => discord.say([*team, thread][n % 2], *client, &format!("/pact request {n}")),
                false => discord.say(*team, *client, "So it goes"),
            };
        }
        let second_round = On::new("GET", format!("/channels/{team}")).nth(2);
        let second_round = discord.fault(second_round, Fault::Hold);
        let mut db = connect(&office.path("state/pactroom.db")).await;
        let heard = "SELECT line FROM inbox ORDER BY id";
        let lines = wishes.map(|n| format!("request {n}"));

        let _bot = office.launch();
        office.next("take Q3").await;
        assert_eq!(column(&mut db, heard).await, lines[..3]);

        second_round.release();
        for (number, wish) in (1..).zip(wishes) {
            let card = discord.wait_for(*team, &format!("take Q{number}")).await;
            assert_has(&card.content, &format!("> {wish}\n"));
        }
        assert_eq!(column(&mut db, heard).await, lines);
    });
}

#[test]
#[ignore = "needs tests/run"]
fn the_wait_that_a_429_asks_for() {
    capped(async {
        let office = Office::new().await;
        let Office { discord, team, client, .. } = &office;
        let _bot = office.serve().await;
        let thread = discord.open_thread(discord.say(*team, *client, "Ideas"), *client, "ideas");
        let ask = async |place, millis| {
            let wait = Fault::RateLimit(Duration::from_millis(millis));
            let limit = discord.fault(On::post(place).containing("Nothing is waiting"), wait);
            let asked = discord.say(place, *client, "/pact mine");
            limit.hit(1).await;
            asked
        };

        let obeyed = ask(thread, 300_000).await;
        reply_to(&office, ask(*team, 300_001).await).await;

        assert!(discord.messages(thread).iter().all(|one| one.reply_to != Some(obeyed)));
    });
}

#[test]
fn messages_that_wait_out_an_outage() {
    capped(async {
        let (_dir, config) = settings();
        let mut rig = Rig::open(&config).await;
        rig.wire.choke_on(Some(""));
        for _ in 0..1001 {
            rig.say(OUTSIDER, "/pact mine").await;
        }
        rig.say(LEAD, "/pact start Greet visitors").await;
        rig.wire.until(|channel| channel.errors > 50).await;

        rig.wire.choke_on(None);
        rig.host.services.outbox.flushed().await;

        let mut posts = rig.wire.0.borrow().posts.clone();
        assert_has(posts.last().unwrap(), "T1");
        posts.retain(|post| !post.contains("T1") && !post.contains("keeps failing"));
        assert_eq!(posts.len(), 1000);
        assert!(!rig.pact(LEAD, "status").await.contains("could not be sent"));
    });
}

#[test]
fn server_errors_and_parked_messages() {
    capped(async {
        let (_dir, config) = settings();
        let mut rig = Rig::open(&config).await;
        rig.wire.choke_on(Some("Nothing is waiting"));

        for parked in 1..=21 {
            let said = rig.pact(LEAD, "mine").await;
            assert_eq!(said.matches("Discord keeps failing on one of my messages").count(), 1);
            assert_eq!(rig.wire.0.borrow().errors, 13 * parked);
        }

        assert_has(&rig.pact(LEAD, "status").await, "20 messages of mine could not be sent");
    });
}
