//! A room in the terminal: the real engine, SQLite, git and tests, with no account anywhere.

mod live;
pub mod month_end;
pub mod script;
pub mod signal;
mod stage;
mod terminal;
pub mod workshop;

use std::path::PathBuf;

use self::stage::Stage;
use crate::app::AppError;
use crate::app::config::{Config, ConfigError};
use crate::kernel::secrets::Secrets;

#[derive(clap::Args)]
pub struct Options {
    /// The kind of room to show
    #[arg(value_enum, default_value_t)]
    kind: Story,
    /// Use the real Codex, isolated as in `serve`, and type the commands yourself
    #[arg(long)]
    live: bool,
    /// Keep the demo's database and repository in this directory
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Story {
    #[default]
    Delivery,
    Court,
    Close,
}

/// Of the operator's config, a live demo uses only `[agents]`.
pub async fn run(
    options: &Options,
    own: impl FnOnce() -> Result<Config, ConfigError>,
    secrets: &Secrets,
) -> Result<(), AppError> {
    let cast = match options.kind {
        Story::Delivery => &workshop::CAST,
        Story::Court => &signal::CAST,
        Story::Close => &month_end::CAST,
    };
    let scratch = tempfile::Builder::new().prefix("pactroom-demo-").tempdir()?;
    let dir = std::path::absolute(options.keep.as_deref().unwrap_or(scratch.path()))?;
    let mut config = cast.config_in(&dir, options.live)?;
    let play = async {
        if options.live {
            match own() {
                Ok(own) => config.agents = own.agents,
                Err(ConfigError::Absent(_)) => {}
                Err(error) => return Err(error.into()),
            }
            return live::take_commands(Stage::live(cast, &config, secrets).await?).await;
        }
        let mut stage = Stage::scripted(cast, &config).await?;
        match options.kind {
            Story::Delivery => workshop::play(&mut stage).await?,
            Story::Court => signal::play(&mut stage).await?,
            Story::Close => month_end::play(&mut stage).await?,
        }
        stage.epilogue(config.rooms[0].1.kind.name(), options.keep.as_deref())
    };
    tokio::select! {
        played = play => played,
        // Leaving by this way, and not by the signal, removes the scratch directory.
        _ = tokio::signal::ctrl_c() => Ok(()),
    }
}
