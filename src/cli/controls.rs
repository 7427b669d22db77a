//! `pactroom controls`: the close room's controls, with no Discord and no config file.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use crate::app::AppError;
use crate::app::config::{Config, ConfigError};
use crate::app::kinds::close::{Controls, Period};

#[derive(clap::Args)]
pub struct Options {
    /// A CSV or XLSX file with the columns period, entity, cost_centre, account, actual, forecast
    /// and currency
    file: PathBuf,
    /// Print every row's result as JSON
    #[arg(long)]
    json: bool,
    /// The month being closed [default: the one that most rows name]
    #[arg(long, value_name = "2026-10")]
    period: Option<Period>,
    /// The currencies that are allowed [default: any]
    #[arg(long, value_name = "EUR,PLN", value_delimiter = ',')]
    currencies: Vec<String>,
    /// Use the thresholds and column headings of this room in the config file
    #[arg(long, value_name = "NAME")]
    room: Option<String>,
}

pub fn run(
    options: &Options,
    config: impl FnOnce() -> Result<Config, ConfigError>,
) -> Result<(), AppError> {
    let controls = match &options.room {
        Some(room) => Controls::of_room(&config()?, room)?,
        None => Controls::default(),
    };
    let (controls, mut out) =
        (controls.allowing(&options.currencies)?, BufWriter::new(io::stdout()));
    if let Some(caution) = controls.run(&options.file, options.period, options.json, &mut out)? {
        eprintln!("pactroom: {caution}");
    }
    Ok(())
}
