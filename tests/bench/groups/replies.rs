//! How soon a command that only reads is answered: typed, as a slash command, and by a button.

use std::time::{Duration, Instant};

use crate::contender::{Contender, time_to_answer};
use crate::samples::medians;
use crate::stock::T1_STATUS;
use crate::support::discord::Message;
use crate::support::office::Office;
use crate::table::{Row, Target};
use crate::{Bench, bare};

pub const ROUNDS: usize = 200;

struct Side<'a> {
    office: &'a Office,
    /// What its answers to `status T1` and to the History button say.
    status: &'a str,
    history: &'a str,
    card: Message,
}

pub async fn run(bench: &Bench) {
    let (plain, few, many) = (Office::new().await, bench.few().await, bench.many().await);
    let _bots = [
        bare::contender(&plain).start().await,
        Contender::pactroom(few).start().await,
        Contender::pactroom(many).start().await,
    ];
    let sides = [
        Side::of(&plain, bare::ANSWER, bare::ANSWER).await,
        Side::of(few, T1_STATUS, "History of T1").await,
        Side::of(many, T1_STATUS, "History of T1").await,
    ];
    let typed = async |side: &Side| {
        let sent = Instant::now();
        type_status(side.office, side.status).await.posted_at - sent
    };
    let slash = async |side: &Side| slash_status(side.office, side.status).await;
    let button = async |Side { office, history, card, .. }: &Side| {
        time_to_answer(office.discord.click(card, office.client, bare::BUTTON), history).await
    };
    for (command, [floor, few, many]) in [
        ("Typed `status T1`", medians(ROUNDS, &sides, typed).await),
        ("Slash `status T1`", medians(ROUNDS, &sides, slash).await),
        ("History button", medians(ROUNDS, &sides, button).await),
    ] {
        let row = |tasks: &str, time| Row::new(format!("{command}, {tasks} tasks"), time);
        bench.table.add(row("10", few).beside(bare::NAME, floor).target(Target::AtMost(1.25)));
        bench.table.add(row("10,000", many).beside("10 tasks", few).target(Target::AtMost(1.2)));
    }
}

impl<'a> Side<'a> {
    async fn of(office: &'a Office, status: &'a str, history: &'a str) -> Self {
        Self { office, status, history, card: type_status(office, status).await }
    }
}

async fn type_status(office: &Office, answer: &str) -> Message {
    let command = office.pact(office.client, "status T1");
    office.discord.wait_after(office.team, command, answer).await
}

pub async fn slash_status(office: &Office, answer: &str) -> Duration {
    let Office { discord, team, client, .. } = office;
    time_to_answer(discord.slash(*team, *client, "pact status", &[("task", "T1")]), answer).await
}
