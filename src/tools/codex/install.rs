//! Finds Codex's native binary. The npm wrapper needs Node, and killing it leaves Codex running.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

use super::CodexError;

pub(super) struct Install {
    pub binary: PathBuf,
    /// What a sandbox must show, because Codex starts each command through itself.
    pub files: PathBuf,
}

impl Install {
    pub fn find(program: &Path) -> Result<Self, CodexError> {
        let missing = |what| CodexError::Missing(format!("`{}` {what}", program.display()));
        let found = which::which(program).map_err(|_| missing("was not found"))?;
        let mut binary = found.canonicalize().map_err(CodexError::at(&found))?;
        if binary.ends_with("bin/codex.js") {
            binary = behind_wrapper(&binary, ARCH)
                .ok_or_else(|| missing("is an npm wrapper without its native package"))?;
        }
        let package = binary.ancestors().nth(2).filter(|up| up.join("codex-package.json").exists());
        Ok(Self { files: package.unwrap_or(&binary).to_owned(), binary })
    }
}

/// Looks where the wrapper does: in each `node_modules` above it, then in its own package.
fn behind_wrapper(wrapper: &Path, arch: &str) -> Option<PathBuf> {
    let npm_arch = if arch == "aarch64" { "arm64" } else { "x64" };
    let own_package = wrapper.ancestors().nth(2)?;
    let native_package = format!("node_modules/@openai/codex-linux-{npm_arch}");
    let packages = own_package.ancestors().map(|directory| directory.join(&native_package));
    let binary = format!("vendor/{arch}-unknown-linux-musl/bin/codex");
    packages.chain([own_package.into()]).find_map(|root| root.join(&binary).canonicalize().ok())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn finds_the_native_binary_in_each_npm_layout() {
        for (arch, package) in [
            ("x86_64", "codex-linux-x64"),
            ("aarch64", "codex/node_modules/@openai/codex-linux-arm64"),
            ("x86_64", "codex"),
        ] {
            let root = tempfile::tempdir().unwrap();
            let scope = root.path().canonicalize().unwrap().join("node_modules/@openai");
            let wrapper = scope.join("codex/bin/codex.js");
            assert_eq!(behind_wrapper(&wrapper, arch), None);

            let bin = scope.join(format!("{package}/vendor/{arch}-unknown-linux-musl/bin"));
            fs::create_dir_all(&bin).unwrap();
            fs::write(bin.join("codex"), "").unwrap();
            assert_eq!(behind_wrapper(&wrapper, arch), Some(bin.join("codex")));
        }
    }
}
