//! The storyboard and the hearing's page.

use std::collections::BTreeMap;

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

use super::proposal;
use crate::kernel::card::File;
use crate::kernel::ids::{MatterId, Revision, RoomName};
use crate::kernel::record::Entry;
use crate::rooms::court::assets::Assets;
use crate::rooms::court::board::{SCRIPT, STORYBOARD};
use crate::rooms::court::hearing::{Hearing, Phase, Proposal};
use crate::rooms::court::job::Outcome;
use crate::tools::state_dir::StateDir;
use crate::work::Done;
use crate::work::pages::{html, is_rehearsal, when};

#[derive(Template)]
#[template(path = "court/storyboard.html", config = "src/work/pages/askama.toml")]
struct Storyboard<'a> {
    id: &'a MatterId,
    proposal: &'a Proposal,
    assets: &'a Assets,
    /// Each picture's data URL, by its CSS class. However many panels show one, it is here once.
    pictures: BTreeMap<String, String>,
    is_rehearsal: bool,
}

#[derive(Template)]
#[template(path = "court/hearing.html", config = "src/work/pages/askama.toml")]
struct Record<'a> {
    room: &'a RoomName,
    hearing: &'a Hearing,
    ledger: &'a [Entry],
    is_rehearsal: bool,
}

/// Makes and stores the files that owners will sign. They are never made again.
pub fn freeze(state: &StateDir, hearing: &Hearing, revision: Revision) -> Done<Outcome> {
    let (files, is_rehearsal) = (state.files(), is_rehearsal(state)?);
    let proposal = proposal(hearing, revision)?;
    let assets = &proposal.board.shown(hearing.clerk().assets());
    let mut page =
        Storyboard { id: &hearing.id, proposal, assets, pictures: BTreeMap::new(), is_rehearsal };
    let mut frozen = BTreeMap::new();
    for (name, asset) in assets {
        let mut url = format!("data:image/{};base64,", asset.picture.format);
        STANDARD.encode_string(files.read(asset.stored)?, &mut url);
        page.pictures.insert(page.class(name), url);
        frozen.insert(asset.file_name(name), asset.stored);
    }
    frozen.insert(STORYBOARD.into(), files.keep(html(&page).as_bytes())?);
    frozen.insert(SCRIPT.into(), files.keep(proposal.board.script().as_bytes())?);
    Ok(Outcome::Frozen(frozen))
}

pub fn record(
    state: &StateDir,
    room: &RoomName,
    hearing: &Hearing,
    ledger: &[Entry],
) -> Done<Outcome> {
    let page = html(&Record { room, hearing, ledger, is_rehearsal: is_rehearsal(state)? });
    let stored = state.files().keep(page.as_bytes())?;
    Ok(Outcome::Page(File::stored(format!("{}.html", hearing.id), stored)))
}

impl Storyboard<'_> {
    fn class(&self, name: &str) -> String {
        self.assets.get(name).map(|it| format!("p{}", it.stored.digest)).unwrap_or_default()
    }
}

impl Record<'_> {
    fn tone(&self) -> &'static str {
        match self.hearing.phase() {
            Phase::Signed => "good",
            Phase::Stopped | Phase::Blocked | Phase::Cancelled => "bad",
            _ => "warn",
        }
    }

    fn proposed_in(&self, entry: &Entry) -> Option<&Proposal> {
        let revision = Revision::deserialize(&entry.fact.detail["revision"]).ok()?;
        self.hearing.proposal(revision).filter(|_| entry.fact.kind == "proposal")
    }

    /// The terms, objections or words that an entry quotes.
    fn lines(&self, entry: &Entry) -> Vec<String> {
        Vec::deserialize(&entry.fact.detail["lines"]).unwrap_or_default()
    }
}
