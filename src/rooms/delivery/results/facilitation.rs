//! The facilitator's answer.

use schemars::JsonSchema;
use serde::Deserialize;

use super::is_blank;
use crate::kernel::answer::{Checked, unless_any};
use crate::rooms::delivery::job::Said;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Facilitation {
    /// Your answer to the person who asked, in plain words.
    pub reply: String,
    /// What people have asked for, where that bears on the question.
    pub positions: Vec<Position>,
    /// The cases in which those wishes cannot all be met.
    pub conflicts: Vec<String>,
    /// A rule that the lead could start as it stands.
    pub proposed_policy: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Position {
    /// The id of the message in which they said it.
    pub message_id: String,
    pub wants: String,
}

impl Facilitation {
    /// Gives each position's message too: who wants it comes from there, never from the agent.
    pub fn checked(mut self, discussion: &[Said]) -> Checked<(Self, Vec<Said>)> {
        self.proposed_policy.take_if(|policy| is_blank(policy));
        let mut complaints =
            Vec::from_iter(is_blank(&self.reply).then(|| "`reply` is empty.".into()));
        let mut cited = Vec::new();
        for Position { message_id, .. } in &self.positions {
            match discussion.iter().find(|said| said.remark.id.to_string() == message_id.trim()) {
                Some(said) => cited.push(said.clone()),
                None => complaints.push(format!("No message has the id `{message_id}`.")),
            }
        }
        unless_any(complaints, (self, cited))
    }
}
