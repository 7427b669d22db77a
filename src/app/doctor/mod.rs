//! `pactroom doctor`: tries each link by itself. It leaves the database alone, so it works
//! beside a running `serve`.

mod agents;
mod discord;
mod report;

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

pub(super) use self::discord::usable_channel;
pub use self::report::{Finding, Report};
use super::config::{Config, ConfigError};
use super::credentials::{Credentials, GITHUB_TOKEN, list_secret_files};
use super::isolation::{self, Isolation, Scratch, Trial};
use super::kinds::RoomSettings;
use super::{AppError, host};
use crate::kernel::ids::RoomName;
use crate::kernel::secrets::Secrets;
use crate::tools::process::Leash;
use crate::tools::sandbox::Sandbox;
use crate::tools::state_dir::{StateDir, StateDirError};
use crate::tools::toolchains::Toolchains;

const TOO_LITTLE_SPACE: u64 = 256 << 20;
const LITTLE_SPACE: u64 = 2 << 30;

/// What a kind's own checks get.
pub struct Examination<'a> {
    pub report: &'a Report,
    pub room: &'a RoomName,
    /// Only to be read.
    pub state: &'a StateDir,
    /// An empty directory, which goes afterwards.
    pub scratch: &'a Path,
    pub sandbox: &'a Sandbox,
    pub toolchains: &'a Toolchains,
    pub github_token: Option<&'a str>,
    pub leash: &'a Leash,
}

pub async fn doctor(found: Result<Config, ConfigError>, secrets: &Secrets) -> Result<(), AppError> {
    let report = &Report::new(secrets);
    report.heading("This host");
    let Ok(config) = &found.inspect_err(|error| report.fault("config", error)) else {
        return report.verdict();
    };
    report.found("config", Finding::Fine(config.summary()));
    let credentials = Credentials::beside(&config.file, secrets);
    for file in list_secret_files(config) {
        if fs::metadata(&file).is_ok_and(|about| about.mode() & 0o077 != 0) {
            let file = file.display();
            report.fault("secrets", format!("other users can read {file}; run `chmod 600` on it"));
        }
    }
    let bot = discord::sign_in(report, config, &credentials).await;
    let hidden = examine_host(report, config, secrets).await;
    for (name, room) in &config.rooms {
        report.heading(&format!("Room {name}"));
        match &bot {
            Some(bot) => discord::examine(report, bot, room).await,
            None => report.skip("channels", "the token"),
        }
        let Some(hidden) = &hidden else {
            report.skip("its work", "the faults of this host");
            continue;
        };
        if let Err(error) = examine_work(report, config, (name, room), hidden, secrets).await {
            report.fault("its work", error);
        }
    }
    report.verdict()
}

/// Gives what sandboxes hide, if tests can be run.
async fn examine_host(report: &Report, config: &Config, secrets: &Secrets) -> Option<Vec<PathBuf>> {
    report.step("disk", async { Ok((disk(&config.state)?, ())) }).await?;
    let isolation = Isolation::new(config, secrets);
    let hidden = match &isolation {
        Ok(isolation) => isolation.hidden.clone(),
        Err(_) => isolation::private_paths(config),
    };
    let trial = host::toolchains(config, &hidden)
        .and_then(|rooms| Trial::new(config, &hidden, &rooms, secrets));
    let trial = trial.inspect_err(|error| report.fault("toolchains", error)).ok()?;
    match &isolation {
        Ok(isolation) => agents::examine(report, config, isolation, &trial).await,
        Err(error) => {
            report.fault("Codex", error);
            report.skip("agents", "Codex");
        }
    }
    let prove = async {
        trial.of_tests(&Sandbox::new(&hidden)).await?;
        Ok((Finding::Fine("commands run, and read no secret".into()), hidden))
    };
    report.step("test sandbox", prove).await
}

async fn examine_work(
    report: &Report,
    config: &Config,
    (name, room): (&RoomName, &RoomSettings),
    hidden: &[PathBuf],
    secrets: &Secrets,
) -> Result<(), AppError> {
    let scratch = Scratch::new(&config.state)?;
    let github_token = Credentials::beside(&config.file, secrets).get(GITHUB_TOKEN);
    room.examine(Examination {
        report,
        room: name,
        state: &config.state,
        scratch: &scratch.0,
        sandbox: &Sandbox::new(hidden),
        toolchains: &room.toolchains(hidden)?,
        github_token: github_token.as_deref(),
        leash: &Leash { secrets: secrets.clone(), ..Leash::default() },
    })
    .await;
    Ok(())
}

fn disk(state: &StateDir) -> Result<Finding, AppError> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(state.jobs());
    let space = made
        .and_then(|()| tempfile::tempfile_in(state.jobs()))
        .and_then(|trial| Ok(rustix::fs::fstatvfs(trial)?))
        .map_err(|error| StateDirError::Unusable(state.path().into(), error))?;
    let free = space.f_bavail.saturating_mul(space.f_frsize);
    let found =
        format!("{:.1} GiB free for {}", free as f64 / 2f64.powi(30), state.path().display());
    match free {
        ..TOO_LITTLE_SPACE => Err(AppError::Failed(format!("only {found}; make room there"))),
        TOO_LITTLE_SPACE..LITTLE_SPACE => {
            Ok(Finding::Note(format!("{found}; builds may need more")))
        }
        _ => Ok(Finding::Fine(found)),
    }
}
