//! Attachments, in and out, kept under their digests.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use imagesize::ImageType;
use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;

use crate::kernel::card::Stored;
use crate::kernel::digest::Digest;
use crate::kernel::input::{Media, Picture, Upload};
use crate::kernel::secrets::Secrets;

#[derive(Clone, Debug)]
pub struct Files(PathBuf);

impl Files {
    pub fn at(dir: PathBuf) -> Self {
        Self(dir)
    }

    /// Stores the bytes durably, since the database is about to name them.
    pub fn keep(&self, bytes: &[u8]) -> io::Result<Stored> {
        let stored = Stored::from_bytes(bytes);
        fs::create_dir_all(&self.0)?;
        let mut draft = NamedTempFile::new_in(&self.0)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(self.path(stored))?;
        File::open(&self.0)?.sync_all()?;
        Ok(stored)
    }

    /// Keeps a file that a person attached. Text is kept as UTF-8, with secrets masked.
    pub fn upload(&self, name: &str, bytes: &[u8], secrets: &Secrets) -> io::Result<Upload> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let (media, stored) = if imagesize::image_type(bytes).is_ok() {
            (Media::Image, self.keep(bytes)?)
        } else if is_malformed || text.contains('\0') || bytes.starts_with(b"%PDF") {
            (Media::Other, self.keep(bytes)?)
        } else {
            (Media::Text, self.keep(secrets.redact(&text).as_bytes())?)
        };
        Ok(Upload { name: plain_name(name), media, stored, picture: picture(bytes) })
    }

    pub fn read(&self, stored: Stored) -> io::Result<Vec<u8>> {
        let bytes = fs::read(self.path(stored))?;
        self.check_digest(stored, Digest::of_bytes(&bytes)).map(|()| bytes)
    }

    /// Like [`Self::read`], in constant memory. The file's position is at its end.
    pub fn open(&self, stored: Stored) -> io::Result<File> {
        let (mut file, mut hasher) = (File::open(self.path(stored))?, Sha256::new());
        let mut chunk = vec![0; 64 << 10];
        while let length @ 1.. = file.read(&mut chunk)? {
            hasher.update(&chunk[..length]);
        }
        self.check_digest(stored, Digest(hasher.finalize().into())).map(|()| file)
    }

    fn check_digest(&self, stored: Stored, actual: Digest) -> io::Result<()> {
        if actual != stored.digest {
            let why = format!("{} has changed since it was stored", self.path(stored).display());
            return Err(io::Error::new(io::ErrorKind::InvalidData, why));
        }
        Ok(())
    }

    fn path(&self, stored: Stored) -> PathBuf {
        self.0.join(stored.digest.to_string())
    }
}

fn picture(bytes: &[u8]) -> Option<Picture> {
    let format = match imagesize::image_type(bytes).ok()? {
        ImageType::Png => "png",
        ImageType::Jpeg => "jpeg",
        ImageType::Gif => "gif",
        ImageType::Webp => "webp",
        _ => return None,
    };
    let size = imagesize::blob_size(bytes).ok()?;
    let (width, height) = (size.width.try_into().ok()?, size.height.try_into().ok()?);
    Some(Picture { format: format.into(), width, height })
}

/// A name that is safe as one component of a path, and as an argument.
pub fn plain_name(name: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "._-".contains(character);
    let name = crate::kernel::text::ending(name, 60).replace(|other| !is_plain(other), "_");
    match name.trim_start_matches(['.', '-']) {
        "" => "file".into(),
        name => name.into(),
    }
}
