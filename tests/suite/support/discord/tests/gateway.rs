use std::time::Duration;

use serenity::all::{GatewayError, MessageReferenceKind, MessageType};

use super::super::{File, Permission};
use super::{Bot, Room, next};

#[tokio::test]
async fn serenity_parses_what_people_do() {
    let room = Room::new().await;
    let Room { discord, guild, team, ada, .. } = &room;
    let (team, ada, role) = (*team, *ada, discord.bot_role(*guild));
    discord.say(team, ada, "lost, since no session exists");
    let mut bot = room.connect().await;

    let text = format!("<@{}> <@&{role}> hello", discord.bot_id());
    let first =
        discord.say_with_files(team, ada, &text, &[File::new("my notes.txt", "two places")]);
    let message = next!(bot, MessageCreate).message;
    assert_eq!((message.id.get(), &message.content), (first, &text));
    assert!(message.mentions_user_id(discord.bot_id()));
    assert_eq!(message.mention_roles, [role]);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let download = || client.get(&message.attachments[0].url).send();
    assert_eq!(download().await.unwrap().text().await.unwrap(), "two places");
    discord.expire_attachment_urls();
    assert_eq!(download().await.unwrap().status(), 404);

    discord.reply(first, discord.other_bot("Echo"), "hello too");
    let reply = next!(bot, MessageCreate).message;
    assert!(reply.author.bot);
    assert_eq!(reply.referenced_message.unwrap().id, first);
    discord.forward(team, ada, first);
    let forward = next!(bot, MessageCreate).message;
    assert_eq!(forward.message_reference.unwrap().kind, MessageReferenceKind::Forward);
    assert_eq!((forward.content.as_str(), &forward.message_snapshots[0].content), ("", &text));
    let hooked = discord.webhook(team, "Ada", "not really Ada");
    assert!(next!(bot, MessageCreate).message.webhook_id.is_some());
    discord.edit(first, "changed");
    assert!(next!(bot, MessageUpdate).edited_timestamp.is_some());
    discord.delete(hooked);
    assert_eq!(next!(bot, MessageDelete).message_id, hooked);

    let thread = discord.open_thread(first, ada, "aside");
    assert_eq!(next!(bot, ThreadCreate).thread.parent_id.unwrap(), team);
    assert_eq!(next!(bot, MessageCreate).message.kind, MessageType::ThreadStarterMessage);
    discord.archive(thread);
    assert!(next!(bot, ThreadUpdate).thread.thread_metadata.unwrap().archived);
    discord.delete_channel(thread);
    assert_eq!(next!(bot, ThreadDelete).thread.id, thread);

    discord.revoke(team, Permission::ViewChannel);
    assert_eq!(next!(bot, ChannelUpdate).channel.permission_overwrites.len(), 1);
    discord.say(team, ada, "unseen");
    discord.delete_channel(team);
    assert_eq!(next!(bot, ChannelDelete).channel.id, team);
    assert_eq!(discord.violations(), [""; 0]);
}

#[tokio::test]
async fn a_resume_replays_missed_events_but_not_lost_ones() {
    let room = Room::new().await;
    let Room { discord, team, ada, .. } = &room;
    let mut bot = room.connect().await;

    discord.lose_events(true);
    discord.say(*team, *ada, "lost");
    discord.lose_events(false);
    discord.drop_connection();
    let missed = discord.say(*team, *ada, "missed");
    assert_eq!(next!(bot, MessageCreate).message.id, missed);
    next!(bot, Resumed);

    discord.close_gateway(4000);
    discord.repeat_event(missed);
    assert_eq!(next!(bot, MessageCreate).message.id, missed);
    next!(bot, Resumed);
    assert_eq!(discord.look(|world| (world.identifies().len(), world.resumes())), (1, 2));
}

#[tokio::test]
async fn an_invalid_session_loses_events_until_the_next_identify() {
    let room = Room::new().await;
    let Room { discord, team, ada, .. } = &room;
    let mut bot = room.connect().await;

    discord.invalidate_session();
    discord.say(*team, *ada, "lost");
    discord.identified(2).await;
    let heard = discord.say(*team, *ada, "heard");
    next!(bot, Ready);
    next!(bot, GuildCreate);
    assert_eq!(next!(bot, MessageCreate).message.id, heard);
}

#[tokio::test]
async fn unanswered_heartbeats_make_serenity_reconnect() {
    let room = Room::new().await;
    room.discord.set_heartbeat_interval(Duration::from_millis(100));
    let _bot = room.connect().await;
    room.discord.until(|world| world.heartbeats() >= 1).await;

    room.discord.refuse_connections(Duration::from_secs(600));
    room.discord.stop_acking_heartbeats();
    room.discord.until(|world| world.refused_connections() >= 1).await;
}

#[tokio::test]
async fn a_bad_token_or_a_missing_intent_ends_the_client() {
    let Room { discord, .. } = Room::new().await;
    let ended = Bot::start(&discord, "wrong").await.ended.await.unwrap();
    assert!(matches!(ended, Err(serenity::Error::Gateway(GatewayError::InvalidAuthentication))));

    discord.allow_message_content(false);
    let ended = Bot::start(&discord, &discord.token()).await.ended.await.unwrap();
    assert!(matches!(ended, Err(serenity::Error::Gateway(GatewayError::DisallowedGatewayIntents))));
}
