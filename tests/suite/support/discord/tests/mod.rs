//! The stand-in, tried with serenity itself.

mod gateway;
mod interactions;
mod rest;

use serenity::all::{
    ClientBuilder, Context, Event, GatewayIntents, Http, HttpBuilder, HttpError, RawEventHandler,
};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::{Discord, PATIENCE};

/// One guild with one channel and one person, and a REST client for the bot.
struct Room {
    discord: Discord,
    guild: u64,
    team: u64,
    ada: u64,
    http: Http,
}

impl Room {
    async fn new() -> Self {
        let discord = Discord::start().await;
        let guild = discord.guild("Workshop");
        let (team, ada) = (discord.channel(guild, "team"), discord.user("Ada"));
        let http = http(&discord, &discord.token());
        Self { discord, guild, team, ada, http }
    }

    /// Connects serenity, and reads up to the guild's arrival.
    async fn connect(&self) -> Bot {
        let mut bot = Bot::start(&self.discord, &self.discord.token()).await;
        next!(bot, Ready);
        next!(bot, GuildCreate);
        bot
    }
}

fn http(discord: &Discord, token: &str) -> Http {
    HttpBuilder::new(token)
        .client(reqwest::Client::builder().no_proxy().build().unwrap())
        .proxy(discord.api_url())
        .ratelimiter_disabled(true)
        .application_id(discord.bot_id().into())
        .build()
}

/// The status and Discord's code of a refused request.
fn refusal<T: std::fmt::Debug>(result: serenity::Result<T>) -> (u16, isize) {
    match result {
        Err(serenity::Error::Http(HttpError::UnsuccessfulRequest(response))) => {
            (response.status_code.as_u16(), response.error.code)
        }
        other => panic!("expected a refusal, got {other:?}"),
    }
}

struct Bot {
    events: mpsc::UnboundedReceiver<Event>,
    ended: JoinHandle<serenity::Result<()>>,
}

struct Forward(mpsc::UnboundedSender<Event>);

#[async_trait::async_trait]
impl RawEventHandler for Forward {
    async fn raw_event(&self, _: Context, event: Event) {
        let _ = self.0.send(event);
    }
}

impl Bot {
    async fn start(discord: &Discord, token: &str) -> Self {
        let intents = GatewayIntents::GUILDS
            | GatewayIntents::GUILD_MESSAGES
            | GatewayIntents::MESSAGE_CONTENT;
        let (sender, events) = mpsc::unbounded_channel();
        let builder = ClientBuilder::new_with_http(http(discord, token), intents);
        let mut client = builder.raw_event_handler(Forward(sender)).await.unwrap();
        // serenity falls back to the real gateway if it cannot learn the address.
        assert!(client.ws_url.lock().await.starts_with("ws://127.0.0.1:"));
        Self { events, ended: tokio::spawn(async move { client.start().await }) }
    }

    async fn event(&mut self) -> Event {
        tokio::time::timeout(PATIENCE, self.events.recv()).await.unwrap().unwrap()
    }
}

/// The next event, which must be of this variant. One that serenity cannot parse is `Unknown`.
macro_rules! next {
    ($bot:expr, $variant:ident) => {
        match $bot.event().await {
            serenity::all::Event::$variant(event) => event,
            other => panic!("expected {}, got {other:?}", stringify!($variant)),
        }
    };
}
use next;
