//! `pactroom verify`: an export, or the whole ledger.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::app::AppError;
use crate::app::config::{Config, ConfigError};
use crate::app::records::{Records, exports};
use crate::kernel::text::visible;

#[derive(clap::Args)]
pub struct Options {
    /// A directory that `export` wrote
    dir: Option<PathBuf>,
    /// The key that must have signed it: a public key, its fingerprint, or a file with either
    #[arg(long, requires = "dir")]
    key: Option<String>,
}

pub async fn run(
    options: &Options,
    config: impl FnOnce() -> Result<Config, ConfigError>,
) -> Result<(), AppError> {
    let report = match &options.dir {
        Some(dir) => export(dir, options.key.as_deref()).map_err(|why| {
            AppError::Failed(visible(&format!("{} does not verify: {why}", dir.display())))
        })?,
        None => ledger(&Records::open(&config()?.state).await?).await?,
    };
    Ok(writeln!(io::stdout(), "{}", visible(&report))?)
}

fn export(dir: &Path, trusted: Option<&str>) -> Result<String, String> {
    let (opened, findings) = exports::verify(dir)?;
    let (about, fingerprint) = (&opened.receipt.predicate, opened.fingerprint());
    let key = match trusted.map(|key| fs::read_to_string(key).unwrap_or_else(|_| key.into())) {
        Some(trusted) if opened.is_signed_by(&trusted) => {
            format!("✓ Signed with the key that you gave, {fingerprint}")
        }
        Some(_) => {
            return Err(format!(
                "it is signed with {fingerprint}, which is not the key that you gave"
            ));
        }
        None => format!(
            "Signed with {fingerprint}\n  {}\nAnyone can make a key. Get the operator's by another \
             way, and check it with --key.",
            opened.key.to_string()
        ),
    };
    let rehearsal = if about.rehearsal {
        "\nThis is a REHEARSAL from a demo: nobody really signed."
    } else {
        ""
    };
    let findings: String =
        findings.iter().map(|finding| format!("✓ {}\n", finding.replace('\n', " "))).collect();
    Ok(format!(
        "Receipt for {} in the room {}\n{findings}{key}{rehearsal}",
        about.matter, about.room
    ))
}

async fn ledger(records: &Records) -> Result<String, AppError> {
    let audit = records.audit().await?;
    if !audit.faults.is_empty() {
        let next =
            "What is named here is stopped, and the rest goes on. Restore a backup to mend it.";
        return Err(AppError::Failed(format!(
            "the ledger does not verify\n{}\n{next}",
            audit.faults.join("\n")
        )));
    }
    let (matters, entries, key) = (audit.matters, audit.entries, records.key.public());
    Ok(format!(
        "Every seal holds. Matters: {matters}. Ledger entries: {entries}.\nReceipts are signed with:\n  {key}"
    ))
}
