//! What was typed while the bot was not listening.

use super::*;
use crate::support::discord::{Fault, On, Permission};

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_first_install_replays_nothing_and_a_lost_session_loses_nothing() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let old = office.pact(*client, "request Something old");
    let thread = discord.open_thread(old, *client, "ideas");
    discord.say(thread, *client, "/pact request Something older still");
    let _bot = office.serve().await;

    discord.invalidate_session();
    office.pact(*client, "request First");
    for n in 0..150 {
        discord.say(*team, *client, &format!("remark {n}"));
    }
    discord.say(thread, *client, "/pact request Second");
    office.pact(*client, "request Third");
    discord.identified(2).await;
    settled(&office).await;

    let requests = showing(&office, "requests:");
    assert_eq!(requests.len(), 3);
    for (n, (request, wish)) in (1..).zip(requests.iter().zip(["First", "Second", "Third"])) {
        assert!(request.contains(wish) && request.contains(&format!("take Q{n}")));
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_message_that_comes_live_by_catch_up_and_after_a_restart_is_applied_once() {
    let office = Office::new().await;
    let discord = &office.discord;
    let bot = office.serve().await;
    office.next("Open tasks").await;
    bot.stop().await;

    let lookup = discord.fault(On::new("GET", format!("/channels/{}", office.team)), Fault::Hold);
    let bot = office.launch();
    lookup.hit(1).await;
    let message = office.pact(office.client, "request A greeting");
    discord.repeat_event(message);
    lookup.release();
    settled(&office).await;
    drop(bot);
    let _bot = office.serve().await;
    settled(&office).await;

    assert_eq!(showing(&office, "requests:").len(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_missed_command_that_was_edited_must_be_sent_again() {
    let office = Office::new().await;
    office.serve().await.stop().await;
    let message = office.pact(office.client, "request A greeting");
    office.discord.edit(message, "/pact request A farewell");

    let _bot = office.serve().await;

    assert!(reply_to(&office, office.team, message).await.contains("send it again"));
    assert!(showing(&office, "requests:").is_empty());
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn an_objection_typed_while_down_comes_before_the_builder() {
    let office = Office::new().await;
    let building = hold(&office, "builder");
    let bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    building.reached().await;
    drop(bot);
    office.pact(office.client, "object T1 Not like that");

    // All else is ready for the builder while the history is still on its way.
    let history = office.discord.fault(On::history(office.team).always(), Fault::Hold);
    let bot = office.launch();
    bot.logged("both sandboxes").await;
    history.release();
    office.next("objects to **T1 v1**").await;

    assert_eq!(office.status("T1").await["phase"], "awaiting_confirmation");
    assert_eq!(builds(&office).await, 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn commands_work_in_a_thread_that_is_archived_while_the_bot_is_down() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let bot = office.serve().await;
    let thread = discord.open_thread(discord.say(*team, *client, "An idea"), *client, "idea");
    let live = discord.say(thread, *client, "/pact mine");
    assert!(reply_to(&office, thread, live).await.contains("Nothing is waiting"));
    bot.stop().await;
    let missed = discord.say(thread, *client, "/pact status");
    discord.archive(thread);

    let _bot = office.serve().await;
    assert!(reply_to(&office, thread, missed).await.contains("Open tasks"));
    discord.slash(thread, *client, "pact ask", &[("text", "Do we agree?")]);

    discord.wait_for(thread, "Nothing is in dispute").await;
    let is_note = |one: &Message| one.contains("will answer here");
    discord.until(|world| !world.messages(thread).any(is_note)).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn without_read_message_history_the_bot_answers_but_will_not_start_again() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let bot = office.serve().await;
    discord.revoke(*team, Permission::ReadMessageHistory);
    office.pact(*client, "mine");
    office.next("Nothing is waiting").await;
    bot.stop().await;
    office.pact(*client, "request A greeting");

    let mut bot = office.launch();
    assert_eq!(bot.exit().await.code(), Some(78));
    assert_eq!(bot.log().matches("Read Message History").count(), 1);

    discord.grant(*team, Permission::ReadMessageHistory);
    let _bot = office.serve().await;
    office.next("requests:").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn two_rooms_in_two_servers_share_nothing_not_even_a_fault() {
    let office = Office::new().await;
    let Office { discord, lead, client, .. } = &office;
    let guild = discord.guild("bakery");
    let (team, engine) = (discord.channel(guild, "team"), discord.channel(guild, "engine"));
    let baker = discord.user("Bea");
    office.configure(&format!(
        "[rooms.bakery]\nkind = 'delivery'\nteam = {team}\nengine = {engine}\n\
         leads = [{baker}]\nstakeholders = {{ owner = [{baker}] }}"
    ));
    let bot = office.serve().await;
    discord.registered(guild).await;
    first_brief(&office).await;

    discord.slash(team, baker, "pact brief", &[("task", "T1")]).reply("has no task T1").await;
    discord.slash(team, *lead, "pact start", &[("text", "Bread")]).reply("Only the lead").await;
    let offered = discord.autocomplete(team, *client, "pact brief", &[("task", "")]);
    assert_eq!(offered.answer().await.choices, []);
    let astray = discord.slash(engine, baker, "pact status", &[]);
    assert!(astray.reply("no room of mine").await.is_ephemeral());
    bot.stop().await;

    discord.revoke(team, Permission::ReadMessageHistory);
    discord.say(team, baker, "/pact request Bread");
    let _bot = office.serve().await;
    settled(&office).await;
    discord.slash(team, baker, "pact status", &[]).reply("cannot read this channel").await;
    discord.grant(team, Permission::ReadMessageHistory);
    discord.slash(team, baker, "pact status", &[]).reply("None.").await;

    discord.wait_for(team, "take Q1").await;
    assert!(showing(&office, "Bread").is_empty());
    assert!(!discord.messages(team).iter().any(|one| one.contains("Greet")));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn messages_deleted_or_edited_during_downtime_do_not_reach_the_planner() {
    let office = Office::new().await;
    let Office { discord, team, lead, client, .. } = &office;
    let bot = office.serve().await;
    let [kept, edited, deleted] = ["Be polite", "Old wording", "Secret in the channel"]
        .map(|text| discord.say(*team, *client, text));
    let thread = discord.open_thread(kept, *client, "ideas");
    let deleted_in_thread = discord.say(thread, *client, "Secret in a thread");
    discord.say(thread, *client, "Be brief");
    let deleted_command = office.pact(*client, "request Secret in a command");
    discord.slash(*team, *client, "pact request", &[("text", "From a slash command")]);
    office.next("take Q2").await;
    bot.stop().await;
    // Later messages have moved the cursor past all of these.
    let advance = "UPDATE cursors SET latest = (SELECT max(id) FROM inbox) + (5000 << 22)";
    sqlx::query(advance).execute(&mut database(&office).await).await.unwrap();
    [deleted, deleted_in_thread, deleted_command].into_iter().for_each(|id| discord.delete(id));
    discord.edit(edited, "New wording");
    discord.archive(thread);

    let _bot = office.serve().await;
    office.pact(*lead, "start Greet visitors");
    office.offered("confirm", "T1").await;
    let prompt = office.model.turns("planner").remove(0).prompt;
    for expected in ["Be polite", "New wording", "Be brief", "From a slash command"] {
        assert!(prompt.contains(expected), "{expected:?} is not in {prompt}");
    }
    assert!(!prompt.contains("Secret in") && !prompt.contains("Old wording"), "{prompt}");
}
