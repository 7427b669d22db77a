//! Commands on one case of a close room, with few and with many cases open.

use crate::contender::{Contender, Running, time_to_answer};
use crate::samples::medians;
use crate::support::discord::File;
use crate::support::finance;
use crate::support::office::Office;
use crate::table::{Row, Target};
use crate::{Bench, stock};

pub async fn run(bench: &Bench) {
    let rooms = [room(500).await, room(20).await];
    // An approval of other facts is refused, but written to the ledger, so it can be repeated.
    let stale = [("case", "R1"), ("version", "v1"), ("hash", "00000000")];
    for (verb, options) in [("status", &stale[..1]), ("approve", &stale)] {
        let time = async |(office, _): &(Office, Running)| {
            let command = format!("close {verb}");
            let sent = office.discord.slash(office.team, office.lead, &command, options);
            time_to_answer(sent, "R1 v1").await
        };
        let [many, few] = medians(21, &rooms, time).await;
        let row = Row::new(format!("`/close {verb}` on one of 500 cases"), many);
        bench.table.add(row.beside("one of 20", few).target(Target::AtMost(1.5)));
    }
}

async fn room(cases: usize) -> (Office, Running) {
    let office = finance::office().await;
    let bot = Contender::pactroom(&office).start().await;
    let header = "record_id,period,entity,cost_centre,account,actual,forecast,currency\n";
    let rows = (1..=cases).map(|number| format!("R{number},2026-10,DE,CC,Rent,200,100,EUR\n"));
    let file = File::new("rows.csv", header.to_owned() + &rows.collect::<String>());
    office.discord.say_with_files(office.team, office.lead, "/close check 2026-10", &[file]);
    office.next("the investigator is through").await;
    stock::at_rest(&office).await;
    (office, bot)
}
