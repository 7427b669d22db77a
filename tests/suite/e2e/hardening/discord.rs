//! Letters that Discord will not take.

use super::{connect, reply_to, until_sql};
use crate::support::discord::Permission;
use crate::support::office::Office;

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_deleted_engine_channel_is_logged_once_and_the_task_goes_on() {
    let office = Office::new().await;
    let bot = office.serve().await;
    office.discord.delete_channel(office.engine);

    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    office.accept("T1").await;

    assert_eq!(bot.log().matches("could not be sent").count(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_lost_permission_is_logged_once_and_the_brief_can_be_had_when_it_is_back() {
    let office = Office::new().await;
    let bot = office.serve().await;
    office.discord.revoke(office.team, Permission::SendMessages);
    office.pact(office.lead, "start Greet visitors");
    let mut db = connect(&office.path("state/pactroom.db")).await;
    let parked = "SELECT parked FROM outbox WHERE parked NOT NULL AND letter LIKE '%confirm T1%'";
    bot.logged("Check the bot's permissions").await;
    until_sql(&mut db, &format!("EXISTS ({parked})")).await;

    office.discord.grant(office.team, Permission::SendMessages);

    assert!(reply_to(&office, office.pact(office.client, "brief T1")).await.contains("confirm T1"));
    assert_eq!(bot.log().matches("Check the bot's permissions").count(), 1);
}
