//! What `init` and `doctor` ask of Discord.

use std::fmt;

use serde::Deserialize;
use serde_json::json;
use serenity::http::{LightMethod, Route};
use serenity::model::id::{GuildId, RoleId};

use super::payload;
pub use super::rest::RestError;
use super::rest::{Call, Rest};
use crate::engine::outbox::transport::Part;
use crate::kernel::ids::{ChannelId, MessageId, UserId};
use crate::kernel::text::visible;

/// A bit, and its name in Discord's settings. serenity drops the bits that it does not know.
pub type Permission = (u64, &'static str);

const ADMINISTRATOR: u64 = 1 << 3;
pub const MANAGE_CHANNELS: Permission = (1 << 4, "Manage Channels");
const VIEW: Permission = (1 << 10, "View Channel");
const SEND: Permission = (1 << 11, "Send Messages");
const ATTACH: Permission = (1 << 15, "Attach Files");
const HISTORY: Permission = (1 << 16, "Read Message History");
pub const USE_COMMANDS: Permission = (1 << 31, "Use Application Commands");
const OPEN_THREADS: Permission = (1 << 35, "Create Public Threads");
const SEND_IN_THREADS: Permission = (1 << 38, "Send Messages in Threads");
const PIN: Permission = (1 << 51, "Pin Messages");

pub const TO_READ: &[Permission] = &[VIEW, HISTORY];
pub const TO_SERVE: &[Permission] =
    &[VIEW, SEND, ATTACH, HISTORY, OPEN_THREADS, SEND_IN_THREADS, PIN];
const TO_TAKE_PART: &[Permission] = &[VIEW, SEND, ATTACH, HISTORY, SEND_IN_THREADS];

const TEXT_CHANNEL: u8 = 0;
const ANNOUNCEMENT_CHANNEL: u8 = 5;
const OF_A_ROLE: u8 = 0;
const OF_A_MEMBER: u8 = 1;

/// The bot, as its token shows it.
pub struct Bot {
    rest: Rest,
    application: Application,
    pub user: User,
}

#[derive(Deserialize)]
struct Application {
    id: String,
    #[serde(default)]
    flags: u64,
    interactions_endpoint_url: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct User {
    pub id: UserId,
    pub username: String,
    global_name: Option<String>,
    #[serde(default)]
    pub bot: bool,
}

#[derive(Clone, Deserialize)]
pub struct Member {
    pub user: User,
    nick: Option<String>,
    roles: Vec<RoleId>,
}

#[derive(Deserialize)]
pub struct ServerName {
    pub id: GuildId,
    pub name: String,
}

#[derive(Deserialize)]
pub struct Server {
    pub id: GuildId,
    pub name: String,
    owner_id: UserId,
    roles: Vec<Role>,
}

#[derive(Deserialize)]
struct Role {
    id: RoleId,
    permissions: Bits,
}

#[derive(Clone, Deserialize)]
pub struct Channel {
    pub id: ChannelId,
    pub guild_id: Option<GuildId>,
    #[serde(default)]
    pub name: String,
    #[serde(rename = "type")]
    kind: u8,
    #[serde(default)]
    permission_overwrites: Vec<Overwrite>,
}

#[derive(Clone, Deserialize)]
struct Overwrite {
    /// A role's or a member's.
    id: RoleId,
    allow: Bits,
    deny: Bits,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Bits(u64);

impl TryFrom<String> for Bits {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        // Discord may come to use more than 64 bits. Ours are all among the low ones.
        digits.parse::<u128>().map(|bits| Self(bits as u64))
    }
}

fn bits(permissions: &[Permission]) -> u64 {
    permissions.iter().fold(0, |bits, (bit, _)| bits | bit)
}

impl Bot {
    pub async fn of(rest: &Rest) -> Result<Self, RestError> {
        let application = rest.fetch(Call::get(Route::Oauth2ApplicationCurrent)).await?;
        let user = rest.fetch(Call::get(Route::UserMe)).await?;
        Ok(Self { rest: rest.clone(), application, user })
    }

    pub fn may_read_messages(&self) -> bool {
        // One flag is for verified applications, the other for the rest.
        const MESSAGE_CONTENT: u64 = 1 << 18 | 1 << 19;
        self.application.flags & MESSAGE_CONTENT != 0
    }

    /// Discord sends commands and clicks to an application's web address or to its bot, never both.
    pub fn gets_interactions(&self) -> bool {
        self.application.interactions_endpoint_url.as_ref().is_none_or(String::is_empty)
    }

    /// Making a channel with its overwrites takes Manage Channels, and not Manage Roles.
    pub fn invite_link(&self) -> String {
        format!(
            "https://discord.com/oauth2/authorize?client_id={}&scope=bot+applications.commands\
             &permissions={}",
            self.application.id,
            bits(TO_SERVE) | MANAGE_CHANNELS.0
        )
    }

    pub async fn servers(&self) -> Result<Vec<ServerName>, RestError> {
        self.rest.fetch(Call::get(Route::UserMeGuilds)).await
    }

    pub async fn server(&self, guild_id: GuildId) -> Result<Server, RestError> {
        self.rest.fetch(Call::get(Route::Guild { guild_id })).await
    }

    /// Only those that the bot can view.
    pub async fn channels(&self, server: &Server) -> Result<Vec<Channel>, RestError> {
        self.rest.fetch(Call::get(Route::GuildChannels { guild_id: server.id })).await
    }

    pub async fn channel(&self, id: ChannelId) -> Result<Channel, RestError> {
        self.rest.fetch(Call::get(Route::Channel { channel_id: id.0.into() })).await
    }

    /// `None` if that account is not in the server.
    pub async fn member(&self, server: &Server, id: UserId) -> Result<Option<Member>, RestError> {
        let route = Route::GuildMember { guild_id: server.id, user_id: id.0.into() };
        match self.rest.fetch(Call::get(route)).await {
            Err(error) if error.status().is_some_and(|status| status.as_u16() == 404) => Ok(None),
            found => found.map(Some),
        }
    }

    /// The people whose name starts with `start`. Unlike a listing, this needs no intent.
    pub async fn search(&self, server: &Server, start: &str) -> Result<Vec<Member>, RestError> {
        // By its path, since serenity would not escape the name.
        let call = Call::get(Route::GuildMembersSearch { guild_id: server.id })
            .at_path(format!("/guilds/{}/members/search", server.id))
            .query("query", Some(start))
            .query("limit", Some(100));
        let found: Vec<Member> = self.rest.fetch(call).await?;
        Ok(found.into_iter().filter(|member| !member.user.bot).collect())
    }

    /// Makes a text channel that only `people`, the bot and administrators can see.
    pub async fn create_private_channel(
        &self,
        server: &Server,
        name: &str,
        people: impl IntoIterator<Item = UserId>,
    ) -> Result<Channel, RestError> {
        let rule = |id: u64, of: u8, allow: u64, deny: u64| {
            let [id, allow, deny] = [id, allow, deny].map(|number| number.to_string());
            json!({"id": id, "type": of, "allow": allow, "deny": deny})
        };
        let mut rules = vec![
            rule(server.id.get(), OF_A_ROLE, 0, VIEW.0),
            rule(self.user.id.0, OF_A_MEMBER, bits(TO_SERVE), 0),
        ];
        rules.extend(people.into_iter().map(|id| rule(id.0, OF_A_MEMBER, bits(TO_TAKE_PART), 0)));
        let call = Call::new(LightMethod::Post, Route::GuildChannels { guild_id: server.id });
        let body = json!({"name": name, "type": TEXT_CHANNEL, "permission_overwrites": rules});
        self.rest.fetch(call.json(body)).await
    }

    /// Posts a message that notifies nobody, and gives its text as Discord then has it.
    pub async fn echo(&self, channel: ChannelId, text: &str) -> Result<String, RestError> {
        #[derive(Deserialize)]
        struct Posted {
            id: MessageId,
            content: String,
        }
        const SILENT: u64 = 1 << 12;
        let channel_id = channel.0.into();
        let body = payload::message(&Part { text: text.into(), ..Part::default() }, SILENT);
        let call = Call::new(LightMethod::Post, Route::ChannelMessages { channel_id });
        let posted: Posted = self.rest.fetch(call.json(body)).await?;
        let route = Route::ChannelMessage { channel_id, message_id: posted.id.0.into() };
        self.rest.fetch(Call::get(route)).await.map(|read: Posted| read.content)
    }
}

impl Server {
    /// Those of `wanted` that `member` does not have in `channel`, or else server-wide.
    pub fn lacking(
        &self,
        member: &Member,
        channel: Option<&Channel>,
        wanted: &[Permission],
    ) -> Vec<&'static str> {
        let is_owner = member.user.id == self.owner_id;
        let held = self.permissions(&member.roles, member.user.id.0, channel);
        let lacking = wanted.iter().filter(|(bit, _)| !is_owner && held & bit == 0);
        lacking.map(|(_, name)| *name).collect()
    }

    /// Whether someone with no role can see the channel.
    pub fn is_open_to_all(&self, channel: &Channel) -> bool {
        self.permissions(&[], 0, Some(channel)) & VIEW.0 != 0
    }

    /// Discord's order: all roles together, then the channel's overwrites for everyone, for those
    /// roles together, and for the account.
    fn permissions(&self, roles: &[RoleId], account: u64, channel: Option<&Channel>) -> u64 {
        let everyone = self.id.everyone_role();
        let own = self.roles.iter().filter(|role| role.id == everyone || roles.contains(&role.id));
        let held = own.fold(0, |held, role| held | role.permissions.0);
        if held & ADMINISTRATOR != 0 {
            return u64::MAX;
        }
        let overwrites = channel.map_or(&[][..], |channel| &channel.permission_overwrites);
        let layers: [&dyn Fn(RoleId) -> bool; 3] =
            [&|id| id == everyone, &|id| roles.contains(&id), &|id| id.get() == account];
        layers.into_iter().fold(held, |held, applies| {
            let layer = overwrites.iter().filter(|one| applies(one.id));
            let (allow, deny) =
                layer.fold((0, 0), |(allow, deny), one| (allow | one.allow.0, deny | one.deny.0));
            held & !deny | allow
        })
    }
}

impl Channel {
    pub fn is_text(&self) -> bool {
        [TEXT_CHANNEL, ANNOUNCEMENT_CHANNEL].contains(&self.kind)
    }
}

impl Member {
    /// The nickname, display name and username, as far as there are any.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.nick.iter().chain(&self.user.global_name).chain([&self.user.username])
    }
}

