//! Unpacks one part, verifies its size and checksum, and reports how far it has read.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use tokio_util::sync::CancellationToken;

use super::damaged;
use super::directory::Part;
use crate::tools::spreadsheet::{SheetError, check_cancellation};

/// Compressed bytes between two checks for cancellation. They inflate to about 4 MiB at most.
pub const CHUNK_SIZE: usize = 4096;

/// Its own errors are `io::Error`s that wrap a [`SheetError`].
pub struct PartReader<'a> {
    unpacked: CrcReader<Box<dyn Read + Send + 'a>>,
    expected_crc32: u32,
    declared_size: u64,
    unpacked_size: u64,
}

impl<'a> PartReader<'a> {
    /// Keeps in `consumed_offset` the file offset below which all input has been unpacked.
    pub fn new(
        file: &'a [u8],
        part: &Part,
        consumed_offset: Arc<AtomicU64>,
        stop: CancellationToken,
    ) -> Self {
        let end = part.data.end.min(file.len() as u64);
        let remaining = file.get(part.data.start as usize..end as usize).unwrap_or_default();
        let chunks = ChunkReader { remaining, offset: part.data.start, consumed_offset, stop };
        let unpacked: Box<dyn Read + Send> = match part.is_deflated {
            true => Box::new(DeflateDecoder::new(BufReader::new(chunks))),
            false => Box::new(chunks),
        };
        let unpacked = CrcReader::new(unpacked);
        Self {
            unpacked,
            expected_crc32: part.crc32,
            declared_size: part.declared_size,
            unpacked_size: 0,
        }
    }
}

impl Read for PartReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.unpacked.read(buffer)?;
        self.unpacked_size += size as u64;
        let is_at_end = size == 0 && !buffer.is_empty();
        if self.unpacked_size > self.declared_size {
            Err(io::Error::other(damaged("a ZIP entry is larger than its declared size")))
        } else if is_at_end && self.unpacked.crc().sum() != self.expected_crc32 {
            Err(io::Error::other(damaged("a ZIP entry has an invalid checksum")))
        } else {
            Ok(size)
        }
    }
}

pub fn convert_io_error(error: &io::Error) -> SheetError {
    let wrapped = error.get_ref().and_then(|source| source.downcast_ref::<SheetError>());
    wrapped.cloned().unwrap_or_else(|| damaged(error))
}

struct ChunkReader<'a> {
    remaining: &'a [u8],
    offset: u64,
    consumed_offset: Arc<AtomicU64>,
    stop: CancellationToken,
}

impl Read for ChunkReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check_cancellation(&self.stop).map_err(io::Error::other)?;
        // A request for the next chunk shows that the previous ones have been consumed.
        if !self.remaining.is_empty() {
            self.consumed_offset.store(self.offset, Ordering::Release);
        }
        let size = (&mut self.remaining).take(CHUNK_SIZE as u64).read(buffer)?;
        self.offset += size as u64;
        Ok(size)
    }
}
