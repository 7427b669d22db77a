//! A storyboard, as the proposer returns it, and the bundle that owners sign.
//!
//! Doc comments on [`Board`] and [`Panel`] are the descriptions in the proposer's schema.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::assets::{Assets, asset_name};
use super::term::{LONGEST_TERM, MOST_PANELS, MOST_SECONDS};
use crate::kernel::answer::{Checked, unless_any};
use crate::kernel::card::Stored;
use crate::kernel::digest::Digest;
use crate::kernel::ids::Seat;
use crate::kernel::text::{counted, is_invisible};

pub const STORYBOARD: &str = "storyboard.html";
pub const SCRIPT: &str = "script.txt";

const LONGEST_TITLE: usize = 120;
const LONGEST_PASSAGE: usize = 800;
const MOST_CREDITS: usize = 40;
const MOST_IN_A_PANEL: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub title: String,
    pub panels: Vec<Panel>,
    /// The line on the end card, which takes no time of its own. It may be empty.
    pub closing: String,
    /// One entry for each line of the credits.
    pub credits: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Panel {
    /// How long it lasts, in whole seconds.
    pub seconds: u32,
    /// What the audience sees, as a direction to whoever makes it.
    pub visual: String,
    /// The words that the audience reads or hears. It may be empty.
    pub caption: String,
    /// The names of the listed images that it shows, if any.
    pub assets: Vec<String>,
}

/// Everything that a signature covers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bundle {
    pub board: Board,
    /// The storyboard, the script and the images that the board shows, by file name.
    pub files: BTreeMap<String, Stored>,
    /// The digest of each owner's adopted terms.
    pub terms: BTreeMap<Seat, Digest>,
}

impl Board {
    /// Tidies spacing and names, and checks the form. Whether it meets the terms is the clerk's.
    pub fn checked(mut self, assets: &Assets) -> Checked<Self> {
        let mut faults = Vec::new();
        let mut tidy = |field: &str, text: &mut String, least: usize, most: usize| {
            *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
            if !(least..=most).contains(&text.chars().count()) || text.contains(is_invisible) {
                faults.push(format!("{field} needs {least} to {most} characters, all visible."));
            }
        };
        tidy("`title`", &mut self.title, 1, LONGEST_TITLE);
        tidy("`closing`", &mut self.closing, 0, LONGEST_TERM);
        self.credits.retain(|credit| !credit.trim().is_empty());
        self.credits.iter_mut().for_each(|credit| tidy("A credit", credit, 1, LONGEST_TERM));
        for (number, panel) in (1..).zip(&mut self.panels) {
            tidy(&format!("Panel {number}'s `visual`"), &mut panel.visual, 1, LONGEST_PASSAGE);
            tidy(&format!("Panel {number}'s `caption`"), &mut panel.caption, 0, LONGEST_PASSAGE);
            panel.assets.iter_mut().for_each(|name| *name = asset_name(name));
        }
        for (number, panel) in (1..).zip(&self.panels) {
            if !(1..=MOST_SECONDS).contains(&panel.seconds) {
                faults.push(format!("Panel {number} must last 1 to {MOST_SECONDS} seconds."));
            }
            if panel.assets.len() > MOST_IN_A_PANEL {
                faults.push(format!("Panel {number} shows over {MOST_IN_A_PANEL} images."));
            }
        }
        let unknown = self.asset_names().into_iter().filter(|name| !assets.contains_key(*name));
        faults.extend(unknown.map(|name| format!("No listed image is called `{name}`.")));
        if !(1..=MOST_PANELS as usize).contains(&self.panels.len()) {
            faults.push(format!("A board has 1 to {MOST_PANELS} panels."));
        }
        if self.credits.len() > MOST_CREDITS {
            faults.push(format!("A board has at most {MOST_CREDITS} credits."));
        }
        unless_any(faults, self)
    }

    pub fn seconds(&self) -> u64 {
        self.panels.iter().map(|panel| u64::from(panel.seconds)).sum()
    }

    /// "4 panels, 30 seconds".
    pub fn extent(&self) -> String {
        let seconds = counted(self.seconds() as usize, "second");
        format!("{}, {seconds}", counted(self.panels.len(), "panel"))
    }

    pub fn asset_names(&self) -> BTreeSet<&String> {
        self.panels.iter().flat_map(|panel| &panel.assets).collect()
    }

    /// Those of `assets` that it shows.
    pub fn shown(&self, mut assets: Assets) -> Assets {
        let names = self.asset_names();
        assets.retain(|name, _| names.contains(name));
        assets
    }

    /// Each panel with its number and its place in time, such as `0:07–0:15`.
    pub fn timed(&self) -> Vec<(usize, String, &Panel)> {
        let clock = |seconds: u32| format!("{}:{:02}", seconds / 60, seconds % 60);
        let mut end = 0;
        let timed = (1..).zip(&self.panels).map(|(number, panel)| {
            end += panel.seconds;
            (number, format!("{}–{}", clock(end - panel.seconds), clock(end)), panel)
        });
        timed.collect()
    }

    /// The whole board as plain text.
    pub fn script(&self) -> String {
        let field = |label: &str, text: &str| match text {
            "" => String::new(),
            _ => format!("{label:<9}{text}\n"),
        };
        let panels = self.timed().into_iter().map(|(number, time, panel)| {
            format!("Panel {number}, {time}\n")
                + &field("Visual:", &panel.visual)
                + &field("Caption:", &panel.caption)
                + &field("Images:", &panel.assets.join(", "))
        });
        let credits = self.credits.iter().map(|credit| field("Credit:", credit));
        let end = field("Closing:", &self.closing) + &credits.collect::<String>();
        let parts = [format!("{}\n{}\n", self.title, self.extent())].into_iter().chain(panels);
        parts.chain([end]).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}
