//! Starting after an outage, during which people went on talking and giving commands.

use std::time::{Duration, Instant};

use crate::Bench;
use crate::samples::medians;
use crate::support::office::Office;
use crate::table::Row;

const ONE_COMMAND_IN: usize = 100;

pub async fn run(bench: &Bench) {
    let [small, large] = medians(3, &[1_000, 10_000], async |missed| catch_up(*missed).await).await;
    let row = Row::new("Catch-up over 10,000 missed messages", large);
    bench.table.add(row.grown_from("1,000", small));
}

/// From starting the process to its answer to the last message.
async fn catch_up(missed: usize) -> Duration {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    office.serve().await.stop().await;
    for number in 1..missed {
        match number % ONE_COMMAND_IN {
            0 => office.pact(*client, "mine"),
            _ => discord.say(*team, *client, &format!("Thought {number} about the waiting list")),
        };
    }
    let last = office.pact(*client, "agreements");

    let began = Instant::now();
    let _bot = office.launch();
    let answered = discord.wait_after(*team, last, "Nothing stands yet").await.posted_at;
    let messages = discord.messages(*team);
    let replies = messages.iter().filter(|message| message.reply_to.is_some());
    assert_eq!(replies.count(), missed / ONE_COMMAND_IN);
    answered - began
}
