//! An owner's terms: what one term can say, and what a set of them must hold to.

mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::parse::{Reading, read};
use super::assets::{Assets, is_same_picture};
use crate::kernel::text::some_of;

pub const MOST_TERMS: usize = 40;
pub const LONGEST_TERM: usize = 300;
pub const MOST_PANELS: u32 = 60;
pub const MOST_SECONDS: u32 = 3600;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    Panels(u32),
    Seconds(u32),
    RequireAsset(String),
    ForbidAsset(String),
    RequireText(String),
    ForbidText(String),
    Closing(String),
    Credit(String),
    Prefer(String),
}

/// What an owner adopts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OwnTerms {
    pub lines: Vec<Term>,
    /// The images that the owner brought, and those that the lines name.
    pub assets: Assets,
    /// The number of the amendment that led to this version, if one did.
    pub amendment: Option<u32>,
}

/// Each message names the fault and what to do, for an owner or for an agent.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("“{0}” needs a whole number from 1 to {1}.")]
    Number(String, u32),
    #[error("“{0}” needs its words, with a quote mark at each end.")]
    Words(String),
    #[error("“{0}” is longer than {LONGEST_TERM} characters. Shorten it, or split it.")]
    TooLong(String),
    #[error("“{0}” can be read in two ways. Leave out the quote marks or punctuation inside it.")]
    Ambiguous(String),
    #[error("That is more than {MOST_TERMS} terms. Keep those that matter most.")]
    TooMany,
    #[error("The text holds an invisible character. Type it afresh, without pasting.")]
    Invisible,
    #[error("“{0}” is no term. Each line must have one of the listed forms.")]
    Prose(String),
    #[error("No image is called {name}. {known} A new one must be attached to the terms.")]
    UnknownAsset { name: String, known: String },
    #[error("No board can meet both “{0}” and “{1}”. Keep one of them.")]
    Contradiction(Term, Term),
}

impl Term {
    /// Whether the clerk checks it. The rest is for advocates to judge.
    pub fn is_enforced(&self) -> bool {
        !matches!(self, Self::Prefer(_))
    }

    pub fn asset(&self) -> Option<&String> {
        match self {
            Self::RequireAsset(name) | Self::ForbidAsset(name) => Some(name),
            _ => None,
        }
    }

    fn contradicts(&self, other: &Self, assets: &Assets) -> bool {
        use Term::*;
        match (self, other) {
            (Panels(_), Panels(_)) | (Seconds(_), Seconds(_)) | (Closing(_), Closing(_)) => {
                self != other
            }
            (RequireAsset(one), ForbidAsset(other)) => is_same_picture(assets, one, other),
            (RequireText(words) | Closing(words) | Credit(words), ForbidText(banned)) => {
                super::clerk::says(words, banned)
            }
            _ => false,
        }
    }
}

/// The line that reads back as this term.
impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Panels(count) => write!(out, "panels {count}"),
            Self::Seconds(count) => write!(out, "seconds {count}"),
            Self::RequireAsset(name) => write!(out, "require asset {name}"),
            Self::ForbidAsset(name) => write!(out, "forbid asset {name}"),
            Self::RequireText(words) => write!(out, "require text \"{words}\""),
            Self::ForbidText(words) => write!(out, "forbid text \"{words}\""),
            Self::Closing(words) => write!(out, "closing \"{words}\""),
            Self::Credit(words) => write!(out, "credit \"{words}\""),
            Self::Prefer(words) => write!(out, "prefer {words}"),
        }
    }
}

impl OwnTerms {
    /// Binds each name to its picture among `known`, so that the digest covers the picture.
    pub fn new(
        terms: impl IntoIterator<Item = Term>,
        brought: &BTreeSet<String>,
        known: &Assets,
    ) -> Result<Self, Fault> {
        let mut lines = Vec::new();
        for term in terms {
            if !lines.contains(&term) {
                lines.push(term);
            }
            if lines.len() > MOST_TERMS {
                return Err(Fault::TooMany);
            }
        }
        let bound = |name: &String| match known.get(name) {
            Some(asset) => Ok((name.clone(), asset.clone())),
            None => Err(unknown_asset(name, known)),
        };
        let names = lines.iter().filter_map(Term::asset).chain(brought);
        let assets = names.map(bound).collect::<Result<_, _>>()?;
        for one in &lines {
            if let Some(other) = lines.iter().find(|other| one.contradicts(other, &assets)) {
                return Err(Fault::Contradiction(one.clone(), other.clone()));
            }
        }
        Ok(Self { lines, assets, amendment: None })
    }
}

fn unknown_asset(name: &str, known: &Assets) -> Fault {
    let known = match known.is_empty() {
        true => "This hearing has none yet.".into(),
        false => format!("This hearing has {}.", some_of(known.keys(), 12)),
    };
    Fault::UnknownAsset { name: name.into(), known }
}
