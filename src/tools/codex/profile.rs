//! The allow-list of files that an agent's commands can reach.
//!
//! What is not listed does not exist for them, so a hidden path needs a rule only where it lies
//! in a listed directory. Codex turns the rules into mounts, which has three consequences:
//! a denial holds only under the name that it is given, one denial inside another breaks the
//! sandbox, and a denial also covers the read-only directories inside it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::CodexError;

/// What Codex's `:minimal` stands for.
const SYSTEM: [&str; 8] =
    ["/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr", "/nix/store", "/run/current-system/sw"];

pub(super) struct Profile<'a> {
    pub read: Vec<&'a Path>,
    pub write: Vec<&'a Path>,
    pub hidden: &'a [PathBuf],
}

impl Profile<'_> {
    /// The `filesystem` table of a Codex permission profile.
    pub fn rules(&self) -> Result<BTreeMap<String, &'static str>, CodexError> {
        let hidden: Vec<_> = self.hidden.iter().filter_map(|path| real(path)).collect();
        let needed: Vec<_> = self.read.iter().filter_map(|path| real(path)).collect();
        let in_use = |hidden: &&PathBuf| needed.iter().any(|path| path.starts_with(hidden));
        let undeniable: Vec<_> = hidden.iter().filter(in_use).cloned().collect();
        let read: Vec<_> = self.read.iter().flat_map(|path| around(path, &undeniable)).collect();

        // Nothing can be mounted on a link. One that is in sight already needs only its target.
        let in_sight = |path: &Path| self.shown(&read).any(|up| path != up && path.starts_with(up));
        let mountable =
            |path: &PathBuf| if in_sight(path) { real(path) } else { Some(path.clone()) };
        let mut read: Vec<_> = read.iter().filter_map(mountable).collect();
        read.retain(|path| real(path).is_none_or(|path| !hidden.contains(&path)));
        let denied: BTreeSet<_> = self.shown(&read).flat_map(|up| inside(up, &hidden)).collect();

        let mut rules = BTreeMap::from([(":minimal".to_owned(), "read")]);
        for path in &read {
            if let Some(cover) = denied.iter().find(|denied| path.starts_with(denied)) {
                return Err(CodexError::Entangled { hidden: name(cover)?, shown: name(path)? });
            }
            rules.insert(name(path)?, "read");
        }
        for path in &self.write {
            rules.insert(name(path)?, "write");
        }
        for path in &denied {
            if !path.ancestors().skip(1).any(|outer| denied.contains(outer)) {
                rules.insert(name(path)?, "deny");
            }
        }
        Ok(rules)
    }

    fn shown<'a>(&'a self, read: &'a [PathBuf]) -> impl Iterator<Item = &'a Path> {
        let system = SYSTEM.iter().map(Path::new);
        system.chain(read.iter().map(PathBuf::as_path)).chain(self.write.iter().copied())
    }
}

fn real(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}

/// Those of `paths` that lie in `directory`, by the names that they have there.
fn inside(directory: &Path, paths: &[PathBuf]) -> Vec<PathBuf> {
    let Some(real) = real(directory) else { return Vec::new() };
    let rests = paths.iter().filter_map(|path| path.strip_prefix(&real).ok());
    rests.map(|rest| directory.components().chain(rest.components()).collect()).collect()
}

/// `path` itself or, if it holds something to avoid, everything else in it.
fn around(path: &Path, avoid: &[PathBuf]) -> Vec<PathBuf> {
    let avoided = inside(path, avoid);
    if avoided.is_empty() {
        return vec![path.to_owned()];
    }
    if avoided.iter().any(|avoided| avoided == path) {
        return Vec::new();
    }
    let entries = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    // Listing a link would show its target, wherever that lies.
    let entries = entries.filter(|entry| !entry.is_symlink() && name(entry).is_ok());
    entries.flat_map(|entry| around(&entry, avoid)).collect()
}

/// Codex would take these characters for a pattern, and a denial would then miss its file.
fn name(path: &Path) -> Result<String, CodexError> {
    let text = path.to_str().filter(|text| !text.contains(['*', '?', '[', ']']));
    text.map(str::to_owned).ok_or_else(|| CodexError::Unnameable(path.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_hidden_in_a_system_directory_is_denied_once() {
        let hidden = ["/usr/share".into(), "/etc".into(), "/etc/passwd".into(), "/var".into()];
        let rules = Profile { read: vec![], write: vec![], hidden: &hidden }.rules().unwrap();
        let expected = [(":minimal", "read"), ("/etc", "deny"), ("/usr/share", "deny")];
        assert_eq!(rules, expected.map(|(path, access)| (path.to_owned(), access)).into());
    }

    #[test]
    fn rules_that_codex_would_get_wrong_are_refused() {
        let hidden = ["/usr".into()];
        let rules = |read| Profile { read: vec![read], write: vec![], hidden: &hidden }.rules();
        assert!(matches!(rules(Path::new("/usr/share")), Err(CodexError::Entangled { .. })));
        assert!(matches!(rules(Path::new("/srv/[old]")), Err(CodexError::Unnameable(_))));
    }
}
