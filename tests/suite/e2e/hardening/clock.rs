//! A clock that jumps.

use pactroom::engine::Alarm;
use pactroom::engine::input::{Event, Input};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::rig::{Rig, settings};
use crate::support::chat::*;

#[tokio::test]
async fn a_sleeping_engine_wakes_for_one_reminder_however_far_the_clock_has_jumped() {
    let (_dir, config) = settings();
    let mut rig = Rig::open(&config).await;
    rig.pact(LEAD, "start Greet visitors").await;
    let (before, room) = (rig.wire.0.borrow().posts.len(), rig.host.engine.rooms().remove(0).name);
    let (inputs, mut queue) = mpsc::unbounded_channel();
    let (unproved, closing) = (CancellationToken::new(), CancellationToken::new());
    let alarm = Alarm::new().unwrap();
    let due = rig.field("T1", "wake_at").await.parse::<jiff::Timestamp>().unwrap();
    *rig.now.lock().unwrap() = due - jiff::SignedDuration::from_millis(50);

    let jump = async {
        // The engine goes to sleep in the same step in which it answers.
        let (event, answered) = Event::ping();
        inputs.send(Input { room, event }).ok();
        answered.await.unwrap();
        *rig.now.lock().unwrap() += jiff::SignedDuration::from_hours(10 * 365 * 24);
        rig.wire.until(|channel| channel.posts.len() > before).await;
        closing.cancel();
    };
    tokio::join!(rig.host.engine.serve(&mut queue, &alarm, &unproved, &closing), jump).0.unwrap();

    rig.host.engine.settle().await.unwrap();
    let reminders = rig.wire.0.borrow().posts[before..].to_vec();
    assert!(reminders.len() <= 2 && reminders[0].contains("T1"), "{reminders:#?}");
}

#[tokio::test]
async fn what_was_spent_under_a_clock_that_ran_ahead_holds_nobody_up() {
    let limits = "[limits]\ntokens_per_day = 100\nmodel_commands_per_hour = 1\n";
    let mut chat = Chat::with(&format!("{limits}{ROOM}"), crate::support::answers::usual).await;
    chat = chat.at_brief().await;

    chat.wait("-8760h").await;
    chat.pact(LEAD, "start Wave too").await;
    chat.work().await;

    assert_eq!(chat.phase("T2").await, "awaiting_confirmation", "{}", chat.read());
    chat.read();
}

#[tokio::test]
async fn a_task_is_finished_and_verifies_while_the_clock_goes_backwards() {
    let mut chat = Chat::new().await.at_brief().await;
    chat.tap(CLIENT, "Confirm").await;
    chat.wait("-48h").await;
    chat.tap(OPERATIONS, "Confirm").await;
    chat.wait("-48h").await;
    chat.tap(LEAD, "Accept").await;
    chat.wait("-48h").await;

    assert!(chat.read().contains("Receipt for T1 v1"));
    assert_eq!(chat.cli(&["verify"]).0, 0);
}
