//! Lists the parts of a workbook's ZIP archive, without inflating any.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use zip::{CompressionMethod, ZipArchive};

use super::damaged;
use crate::tools::spreadsheet::{LARGEST_FILE, SheetError};

/// About 50,000 entries. Each takes several times its size in memory.
const MAX_DIRECTORY_SIZE: usize = 4 << 20;
/// Real workbooks unpack to 5 to 20 times their size.
const MAX_COMPRESSION_RATIO: u64 = 200;
/// Each few bytes of this part become hundreds in memory.
const MAX_STYLES_SIZE: u64 = 8 << 20;

pub struct Part {
    /// The offsets of its compressed bytes in the file.
    pub data: Range<u64>,
    pub is_deflated: bool,
    pub crc32: u32,
    /// The unpacked size according to the directory. `PartReader` enforces it.
    pub declared_size: u64,
}

/// Returns the parts that are not empty, in file order. Their data ranges are disjoint.
pub fn read_directory(bytes: &[u8]) -> Result<Vec<Part>, SheetError> {
    let budget = Cell::new(Some(MAX_DIRECTORY_SIZE));
    let reader = BudgetedReader { cursor: Cursor::new(bytes), budget: &budget };
    let archive = ZipArchive::new(reader);
    if budget.replace(Some(usize::MAX)).is_none() {
        return Err(SheetError::OverLimit("4 MiB of ZIP directory".into()));
    }
    let mut archive = archive.map_err(damaged)?;
    let mut remaining_size = LARGEST_FILE.min(bytes.len() as u64 * MAX_COMPRESSION_RATIO);
    let (mut parts, mut extents) = (Vec::new(), Vec::new());
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        let is_styles = entry.name_raw().to_ascii_lowercase().ends_with(b"styles.xml");
        let max_size = if is_styles { MAX_STYLES_SIZE } else { LARGEST_FILE };
        let declared_size = entry.size();
        if declared_size > max_size.min(remaining_size) {
            return Err(SheetError::UnpacksTooFar);
        }
        remaining_size -= declared_size;
        let is_deflated = entry.compression() == CompressionMethod::Deflated;
        if entry.encrypted() || !(is_deflated || entry.compression() == CompressionMethod::Stored) {
            return Err(damaged("a ZIP entry is encrypted, or neither stored nor deflated"));
        }
        let start = entry.data_start().ok_or_else(|| damaged("a ZIP entry has no data offset"))?;
        let data = start..start.saturating_add(entry.compressed_size());
        extents.push(entry.header_start()..data.end);
        if !data.is_empty() {
            parts.push(Part { data, is_deflated, crc32: entry.crc32(), declared_size });
        }
    }
    extents.sort_unstable_by_key(|extent| extent.start);
    if extents.array_windows().any(|[previous, next]| previous.end > next.start) {
        return Err(damaged("its ZIP entries overlap"));
    }
    parts.sort_unstable_by_key(|part| part.data.start);
    Ok(parts)
}

/// Fails after `budget` bytes, and sets `budget` to `None`. Unlike `Take`, it can seek anywhere.
struct BudgetedReader<'a> {
    cursor: Cursor<&'a [u8]>,
    budget: &'a Cell<Option<usize>>,
}

impl Read for BudgetedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.cursor.read(buffer)?;
        self.budget.update(|budget| budget?.checked_sub(size));
        self.budget.get().map(|_| size).ok_or_else(|| io::ErrorKind::QuotaExceeded.into())
    }
}

impl Seek for BudgetedReader<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(position)
    }
}
