//! The delivery room's jobs.

mod advise;
mod build;
mod judge;
mod material;
mod packages;
mod page;
mod project;
mod publish;
mod receipt;
mod review;
pub mod settings;
mod test;
mod upstream;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Mutex;

pub use self::project::{BRANCH_PREFIX, base_of};
pub use self::receipt::DeliveryArchive;
use self::settings::Settings;
use super::Done;
use super::crew::{Crew, Role};
use crate::kernel::kind::Setback;
use crate::kernel::seats::Seats;
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::agreement::Effect;
use crate::rooms::delivery::brief::BriefOffer;
use crate::rooms::delivery::evidence::Evidence;
use crate::rooms::delivery::job::{Assignment, Casefile, Outcome, Step};
use crate::tools::desk::{Desk, Worker};
use crate::tools::git::{Branch, Remote};
use crate::tools::github::GitHubSettings;
use crate::tools::state_dir::StateDir;
use crate::tools::testing::Runner;
use crate::tools::toolchains::Toolchains;
use crate::work::Workshop;

const PLANNER: Role = role!("planner");
const BUILDER: Role = Role { writes: true, ..role!("builder") };
const REVIEWER: Role = role!("reviewer");
const STEWARD: Role = role!("steward");
const FACILITATOR: Role = role!("facilitator");
pub const ROLES: [&str; 5] =
    [PLANNER.name, BUILDER.name, REVIEWER.name, STEWARD.name, FACILITATOR.name];

pub struct DeliveryWork {
    crew: Crew,
    state: StateDir,
    seats: Seats,
    project_dir: Arc<PathBuf>,
    source: Option<(Remote, Branch)>,
    github: Option<(GitHubSettings, Option<String>)>,
    toolchains: Toolchains,
    runner: Runner,
    /// Where each base's test results are kept. Whoever holds it may run a base's tests.
    baselines: Mutex<PathBuf>,
    /// Held during a push, so that a check of a stopped one waits until it has ended.
    pushing: Mutex<()>,
}

impl DeliveryWork {
    /// Touches no file, so that a room costs nothing until it has work.
    pub fn new(
        room: &Delivery,
        settings: &Settings,
        shop: &Workshop,
        toolchains: Toolchains,
    ) -> Self {
        let (cache, token) = (shop.state.cache(&room.name), shop.github_token.clone());
        let (sandbox, tests) = (shop.sandbox.clone(), settings.tests.clone());
        Self {
            crew: shop.crew(&settings.roles),
            state: shop.state.clone(),
            seats: room.seats.clone(),
            project_dir: shop.state.project(&room.name).into(),
            source: settings.source(token.as_deref()),
            github: settings.github.clone().map(|github| (github, token)),
            runner: Runner::new(sandbox, tests, toolchains.clone(), cache.join("packages")),
            toolchains,
            baselines: cache.join("baselines").into(),
            pushing: Mutex::default(),
        }
    }
}

#[async_trait]
impl Worker<Delivery> for DeliveryWork {
    async fn run(&self, assignment: Assignment, desk: &Desk) -> Done<Outcome> {
        match assignment {
            Assignment::Step(step, case) => match step {
                Step::Plan { .. } => self.plan(desk, &case).await,
                Step::Baseline => self.test_base(desk, &case).await,
                Step::Build { .. } => self.build(desk, &case).await,
                Step::Merge { .. } => self.merge(desk, &case).await,
                Step::Test { .. } => self.test(desk, &case).await,
                Step::Review { .. } => self.review(desk, &case).await,
                Step::Prepare { .. } => self.prepare(desk, &case).await,
                Step::Publish { commit, .. } => self.publish(desk, &case, &commit).await,
            },
            Assignment::Facilitate { question, discussion, tasks } => {
                self.facilitate(desk, &question, &discussion, &tasks).await
            }
            Assignment::CheckPush(task, commit) => self.check_push(desk, &task, &commit).await,
            Assignment::Receipt(acceptance, ledger) => self.receipt(*acceptance, ledger).await,
            Assignment::MoveRefs { head, branches } => self.move_refs(head, branches).await,
        }
    }
}

/// The brief that the gate passed this job for.
fn signed(case: &Casefile) -> Done<&BriefOffer> {
    case.task.offer().ok_or_else(|| missing("a brief"))
}

fn compute_effect(case: &Casefile) -> Done<Effect<'_>> {
    Ok(Effect::compute(&case.task, signed(case)?, &case.agreements))
}

fn evidence(case: &Casefile) -> Done<Evidence<'_>> {
    case.task.evidence().ok_or_else(|| missing("a commit"))
}

fn missing(what: &str) -> Setback {
    Setback::Failed(format!("This step was started without {what}."))
}
