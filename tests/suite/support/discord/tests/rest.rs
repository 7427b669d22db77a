use std::time::Duration;

use serde_json::{Value, json};
use serenity::all::{
    ChannelId, CreateAttachment, CreateMessage, EditMessage, GetMessages, HttpBuilder, Message,
    MessageId,
};
use serenity::http::{LightMethod, Request, Route};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::super::{EVERYONE, Fault, On, Permission};
use super::{Room, http, refusal};

impl Room {
    /// Sends raw JSON, which serenity does not check.
    async fn send(&self, channel: u64, body: Value) -> serenity::Result<Message> {
        self.http.send_message(channel.into(), Vec::new(), &body).await
    }

    async fn amend(&self, message: &Message, body: Value) -> serenity::Result<Message> {
        self.http.edit_message(message.channel_id, message.id, &body, Vec::new()).await
    }

    /// For routes that serenity lacks or gets wrong.
    async fn raw(&self, method: &str, path: &str) -> reqwest::Response {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let url = format!("{}/api/v10{path}", self.discord.api_url());
        let request = client.request(method.parse().unwrap(), url);
        request.header("authorization", self.http.token()).send().await.unwrap()
    }
}

#[tokio::test]
async fn serenity_parses_who_and_where_the_bot_is() {
    let Room { discord, guild, team, http: bot, .. } = Room::new().await;
    serenity::utils::validate_token(discord.token()).unwrap();
    assert_eq!(bot.get_current_user().await.unwrap().id, discord.bot_id());
    assert_eq!(bot.get_current_application_info().await.unwrap().id, discord.bot_id());
    assert_eq!(bot.get_bot_gateway().await.unwrap().session_start_limit.remaining, 1000);
    assert_eq!(bot.get_channel(team.into()).await.unwrap().guild().unwrap().guild_id, guild);
    let roles = bot.get_guild_roles(guild.into()).await.unwrap();
    let own = roles.iter().find(|role| role.tags.bot_id == Some(discord.bot_id().into()));
    assert_eq!(own.unwrap().id, discord.bot_role(guild));

    assert_eq!(refusal(http(&discord, "wrong").get_current_user().await), (401, 0));
    assert_eq!(refusal(bot.get_channel(7.into()).await), (404, 10003));
    assert_eq!(discord.violations(), [""; 0]);
}

#[tokio::test]
async fn history_comes_in_pages_newest_first() {
    let Room { discord, team, ada, http, .. } = Room::new().await;
    let ids: Vec<_> = (0..5).map(|n| discord.say(team, ada, &n.to_string())).collect();
    let page = async |query: GetMessages| {
        let messages = ChannelId::new(team).messages(&http, query.limit(2)).await.unwrap();
        messages.into_iter().map(|message| message.content).collect::<Vec<_>>()
    };
    assert_eq!(page(GetMessages::new()).await, ["4", "3"]);
    assert_eq!(page(GetMessages::new().after(ids[0])).await, ["2", "1"]);
    assert_eq!(page(GetMessages::new().before(ids[3])).await, ["2", "1"]);
    discord.revoke(team, Permission::ReadMessageHistory);
    assert_eq!(page(GetMessages::new()).await, [""; 0]);
}

#[tokio::test]
async fn a_broken_limit_is_refused_and_recorded() {
    let room = Room::new().await;
    let button =
        |id: &str, label: &str| json!({ "type": 2, "style": 1, "custom_id": id, "label": label });
    let row = |buttons: Vec<Value>| json!({ "components": [{ "type": 1, "components": buttons }] });
    room.send(room.team, json!({ "content": "😀".repeat(2000) })).await.unwrap();
    room.send(room.team, row(vec![button(&"i".repeat(100), &"l".repeat(80))])).await.unwrap();

    let broken = [
        (json!({ "content": "x".repeat(2001) }), 50035),
        (json!({ "content": " \n" }), 50006),
        (json!({ "content": "x", "nonce": "n".repeat(26) }), 50035),
        (json!({ "content": "x", "flags": 64 }), 50035),
        (
            json!({ "content": "x", "allowed_mentions": { "parse": ["users"], "users": ["1"] } }),
            50035,
        ),
        (json!({ "embeds": vec![json!({ "description": "d".repeat(3001) }); 2] }), 50035),
        (row(vec![button(&"i".repeat(101), "l")]), 50035),
        (row(vec![button("i", &"l".repeat(81))]), 50035),
        (row(vec![button("i", "a"), button("i", "b")]), 50035),
        (row((0..6).map(|n| button(&n.to_string(), "l")).collect()), 50035),
    ];
    for (body, code) in &broken {
        assert_eq!(refusal(room.send(room.team, body.clone()).await), (400, *code), "{body}");
    }
    let large =
        CreateMessage::new().add_file(CreateAttachment::bytes(vec![0; (20 << 20) + 1], "a"));
    let sent = ChannelId::new(room.team).send_message(&room.http, large).await;
    assert_eq!(refusal(sent), (413, 40005));
    assert_eq!(room.discord.violations().len(), broken.len() + 1);
    assert_eq!(room.discord.messages(room.team).len(), 2);
}

