//! A room's table before it is written.

use std::collections::BTreeSet;

use crate::app::AppError;
use crate::discord::setup::{Bot, Channel, MANAGE_CHANNELS, Member, Server, TO_SERVE};
use crate::kernel::ids::{RoomName, UserId};
use crate::kernel::text::listed;

pub struct Draft {
    pub room: RoomName,
    /// Who may see the channels that are made.
    pub people: BTreeSet<UserId>,
    entries: Vec<(&'static str, Value, String)>,
}

pub enum Value {
    Plain(toml::Value),
    Channel(Channel),
    NewChannel(String),
}

impl Draft {
    pub fn new(room: RoomName) -> Self {
        Self { room, people: BTreeSet::new(), entries: Vec::new() }
    }

    pub fn add(&mut self, key: &'static str, value: Value, comment: &str) {
        self.entries.push((key, value, comment.into()));
    }

    pub fn has_channel(&self, channel: &Value) -> bool {
        self.entries.iter().any(|(_, own, _)| match (own, channel) {
            (Value::Channel(own), Value::Channel(other)) => own.id == other.id,
            (Value::NewChannel(own), Value::NewChannel(other)) => own == other,
            _ => false,
        })
    }

    /// A channel that is yet to be made gets a number too low to be any real channel's id.
    pub fn text(&self) -> String {
        let heading = toml::Table::from_iter([(self.room.0.clone(), toml::Table::new().into())]);
        let heading = heading.to_string().replacen('[', "\n[rooms.", 1);
        let lines = (1..).zip(&self.entries).map(|(number, (key, value, comment))| match value {
            Value::Plain(value) => line(key, value.clone(), comment),
            Value::Channel(own) => line(key, own.id.0.cast_signed(), &own.to_string()),
            Value::NewChannel(_) => line(key, number, ""),
        });
        heading + &lines.collect::<String>()
    }

    pub async fn make_channels(
        &mut self,
        bot: &Bot,
        me: &Member,
        server: &Server,
    ) -> Result<(), AppError> {
        for (_, value, _) in &mut self.entries {
            match value {
                Value::Plain(_) => {}
                Value::Channel(channel) if server.is_open_to_all(channel) => {
                    eprintln!("Using {channel}, which everyone in the server can read.");
                }
                Value::Channel(channel) => eprintln!("Using {channel}."),
                Value::NewChannel(name) => {
                    let needed = [TO_SERVE, &[MANAGE_CHANNELS]].concat();
                    let lacking = listed(server.lacking(me, None, &needed));
                    if !lacking.is_empty() {
                        return Err(AppError::Failed(format!(
                            "the bot cannot make #{name} without {lacking}. Name a channel that \
                             exists, or invite it again: {}",
                            bot.invite_link()
                        )));
                    }
                    let people = self.people.iter().copied();
                    let made = bot.create_private_channel(server, name, people).await?;
                    eprintln!("Made {made}, private to the room's people.");
                    *value = Value::Channel(made);
                }
            }
        }
        Ok(())
    }
}

pub fn line(key: &str, value: impl Into<toml::Value>, comment: &str) -> String {
    let entry = format!("{key} = {}", value.into());
    match comment.replace(char::is_control, " ") {
        comment if comment.is_empty() => entry + "\n",
        comment => format!("{entry:32} # {comment}\n"),
    }
}
