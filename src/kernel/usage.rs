//! What an agent's turn cost.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub role: String,
    /// The program that played the role, with its version.
    pub runner: String,
    /// `None` where Codex chose its own default.
    pub model: Option<String>,
    pub millis: u64,
    /// Includes `cached_tokens`.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    /// What counts against a budget: everything but input that the provider had cached.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_sub(self.cached_tokens) + self.output_tokens
    }
}
