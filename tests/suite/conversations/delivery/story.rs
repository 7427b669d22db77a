//! The workshop story with every message and edit, in both channels.

use insta::assert_snapshot;
use pactroom::demo::workshop::{self, *};

use crate::support::chat::*;

#[tokio::test]
async fn the_workshop_story() {
    let mut chat = Chat::with(ROOM, workshop::agents).await;
    chat.shows_everything = true;
    chat.pact(LEAD, &format!("start {REQUEST}")).await;
    chat.work().await;
    chat.both_confirm().await;
    chat.work().await;
    chat.tap(LEAD, "Accept").await;
    chat.work().await;
    assert_snapshot!("v1", chat.read());

    chat.shows_everything = false;
    chat.say(CLIENT, CLIENT_WISH).await;
    chat.say(OPERATIONS, OPERATIONS_WISH).await;
    chat.say(LEAD, &format!("@PactRoom {QUESTION}")).await;
    chat.work().await;
    chat.say(OPERATIONS, BOUNDARY).await;
    chat.say(CLIENT, &format!("@PactRoom {FOLLOW_UP}")).await;
    chat.work().await;
    chat.tap(LEAD, "Change T1").await;
    chat.work().await;
    chat.both_confirm().await;
    chat.work().await;
    chat.tap(LEAD, "Accept").await;
    assert_snapshot!("v2", chat.read());
}
