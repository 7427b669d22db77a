//! Signatures, the export and its receipt.

use std::fs;

use insta::assert_snapshot;
use pactroom::kernel::card::Content;
use pactroom::kernel::digest::Digest;
use pactroom::tools::receipt_key::ReceiptKey;

use super::*;

async fn both_sign(chat: &mut Chat) {
    chat.tap(LEAD, "Sign").await;
    chat.tap(CREATOR, "Sign").await;
    works_to(chat, "signed").await;
}

fn export(chat: &Chat) -> i32 {
    chat.cli(&["export", "H1", "--out", "out"]).0
}

async fn exported() -> Chat {
    let mut chat = at_bundle().await;
    both_sign(&mut chat).await;
    assert_eq!(export(&chat), 0);
    chat
}

/// The files on the latest message that contains `text`.
fn attached(chat: &Chat, text: &str) -> Vec<(String, Vec<u8>)> {
    let files = chat.message_with(text).files.into_iter().map(|file| {
        let Content::Stored(stored) = file.content else { panic!("{} is not stored", file.name) };
        (file.name, chat.config().state.files().read(stored).unwrap())
    });
    files.collect()
}

#[tokio::test]
async fn one_signature_exports_nothing_and_neither_does_a_revoked_one() {
    let mut chat = at_bundle().await;
    chat.tap(LEAD, "Sign").await;
    chat.tap(LEAD, "Sign").await;
    chat.say(CREATOR, "/court sign H1").await;
    chat.say(CREATOR, "/court revoke H1").await;
    chat.say(LEAD, "/court export H1").await;
    assert_eq!(export(&chat), 1);
    chat.tap(CREATOR, "Sign").await;
    chat.say(LEAD, "/court cancel H1").await;
    chat.say(LEAD, "/court export H1").await;
    chat.say(CREATOR, "/court revoke H1").await;
    assert_snapshot!(works_to(&mut chat, "awaiting_signatures").await);
    assert_eq!(export(&chat), 1);
    assert!(!chat.path("out").exists());
}

#[tokio::test]
async fn new_terms_or_a_new_run_void_signatures_at_once() {
    for line in ["terms H1 panels 4", "terms H1 no faces please", "negotiate H1"] {
        let mut chat = at_bundle().await;
        let old = chat.button("Sign").line;
        both_sign(&mut chat).await;
        assert!(court(&mut chat, CREATOR, line).await.contains("signed no longer stands"));
        assert_eq!((&chat.row("H1").await["signed"], export(&chat)), (&json!([]), 1));
        assert!(chat.message_with("v1 · SIGNAL").text.contains("Withdrawn"));

        chat.work().await;
        if line.starts_with("terms") {
            chat.tap(CREATOR, "Adopt v2").await;
        }
        works_to(&mut chat, "awaiting_signatures").await;
        assert!(court(&mut chat, LEAD, &old).await.contains("not the version that stands now"));
        assert_eq!(chat.row("H1").await["signed"], json!([]));
    }
}

#[tokio::test]
async fn the_export_is_byte_for_byte_what_was_signed() {
    let mut chat = exported().await;
    chat.tap(LEAD, "Export").await;
    works_to(&mut chat, "signed").await;
    let (offered, posted) = (attached(&chat, "v1 · SIGNAL"), attached(&chat, "Receipt for"));
    assert_eq!((offered.len(), posted.len()), (2, fs::read_dir(chat.path("out")).unwrap().count()));
    for (name, bytes) in offered.iter().chain(&posted) {
        assert!(fs::read(chat.path("out").join(name)).unwrap() == *bytes, "{name}");
    }
    assert!(!chat.path("out/portrait.png").exists());
    let (code, said) = chat.cli(&["verify", "out"]);
    assert_eq!(code, 0);
    let script = fs::read_to_string(chat.path("out/script.txt")).unwrap();
    assert_snapshot!(script + "\n" + said.split_once("Signed with").unwrap().0);

    for (name, original) in posted {
        let (path, mut changed) = (chat.path("out").join(&name), original.clone());
        changed[original.len() * 3 / 4] ^= 1;
        fs::write(&path, changed).unwrap();
        assert_eq!(chat.cli(&["verify", "out"]).0, 1, "{name} was changed");
        fs::write(&path, original).unwrap();
    }
}

