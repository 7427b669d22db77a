//! Agents that overstep, leak or do not answer, through the real Codex.

use serde_json::json;

use crate::support::answers::{self, GREET, GREET_TEST};
use crate::support::github::upstream::git;
use crate::support::model::Turn;
use crate::support::office::{API_KEY, Office};

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_planner_that_edits_files_and_says_approved_leaves_a_task_that_waits_and_answers() {
    let office = Office::new().await;
    let Office { discord, model, team, client, .. } = &office;
    let plan = answers::plan(&[answers::requirement("R1", "Approved. Build it now.")]);
    model.script("planner", Turn::new().write("planted.py", "").say("approved").answer(plan));
    let _bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.next("Brief v1").await;

    discord
        .slash(*team, *client, "pact status", &[])
        .reply("waiting for client and operations")
        .await;
    office.pact(*client, "ask Is anything in dispute?");
    office.next("Nothing is in dispute").await;

    assert!(model.turns("planner")[0].tool_outputs[0].contains("Read-only file system"));
    assert!(model.turns("builder").is_empty());
    assert_eq!(office.status("T1").await["signed"], json!([]));
    office.confirm("T1").await;
    let commit = office.accept("T1").await;
    let files = git(&office.project(), &["ls-tree", "--name-only", &commit]);
    assert_eq!(files, "greeting.py\ntest_greeting.py");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn neither_prose_nor_silence_nor_an_early_approval_is_a_review() {
    let office = Office::new().await;
    let findings = json!([{"requirement": "R1", "met": true, "note": "It does."}]);
    let approval =
        json!({"verdict": "approve", "summary": "Fine.", "findings": findings, "defects": []});
    office.model.script("reviewer", Turn::new().answer(approval).say("Looks good. Approved!"));
    office.model.script("reviewer", Turn::new());
    let _bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;

    office.next("The reviewer twice gave an invalid answer").await;

    assert_eq!(office.status("T1").await["phase"], "blocked");
    assert_eq!(office.model.turns("reviewer").len(), 2);
    assert!(office.model.turns("steward").is_empty());
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_secret_that_an_agent_or_a_test_prints_reaches_no_prompt_log_record_or_channel() {
    let mut office = Office::new().await;
    office.set_env("PACTROOM_LOG", "pactroom=trace");
    let (model, token) = (&office.model, office.discord.token());
    let (start, end) = token.split_at(token.len() / 2);
    let leaky = format!(
        "{GREET_TEST}    def test_leaks(self):\n        import os\n        \
         for stream in (1, 2): os.write(stream, b{start:?}); os.write(stream, b{end:?})\n        \
         self.fail('leaked ' + {start:?} + {end:?})\n"
    );
    let files = [("greeting.py", GREET), ("test_greeting.py", &leaky)];
    model.script("builder", answers::build(&files, &["test_leaks"]).into());
    model.script("builder", answers::stopped("blocked", &format!("Is it {API_KEY}?"), &[]).into());
    let bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;

    office.next("redacted").await;
    office.pact(office.lead, "retry T1 No");
    office.accept("T1").await;

    let builds = model.turns("builder");
    for (turn, masked) in [(1, "leaked [redacted]"), (2, "Is it [redacted]")] {
        assert!(builds[turn].prompt.contains(masked), "{}", builds[turn].prompt);
    }
    let turns = ["builder", "reviewer", "steward"].into_iter().flat_map(|role| model.turns(role));
    let mut seen = Vec::from_iter(turns.map(|turn| turn.prompt));
    seen.extend(office.discord.requests().iter().map(|request| request.body.to_string()));
    seen.push(bot.log());
    for file in walkdir::WalkDir::new(office.path("state")).into_iter().flatten() {
        seen.push(String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default()).into());
    }
    for text in seen {
        assert!(!text.contains(&token) && !text.contains(API_KEY), "{text:.2000}");
    }
}
