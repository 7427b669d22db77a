//! The verbs that inspect and keep what is stored.

mod log;
mod status;
mod verify;

use std::io::{self, Write};
use std::path::PathBuf;

use crate::app::AppError;
use crate::app::config::{Config, ConfigError};
use crate::app::records::{Matter, Records, backup, exports};
use crate::store::inventory::BROKEN;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Show where each matter stands; with an id, also its time and tokens
    Status(status::Options),
    /// Show a matter's ledger: who did what, and when
    Log {
        #[command(flatten)]
        which: Which,
        /// Print every entry whole, as a line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Write what was signed for, with its receipt, into a new directory
    Export {
        #[command(flatten)]
        which: Which,
        /// The directory to make
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Check an exported directory, which needs no config; without one, check the whole ledger
    Verify(verify::Options),
    /// Write the database, repositories, attachments and key to one file; works while serving
    Backup {
        /// A new file, which only its owner will be able to read
        file: PathBuf,
    },
    /// Fill an empty state directory from a backup; unfinished work must be signed again
    Restore {
        /// What `backup` wrote
        file: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Which {
    /// The matter, such as T1
    id: String,
    /// Its room, if several have a matter with that id
    #[arg(long, value_name = "NAME")]
    room: Option<String>,
}

impl Which {
    async fn open(&self, config: &Config) -> Result<(Records, Matter), AppError> {
        let records = Records::open(&config.state).await?;
        let matter = records.matter(&self.id, self.room.as_deref()).await?;
        Ok((records, matter))
    }
}

pub async fn run(
    verb: &Verb,
    config: impl FnOnce() -> Result<Config, ConfigError>,
) -> Result<(), AppError> {
    let said = match verb {
        Verb::Status(options) => return status::run(&config()?, options).await,
        Verb::Verify(options) => return verify::run(options, config).await,
        Verb::Log { which, json } => {
            return Ok(log::print(&which.open(&config()?).await?.1, *json)?);
        }
        Verb::Export { which, out } => {
            let (records, matter) = which.open(&config()?).await?;
            let (id, dir) = (matter.row.id.clone(), out.display());
            exports::export(&records, matter, out).await?;
            format!("Exported {id} to {dir}. Anyone can check it with: pactroom verify {dir}")
        }
        Verb::Backup { file } => {
            let size = backup::backup(&Records::open(&config()?.state).await?, file).await?;
            let (file, size) = (file.display(), size.div_ceil(1 << 10));
            format!("Wrote {file} ({size} KiB). It holds the receipt key, so keep it private.")
        }
        Verb::Restore { file } => {
            let state = config()?.state;
            let (made, broken_rooms) =
                backup::restore(&state, file, jiff::Timestamp::now()).await?;
            let warnings = broken_rooms.iter().map(|room| {
                format!(
                    "\nThe room `{room}` stays stopped: {BROKEN}. Only an earlier backup mends it."
                )
            });
            format!(
                "Restored the backup of {made:.0} into {}.\nStop any other PactRoom with this \
                 bot's token, then start this one. Each room is told, and signs unfinished work again.{}",
                state.path().display(),
                warnings.collect::<String>()
            )
        }
    };
    Ok(writeln!(io::stdout(), "{said}")?)
}
