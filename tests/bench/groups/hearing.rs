//! A court hearing with an instant model, for a short board and for one ten times as long.

use std::time::Duration;

use pactroom::demo::signal::{self, DRAWINGS};
use serde_json::json;

use crate::Bench;
use crate::contender::Contender;
use crate::samples::{Samples, medians};
use crate::support::discord::File;
use crate::support::model::Turn;
use crate::support::office::Office;
use crate::table::Row;

const ROUNDS: usize = 5;
const PANELS: [usize; 2] = [4, 40];

pub async fn run(bench: &Bench) {
    let office = Office::new().await;
    let Office { team, lead, client, .. } = &office;
    let owners = format!("owners = {{ lead = [{lead}], creator = [{client}] }}");
    office.replace_room(&format!("[rooms.promo]\nkind = 'court'\nteam = {team}\n{owners}\n"));
    office.play(signal::agents);
    let _bot = Contender::pactroom(&office).start().await;

    let (mut numbers, mut exports) = (1.., Vec::new());
    let time = async |panels: &usize| {
        let (to_bundle, to_receipt) = hear(&office, numbers.next().unwrap(), *panels).await;
        exports.push((*panels, to_receipt));
        to_bundle
    };
    let bundles = medians(ROUNDS, &PANELS, time).await;
    let exports = PANELS.map(|panels| {
        Samples::from_iter(exports.iter().filter(|it| it.0 == panels).map(|it| it.1)).median()
    });
    for (what, [short, long]) in
        [("last adoption to the card to sign", bundles), ("export", exports)]
    {
        bench.table.add(Row::new(format!("A hearing of 4 panels: {what}"), short));
        let row = Row::new(format!("A hearing of 40 panels: {what}"), long);
        bench.table.add(row.grown_from("4 panels", short));
    }
}

async fn hear(office: &Office, number: u32, panels: usize) -> (Duration, Duration) {
    let Office { discord, team, lead, client, .. } = office;
    let mut board = signal::agents("proposer", "").unwrap().answer;
    board["panels"] = json!(Vec::from_iter((0..panels).map(|at| &board["panels"][at % 3])));
    office.model.script("proposer", Turn::new().answer(board));
    discord.say(*team, *lead, "/court open A promo");

    let files: Vec<_> = DRAWINGS.iter().map(|(name, bytes)| File::new(name, bytes)).collect();
    let adopt = async |person, lines: &str, files: &[File]| {
        let line = format!("/court terms H{number} {lines}");
        let sent = discord.say_with_files(*team, person, &line, files);
        let card = discord.wait_after(*team, sent, &format!("/court adopt H{number} ")).await;
        discord.click(&card, person, "Adopt v1")
    };
    adopt(*lead, &format!("panels {panels}"), &[]).await.answer().await;
    let last = adopt(*client, "forbid text free; credit \"Visuals: Sam\"", &files).await;
    let bundle = discord.wait_after(*team, last.id, &format!("/court sign H{number} ")).await;
    assert!(bundle.contains(&format!("{panels} panels")), "{}", bundle.content);

    for person in [lead, client] {
        discord.click(&bundle, *person, "Sign v1").answer().await;
    }
    discord.wait_after(*team, bundle.id, "Every owner has signed").await;
    let export = discord.slash(*team, *lead, "court export", &[("hearing", &format!("H{number}"))]);
    let receipt = discord.wait_after(*team, export.id, &format!("Receipt for H{number}")).await;
    assert_eq!(receipt.files.len(), 7);
    (bundle.posted_at - last.sent_at, receipt.posted_at - export.sent_at)
}
