//! Each message arrives once and in order, and notifies only whom it should.

use std::time::Duration;

use super::*;
use crate::support::discord::{Fault, On, Permission};

const ANSWER: &str = "Nothing is waiting";

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_post_whose_answer_is_lost_appears_once_also_when_its_nonce_is_forgotten() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let _bot = office.serve().await;

    for count in [1, 2] {
        discord.fault(On::post(*team).containing(ANSWER), Fault::StoreThenDrop);
        let search = discord.fault(On::history(*team), Fault::Hold);
        office.pact(*client, "mine");
        search.hit(1).await;
        if count == 2 {
            discord.expire_nonces();
        }
        search.release();
        settled(&office).await;
        assert_eq!(showing(&office, ANSWER).len(), count);
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_post_that_was_stored_before_a_kill_appears_once() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let bot = office.serve().await;
    discord.fault(On::post(*team).containing(ANSWER), Fault::StoreThenHold);
    office.pact(*client, "mine");
    office.next(ANSWER).await;
    drop(bot);
    discord.expire_nonces();

    let _bot = office.serve().await;
    settled(&office).await;
    assert_eq!(showing(&office, ANSWER).len(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_post_that_was_still_on_its_way_at_a_kill_keeps_its_nonce() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let bot = office.serve().await;
    let slow = discord.fault(On::post(*team).containing(ANSWER).times(2), Fault::Hold);
    office.pact(*client, "mine");
    slow.hit(1).await;
    drop(bot);

    let _bot = office.serve().await;
    slow.hit(2).await;
    slow.release();
    settled(&office).await;
    assert_eq!(showing(&office, ANSWER).len(), 1);
}

fn assert_whole_and_in_order(office: &Office, rules: usize) {
    let text: String = showing(office, "Rule ").iter().map(Message::text).collect();
    let numbers = text.split("** Rule ").skip(1).map(|rule| rule.split(' ').next().unwrap());
    assert!(numbers.map(|number| number.parse::<usize>().unwrap()).eq(1..=rules), "{text}");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_429_on_the_second_part_and_a_502_on_the_fourth_lose_and_repeat_nothing() {
    let office = Office::new().await;
    office.model.script("planner", Turn::new().answer(long_plan(15)));
    let part = |nth| On::post(office.team).containing("** Rule ").nth(nth);
    let limit = office.discord.fault(part(2), Fault::RateLimit(Duration::from_millis(50)));
    // The second part is sent twice, so the fourth is the fifth request.
    let outage = office.discord.fault(part(5), Fault::Status(502));
    let _bot = office.serve().await;

    first_brief(&office).await;

    assert_eq!((limit.hits(), outage.hits()), (1, 1));
    assert_whole_and_in_order(&office, 15);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn serenitys_limiter_keeps_within_the_buckets() {
    let mut office = Office::new().await;
    office.edit_config(&format!("api_url = '{}'", office.discord.api_url()), "");
    office.set_env("HTTPS_PROXY", office.discord.https_proxy());
    office.set_env("SSL_CERT_FILE", office.discord.ca_file().display().to_string());
    let Office { discord, team, client, .. } = &office;
    discord.limit_rate(Duration::from_millis(700));
    office.model.script("planner", Turn::new().answer(long_plan(40)));
    let _bot = office.serve().await;

    let brief = first_brief(&office).await;
    discord.click(&brief, *client, "Confirm v1");
    office.next("**client** confirmed").await;
    let asked = discord.slash(*team, *client, "pact brief", &[("task", "T1")]);

    assert_eq!(asked.reply("/pact confirm T1 v1").await.messages.last().unwrap().files.len(), 1);
    assert_whole_and_in_order(&office, 40);
    assert_eq!(discord.look(|world| world.rate_limited()), 0);
    assert!(showing(&office, "Open tasks")[0].pinned);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn mentions_in_peoples_and_agents_words_ping_nobody() {
    let office = Office::new().await;
    let Office { discord, team, engine, lead, client, operations, .. } = &office;
    let (role, bystander) = (discord.bot_role(office.guild), discord.user("Bo"));
    let loud = format!("@everyone @here <@&{role}> <@{bystander}> <@!{lead}>");
    let mut plan = answers::plan(&[answers::requirement("R1", &loud)]);
    plan["objective"] = loud.as_str().into();
    office.model.script("planner", Turn::new().answer(plan));
    let _bot = office.serve().await;

    discord.slash(*team, *lead, "pact start", &[("text", &loud)]);
    let brief = office.next("/pact confirm T1 v1").await;
    discord.slash(*team, *client, "pact object", &[("task", "T1"), ("text", &loud)]);
    let objection = office.next("objects to").await;
    office.next("**client** objects").await;
    let asked = discord.slash(*team, *client, "pact brief", &[("task", "T1")]);
    let private = asked.reply("everyone").await.messages;
    settled(&office).await;

    let thread = discord.threads(*engine)[0].id;
    let public = [*team, *engine, thread].into_iter().flat_map(|id| discord.messages(id));
    let pings = public.chain(private).filter(|one| !one.pinged.is_empty());
    let pings: Vec<_> = pings.map(|one| (one.id, one.pinged)).collect();
    assert_eq!(pings, [(brief.id, vec![*client, *operations]), (objection.id, vec![*lead])]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_message_that_can_never_be_sent_is_parked_and_reported() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let _bot = office.serve().await;
    let refusal =
        discord.fault(On::post(*team).containing(ANSWER).always(), Fault::Error(403, 50013));

    office.pact(*client, "mine");
    settled(&office).await;
    let asked = office.pact(*client, "status");

    assert!(reply_to(&office, *team, asked).await.contains("1 message of mine could not be sent"));
    let printed = String::from_utf8(office.run(&["status"]).await.stdout).unwrap();
    assert!(printed.contains("Could not send a message") && printed.contains("permissions"));
    assert_eq!(refusal.hits(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_card_whose_files_are_refused_keeps_its_words_and_buttons() {
    let office = Office::new().await;
    let _bot = office.serve().await;
    first_brief(&office).await;
    office.discord.revoke(office.team, Permission::AttachFiles);

    let reply = reply_to(&office, office.team, office.pact(office.client, "brief T1")).await;

    assert!(reply.contains("Discord refused the files"));
    assert_eq!(reply.labels(), ["Confirm v1", "Object"]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_private_answer_outlasts_a_brief_outage() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let _bot = office.serve().await;
    first_brief(&office).await;
    discord.fault(On::new("POST", "/interactions/*/*/callback"), Fault::Status(502));
    discord.fault(On::new("PATCH", "/webhooks/*/*/messages/*"), Fault::Status(502));

    let asked = discord.slash(*team, *client, "pact brief", &[("task", "T1")]);

    assert!(asked.reply("Brief v1").await.is_ephemeral());
}
