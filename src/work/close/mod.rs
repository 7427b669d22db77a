//! The close room's jobs.

mod advise;
mod audit;
pub mod listing;
pub mod package;
mod page;
pub mod settings;
mod sheets;

use async_trait::async_trait;

pub use self::audit::CloseArchive;
use self::package::{Headings, PackageError};
use self::settings::Settings;
use super::crew::{Crew, Role};
use super::{Done, Workshop, blocking};
use crate::kernel::ids::RoomName;
use crate::kernel::input::Upload;
use crate::kernel::kind::Setback;
use crate::rooms::close::Close;
use crate::rooms::close::controls::Thresholds;
use crate::rooms::close::job::{Assignment, Outcome};
use crate::rooms::close::package::Submission;
use crate::tools::desk::{Desk, Worker};
use crate::tools::process::{Leash, ProcessError};
use crate::tools::spreadsheet::SheetError;
use crate::tools::state_dir::StateDir;
use crate::tools::toolchains::Toolchains;

const ANALYST: Role = role!("analyst");
const INVESTIGATOR: Role = role!("investigator");
pub const ROLES: [&str; 2] = [ANALYST.name, INVESTIGATOR.name];

pub struct CloseWork {
    room: RoomName,
    crew: Crew,
    state: StateDir,
    toolchains: Toolchains,
    headings: Headings,
    thresholds: Thresholds,
}

impl CloseWork {
    pub fn new(room: &Close, settings: &Settings, shop: &Workshop, toolchains: Toolchains) -> Self {
        Self {
            room: room.name.clone(),
            crew: shop.crew(&settings.roles),
            state: shop.state.clone(),
            toolchains,
            headings: settings.columns.clone(),
            thresholds: room.thresholds.clone(),
        }
    }

    async fn read(&self, desk: &Desk, submission: Submission, known: Vec<String>) -> Done<Outcome> {
        let bytes = self.crew.read(submission.file.stored).await?;
        let (headings, thresholds) = (self.headings.clone(), self.thresholds.clone());
        let Leash { stop, secrets } = desk.leash.clone();
        blocking(move || {
            let period = Some(submission.period);
            let checked =
                package::check_until_cancelled(&bytes, &headings, &thresholds, period, &stop);
            match checked.and_then(|checked| checked.into_package(known, &secrets)) {
                // Cancellation is no verdict on the file.
                Err(PackageError::Sheet(SheetError::Cancelled)) => {
                    Err(Setback::Failed(ProcessError::Stopped.to_string()))
                }
                package => {
                    Ok(Outcome::Read(package.map_err(|why| secrets.redact(&why.to_string()))))
                }
            }
        })
        .await
    }
}

#[async_trait]
impl Worker<Close> for CloseWork {
    async fn run(&self, assignment: Assignment, desk: &Desk) -> Done<Outcome> {
        match assignment {
            Assignment::Read(submission, known) => self.read(desk, submission, known).await,
            Assignment::Summarise(overview) => self.summarise(desk, &overview).await,
            Assignment::Investigate(cases) => self.investigate(desk, &cases).await,
            Assignment::Answer(case, question) => self.answer(desk, *case, &question).await,
            Assignment::Export(audit) => self.export(audit).await,
        }
    }
}

/// Different files are often sent under one name.
fn unique_name(file: &Upload) -> String {
    format!("{}-{}", file.stored.digest.short(), file.name)
}
