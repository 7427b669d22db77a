//! Fetches and pushes with the `git` program.

use std::time::Duration;
use std::{env, panic};

use git2::Oid;

use super::history::format_tip_prefix;
use super::{Branch, GitError, Project, Remote};
use crate::kernel::ids::CommitId;
use crate::tools::process::{self, Finished, Leash};

const LOOK_DEADLINE: Duration = Duration::from_secs(60);
const TRANSFER_DEADLINE: Duration = Duration::from_secs(30 * 60);
const LINES_QUOTED: usize = 8;

/// What git, ssh and credential helpers need to find the host's settings, agent and proxy.
const PASSED_ON: &str = "PATH HOME USER LOGNAME TMPDIR XDG_CONFIG_HOME XDG_CACHE_HOME \
    XDG_DATA_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS GNUPGHOME GH_CONFIG_DIR SSH_AUTH_SOCK \
    GIT_SSH GIT_SSH_COMMAND GIT_SSH_VARIANT GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM \
    GIT_CONFIG_NOSYSTEM GIT_SSL_CAINFO GIT_SSL_CAPATH SSL_CERT_FILE SSL_CERT_DIR \
    https_proxy HTTPS_PROXY all_proxy ALL_PROXY no_proxy NO_PROXY";
const FIXED: [(&str, &str); 7] = [
    // Failures are told apart by git's English words.
    ("LC_ALL", "C"),
    ("GIT_ALLOW_PROTOCOL", "file:ssh:https"),
    // Nobody is there to answer a prompt.
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];
const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    // Git 2.36 replaced the second with the first.
    "core.fsync=all",
    "core.fsyncObjectFiles=true",
    // A clean-up would go on in the background, and delete commits that have no ref yet.
    "gc.auto=0",
    "maintenance.auto=false",
    // Gives up on a connection that has been silent for two minutes.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
];
const TOKEN_HELPER: &str =
    r#"!f() { printf 'username=x-access-token\npassword=%s\n' "$PACTROOM_GIT_TOKEN"; }; f"#;

const DENIED: [&str; 11] = [
    "authentication failed",
    "could not read username",
    "permission denied",
    "permission to ",
    "host key verification failed",
    "dubious ownership",
    "repository not found",
    "' not found",
    "does not appear to be a git repository",
    "returned error: 401",
    "returned error: 403",
];
const UNREACHABLE: [&str; 14] = [
    "could not resolve",
    "failed to connect",
    "connect to host",
    "connection reset",
    "connection closed",
    "closed by remote host",
    "timed out",
    "too slow",
    "empty reply",
    "non-properly terminated",
    "early eof",
    "hung up unexpectedly",
    "returned error: 429",
    "returned error: 5",
];

impl Project {
    /// The tip of `branch`, with its history now here for good, or `None` if the remote has no
    /// such branch. Any number of jobs may fetch at once: git itself writes no ref.
    pub async fn fetch(
        &self,
        remote: &Remote,
        branch: &Branch,
        leash: &Leash,
    ) -> Result<Option<CommitId>, GitError> {
        let name = branch.full_name();
        let listing = self.branches(remote, &name, leash).await?;
        let mut tips = listing.lines().filter_map(|line| line.split_once('\t'));
        let Some((tip, _)) = tips.find(|(_, listed)| *listed == name) else { return Ok(None) };
        if Oid::from_str(tip).is_err() {
            return Err(GitError::Unusable("its commit ids are not SHA-1".to_owned()));
        }
        let (tip, pin) =
            (CommitId(tip.to_owned()), format!("{}{tip}", format_tip_prefix(remote, branch)));

        let pinned = pin.clone();
        if !self.blocking(move |project| Ok(project.repo()?.refname_to_id(&pinned).is_ok())).await?
        {
            let verb = "fetch --quiet --no-tags --no-recurse-submodules --no-write-fetch-head \
                        --update-shallow";
            let fetched = self.git(verb, remote, &tip.0, TRANSFER_DEADLINE, leash).await?;
            output(remote, fetched)?;
            let tip = tip.clone();
            self.blocking(move |project| project.set_ref(&pin, &tip)).await?;
        }
        Ok(Some(tip))
    }

    /// Whether the remote has no branch, apart from any whose names start with `ours`.
    pub async fn is_empty(
        &self,
        remote: &Remote,
        ours: &str,
        leash: &Leash,
    ) -> Result<bool, GitError> {
        let ours = format!("\trefs/heads/{ours}");
        let listing = self.branches(remote, "refs/heads/*", leash).await?;
        Ok(listing.lines().all(|line| line.contains(&ours)))
    }

