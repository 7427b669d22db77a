//! The questions that kinds share: people, seats and channels.

use std::collections::{BTreeMap, BTreeSet};

use super::ask::{self, Asker, Question};
use super::draft::{Draft, Value};
use crate::app::AppError;
use crate::app::kinds::RoomSettings;
use crate::discord::setup::{Bot, Channel, Member, Server, TO_SERVE};
use crate::kernel::ids::{RoomName, Seat, UserId};
use crate::kernel::seats::Seats;
use crate::kernel::text::{listed, some_of};
use crate::tools::process::Leash;

/// Discord does not tell a bot of the channels that it cannot view.
const UNSEEN: &str = "To use a private channel that exists, first add the bot to it";

/// Changes nothing in Discord. Channels are made only once every answer holds.
pub struct Interview<'a> {
    pub asker: Asker<'a>,
    pub(super) bot: &'a Bot,
    pub(super) me: &'a Member,
    pub(super) server: &'a Server,
    pub(super) other_rooms: &'a [(RoomName, RoomSettings)],
    pub(super) draft: Draft,
}

impl Interview<'_> {
    /// Adds a line to the room's table.
    pub fn write(&mut self, key: &'static str, value: impl Into<toml::Value>, comment: &str) {
        self.draft.add(key, Value::Plain(value.into()), comment);
    }

    pub fn leash(&self) -> Leash {
        Leash { secrets: self.asker.secrets.clone(), ..Leash::default() }
    }

    /// Asks for one or more people by name, and writes their ids under `key`.
    pub async fn people(
        &mut self,
        key: &'static str,
        question: &Question,
        default: &[Member],
    ) -> Result<Vec<Member>, AppError> {
        let default = usernames(default);
        let find = async |names: &str| self.find_all(names).await;
        let people = self.asker.answer(question, default.as_deref(), find).await?;
        self.draft.people.extend(ids(&people));
        self.write(key, id_list(&people), &listed(&people));
        Ok(people)
    }

    /// Asks for seats and their holders. Where there is only one seat, `usual` are offered.
    pub async fn seats(
        &mut self,
        key: &'static str,
        default: &str,
        usual: &[Member],
    ) -> Result<(), AppError> {
        let usual = usernames(usual);
        let seats = match self.asker.given(&Question::SEATS) {
            Some(given) => self.seats_from(given).await?,
            None => {
                let ask = async |names: &str| self.fill_seats(names, usual.as_deref()).await;
                self.asker.answer(&Question::SEATS, Some(default), ask).await?
            }
        };
        self.draft.people.extend(seats.values().flat_map(|holders| ids(holders)));
        let table = seats.iter().map(|(seat, holders)| (seat.clone(), id_list(holders)));
        let who = seats.iter().map(|(seat, holders)| format!("{seat}: {}", listed(holders)));
        self.write(key, toml::Table::from_iter(table), &who.collect::<Vec<_>>().join("; "));
        Ok(())
    }

    /// Asks for a channel to reuse or to make. The room's name and `suffix` are offered.
    pub async fn channel(
        &mut self,
        key: &'static str,
        question: &Question,
        suffix: &str,
    ) -> Result<(), AppError> {
        let (known, default) = (self.bot.channels(self.server).await?, self.draft.room.0.clone());
        let find = async |name: &str| self.find_channel(&known, name);
        let channel = self.asker.answer(question, Some(&(default + suffix)), find).await?;
        self.draft.add(key, channel, "");
        Ok(())
    }

    async fn seats_from(&self, flags: &[String]) -> Result<Holders, AppError> {
        let mut seats = Holders::new();
        for flag in flags {
            let unfit = || AppError::Failed("--seat: write it as client=NAME,NAME".into());
            let (seat, names) = flag.split_once('=').ok_or_else(unfit)?;
            seats.entry(seat.trim().into()).or_default().extend(self.find_all(names).await?);
        }
        checked(seats)
    }

    async fn fill_seats(&self, names: &str, usual: Option<&str>) -> Result<Holders, AppError> {
        let usual = usual.filter(|_| split(names).count() == 1);
        let mut seats = Holders::new();
        for seat in split(names) {
            let find = async |names: &str| self.find_all(names).await;
            let holders = match (self.asker.may_ask, usual) {
                (true, _) => self.asker.ask(&format!("Who signs for {seat}?"), usual, find).await?,
                (false, Some(usual)) => find(usual).await?,
                (false, None) => return Err(AppError::Failed(format!("say who holds {seat}"))),
            };
            seats.insert(seat.into(), holders);
        }
        checked(seats)
    }

    async fn find_all(&self, names: &str) -> Result<Vec<Member>, AppError> {
        let mut people = BTreeMap::new();
        for name in split(names) {
            let person = self.find_person(name).await?;
            people.insert(person.user.id, person);
        }
        match people.is_empty() {
            true => Err(AppError::Failed("name at least one person".into())),
            false => Ok(people.into_values().collect()),
        }
    }

    /// Signatures hang on this, so nobody is chosen by a part of a name, or by a shared one.
    async fn find_person(&self, typed: &str) -> Result<Member, AppError> {
        if let Ok(id @ 1..) = typed.parse()
            && let Some(member) = self.bot.member(self.server, UserId(id)).await?
            && !member.user.bot
        {
            return Ok(member);
        }
        let name = typed.trim_start_matches('@').to_lowercase();
        let mut found = self.bot.search(self.server, &name).await?;
        let is_exact = |member: &&Member| match typed.starts_with('@') {
            true => member.user.username.to_lowercase() == name,
            false => member.names().any(|own| own.to_lowercase() == name),
        };
        let why = match found.iter().filter(is_exact).collect::<Vec<_>>()[..] {
            [only] => return Ok(only.clone()),
            _ if found.is_empty() => {
                format!("nobody in the server is called {typed}; give their @username or their id")
            }
            _ if self.asker.may_ask => {
                let mut choices: Vec<_> = found.iter().map(Member::to_string).collect();
                choices.push("none of these".into());
                match ask::choose(&format!("Who is {typed}?"), &choices)? {
                    chosen if chosen < found.len() => return Ok(found.remove(chosen)),
                    _ => "give their @username or their id".into(),
                }
            }
            _ => format!("{typed} could be {}; give a @username or an id", some_of(&found, 5)),
        };
        Err(AppError::Failed(why))
    }

    fn find_channel(&self, known: &[Channel], typed: &str) -> Result<Value, AppError> {
        let refuse = |why: String| Err(AppError::Failed(why));
        let words: Vec<_> = typed.trim_start_matches('#').split_whitespace().collect();
        let name = words.join("-").to_lowercase();
        let is_meant = |one: &&Channel| one.name == name || one.id.to_string() == name;
        let mut meant = known.iter().filter(|one| one.is_text()).filter(is_meant);
        let value = match (meant.next(), meant.next()) {
            (Some(_), Some(_)) => return refuse(format!("several are called #{name}; give an id")),
            (Some(channel), None) => Value::Channel(channel.clone()),
            _ if name.parse::<u64>().is_ok() => {
                return refuse(format!(
                    "the bot sees no text channel with the id {name}. {UNSEEN}"
                ));
            }
            _ if !(1..=100).contains(&name.chars().count()) => {
                return refuse("a channel's name has 1 to 100 characters".into());
            }
            _ => Value::NewChannel(name.clone()),
        };
        if self.draft.has_channel(&value) {
            return refuse(format!("the room has #{name} already; name another"));
        }
        let Value::Channel(channel) = &value else {
            eprintln!("#{name} will be made. {UNSEEN}.");
            return Ok(value);
        };
        let owner = self.other_rooms.iter().find(|(_, room)| room.channels().contains(&channel.id));
        if let Some((room, _)) = owner {
            return refuse(format!("{channel} belongs to the room `{room}`; name another"));
        }
        let lacking = listed(self.server.lacking(self.me, Some(channel), TO_SERVE));
        if !lacking.is_empty() {
            return refuse(format!(
                "the bot lacks {lacking} in {channel}. Allow that under Edit Channel, Permissions, \
                 or name another"
            ));
        }
        Ok(value)
    }
}

type Holders = BTreeMap<String, Vec<Member>>;

fn checked(seats: Holders) -> Result<Holders, AppError> {
    let by_id = seats.iter().map(|(seat, holders)| (Seat(seat.clone()), ids(holders)));
    Seats::try_from(by_id.collect::<BTreeMap<_, _>>()).map_err(AppError::Failed)?;
    Ok(seats)
}

fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn ids(people: &[Member]) -> BTreeSet<UserId> {
    people.iter().map(|person| person.user.id).collect()
}

fn id_list(people: &[Member]) -> toml::Value {
    ids(people).iter().map(|id| id.0.cast_signed()).collect::<Vec<_>>().into()
}

fn usernames(people: &[Member]) -> Option<String> {
    let names: Vec<_> = people.iter().map(|person| format!("@{}", person.user.username)).collect();
    (!names.is_empty()).then(|| names.join(", "))
}
