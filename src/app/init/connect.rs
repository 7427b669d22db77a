//! From a token to a bot that is in a server and may read messages.

use super::ask::{self, Asker, Question};
use crate::app::AppError;
use crate::app::credentials::{self, Credentials, DISCORD_TOKEN};
use crate::app::progress::slowly;
use crate::discord::setup::{Bot, Server};
use crate::discord::{DiscordError, Rest};
use crate::kernel::text::{listed, visible};

const HOW_TO_GET_A_TOKEN: &str = "\
PactRoom needs a Discord bot of your own.
  1. Open https://discord.com/developers/applications and choose New Application.
  2. On its Bot page, turn on Message Content Intent and save.
  3. On the same page, choose Reset Token and copy the token.";

/// Keeps the token once Discord has accepted it.
pub async fn sign_in(
    asker: Asker<'_>,
    credentials: &Credentials<'_>,
    api_url: Option<&str>,
) -> Result<Bot, AppError> {
    let mut token = credentials.get(DISCORD_TOKEN);
    let (rest, mut bot) = loop {
        match greet(token.as_deref(), api_url).await {
            Err(AppError::NoToken | AppError::Discord(DiscordError::Token)) if asker.may_ask => {
                let refused = "Discord does not accept that token. Reset Token gives a new one.";
                eprintln!("{}", if token.is_some() { refused } else { HOW_TO_GET_A_TOKEN });
                token = credentials.accept(&ask::secret("Bot token (not shown)")?);
            }
            greeted => break greeted?,
        }
    };
    let file = credentials.keep(DISCORD_TOKEN, token.as_deref().unwrap_or_default())?;
    let name = visible(&bot.user.username);
    eprintln!("Signed in as {name}. The token is in {}, for your eyes only.", file.display());
    if credentials.get(DISCORD_TOKEN) != token {
        eprintln!("Unset DISCORD_TOKEN: it holds another token, and comes before that file.");
    }
    while !bot.may_read_messages() {
        if !asker.may_ask {
            return Err(DiscordError::Intent.into());
        }
        eprintln!("One switch is off: {}.", DiscordError::Intent);
        ask::line("Press Enter when that is saved", Some(""))?;
        bot = Bot::of(&rest).await?;
    }
    Ok(bot)
}

async fn greet(token: Option<&str>, api_url: Option<&str>) -> Result<(Rest, Bot), AppError> {
    let rest = credentials::signed_in(token, api_url)?;
    let bot = slowly("asking Discord", Bot::of(&rest)).await?;
    Ok((rest, bot))
}

pub async fn pick_server(asker: Asker<'_>, bot: &Bot) -> Result<Server, AppError> {
    eprintln!("This link adds the bot to a server:\n  {}", bot.invite_link());
    let mut servers = bot.servers().await?;
    while servers.is_empty() {
        if !asker.may_ask {
            let why = "the bot is in no server yet. Open the link above, then run this again";
            return Err(AppError::Failed(why.into()));
        }
        ask::line("Open it, and press Enter when the bot has joined", Some(""))?;
        servers = bot.servers().await?;
    }
    let names: Vec<_> = servers.iter().map(|server| visible(&server.name)).collect();
    if asker.may_ask && asker.given(&Question::SERVER).is_none() && servers.len() > 1 {
        let chosen = ask::choose(Question::SERVER.prompt, &names)?;
        return Ok(bot.server(servers[chosen].id).await?);
    }
    let find = async |typed: &str| {
        let mut meant = bot.servers().await?;
        meant.retain(|server| {
            server.name.to_lowercase() == typed.to_lowercase() || server.id.to_string() == typed
        });
        match &meant[..] {
            [only] => Ok(bot.server(only.id).await?),
            [] => Err(AppError::Failed(format!("the bot is only in {}", listed(&names)))),
            _ => Err(AppError::Failed("several servers have that name; give an id".into())),
        }
    };
    let only = (servers.len() == 1).then(|| servers[0].name.as_str());
    asker.answer(&Question::SERVER, only, find).await
}
