//! One run of `codex exec`, from prompt to answer.

use std::fs;
use std::path::Path;
use std::time::Instant;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::process::Command;

use super::events::{Ending, Transcript};
use super::launch::{self, Place};
use super::settings::{RoleSettings, SecretName};
use super::{Codex, CodexError, failure};
use crate::kernel::gate::Permit;
use crate::kernel::usage::Usage;
use crate::tools::agents::{AgentError, AgentTurn, Agents, Answer};
use crate::tools::process::{self, DiskWatch, Leash};

/// Codex's own limit.
const MOST_PROMPT_CHARS: usize = 1 << 20;

#[async_trait]
impl Agents for Codex {
    async fn turn(
        &self,
        turn: &AgentTurn<'_>,
        permit: &Permit,
        leash: &Leash,
    ) -> Result<Answer, AgentError> {
        if turn.writes && !permit.is_signed() {
            return Err(failure::unsigned(turn.role));
        }
        if turn.prompt.chars().nth(MOST_PROMPT_CHARS).is_some() {
            return Err(failure::too_much_to_read(turn.role));
        }
        let role = self.settings.for_role(turn.role);
        // Beside the agent's home it is out of the agent's reach, and goes with the job even
        // after a crash.
        let beside = turn.home.parent().unwrap_or(Path::new("/"));
        let private = tempfile::tempdir_in(beside).map_err(CodexError::at(beside))?;
        let command = self.exec(turn, &role, private.path())?;

        let started = Instant::now();
        let mut transcript = Transcript::default();
        let disk = DiskWatch::start(turn.workspace, leash);
        let short_leash = &disk.leash;
        let watch = |piece: &[u8]| {
            transcript.read(piece);
            if transcript.flooded() {
                short_leash.stop.cancel();
            }
        };
        let prompt = turn.prompt.as_bytes();
        let finished = process::converse(command, prompt, role.timeout(), short_leash, watch).await;
        self.sign_in.note_secrets();
        if transcript.flooded() && !leash.stop.is_cancelled() {
            return Err(failure::flood(turn.role));
        }
        if finished.is_err() && !leash.stop.is_cancelled() && disk.ran_low() {
            return Err(failure::full_disk());
        }
        let finished = finished.map_err(CodexError::from)?;

        let classify_message = |message: &str| {
            let (message, remedy) =
                (leash.secrets.redact(message), self.sign_in_remedy(turn.role, &role));
            failure::classify(&message, turn.role, &remedy, Timestamp::now())
        };
        match (transcript.ending, finished.status) {
            (Some(Ending::Completed { text, tokens }), Some(status)) if status.success() => {
                let usage = Usage {
                    role: turn.role.into(),
                    runner: self.version().map_or("codex".into(), |v| format!("codex {v}")),
                    model: role.model.clone(),
                    millis: started.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
                    input_tokens: tokens.input_tokens,
                    cached_tokens: tokens.cached_input_tokens,
                    output_tokens: tokens.output_tokens,
                };
                Ok(Answer { text: leash.secrets.redact(&text), usage })
            }
            (Some(Ending::Failed(message)), _) => Err(classify_message(&message)),
            (_, None) => Err(failure::deadline(turn.role, role.timeout())),
            (_, Some(status)) => {
                // Codex may have renewed a token since the output was first redacted.
                let stderr = leash.secrets.redact(&finished.stderr);
                Err(failure::classify_exit(&stderr, status, classify_message))
            }
        }
    }
}

impl Codex {
    fn exec(
        &self,
        turn: &AgentTurn,
        role: &RoleSettings,
        private: &Path,
    ) -> Result<Command, CodexError> {
        let mut command = self.command(private);
        command.args(["exec", "--json", "--ephemeral", "--skip-git-repo-check"]);
        command.args(["--strict-config", "--ignore-user-config", "--ignore-rules"]);
        let schema = private.join("schema.json");
        fs::write(&schema, turn.schema.to_string()).map_err(CodexError::at(&schema))?;
        command.arg("--output-schema").arg(schema);
        for (index, image) in turn.images.iter().enumerate() {
            // Codex splits a name at its commas, and carries on without an image that is missing.
            let copy = private.join(format!("image-{}", index + 1));
            fs::copy(image, &copy).map_err(CodexError::at(image))?;
            command.arg("-i").arg(copy);
        }
        let &AgentTurn { workspace, writes, home, toolchains, .. } = turn;
        self.confine(&mut command, &Place { workspace, writes, home, toolchains })?;
        self.choose_model(&mut command, role);
        launch::disable_skills_named_in(&mut command, turn.prompt);
        command.arg("-");
        Ok(command)
    }

    fn sign_in_remedy(&self, role_name: &str, role: &RoleSettings) -> String {
        match &role.api_key_env {
            None => format!(
                "set `api_key_env` under [agents.{role_name}] to the name of that server's key"
            ),
            Some(SecretName(name))
                if self.api_keys.contains_key(name) || role.base_url.is_some() =>
            {
                format!("set {name} to a working key and restart PactRoom")
            }
            Some(_) => format!("run `{}`", self.sign_in.login_command()),
        }
    }
}
