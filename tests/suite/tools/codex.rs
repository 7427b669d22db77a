//! The Codex runner: against the real CLI and a scripted model, and against shell scripts that
//! misbehave in ways that the real CLI cannot be made to.

mod answers;
mod api_keys;
mod failures;
mod isolation;
mod preflight;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use pactroom::kernel::gate::{self, Permit};
use pactroom::kernel::ids::{MessageId, Person, Revision, UserId};
use pactroom::kernel::offer::{Act, Offer, Terms};
use pactroom::kernel::seats::Seats;
use pactroom::tools::agents::{AgentError, AgentTurn, Agents, Answer};
use pactroom::tools::codex::{AgentSettings, Codex, CodexError};
use pactroom::tools::paths::PathResolver;
use pactroom::tools::process::Leash;
use pactroom::tools::schema;
use pactroom::tools::toolchains::Toolchains;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::model::Model;
use crate::support::outside;

const API_KEY: &str = "sk-made-up-for-tests";

#[derive(schemars::JsonSchema, serde::Serialize)]
struct Report {
    verdict: String,
    line: Option<u32>,
}

/// A state directory with one job in it, and everything that a turn needs.
pub struct Rig {
    root: TempDir,
    model: Model,
    /// The `[agents]` table.
    settings: toml::Table,
    api_key: Option<String>,
    hidden: Vec<PathBuf>,
    workspace: PathBuf,
    home: PathBuf,
    schema: Value,
    toolchains: Toolchains,
    leash: Leash,
}

impl Rig {
    async fn real() -> Self {
        let mut rig = Self::bare().await;
        rig.set("codex", outside::codex().to_str().unwrap());
        rig
    }

    /// With a shell script in the place of Codex.
    pub async fn scripted(script: &str) -> Self {
        let mut rig = Self::bare().await;
        // Made by another process: one of ours could still hold it open when it is first run.
        let source = rig.put("codex.sh", &format!("#!/bin/sh\n{script}\n"));
        let installed = Command::new("install").arg(source).arg(rig.path("codex")).status();
        assert!(installed.unwrap().success());
        rig.set("codex", "./codex");
        rig
    }

    async fn bare() -> Self {
        // Every path must survive TOML and the shell.
        let root = TempDir::with_prefix_in("it's \"é\" a.b=", env!("CARGO_TARGET_TMPDIR")).unwrap();
        let [workspace, home] =
            ["workspace", "home"].map(|name| root.path().join("state/jobs/1").join(name));
        fs::create_dir_all(&workspace).unwrap();
        fs::create_dir_all(&home).unwrap();
        let model = Model::start().await;
        let settings = format!("base_url = '{}'\nhome = 'state/codex'", model.base_url());
        let env = [("PATH".into(), "/usr/bin:/bin".into())].into();
        Self {
            settings: settings.parse().unwrap(),
            api_key: Some(API_KEY.into()),
            hidden: vec![root.path().join("state")],
            schema: schema::strict::<Report>("builder"),
            toolchains: Toolchains { read: Vec::new(), env },
            leash: Leash::default(),
            root,
            model,
            workspace,
            home,
        }
    }

    fn set(&mut self, key: &str, value: impl Into<toml::Value>) {
        self.settings.insert(key.into(), value.into());
    }

    fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    fn put(&self, path: &str, text: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn codex(&self) -> Result<Codex, CodexError> {
        let settings: AgentSettings = toml::from_str(&self.settings.to_string()).unwrap();
        let settings = settings.resolved(&PathResolver::new(self.root.path()));
        let get_secret = |name: &str| self.api_key.clone().filter(|_| name == "CODEX_API_KEY");
        Codex::new(settings, get_secret, self.hidden.clone(), self.leash.secrets.clone())
    }

    pub fn turn(&self) -> AgentTurn<'_> {
        AgentTurn {
            role: "builder",
            prompt: "Build it.",
            schema: &self.schema,
            images: &[],
            workspace: &self.workspace,
            writes: true,
            home: &self.home,
            toolchains: &self.toolchains,
        }
    }

    pub async fn take(&self, turn: AgentTurn<'_>) -> Result<Answer, AgentError> {
        self.codex().unwrap().turn(&turn, &signed(), &self.leash).await
    }

    pub async fn build(&self) -> Result<Answer, AgentError> {
        self.take(self.turn()).await
    }

    /// All that the commands of the latest turn printed.
    fn printed(&self) -> String {
        self.model.turns("builder").pop().unwrap().tool_outputs.concat()
    }
}

fn signed() -> Permit {
    let client = UserId(1);
    let seats = BTreeMap::from([("client".into(), BTreeSet::from([client]))]);
    let seats = Seats::try_from(seats).unwrap();
    let revision = Revision(1);
    let (room, matter) = ("workshop".into(), "T1".into());
    let mut offer =
        Offer::new(&Terms { room, matter, revision, seats: seats.names(), content: () });
    let by = Person { id: client, name: "Ada".into() };
    let act = Act { by, at: jiff::Timestamp::UNIX_EPOCH, source: MessageId(1) };
    let digest = offer.digest();
    offer.sign(&seats, &act, revision, &digest.to_string().parse().unwrap()).unwrap();
    gate::pass(&offer, &seats, digest).unwrap()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
