//! A hearing from its opening to its export.

use pactroom::demo::signal::{self, *};

use super::super::reply_to;
use super::{Scene, Story, survives};
use crate::support::office::Office;

struct Hearing;

impl Story for Hearing {
    const COMMAND: &str = "court";

    fn prepare(&self, office: &Office) {
        let Office { team, lead, client, .. } = office;
        office.play(signal::agents);
        office.replace_room(&format!(
            "[rooms.promo]\nkind = 'court'\nteam = {team}\n\
             owners = {{ lead = [{lead}], creator = [{client}] }}\n"
        ));
    }

    async fn tell(&self, scene: &Scene) {
        let (lead, creator) = (scene.lead, scene.client);
        scene.type_command(lead, &format!("open {REQUEST}"));
        for (owner, terms, images) in
            [(lead, LEAD_TERMS, PORTRAIT), (creator, CREATOR_TERMS, DRAWINGS)]
        {
            scene.attach(owner, &format!("terms H1\n{terms}"), images);
            reply_to(scene, scene.type_command(owner, &scene.offer("adopt").await.1)).await;
        }
        scene.type_command(lead, &scene.offer("allow").await.1);
        let (bundle, sign) = scene.offer("sign").await;
        reply_to(scene, scene.type_command(lead, &sign)).await;
        scene.click(&bundle, creator, "Sign v2").await;
        scene.type_command(lead, "export H1");
        scene.next("Receipt for H1").await;
    }

    async fn check(&self, office: &Office) {
        assert_eq!(office.status("H1").await["phase"], "signed");
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_hearing_ends_the_same_however_often_the_bot_is_killed() {
    survives(Hearing).await;
}
