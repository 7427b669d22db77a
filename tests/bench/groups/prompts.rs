//! The size of each role's prompt, in a new room and for delivery in one with a long history.

use pactroom::demo::month_end::PACKAGE;
use pactroom::demo::signal::{self, CREATOR_WORDS, DRAWINGS, LEAD_TERMS, PORTRAIT, REQUEST};

use crate::support::discord::File;
use crate::support::finance;
use crate::support::office::Office;
use crate::table::{Figure, Row};
use crate::{Bench, stock, task};

const ROLES: [&str; 5] = ["facilitator", "planner", "builder", "reviewer", "steward"];
const STORED: u32 = 1_000;

pub async fn run(bench: &Bench) {
    let new = sizes(&Office::new().await, 1).await;
    let old = sizes(&stock::office(STORED, 1).await, STORED + 1).await;
    for ((role, new), old) in ROLES.into_iter().zip(new).zip(old) {
        let row = Row::new(format!("The {role}'s prompt, after 1,000 tasks"), old);
        bench.table.add(row.beside("first task", new));
    }
    for (role, size) in court().await.into_iter().chain(close().await) {
        bench.table.add(Row::new(format!("The {role}'s prompt, in the demo's story"), size));
    }
}

async fn sizes(office: &Office, next_task: u32) -> [Figure; ROLES.len()] {
    let _bot = office.serve().await;
    task::deliver(office, next_task).await;
    office.pact(office.client, "ask Is anything in dispute?");
    office.next("Nothing is in dispute").await;
    ROLES.map(|role| size(office, role))
}

async fn court() -> Vec<(&'static str, Figure)> {
    let office = Office::new().await;
    let Office { discord, team, lead, client, .. } = &office;
    let owners = format!("owners = {{ lead = [{lead}], creator = [{client}] }}");
    office.replace_room(&format!("[rooms.promo]\nkind = 'court'\nteam = {team}\n{owners}\n"));
    office.play(signal::agents);
    let _bot = office.serve().await;
    discord.say(*team, *lead, &format!("/court open {REQUEST}"));
    for (owner, terms, images) in [(lead, LEAD_TERMS, PORTRAIT), (client, CREATOR_WORDS, DRAWINGS)]
    {
        let files: Vec<_> = images.iter().map(|(name, bytes)| File::new(name, bytes)).collect();
        let sent =
            discord.say_with_files(*team, *owner, &format!("/court terms H1\n{terms}"), &files);
        let card = discord.wait_after(*team, sent, "/court adopt H1 ").await;
        discord.click(&card, *owner, "Adopt v1").answer().await;
    }
    first_sizes(&office, &["drafter", "proposer", "advocate"]).await
}

async fn close() -> Vec<(&'static str, Figure)> {
    let office = finance::office().await;
    let _bot = office.serve().await;
    let file = File::new("2026-10.csv", PACKAGE);
    office.discord.say_with_files(office.team, office.lead, "/close check 2026-10", &[file]);
    first_sizes(&office, &["analyst", "investigator"]).await
}

async fn first_sizes(office: &Office, roles: &[&'static str]) -> Vec<(&'static str, Figure)> {
    let mut sizes = Vec::new();
    for &role in roles {
        office.model.started(role, 1).await;
        sizes.push((role, size(office, role)));
    }
    sizes
}

/// Of the role's latest turn.
fn size(office: &Office, role: &str) -> Figure {
    Figure::Bytes(office.model.turns(role).pop().unwrap().prompt.len() as f64)
}
