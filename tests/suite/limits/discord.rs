//! What a command may bring, and what a card may hold.

use pactroom::discord::render::parts;
use pactroom::engine::input::Event;
use pactroom::kernel::card::{Button, Card, Content, File, Stored, Tone};
use pactroom::kernel::digest::Digest;

use super::{assert_has, capped};
use crate::e2e::hardening::reply_to;
use crate::support::answers::usual;
use crate::support::chat::*;
use crate::support::discord;
use crate::support::office::Office;

#[test]
fn a_commands_text() {
    capped(async {
        let mut chat = Chat::new().await;
        for (size, answer) in [(6000, "take Q1"), (6001, "more than 6000 characters")] {
            chat.pact(CLIENT, &format!("request {}", "é".repeat(size))).await;
            assert_has(&chat.read(), answer);
        }
    });
}

#[test]
#[ignore = "needs tests/run"]
fn a_commands_files() {
    capped(async {
        let office = Office::new().await;
        let Office { discord, team, lead, .. } = &office;
        let _bot = office.serve().await;

        // A file that is no text is turned down only once it has been taken in.
        for (size, answer) in [(25 << 20, "cannot read"), ((25 << 20) + 1, "larger than 25 MB")] {
            let file = discord::File::new("a.bin", vec![0; size]);
            let sent = discord.say_with_files(*team, *lead, "/pact request This", &[file]);
            assert_has(&reply_to(&office, sent).await, answer);
        }
    });
}

#[test]
fn a_cards_messages_and_buttons() {
    capped(async {
        let line = "word ".repeat(300);
        let card =
            |paragraphs| (0..paragraphs).fold(Card::default(), |card, _| card.line(&line).gap());
        let (whole, abridged) = (parts(&card(15)), parts(&card(16)));
        assert_eq!((whole.len(), whole[14].files.len(), abridged.len()), (15, 0, 15));
        let Content::Text(attached) = &abridged[14].files[0].content else { panic!() };
        assert_eq!(attached.matches("word").count(), 16 * 300);

        let buttons = (0..26).map(|n| Button::new("Show", Tone::Neutral, n));
        assert_eq!(parts(&buttons.fold(card(1), Card::button))[0].buttons.len(), 25);
    });
}

#[test]
fn a_cards_files() {
    capped(async {
        const MIB: u64 = 1 << 20;
        for (sizes, attached, named) in [
            (&[20 * MIB + 1, 20 * MIB][..], 1, "file0"),
            (&[20 * MIB, 4 * MIB, 1], 2, "file2"),
            (&[1; 10], 9, "file9"),
        ] {
            let files = sizes.iter().enumerate().map(|(n, &size)| {
                File::stored(format!("file{n}"), Stored { digest: Digest::of(&n), size })
            });
            let part = parts(&Card::saying("Here.").attach(files)).remove(0);
            assert_eq!(part.files.len(), attached);
            assert!(part.text.ends_with(&format!("Too large to attach: {named}")), "{}", part.text);
        }
    });
}

#[test]
fn lists_and_suggestions() {
    capped(async {
        let mut chat =
            Chat::with(&format!("limits.model_commands_per_hour = 99\n{ROOM}"), usual).await;
        for open in 1..=51 {
            chat.pact(LEAD, "start Greet").await;
            assert_eq!(chat.message_with("📋").text.contains("Not shown"), open > 12);
            chat.read();
            if open >= 50 {
                chat.pact(LEAD, "status").await;
                assert_eq!(chat.read().contains("Not shown: 1 older task"), open == 51);
            }
        }
        let (asked, answer) = tokio::sync::oneshot::channel();
        chat.apply(Event::Complete("Greet".into(), Some(asked))).await;
        assert_eq!(answer.await.unwrap().len(), 25);
    });
}

#[test]
fn the_remarks_that_agents_read() {
    capped(async {
        let mut chat = Chat::new().await;
        for n in 1..=61 {
            chat.say(CLIENT, &n.to_string()).await;
        }
        let kept = chat.sql("SELECT remark ->> 'text' FROM remarks ORDER BY id").await;
        assert_eq!(kept, Vec::from_iter((2..=61).map(|n| n.to_string())));
    });
}
