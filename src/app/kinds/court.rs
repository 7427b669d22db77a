//! The court room, as the operator meets it.

use std::sync::Arc;

use async_trait::async_trait;

use super::{ConfiguredRoom, RoomKind, Table};
use crate::app::AppError;
use crate::app::config::Mistake;
use crate::app::init::{Interview, Question};
use crate::engine::{AnyRoom, Room, Services};
use crate::kernel::ids::{ChannelId, RoomName, UserId};
use crate::kernel::kind::Kind;
use crate::rooms::court::Court;
use crate::tools::toolchains::Toolchains;
use crate::work::Workshop;
use crate::work::archive::Archive;
use crate::work::court::settings::Settings;
use crate::work::court::{CourtArchive, CourtWork, ROLES};

pub struct CourtKind;

#[async_trait(?Send)]
impl RoomKind for CourtKind {
    fn name(&self) -> &'static str {
        Court::NAME
    }

    fn about(&self) -> &'static str {
        "owners set their terms, advocates negotiate a storyboard, and all sign it"
    }

    fn first_command(&self) -> &'static str {
        "/court open"
    }

    fn roles(&self) -> &'static [&'static str] {
        &ROLES
    }

    fn archive(&self) -> &'static dyn Archive {
        &CourtArchive
    }

    fn read(&self, table: &Table) -> Result<Arc<dyn ConfiguredRoom>, Mistake> {
        Ok(Arc::new(table.parse::<Settings>()?.checked().map_err(|fault| table.mistake(fault))?))
    }

    fn questions(&self) -> &'static [Question] {
        &[Question::SEATS, Question::TEAM]
    }

    async fn interview(&self, interview: &mut Interview<'_>) -> Result<(), AppError> {
        interview.seats("owners", "lead, creator", &[]).await?;
        interview.channel("team", &Question::TEAM, "").await
    }
}

#[async_trait]
impl ConfiguredRoom for Settings {
    fn channels(&self) -> Vec<ChannelId> {
        [self.team].into_iter().chain(self.engine).collect()
    }

    fn people(&self) -> Vec<UserId> {
        self.owners.everyone()
    }

    async fn open(
        &self,
        name: &RoomName,
        toolchains: Toolchains,
        shop: &Workshop,
        services: &Services,
    ) -> Result<Box<dyn AnyRoom>, AppError> {
        let rules = self.rules(name);
        let work = Arc::new(CourtWork::new(&rules, self, shop, toolchains));
        Ok(Box::new(Room::open(name.clone(), rules, work, services).await?))
    }
}
