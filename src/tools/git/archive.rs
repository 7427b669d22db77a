//! A commit as a zip, for people who have no git.

use std::cell::Cell;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::tree::Kind;
use super::{GitError, Project, files_of};
use crate::kernel::ids::CommitId;

/// Source shrinks to about a fifth. What would have to shrink more than this is not even read.
const BEST_RATIO: u64 = 50;
/// How much is compressed between two looks at the size.
const PIECE: usize = 64 << 10;

impl Project {
    /// Writes `commit` with its modes and links. Stops and returns `false` as soon as the zip is
    /// larger than `limit` bytes; what `out` holds is then of no use.
    pub fn zip(
        &self,
        commit: &CommitId,
        out: impl Write + Seek,
        limit: u64,
    ) -> Result<bool, GitError> {
        let repo = self.repo()?;
        let objects = repo.odb()?;
        let files = files_of(&repo, commit)?;
        let mut unpacked = 0;
        for entry in files.values().filter(|entry| entry.kind != Kind::Submodule) {
            unpacked += objects.read_header(entry.id)?.0 as u64;
            if unpacked / BEST_RATIO > limit {
                return Ok(false);
            }
        }

        let size = Cell::new(0);
        let mut zip = ZipWriter::new(Measured { out, position: 0, size: &size });
        for (path, entry) in files {
            let name = portable(path.as_os_str().as_bytes());
            let options = SimpleFileOptions::default().unix_permissions(entry.kind.permissions());
            match entry.kind {
                Kind::Submodule => zip.add_directory(name, options).map_err(io::Error::from)?,
                Kind::Link => {
                    let target = portable(objects.read(entry.id)?.data());
                    zip.add_symlink(name, target, options).map_err(io::Error::from)?;
                }
                Kind::File | Kind::Executable => {
                    zip.start_file(name, options).map_err(io::Error::from)?;
                    let blob = objects.read(entry.id)?;
                    let mut pieces = blob.data().chunks(PIECE).take_while(|_| size.get() <= limit);
                    pieces.try_for_each(|piece| zip.write_all(piece))?;
                }
            }
            if size.get() > limit {
                return Ok(false);
            }
        }
        zip.finish().map_err(io::Error::from)?.flush()?;
        Ok(size.get() <= limit)
    }
}

/// Names in a zip are UTF-8, and Windows takes a backslash for a separator, so other bytes and
/// backslashes are written as in a URL.
fn portable(name: &[u8]) -> String {
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        text += &chunk.valid().replace('\\', "%5C");
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}

/// Shows how far a writer has got while the zip owns it.
struct Measured<'a, W> {
    out: W,
    position: u64,
    size: &'a Cell<u64>,
}

impl<W: Write> Write for Measured<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.position += written as u64;
        self.size.set(self.size.get().max(self.position));
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl<W: Seek> Seek for Measured<'_, W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.out.seek(to)?;
        Ok(self.position)
    }
}
