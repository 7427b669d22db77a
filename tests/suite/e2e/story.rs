//! The workshop story and the repair path, with the real Codex writing the files.

use pactroom::demo::workshop::{self, *};

use crate::support::answers::{self, GREET, GREET_WRONGLY};
use crate::support::github::upstream::git;
use crate::support::office::{Office, eventually};

const EXAMPLE: &str =
    include_str!("../../../examples/workshop-registration/workshop_registration.py");

#[tokio::test]
#[ignore = "needs tests/run"]
async fn typed_commands_take_both_revisions_to_acceptance() {
    let office = Office::new().await;
    office.play(workshop::agents);
    let Office { discord, team, lead, client, operations, .. } = &office;
    let (team, mention) = (*team, format!("<@{}>", discord.bot_id()));
    let _bot = office.serve().await;

    discord.say(team, *lead, &format!("{mention} start {REQUEST}"));
    let confirm_v1 = office.offered("confirm", "T1").await;
    discord.say(team, *client, &format!("{mention} {confirm_v1}"));
    discord.say(team, *operations, &format!("{mention} /pact {confirm_v1}"));
    let first = office.accept("T1").await;

    discord.say(team, *client, CLIENT_WISH);
    discord.say(team, *operations, OPERATIONS_WISH);
    discord.say(team, *lead, &format!("{mention} {QUESTION}"));
    let answer = office.next("Who wants what").await;
    assert!(answer.contains(&format!("**client** (<@{client}>): A cancelled place goes")));
    assert!(answer.contains(&format!("**operations** (<@{operations}>): Staff approve")));
    discord.say(team, *operations, BOUNDARY);
    office.pact(*lead, "change T1 Hold a place that is cancelled 120 minutes or less before.");

    let confirm_v2 = office.offered("confirm", "T1").await;
    office.pact(*operations, &confirm_v2);
    office.pact(*client, &confirm_v1);
    office.next("T1 v1 has been superseded").await;
    discord.say(team, *client, &format!("{mention} I was told:\n```\n/pact {confirm_v2}\n```"));
    office.next("send that command alone").await;
    let waiting = office.status("T1").await;
    assert_eq!(waiting["phase"], "awaiting_confirmation");
    assert_eq!(
        (&waiting["signed"][0], &waiting["waiting_on"][0]),
        (&"operations".into(), &"client".into())
    );
    assert_eq!(office.model.turns("builder").len(), 1);

    office.pact(*client, &confirm_v2);
    let second = office.accept("T1").await;
    let done = office.status("T1").await;
    assert_eq!((&done["phase"], &done["revision"]), (&"accepted".into(), &2.into()));
    discord.wait_for(team, "9 of 10 requirements have passing tests; R10 by inspection").await;

    let project = office.project();
    eventually("main to move", || (git(&project, &["rev-parse", "main"]) == second).then_some(()))
        .await;
    assert_eq!(git(&project, &["rev-parse", "main^"]), first);
    assert_eq!(git(&project, &["show", "main:workshop_registration.py"]), EXAMPLE.trim());
    let trailers = git(&project, &["log", "-1", "--format=%(trailers)", "main"]);
    let hash = done["hash"].as_str().unwrap();
    assert_eq!(trailers, format!("Pact-Task: T1\nPact-Revision: v2\nPact-Digest: {hash}"));
    let thread = discord.threads(office.engine).remove(0);
    discord.wait_for_nth(thread.id, "**Reviewer:** approved", 2).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn slash_commands_and_buttons_take_four_actions_for_each_revision() {
    let office = Office::new().await;
    office.play(workshop::agents);
    let Office { discord, team, lead, client, operations, .. } = &office;
    let _bot = office.serve().await;
    let confirm_and_accept = async |version: &str| {
        let brief = office.next(&format!("/pact confirm T1 {version}")).await;
        assert_eq!(brief.pinged, [*client, *operations]);
        for person in [client, operations] {
            let answer =
                discord.click(&brief, *person, &format!("Confirm {version}")).answer().await;
            assert!(answer.is_silent());
        }
        let summary = office.next(&format!("Delivery of {version}")).await;
        assert_eq!(summary.pinged, [*lead]);
        assert_eq!(summary.files.len(), 3);
        discord.click(&summary, *lead, "Accept");
        office.next(&format!("accepted **T1 {version}**")).await;
    };

    discord.slash(*team, *lead, "pact start", &[("text", REQUEST)]);
    confirm_and_accept("v1").await;

    discord.say(*team, *client, CLIENT_WISH);
    discord.say(*team, *operations, OPERATIONS_WISH);
    discord.say(*team, *operations, BOUNDARY);
    discord.slash(*team, *client, "pact ask", &[("text", FOLLOW_UP)]);
    let proposal = office.next("Proposed policy").await;

    discord.click(&proposal, *lead, &proposal.buttons[1].label);
    confirm_and_accept("v2").await;
    let done = office.status("T1").await;
    assert_eq!((&done["phase"], &done["revision"]), (&"accepted".into(), &2.into()));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_failing_test_and_then_the_reviewer_each_send_the_builder_back() {
    let office = Office::new().await;
    let model = &office.model;
    model.script("builder", answers::greeting(GREET_WRONGLY).into());
    model.script("builder", answers::greeting(GREET).into());
    model.script("builder", answers::greeting(&format!("{GREET}# Blank names are fine.\n")).into());
    model.script("reviewer", answers::answering(answers::request_changes("A blank name.")).into());
    let _bot = office.serve().await;

    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    let commit = office.accept("T1").await;

    let builds = model.turns("builder");
    assert_eq!(builds.len(), 3);
    assert!(builds[1].prompt.contains("'Go away' != 'Hello, Ada'"));
    assert!(builds[2].prompt.contains("R1 is not met: A blank name."));
    assert!(
        !model.turns("reviewer")[0].prompt.contains("Built it."),
        "it saw the builder's summary"
    );
    assert_eq!(office.status("T1").await["repairs"], 2);
    assert!(
        git(&office.project(), &["show", &format!("{commit}:greeting.py")]).contains("Blank names")
    );
    office.discord.wait_for(office.team, "The reviewer approved, after 2 repairs").await;
}
