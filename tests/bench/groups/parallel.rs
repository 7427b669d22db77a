//! Four tasks with a slow model, side by side and one after another, under the default `parallel`.

use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::Bench;
use crate::contender::Contender;
use crate::support::model::Turn;
use crate::support::office::Office;
use crate::table::{Row, Target};
use crate::task::{self, ROLES};

const THINKING: Duration = Duration::from_secs(5);

pub async fn run(bench: &Bench) {
    let office = Office::new().await;
    let _bot = Contender::pactroom(&office).start().await;
    for role in ROLES {
        task::precede_turns(&office, role, Turn::new().delay(THINKING));
    }
    let mut in_turn = Duration::ZERO;
    for number in 1..=2 {
        in_turn += task::deliver(&office, number).await.took();
    }
    let began = Instant::now();
    join_all((3..=6).map(|number| task::deliver(&office, number))).await;
    let together = began.elapsed();
    for number in 7..=8 {
        in_turn += task::deliver(&office, number).await.took();
    }
    assert!(in_turn >= THINKING * 4 * ROLES.len() as u32, "the model was not slow");
    let row = Row::new("Four tasks side by side, slow model", together);
    bench.table.add(row.beside("one after another", in_turn).target(Target::OneIn(3.0)));
}
