//! A question mark after a command, in every kind of room.

use pactroom::kernel::grammar::{Commands, Parser};
use pactroom::rooms::{close, court, delivery};

use crate::support::chat::{Chat, OUTSIDER};

fn only_reading_may_be_asked<C: Commands + std::fmt::Debug>(reads: &[&str], orders: &[&str]) {
    let mut parser = Parser::<C>::default();
    assert!(C::READING.iter().all(|verb| parser.grammar.verb(verb).is_some()));
    let mut parsed = |line: &str| parser.parse(line).ok().map(|command| format!("{command:?}"));
    for end in ["?", " ?", "?!", "\u{202F}??"] {
        for line in reads {
            assert_eq!(parsed(&format!("{line}{end}")), Some(parsed(line).unwrap()), "{line}{end}");
        }
        for line in orders {
            assert!(parsed(line).is_some() && parsed(&format!("{line}{end}")).is_none(), "{line}");
        }
    }
}

#[test]
fn a_question_mark_is_passed_over_only_by_commands_that_read() {
    only_reading_may_be_asked::<delivery::command::Command>(
        &["status", "status `T1`", "brief T1 v2", "evidence T1", "diff T1", "history T1", "mine"],
        &["cancel T1", "refresh T1", "confirm T1 v1 0123abcd"],
    );
    only_reading_may_be_asked::<court::command::Command>(
        &["status H1", "board H1", "history H1", "export H1"],
        &["cancel H1", "revoke H1", "sign H1 v1 0123abcd"],
    );
    only_reading_may_be_asked::<close::command::Command>(
        &["status EX-003", "history EX-003", "export 2026-10"],
        &["retry EX-003", "apply P2"],
    );
}

#[tokio::test]
async fn asking_for_a_tasks_status_gives_it() {
    let mut chat = Chat::new().await.at_brief().await;
    chat.say(OUTSIDER, "@PactRoom status T1?").await;
    assert!(chat.read().contains("to confirm v1"));
}
