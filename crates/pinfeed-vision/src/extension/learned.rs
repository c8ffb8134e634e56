//! A seek index that grows as files are met, and how its budget is shared among them.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pinfeed_core::BoxError;
use pinfeed_jpeg::Jpeg;

use super::table::Table;
use super::{Key, index_format};

/// At most about one entry for this many MCUs of a row, which leaves a crop only a few MCUs to skip.
const MCUS_AN_ENTRY: usize = 6;

pub struct LearnedIndex {
    table: Table,
    expected_files: usize,
    /// What row starts alone could have taken, for all files so far.
    row_start_bytes: AtomicUsize,
}

impl LearnedIndex {
    /// `None` if the budget holds nothing.
    pub fn new(budget: u64, expected_files: usize) -> Result<Option<Self>, BoxError> {
        let table = Table::new(budget, expected_files).map_err(|error| {
            format!("cannot reserve {budget} bytes for the seek index: {error}; lower `index_budget`")
        })?;
        Ok(table.map(|table| Self { table, expected_files, row_start_bytes: 0.into() }))
    }

    pub fn get(&self, key: Key) -> Option<&[u8]> {
        self.table.get(key)
    }

    /// The bytes that the entries of `jpeg` may take.
    ///
    /// Row starts come first. The files still to come are taken to be like those so far, and only what
    /// their row starts would leave is spent on denser entries, in proportion to each file's rows.
    pub fn allowance(&self, jpeg: &Jpeg<'_>) -> usize {
        let (row_starts, files, free) = (jpeg.row_index_len(), self.files(), self.table.free_bytes());
        let mean = (self.row_start_bytes.load(Relaxed) + row_starts) as f64 / (files + 1) as f64;
        // With more files than samples there is no telling how many remain: say as many again.
        let to_come = if files < self.expected_files { self.expected_files - files } else { files + 1 };
        let share = (free / to_come).saturating_sub(Table::OVERHEAD);
        let densest = (jpeg.mcu_columns() / MCUS_AN_ENTRY).max(1);
        let density = (share as f64 / mean).clamp(1.0, densest as f64);
        ((row_starts as f64 * density) as usize).min(free.saturating_sub(Table::OVERHEAD))
    }

    pub fn insert(&self, key: Key, jpeg: &Jpeg<'_>, entries: &[u8]) {
        if self.table.insert(key, entries) {
            self.row_start_bytes.fetch_add(jpeg.row_index_len(), Relaxed);
            self.table.tally().fetch_add(1, Relaxed);
        }
    }

    pub fn files(&self) -> usize {
        self.table.tally().load(Relaxed)
    }

    pub fn used_bytes(&self) -> usize {
        self.table.used_bytes()
    }

    /// Writes it as an index file.
    pub fn write(&self, out: impl io::Write) -> io::Result<()> {
        index_format::write(out, self.table.iter().map(|(key, entries)| (key.0, entries)).collect())
    }
}
