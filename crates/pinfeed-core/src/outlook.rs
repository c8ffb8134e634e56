//! Which of the steps that a loader has announced through `will_need` are still to come.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// For a source that holds what it reads ahead. Steps are numbered from 1 as they are announced.
#[derive(Debug, Default)]
pub struct Outlook {
    announcing: AtomicU64,
    oldest: AtomicU64,
    is_by_blocks: AtomicBool,
}

impl Outlook {
    /// The step whose samples `will_need` is being told of. `None` if the loader's order is not known ahead.
    pub fn announcing(&self) -> Option<u64> {
        Some(self.announcing.load(Relaxed)).filter(|&step| step > 0)
    }

    /// Whether that step has been delivered or given up.
    pub fn is_past(&self, step: u64) -> bool {
        step < self.oldest.load(Relaxed)
    }

    /// Whether the loader has been dropped.
    pub fn is_closed(&self) -> bool {
        self.is_past(u64::MAX - 1)
    }

    /// Whether the order visits all of a block's samples soon after one another.
    pub fn is_by_blocks(&self) -> bool {
        self.is_by_blocks.load(Relaxed)
    }

    /// The next calls of `will_need` are for `step`.
    pub fn announce(&self, step: u64) {
        self.announcing.store(step, Relaxed);
    }

    /// No step before `oldest` is needed any more.
    pub fn pass(&self, oldest: u64) {
        self.oldest.fetch_max(oldest, Relaxed);
    }

    pub(crate) fn set_by_blocks(&self, is_by_blocks: bool) {
        self.is_by_blocks.store(is_by_blocks, Relaxed);
    }
}