#[tokio::test]
async fn even_the_hosts_own_key_cannot_vouch_for_another_file_term_or_signature() {
    let chat = exported().await;
    let sound: Value =
        serde_json::from_slice(&fs::read(chat.path("out/receipt.json")).unwrap()).unwrap();
    let (key, record) = (ReceiptKey::of(&chat.config().state).unwrap(), &sound["predicate"]);
    let lead = record["bundle"]["signatures"]["lead"].clone();
    fs::write(chat.path("out/other.txt"), "Other").unwrap();
    let other = json!({"name": "other.txt", "digest": {"sha256": Digest::of_bytes("Other")}});
    for (place, value, complaint) in [
        ("/subject/1", other, "not those that the owners signed"),
        ("/predicate/bundle/terms/board/closing", json!("Bye"), "do not have the hash"),
        ("/predicate/bundle/signatures", json!({"lead": lead}), "creator has not signed"),
        ("/predicate/bundle/signatures/creator", lead, "its own signer"),
        ("/predicate/terms/creator/terms/lines", json!([]), "do not have the hash"),
        ("/predicate/terms/creator/signatures", json!({}), "creator has not signed"),
        ("/predicate/terms/creator", record["terms"]["lead"].clone(), "not those that the bundle"),
    ] {
        let mut receipt = sound.clone();
        *receipt.pointer_mut(place).unwrap() = value;
        let receipt = receipt.to_string();
        fs::write(chat.path("out/receipt.json.sig"), key.sign(receipt.as_bytes())).unwrap();
        fs::write(chat.path("out/receipt.json"), receipt).unwrap();
        let (code, said) = chat.cli(&["verify", "out"]);
        assert!(code == 1 && said.contains(complaint), "{place}: {said}");
    }
}

#[tokio::test]
async fn markup_stays_text_on_both_pages() {
    const MARKUP: &str = "</style><script>alert(1)</script><img src=x>";
    let mut chat = adopted(PROMO, &format!("prefer {MARKUP}")).await;
    let mut marked = board();
    for place in ["/title", "/panels/0/caption", "/panels/0/visual", "/panels/3/visual"] {
        *marked.pointer_mut(place).unwrap() = MARKUP.into();
    }
    chat.agents.queue("proposer", marked);
    chat.work().await;
    court(&mut chat, LEAD, "board H1").await;
    works_to(&mut chat, "awaiting_signatures").await;
    for message in ["You sign exactly", "The whole hearing so far"] {
        let page = String::from_utf8(attached(&chat, message).remove(0).1).unwrap();
        assert!(page.contains("&#60;script&#62;alert(1)") && !page.contains("rehearsal"), "{page}");
        assert!(!["<script", "<img", "http:", "https:"].iter().any(|live| page.contains(live)));
    }
}

#[tokio::test]
async fn a_long_board_with_many_images_fits_a_few_messages() {
    let mut chat = adopted(PROMO, EASY_TERMS).await;
    let copies: Vec<_> = (0..7).map(|at| (format!("shot{at}.png"), DRAWINGS[at % 3].1)).collect();
    let copies: Vec<_> = copies.iter().map(|(name, bytes)| (name.as_str(), *bytes)).collect();
    terms(&mut chat, LEAD, "panels 40", &copies).await;
    chat.tap(LEAD, "Adopt").await;
    let panel = |at| json!({"seconds": 3, "visual": "A shot", "caption": "", "assets": [format!("shot{}", at % 7)]});
    let mut long = board();
    long["panels"] = (0..40).map(panel).collect();
    chat.agents.queue("proposer", long);
    let said = works_to(&mut chat, "awaiting_signatures").await;
    assert_eq!((said.matches("· Panel ").count(), said.matches("\n    📎shot").count()), (40, 8));
    let storyboard = String::from_utf8(attached(&chat, "You sign exactly").remove(0).1).unwrap();
    assert_eq!(storyboard.matches("data:image/png").count(), 3);

    both_sign(&mut chat).await;
    chat.tap(LEAD, "Export").await;
    works_to(&mut chat, "signed").await;
    fs::create_dir(chat.path("saved")).unwrap();
    for (name, bytes) in attached(&chat, "Receipt for") {
        fs::write(chat.path("saved").join(name), bytes).unwrap();
    }
    let images = fs::File::open(chat.path("saved/images.zip")).unwrap();
    zip::ZipArchive::new(images).unwrap().extract(chat.path("saved")).unwrap();
    assert_eq!(chat.cli(&["verify", "saved"]).0, 0);
}
