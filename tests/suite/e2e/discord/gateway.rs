//! Signing in, staying connected, and being turned away.

use std::time::Duration;

use super::*;
use crate::support::office::Bot;

#[tokio::test]
#[ignore = "needs tests/run"]
async fn unanswered_heartbeats_lead_to_a_new_session_that_catches_up() {
    let office = Office::new().await;
    let discord = &office.discord;
    discord.set_heartbeat_interval(Duration::from_secs(1));
    let _bot = office.serve().await;

    discord.lose_events(true);
    let missed = office.pact(office.client, "mine");
    discord.stop_acking_heartbeats();

    assert!(reply_to(&office, office.team, missed).await.contains("Nothing is waiting"));
    assert!(discord.look(|world| world.identifies().len()) > 1);
}

async fn assert_gives_up(office: &Office, mut bot: Bot, remedy: &str) {
    assert_eq!(bot.exit().await.code(), Some(78));
    assert_eq!(bot.log().matches(remedy).count(), 1);
    assert_eq!(office.discord.look(|world| world.identifies().len()), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn close_code_4004_names_the_token() {
    let office = Office::new().await;
    let bot = office.serve().await;
    office.discord.close_gateway(4004);
    assert_gives_up(&office, bot, "DISCORD_TOKEN").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn close_code_4014_names_the_intent() {
    let office = Office::new().await;
    office.discord.allow_message_content(false);
    assert_gives_up(&office, office.launch(), "Message Content Intent").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_days_sign_ins_are_counted_across_sessions_and_restarts() {
    const WAITS: &str = "within Discord's daily limit";
    let office = Office::new().await;
    let bot = office.serve().await;
    let up_to_99 = "WITH RECURSIVE n(i) AS (VALUES (2) UNION SELECT i + 1 FROM n WHERE i < 99)
                    INSERT INTO identifies SELECT at FROM identifies, n";
    sqlx::query(up_to_99).execute(&mut database(&office).await).await.unwrap();

    office.discord.invalidate_session();
    bot.logged(WAITS).await;
    settled(&office).await;
    drop(bot);
    let bot = office.launch();
    bot.logged(WAITS).await;
    bot.stop().await;

    assert_eq!(office.discord.look(|world| world.identifies().len()), 2);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_last_of_discords_own_allowance_is_left_alone() {
    let office = Office::new().await;
    office.discord.set_identifies_left(3);
    let bot = office.launch();
    bot.logged("within Discord's daily limit").await;
    bot.stop().await;
    assert!(office.discord.look(|world| world.identifies().is_empty()));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn remarks_keep_their_names_through_an_edit_and_go_in_a_purge() {
    let office = Office::new().await;
    let Office { discord, team, lead, client, .. } = &office;
    let _bot = office.serve().await;
    let [kept, purged @ ..] = ["Ask", "Spam", "More spam"].map(|it| discord.say(*team, *lead, it));

    discord.edit(kept, &format!("Ask <@{client}>"));
    discord.purge(*team, &purged);
    settled(&office).await;

    let remarks = sqlx::query_scalar("SELECT remark ->> 'text' FROM remarks");
    let remarks: Vec<String> = remarks.fetch_all(&mut database(&office).await).await.unwrap();
    assert_eq!(remarks, ["Ask @Clara"]);
}
