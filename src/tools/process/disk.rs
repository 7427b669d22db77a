//! Stops a job's process before it takes the last of the disk, which the database needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use super::Leash;

const RESERVE_BYTES: u64 = 64 << 20;
const LOOK_EVERY: Duration = Duration::from_millis(250);

pub struct DiskWatch {
    /// Says stop when the job's own leash does, or when the disk runs low.
    pub leash: Leash,
    dir: PathBuf,
    has_stopped: Arc<AtomicBool>,
    _looking: AbortOnDropHandle<()>,
}

impl DiskWatch {
    /// Watches the filesystem that holds `dir`.
    pub fn start(dir: &Path, job: &Leash) -> Self {
        let leash = Leash { stop: job.stop.child_token(), ..job.clone() };
        let has_stopped = Arc::<AtomicBool>::default();
        let (watched, stop, stopped) = (dir.to_owned(), leash.stop.clone(), has_stopped.clone());
        let looking = tokio::spawn(async move {
            while !is_low(&watched) {
                tokio::time::sleep(LOOK_EVERY).await;
            }
            tracing::warn!(
                "a job was stopped with under {} MiB free at {}; it may have filled the disk itself",
                RESERVE_BYTES >> 20,
                watched.display()
            );
            stopped.store(true, Ordering::SeqCst);
            stop.cancel();
        });
        Self { leash, dir: dir.into(), has_stopped, _looking: AbortOnDropHandle::new(looking) }
    }

    /// Whether a failure must be put down to the disk.
    pub fn ran_low(&self) -> bool {
        self.has_stopped.load(Ordering::SeqCst) || is_low(&self.dir)
    }
}

/// Some filesystems report no size at all.
pub fn is_low(dir: &Path) -> bool {
    let disk = rustix::fs::statvfs(dir).ok().filter(|disk| disk.f_blocks > 0);
    disk.is_some_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) < RESERVE_BYTES)
}