impl fmt::Display for Member {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.names().next().unwrap_or(&self.user.username);
        write!(out, "{} (@{})", visible(shown), self.user.username)
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "#{}", visible(&self.name))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value};

    use super::*;

    /// What account 7, with roles 2 and 3, lacks to read a channel of server 1.
    fn lacking(of_role_2: u64, overwrites: &[(u64, u64, u64)]) -> Vec<&'static str> {
        let role = |id: u64, bits: u64| json!({"id": id, "permissions": bits.to_string()});
        let roles = [role(1, HISTORY.0), role(2, of_role_2), role(3, 0), role(4, ADMINISTRATOR)];
        let server = json!({"id": 1, "name": "", "owner_id": 9, "roles": roles});
        let member = json!({"user": {"id": 7, "username": ""}, "roles": [2, 3]});
        let overwrites = overwrites.iter().map(|(id, allow, deny)| {
            json!({"id": id, "allow": allow.to_string(), "deny": deny.to_string()})
        });
        let channel =
            json!({"id": 5, "type": 0, "permission_overwrites": Value::from_iter(overwrites)});
        let (server, channel): (Server, _) = from_value(json!([server, channel])).unwrap();
        server.lacking(&from_value(member).unwrap(), Some(&channel), TO_READ)
    }

    #[test]
    fn overwrites_apply_in_discords_order() {
        let (view, blind) = (VIEW.0, [VIEW.1]);
        assert_eq!(lacking(0, &[(4, view, 0)]), blind);
        assert!(lacking(view, &[]).is_empty());
        assert_eq!(lacking(view, &[(1, 0, view)]), blind);
        assert!(lacking(0, &[(2, view, 0), (3, 0, view), (1, 0, view)]).is_empty());
        assert_eq!(lacking(0, &[(7, 0, view), (2, view, 0)]), blind);
        assert!(lacking(ADMINISTRATOR, &[(7, 0, view)]).is_empty());
    }
}
