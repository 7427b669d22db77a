//! The links through Discord: token, intent, gateway, channels, people, and a message that arrives.

use std::collections::BTreeSet;

use super::{Finding, Report};
use crate::app::AppError;
use crate::app::config::Config;
use crate::app::credentials::Credentials;
use crate::app::kinds::RoomSettings;
use crate::discord::setup::{Bot, Channel, Permission, Server, TO_READ, TO_SERVE, USE_COMMANDS};
use crate::discord::{DiscordError, check_gateway};
use crate::kernel::ids::ChannelId;
use crate::kernel::text::listed;

const GREETING: &str = "The operator ran a check, and my messages reach this room.";
const ELSEWHERE: &str = "Discord sends clicks and slash commands to a web address, not to the bot. \
    Open your application at https://discord.com/developers/applications, and under General \
    Information empty Interactions Endpoint URL";

pub async fn sign_in(report: &Report, config: &Config, from: &Credentials<'_>) -> Option<Bot> {
    let sign_in = async {
        let bot = Bot::of(&from.discord(config.api_url.as_deref())?).await?;
        Ok((Finding::Fine(format!("signed in as {}", bot.user.username)), bot))
    };
    let bot = report.step("token", sign_in).await;
    match bot.as_ref().map(Bot::may_read_messages) {
        Some(true) => report.found("intent", Finding::Fine("Message Content is on".into())),
        Some(false) => report.fault("intent", DiscordError::Intent),
        None => report.skip("intent", "the token"),
    }
    if bot.as_ref().is_some_and(|bot| !bot.gets_interactions()) {
        report.fault("buttons", ELSEWHERE);
    }
    if bot.is_some() {
        let connect = async {
            let url = check_gateway(&from.discord(config.api_url.as_deref())?).await?;
            Ok(Finding::Fine(format!("{url} accepts a connection")))
        };
        report.check("gateway", connect).await;
    }
    bot
}

pub async fn examine(report: &Report, bot: &Bot, room: &RoomSettings) {
    let mut usable = Vec::new();
    for id in room.channels() {
        let check = async {
            let (server, channel) = usable_channel(bot, id, TO_SERVE).await?;
            let finding = match server.is_open_to_all(&channel) {
                true => Finding::Note(format!("everyone in {} can read {channel}", server.name)),
                false => Finding::Fine(format!("{channel} in {}, private", server.name)),
            };
            Ok((finding, (server, channel)))
        };
        usable.push(report.step("channel", check).await);
    }
    let Some(Some((server, team))) = usable.first() else {
        return report.skip("people", "the team channel");
    };
    report.check("people", people(bot, room, server, team)).await;
    let deliver = async {
        match bot.echo(team.id, GREETING).await? == GREETING {
            true => Ok(Finding::Fine(format!("posted in {team}, and read back"))),
            false => Err(AppError::Failed("it came back changed; check `api_url`".into())),
        }
    };
    report.check("message", deliver).await;
}

/// A text channel in which the bot has all of `needed`.
pub async fn usable_channel(
    bot: &Bot,
    id: ChannelId,
    needed: &[Permission],
) -> Result<(Server, Channel), AppError> {
    let channel = bot.channel(id).await.map_err(|error| match error.is_passing() {
        true => error.into(),
        false => AppError::Failed(format!(
            "the bot cannot see channel {id} ({error}). Check that id, that the bot is in that \
             server, and that it has View Channel there"
        )),
    })?;
    let unfit = || AppError::Failed(format!("{id} is not a server's text channel; name one"));
    let server = channel.guild_id.filter(|_| channel.is_text()).ok_or_else(unfit)?;
    let server = bot.server(server).await?;
    let me = bot.member(&server, bot.user.id).await?.ok_or_else(unfit)?;
    match listed(server.lacking(&me, Some(&channel), needed)) {
        lacking if lacking.is_empty() => Ok((server, channel)),
        lacking => Err(AppError::Failed(format!(
            "the bot lacks {lacking} in {channel}. Allow that under Edit Channel, Permissions"
        ))),
    }
}

async fn people(
    bot: &Bot,
    room: &RoomSettings,
    server: &Server,
    team: &Channel,
) -> Result<Finding, AppError> {
    let (mut present, mut faults) = (Vec::new(), Vec::new());
    for id in BTreeSet::from_iter(room.people()) {
        match bot.member(server, id).await? {
            None => faults.push(format!("{id} is not in the server; invite them, or mend the id")),
            Some(member) if member.user.bot => {
                faults.push(format!("{member} is a bot, and bots never sign; name a person"));
            }
            Some(member) if !server.lacking(&member, Some(team), TO_READ).is_empty() => {
                faults.push(format!("{member} cannot read {team}; add them under Edit Channel"))
            }
            Some(member) => present.push(member),
        }
    }
    if !faults.is_empty() {
        return Err(AppError::Failed(faults.join("\n")));
    }
    let must_type = |one: &&_| !server.lacking(one, Some(team), &[USE_COMMANDS]).is_empty();
    Ok(match listed(present.iter().filter(must_type)) {
        nobody if nobody.is_empty() => Finding::Fine(listed(present)),
        some => Finding::Note(format!(
            "until {some} may {} in {team}, only buttons and typed commands work for them",
            USE_COMMANDS.1
        )),
    })
}
