//! Runs a program as the service runs: its user, credentials, environment and walls.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{NAME, PROGRAM, systemctl};
use crate::app::AppError;
use crate::app::config::SYSTEM_FILE;

/// The settings that start with these are about a daemon's life, not its surroundings.
const OF_A_DAEMON: [&str; 7] =
    ["Type", "ExecCondition", "ExecStart", "ExecReload", "ExecStop", "Watchdog", "Restart"];

/// Becomes `doctor` within the service's walls, so it returns only if that fails.
pub fn doctor() -> AppError {
    match command() {
        Ok(mut command) => command.args([PROGRAM, "--config", SYSTEM_FILE, "doctor"]).exec().into(),
        Err(error) => error,
    }
}

pub(super) fn command() -> Result<Command, AppError> {
    let mut command = Command::new("systemd-run");
    command.args(["--quiet", "--pipe", "--wait", "--collect"]);
    for setting in surroundings(&systemctl(&["cat", NAME])?) {
        command.arg("--property").arg(setting);
    }
    Ok(command)
}

/// From a unit and its drop-ins.
fn surroundings(unit: &str) -> Vec<String> {
    // A comment may interrupt a continued line, and continues none itself.
    let lines = unit.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    let unit = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let (mut section, mut settings) = ("", Vec::new());
    for line in unit.lines().map(str::trim) {
        if line.starts_with('[') {
            section = line;
        } else if section == "[Service]"
            && let Some((key, value)) = line.split_once('=')
            && !OF_A_DAEMON.iter().any(|start| line.starts_with(start))
        {
            // Only a unit file has specifiers to escape, and allows spaces around the sign.
            settings.push(format!("{}={}", key.trim(), value.trim().replace("%%", "%")));
        }
    }
    settings
}

#[cfg(test)]
mod tests {
    use super::super::UNIT;
    use super::*;

    #[test]
    fn takes_the_walls_and_the_drop_ins_but_not_the_daemons_life() {
        let settings = surroundings(&format!("{UNIT}\n[Service]\nEnvironment=A=1\\\nB=5%%\n"));
        let has = |start: &str| settings.iter().any(|setting| setting.starts_with(start));
        assert!(has("User=pactroom") && has("RestrictNamespaces=") && has("Environment=A=1 B=5%"));
        assert!(!["Exec", "Restart=", "WantedBy", "After", "#"].into_iter().any(has));
    }

    #[test]
    fn reads_a_drop_in_as_systemd_does() {
        let unit = "[Service]\n# no\\\nMemoryMax = 8G\nExecPaths=/a\\\n; not /b\n/c\n";
        assert_eq!(surroundings(unit), ["MemoryMax=8G", "ExecPaths=/a /c"]);
    }
}
