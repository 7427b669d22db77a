//! A confirmation, which is on disk before it is answered: in quiet, and while four builds run.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::Value;
use walkdir::WalkDir;

use super::lists::matters;
use super::replies::slash_status;
use crate::contender::{Contender, time_to_answer};
use crate::samples::{interleaved, medians};
use crate::support::model::{Gate, Turn};
use crate::support::office::Office;
use crate::table::{Row, Target};
use crate::{Bench, bare, stock};

const IN_QUIET: usize = 100;
const UNDER_LOAD: usize = 300;
const BUILDS: usize = 4;
/// Keeps a core and the disk busy, and counts its rounds.
const BUILD: &str = "while :; do head -c 1M /dev/urandom | gzip >out.gz; echo >>rounds; done";

enum Side {
    Bare,
    TwoSyncs,
    Confirmation,
}

pub async fn run(bench: &Bench) {
    let open = (IN_QUIET + UNDER_LOAD + BUILDS) as u32;
    let (plain, office) = (Office::new().await, stock::office(open + 2, open).await);
    // Builds leave one agent free.
    office.edit_config("[agents]\n", &format!("[agents]\nparallel = {}\n", BUILDS + 1));
    let _floor = bare::contender(&plain).start().await;
    let bot = Contender::pactroom(&office).start().await;
    let mut tasks = matters(&office).await.into_iter().filter(|task| task["open"] == true);

    let mut journal = File::create(office.path("journal")).unwrap();
    let time = async |side: &Side| match side {
        Side::Bare => slash_status(&plain, bare::ANSWER).await,
        Side::TwoSyncs => sync(&mut journal) + sync(&mut journal),
        Side::Confirmation => confirm(&office, office.client, &tasks.next().unwrap()).await,
    };
    let sides = [Side::Bare, Side::TwoSyncs, Side::Confirmation];
    let [floor, syncs, quiet] = medians(IN_QUIET, &sides, time).await;
    let row =
        |measure, time| Row::new(measure, time).beside("bare bot and two syncs", floor + syncs);
    bench.table.add(row("Confirmation, stored and answered", quiet).target(Target::AtMost(1.0)));

    for task in tasks.by_ref().take(BUILDS) {
        let building = Gate::default();
        office.model.script("builder", Turn::new().spawn(BUILD).hold(&building));
        confirm(&office, office.client, &task).await;
        confirm(&office, office.operations, &task).await;
        building.reached().await;
    }
    let before = rounds_built(&office);
    let time = async |side: &Side| match side {
        Side::Bare => slash_status(&plain, bare::ANSWER).await,
        Side::TwoSyncs => sync(&mut journal) + sync(&mut journal),
        Side::Confirmation => confirm(&office, office.client, &tasks.next().unwrap()).await,
    };
    let [slow_floor, slow_syncs, loaded] =
        interleaved(UNDER_LOAD, &sides, time).await.map(|times| times.percentile(99));
    let after = rounds_built(&office);
    assert_eq!(after.len(), BUILDS);
    assert!(before.iter().zip(&after).all(|(before, after)| before < after), "a build stood still");
    bot.stop().await;
    let is_signed = |task: &&Value| task["open"] == true && task["signed"][0] == "client";
    assert_eq!(matters(&office).await.iter().filter(is_signed).count(), open as usize);
    let measure = "Confirmation while four builds run, 99th percentile";
    bench.table.add(row(measure, loaded).target(Target::AtMost(5.0)));
    let measure = "The bare bot and two syncs while four builds run, 99th percentiles";
    bench.table.add(row(measure, slow_floor + slow_syncs));
}

/// Times the answer, and then waits for the announcement that follows it.
async fn confirm(office: &Office, person: u64, task: &Value) -> Duration {
    let Office { discord, team, .. } = office;
    let [id, hash] = ["id", "hash"].map(|field| task[field].as_str().unwrap());
    let options = [("task", id), ("version", "v1"), ("hash", hash)];
    let command = discord.slash(*team, person, "pact confirm", &options);
    let announced = format!("confirmed **{id} v1**");
    let announced = discord.wait_after(*team, command.id, &announced);
    let time = time_to_answer(command, "Done.").await;
    announced.await;
    // The task's cards and the board follow, each with a write of its own.
    tokio::time::sleep(Duration::from_millis(15)).await;
    time
}

/// Appends one page and syncs it, as a commit to SQLite's log does.
fn sync(journal: &mut File) -> Duration {
    let began = Instant::now();
    journal.write_all(&[1; 4096]).unwrap();
    journal.sync_data().unwrap();
    began.elapsed()
}

fn rounds_built(office: &Office) -> Vec<u64> {
    let files = WalkDir::new(office.path("state/jobs")).sort_by_file_name().into_iter().flatten();
    let counters = files.filter(|file| file.file_name() == "rounds");
    counters.map(|counter| counter.metadata().unwrap().len()).collect()
}
