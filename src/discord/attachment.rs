//! A file on its way to Discord. It is streamed from disk, so many can be in flight at once.

use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::{fs, io};

use futures_util::stream;
use reqwest::Body;
use reqwest::multipart::Part;
use tokio::task::spawn_blocking;

use crate::kernel::card::{Content, File};
use crate::tools::generated;
use crate::tools::state_dir::StateDir;

const CHUNK_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub struct OpenAttachment {
    pub name: String,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Text(String),
    Disk { file: Arc<fs::File>, size: u64 },
}

impl OpenAttachment {
    pub async fn open(File { name, content }: &File, state: &StateDir) -> io::Result<Self> {
        let (content, state) = (content.clone(), state.clone());
        let source = spawn_blocking(move || {
            let file = match content {
                Content::Text(text) => return Ok(Source::Text(text)),
                Content::Stored(stored) => state.files().open(stored)?,
                Content::Generated(file) => generated::open(&state, &file)?,
            };
            io::Result::Ok(Source::Disk { size: file.metadata()?.len(), file: file.into() })
        });
        Ok(Self { name: name.clone(), source: source.await?? })
    }

    /// Each part reads at offsets of its own, so a request can be repeated.
    pub fn into_part(self) -> Part {
        let part = match self.source {
            Source::Text(text) => Part::bytes(text.into_bytes()),
            Source::Disk { file, size } => {
                let chunks =
                    stream::try_unfold(0, move |offset| read_chunk(file.clone(), offset, size));
                Part::stream_with_length(Body::wrap_stream(chunks), size)
            }
        };
        part.file_name(self.name)
    }
}

/// The bytes at `offset` and the next offset, or `None` at the end.
async fn read_chunk(
    file: Arc<fs::File>,
    offset: u64,
    size: u64,
) -> io::Result<Option<(Vec<u8>, u64)>> {
    let length = CHUNK_BYTES.min(size - offset);
    if length == 0 {
        return Ok(None);
    }
    let mut chunk = vec![0; length as usize];
    let read = spawn_blocking(move || file.read_exact_at(&mut chunk, offset).map(|()| chunk));
    Ok(Some((read.await??, offset + length)))
}
