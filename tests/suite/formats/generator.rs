//! Writes a sample of the current format from a scripted story.
//!
//! `PACTROOM_WRITE_SAMPLE=tests/samples/vN.zip tests/run formats::generator` keeps it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use pactroom::demo::month_end::PACKAGE;
use pactroom::demo::signal::{CREATOR_TERMS, CREATOR_WORDS, DRAWINGS, LEAD_TERMS, PORTRAIT};
use pactroom::tools::agents::AgentError;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use super::*;
use crate::support::answers::{GREET, greeting, plan, requirement, stopped};
use crate::support::chat::{CLIENT, LEAD, Move, OPERATIONS, Player};
use crate::support::github::upstream::Upstream;

const ROOMS: &str = r#"
[rooms.a-workshop]
team = 1001
engine = 1002
leads = [2001]
stakeholders = { client = [2002], operations = [2003, 2004] }

[rooms.finance]
kind = "close"
team = 1021
entities = { NLG-PL = 1022 }
reviewers = [2001]
preparers = [2003]
two_person = true
controls = { currencies = ["EUR", "PLN"] }

[rooms.promo]
kind = "court"
team = 1011
engine = 1012
owners = { lead = [2001], creator = [2002], music = [2003] }

[rooms.shop]
team = 1031
engine = 1032
leads = [2001]
publishers = [2001]
stakeholders = { client = [2002], operations = [2003] }
tests = { setup = "true", checks = "echo shown >shown.txt", show = "shown.txt", timeout = "5m" }
branch = "main"
"#;

#[tokio::test]
async fn scripted_story_covers_every_stored_phase_field_and_job() {
    let upstream = Upstream::empty();
    upstream.push("main", &[("shop.py", "")]);
    let rooms = format!("{ROOMS}repo = {:?}\n", upstream.path());
    let mut chat = Chat::configure(tempfile::tempdir().unwrap(), &rooms, play_any_role);
    fs::write(chat.path("rooms.toml"), rooms).unwrap();
    chat.agents.model.set("scripted".into()).unwrap();
    chat.restart().await;

    fill_workshop(&mut chat).await;
    fill_finance(&mut chat).await;
    fill_promo(&mut chat).await;
    fill_shop(&mut chat, &upstream).await;
    leave_work_pending(&mut chat).await;
    chat.shut_down().await;
    chat.read();

    let kept = std::env::var_os("PACTROOM_WRITE_SAMPLE").map(PathBuf::from);
    let sample = kept.unwrap_or(chat.path("sample.zip"));
    write_sample(&chat, &sample);
    decoding::assert_sample_is_complete_and_decodes(&sample).await;
}

