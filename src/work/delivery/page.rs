//! The evidence page.

use askama::Template;

use crate::kernel::offer::Act;
use crate::kernel::record::Entry;
use crate::kernel::text::listed;
use crate::rooms::delivery::brief::{Brief, BriefOffer};
use crate::rooms::delivery::evidence::{Candidate, TestRun};
use crate::rooms::delivery::results::{Handover, Review};
use crate::rooms::delivery::wording::figures;
use crate::work::pages::when;

/// Beyond these a phone gives up, and the patch is the better thing to read.
const DIFF_BYTES: usize = 1 << 20;
const OPEN_FILE_LINES: usize = 400;

#[derive(Template)]
#[template(path = "delivery/report.html", config = "src/work/pages/askama.toml")]
pub struct Page<'a> {
    pub offer: &'a BriefOffer,
    pub candidate: &'a Candidate,
    pub tests: &'a TestRun,
    pub review: &'a Review,
    pub handover: &'a Handover,
    pub ledger: &'a [Entry],
    pub patch: &'a [u8],
    pub acceptance: Option<&'a Act>,
    pub is_rehearsal: bool,
}

struct FileDiff {
    name: String,
    /// Each line with its CSS class.
    lines: Vec<(&'static str, String)>,
}

impl Page<'_> {
    fn brief(&self) -> &Brief {
        &self.offer.content().brief
    }

    fn is_diff_cut(&self) -> bool {
        self.patch.len() > DIFF_BYTES
    }

    fn diff(&self) -> Vec<FileDiff> {
        let patch = String::from_utf8_lossy(&self.patch[..self.patch.len().min(DIFF_BYTES)]);
        let (mut files, mut in_hunks, mut is_binary) = (Vec::<FileDiff>::new(), false, false);
        for line in patch.lines() {
            if let Some(paths) = line.strip_prefix("diff --git ") {
                let name = paths.rsplit_once(" b/").map_or(paths, |(_, name)| name);
                files.push(FileDiff { name: name.into(), lines: Vec::new() });
                (in_hunks, is_binary) = (false, false);
                continue;
            }
            in_hunks |= line.starts_with("@@") && !is_binary;
            let shown = match line.as_bytes().first() {
                _ if is_binary => None,
                _ if line == "GIT binary patch" => Some(("note", "Binary file")),
                Some(b'+') if in_hunks => Some(("add", line)),
                Some(b'-') if in_hunks => Some(("del", line)),
                Some(b' ') if in_hunks => Some(("", line)),
                _ if ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start)) => None,
                _ => Some(("note", line)),
            };
            is_binary |= line == "GIT binary patch";
            if let (Some(file), Some((class, line))) = (files.last_mut(), shown) {
                file.lines.push((class, line.into()));
            }
        }
        files
    }
}
