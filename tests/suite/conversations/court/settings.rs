//! Changed seats, and a restored backup.

use insta::assert_snapshot;
use pactroom::tools::agents::AgentError;

use super::*;
use crate::support::chat::Move;
use crate::support::chat::{COLLEAGUE, OPERATIONS};

#[tokio::test]
async fn a_seats_new_holder_adopts_and_signs_for_themselves() {
    let mut chat = at_bundle().await;
    let sign = chat.button("Sign").line;
    court(&mut chat, CREATOR, &sign).await;
    chat.reconfigure(&PROMO.replace("2002", "2004")).await;
    chat.say(LEAD, &format!("/court {sign}")).await;
    assert_snapshot!(works_to(&mut chat, "awaiting_terms").await);
    chat.tap(COLLEAGUE, "Adopt").await;
    works_to(&mut chat, "awaiting_signatures").await;
    assert_eq!((turns(&chat), &chat.row("H1").await["signed"]), ([0, 1, 1], &json!([])));
}

#[tokio::test]
async fn a_new_seat_means_a_new_run_even_if_the_opener_has_gone() {
    let mut chat = at_bundle().await;
    chat.tap(CREATOR, "Sign").await;
    chat.read();
    chat.reconfigure(&PROMO.replace("lead = [2001]", "music = [2003]")).await;
    assert_snapshot!(works_to(&mut chat, "awaiting_terms").await);
    terms(&mut chat, OPERATIONS, "none", &[]).await;
    chat.tap(OPERATIONS, "Adopt").await;
    works_to(&mut chat, "awaiting_signatures").await;
    assert!(chat.agents.prompts("proposer")[1].contains("You speak for creator"));
}

#[tokio::test]
async fn a_seat_that_comes_back_reuses_no_version_of_its_terms() {
    let mut chat = at_bundle().await;
    chat.reconfigure(&PROMO.replace("lead = [2001]", "music = [2003]")).await;
    chat.reconfigure(PROMO).await;
    assert!(court(&mut chat, LEAD, "terms H1 panels 4").await.contains("Terms of lead, v2"));
}

#[tokio::test]
async fn a_restore_voids_adoptions_and_signatures_and_reuses_no_number() {
    let mut chat = at_bundle().await;
    chat.tap(LEAD, "Sign").await;
    chat.back_up_and_restore().await;
    works_to(&mut chat, "awaiting_terms").await;
    let row = chat.row("H1").await;
    assert_eq!((&row["signed"], &row["waiting_on"]), (&json!([]), &json!(["creator", "lead"])));
    assert!(court(&mut chat, LEAD, "terms H1 panels 4").await.contains("Terms of lead, v1002"));
}

#[tokio::test]
async fn successor_in_a_seat_is_named_on_live_cards_and_notified() {
    let mut chat = opened(PROMO).await;
    chat.reconfigure(&PROMO.replace("2002", "2009")).await;
    assert!(chat.read().contains("now waits for"));
    let texts =
        Vec::from_iter(chat.recorder.record().messages.iter().map(|(_, part)| part.text.clone()));
    assert!(texts.iter().all(|text| !text.contains("<@2002>")), "{texts:#?}");
}

#[tokio::test]
async fn pause_ends_when_a_change_of_seat_holder_removes_its_job() {
    let mut chat = adopted(PROMO, EASY_TERMS).await;
    let outage = AgentError::Unavailable { cause: "It is down.".into(), until: None };
    chat.agents.queue("proposer", Move::Fail(outage));
    works_to(&mut chat, "paused").await;
    chat.reconfigure(&PROMO.replace("2002", "2009")).await;
    works_to(&mut chat, "awaiting_terms").await;
}