#[tokio::test]
async fn pings_follow_allowed_mentions_on_sends_edits_and_replies() {
    let room = Room::new().await;
    let (ada, role) = (room.ada, room.discord.bot_role(room.guild));
    let content = format!("@here <@{ada}> <@&{role}>");
    let pinged = |message: &Message| room.discord.message(message.id.get()).pinged;
    let send = async |allowed: Value| {
        let body = json!({ "content": content, "allowed_mentions": allowed });
        room.send(room.team, body).await.unwrap()
    };
    assert_eq!(pinged(&send(Value::Null).await), [EVERYONE, role, ada]);
    assert_eq!(pinged(&send(json!({ "users": [ada.to_string()] })).await), [ada]);
    let quiet = send(json!({ "parse": [] })).await;
    assert!(pinged(&quiet).is_empty());
    room.amend(&quiet, json!({ "content": content })).await.unwrap();
    assert_eq!(pinged(&quiet), [EVERYONE, role, ada]);

    let asked = room.discord.say(room.team, ada, "well?");
    let mut reply = json!({ "content": "yes", "message_reference": { "message_id": asked } });
    assert_eq!(pinged(&room.send(room.team, reply.clone()).await.unwrap()), [ada]);
    room.discord.delete(asked);
    assert_eq!(refusal(room.send(room.team, reply.clone()).await), (400, 50035));
    reply["message_reference"]["fail_if_not_exists"] = false.into();
    assert!(room.send(room.team, reply).await.unwrap().message_reference.is_none());
}

#[tokio::test]
async fn an_edit_keeps_the_files_that_it_lists() {
    let Room { discord, team, http, .. } = Room::new().await;
    let file = |name: &str| CreateAttachment::bytes(name.to_uppercase(), name);
    let files = |id: MessageId| -> Vec<String> {
        discord.message(id.get()).files.iter().map(|file| file.text().into()).collect()
    };
    let channel = ChannelId::new(team);
    let new = CreateMessage::new().content(" one\n").files([file("a"), file("b")]);
    let sent = channel.send_message(&http, new).await.unwrap();
    channel.edit_message(&http, sent.id, EditMessage::new().content("two")).await.unwrap();
    assert_eq!(files(sent.id), ["A", "B"]);
    let edit = EditMessage::new()
        .keep_existing_attachment(sent.attachments[1].id)
        .new_attachment(file("c"));
    channel.edit_message(&http, sent.id, edit).await.unwrap();
    assert_eq!(files(sent.id), ["B", "C"]);

    assert_eq!(discord.wait_for(team, "one").await.content, "one");
    assert_eq!(discord.wait_for(team, "two").await.edits, 1);
    assert_eq!(discord.wait_after(team, sent.id.get(), "").await.content, "two");
    let second = channel.say(&http, "two again").await.unwrap();
    assert_eq!(second.id, discord.wait_for_next(team, "two").await.id);
}

#[tokio::test]
async fn only_the_current_pin_route_works() {
    let room = Room::new().await;
    let board = room.send(room.team, json!({ "content": "board" })).await.unwrap();
    assert_eq!(refusal(board.channel_id.pin(&room.http, board.id).await), (404, 0));
    let path = format!("/channels/{}/messages/pins/{}", room.team, board.id);
    assert_eq!(room.raw("PUT", &path).await.status(), 204);
    assert!(room.discord.message(board.id.get()).pinned);
    assert_eq!(board.channel_id.messages(&room.http, GetMessages::new()).await.unwrap().len(), 2);
    room.discord.revoke(room.team, Permission::PinMessages);
    assert_eq!(room.raw("DELETE", &path).await.status(), 403);
}

#[tokio::test]
async fn archived_threads_refuse_edits_and_locked_ones_posts() {
    let room = Room::new().await;
    let Room { discord, http, .. } = &room;
    let root = discord.say(room.team, room.ada, "root");
    let name = json!({ "name": "T1" });
    let start = || http.create_thread_from_message(room.team.into(), root.into(), &name, None);
    let thread = start().await.unwrap().id.get();
    assert_eq!(refusal(start().await), (400, 160004));
    let body = json!({ "content": "x" });
    let post = room.send(thread, body.clone()).await.unwrap();

    discord.archive(thread);
    assert_eq!(refusal(room.amend(&post, body.clone()).await), (400, 50083));
    room.send(thread, body.clone()).await.unwrap();
    assert_eq!(http.get_guild_active_threads(room.guild.into()).await.unwrap().threads.len(), 1);
    discord.archive(thread);
    http.edit_thread(thread.into(), &json!({ "archived": false }), None).await.unwrap();
    room.amend(&post, body.clone()).await.unwrap();
    discord.lock(thread);
    assert_eq!(refusal(room.send(thread, body).await), (403, 160005));

    for name in ["T2", "T3"] {
        discord.archive(discord.open_thread(
            discord.say(room.team, room.ada, name),
            room.ada,
            name,
        ));
    }
    let page = http.get_channel_archived_public_threads(room.team.into(), None, Some(2));
    let page = page.await.unwrap();
    assert!(page.has_more);
    let before = page.threads[1].thread_metadata.unwrap().archive_timestamp.unwrap();
    let before = serde_json::to_value(before).unwrap().as_str().unwrap().to_owned();
    let route = Route::ChannelArchivedPublicThreads { channel_id: room.team.into() };
    let request = Request::new(route, LightMethod::Get).params(Some(vec![("before", before)]));
    let rest: serenity::all::ThreadsData = http.fire(request).await.unwrap();
    assert_eq!((rest.threads.len(), rest.threads[0].id.get(), rest.has_more), (1, thread, false));
    assert_eq!(discord.violations(), [""; 0]);
}

