//! What the engine hands to a job, and the trait of whatever carries one out.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;

use super::process::Leash;
use crate::kernel::gate::Permit;
use crate::kernel::kind::{Kind, Setback};
use crate::kernel::usage::Usage;

const LENDING_DELAY: Duration = Duration::from_secs(5);

#[async_trait]
pub trait Worker<K: Kind>: Send + Sync {
    /// Does one job. Once the leash says stop, it returns as soon as its processes are gone.
    async fn run(&self, assignment: K::Assignment, desk: &Desk) -> Result<K::Outcome, Setback>;
}

/// A job's share of the host's agents.
#[async_trait]
pub trait JobSlot: Send + Sync {
    /// Lets other rooms use the slot.
    fn lend(&self);
    /// Waits until the job has its slot again.
    async fn reclaim(&self);
}

pub struct Desk {
    pub permit: Permit,
    pub leash: Leash,
    /// This attempt's own directory. The job creates it if it needs one; the engine removes it.
    pub dir: PathBuf,
    slot: Box<dyn JobSlot>,
    spent: Mutex<Vec<Usage>>,
}

impl Desk {
    pub fn new(permit: Permit, leash: Leash, dir: PathBuf, slot: Box<dyn JobSlot>) -> Self {
        Self { permit, leash, dir, slot, spent: Mutex::default() }
    }

    /// Waits for a transfer or an installation. These can hang until their timeout, so a slow one
    /// lends the job's slot to other rooms meanwhile.
    pub async fn wait_for_tool<T>(&self, tool: impl Future<Output = T>) -> T {
        let mut tool = Box::pin(tool);
        if let Ok(output) = tokio::time::timeout(LENDING_DELAY, &mut tool).await {
            return output;
        }
        self.slot.lend();
        let output = tool.await;
        self.leash.stop.run_until_cancelled(self.slot.reclaim()).await;
        output
    }

    pub fn spend(&self, usage: Usage) {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner).push(usage);
    }

    pub fn spent(&self) -> Vec<Usage> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
