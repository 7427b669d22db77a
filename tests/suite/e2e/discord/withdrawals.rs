//! Withdrawing consent never loses to giving it.

use super::*;
use crate::support::discord::{Fault, File, On, Permission};
use crate::support::office::Bot;

/// T1 is on offer. Returns the command that accepts it.
async fn serve_until_offered(office: &Office) -> (Bot, String) {
    let bot = office.serve().await;
    office.pact(office.lead, "start Greet visitors");
    office.confirm("T1").await;
    (bot, office.offered("accept", "T1").await)
}

fn send_slash_objection(office: &Office) {
    let options = [("task", "T1"), ("text", "Not like that")];
    office.discord.slash(office.team, office.client, "pact object", &options);
}

async fn assert_objection_wins(office: &Office, consent: u64) {
    reply_to(office, office.team, consent).await;
    assert_eq!(office.status("T1").await["phase"], "awaiting_confirmation");
    assert_eq!(showing(office, "objects to **T1 v1**").len(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn objection_edited_during_downtime_is_applied() {
    let office = Office::new().await;
    let (bot, accept) = serve_until_offered(&office).await;
    bot.stop().await;
    let objection = office.pact(office.client, "object T1 Not lik that");
    office.discord.edit(objection, "/pact object T1 Not like that");
    let acceptance = office.pact(office.lead, &accept);
    let _bot = office.serve().await;
    assert_objection_wins(&office, acceptance).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn slash_objection_survives_an_outsiders_flood() {
    let office = Office::new().await;
    let Office { discord, team, lead, .. } = &office;
    let (_bot, accept) = serve_until_offered(&office).await;
    let (outsider, mut locker) = (discord.user("Mallory"), database(&office).await);
    let talk = discord.say(*team, outsider, "Hello");
    settled(&office).await;
    sqlx::query("BEGIN IMMEDIATE").execute(&mut locker).await.unwrap();
    office.pact(outsider, "help");
    (0..2000).for_each(|index| discord.edit(talk, &format!("Hello {index}")));
    send_slash_objection(&office);
    let acceptance = office.pact(*lead, &accept);
    discord.slash(*team, outsider, "pact status", &[]).reply("too much is waiting").await;
    sqlx::query("ROLLBACK").execute(&mut locker).await.unwrap();
    assert_objection_wins(&office, acceptance).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn slash_objection_during_catch_up_beats_earlier_and_later_typed_consent() {
    let office = Office::new().await;
    let (bot, accept) = serve_until_offered(&office).await;
    bot.stop().await;
    let confirm =
        Vec::from_iter(accept.replace("accept", "confirm").split(' ').take(4).map(String::from));
    office.pact(office.client, &confirm.join(" "));
    let history = office.discord.fault(On::history(office.team).always(), Fault::Hold);
    let _bot = office.launch();
    history.hit(1).await;
    send_slash_objection(&office);
    let acceptance = office.pact(office.lead, &accept);
    office
        .discord
        .autocomplete(office.team, office.lead, "pact brief", &[("task", "")])
        .answer()
        .await;
    history.release();
    assert_objection_wins(&office, acceptance).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn slash_objection_is_applied_while_history_is_unreadable() {
    let office = Office::new().await;
    let (bot, accept) = serve_until_offered(&office).await;
    office.discord.revoke(office.team, Permission::ReadMessageHistory);
    office.discord.invalidate_session();
    bot.logged("cannot read channel").await;
    send_slash_objection(&office);
    office.discord.slash(office.team, office.lead, "pact status", &[]).reply("cannot read").await;
    office.discord.grant(office.team, Permission::ReadMessageHistory);
    assert_objection_wins(&office, office.pact(office.lead, &accept)).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn talk_that_was_edited_into_a_withdrawal_is_not_run_by_a_later_catch_up() {
    let office = Office::new().await;
    let (bot, accept) = serve_until_offered(&office).await;
    let talk = office.discord.say(office.team, office.lead, "pact cancel T1");
    settled(&office).await;
    office.discord.edit(talk, "/pact cancel T1");
    settled(&office).await;
    bot.stop().await;
    let acceptance = office.pact(office.lead, &accept);
    let _bot = office.serve().await;
    reply_to(&office, office.team, acceptance).await;
    assert_eq!(office.status("T1").await["phase"], "accepted");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn overtaken_command_is_refused_unless_it_is_the_only_valid_withdrawal() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let (_bot, accept) = serve_until_offered(&office).await;
    let confirm = Vec::from_iter(accept.split(' ').skip(2).take(2)).join(" ");
    let overtake = async |earlier: &str, later_text: &str| {
        let download = discord.fault(On::download(), Fault::Hold);
        let file = File::new("a.txt", "Details");
        discord.say_with_files(*team, office.lead, "/pact change T9 More", &[file]);
        let earlier = discord.say(*team, *client, earlier);
        download.hit(1).await;
        let options = [("task", "T1"), ("text", later_text)];
        discord.slash(*team, *client, "pact object", &options).answer().await;
        download.release();
        reply_to(&office, *team, earlier).await
    };
    for (earlier, later_text, expected) in [
        ("/pact object T1 First", " ", "objects to"),
        ("/pact object T1 Second", "Third", "which I read first"),
        (&format!("/pact confirm T01 {confirm}"), "Fourth", "which I read first"),
    ] {
        let reply = overtake(earlier, later_text).await;
        assert!(reply.contains(expected), "{earlier}: {}", reply.text());
    }
}
