//! A delivery room's table in the config file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::kernel::digest::Digest;
use crate::kernel::ids::{ChannelId, RoomName, UserId};
use crate::kernel::seats::Seats;
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::brief::Source;
use crate::tools::git::{Branch, Remote};
use crate::tools::github::GitHubSettings;
use crate::tools::paths::PathResolver;
use crate::tools::testing::TestSettings;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "kind")]
    _kind: Option<IgnoredAny>,
    pub team: ChannelId,
    pub engine: ChannelId,
    pub leads: Vec<UserId>,
    pub stakeholders: Seats,
    #[serde(default)]
    pub publishers: Vec<UserId>,
    pub repo: Option<Remote>,
    pub branch: Option<Branch>,
    pub github: Option<GitHubSettings>,
    #[serde(default)]
    pub tests: TestSettings,
    /// Text to add to each role's own.
    #[serde(default)]
    pub roles: BTreeMap<String, String>,
}

impl Settings {
    /// Anchors paths at the config file, or names the key that is at fault and why.
    pub fn checked(mut self, paths: &PathResolver) -> Result<Self, (&'static str, &'static str)> {
        self.repo = self.repo.map(|repo| repo.resolved(paths));
        let is_own_branch = |branch: &Branch| branch.as_str().split('/').next() == Some("pact");
        let has_seat = |name: &str| self.stakeholders.names().contains(&name.into());
        let faults = [
            (self.leads.is_empty(), "leads", "name at least one lead, or nobody can start a task"),
            (self.team == self.engine, "engine", "`engine` must be another channel than `team`"),
            (has_seat("lead"), "stakeholders", "`lead` is no seat; name it after its interest"),
            (
                self.repo.is_some() && self.branch.is_none(),
                "repo",
                "add the base: `branch = \"main\"`",
            ),
            (self.repo.is_none() && self.branch.is_some(), "branch", "`branch` needs a `repo`"),
            (self.repo.is_none() && self.github.is_some(), "github", "`github` needs a `repo`"),
            (
                self.branch.as_ref().is_some_and(is_own_branch),
                "branch",
                "PactRoom publishes under `pact/`, so the base must be another branch",
            ),
        ];
        match faults.into_iter().find(|(is_so, ..)| *is_so) {
            Some((_, key, why)) => Err((key, why)),
            None => Ok(self),
        }
    }

    /// The repository, signed in to with the token if it is on the room's GitHub, and the base.
    pub fn source(&self, github_token: Option<&str>) -> Option<(Remote, Branch)> {
        let remote = self.repo.clone().map(|remote| match (&self.github, github_token) {
            (Some(github), Some(token)) => remote.with_token(github.git_host(), token),
            _ => remote,
        });
        remote.zip(self.branch.clone())
    }

    pub fn rules(&self, name: &RoomName) -> Delivery {
        let source = self.repo.as_ref().zip(self.branch.as_ref()).map(|(repo, branch)| Source {
            repository: repo.to_string(),
            branch: branch.to_string(),
        });
        Delivery {
            name: name.clone(),
            team: self.team,
            engine: self.engine,
            leads: self.leads.clone(),
            publishers: self.publishers.clone(),
            seats: self.stakeholders.clone(),
            source,
            test_settings: Digest::of(&self.tests),
        }
    }
}
