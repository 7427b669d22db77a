//! A month-end case from its file to its audit record.

use pactroom::demo::month_end::{self, COMMENTARY, EVIDENCE, PACKAGE};

use super::{Scene, Story, survives};
use crate::support::office::Office;

struct Case;

impl Story for Case {
    const COMMAND: &str = "close";

    fn prepare(&self, office: &Office) {
        let Office { team, lead, operations, .. } = office;
        office.play(month_end::agents);
        office.replace_room(&format!(
            "[rooms.finance]\nkind = 'close'\nteam = {team}\n\
             reviewers = [{lead}]\npreparers = [{operations}]\n"
        ));
    }

    async fn tell(&self, scene: &Scene) {
        let (reviewer, preparer) = (scene.lead, scene.operations);
        scene.attach(preparer, "check 2026-10", &[("2026-10.csv", PACKAGE.as_ref())]);
        scene.next("EX-003 v1").await;
        scene.next("The analyst's summary").await;
        scene.type_command(preparer, &format!("comment EX-003 {COMMENTARY}"));
        scene.next("nothing shows it yet").await;
        scene.type_command(preparer, &format!("evidence EX-003 {EVIDENCE}"));
        scene.click(&scene.next("recommends approval").await, reviewer, "Approve v3").await;
        scene.type_command(reviewer, "close EX-003");
        scene.type_command(reviewer, "export EX-003");
        scene.next("here is the").await;
    }

    async fn check(&self, office: &Office) {
        let case = office.status("EX-003").await;
        assert_eq!((&case["phase"], &case["revision"]), (&"closed".into(), &3.into()));
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_case_ends_the_same_however_often_the_bot_is_killed() {
    survives(Case).await;
}
