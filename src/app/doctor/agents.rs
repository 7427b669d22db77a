//! The links through Codex: the program, its sign-in, its sandbox, and a real turn.

use std::fs;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Finding, Report};
use crate::app::AppError;
use crate::app::config::Config;
use crate::app::isolation::{Isolation, Trial};
use crate::app::progress::slowly;
use crate::kernel::gate;
use crate::kernel::text::excerpt;
use crate::tools::agents::{AgentTurn, Agents};
use crate::tools::codex::{Codex, CodexError, TESTED_VERSION};
use crate::tools::schema;

/// No role has this name, so its turn gets the settings that all share.
const SHARED: &str = "doctor";
const PROMPT: &str = "This is a connection check. Run no command. Answer that you are ready.";
const PATIENCE: Duration = Duration::from_mins(3);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Pulse {
    ready: bool,
}

pub async fn examine(report: &Report, config: &Config, isolation: &Isolation, trial: &Trial) {
    let proved = slowly("checking Codex", isolation.prove_agents(trial)).await;
    let codex = &isolation.codex;
    let finding = match codex.version() {
        Some(TESTED_VERSION) => Finding::Fine(format!("version {TESTED_VERSION}")),
        Some(other) => Finding::Note(format!(
            "version {other} is untested; PactRoom is tested with {TESTED_VERSION}"
        )),
        None => {
            proved.inspect_err(|error| report.fault("Codex", error)).ok();
            return report.skip("agents", "Codex");
        }
    };
    report.found("Codex", finding);
    if let Err(error @ AppError::Codex(CodexError::SignedOut { .. })) = &proved {
        report.fault("sign-in", error);
        return report.skip("agents", "the sign-in");
    }
    let sign_in = match config.agents_table.contains_key("base_url") {
        true => "`base_url` needs none",
        false => "there is one; the turn below tries it",
    };
    report.found("sign-in", Finding::Fine(sign_in.into()));
    if let Err(error) = proved {
        report.fault("agent sandbox", error);
        return report.skip("turn", "the agent sandbox");
    }
    report.found("agent sandbox", Finding::Fine("commands run, and read no secret".into()));

    let has_own_model = |table: &&toml::Table| table.keys().any(|key| key != "timeout");
    let roles = config
        .agents_table
        .iter()
        .filter_map(|(role, table)| Some((role.as_str(), table.as_table().filter(has_own_model)?)));
    for (role, table) in [(SHARED, &config.agents_table)].into_iter().chain(roles) {
        report.check("turn", turn(codex, role, trial)).await;
        if let Some(server) = table.get("base_url").and_then(toml::Value::as_str) {
            let note = format!("{server} is untested; it must honour strict output schemas");
            report.found("model server", Finding::Note(note));
        }
    }
}

async fn turn(codex: &Codex, role: &str, trial: &Trial) -> Result<Finding, AppError> {
    let scratch = tempfile::tempdir_in(&trial.scratch.0)?;
    let [workspace, home] = &["project", "home"].map(|name| scratch.path().join(name));
    [workspace, home].into_iter().try_for_each(fs::create_dir)?;
    let turn = AgentTurn {
        role,
        prompt: PROMPT,
        schema: &schema::strict::<Pulse>(SHARED),
        images: &[],
        workspace,
        writes: false,
        home,
        toolchains: &trial.toolchains,
    };
    let permit = gate::advisory();
    let answer = tokio::time::timeout(PATIENCE, codex.turn(&turn, &permit, &trial.leash)).await;
    let silent = "the model gave no answer in 3 minutes; check `base_url` and the network";
    let answer = answer.map_err(|_| AppError::Failed(silent.into()))?;
    let answer = answer.map_err(|error| AppError::Failed(error.to_string()))?;
    if !serde_json::from_str(&answer.text).is_ok_and(|Pulse { ready }| ready) {
        return Err(AppError::Failed(format!(
            "the answer did not fit its schema: {}. Set a `model` that has structured outputs",
            excerpt(&answer.text, 120)
        )));
    }
    let usage = answer.usage;
    Ok(Finding::Fine(format!(
        "{} answered{} in {:.1} s, for {} tokens",
        usage.model.as_deref().unwrap_or("Codex's default model"),
        if role == SHARED { String::new() } else { format!(" as the {role}") },
        usage.millis as f64 / 1000.0,
        usage.input_tokens + usage.output_tokens
    )))
}
