//! Each kind's jobs, carried out with the tools, and what those jobs share.

/// The read-only role whose text is `roles/NAME.md`.
macro_rules! role {
    ($name:literal) => {
        $crate::work::crew::Role {
            name: $name,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/roles/", $name, ".md")),
            writes: false,
        }
    };
}

pub mod archive;
pub mod close;
pub mod court;
mod crew;
pub mod delivery;
mod pages;
mod prompt;
mod setbacks;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::crew::Crew;
use crate::kernel::kind::Setback;
use crate::tools::agents::Agents;
use crate::tools::sandbox::Sandbox;
use crate::tools::state_dir::StateDir;

/// The tools that every room's jobs share.
pub struct Workshop {
    pub agents: Arc<dyn Agents>,
    pub sandbox: Sandbox,
    pub state: StateDir,
    pub github_token: Option<String>,
}

impl Workshop {
    fn crew(&self, additions: &BTreeMap<String, String>) -> Crew {
        Crew {
            agents: self.agents.clone(),
            files: self.state.files(),
            additions: additions.clone(),
        }
    }
}

pub type Done<T> = Result<T, Setback>;

/// Does file or git work off the runtime's own threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Done<T> + Send + 'static) -> Done<T> {
    let ended = tokio::task::spawn_blocking(work).await;
    ended.unwrap_or_else(|error| Err(Setback::Failed(format!("PactRoom itself failed: {error}"))))
}
