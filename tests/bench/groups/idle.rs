//! What a bot costs while nothing happens: memory, and wake-ups.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use crate::contender::{Contender, Running, field};
use crate::support::office::Office;
use crate::table::{Figure, Row, Target};
use crate::{Bench, bare, task};

/// Long enough for tokio's spare threads to end.
pub const REST: Duration = Duration::from_secs(11);
const WATCH: Duration = Duration::from_secs(4);

pub async fn run(bench: &Bench) {
    let (empty, plain) = (Office::new().await, Office::new().await);
    let floor = bare::contender(&plain).start().await;
    let empty = Contender::pactroom(&empty).start().await;
    let many = Contender::pactroom(bench.many().await).start().await;
    // The others rest meanwhile.
    let used = memory_after_tasks(bench).await;

    let memory = |when: &str, figure| Row::new(format!("Idle memory, {when}"), figure);
    bench.table.add(memory("no tasks", empty.memory()).beside(bare::NAME, floor.memory()));
    bench.table.add(memory("10,000 tasks", many.memory()).beside("no tasks", empty.memory()));
    let after = format!("after {} tasks have run", bench.tasks);
    bench.table.add(memory(&after, used).beside("no tasks", empty.memory()));

    let (ours, theirs) = tokio::join!(wake_ups(&many), wake_ups(&floor));
    let total = |rates: &BTreeMap<String, f64>| Figure::PerSecond(rates.values().sum());
    bench.table.add(Row::new("Idle wake-ups", total(&ours)).beside(bare::NAME, total(&theirs)));
    for (thread, rate) in ours {
        let measure = format!("Idle wake-ups, thread `{thread}`");
        bench.table.add(Row::new(measure, Figure::PerSecond(rate)).target(Target::Zero));
    }
}

/// Takes tasks to their summary, four at a time, cancels them, and lets the bot rest.
pub async fn memory_after_tasks(bench: &Bench) -> Figure {
    let measure = async || {
        let office = Office::new().await;
        office.configure(&format!("[limits]\nmodel_commands_per_hour = {}", u32::MAX));
        let bot = Contender::pactroom(&office).start().await;
        for four in Vec::from_iter(1..=bench.tasks).chunks(4) {
            join_all(four.iter().map(|number| task::deliver(&office, *number))).await;
            for number in four {
                office.pact(office.lead, &format!("cancel T{number}"));
            }
        }
        sleep(REST).await;
        assert_eq!(office.status(&format!("T{}", bench.tasks)).await["phase"], "cancelled");
        bot.memory()
    };
    *bench.memory_after_tasks.get_or_init(measure).await
}

/// Context switches per second, by the threads' names.
async fn wake_ups(bot: &Running) -> BTreeMap<String, f64> {
    let before = switches(bot);
    sleep(WATCH).await;
    let mut rates = BTreeMap::new();
    for (thread, count) in switches(bot) {
        let new = count - before.get(&thread).unwrap_or(&0);
        *rates.entry(thread.0).or_default() += f64::from(new) / WATCH.as_secs_f64();
    }
    rates
}

/// Each thread's context switches so far, under its name and id.
fn switches(bot: &Running) -> BTreeMap<(String, String), u32> {
    let threads = fs::read_dir(format!("/proc/{}/task", bot.id())).unwrap().flatten();
    let statuses = threads.flat_map(|thread| fs::read_to_string(thread.path().join("status")));
    let counted = statuses.map(|status| {
        let kinds = ["voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"];
        let count = kinds.iter().map(|kind| field(&status, kind).parse::<u32>().unwrap()).sum();
        ((field(&status, "Name").into(), field(&status, "Pid").into()), count)
    });
    counted.collect()
}
