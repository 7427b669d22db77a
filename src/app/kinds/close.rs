//! The close room, as the operator meets it.

use std::any::Any;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;

use super::{ConfiguredRoom, RoomKind, Table};
use crate::app::AppError;
use crate::app::config::{Config, Mistake};
use crate::app::doctor::{Examination, Finding};
use crate::app::init::{Interview, Question};
use crate::engine::{AnyRoom, Room, Services};
use crate::kernel::ids::{ChannelId, RoomName, UserId};
use crate::kernel::kind::Kind;
use crate::kernel::text::{listed, visible};
use crate::rooms::close::Close;
use crate::rooms::close::controls::Thresholds;
pub use crate::rooms::close::period::Period;
use crate::tools::spreadsheet::{LARGEST_FILE, SheetError};
use crate::tools::toolchains::Toolchains;
use crate::work::Workshop;
use crate::work::archive::Archive;
use crate::work::close::package::{self, Headings};
use crate::work::close::settings::Settings;
use crate::work::close::{CloseArchive, CloseWork, ROLES, listing};

const REVIEWERS: Question = Question {
    flag: "reviewer",
    value: "NAMES",
    prompt: "Who reviews? Only reviewers decide a month-end case",
};
const PREPARERS: Question = Question {
    flag: "preparer",
    value: "NAMES",
    prompt: "Who prepares? Preparers send files, commentary and evidence",
};

pub struct CloseKind;

#[async_trait(?Send)]
impl RoomKind for CloseKind {
    fn name(&self) -> &'static str {
        Close::NAME
    }

    fn about(&self) -> &'static str {
        "code checks a month-end file, agents investigate, and a reviewer decides"
    }

    fn first_command(&self) -> &'static str {
        "/close check"
    }

    fn roles(&self) -> &'static [&'static str] {
        &ROLES
    }

    fn archive(&self) -> &'static dyn Archive {
        &CloseArchive
    }

    fn read(&self, table: &Table) -> Result<Arc<dyn ConfiguredRoom>, Mistake> {
        let settings = table.parse::<Settings>()?.checked();
        Ok(Arc::new(settings.map_err(|fault| table.mistake(fault))?))
    }

    fn questions(&self) -> &'static [Question] {
        &[REVIEWERS, PREPARERS, Question::TEAM]
    }

    async fn interview(&self, interview: &mut Interview<'_>) -> Result<(), AppError> {
        let reviewers = interview.people("reviewers", &REVIEWERS, &[]).await?;
        interview.people("preparers", &PREPARERS, &reviewers).await?;
        interview.channel("team", &Question::TEAM, "").await
    }
}

#[async_trait]
impl ConfiguredRoom for Settings {
    fn channels(&self) -> Vec<ChannelId> {
        self.rules(&"".into()).channels()
    }

    fn people(&self) -> Vec<UserId> {
        self.rules(&"".into()).members()
    }

    async fn open(
        &self,
        name: &RoomName,
        toolchains: Toolchains,
        shop: &Workshop,
        services: &Services,
    ) -> Result<Box<dyn AnyRoom>, AppError> {
        let rules = self.rules(name);
        let work = Arc::new(CloseWork::new(&rules, self, shop, toolchains));
        Ok(Box::new(Room::open(name.clone(), rules, work, services).await?))
    }

    async fn examine(&self, exam: Examination<'_>) {
        let Thresholds { warning_pct, review_pct, currencies, .. } = &self.controls;
        let currencies = currencies.as_ref().map_or("any currency".into(), listed);
        let controls =
            format!("a warning from {warning_pct}%, a case above {review_pct}%; {currencies}");
        let finding = match self.two_person && self.reviewers.everyone().len() == 1 {
            true => Finding::Note(format!(
                "{controls}. With `two_person` and one reviewer, nobody can approve a case that \
                 the reviewer has commented on"
            )),
            false => Finding::Fine(controls),
        };
        exam.report.check("controls", async { Ok(finding) }).await;
    }
}

/// The controls, away from any room.
#[derive(Default)]
pub struct Controls {
    thresholds: Thresholds,
    headings: Headings,
}

impl Controls {
    pub fn of_room(config: &Config, name: &str) -> Result<Self, AppError> {
        let mut named = config.rooms.iter().filter(|(own, _)| own.0 == name);
        let room = named.find_map(|(_, room)| (&**room as &dyn Any).downcast_ref::<Settings>());
        let none =
            || AppError::Failed(format!("{} has no close room `{name}`", config.file.display()));
        let Settings { controls, columns, .. } = room.ok_or_else(none)?.clone();
        Ok(Self { thresholds: controls, headings: columns })
    }

    pub fn allowing(self, currencies: &[String]) -> Result<Self, AppError> {
        let currencies = Some(currencies.to_vec()).filter(|given| !given.is_empty());
        let currencies = currencies.or(self.thresholds.currencies);
        let thresholds = Thresholds { currencies, ..self.thresholds }.checked();
        Ok(Self { thresholds: thresholds.map_err(|why| AppError::Failed(why.into()))?, ..self })
    }

    /// Writes the results, and gives any caution about the file as a whole.
    pub fn run(
        &self,
        file: &Path,
        period: Option<Period>,
        as_json: bool,
        out: &mut impl Write,
    ) -> Result<Option<&'static str>, AppError> {
        let refused = |why: &dyn std::fmt::Display| {
            AppError::Failed(visible(&format!("{} cannot be checked: {why}", file.display())))
        };
        let bytes = read(file).map_err(|why| refused(&why))?;
        let checked = package::check(&bytes, &self.headings, &self.thresholds, period);
        let checked = checked.map_err(|why| refused(&why))?;
        match as_json {
            true => listing::json(&checked, out)?,
            false => listing::table(&checked, &self.thresholds, out)?,
        }
        out.flush()?;
        Ok(checked.caution())
    }
}

/// A pipe has no size to look at first, so the reading has a limit too.
fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > LARGEST_FILE {
        return Err(std::io::Error::other(SheetError::TooLarge));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
