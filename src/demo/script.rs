//! Scripted agents. Only the demo and tests have any; `serve` cannot reach this module.

use std::fs;

use async_trait::async_trait;
use serde_json::Value;

use crate::kernel::gate::Permit;
use crate::kernel::usage::Usage;
use crate::tools::agents::{AgentError, AgentTurn, Agents, Answer};
use crate::tools::process::Leash;

/// What an agent does in one turn.
#[derive(Clone, Debug, Default)]
pub struct Scripted {
    pub files: Vec<(String, String)>,
    pub answer: Value,
}

/// Gives a role's turn for a prompt.
pub type Script = fn(role: &str, prompt: &str) -> Option<Scripted>;

pub struct ScriptedAgents(pub Script);

impl Scripted {
    /// Writes the files, where the real Codex would be allowed to, and answers.
    pub fn perform(&self, turn: &AgentTurn, permit: &Permit) -> Result<Answer, AgentError> {
        for (path, text) in self.files.iter().filter(|_| turn.writes && permit.is_signed()) {
            let path = turn.workspace.join(path);
            let made = path.parent().map_or(Ok(()), fs::create_dir_all);
            let written = made.and_then(|()| fs::write(&path, text));
            written.map_err(|error| AgentError::Failed(format!("{}: {error}.", path.display())))?;
        }
        let usage = Usage { role: turn.role.into(), runner: "script".into(), ..Usage::default() };
        Ok(Answer { text: self.answer.to_string(), usage })
    }
}

#[async_trait]
impl Agents for ScriptedAgents {
    async fn turn(
        &self,
        turn: &AgentTurn<'_>,
        permit: &Permit,
        _: &Leash,
    ) -> Result<Answer, AgentError> {
        let unscripted =
            || AgentError::Failed(format!("The script has no such {} turn.", turn.role));
        self.0(turn.role, turn.prompt).ok_or_else(unscripted)?.perform(turn, permit)
    }
}
