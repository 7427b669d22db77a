//! A hearing's images. A name means one picture for good, and a picture is known by its hash.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::kernel::card::Stored;
use crate::kernel::input::{Media, Picture, Upload};

/// The most that Discord lets the bot attach again.
const LARGEST_MB: u64 = 10;
const MOST_MEGAPIXELS: u64 = 100;
const MOST_ASSETS: usize = 60;
const ALL_TOGETHER_MB: u64 = 100;

pub type Assets = BTreeMap<String, Asset>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asset {
    pub stored: Stored,
    pub picture: Picture,
}

/// Why an upload is no asset. Each follows the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("is no image that I can read. Attach a PNG, JPEG, GIF or WebP.")]
    NoImage,
    #[error("is larger than {LARGEST_MB} MB. Attach a smaller copy.")]
    TooLarge,
    #[error("is {0} × {1} pixels, over {MOST_MEGAPIXELS} megapixels. Attach a smaller copy.")]
    TooManyPixels(u32, u32),
    #[error("has no letter or digit to name it by. Rename the file.")]
    Nameless,
    #[error("is not the picture that this hearing already calls {0}. Rename the file.")]
    NameTaken(String),
    #[error(
        "does not fit: a hearing holds {MOST_ASSETS} images and {ALL_TOGETHER_MB} MB. \
         Leave it out, or open a new hearing."
    )]
    Full,
}

/// Adds an upload, and gives its name.
pub fn admit(assets: &mut Assets, upload: &Upload) -> Result<String, Unfit> {
    let (name, stored) = (asset_name(&upload.name), upload.stored);
    let picture = upload.picture.clone().ok_or(Unfit::NoImage)?;
    let pixels = u64::from(picture.width) * u64::from(picture.height);
    let held: u64 = assets.values().map(|asset| asset.stored.size).sum();
    let is_full = assets.len() >= MOST_ASSETS || held + stored.size > ALL_TOGETHER_MB << 20;
    match assets.get(&name) {
        Some(known) if known.stored == stored => Ok(name),
        _ if pixels == 0 => Err(Unfit::NoImage),
        _ if stored.size > LARGEST_MB << 20 => Err(Unfit::TooLarge),
        _ if pixels > MOST_MEGAPIXELS * 1_000_000 => {
            Err(Unfit::TooManyPixels(picture.width, picture.height))
        }
        _ if name.is_empty() => Err(Unfit::Nameless),
        Some(_) => Err(Unfit::NameTaken(name)),
        None if is_full => Err(Unfit::Full),
        None => {
            assets.insert(name.clone(), Asset { stored, picture });
            Ok(name)
        }
    }
}

/// `My Face.JPG` and `my_face` are both `my-face`.
pub fn asset_name(written: &str) -> String {
    let lower = written.to_lowercase();
    let endings = [".png", ".jpg", ".jpeg", ".gif", ".webp"];
    let stem = endings.iter().find_map(|ending| lower.strip_suffix(ending)).unwrap_or(&lower);
    let words = stem.split(|mark: char| !mark.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

pub fn is_same_picture(assets: &Assets, one: &str, other: &str) -> bool {
    assets.get(one).zip(assets.get(other)).is_some_and(|(one, other)| one.stored == other.stored)
}

impl Asset {
    pub fn file_name(&self, name: &str) -> String {
        format!("{name}.{}", self.picture.format)
    }

    pub fn as_upload(&self, name: &str) -> Upload {
        let picture = Some(self.picture.clone());
        Upload { name: self.file_name(name), media: Media::Image, stored: self.stored, picture }
    }
}
