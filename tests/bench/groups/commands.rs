//! Other slash commands, with 100 and with 10,000 stored tasks, of which as many are open.

use std::time::Duration;

use serde_json::Value;

use super::lists::matters;
use crate::contender::{Contender, time_to_answer};
use crate::samples::medians;
use crate::support::office::Office;
use crate::table::{Row, Target};
use crate::{Bench, stock};

const ROUNDS: usize = 41;
const OPEN: u32 = ROUNDS as u32 + 1;

/// Each with words of its answer. Those that name a task take one open task after another.
const COMMANDS: [(&str, &[&str], &str); 7] = [
    ("status", &[], "Open tasks"),
    ("mine", &[], "T"),
    ("brief", &["task"], "Brief v1"),
    ("object", &["task", "text"], "Done."),
    ("confirm", &["task", "version", "hash"], "Done."),
    ("cancel", &["task"], "Done."),
    ("start", &["text"], "Done."),
];

pub async fn run(bench: &Bench) {
    let offices = [stock::office(100, OPEN).await, stock::office(10_000, OPEN).await];
    let (mut sides, mut bots) = (Vec::new(), Vec::new());
    for office in &offices {
        let mut tasks = matters(office).await;
        tasks.retain(|task| task["open"] == true);
        sides.push((office, tasks));
        bots.push(Contender::pactroom(office).start().await);
    }
    for (verb, options, words) in COMMANDS {
        let mut turns = 0..;
        let time = async |(office, tasks): &&(&Office, Vec<Value>)| {
            let task = &tasks[turns.next().unwrap() / 2];
            let took = slash(office, (verb, options, words), task).await;
            stock::at_rest(office).await;
            took
        };
        let [few, many] = medians(ROUNDS, &[&sides[0], &sides[1]], time).await;
        let row = Row::new(format!("Slash `{verb}`, 10,000 tasks"), many);
        bench.table.add(row.beside("100 tasks", few).target(Target::AtMost(1.2)));
    }
}

async fn slash(
    office: &Office,
    (verb, options, words): (&str, &[&str], &str),
    task: &Value,
) -> Duration {
    let value = |option: &str| match option {
        "task" => task["id"].as_str().unwrap(),
        "hash" => task["hash"].as_str().unwrap(),
        "version" => "v1",
        _ => "Greet visitors",
    };
    let options: Vec<_> = options.iter().map(|option| (*option, value(option))).collect();
    let person = if matches!(verb, "cancel" | "start") { office.lead } else { office.client };
    let sent = office.discord.slash(office.team, person, &format!("pact {verb}"), &options);
    time_to_answer(sent, words).await
}
