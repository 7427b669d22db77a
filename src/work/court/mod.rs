//! The court room's jobs.

mod agents;
mod pages;
mod receipt;
pub mod settings;

use async_trait::async_trait;

pub use self::receipt::CourtArchive;
use self::settings::Settings;
use super::crew::{Crew, Role};
use super::{Done, Workshop, blocking};
use crate::kernel::ids::{Revision, RoomName};
use crate::kernel::kind::Setback;
use crate::rooms::court::Court;
use crate::rooms::court::hearing::{Hearing, Proposal};
use crate::rooms::court::job::{Assignment, Outcome, Step};
use crate::tools::desk::{Desk, Worker};
use crate::tools::state_dir::StateDir;
use crate::tools::toolchains::Toolchains;

const DRAFTER: Role = role!("drafter");
const PROPOSER: Role = role!("proposer");
const ADVOCATE: Role = role!("advocate");
pub const ROLES: [&str; 3] = [DRAFTER.name, PROPOSER.name, ADVOCATE.name];

pub struct CourtWork {
    room: RoomName,
    crew: Crew,
    state: StateDir,
    toolchains: Toolchains,
}

impl CourtWork {
    pub fn new(room: &Court, settings: &Settings, shop: &Workshop, toolchains: Toolchains) -> Self {
        let (crew, state) = (shop.crew(&settings.roles), shop.state.clone());
        Self { room: room.name.clone(), crew, state, toolchains }
    }
}

#[async_trait]
impl Worker<Court> for CourtWork {
    async fn run(&self, assignment: Assignment, desk: &Desk) -> Done<Outcome> {
        let Assignment { step, hearing, ledger } = assignment;
        let (room, state) = (self.room.clone(), self.state.clone());
        match step {
            Step::Draft { seat, .. } => self.draft(desk, &hearing, &seat).await,
            Step::Propose { .. } => self.propose(desk, &hearing).await,
            Step::Review { seat, revision, .. } => {
                self.review(desk, &hearing, &seat, revision).await
            }
            Step::Freeze { revision, .. } => {
                blocking(move || pages::freeze(&state, &hearing, revision)).await
            }
            Step::Page { .. } => {
                blocking(move || pages::record(&state, &room, &hearing, &ledger)).await
            }
            Step::Export { .. } => {
                blocking(move || receipt::to_attach(&state, &hearing, &ledger)).await
            }
        }
    }
}

fn proposal(hearing: &Hearing, revision: Revision) -> Done<&Proposal> {
    hearing
        .proposal(revision)
        .ok_or_else(|| Setback::Failed(format!("There is no board {revision}.")))
}