#[tokio::test]
async fn a_nonce_makes_a_retry_safe_until_it_expires() {
    let room = Room::new().await;
    let body = json!({ "content": "once", "nonce": "n1", "enforce_nonce": true });
    room.discord.fault(On::post(room.team), Fault::StoreThenDrop);
    let dropped = room.send(room.team, body.clone()).await;
    assert!(matches!(dropped, Err(serenity::Error::Http(serenity::all::HttpError::Request(_)))));
    let stored = room.discord.messages(room.team)[0].id;

    assert_eq!(room.send(room.team, body.clone()).await.unwrap().id, stored);
    assert!(room.http.get_message(room.team.into(), stored.into()).await.unwrap().nonce.is_none());
    room.discord.expire_nonces();
    assert_ne!(room.send(room.team, body).await.unwrap().id, stored);
}

#[tokio::test]
async fn faults_strike_the_requests_that_they_name() {
    let room = Room::new().await;
    let Room { discord, team, .. } = &room;
    let say = |text: &str| room.send(*team, json!({ "content": text }));
    discord.fault(On::post(*team).containing("part").nth(2).times(2), Fault::Status(502));
    for text in ["part", "other", "part", "part", "part"] {
        let _ = say(text).await;
    }
    let statuses: Vec<_> = discord.requests().iter().filter_map(|request| request.status).collect();
    assert_eq!(statuses, [200, 200, 502, 502, 200]);

    let hold = discord.fault(On::new("POST", "/channels/*/messages"), Fault::Hold);
    let (held, ()) = tokio::join!(say("held"), async {
        hold.hit(1).await;
        assert_eq!(discord.messages(*team).len(), 3);
        hold.release();
    });
    discord.fault(On::edit(*team), Fault::TooManyEdits(Duration::from_secs(5)));
    assert_eq!(refusal(room.amend(&held.unwrap(), json!({ "content": "x" })).await), (429, 30046));
}

#[tokio::test]
async fn an_empty_bucket_answers_429() {
    let room = Room::new().await;
    room.discord.limit_rate(Duration::from_secs(600));
    let say = |channel| room.send(channel, json!({ "content": "x" }));
    for _ in 0..5 {
        say(room.team).await.unwrap();
    }
    assert_eq!(refusal(say(room.team).await).0, 429);
    say(room.discord.channel(room.guild, "engine")).await.unwrap();
}

#[tokio::test]
async fn serenitys_limiter_works_through_the_proxy() {
    let Room { discord, team, .. } = Room::new().await;
    let ca = reqwest::Certificate::from_pem(&std::fs::read(discord.ca_file()).unwrap()).unwrap();
    let client = reqwest::Client::builder()
        .proxy(reqwest::Proxy::all(discord.https_proxy()).unwrap())
        .tls_built_in_root_certs(false)
        .add_root_certificate(ca);
    let http = HttpBuilder::new(discord.token()).client(client.build().unwrap()).build();
    discord.limit_rate(Duration::from_millis(100));
    discord.fault(On::post(team), Fault::RateLimit(Duration::from_millis(10)));

    for n in 0..7 {
        ChannelId::new(team).say(&http, n.to_string()).await.unwrap();
    }
    assert_eq!(discord.messages(team).len(), 7);
    assert_eq!(discord.look(|world| world.rate_limited()), 1);
}

#[tokio::test]
async fn the_proxy_refuses_any_other_host() {
    let Room { discord, .. } = Room::new().await;
    let (proxy, other) = (discord.https_proxy(), discord.api_url());
    let address = |url: &str| url.trim_start_matches("http://").to_owned();
    let mut stream = tokio::net::TcpStream::connect(address(&proxy)).await.unwrap();
    let connect = format!("CONNECT {} HTTP/1.1\r\n\r\n", address(&other));
    stream.write_all(connect.as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    assert!(answer.starts_with("HTTP/1.1 403"), "{answer}");
    assert_eq!(discord.violations().len(), 1);
}
