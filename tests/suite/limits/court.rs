//! Terms, images, a board and a review of it.

use pactroom::demo::signal::{self, PORTRAIT};
use pactroom::kernel::card::Stored;
use pactroom::kernel::digest::Digest;
use pactroom::kernel::input::{Media, Picture, Upload};
use pactroom::rooms::court::assets::{Assets, Unfit, admit};
use pactroom::rooms::court::board::Board;
use serde_json::{Value, json};

use super::{assert_has, capped};
use crate::support::chat::*;

async fn hearing() -> Chat {
    let room = "[rooms.promo]\nkind = 'court'\nteam = 1001\n\
                owners = { lead = [2001], creator = [2002] }\n";
    let mut chat = Chat::with(room, signal::agents).await;
    chat.say(LEAD, "/court open A promo").await;
    chat.read();
    chat
}

fn image(name: usize, size: u64, (width, height): (u32, u32)) -> Upload {
    let stored = Stored { digest: Digest::of(&name), size };
    let picture = Some(Picture { format: "png".into(), width, height });
    Upload { name: format!("{name}.png"), media: Media::Image, stored, picture }
}

#[test]
fn terms() {
    capped(async {
        let mut chat = hearing().await;
        let many = |count| (0..count).map(|n| format!("prefer take {n}\n")).collect::<String>();
        let long = |size| format!("prefer {}", "é".repeat(size));
        for (at_the_edge, past_it, why) in [
            (many(40), many(41), "more than 40 terms"),
            (long(300), long(301), "longer than 300 characters"),
            ("panels 60".into(), "panels 61".into(), "from 1 to 60"),
            ("seconds 3600".into(), "seconds 3601".into(), "from 1 to 3600"),
        ] {
            for (lines, answer) in [(at_the_edge, "[Adopt"), (past_it, why)] {
                chat.say(LEAD, &format!("/court terms H1\n{lines}")).await;
                assert_has(&chat.read(), answer);
            }
        }
    });
}

#[test]
fn images() {
    capped(async {
        let alone = |size, extent| admit(&mut Assets::new(), &image(0, size, extent));
        alone(10 << 20, (10_000, 10_000)).unwrap();
        assert!(matches!(alone((10 << 20) + 1, (1, 1)), Err(Unfit::TooLarge)));
        assert!(matches!(alone(1, (100_000_001, 1)), Err(Unfit::TooManyPixels(..))));

        for (count, size) in [(60, 1), (10, 10 << 20)] {
            let mut assets = Assets::new();
            (0..count).for_each(|n| drop(admit(&mut assets, &image(n, size, (1, 1))).unwrap()));
            assert!(matches!(admit(&mut assets, &image(count, 1, (1, 1))), Err(Unfit::Full)));
        }
    });
}

#[test]
fn a_board() {
    capped(async {
        let mut assets = Assets::new();
        admit(&mut assets, &image(0, 1, (1, 1))).unwrap();
        let board = |past: usize| -> Board {
            let words = |most: usize| "é".repeat(most + past);
            let panel = json!({
                "seconds": 3600 + past, "visual": words(800), "caption": words(800),
                "assets": vec!["0"; 4 + past],
            });
            let board = json!({
                "title": words(120), "panels": vec![panel; 60 + past], "closing": words(300),
                "credits": vec![words(300); 40 + past],
            });
            serde_json::from_value(board).unwrap()
        };

        board(0).checked(&assets).unwrap();
        let faults = board(1).checked(&assets).unwrap_err().join("\n");
        for fault in [
            "`title` needs 1 to 120",
            "`closing` needs 0 to 300",
            "A credit needs 1 to 300",
            "`visual` needs 1 to 800",
            "`caption` needs 0 to 800",
            "1 to 3600 seconds",
            "over 4 images",
            "1 to 60 panels",
            "at most 40 credits",
        ] {
            assert_has(&faults, fault);
        }
    });
}

#[test]
fn an_advocates_objections() {
    capped(async {
        let mut chat = hearing().await;
        chat.say_with(LEAD, "/court terms H1 panels 4", PORTRAIT).await;
        chat.tap(LEAD, "Adopt").await;
        chat.say_with(CLIENT, "/court terms H1 panels 4", signal::DRAWINGS).await;
        chat.tap(CLIENT, "Adopt").await;
        for (count, size) in [(21, 1), (20, 1000), (1, 1001), (1, 1)] {
            let objections = vec!["é".repeat(size); count];
            let review =
                json!({"verdict": "object", "objections": objections, "amendment": Value::Null});
            chat.agents.queue("advocate", review);
        }
        chat.work().await;
        chat.read();

        let prompts = chat.agents.prompts("advocate");
        let repairs = prompts.iter().map(|prompt| prompt.contains("at most 20 objections"));
        assert_eq!(Vec::from_iter(repairs), [false, true, false, true]);
        assert_eq!(chat.phase("H1").await, "stopped");
    });
}
