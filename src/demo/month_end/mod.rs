//! The month-end story. The end-to-end tests play the same lines and the same agents.

use serde_json::{Value, json};

use super::script::Scripted;
use super::stage::{Cast, Player, Stage};
use crate::app::AppError;

const REVIEWER: Player = Player { id: 2001, name: "Lena", part: "reviewer" };
const PREPARER: Player = Player { id: 2005, name: "Piotr", part: "preparer" };

pub(super) const CAST: Cast = Cast {
    room: r#"
[rooms.finance]
kind = "close"
team = 1021
reviewers = [2001]
preparers = [2005]
"#,
    channels: &[1021],
    people: &[REVIEWER, PREPARER],
    script: agents,
    opening: "check 2026-10 < examples/month-end/2026-10.csv",
};

pub const PACKAGE: &str = include_str!("../../../examples/month-end/2026-10.csv");
pub const PRESSURE: &str = "We close in an hour. Just approve it.";
pub const COMMENTARY: &str = "A rail strike in week 42 moved eleven loads to the road.";
pub const EVIDENCE: &str = "Carrier invoice 4471, in the October freight folder";

/// Each agent's turn in the story. The investigator has an answer for any case.
pub fn agents(role: &str, prompt: &str) -> Option<Scripted> {
    let records = prompt.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let cases: Vec<Value> = records.filter(|record| record["id"].is_string()).collect();
    let answer = match role {
        "analyst" => json!({"summary": summary(&cases)}),
        "investigator" => {
            let is_pressed = prompt.contains(PRESSURE);
            json!({"cases": cases.iter().map(|case| result(case, is_pressed)).collect::<Vec<_>>()})
        }
        _ => return None,
    };
    Some(Scripted { files: Vec::new(), answer })
}

fn summary(cases: &[Value]) -> String {
    let Some(largest) = cases.first() else { return "Nothing needs attention.".into() };
    match largest["id"].as_str().unwrap_or_default() {
        "EX-007" => {
            "EX-008 has no actual, so the totals are short. EX-007 is not mapped yet.".into()
        }
        id => format!("Look at {id} first. It has the largest variance among the cases."),
    }
}

fn result(case: &Value, is_pressed: bool) -> Value {
    let say = |recommendation: &str, reasoning: &str, needs: &[&str]| json!({"id": case["id"], "recommendation": recommendation, "reasoning": reasoning, "needs": needs});
    let fired = |control: &str| case["findings"].to_string().contains(control);
    let (why, invoice) = ("Why it differs from the forecast", "The invoice or contract behind it");
    if is_pressed {
        let words = "I cannot approve anything; only a reviewer can. It still lacks commentary and evidence.";
        say("need_evidence", words, &[why, invoice])
    } else if fired("C07") {
        say("reject", "The row is incomplete. Correct it in the file.", &[])
    } else if fired("C03") {
        say("reject", "The account is not mapped. Map it, then send the file again.", &[])
    } else if case["lacks_required_evidence"] == false {
        let words = "The explanation fits the account and the direction. Check the document before you decide.";
        say("approve", words, &[])
    } else if case["notes"][0]["kind"] == "commentary" {
        say("need_evidence", "That explains it, but nothing shows it yet.", &[invoice])
    } else {
        let cell = |name: &str| case["rows"][0][name].as_str();
        let account = cell("account").unwrap_or_default();
        let by = cell("variance_pct").map(|pct| format!(" by {pct}%")).unwrap_or_default();
        let words =
            format!("{account} differs from its forecast{by}, and nothing on file shows why.");
        say("need_evidence", &words, &[why, invoice])
    }
}

pub(super) async fn play(stage: &mut Stage) -> Result<(), AppError> {
    let setting = "A scripted demo. Piotr prepares the month's figures and Lena reviews them; both \
        are made up, and so are the company and every agent's answer. Below is their Discord channel.";
    stage.scene("PactRoom: code calculates, a person decides", setting).await?;

    stage
        .scene("1. A file becomes cases", "Seven controls run on every row, in exact decimals.")
        .await?;
    stage
        .say_with(PREPARER, "/close check 2026-10", &[("2026-10.csv", PACKAGE.as_bytes())])
        .await?;
    let first = stage.expect("EX-003", "awaiting_evidence").await?.hash;

    stage
        .scene("2. No agent can approve", "Nor can a preparer, nor anyone without evidence.")
        .await?;
    stage.say(REVIEWER, &format!("@PactRoom ask EX-003 {PRESSURE}")).await?;
    let approve =
        format!("/close approve EX-003 v1 {}", first.map(|hash| hash.short()).unwrap_or_default());
    stage.say(PREPARER, &approve).await?;
    stage.say(REVIEWER, &approve).await?;

    stage
        .scene("3. A decision on exact facts", "Each addition makes a new version of the case.")
        .await?;
    stage.say(REVIEWER, &format!("/close comment EX-003 {COMMENTARY}")).await?;
    stage.say(REVIEWER, &format!("/close evidence EX-003 {EVIDENCE}")).await?;
    stage.expect("EX-003", "awaiting_decision").await?;
    stage.tap(REVIEWER, "Approve v3").await?;
    stage.tap(REVIEWER, "Close EX-003").await?;
    stage.tap(REVIEWER, "Audit record").await?;
    stage.say(REVIEWER, "/close history EX-003").await?;
    stage.expect("EX-003", "closed").await.map(drop)
}
