//! A network namespace with no way out, for programs whose defaults aim at the internet.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs};

pub fn is_all_there_is() -> bool {
    let devices = fs::read_to_string("/proc/self/net/dev").unwrap();
    devices.lines().filter_map(|line| line.split_once(':')).all(|(name, _)| name.trim() == "lo")
}

/// Replaces this process with the same run in a new namespace.
pub fn start_again_unshared() -> ! {
    let inside = r#"PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@" --unshared"#;
    let mut unshare = Command::new("unshare");
    unshare.args(["--map-root-user", "--net", "sh", "-c", inside, "sh"]);
    let error = unshare.arg(env::current_exe().unwrap()).args(env::args_os().skip(1)).exec();
    panic!("the peers run only under `unshare`, which cannot be started: {error}");
}
