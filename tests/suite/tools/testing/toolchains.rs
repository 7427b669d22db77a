use std::os::unix::fs::symlink;
use std::path::Path;

use pactroom::tools::toolchains::{ToolchainError, Toolchains, Variables};
use tempfile::TempDir;

use super::write;

fn home() -> TempDir {
    let home = TempDir::new().unwrap();
    let files = [
        ".cargo/bin/cargo",
        ".cargo/credentials.toml",
        ".local/bin/uv",
        ".local/lib/private",
        ".nvm/v22/bin/node",
        ".nvm/v22/etc/npmrc",
        ".nvm/v22/lib/npm",
        ".pyenv/shims/python3",
        ".rustup/settings.toml",
        "bin/backup-script",
        "data/public",
        "data/state/key",
        "go",
        "python/bin/python3",
        "python/lib/os.py",
        "venv/bin/activate",
        "venv/lib/pytest",
    ];
    write(home.path(), &files.map(|name| (name, "")));
    symlink("../../python/bin/python3", home.path().join("venv/bin/python3")).unwrap();
    symlink(home.path(), home.path().join("data/way-home")).unwrap();
    home
}

fn find(home: &Path, path: &str, read: &[&str]) -> Result<Toolchains, ToolchainError> {
    let host = [("HOME", "~"), ("PATH", path), ("DISCORD_TOKEN", "made-up")];
    let host = host.map(|(name, it)| (name.into(), it.replace('~', home.to_str().unwrap())));
    let read: Vec<_> = read.iter().map(Into::into).collect();
    Toolchains::find_on(&host.into(), &read, &Variables::new(), &[home.join("data/state")])
}

fn shown<'a>(toolchains: &'a Toolchains, home: &Path) -> Vec<&'a str> {
    toolchains.read.iter().filter_map(|path| path.strip_prefix(home).ok()?.to_str()).collect()
}

#[test]
fn shows_the_toolchains_on_the_path_and_nothing_beside_them() {
    let home = home();
    let path = "~/venv/bin:~/bin:~:.:~/.cargo/bin:~/.local/bin:~/.nvm/v22/bin:~/.pyenv/shims";
    let toolchains = find(home.path(), path, &[]).unwrap();
    assert_eq!(
        shown(&toolchains, home.path()).join(" "),
        ".cargo/bin .local/bin .nvm/v22/bin .nvm/v22/lib .pyenv .rustup python venv"
    );
    assert_eq!(
        toolchains.env["PATH"].replace(home.path().to_str().unwrap(), "~"),
        "~/venv/bin:~/.cargo/bin:~/.local/bin:~/.nvm/v22/bin:~/.pyenv/shims:\
         /usr/local/bin:/usr/bin:/bin"
    );
    assert!(!toolchains.env.contains_key("DISCORD_TOKEN"));
}

#[test]
fn a_readable_directory_is_shown_without_what_is_private_in_it() {
    let home = home();
    let read = |dirs| find(home.path(), "", dirs);
    let toolchains = read(&["~/.cargo", "~/data"]).unwrap();
    assert_eq!(shown(&toolchains, home.path()), [".cargo/bin", ".rustup", "data/public"]);
    assert!(matches!(read(&["/"]), Err(ToolchainError::TooWide(_))));
    assert!(matches!(read(&["~/data/way-home"]), Err(ToolchainError::TooWide(_))));
    assert!(matches!(read(&["~/data/state/key"]), Err(ToolchainError::Private(_))));
    assert!(matches!(read(&["~/absent"]), Err(ToolchainError::Missing(_))));
}
