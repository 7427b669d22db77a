//! A team's own repository: a bare remote, and people who push to it with the `git` program.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use pactroom::kernel::ids::CommitId;
use pactroom::tools::git::Remote;
use tempfile::TempDir;

/// Runs git in `dir` without the host's settings. It must succeed; its output comes back trimmed.
pub fn git(dir: &Path, args: &[&str]) -> String {
    let output = Command::new("git")
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .args(["-c", "user.name=Ada", "-c", "user.email=ada@example.invalid"])
        .args(["-c", "maintenance.auto=false"])
        .args(args)
        .current_dir(dir)
        .output()
        .unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Writes each `(path, content)` below `dir`, with its folders.
pub fn write_files(dir: &Path, files: &[(&str, &str)]) {
    for (path, content) in files {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

pub fn make_executable(path: &Path) {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub struct Upstream(TempDir);

impl Upstream {
    /// A remote with no branch yet.
    pub fn empty() -> Self {
        let dir = tempfile::tempdir().unwrap();
        git(dir.path(), &["init", "--bare", "--initial-branch=main", "remote.git"]);
        Self(dir)
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("remote.git")
    }

    pub fn remote(&self) -> Remote {
        self.path().to_str().unwrap().parse().unwrap()
    }

    /// A person commits `files` to `branch`. A new branch starts from `main`, if there is one.
    pub fn push(&self, branch: &str, files: &[(&str, &str)]) -> CommitId {
        self.push_with(branch, |checkout| write_files(checkout, files))
    }

    /// Likewise, with whatever `edit` does to their checkout. Ignored files are committed too.
    pub fn push_with(&self, branch: &str, edit: impl FnOnce(&Path)) -> CommitId {
        let checkout = tempfile::tempdir_in(self.0.path()).unwrap();
        let checkout = checkout.path();
        git(checkout, &["clone", "../remote.git", "."]);
        if let Some(tip) = self.tip(branch) {
            git(checkout, &["checkout", "--detach", &tip.0]);
        }
        edit(checkout);
        git(checkout, &["add", "--all", "--force"]);
        git(checkout, &["commit", "--allow-empty", "--message", &format!("Work on {branch}")]);
        git(checkout, &["push", "origin", &format!("HEAD:refs/heads/{branch}")]);
        CommitId(git(checkout, &["rev-parse", "HEAD"]))
    }

    /// Moves `branch` to `commit`, as a force push does.
    pub fn reset(&self, branch: &str, commit: &CommitId) {
        git(&self.path(), &["update-ref", &format!("refs/heads/{branch}"), &commit.0]);
    }

    pub fn delete_branch(&self, branch: &str) {
        git(&self.path(), &["update-ref", "-d", &format!("refs/heads/{branch}")]);
    }

    pub fn install_hook(&self, name: &str, script: &str) {
        let path = format!("hooks/{name}");
        write_files(&self.path(), &[(&path, &format!("#!/bin/sh\n{script}\n"))]);
        make_executable(&self.path().join(path));
    }

    pub fn tip(&self, branch: &str) -> Option<CommitId> {
        let tip = git(&self.path(), &["branch", "--list", "--format=%(objectname)", branch]);
        (!tip.is_empty()).then_some(CommitId(tip))
    }

    /// From now on a hook refuses every push, as a branch protection would.
    pub fn refuse_pushes(&self, reason: &str) {
        let script = "#!/bin/sh\ncat hooks/reason >&2\nexit 1\n";
        write_files(&self.path(), &[("hooks/pre-receive", script), ("hooks/reason", reason)]);
        make_executable(&self.path().join("hooks/pre-receive"));
    }

    /// From now on the receiving side exits during each push, as in an outage.
    pub fn disconnect_pushes(&self) {
        self.install_hook("pre-receive", "kill $PPID");
    }

    pub fn accept_pushes(&self) {
        fs::remove_file(self.path().join("hooks/pre-receive")).unwrap();
    }
}
