//! Terms, images and amendments.

use insta::assert_snapshot;

use super::*;

#[tokio::test]
async fn no_model_runs_until_every_owner_has_adopted() {
    let mut chat = opened(PROMO).await;
    terms(&mut chat, LEAD, LEAD_TERMS, PORTRAIT).await;
    chat.tap(LEAD, "Adopt").await;
    terms(&mut chat, CREATOR, CREATOR_TERMS, DRAWINGS).await;
    chat.read();
    let creators = chat.button("Adopt").line;
    for (who, line) in [
        (LEAD, &*creators),
        (LEAD, "negotiate H1"),
        (LEAD, "retry H1"),
        (CREATOR, "adopt H1"),
        (CREATOR, "adopt H1 v1 00000000"),
        (CREATOR, &creators.replace("v1", "v2")),
    ] {
        chat.say(who, &format!("/court {line}")).await;
    }
    assert_snapshot!(works_to(&mut chat, "awaiting_terms").await);
    assert_eq!(turns(&chat), [0, 0, 0]);
}

#[tokio::test]
async fn prose_starts_only_the_drafter_whose_lines_bind_nobody_until_adopted() {
    let mut chat = opened(PROMO).await;
    terms(&mut chat, LEAD, LEAD_TERMS, PORTRAIT).await;
    chat.tap(LEAD, "Adopt").await;
    chat.agents.queue("drafter", json!({"lines": ["forbid asset selfie"]}));
    chat.press(CREATOR, &chat.button("Set my terms"), CREATOR_WORDS).await;
    let card = works_to(&mut chat, "awaiting_terms").await;
    assert!(card.contains("`forbid asset portrait`") && card.contains("`credit \"Visuals: Sam\"`"));
    assert_eq!(turns(&chat), [2, 0, 0]);
    let repair = &chat.agents.prompts("drafter")[1];
    assert!(repair.contains("No image is called selfie"));
    assert!(!repair.contains("require asset portrait") && !repair.contains("portrait.png"));
}

#[tokio::test]
async fn faulty_terms_and_uploads_are_refused_and_change_nothing() {
    let mut chat = at_bundle().await;
    let (before, portrait) = (chat.row("H1").await, PORTRAIT[0].1);
    let mut vast = portrait.to_vec();
    vast[16..24].copy_from_slice(&[20_000_u32.to_be_bytes(); 2].concat());
    let heavy = [portrait, &vec![0; 10 << 20]].concat();
    for file in [
        ("notes.png", &b"Not a picture"[..]),
        ("logo.svg", b"<svg onload='alert(1)'/>"),
        ("cut.png", &portrait[..14]),
        ("vast.png", &vast),
        ("heavy.png", &heavy),
        ("Portrait.JPG", DRAWINGS[0].1),
    ] {
        terms(&mut chat, CREATOR, "panels 4", &[("fine.png", portrait), file]).await;
    }
    for lines in ["forbid asset fine", "panels 61", "closing “Bye", "panels 4\npanels 5"] {
        terms(&mut chat, CREATOR, lines, &[]).await;
    }
    assert_snapshot!(chat.read());
    assert_eq!(chat.row("H1").await, before);
}

#[tokio::test]
async fn a_renamed_upload_of_a_forbidden_image_is_still_caught() {
    let mut chat = adopted(PROMO, EASY_TERMS).await;
    terms(&mut chat, LEAD, "require asset hero", &[("Hero.png", PORTRAIT[0].1)]).await;
    chat.tap(LEAD, "Adopt").await;
    let mut sly = board();
    sly["panels"][2]["assets"] = json!(["hero"]);
    chat.agents.queue("proposer", sly.clone());
    chat.agents.queue("proposer", sly);
    // The advocate recommends both, and that counts for nothing against the clerk.
    let said = works_to(&mut chat, "stopped").await;
    assert!(said.contains("`forbid asset portrait` · in panel 3 (as hero)"), "{said}");
    assert!(court(&mut chat, LEAD, "freeze H1 v2").await.contains("does not pass the clerk"));
}

#[tokio::test]
async fn while_a_question_waits_no_model_runs_and_only_its_owner_can_answer() {
    let mut chat = at_question().await;
    let (before, allow) = (chat.row("H1").await, chat.button("Allow").line);
    let as_adoption = allow.replace("allow H1 A1", "adopt H1 v2");
    for line in [&allow, "decline H1 A1", &as_adoption, "negotiate H1", "retry H1"] {
        chat.say(CREATOR, &format!("/court {line}")).await;
    }
    for line in ["allow H1 A1", "allow H1 A1 00000000", &allow.replace("A1", "A2")] {
        chat.say(LEAD, &format!("/court {line}")).await;
    }
    chat.restart().await;
    assert_eq!(chat.row("H1").await, before);
    chat.wait("25h").await;
    chat.wait("25h").await;
    assert_snapshot!(chat.read());
    assert_eq!(turns(&chat), [0, 1, 1]);

    court(&mut chat, LEAD, &allow).await;
    let after = chat.row("H1").await;
    assert_eq!(
        after["terms"]["lead"],
        json!({"revision": 2, "hash": before["hash"], "adopted": true})
    );
    assert_eq!(after["terms"]["creator"], before["terms"]["creator"]);
}

#[tokio::test]
async fn declining_stops_the_run_and_its_words_inform_the_next() {
    let mut chat = at_question().await;
    let allow = chat.button("Allow");
    chat.press(LEAD, &chat.button("Decline"), "The client asked for a face.").await;
    chat.press(LEAD, &allow, "").await;
    assert_snapshot!(works_to(&mut chat, "stopped").await);
    assert_eq!(turns(&chat), [0, 1, 1]);

    chat.press(CREATOR, &chat.button("Negotiate again"), "Try a silhouette.").await;
    assert!(works_to(&mut chat, "awaiting_owner").await.contains("A2 · A question for lead"));
    let prompt = &chat.agents.prompts("proposer")[1];
    for told in ["The client asked for a face.", "Try a silhouette.", "Close on Sam"] {
        assert!(prompt.contains(told), "{told}");
    }
}
