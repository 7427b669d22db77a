//! The floor: a serenity bot that stores nothing, and answers everything with one message.

use serenity::all::{
    ClientBuilder, CommandOptionType, Context, CreateButton, CreateCommand, CreateCommandOption,
    CreateInteractionResponse, CreateInteractionResponseMessage, CreateMessage, EventHandler,
    GatewayIntents, HttpBuilder, Interaction, Message, Ready,
};

use crate::contender::Contender;
use crate::support::office::Office;

pub const NAME: &str = "bare bot";
pub const ANSWER: &str = "Here is the one answer.";
/// As on PactRoom's status card.
pub const BUTTON: &str = "History";
const READY: &str = "commands registered";

/// This executable, run as the bare bot in the office's server.
pub fn contender(office: &Office) -> Contender<'_> {
    let mut contender = Contender::other(office, std::env::current_exe().unwrap(), READY);
    contender.command.args(["--bare-bot", &office.discord.api_url()]);
    contender
}

#[tokio::main(flavor = "current_thread")]
pub async fn serve(api_url: &str) {
    let token = std::env::var("DISCORD_TOKEN").unwrap();
    let http = HttpBuilder::new(token).proxy(api_url).ratelimiter_disabled(true).build();
    let intents =
        GatewayIntents::GUILDS | GatewayIntents::GUILD_MESSAGES | GatewayIntents::MESSAGE_CONTENT;
    let mut client = ClientBuilder::new_with_http(http, intents).event_handler(Bare).await.unwrap();
    // Had its look-up failed, serenity would now be holding Discord's real address.
    *client.ws_url.lock().await = api_url.replacen("http", "ws", 1);
    client.start().await.unwrap();
}

struct Bare;

#[async_trait::async_trait]
impl EventHandler for Bare {
    async fn ready(&self, context: Context, ready: Ready) {
        let task = CreateCommandOption::new(CommandOptionType::String, "task", "The task");
        let status = CreateCommandOption::new(CommandOptionType::SubCommand, "status", "Answers");
        let pact = CreateCommand::new("pact").description("Answers");
        let commands = vec![pact.add_option(status.add_sub_option(task))];
        ready.guilds[0].id.set_commands(&context.http, commands).await.unwrap();
        eprintln!("{READY}");
    }

    async fn message(&self, context: Context, message: Message) {
        if !message.author.bot {
            let answer = CreateMessage::new().content(ANSWER).button(button());
            message.channel_id.send_message(&context.http, answer).await.unwrap();
        }
    }

    async fn interaction_create(&self, context: Context, interaction: Interaction) {
        let answer = CreateInteractionResponseMessage::new().content(ANSWER).button(button());
        let answer = CreateInteractionResponse::Message(answer.ephemeral(true));
        let (id, token) = (interaction.id(), interaction.token());
        context.http.create_interaction_response(id, token, &answer, Vec::new()).await.unwrap();
    }
}

fn button() -> CreateButton {
    CreateButton::new("history").label(BUTTON)
}
