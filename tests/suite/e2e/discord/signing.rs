//! Who can sign, and what a click signs.

use pactroom::kernel::digest::Digest;

use super::*;

#[tokio::test]
#[ignore = "needs tests/run"]
async fn twenty_clicks_each_make_two_confirmations_and_one_build_that_blocks_no_question() {
    let office = Office::new().await;
    let Office { discord, team, client, operations, .. } = &office;
    let building = hold(&office, "builder");
    let _bot = office.serve().await;
    let brief = first_brief(&office).await;

    let people = [*client, *operations].repeat(20);
    let clicks: Vec<_> = people.iter().map(|by| discord.click(&brief, *by, "Confirm v1")).collect();
    discord.repeat_event(clicks[0].id);
    for refused in &clicks[2..] {
        assert!(refused.reply("already confirmed").await.is_ephemeral());
    }
    building.reached().await;

    discord.slash(*team, *client, "pact status", &[("task", "T1")]).reply("is at work").await;
    discord.say(*team, *client, &format!("<@{}> is anything in dispute?", discord.bot_id()));
    office.next("Nothing is in dispute").await;
    assert_eq!(showing(&office, "confirmed **T1 v1**").len(), 2);
    assert_eq!(builds(&office).await, 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_buttons_of_a_changed_brief_refuse() {
    let office = Office::new().await;
    let Office { discord, lead, client, .. } = &office;
    let _bot = office.serve().await;
    let old = first_brief(&office).await;
    let objection = discord.click(&old, *client, "Object").answer().await.modal.unwrap();

    office.pact(*lead, "change T1 Greet them warmly");
    office.next("/pact confirm T1 v2").await;

    for late in [discord.click(&old, *client, "Confirm v1"), discord.submit(&objection, "No")] {
        assert!(late.reply("T1 v1 has been superseded").await.is_ephemeral());
    }
    assert_signed(&office, &[]).await;
    assert!(office.next("Superseded by v2").await.buttons.is_empty());
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_button_outlives_the_process_that_posted_it() {
    let office = Office::new().await;
    let building = hold(&office, "builder");
    let bot = office.serve().await;
    let brief = first_brief(&office).await;
    office.discord.click(&brief, office.client, "Confirm v1").answer().await;
    office.next("confirmed **T1 v1**").await;
    drop(bot);
    office.discord.expire_nonces();

    let _bot = office.serve().await;
    office.discord.click(&brief, office.operations, "Confirm v1");

    building.reached().await;
    assert_signed(&office, &["client", "operations"]).await;
    assert_eq!(builds(&office).await, 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn only_a_seat_holders_own_new_message_signs_live_or_by_catch_up() {
    let office = Office::new().await;
    let Office { discord, team, engine, client, operations, .. } = &office;
    // A bot's id in the configuration gives it nothing either.
    let (namesake, robot) = (discord.user("Clara"), discord.other_bot("Omar"));
    office.edit_config(&format!("[{operations}]"), &format!("[{operations}, {robot}]"));
    let bot = office.serve().await;
    let brief = first_brief(&office).await;
    let command = command_on(&brief);
    let type_it_every_wrong_way = async || {
        let refused = discord.say(*team, namesake, &command);
        discord.say(*team, robot, &command);
        discord.webhook(*team, "Clara", &command);
        discord.forward(*team, *client, refused);
        discord.edit(discord.say(*team, *client, "looks good"), &command);
        discord.say(*team, *client, &format!("> {command}"));
        discord.say(*engine, *client, &command);
        refused
    };

    let live = type_it_every_wrong_way().await;
    let hash = command.rsplit(' ').next().unwrap();
    let options = [("task", "T1"), ("version", "v1"), ("hash", hash)];
    for (by, why) in [(namesake, "you hold no seat"), (robot, "Only people")] {
        let slash = discord.slash(*team, by, "pact confirm", &options);
        for refused in [slash, discord.click(&brief, by, "Confirm v1")] {
            assert!(refused.reply(why).await.is_ephemeral());
        }
    }
    let form = discord.click(&brief, namesake, "Object").answer().await.modal.unwrap();
    assert!(discord.submit(&form, "No").reply("you hold no seat").await.is_ephemeral());
    settled(&office).await;
    bot.stop().await;
    let missed = type_it_every_wrong_way().await;
    let _bot = office.serve().await;
    settled(&office).await;

    let refused: Vec<_> =
        showing(&office, "you hold no seat").iter().map(|one| one.reply_to).collect();
    assert_eq!(refused, [Some(live), Some(missed)]);
    assert_signed(&office, &[]).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn all_of_a_20_kb_brief_can_be_read_and_it_matches_its_hash() {
    let office = Office::new().await;
    let plan = long_plan(40);
    assert!(plan.to_string().len() > 20_000);
    office.model.script("planner", Turn::new().answer(plan.clone()));
    let _bot = office.serve().await;
    let last = first_brief(&office).await;

    let asked = office.discord.slash(office.team, office.client, "pact brief", &[("task", "T1")]);
    let private = asked.reply("/pact confirm T1 v1").await;
    let signed = &private.messages.last().unwrap().files[0];
    for rule in plan["requirements"].as_array().unwrap().iter().map(|one| &one["rule"]) {
        let rule = rule.as_str().unwrap();
        assert_eq!(showing(&office, rule).len(), 1);
        assert!(private.text().contains(rule) && signed.text().contains(rule));
    }
    assert!(private.is_ephemeral());
    assert_eq!(last.labels(), ["Confirm v1", "Object"]);
    let hash = Digest::of_bytes(&signed.bytes);
    assert_eq!(office.status("T1").await["hash"], hash.to_string());
    assert!(command_on(&last).ends_with(&hash.short()));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_click_is_acknowledged_while_an_agent_and_the_database_are_busy_and_counts_afterwards() {
    let office = Office::new().await;
    let _bot = office.serve().await;
    let brief = first_brief(&office).await;
    let planning = hold(&office, "planner");
    office.pact(office.lead, "start Wave too");
    planning.reached().await;
    let mut other = database(&office).await;
    let lock = other.begin_with("BEGIN IMMEDIATE").await.unwrap();

    let click = office.discord.click(&brief, office.client, "Confirm v1");
    let refused = office.discord.click(&brief, office.lead, "Confirm v1");
    assert!(click.answer().await.is_silent() && refused.answer().await.is_silent());
    assert!(showing(&office, "confirmed **T1 v1**").is_empty());

    lock.rollback().await.unwrap();
    assert!(refused.reply("you hold no seat").await.is_ephemeral());
    assert_signed(&office, &["client"]).await;
}
