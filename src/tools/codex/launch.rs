//! The command lines that Codex is started with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use tokio::process::Command;

use super::profile::Profile;
use super::settings::{RoleSettings, SHARED_API_KEY};
use super::{Codex, CodexError};
use crate::kernel::secrets::Secrets;
use crate::tools::environment::register_credentials;
use crate::tools::process;
use crate::tools::toolchains::{Toolchains, Variables, host_variables};

/// Names our permission profile and our model provider.
pub(super) const NAME: &str = "pactroom";

/// Not `CODEX_API_KEY`, whose value Codex treats as a credential for OpenAI.
const PROVIDER_KEY_VARIABLE: &str = "PACTROOM_PROVIDER_KEY";

/// Codex only talks to the model and runs commands, and is told only what the prompt says.
const SWITCHES: [&str; 25] = [
    "approval_policy=\"never\"",
    // A login shell would reset PATH.
    "allow_login_shell=false",
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    "feedback.enabled=false",
    "web_search=\"disabled\"",
    "agents.enabled=false",
    "project_doc_max_bytes=0",
    "project_root_markers=[]",
    "skills.include_instructions=false",
    // First runs in a new home would race to unpack these.
    "skills.bundled.enabled=false",
    "features.apps=false",
    "features.browser_use=false",
    "features.computer_use=false",
    "features.daemon_auto_start=false",
    "features.goals=false",
    "features.hooks=false",
    "features.image_generation=false",
    "features.memories=false",
    "features.plugins=false",
    "features.shell_snapshot=false",
    // These two tools wait for a person, and a turn has none.
    "features.sleep_tool=false",
    "tools.experimental_request_user_input.enabled=false",
    "features.unbounded_connection_retries=false",
    "shell_environment_policy.inherit=\"none\"",
];

/// How Codex itself, and no agent's command, gets to the model. In either letter case.
const NETWORK_VARIABLES: [&str; 4] =
    ["CODEX_CA_CERTIFICATE", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE"];

/// Keeps the list of skills to switch off within the kernel's limit on one argument.
const MOST_SKILLS: usize = 1000;
const LONGEST_SKILL_NAME: usize = 64;

/// Where an agent's commands run.
pub(super) struct Place<'a> {
    pub workspace: &'a Path,
    pub writes: bool,
    pub home: &'a Path,
    pub toolchains: &'a Toolchains,
}

impl Codex {
    /// Codex itself runs outside the sandbox, so no agent may be able to write to `private`.
    pub(super) fn command(&self, private: &Path) -> Command {
        let mut command = process::command(&self.install.binary);
        command.current_dir(private).env("HOME", private).env("CODEX_HOME", &self.sign_in.home);
        command.env("PATH", "/usr/local/bin:/usr/bin:/bin");
        // Codex gives the end of a usage limit in local time, with no zone.
        command.env("TZ", "UTC");
        // Codex would run git, unconfined, in any repository around the workspace.
        command.env("GIT_DIR", "/dev/null");
        command
    }

    /// Adds the isolation that turns and the preflight share.
    pub(super) fn confine(&self, command: &mut Command, place: &Place) -> Result<(), CodexError> {
        let real = |path: &Path| path.canonicalize().map_err(CodexError::at(path));
        let (workspace, home) = (real(place.workspace)?, real(place.home)?);
        let mut profile =
            Profile { read: vec![&self.install.files], write: vec![&home], hidden: &self.hidden };
        profile.read.extend(place.toolchains.read.iter().map(PathBuf::as_path));
        if place.writes { &mut profile.write } else { &mut profile.read }.push(&workspace);
        set(command, &format!("permissions.{NAME}.filesystem"), profile.rules()?);
        set(command, "default_permissions", NAME);

        let variables = place.toolchains.env.iter();
        let mut variables: BTreeMap<_, _> =
            variables.map(|(name, value)| (name.as_str(), value.into())).collect();
        variables.extend(["HOME", "TMPDIR"].map(|name| (name, home.to_string_lossy())));
        set(command, "shell_environment_policy.set", variables);
        command.args(SWITCHES.iter().flat_map(|switch| ["-c", switch])).arg("-C").arg(&workspace);
        Ok(())
    }

    pub(super) fn choose_model(&self, command: &mut Command, role: &RoleSettings) {
        command.envs(&self.network);
        if let Some(model) = &role.model {
            set(command, "model", model);
        }
        if let Some(effort) = &role.effort {
            set(command, "model_reasoning_effort", effort);
        }
        let api_key = role.api_key_env.as_ref().and_then(|name| self.api_keys.get(&name.0));
        let Some(url) = &role.base_url else {
            command.envs(api_key.map(|api_key| (SHARED_API_KEY, api_key)));
            return;
        };
        // Enough retries to ride out a hiccup; an outage shows within seconds.
        let mut provider = json!({
            "name": NAME, "base_url": url.0, "request_max_retries": 1, "stream_max_retries": 3,
        });
        if let Some(api_key) = api_key {
            command.env(PROVIDER_KEY_VARIABLE, api_key);
            provider["env_key"] = PROVIDER_KEY_VARIABLE.into();
        }
        set(command, &format!("model_providers.{NAME}"), provider);
        set(command, "model_provider", NAME);
        // Codex then does not load `auth.json`, so it can neither send nor renew those tokens.
        set(command, "cli_auth_credentials_store", "ephemeral");
    }
}

pub(super) fn network_variables(secrets: &Secrets) -> Variables {
    let mut variables = host_variables();
    variables.retain(|name, _| NETWORK_VARIABLES.contains(&name.to_uppercase().as_str()));
    register_credentials(&variables, secrets);
    variables
}

/// `$name` in a prompt pulls in the skill of that name, and skills have no main switch.
pub(super) fn disable_skills_named_in(command: &mut Command, prompt: &str) {
    let ends_name = |c: char| !(c.is_ascii_alphanumeric() || "_-:".contains(c));
    let names = prompt.split('$').skip(1).filter_map(|rest| rest.split(ends_name).next());
    let names: BTreeSet<_> =
        names.filter(|name| (1..=LONGEST_SKILL_NAME).contains(&name.len())).collect();
    let skills = names.iter().take(MOST_SKILLS).map(|name| json!({"name": name, "enabled": false}));
    set(command, "skills.config", skills.collect::<Vec<_>>());
}

fn set(command: &mut Command, key: &str, value: impl Serialize) {
    let value = toml::Value::try_from(value).expect("text, numbers and tables of them are TOML");
    command.arg("-c").arg(format!("{key}={value}"));
}
