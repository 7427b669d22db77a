//! Asks an agent to play a role, and believes only an answer that passes its check.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::prompt::Prompt;
use super::{Done, blocking};
use crate::kernel::answer::Checked;
use crate::kernel::card::Stored;
use crate::kernel::input::{Media, Upload};
use crate::kernel::kind::Setback;
use crate::kernel::text::{excerpt, listed};
use crate::tools::agents::{AgentTurn, Agents};
use crate::tools::desk::Desk;
use crate::tools::files::Files;
use crate::tools::schema;
use crate::tools::toolchains::Toolchains;

const COMMON: &str = include_str!("../../roles/common.md");
/// How much attached text a prompt holds in all. The rest is left for the agent to open.
const INLINE_BYTES: u64 = 64 << 10;

pub struct Role {
    pub name: &'static str,
    pub text: &'static str,
    /// Whether its job is to change the workspace.
    pub writes: bool,
}

/// One room's agents.
pub struct Crew {
    pub agents: Arc<dyn Agents>,
    pub files: Files,
    /// The operator's additions to each role's text.
    pub additions: BTreeMap<String, String>,
}

/// Where one agent or test run works.
#[derive(Clone)]
pub struct Bench {
    pub workspace: PathBuf,
    pub home: PathBuf,
    pub toolchains: Toolchains,
    images: Vec<PathBuf>,
}

impl Bench {
    /// Makes empty directories, which go when the job ends.
    pub fn new(desk: &Desk, name: &str, toolchains: &Toolchains) -> io::Result<Self> {
        let [workspace, home] = ["project", "home"].map(|part| desk.dir.join(name).join(part));
        fs::create_dir_all(&workspace)?;
        fs::create_dir_all(&home)?;
        Ok(Self { workspace, home, toolchains: toolchains.clone(), images: Vec::new() })
    }
}

impl Crew {
    /// Runs the role, with one more turn to mend an invalid answer. There is no fallback.
    pub(super) async fn ask<A: DeserializeOwned + JsonSchema, T>(
        &self,
        (desk, bench): (&Desk, &Bench),
        role: &Role,
        material: Prompt,
        check: impl Fn(A) -> Checked<T>,
    ) -> Done<T> {
        let schema = schema::strict::<A>(role.name);
        let addition = self.additions.get(role.name);
        let addition = addition.map(|text| format!("\n# From this room's operator\n\n{text}\n"));
        let brief = format!("{COMMON}\n{}{}", role.text, addition.unwrap_or_default());
        let (mut material, mut complaints) = (material, Vec::new());
        for _ in 0..2 {
            let turn = AgentTurn {
                role: role.name,
                prompt: &format!("{brief}\n# This job\n{}", material.text()),
                schema: &schema,
                images: &bench.images,
                workspace: &bench.workspace,
                writes: role.writes,
                home: &bench.home,
                toolchains: &bench.toolchains,
            };
            let answer = self.agents.turn(&turn, &desk.permit, &desk.leash).await?;
            desk.spend(answer.usage);
            let parsed = serde_json::from_str(&answer.text)
                .map_err(|error| vec![format!("It is not JSON that fits the schema: {error}.")]);
            complaints = match parsed.and_then(&check) {
                Ok(checked) => return Ok(checked),
                Err(complaints) => complaints,
            };
            material = material
                .note(
                    "You have answered once, and any files that you changed are as you left them.",
                )
                .data("your answer", &answer.text)
                .note("That answer is invalid. Mend these faults and give the whole answer again.")
                .data("faults", &complaints.join("\n"));
        }
        let faults = excerpt(&complaints.join(" "), 500);
        Err(Setback::Failed(format!("The {} twice gave an invalid answer. {faults}", role.name)))
    }

    pub(super) async fn keep(&self, bytes: Vec<u8>) -> Done<Stored> {
        let files = self.files.clone();
        blocking(move || Ok(files.keep(&bytes)?)).await
    }

    pub(super) async fn read(&self, stored: Stored) -> Done<Vec<u8>> {
        let files = self.files.clone();
        blocking(move || Ok(files.read(stored)?)).await
    }

    /// Gives an agent people's files: all as copies, images as images, and texts that fit inline.
    pub(super) async fn hand_over(
        &self,
        uploads: &[Upload],
        bench: &mut Bench,
        mut prompt: Prompt,
    ) -> Done<Prompt> {
        if uploads.is_empty() {
            return Ok(prompt);
        }
        let dir = bench.home.join("attachments");
        fs::create_dir_all(&dir)?;
        let names = listed(uploads.iter().map(|upload| &upload.name));
        prompt = prompt.note(&format!("Attached, and in $HOME/attachments: {names}."));
        let mut room = INLINE_BYTES;
        for Upload { name, media, stored, .. } in uploads.iter().cloned() {
            let (files, copy) = (self.files.clone(), dir.join(&name));
            // Codex opens images outside its sandbox, so these lie where no agent can swap them.
            let image =
                (media == Media::Image).then(|| bench.home.with_file_name(format!("image-{name}")));
            bench.images.extend(image.clone());
            let bytes = blocking(move || {
                let bytes = files.read(stored)?;
                image.iter().chain([&copy]).try_for_each(|path| fs::write(path, &bytes))?;
                Ok(bytes)
            });
            let bytes = bytes.await?;
            if media == Media::Text && stored.size <= room {
                room -= stored.size;
                prompt =
                    prompt.data(&format!("attachment {name}"), &String::from_utf8_lossy(&bytes));
            }
        }
        Ok(prompt)
    }
}
