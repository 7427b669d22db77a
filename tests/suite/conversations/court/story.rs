//! The SIGNAL story with every message and edit, and the commands that only read.

use insta::assert_snapshot;

use super::*;
use crate::support::chat::OUTSIDER;

#[tokio::test]
async fn the_signal_story() {
    let mut chat = Chat::with(PROMO, signal::agents).await;
    chat.shows_everything = true;
    chat.say(LEAD, &format!("/court open {REQUEST}")).await;
    terms(&mut chat, LEAD, LEAD_TERMS, PORTRAIT).await;
    chat.tap(LEAD, "Adopt").await;
    terms(&mut chat, CREATOR, CREATOR_WORDS, DRAWINGS).await;
    chat.work().await;
    chat.tap(CREATOR, "Adopt").await;
    chat.work().await;
    chat.tap(CREATOR, "Allow").await;
    chat.tap(LEAD, "Allow").await;
    chat.work().await;
    chat.tap(LEAD, "Sign").await;
    chat.say(LEAD, "/court export H1").await;
    chat.tap(CREATOR, "Sign").await;
    chat.tap(LEAD, "Export").await;
    assert_snapshot!(works_to(&mut chat, "signed").await);
}

#[tokio::test]
async fn anyone_may_read_and_only_owners_may_act() {
    let mut chat = at_question().await;
    for line in
        ["help", "status", "status H1", "mine", "history H1", "board H1", "status H2", "cancel H1"]
    {
        chat.say(OUTSIDER, &format!("/court {line}")).await;
    }
    chat.say(LEAD, "/court mine").await;
    chat.tap(LEAD, "Show H1").await;
    assert_snapshot!(works_to(&mut chat, "awaiting_owner").await);
    assert_eq!(turns(&chat), [0, 1, 1]);
}
