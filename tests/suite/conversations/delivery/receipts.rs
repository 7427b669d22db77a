//! The receipt of an acceptance, and its export.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use insta::assert_snapshot;
use pactroom::kernel::card::Content;
use pactroom::tools::receipt_key::ReceiptKey;
use serde_json::{Value, json};

use crate::support::answers::{self, GREET, GREET_TEST, plan, requirement};
use crate::support::chat::*;
use crate::support::github::upstream::{Upstream, git, make_executable, write_files};

fn export(chat: &Chat) {
    let (code, said) = chat.cli(&["export", "T1", "--out", "out"]);
    assert_eq!(code, 0, "{said}");
}

fn key(chat: &Chat) -> ReceiptKey {
    ReceiptKey::of(&chat.config().state).unwrap()
}

#[tokio::test]
async fn the_posted_receipt_is_the_exported_one_and_verifies_without_a_config() {
    let mut chat = Chat::new().await.at_summary().await;
    let too_early = chat.cli(&["export", "T1", "--out", "out"]);
    assert_eq!(
        too_early,
        (1, "pactroom: T1 has nothing to export until the lead accepts it\n".into())
    );
    assert!(!chat.path("out").exists());
    chat.tap(LEAD, "Accept").await;
    chat.work().await;
    assert_snapshot!(chat.read());
    chat.pact(LEAD, "change T1 Later work changes no receipt").await;
    chat.read();

    export(&chat);
    assert!(chat.cli(&["export", "T1", "--out", "out"]).1.contains("is not empty"));
    for file in chat.message_with("Receipt for").files {
        let Content::Stored(stored) = file.content else { panic!() };
        let exported = fs::read(chat.path("out").join(&file.name)).unwrap();
        assert!(chat.config().state.files().read(stored).unwrap() == exported, "{}", file.name);
    }
    let receipt: Value =
        serde_json::from_slice(&fs::read(chat.path("out/receipt.json")).unwrap()).unwrap();
    assert_eq!(receipt["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(receipt["predicate"]["brief"]["signatures"]["client"]["act"]["source"], "9002");

    fs::remove_file(chat.path("config.toml")).unwrap();
    let public = key(&chat).public();
    assert!(chat.cli(&["verify", "out"]).1.contains(public.split(' ').nth(1).unwrap()));
    let (code, said) = chat.cli(&["verify", "out", "--key", &public]);
    assert_eq!(code, 0);
    assert_snapshot!(chat.stable(said.split_once("SHA256:").unwrap().0));
    let other = key(&Chat::new().await).public();
    assert_eq!(chat.cli(&["verify", "out", "--key", &other]).0, 1);
}

#[tokio::test]
async fn one_changed_byte_anywhere_fails_the_export() {
    let chat = Chat::new().await.at_acceptance().await;
    export(&chat);
    let verify = || chat.cli(&["verify", "out"]).0;
    for name in ["receipt.json", "receipt.json.sig", "report.html", "source/greeting.py"] {
        let path = chat.path("out").join(name);
        let original = fs::read(&path).unwrap();
        let mut changed = original.clone();
        changed[original.len() * 3 / 4] ^= 1;
        fs::write(&path, changed).unwrap();
        assert_eq!(verify(), 1, "{name} was changed");
        fs::remove_file(&path).unwrap();
        assert_eq!(verify(), 1, "{name} was removed");
        fs::write(&path, original).unwrap();
        assert_eq!(verify(), 0);
    }
    fs::write(chat.path("out/source/extra.py"), "").unwrap();
    assert_eq!(verify(), 1);
    fs::remove_file(chat.path("out/source/extra.py")).unwrap();
    fs::set_permissions(chat.path("out/source/greeting.py"), fs::Permissions::from_mode(0o755))
        .unwrap();
    assert_eq!(verify(), 1);
}

#[tokio::test]
async fn a_soundly_signed_receipt_still_has_to_keep_every_rule() {
    let chat = Chat::new().await.at_acceptance().await;
    export(&chat);
    let sound: Value =
        serde_json::from_slice(&fs::read(chat.path("out/receipt.json")).unwrap()).unwrap();
    let client = sound["predicate"]["brief"]["signatures"]["client"].clone();
    let other = &sound["predicate"]["brief"]["signatures"]["operations"];
    let padded = json!({"client": client, "operations": client, "nobody": other});
    for (place, value, complaint) in [
        ("/brief/signatures", padded, "a signature for no seat"),
        ("/brief/terms/brief/objective", json!("Something else"), "do not have the hash"),
        ("/brief/signatures", json!({"client": client}), "operations has not signed"),
        ("/brief/signatures/operations", client, "each seat needs its own signer"),
        ("/matter", json!("T2"), "another matter's"),
        ("/commit/tree", json!("0".repeat(40)), "another commit"),
        ("/base", json!("0".repeat(40)), "about another brief or commit"),
        ("/tests/problems", json!(["It fails."]), "did not pass"),
        ("/tests/cited", json!({}), "R1 has neither a test nor a reason"),
        ("/review/verdict", json!("request_changes"), "did not approve"),
        ("/review/findings/0/met", json!(false), "R1 is not met"),
    ] {
        let mut receipt = sound.clone();
        *receipt["predicate"].pointer_mut(place).unwrap() = value;
        fs::write(chat.path("out/receipt.json"), receipt.to_string()).unwrap();
        fs::write(
            chat.path("out/receipt.json.sig"),
            key(&chat).sign(receipt.to_string().as_bytes()),
        )
        .unwrap();
        let (code, said) = chat.cli(&["verify", "out"]);
        assert!(code == 1 && said.contains(complaint), "{place}: {said}");
    }
}

#[tokio::test]
async fn links_modes_submodules_and_gits_own_order_of_names_verify() {
    let upstream = Upstream::empty();
    upstream.push_with("main", |checkout| {
        write_files(checkout, &[("a.b", "1"), ("a/b", "2"), ("a0", "3"), ("run.sh", "true")]);
        make_executable(&checkout.join("run.sh"));
        std::os::unix::fs::symlink("a/b", checkout.join("link")).unwrap();
        fs::create_dir(checkout.join("a/vendored")).unwrap();
        git(
            checkout,
            &[
                "update-index",
                "--add",
                "--cacheinfo",
                &format!("160000,{},a/vendored", "1".repeat(40)),
            ],
        );
    });
    let room = format!("{ROOM}repo = {:?}\nbranch = 'main'", upstream.path());
    let chat = Chat::with(&room, answers::usual).await.at_acceptance().await;
    export(&chat);
    assert!(chat.path("out/source/a/vendored").is_dir());
    assert_eq!(chat.cli(&["verify", "out"]).0, 0);
}

#[tokio::test]
async fn the_page_shows_peoples_and_agents_words_as_words() {
    let (chat, markup) = (Chat::new().await, "<script>alert('x')</script>");
    chat.agents.queue("planner", plan(&[requirement("R1", markup)]));
    let code = format!("{GREET}# </pre>{markup}\n");
    let files =
        [("greeting.py", &*code), ("test_greeting.py", GREET_TEST), ("<img src=x>.txt", "\n")];
    chat.agents.queue("builder", answers::build(&files, &["test_greets"]));
    chat.agents.queue(
        "steward",
        json!({"summary": markup, "how_to_try": markup, "limitations": [markup]}),
    );
    let chat = chat.at_acceptance().await;
    export(&chat);
    let page = fs::read_to_string(chat.path("out/report.html")).unwrap();
    assert_eq!(page.matches("alert(").count(), 5);
    assert!(!page.contains("<script") && !page.contains("<img") && !page.contains("http:"));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn stock_ssh_keygen_accepts_the_signature() {
    let chat = Chat::new().await.at_acceptance().await;
    export(&chat);
    fs::write(chat.path("allowed_signers"), format!("pactroom {}\n", key(&chat).public())).unwrap();
    let accepts = || {
        let line = "ssh-keygen -Y verify -f allowed_signers -I pactroom -n pactroom \
                    -s out/receipt.json.sig < out/receipt.json";
        Command::new("sh")
            .args(["-c", line])
            .current_dir(chat.path(""))
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(accepts());
    assert_eq!(chat.cli(&["verify", "out", "--key", "allowed_signers"]).0, 0);
    let receipt = fs::read_to_string(chat.path("out/receipt.json")).unwrap();
    fs::write(chat.path("out/receipt.json"), receipt.replace("Clara", "Clare")).unwrap();
    assert!(!accepts());
}
