//! Where `tests/run` installs the pinned outside tools.

use std::path::{Path, PathBuf};

pub fn installed(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools").join(path);
    assert!(path.exists(), "{} is missing; `tests/run` installs it", path.display());
    path
}

/// The npm wrapper of the pinned Codex CLI.
pub fn codex() -> PathBuf {
    installed("node_modules/.bin/codex")
}
