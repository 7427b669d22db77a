//! Installs the service, or brings an installed one up to date.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, io};

use super::{NAME, PROGRAM, STATE, UNIT, UNIT_FILE, carry, is_root, owns, run, systemctl, within};
use crate::app::config::{Config, ConfigError, SYSTEM_FILE};
use crate::app::progress::slowly;
use crate::app::{AppError, credentials};
use crate::kernel::secrets::Secrets;

/// What tells root where the user's config, state and toolchains are.
const KEPT_THROUGH_SUDO: [&str; 5] =
    ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "PACTROOM_CONFIG", "CODEX_HOME"];

pub async fn install(named: Option<&Path>, secrets: &Secrets) -> Result<(), AppError> {
    if !sd_notify::booted()? {
        return Err(AppError::Failed(
            "this host does not run systemd; use `pactroom serve`".into(),
        ));
    }
    let config = Config::find(named);
    become_root(config.as_ref().map(credentials::list_secret_names).unwrap_or_default())?;
    let config = config.map_err(|error| match error {
        ConfigError::Absent(_) if env::var_os("SUDO_USER").is_some() => AppError::Failed(format!(
            "{error}. If you have run `init`, leave out sudo here: this asks for it by itself"
        )),
        error => error.into(),
    })?;
    if run(Command::new("id").arg(NAME)).is_err() {
        let account = ["--system", "--user-group", "--shell", "/usr/sbin/nologin", "--home-dir"];
        run(Command::new("useradd").args(account).args([STATE, NAME]))?;
    }
    if config.file != Path::new(SYSTEM_FILE) {
        let (config, secrets) = (config.clone(), secrets.clone());
        let carried = tokio::task::spawn_blocking(move || carry::over(&config, &secrets));
        slowly("copying the state", carried).await.map_err(io::Error::from)??;
    }
    run(Command::new("chown").args([&format!("root:{NAME}"), SYSTEM_FILE]))?;
    fs::set_permissions(SYSTEM_FILE, Permissions::from_mode(0o640))?;
    let own = env::current_exe()?;
    if own != Path::new(PROGRAM) {
        run(Command::new("install").args(["-D", "-m", "755"]).arg(own).arg(PROGRAM))?;
    }
    put(UNIT_FILE.as_ref(), UNIT, 0o644)?;
    write_credentials_drop_in(&config)?;
    systemctl(&["daemon-reload"])?;
    systemctl(&["enable", NAME])?;
    println!("Installed {UNIT_FILE}, which runs {PROGRAM} as the user {NAME}.");
    restart().await
}

/// Has systemd pass the service each secret that an `api_key_env` names.
fn write_credentials_drop_in(config: &Config) -> io::Result<()> {
    let mut text = String::from("# Written by `pactroom service --install`.\n[Service]\n");
    for name in credentials::list_secret_names(config) {
        if !credentials::NAMES.contains(&name) {
            let file = Path::new(SYSTEM_FILE).with_file_name(name);
            // The empty default lets PactRoom start and report a missing file itself.
            text +=
                &format!("LoadCredential={name}:{}\nSetCredential={name}:\\n\n", file.display());
        }
    }
    put(format!("{UNIT_FILE}.d/api-keys.conf").as_ref(), &text, 0o644)
}

/// Signs Codex in as the service's user. A sign-in cannot be copied, since its tokens rotate.
pub async fn log_in(named: Option<&Path>) -> Result<(), AppError> {
    become_root([])?;
    let config = Config::find(named)?;
    if !owns(&config) {
        return Err(AppError::Failed("run `pactroom service --install` first".into()));
    }
    let home = config.agents.home.unwrap_or_else(|| Path::new(STATE).join(".codex"));
    let script = r#"mkdir -p "$CODEX_HOME" && exec "$0" login --device-auth"#.replace('$', "$$");
    let mut command = within::command()?;
    command.arg(format!("--setenv=CODEX_HOME={}", home.display()));
    if !command.args(["sh", "-c", &script]).arg(config.agents.codex).status()?.success() {
        return Err(AppError::Failed(
            "Codex did not sign in; see its output above. Device code login must be enabled in \
             ChatGPT's security settings"
                .into(),
        ));
    }
    restart().await
}

async fn restart() -> Result<(), AppError> {
    let since = format!("--since=@{:.6}", jiff::Timestamp::now().as_duration().as_secs_f64());
    let started = tokio::task::spawn_blocking(|| systemctl(&["restart", NAME]));
    let Err(error) = slowly("starting", started).await.map_err(io::Error::from)? else {
        println!(
            "It is running, and starts with the host.\n  \
             sudo pactroom doctor              checks every link, as the service\n  \
             sudo journalctl -fu pactroom      follows its log\n  \
             sudo systemctl reload pactroom    applies a change to {SYSTEM_FILE}"
        );
        return Ok(());
    };
    run(Command::new("journalctl").arg("--sync"))?;
    let errors = ["--identifier", NAME, "--priority=err", "--output=cat", "--quiet", &since];
    Err(match run(Command::new("journalctl").args(errors))?.trim() {
        "" => error,
        said => AppError::Failed(format!("the service did not start: {said}")),
    })
}

/// Returns only to root. Anyone else's process becomes the same command under sudo.
fn become_root<'a>(secret_names: impl IntoIterator<Item = &'a str>) -> Result<(), AppError> {
    if is_root() {
        return Ok(());
    }
    let mut kept = [&KEPT_THROUGH_SUDO[..], &carry::TOOLCHAIN_VARIABLES].concat();
    kept.extend(secret_names);
    let error = Command::new("sudo")
        .arg(format!("--preserve-env={}", kept.join(",")))
        // sudo sets its own PATH, whatever it is asked to keep.
        .args(["env", &format!("PATH={}", env::var("PATH").unwrap_or_default())])
        .arg(env::current_exe()?)
        .args(env::args_os().skip(1))
        .exec();
    Err(AppError::Failed(format!("this needs root, and sudo did not start: {error}")))
}

/// Writes a file, in a directory that anyone may enter, whatever the umask.
pub(super) fn put(file: &Path, text: &str, mode: u32) -> io::Result<()> {
    let dir = file.with_file_name("");
    if !dir.exists() {
        fs::create_dir_all(&dir)?;
        fs::set_permissions(&dir, Permissions::from_mode(0o755))?;
    }
    fs::write(file, text)?;
    fs::set_permissions(file, Permissions::from_mode(mode))
}
