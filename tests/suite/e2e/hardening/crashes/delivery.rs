//! A delivery task from request to receipt.

use super::super::reply_to;
use super::{Scene, Story, survives};
use crate::support::github::upstream::git;
use crate::support::office::Office;

struct Task;

impl Story for Task {
    const COMMAND: &str = "pact";

    async fn tell(&self, scene: &Scene) {
        scene.type_command(scene.lead, "start Greet visitors");
        let brief = scene.next("/pact confirm T1 v1").await;
        let line = scene.offer("confirm T1").await.1;
        reply_to(scene, scene.type_command(scene.operations, &line)).await;
        scene.click(&brief, scene.client, "Confirm v1").await;
        let summary = scene.next("/pact accept T1 v1").await;
        scene.click(&summary, scene.lead, "Accept").await;
        scene.next("Receipt for T1 v1").await;
    }

    async fn check(&self, office: &Office) {
        let (task, project) = (office.status("T1").await, office.project());
        assert_eq!((&task["phase"], &task["repairs"]), (&"accepted".into(), &0.into()));
        let commit = task["commit"].as_str().unwrap();
        let branches = git(&project, &["branch", "--format=%(refname:short) %(objectname)"]);
        assert_eq!(branches, format!("main {commit}\npact/T1 {commit}"));
        assert_eq!(git(&project, &["rev-parse", &format!("pactroom/kept/{commit}")]), commit);
        git(&project, &["fsck", "--strict"]);
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_task_ends_the_same_however_often_the_bot_is_killed() {
    survives(Task).await;
}
