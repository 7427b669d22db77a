//! Follows the event stream of `codex exec --json`, keeping only what decides the turn.

use std::mem;

use serde::Deserialize;

const MOST_LINE_BYTES: usize = 8 << 20;
const MOST_BYTES: usize = 128 << 20;

#[derive(Default)]
pub(super) struct Transcript {
    pub ending: Option<Ending>,
    last_message: String,
    line: Vec<u8>,
    bytes: usize,
}

#[derive(Debug, PartialEq)]
pub(super) enum Ending {
    Completed { text: String, tokens: Tokens },
    Failed(String),
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "item.completed")]
    Item { item: Item },
    #[serde(rename = "turn.completed")]
    Completed { usage: Tokens },
    #[serde(rename = "turn.failed")]
    Failed { error: Failure },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    AgentMessage { text: String },
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

impl Transcript {
    pub fn read(&mut self, piece: &[u8]) {
        for part in piece.split_inclusive(|&byte| byte == b'\n') {
            if self.flooded() {
                return;
            }
            self.bytes += part.len();
            self.line.extend_from_slice(part);
            if part.ends_with(b"\n") && !self.flooded() {
                self.end_line();
            }
        }
    }

    /// Once true, it stays true.
    pub fn flooded(&self) -> bool {
        self.line.len() > MOST_LINE_BYTES || self.bytes > MOST_BYTES
    }

    fn end_line(&mut self) {
        match serde_json::from_slice(&mem::take(&mut self.line)) {
            Ok(Event::Item { item: Item::AgentMessage { text } }) => self.last_message = text,
            Ok(Event::Completed { usage }) => {
                let text = mem::take(&mut self.last_message);
                self.ending = Some(Ending::Completed { text, tokens: usage });
            }
            Ok(Event::Failed { error }) => self.ending = Some(Ending::Failed(error.message)),
            // Progress, warnings and retries. Even an `error` event ends nothing.
            Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_message_counts_wherever_the_stream_is_cut() {
        let stream = r#"{"type":"item.completed","item":{"type":"agent_message","text":"early"}}
{"type":"error","message":"Reconnecting... 1/3"}
{"type":"item.completed","item":{"type":"agent_message","text":"spät"}}
{"type":"item.completed","item":{"type":"reasoning","text":"a thought"}}
{"type":"turn.completed","usage":{"output_tokens":7}}
"#;
        for size in 1..stream.len() {
            let mut transcript = Transcript::default();
            stream.as_bytes().chunks(size).for_each(|piece| transcript.read(piece));
            let tokens = Tokens { output_tokens: 7, ..Tokens::default() };
            assert_eq!(transcript.ending, Some(Ending::Completed { text: "spät".into(), tokens }));
        }
    }
}
