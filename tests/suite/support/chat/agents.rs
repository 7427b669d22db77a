//! Agents that play queued turns, and otherwise a standing script.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, OnceLock};

use async_trait::async_trait;
use pactroom::demo::script::{Script, Scripted};
use pactroom::kernel::gate::Permit;
use pactroom::kernel::usage::Usage;
use pactroom::tools::agents::{AgentError, AgentTurn, Agents, Answer};
use pactroom::tools::process::Leash;
use serde_json::Value;
use tokio::sync::Notify;

use crate::support::answers::answering;

pub enum Move {
    Play(Scripted),
    Fail(AgentError),
    /// Works until it is told to stop, and then answers all the same, as a late agent does.
    Linger(Scripted),
}

impl From<Scripted> for Move {
    fn from(scripted: Scripted) -> Self {
        Self::Play(scripted)
    }
}

impl From<Value> for Move {
    fn from(answer: Value) -> Self {
        Self::Play(answering(answer))
    }
}

/// Each turn counts 100 tokens against a budget.
pub struct Players {
    standing: Script,
    queued: Mutex<HashMap<String, VecDeque<Move>>>,
    prompts: Mutex<Vec<(String, String)>>,
    pub lingering: Notify,
    /// Has a lingering agent answer, though nothing stopped it.
    pub release: Notify,
    /// The model that each turn's usage names, if any.
    pub model: OnceLock<String>,
}

impl Players {
    pub fn new(standing: Script) -> Self {
        let (queued, prompts, lingering, release, model) = Default::default();
        Self { standing, queued, prompts, lingering, release, model }
    }

    pub fn queue(&self, role: &str, next: impl Into<Move>) {
        self.queued.lock().unwrap().entry(role.into()).or_default().push_back(next.into());
    }

    /// The start that the role's last two prompts share, which is what a provider can cache.
    pub fn shared_start(&self, role: &str) -> String {
        let [.., one, other] = &self.prompts(role)[..] else { panic!("the {role} ran only once") };
        one.chars().zip(other.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
    }

    /// The prompt of each turn that the role has begun.
    pub fn prompts(&self, role: &str) -> Vec<String> {
        let prompts = self.prompts.lock().unwrap();
        prompts.iter().filter(|(of, _)| of == role).map(|(_, prompt)| prompt.clone()).collect()
    }
}

#[async_trait]
impl Agents for Players {
    async fn turn(
        &self,
        turn: &AgentTurn<'_>,
        permit: &Permit,
        leash: &Leash,
    ) -> Result<Answer, AgentError> {
        self.prompts.lock().unwrap().push((turn.role.into(), turn.prompt.into()));
        let queued = self.queued.lock().unwrap().get_mut(turn.role).and_then(VecDeque::pop_front);
        let standing = || (self.standing)(turn.role, turn.prompt).expect("a scripted turn").into();
        let answer = match queued.unwrap_or_else(standing) {
            Move::Play(scripted) => scripted.perform(turn, permit),
            Move::Fail(error) => Err(error),
            Move::Linger(scripted) => {
                self.lingering.notify_one();
                leash.stop.run_until_cancelled(self.release.notified()).await;
                scripted.perform(turn, permit)
            }
        }?;
        let model = self.model.get().cloned();
        let usage = Usage {
            model,
            input_tokens: 130,
            cached_tokens: 40,
            output_tokens: 10,
            ..answer.usage
        };
        Ok(Answer { usage, ..answer })
    }
}