    /// Moves the remote's `branch` forward to `commit`, never by force. Succeeds also if the
    /// branch contains it already, so it can be repeated after a crash.
    pub async fn push(
        &self,
        remote: &Remote,
        commit: &CommitId,
        branch: &Branch,
        leash: &Leash,
    ) -> Result<(), GitError> {
        // Parsed, because a refspec that starts with `+` forces and one with `:` deletes.
        let refspec = format!("{}:{}", Oid::from_str(&commit.0)?, branch.full_name());
        let verb = "push --porcelain --no-follow-tags --no-signed --recurse-submodules=no";
        let pushed = self.git(verb, remote, &refspec, TRANSFER_DEADLINE, leash).await?;
        let refusal = pushed.stdout.lines().find_map(|line| line.strip_prefix("!\t"));
        match refusal.and_then(|line| line.split_once('\t')).map(|(_, verdict)| verdict) {
            Some(verdict) if verdict.starts_with("[rejected]") => {
                if self.is_on_branch(remote, commit, branch, leash).await? {
                    return Ok(());
                }
                Err(GitError::Diverged { remote: remote.to_string(), branch: branch.to_string() })
            }
            Some(verdict) if verdict.starts_with("[remote rejected]") => {
                let reasons = pushed.stderr.lines().filter_map(|line| line.strip_prefix("remote:"));
                let said = quote([verdict].into_iter().chain(reasons));
                Err(GitError::PushRefused { remote: remote.to_string(), said })
            }
            _ => output(remote, pushed).map(drop),
        }
    }

    /// Whether the remote's `branch` has `commit` in its history.
    pub async fn is_on_branch(
        &self,
        remote: &Remote,
        commit: &CommitId,
        branch: &Branch,
        leash: &Leash,
    ) -> Result<bool, GitError> {
        let (tip, commit) = (self.fetch(remote, branch, leash).await?, commit.clone());
        self.blocking(move |project| tip.map_or(Ok(false), |tip| project.descends(&tip, &commit)))
            .await
    }

    /// One `ID<tab>REF` line for each branch whose full name ends in `pattern`.
    async fn branches(
        &self,
        remote: &Remote,
        pattern: &str,
        leash: &Leash,
    ) -> Result<String, GitError> {
        output(remote, self.git("ls-remote --heads", remote, pattern, LOOK_DEADLINE, leash).await?)
    }

    async fn git(
        &self,
        verb: &str,
        remote: &Remote,
        what: &str,
        deadline: Duration,
        leash: &Leash,
    ) -> Result<Finished, GitError> {
        let mut git = process::command("git");
        let passed_on = PASSED_ON.split(' ').filter_map(|name| Some((name, env::var_os(name)?)));
        git.envs(passed_on).envs(FIXED).env("GIT_DIR", &*self.dir);
        git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        if let Some((host, token)) = remote.token() {
            leash.secrets.add(token);
            // The empty value drops the host's own helpers, which would store the token.
            for helper in ["", TOKEN_HELPER] {
                git.arg("-c").arg(format!("credential.https://{host}.helper={helper}"));
            }
            git.env("PACTROOM_GIT_TOKEN", token);
        }
        git.args(verb.split(' ')).args(["--", &remote.to_string(), what]);
        Ok(process::run_gracefully(git, deadline, leash).await?)
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(Self) -> Result<T, GitError> + Send + 'static,
    ) -> Result<T, GitError> {
        let project = self.clone();
        match tokio::task::spawn_blocking(move || work(project)).await {
            Ok(result) => result,
            Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
            Err(_) => Err(process::ProcessError::Stopped.into()),
        }
    }
}

/// What git printed, or why it failed.
fn output(remote: &Remote, git: Finished) -> Result<String, GitError> {
    if git.succeeded() {
        return Ok(git.stdout);
    }
    let remote = remote.to_string();
    if git.status.is_none() {
        return Err(GitError::Unreachable { remote, said: "it did not answer in time".to_owned() });
    }
    let said = quote(git.stderr.lines().filter(|line| !line.starts_with("warning:")));
    let words = git.stderr.to_lowercase();
    let mentions = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
    let unexplained = GitError::Program(said.clone());
    Err(if unexplained.is_disk_full() {
        unexplained
    } else if mentions(&DENIED) {
        GitError::Denied { remote, said }
    } else if mentions(&UNREACHABLE) {
        GitError::Unreachable { remote, said }
    } else {
        unexplained
    })
}

fn quote<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = lines.map(str::trim).filter(|line| !line.is_empty());
    lines.take(LINES_QUOTED).collect::<Vec<_>>().join("\n")
}
