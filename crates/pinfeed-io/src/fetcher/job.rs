//! What the fetcher reads from, and what a read is told.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use crate::{Bytes, Stamp};

/// All of a file whose length is not known.
pub const WHOLE: Range<u64> = 0..u64::MAX;

/// Bytes, and the version of the file that they are from.
pub type Fetched = (Bytes, Stamp);

/// A file or an object that is slow to read.
pub trait Origin: Send + Sync {
    /// The same for every value that gives the same bytes.
    fn id(&self) -> u128;

    /// Whether neighbouring ranges may be read as one. Which are depends on timing.
    fn may_join(&self) -> bool {
        true
    }

    /// Whether `range` is on this machine, where the worker that needs it reads it fastest. It may start to load.
    fn is_at_hand(&self, _: &Range<u64>) -> bool {
        false
    }

    /// Blocks, and tries again by itself where that may help.
    fn read(&self, range: Range<u64>, job: &Job<'_>) -> io::Result<Fetched>;
}

pub struct Job<'a> {
    pub cost: &'a Arc<Cost>,
    /// To be asked now and then during a long wait.
    pub is_cancelled: &'a dyn Fn() -> bool,
}

impl Job<'_> {
    /// For a read that belongs to no loader.
    pub fn alone<T>(read: impl FnOnce(&Job<'_>) -> T) -> T {
        read(&Job { cost: &Arc::default(), is_cancelled: &|| false })
    }
}

/// What a loader's reads have cost.
#[derive(Default)]
pub struct Cost {
    pub requests: AtomicU64,
    pub bytes: AtomicU64,
    pub retries: AtomicU64,
    pub disk_hits: AtomicU64,
    /// Reads for which the disk cache had no room.
    pub not_kept: AtomicU64,
    /// Why it first could not be written to.
    pub disk_failure: OnceLock<String>,
    pub blocks: AtomicU64,
    /// Those of the blocks that had been decoded before, and evicted.
    pub blocks_again: AtomicU64,
}

impl Cost {
    pub fn add_request(&self, bytes: usize) {
        self.requests.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }
}

/// What decoded blocks hold, in the whole process.
pub static BLOCK_BYTES: AtomicU64 = AtomicU64::new(0);
