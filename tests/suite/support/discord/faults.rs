//! Scripted failures of REST requests.

use std::sync::Arc;
use std::time::Duration;

use super::server::Request;
use super::world::World;
use super::{Discord, Shared};

/// What happens to a request instead of the usual.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// This status with a body that is not JSON, as from a proxy in front of Discord.
    Status(u16),
    /// This status with this JSON error code.
    Error(u16, u32),
    /// 429 with `Retry-After`.
    RateLimit(Duration),
    /// 429 with code 30046, and this wait in its body alone.
    TooManyEdits(Duration),
    /// It takes effect when released, even if its sender has died by then.
    Hold,
    /// It takes effect at once and is answered when released.
    StoreThenHold,
    /// The connection closes and nothing is stored.
    Drop,
    /// It takes effect, and the connection closes with no answer.
    StoreThenDrop,
}

/// Which requests a fault strikes: unless told otherwise, the next one that matches.
#[derive(Clone, Debug)]
pub struct On {
    method: &'static str,
    path: String,
    body: String,
    skip: usize,
    times: usize,
}

impl On {
    /// `path` follows `/api/v10`. A `*` stands for any one segment.
    pub fn new(method: &'static str, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), body: String::new(), skip: 0, times: 1 }
    }

    /// New messages in a channel.
    pub fn post(channel: u64) -> Self {
        Self::new("POST", format!("/channels/{channel}/messages"))
    }

    /// Edits of any message in a channel.
    pub fn edit(channel: u64) -> Self {
        Self::new("PATCH", format!("/channels/{channel}/messages/*"))
    }

    /// Reads of a channel's history.
    pub fn history(channel: u64) -> Self {
        Self::new("GET", format!("/channels/{channel}/messages"))
    }

    /// Downloads of attachments. Only [`Fault::Hold`] applies to them.
    pub fn download() -> Self {
        Self::new("GET", "/attachments")
    }

    /// Only requests whose JSON has this text in it.
    pub fn containing(self, text: &str) -> Self {
        Self { body: text.into(), ..self }
    }

    /// Starts with the `n`th match from now, counting from 1.
    pub fn nth(self, n: usize) -> Self {
        Self { skip: n - 1, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    /// Every match, until released.
    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    fn matches(&self, request: &Request) -> bool {
        let (pattern, path) = (self.path.split('/'), request.path.split('/'));
        self.method == request.method
            && pattern.clone().count() == path.clone().count()
            && pattern.zip(path).all(|(wanted, segment)| wanted == "*" || wanted == segment)
            && (self.body.is_empty() || request.body.to_string().contains(&self.body))
    }
}

pub(super) struct Rule {
    on: On,
    fault: Fault,
    matched: usize,
    struck: usize,
    released: bool,
}

/// A fault that has been set up. Dropping this changes nothing.
pub struct Scripted {
    shared: Arc<Shared>,
    rule: usize,
}

impl Scripted {
    /// How many requests it has struck.
    pub fn hits(&self) -> usize {
        self.shared.lock().rules[self.rule].struck
    }

    /// Waits until it has struck `n` requests.
    pub async fn hit(&self, n: usize) {
        let what = format!("{n} requests to match {:?}", self.shared.lock().rules[self.rule].on);
        self.shared.wait(&what, |world| (world.rules[self.rule].struck >= n).then_some(())).await;
    }

    /// Lets held requests go on, and strikes no more.
    pub fn release(&self) {
        self.shared.change(|world| world.rules[self.rule].released = true);
    }
}

impl Discord {
    pub fn fault(&self, on: On, fault: Fault) -> Scripted {
        let rule = self.shared.change(|world| {
            world.rules.push(Rule { on, fault, matched: 0, struck: 0, released: false });
            world.rules.len() - 1
        });
        Scripted { shared: self.shared.clone(), rule }
    }
}

impl World {
    /// Every rule counts the request; the oldest that is due strikes it.
    pub(super) fn fault_for(&mut self, request: &Request) -> Option<(usize, Fault)> {
        let mut chosen = None;
        for (index, rule) in self.rules.iter_mut().enumerate() {
            if !rule.released && rule.struck < rule.on.times && rule.on.matches(request) {
                rule.matched += 1;
                if chosen.is_none() && rule.matched > rule.on.skip {
                    rule.struck += 1;
                    chosen = Some((index, rule.fault));
                }
            }
        }
        chosen
    }
}

impl Shared {
    pub(super) async fn released(&self, rule: usize) {
        self.watch(|world| world.rules[rule].released.then_some(())).await;
    }
}
