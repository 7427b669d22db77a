//! The kinds of room. A new kind is one file here, and its entry in the list below.

mod table;

use std::any::Any;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;

pub use self::table::Table;
use super::AppError;
use super::config::Mistake;
use super::doctor::Examination;
use super::init::{Interview, Question};
use crate::engine::{AnyRoom, Services};
use crate::kernel::ids::{ChannelId, RoomName, UserId};
use crate::kernel::text::listed;
use crate::tools::toolchains::Toolchains;
use crate::work::Workshop;
use crate::work::archive::Archive;

pub mod close;
mod court;
mod delivery;

/// The first is the default.
pub const KINDS: &[&dyn RoomKind] =
    &[&delivery::DeliveryKind, &court::CourtKind, &close::CloseKind];

#[async_trait(?Send)]
pub trait RoomKind: Sync {
    /// The value of `kind` in the config file.
    fn name(&self) -> &'static str;

    /// What such a room is for, as `init` offers it.
    fn about(&self) -> &'static str;

    /// The command that begins work there.
    fn first_command(&self) -> &'static str;

    fn roles(&self) -> &'static [&'static str];

    fn archive(&self) -> &'static dyn Archive;

    fn read(&self, table: &Table) -> Result<Arc<dyn ConfiguredRoom>, Mistake>;

    /// Each becomes a flag of `init`. Kinds may share one.
    fn questions(&self) -> &'static [Question];

    /// Asks those questions. The answers become the room's table, in the order asked.
    async fn interview(&self, interview: &mut Interview<'_>) -> Result<(), AppError>;
}

/// One room, as its table in the config file describes it.
#[async_trait]
pub trait ConfiguredRoom: Any + Send + Sync {
    /// Every channel that the room writes to, starting with `team`. No two rooms may share one.
    fn channels(&self) -> Vec<ChannelId>;

    /// Everyone who has a part in the room.
    fn people(&self) -> Vec<UserId>;

    /// Each key that names something outside PactRoom which no two rooms may share, with its
    /// value. `service` keeps those that are absolute paths within the room's reach.
    fn holdings(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// What the room's agents and tests may read.
    fn toolchains(&self, hidden: &[PathBuf]) -> Result<Toolchains, AppError> {
        Ok(Toolchains::find(&[], &Default::default(), hidden)?)
    }

    async fn open(
        &self,
        name: &RoomName,
        toolchains: Toolchains,
        shop: &Workshop,
        services: &Services,
    ) -> Result<Box<dyn AnyRoom>, AppError>;

    /// What `doctor` checks beyond channels, people and agents.
    async fn examine(&self, _: Examination<'_>) {}
}

#[derive(Clone)]
pub struct RoomSettings {
    pub kind: &'static dyn RoomKind,
    room: Arc<dyn ConfiguredRoom>,
}

impl Deref for RoomSettings {
    type Target = dyn ConfiguredRoom;

    fn deref(&self) -> &Self::Target {
        &*self.room
    }
}

impl RoomSettings {
    /// Reads a room, and holds it against the rooms before it.
    pub(super) fn read(table: &Table, earlier: &[(RoomName, Self)]) -> Result<Self, Mistake> {
        let named = table.get::<String>("kind")?;
        let kind = named.map_or(Ok(KINDS[0]), |name| find(&name));
        let kind = kind.map_err(|why| table.mistake(("kind", why)))?;
        let room = kind.read(table)?;
        table.check_additions(kind.roles())?;
        for (name, other) in earlier {
            let clash = |what| format!("the room `{name}` has that {what} too; give each its own");
            if let Some(id) = room.channels().iter().find(|id| other.channels().contains(id)) {
                return Err(table.mistake_at_id(id.0, clash("channel")));
            }
            if let Some((key, _)) = room.holdings().iter().find(|it| other.holdings().contains(it))
            {
                return Err(table.mistake((key, clash(key))));
            }
        }
        Ok(Self { kind, room })
    }
}

pub(super) fn find(name: &str) -> Result<&'static dyn RoomKind, String> {
    KINDS.iter().copied().find(|kind| kind.name() == name).ok_or_else(|| {
        let known = listed(KINDS.iter().map(|kind| format!("`{}`", kind.name())));
        format!("`{name}` is no kind of room; PactRoom has {known}")
    })
}

/// The roles of every kind.
pub fn roles() -> Vec<&'static str> {
    KINDS.iter().flat_map(|kind| kind.roles()).copied().collect()
}
