//! Scans each part just ahead of calamine, which has neither limits nor cancellation.
//!
//! calamine reads the file through a [`ValidatingReader`]. A read at the first byte of a part
//! starts a scan of that part, and a read returns only bytes that the scan has passed. So whatever
//! calamine parses is within the limits, and what it skips is never inflated.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use super::damaged;
use super::directory::{Part, read_directory};
use super::part_reader::{CHUNK_SIZE, PartReader};
use super::xml_limits::XmlScanner;
use crate::tools::spreadsheet::{SheetError, check_cancellation};

pub struct Validator<'a> {
    file: &'a [u8],
    parts: Vec<Part>,
    stop: CancellationToken,
    /// The file offset that the scan of the open part has passed. `u64::MAX` once it is complete.
    validated_offset: Arc<AtomicU64>,
    state: Mutex<State<'a>>,
    /// Held while waiting for `state`, so that `scan_ahead` cannot starve the reading thread.
    turnstile: Mutex<()>,
}

struct State<'a> {
    /// The index of the open part, and its scan unless that is complete.
    scan: Option<(usize, XmlScanner<'a>)>,
    /// `None` while calamine loads the workbook's metadata.
    selected_sheet: Option<String>,
    /// By part index.
    part_states: Vec<PartState>,
    /// The first violation. It rejects the whole workbook.
    failure: Option<SheetError>,
}

#[derive(Clone, Default)]
struct PartState {
    /// The sheet that it was opened for.
    sheet: Option<String>,
    is_validated: bool,
}

impl<'a> Validator<'a> {
    pub fn new(file: &'a [u8], stop: CancellationToken) -> Result<Self, SheetError> {
        let parts = read_directory(file)?;
        let part_states = vec![PartState::default(); parts.len()];
        let state = State { scan: None, selected_sheet: None, part_states, failure: None };
        let (validated_offset, turnstile) = Default::default();
        Ok(Self { file, parts, stop, validated_offset, state: state.into(), turnstile })
    }

    /// Attributes the parts that are opened from now on to the sheet `name`.
    pub fn select_sheet(&self, name: &str) {
        self.lock_state().selected_sheet = Some(name.into());
    }

    /// Fails if reading was cancelled or any part was rejected.
    pub fn check_failure(&self) -> Result<(), SheetError> {
        check_cancellation(&self.stop)?;
        self.lock_state().failure.clone().map_or(Ok(()), Err)
    }

    /// Scans the rest of the open part, which verifies its checksum.
    pub fn finish_part(&self) -> Result<(), SheetError> {
        self.scan_to_offset(u64::MAX)
    }

    /// Scans the open part until `is_done` is cancelled. Runs on a second thread, so that the
    /// reading thread finds its bytes already validated.
    pub fn scan_ahead(&self, is_done: &CancellationToken) {
        loop {
            let offset = self.validated_offset.load(Ordering::Acquire);
            // The error stays in `failure`, for the reading thread.
            if offset == u64::MAX
                || is_done.is_cancelled()
                || self.scan_to_offset(offset + 1).is_err()
            {
                return;
            }
        }
    }

    fn lock_state(&self) -> MutexGuard<'_, State<'a>> {
        let _turn = self.turnstile.lock();
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open_part(&self, index: usize) -> Result<(), SheetError> {
        self.check_failure()?;
        let mut guard = self.lock_state();
        let state = &mut *guard;
        state.scan = None;
        let (part, part_state) = (&self.parts[index], &mut state.part_states[index]);
        // Otherwise each further sheet would have the same bytes parsed again.
        if part_state.sheet.is_some() && part_state.sheet != state.selected_sheet {
            return Err(state.failure.insert(damaged("two sheets share one ZIP entry")).clone());
        }
        part_state.sheet.clone_from(&state.selected_sheet);
        if part_state.is_validated {
            self.validated_offset.store(u64::MAX, Ordering::Release);
            return Ok(());
        }
        self.validated_offset.store(part.data.start, Ordering::Release);
        let offset = self.validated_offset.clone();
        let reader = PartReader::new(self.file, part, offset, self.stop.clone());
        let is_worksheet = state.selected_sheet.is_some();
        state.scan = Some((index, XmlScanner::new(reader, is_worksheet)));
        drop(guard);
        // calamine keeps all of any other part in memory, so that is rejected before it is loaded.
        if is_worksheet { Ok(()) } else { self.finish_part() }
    }

    fn scan_to_offset(&self, offset: u64) -> Result<(), SheetError> {
        let is_behind = || self.validated_offset.load(Ordering::Acquire) < offset;
        if !is_behind() {
            return Ok(());
        }
        let mut guard = self.lock_state();
        let state = &mut *guard;
        while is_behind() {
            if let Some(failure) = &state.failure {
                return Err(failure.clone());
            }
            let Some((index, scanner)) = &mut state.scan else { break };
            match scanner.scan_token() {
                Ok(true) => {}
                Ok(false) => {
                    state.part_states[*index].is_validated = true;
                    state.scan = None;
                    self.validated_offset.store(u64::MAX, Ordering::Release);
                }
                Err(error) => state.failure = Some(error),
            }
        }
        Ok(())
    }
}

pub struct ValidatingReader<'a> {
    cursor: Cursor<&'a [u8]>,
    validator: Arc<Validator<'a>>,
    /// The data range of the open part.
    open_range: Range<u64>,
}

impl<'a> ValidatingReader<'a> {
    pub fn new(validator: Arc<Validator<'a>>) -> Self {
        Self { cursor: Cursor::new(validator.file), validator, open_range: 0..0 }
    }

    fn validate_range(&mut self, range: Range<u64>) -> Result<(), SheetError> {
        let Validator { parts, stop, .. } = &*self.validator;
        check_cancellation(stop)?;
        if let Ok(index) = parts.binary_search_by_key(&range.start, |part| part.data.start) {
            self.validator.open_part(index)?;
            self.open_range = parts[index].data.clone();
        }
        // Any other read is of a ZIP header or of the directory.
        if self.open_range.contains(&range.start) {
            self.validator.scan_to_offset(range.end)?;
        }
        Ok(())
    }
}

impl Read for ValidatingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, size) = (self.cursor.position(), buffer.len().min(CHUNK_SIZE));
        if size > 0 {
            let range = start..start.saturating_add(size as u64);
            self.validate_range(range).map_err(io::Error::other)?;
        }
        self.cursor.read(&mut buffer[..size])
    }
}

impl Seek for ValidatingReader<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(position)
    }
}