fn write_sample(chat: &Chat, sample: &Path) {
    let messages =
        Vec::from_iter(chat.recorder.record().messages.iter().map(PostedMessage::from_part));
    fs::write(chat.path("messages.json"), serde_json::to_vec_pretty(&messages).unwrap()).unwrap();
    for arguments in [
        "backup backup.tar",
        "export T1 --room a-workshop --out receipts/delivery",
        "export H1001 --out receipts/court",
        "export EX-003 --out receipts/close",
    ] {
        let (code, output) = chat.cli(&Vec::from_iter(arguments.split(' ')));
        assert_eq!(code, 0, "{arguments}: {output}");
    }
    let mut archive = zip::ZipWriter::new(File::create_new(sample).unwrap());
    let roots =
        ["rooms.toml", "messages.json", "backup.tar", "receipts"].map(|root| chat.path(root));
    let paths =
        roots.iter().flat_map(walkdir::WalkDir::new).map(|entry| entry.unwrap().into_path());
    for path in paths.filter(|path| path.is_file()) {
        let name = path.strip_prefix(chat.path("")).unwrap();
        archive.start_file_from_path(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(&fs::read(&path).unwrap()).unwrap();
    }
    archive.finish().unwrap();
}

fn fail_with_outage() -> Move {
    Move::Fail(AgentError::Unavailable { cause: "The provider is down.".into(), until: None })
}

fn fail_permanently() -> Move {
    Move::Fail(AgentError::Failed("The model refused.".into()))
}

/// "T1 v1 HASH", as the matter is now.
async fn format_reference(chat: &mut Chat, id: &str) -> String {
    let row = chat.row(id).await;
    format!("{id} v{} {}", row["revision"], row["hash"].as_str().unwrap())
}

async fn confirm_task(chat: &mut Chat, id: &str) {
    let reference = format_reference(chat, id).await;
    for person in [CLIENT, OPERATIONS] {
        chat.pact(person, &format!("confirm {reference}")).await;
    }
}

async fn start_task(chat: &mut Chat, id: &str, phase: &str) {
    chat.pact(LEAD, &format!("start Work for {id}")).await;
    chat.work().await;
    confirm_task(chat, id).await;
    chat.work_until_phase(id, phase).await;
}

async fn accept_task(chat: &mut Chat) {
    chat.tap(LEAD, "Accept").await;
    chat.work().await;
}

/// T2 replaces T1 R1. The room is restored once, so later tasks start at T1003.
async fn fill_workshop(chat: &mut Chat) {
    chat.say(CLIENT, "Visitors should feel welcome. It's about the café's name.").await;
    let files = [("tone.txt", &b"Warm"[..]), PORTRAIT[0]];
    let mut first = plan(&[requirement("R1", "Greet by name."), requirement("R2", "Be brief.")]);
    first["out_of_scope"] = json!(["Waving"]);
    chat.agents.queue("planner", first);
    chat.say_with(LEAD, "/pact start Greet visitors", &files).await;
    chat.work().await;
    let mut built = greeting(GREET);
    built.files.extend(
        [(".gitignore", "*.log"), ("a.log", "")].map(|(path, text)| (path.into(), text.into())),
    );
    let inspected =
        json!({"requirement": "R2", "tests": [], "why_untested": "It is a matter of style."});
    built.answer["coverage"].as_array_mut().unwrap().push(inspected);
    chat.agents.queue("builder", built);
    chat.agents.queue(
        "steward",
        json!({"summary": "Greets.", "how_to_try": "Run it.", "limitations": ["English only."]}),
    );
    confirm_task(chat, "T1").await;
    chat.work().await;
    accept_task(chat).await;

    let mut replacing = plan(&[requirement("R1", "Greet with a comma.")]);
    replacing["replaces"] = json!([{"task": "T1", "requirement": "R1"}]);
    chat.agents.queue("planner", replacing);
    chat.agents.queue("builder", greeting(&format!("{GREET}# With a comma.\n")));
    start_task(chat, "T2", "awaiting_acceptance").await;
    accept_task(chat).await;
    chat.back_up_and_restore().await;
    fs::remove_file(chat.path("backup.tar")).unwrap();

    let mut undecided = plan(&[]);
    let owners = ["client", "operations"];
    undecided["open_decisions"] =
        json!([{"id": "D1", "question": "Which?", "owners": owners, "options": ["A", "B"]}]);
    chat.agents.queue("planner", undecided);
    chat.say_with(CLIENT, "/pact request Decide something", &files).await;
    chat.tap(LEAD, "Start").await;
    chat.work_until_phase("T1003", "awaiting_decision").await;
    chat.pact(CLIENT, "decide T1003 D1 #1").await;
    chat.pact(CLIENT, "request Something for later").await;

    start_task(chat, "T1004", "awaiting_acceptance").await;
    for _ in 0..3 {
        chat.agents.queue("reviewer", answers::request_changes("A blank name is greeted."));
    }
    start_task(chat, "T1005", "blocked").await;
    chat.agents.queue("builder", fail_with_outage());
    start_task(chat, "T1006", "paused").await;
    start_task(chat, "T1007", "building").await;
    chat.pact(LEAD, "cancel T1007").await;
    // An objection parks each task in its phase until `leave_work_pending` lifts it.
    for (id, phase) in PARKED_TASKS.into_iter().chain([("T1012", "building")]) {
        start_task(chat, id, phase).await;
        chat.pact(CLIENT, &format!("object {id} Wait")).await;
    }
    chat.pact(LEAD, "ask What is open?").await;
    chat.work().await;
}

const PARKED_TASKS: [(&str, &str); 4] =
    [("T1008", "building"), ("T1009", "testing"), ("T1010", "reviewing"), ("T1011", "preparing")];

async fn fill_shop(chat: &mut Chat, upstream: &Upstream) {
    chat.channel = SHOP;
    let request_packages =
        || stopped("needs_packages", "It is needed.", &[("requirements.txt", "a\n")]);
    chat.agents.queue("builder", request_packages());
    start_task(chat, "T1001", "awaiting_permission").await;
    chat.tap(LEAD, "Allow").await;
    chat.work().await;
    accept_task(chat).await;
    chat.pact(LEAD, "refresh T1001").await;
    chat.work().await;
    let commit = chat.row("T1001").await["commit"].take();
    let publish = format!("publish T1001 {}", commit.as_str().unwrap());
    chat.pact(LEAD, &publish).await;
    chat.work().await;

    for id in ["T1002", "T1003"] {
        chat.agents.queue("builder", request_packages());
        start_task(chat, id, "awaiting_permission").await;
    }

    start_task(chat, "T1004", "awaiting_acceptance").await;
    accept_task(chat).await;
    upstream.disconnect_pushes();
    let commit = chat.row("T1004").await["commit"].take();
    chat.pact(LEAD, &format!("publish T1004 {}", commit.as_str().unwrap())).await;
    start_task(chat, "T1005", "awaiting_acceptance").await;
}

async fn send_close(chat: &mut Chat, person: Player, line: &str) {
    chat.say(person, &format!("/close {line}")).await;
    chat.work().await;
}

async fn upload_package(chat: &mut Chat, period: &str, rows: &str) {
    let line = format!("/close check {period}");
    chat.say_with(OPERATIONS, &line, &[("package.csv", rows.as_bytes())]).await;
}

/// Every control fires, and the cases end in every phase but `investigating`.
pub(super) fn build_package() -> String {
    let material = (10..=16)
        .map(|number| format!("EX-0{number},2026-10,NLG-DE,Sales,A{number},200,100,EUR,VALID,\n"));
    let others = "EX-020,2026-09,NLG-DE,Sales,Late,107,100,USD,VALID,\n\
                  EX-021,2026-10,NLG-DE,Sales,Twice,100,0,EUR,VALID,\n\
                  EX-021,2026-10,NLG-DE,Sales,Twice,many,100,EUR,VALID,\n";
    let rows = [PACKAGE, &material.collect::<String>(), others].concat();
    rows.replace('\n', ",Ada\n").replacen(",Ada\n", ",owner\n", 1)
}

async fn fill_finance(chat: &mut Chat) {
    chat.channel = FINANCE;
    let package = build_package();
    upload_package(chat, "2026-10", &package).await;
    chat.work().await;
    for id in ["EX-003", "EX-010"] {
        send_close(chat, OPERATIONS, &format!("comment {id} A rail strike")).await;
        chat.say_with(OPERATIONS, &format!("/close evidence {id} Invoice 7"), PORTRAIT).await;
        chat.work().await;
        let reference = format_reference(chat, id).await;
        send_close(chat, OPERATIONS, &format!("approve {reference}")).await;
        send_close(chat, LEAD, &format!("approve {reference} It fits")).await;
    }
    send_close(chat, LEAD, "close EX-003 Booked").await;
    let reference = format_reference(chat, "EX-011").await;
    send_close(chat, LEAD, &format!("reject {reference} It is wrong")).await;
    send_close(chat, LEAD, "waive EX-012 The invoice is lost").await;
    send_close(chat, LEAD, "return EX-012 Look again").await;
    for (id, failure) in [("EX-013", fail_permanently()), ("EX-014", fail_with_outage())] {
        chat.agents.queue("investigator", failure);
        send_close(chat, OPERATIONS, &format!("comment {id} Unknown")).await;
    }
    let corrected = package.replace("A15,200", "A15,100");
    let corrected = Vec::from_iter(corrected.lines().filter(|line| !line.starts_with("EX-016")));
    upload_package(chat, "2026-10", &corrected.join("\n")).await;
    chat.work().await;
    chat.tap(OPERATIONS, "Apply").await;
    upload_package(chat, "2026-10", &package).await;
    for line in ["ask EX-007 Why?", "export EX-003", "export 2026-10"] {
        send_close(chat, LEAD, line).await;
    }
}

async fn open_hearing(chat: &mut Chat, id: &str, lead_terms: &str) {
    const MUSIC_TERMS: &str =
        "prefer a quiet score\nrequire text \"Tune in\"\nforbid text \"free\"";
    chat.say(LEAD, &format!("/court open A promo for {id}")).await;
    for (person, terms, images) in [
        (LEAD, lead_terms, PORTRAIT),
        (CLIENT, CREATOR_TERMS, DRAWINGS),
        (OPERATIONS, MUSIC_TERMS, &[]),
    ] {
        chat.say_with(person, format!("/court terms {id}\n{terms}").trim_end(), images).await;
        chat.tap(person, "Adopt").await;
    }
}

fn build_objection(amendment: Value) -> Value {
    json!({"verdict": "object", "objections": ["Panel 3 is too slow."], "amendment": amendment})
}

async fn fill_promo(chat: &mut Chat) {
    chat.channel = PROMO;
    open_hearing(chat, "H1001", LEAD_TERMS).await;
    chat.work().await;
    chat.tap(LEAD, "Allow").await;
    chat.work().await;
    for person in [LEAD, CLIENT, OPERATIONS] {
        chat.tap(person, "Sign").await;
    }
    for line in ["export H1001", "board H1001"] {
        chat.say(LEAD, &format!("/court {line}")).await;
    }
    open_hearing(chat, "H1002", "panels 4").await;
    chat.work().await;
    chat.tap(LEAD, "Sign").await;
    open_hearing(chat, "H1003", LEAD_TERMS).await;
    chat.work_until_phase("H1003", "awaiting_owner").await;
    open_hearing(chat, "H1004", LEAD_TERMS).await;
    chat.work().await;
    chat.say(LEAD, "/court decline H1004 A1 I like the portrait").await;
    for (id, failure) in [("H1005", fail_permanently()), ("H1006", fail_with_outage())] {
        chat.agents.queue("proposer", failure);
        open_hearing(chat, id, "panels 4").await;
        chat.work().await;
    }
    (0..4).for_each(|_| chat.agents.queue("advocate", build_objection(Value::Null)));
    open_hearing(chat, "H1007", "panels 4").await;
    chat.work_until_phase("H1007", "stopped").await;
    chat.say(LEAD, "/court open Abandoned").await;
    chat.say(LEAD, "/court cancel H1008").await;
    chat.say(LEAD, "/court open In plain words").await;
    chat.say_with(LEAD, "/court terms H1009 Keep it short", PORTRAIT).await;
    chat.say_with(CLIENT, &format!("/court terms H1009\n{CREATOR_WORDS}"), DRAWINGS).await;
    chat.work().await;
}

/// Queues a job of each kind, and takes Discord offline so that their messages stay unsent.
async fn leave_work_pending(chat: &mut Chat) {
    chat.channel = WORKSHOP;
    chat.pact(LEAD, "start Wave too").await;
    chat.pact(LEAD, "ask Is that all?").await;
    chat.channel = PROMO;
    open_hearing(chat, "H1010", "panels 4").await;
    open_hearing(chat, "H1011", "panels 4").await;
    chat.recorder.record().is_offline = true;
    chat.work_until("H1010", |row| row["proposals"] == 1).await;
    chat.channel = FINANCE;
    let november = PACKAGE.replace("2026-10", "2026-11").replace("EX-", "NOV-");
    upload_package(chat, "2026-11", &november).await;
    chat.work_until_phase("NOV-003", "investigating").await;
    upload_package(chat, "2026-11", &november).await;
    chat.channel = SHOP;
    chat.tap(LEAD, "Allow").await;
    chat.tap(LEAD, "Accept").await;

    for line in ["refresh T1001", "diff T1001", "status T1002"] {
        chat.pact(LEAD, line).await;
    }
    chat.channel = PROMO;
    for line in ["freeze H1007 v2", "export H1001", "board H1001", "status H1002"] {
        chat.say(LEAD, &format!("/court {line}")).await;
    }
    chat.say(OPERATIONS, "/court terms H1009 No faces, please").await;
    chat.channel = FINANCE;
    for line in ["comment EX-020 It is late", "ask EX-007 And now?", "export 2026-10", "help"] {
        chat.say(LEAD, &format!("/close {line}")).await;
    }
    chat.channel = WORKSHOP;
    for (id, _) in PARKED_TASKS {
        let reference = format_reference(chat, id).await;
        chat.pact(CLIENT, &format!("confirm {reference}")).await;
    }
    for line in
        ["start Say goodbye", "ask Anything new?", "rework T1008 Be polite", "history T1", "help"]
    {
        chat.pact(LEAD, line).await;
    }
    chat.restart_behind().await;
    chat.sql("INSERT INTO identifies VALUES (1904115600000)").await;
}
