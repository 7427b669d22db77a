//! `pactroom service`, and how other verbs behave once there is a service.

mod carry;
mod install;
mod within;

use std::os::unix::fs::{MetadataExt, lchown};
use std::path::Path;
use std::process::Command;

pub use self::install::{install, log_in};
pub use self::within::doctor;
use super::AppError;
use super::config::{Config, SYSTEM_FILE};
use crate::tools::state_dir::StateDir;

pub const UNIT: &str = include_str!("pactroom.service");
pub(super) const LOGIN: &str = "sudo pactroom service --login";
// The unit names these too.
const NAME: &str = "pactroom";
const PROGRAM: &str = "/usr/local/bin/pactroom";
const STATE: &str = "/var/lib/pactroom";
const UNIT_FILE: &str = "/etc/systemd/system/pactroom.service";

/// Whether this is the config of an installed service.
pub fn owns(config: &Config) -> bool {
    get_home_directory(&config.file).is_some()
}

/// The service user's home directory, if `config_file` belongs to an installed service.
pub(super) fn get_home_directory(config_file: &Path) -> Option<&'static Path> {
    let is_installed = config_file == Path::new(SYSTEM_FILE) && Path::new(UNIT_FILE).exists();
    is_installed.then_some(Path::new(STATE))
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Gives whatever root has made in another user's state directory to that user.
pub fn hand_back(state: &StateDir) -> std::io::Result<()> {
    let Some(dir) = state.path().metadata().ok().filter(|dir| is_root() && dir.uid() != 0) else {
        return Ok(());
    };
    // Jobs write to these two as we look, and no verb does.
    let busy = ["jobs", "cache"].map(|name| state.path().join(name));
    let entries = walkdir::WalkDir::new(state.path()).into_iter();
    let entries =
        entries.filter_entry(|it| !busy.iter().any(|dir| it.path().parent() == Some(dir)));
    for entry in entries.flatten() {
        // A second link may be to a file that lies elsewhere.
        if entry
            .path()
            .symlink_metadata()
            .is_ok_and(|it| it.uid() == 0 && (it.is_dir() || it.nlink() == 1))
        {
            lchown(entry.path(), Some(dir.uid()), Some(dir.gid()))?;
        }
    }
    Ok(())
}

/// Runs one of the system's programs, and gives what it printed.
fn run(command: &mut Command) -> Result<String, AppError> {
    let program = command.get_program().display().to_string();
    let failed = |why: &str| AppError::Failed(format!("`{program}` failed: {}", why.trim()));
    let output = command.env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").output();
    let output = output.map_err(|error| failed(&error.to_string()))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(failed(&String::from_utf8_lossy(&output.stderr))),
    }
}

fn systemctl(args: &[&str]) -> Result<String, AppError> {
    run(Command::new("systemctl").args(args))
}
