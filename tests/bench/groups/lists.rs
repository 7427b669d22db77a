//! What lists many tasks: `pactroom status`, and the board.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::contender::Contender;
use crate::samples::medians;
use crate::support::office::Office;
use crate::table::Row;
use crate::{Bench, stock};

const STORED: u32 = 1_000;

pub async fn run(bench: &Bench) {
    let (calm, crowded) = (stock::office(STORED, 50).await, stock::office(STORED, 500).await);
    let sides = [(&calm, STORED), (bench.many().await, 10_000)];
    for args in [&["status"][..], &["status", "--json"]] {
        let time = async |(office, stored): &(&Office, u32)| list(office, args, *stored).await;
        let [small, large] = medians(7, &sides, time).await;
        let row = Row::new(format!("`pactroom {}`, 10,000 tasks", args.join(" ")), large);
        bench.table.add(row.grown_from("1,000", small));
    }

    let _bots =
        [Contender::pactroom(&calm).start().await, Contender::pactroom(&crowded).start().await];
    let mut turns = 0..;
    let time = async |office: &&Office| cancel(office, STORED - turns.next().unwrap() / 2).await;
    let [small, large] = medians(9, &[&calm, &crowded], time).await;
    bench.table.add(Row::new("Board update, 500 open tasks", large).grown_from("50", small));
}

/// Every entry of `pactroom status --json`.
pub async fn matters(office: &Office) -> Vec<Value> {
    let output = office.run(&["status", "--json"]).await;
    let mut status: Value = serde_json::from_slice(&output.stdout).unwrap();
    serde_json::from_value(status["matters"].take()).unwrap()
}

async fn list(office: &Office, args: &[&str], stored: u32) -> Duration {
    let began = Instant::now();
    let output = office.run(args).await;
    let took = began.elapsed();
    let listed = String::from_utf8_lossy(&output.stdout).matches("A greeting").count();
    assert_eq!(listed, stored as usize, "{}", String::from_utf8_lossy(&output.stderr));
    took
}

/// From cancelling the newest task until the board no longer shows it.
async fn cancel(office: &Office, newest: u32) -> Duration {
    let (discord, sent) = (&office.discord, Instant::now());
    let command = office.pact(office.lead, &format!("cancel T{newest}"));
    // The board shows twelve tasks, so one that was too old for it now moves up.
    let board = discord.wait_after(office.team, command, &format!("**T{}** A", newest - 12)).await;
    assert!(board.contains("Open tasks") && !board.contains(&format!("**T{newest}**")));
    board.edited_at.unwrap_or(board.posted_at) - sent
}
