//! Messages that are edited in place, and the threads of the engine channel.

use std::time::Duration;

use super::*;
use crate::support::discord::{Fault, On, Permission, World};

#[tokio::test]
#[ignore = "needs tests/run"]
async fn one_pinned_board_follows_the_tasks_through_a_restart_and_a_deletion() {
    let office = Office::new().await;
    let board_with = async |text: &str| {
        let is_it = |one: &&Message| one.pinned && one.contains(text);
        office.discord.find(|world| world.messages(office.team).find(is_it).map(|one| one.id)).await
    };
    let bot = office.serve().await;
    let board = board_with("None.").await;
    bot.stop().await;
    let _bot = office.serve().await;

    first_brief(&office).await;
    assert_eq!(board_with("waiting for client and operations").await, board);
    office.discord.delete(board);
    office.pact(office.lead, "cancel T1");

    assert_ne!(board_with("None.").await, board);
    assert_eq!(showing(&office, "📋").len(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_card_that_is_deleted_or_takes_no_more_edits_is_posted_again_without_a_ping() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let _bot = office.serve().await;
    let mut card = first_brief(&office).await;

    let for_long = Fault::TooManyEdits(Duration::from_hours(1));
    for (n, fault) in [None, Some(Fault::Error(400, 30046)), Some(for_long)].iter().enumerate() {
        match *fault {
            Some(fault) => drop(discord.fault(On::edit(*team).containing("Brief v1"), fault)),
            None => discord.delete(card.id),
        }
        office.pact(*client, &format!("object T1 Reason {n}"));
        let again = office.next(&format!("): Reason {n}")).await;

        assert!(again.id != card.id && again.pinged.is_empty());
        assert_eq!(again.labels(), ["Confirm v1", "Object"]);
        assert_eq!(showing(&office, "Brief v1").len(), 1);
        card = again;
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_attachment_of_an_abridged_card_is_edited_with_it() {
    let office = Office::new().await;
    office.model.script("planner", Turn::new().answer(long_plan(70)));
    let _bot = office.serve().await;
    let card = first_brief(&office).await;
    assert!(card.files[0].text().contains("Rule 70 holds"));

    office.discord.click(&card, office.client, "Confirm v1");

    let edited = office.next("**client** confirmed").await;
    assert_eq!((edited.id, edited.files.len()), (card.id, 1));
    assert!(edited.files[0].text().contains("client confirmed"));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn an_archived_engine_thread_is_reopened_and_a_locked_or_deleted_one_replaced() {
    let office = Office::new().await;
    let Office { discord, engine, lead, .. } = &office;
    let _bot = office.serve().await;
    let thread_of = async |version: usize| {
        let find = |world: &World| {
            world.threads(*engine).map(|thread| thread.id).find(|id| {
                let draft = format!("draft v{version}");
                let mut since = world.messages(*id).skip_while(|one| !one.contains(&draft));
                since.any(|one| one.contains("**Planner:**"))
            })
        };
        discord.find(find).await
    };
    let change = async |version| {
        office.pact(*lead, "change T1 Once more");
        thread_of(version).await
    };
    first_brief(&office).await;
    let first = thread_of(1).await;

    discord.archive(first);
    assert_eq!(change(2).await, first);
    discord.lock(first);
    let second = change(3).await;
    discord.delete_channel(second);
    let third = change(4).await;

    assert!(first < second && second < third);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn without_the_right_to_open_threads_the_task_goes_on_and_leaves_no_litter() {
    let office = Office::new().await;
    let Office { discord, engine, .. } = &office;
    discord.revoke(*engine, Permission::CreatePublicThreads);
    let _bot = office.serve().await;

    first_brief(&office).await;

    let refusals =
        |world: &World| world.requests().iter().filter(|one| one.status == Some(403)).count();
    discord.until(|world| refusals(world) == 2 && world.messages(*engine).count() == 0).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_card_that_takes_no_edit_for_a_moment_stays_where_it_is() {
    let office = Office::new().await;
    let _bot = office.serve().await;
    let card = first_brief(&office).await;
    let briefly = Fault::TooManyEdits(Duration::from_millis(20));
    let limit = office.discord.fault(On::edit(office.team).containing("Brief v1"), briefly);

    office.pact(office.client, "object T1 Too curt");

    assert_eq!((office.next("): Too curt").await.id, limit.hits()), (card.id, 1));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_card_in_a_thread_that_was_archived_while_the_bot_was_down_is_edited_once_it_reopens() {
    let office = Office::new().await;
    let Office { discord, team, lead, client, .. } = &office;
    let answer = json!({"reply": "Try this.", "positions": [], "conflicts": [], "proposed_policy": "Greet all."});
    office.model.script("facilitator", Turn::new().answer(answer));
    let bot = office.serve().await;
    let thread = discord.open_thread(discord.say(*team, *client, "An idea"), *client, "idea");
    discord.say(thread, *client, "/pact ask What now?");
    let card = discord.wait_for(thread, "take Q1").await;
    reply_to(&office, thread, discord.say(thread, *client, "/pact mine")).await;
    bot.stop().await;
    discord.archive(thread);
    let _bot = office.serve().await;

    discord.say(thread, *lead, "/pact take Q1");

    discord.until(|world| world.message(card.id).is_some_and(|card| card.buttons.is_empty())).await;
    assert!(!card.buttons.is_empty() && discord.message(card.id).contains("T1"));
}
