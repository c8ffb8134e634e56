//! One worker's figures. Only it writes them, and they share a cache line with nobody else's.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use parking_lot::Mutex;

/// How many of the slowest samples are kept.
const SLOWEST: usize = 5;

/// What workers have done.
#[derive(Clone, Default)]
pub(crate) struct Work {
    pub read: Duration,
    pub user_code: Duration,
    pub write: Duration,
    /// Times and indices, slowest first, each sample once.
    pub slowest: Vec<(Duration, usize)>,
}

impl Work {
    pub(super) fn is_among_slowest(&self, time: Duration) -> bool {
        self.slowest.get(SLOWEST - 1).is_none_or(|&(listed, _)| time > listed)
    }

    pub(super) fn note_slow(&mut self, time: Duration, index: usize) {
        match self.slowest.iter_mut().find(|(_, listed)| *listed == index) {
            Some((listed, _)) => *listed = time.max(*listed),
            None => self.slowest.push((time, index)),
        }
        self.slowest.sort_unstable_by(|a, b| b.cmp(a));
        self.slowest.truncate(SLOWEST);
    }
}

#[derive(Default)]
#[repr(align(128))]
pub(super) struct WorkerMeter {
    /// Reading, the user's code and writing.
    nanoseconds: [AtomicU64; 3],
    /// Locked only when the list changes, which is ever rarer.
    slowest: Mutex<Vec<(Duration, usize)>>,
    batch: AtomicU64,
    /// One more than the row of `batch` that the worker is inside, or 0.
    row: AtomicUsize,
    index: AtomicUsize,
}

impl WorkerMeter {
    pub fn publish_times(&self, work: &Work) {
        for (published, time) in self.nanoseconds.iter().zip([work.read, work.user_code, work.write]) {
            published.store(time.as_nanos() as u64, Relaxed);
        }
    }

    pub fn publish_slowest(&self, work: &Work) {
        self.slowest.lock().clone_from(&work.slowest);
    }

    pub fn add_to(&self, sum: &mut Work) {
        for (sum, time) in
            [&mut sum.read, &mut sum.user_code, &mut sum.write].into_iter().zip(&self.nanoseconds)
        {
            *sum += Duration::from_nanos(time.load(Relaxed));
        }
        self.slowest.lock().iter().for_each(|&(time, index)| sum.note_slow(time, index));
    }

    #[inline]
    pub fn enter_sample(&self, batch: u64, row: usize, index: usize) {
        self.batch.store(batch, Relaxed);
        self.index.store(index, Relaxed);
        self.row.store(row + 1, Relaxed);
    }

    #[inline]
    pub fn leave_sample(&self) {
        self.row.store(0, Relaxed);
    }

    /// The row and the index of the sample of `batch` that the worker is inside, if any.
    pub fn sample_of(&self, batch: u64) -> Option<(usize, usize)> {
        let row = self.row.load(Relaxed).checked_sub(1)?;
        (self.batch.load(Relaxed) == batch).then(|| (row, self.index.load(Relaxed)))
    }
}
