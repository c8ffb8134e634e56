//! Sharing out rows, and knowing who finishes the last.

use std::cell::UnsafeCell;
use std::collections::TryReserveError;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crossbeam_utils::CachePadded;

/// The most rows that a batch may have.
pub const MAX_ROWS: usize = 1 << 28;

/// Each thread can claim this many past the end, once. Even 2^22 threads cannot wrap the count that way.
const MAX_RUN_LEN: usize = 256;

/// Rows that only the holder has been given.
pub struct Run {
    /// Tells apart all the sharings-out of this process.
    sharing: u64,
    rows: Range<usize>,
    is_last: bool,
}

impl Run {
    /// All the rows of a batch that one thread makes alone.
    pub fn alone(rows: usize) -> Self {
        Self { sharing: new_sharing(), rows: 0..rows, is_last: true }
    }

    /// The rows' numbers in their batch.
    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Whether no rows are left to claim after these.
    pub fn is_last(&self) -> bool {
        self.is_last
    }
}

fn new_sharing() -> u64 {
    static SHARINGS: AtomicU64 = AtomicU64::new(0);
    SHARINGS.fetch_add(1, Ordering::Relaxed)
}

/// Ties a batch's rows to the one sharing-out whose runs may write them: the first to try.
#[derive(Default)]
pub(super) struct Writers(OnceLock<u64>);

impl Writers {
    /// Panics unless `run` is the only holder of `row`.
    #[inline]
    pub fn admit(&self, run: &Run, row: usize) {
        assert!(
            *self.0.get_or_init(|| run.sharing) == run.sharing && run.rows.contains(&row),
            "a row is not ours"
        );
    }
}

/// A place for one piece of work at a time, which workers share until its rows are done.
///
/// The unfinished rows stand in for a reference count, so joining the work costs nothing beyond the claim.
pub struct Claims<W> {
    /// In the high half the rows not yet claimed, as an `i32` that late claims take below 0. In the low half the
    /// rows not yet finished. While there are any, `work` is set and nothing writes to it.
    counts: CachePadded<AtomicU64>,
    /// Set from before `work` is written until it has been taken.
    is_in_use: AtomicBool,
    /// With the number of its rows, and of its sharing-out.
    work: UnsafeCell<Option<(W, usize, u64)>>,
}

// SAFETY: threads share the work only by reference, and one of them then takes it, as with an `Arc`.
unsafe impl<W: Send + Sync> Sync for Claims<W> {}

impl<W> Default for Claims<W> {
    fn default() -> Self {
        Self { counts: Default::default(), is_in_use: false.into(), work: None.into() }
    }
}

impl<W> Claims<W> {
    /// Offers the `rows` rows of `work`. Panics if earlier work is still here.
    pub fn offer(&self, work: W, rows: usize) {
        assert!((1..=MAX_ROWS).contains(&rows) && !self.is_in_use.swap(true, Ordering::Acquire));
        // SAFETY: the flag was clear, so no row is unfinished and no other thread is here.
        unsafe { *self.work.get() = Some((work, rows, new_sharing())) };
        self.counts.store((rows as u64) << 32 | rows as u64, Ordering::Release);
    }

    /// How many rows nobody has claimed yet.
    #[inline]
    pub fn unclaimed(&self) -> usize {
        unclaimed(self.counts.load(Ordering::Relaxed))
    }

    /// Claims up to `len` rows and calls `run` on them, which gives the next length, or 0 to leave.
    ///
    /// Whoever finishes the last row gets the work, and sees all that was done to it.
    pub fn work(&self, mut len: usize, mut run: impl FnMut(&W, &mut Run) -> usize) -> Option<W> {
        if self.unclaimed() == 0 {
            return None;
        }
        let mut finished = 0;
        loop {
            len = len.min(MAX_RUN_LEN);
            // One step gives back the last run and claims the next.
            let before = self.counts.fetch_sub((len as u64) << 32 | finished, Ordering::AcqRel);
            if finished > 0 && before as u32 == finished as u32 {
                // SAFETY: ours were the last unfinished rows, so nobody else is using the work, or can claim any.
                let (work, ..) = unsafe { &mut *self.work.get() }.take()?;
                self.is_in_use.store(false, Ordering::Release);
                return Some(work);
            }
            let left = unclaimed(before);
            let claimed = len.min(left);
            if claimed == 0 {
                return None;
            }
            // SAFETY: our rows are unfinished until the next step, which this borrow does not outlive.
            let (work, rows, sharing) = unsafe { &*self.work.get() }.as_ref()?;
            let (first, is_last) = (rows - left, claimed == left);
            let wanted = run(work, &mut Run { sharing: *sharing, rows: first..first + claimed, is_last });
            (len, finished) = (if is_last { 0 } else { wanted }, claimed as u64);
        }
    }
}

#[inline]
fn unclaimed(counts: u64) -> usize {
    ((counts >> 32) as i32).max(0) as usize
}

/// A value for each row of a batch, which the holder of the row may change.
pub struct RowCells<T> {
    cells: Vec<UnsafeCell<T>>,
    writers: Writers,
}

// SAFETY: one thread at a time reaches each value, as with a `Mutex`.
unsafe impl<T: Send> Sync for RowCells<T> {}

impl<T> RowCells<T> {
    /// Cells that hold `values`.
    pub fn new(values: impl ExactSizeIterator<Item = T>) -> Result<Self, TryReserveError> {
        let mut cells = Vec::new();
        cells.try_reserve_exact(values.len())?;
        cells.extend(values.map(UnsafeCell::new));
        Ok(Self { cells, writers: Writers::default() })
    }

    /// The value of `row`, which `run` must hold.
    #[inline]
    pub fn get<'a>(&'a self, run: &'a mut Run, row: usize) -> &'a mut T {
        self.writers.admit(run, row);
        // SAFETY: only `run` can be admitted for this row, and it is borrowed for as long as the value.
        unsafe { &mut *self.cells[row].get() }
    }

    /// The values, in the order of their rows.
    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.cells.into_iter().map(UnsafeCell::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn racing_threads_get_each_row_once_and_one_of_them_the_work() {
        const ROUNDS: usize = 2000;
        let claims = Claims::default();
        let offer = |rows| claims.offer(RowCells::new((0..rows).map(|_| 0)).unwrap(), rows);
        let rounds = AtomicU64::new(0);
        offer(1);
        let work = |len: usize| {
            while rounds.load(Ordering::Relaxed) < ROUNDS as u64 {
                let visit = |cells: &RowCells<u32>, run: &mut Run| {
                    run.rows().for_each(|row| *cells.get(run, row) += 1);
                    run.rows().end % 4
                };
                let Some(cells) = claims.work(len, visit) else {
                    thread::yield_now();
                    continue;
                };
                assert!(cells.into_values().all(|visits| visits == 1));
                offer(1 + rounds.fetch_add(1, Ordering::Relaxed) as usize % 300);
            }
        };
        thread::scope(|scope| [1, 2, 7, usize::MAX].map(|len| drop(scope.spawn(move || work(len)))));
    }

    #[test]
    #[should_panic(expected = "a row is not ours")]
    fn a_run_of_other_work_cannot_write_the_same_rows() {
        let cells = RowCells::new([0].into_iter()).unwrap();
        let (mut first, mut second) = (Run::alone(1), Run::alone(1));
        std::mem::swap(cells.get(&mut first, 0), cells.get(&mut second, 0));
    }
}
