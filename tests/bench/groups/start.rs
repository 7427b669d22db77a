//! From starting the process to its IDENTIFY.

use crate::contender::{Contender, times_to_identify};
use crate::support::office::Office;
use crate::table::Row;
use crate::{Bench, bare};

pub async fn run(bench: &Bench) {
    let (empty, plain) = (Office::new().await, Office::new().await);
    let [floor, empty, many] = times_to_identify([
        bare::contender(&plain),
        Contender::pactroom(&empty),
        Contender::pactroom(bench.many().await),
    ])
    .await;
    bench.table.add(Row::new("Start to IDENTIFY, no tasks", empty).beside(bare::NAME, floor));
    bench.table.add(Row::new("Start to IDENTIFY, 10,000 tasks", many).beside("no tasks", empty));
}
