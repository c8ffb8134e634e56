//! A pass over the rows of one batch, shared between workers.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Worker;
use super::runtime::AtomicUsize;
use crate::panic::catch;

/// The kinds of pass, whose rows take different times.
#[derive(Clone, Copy)]
pub(crate) enum PassKind {
    Load,
    Write,
}

/// Work to be done once for each row, by any workers, and then once for the batch.
pub(crate) trait Pass: Send + Sync + 'static {
    const KIND: PassKind;

    fn run(&self, rows: Range<usize>, worker: &mut Worker);

    /// Runs on the last worker to leave, when every row is done, unless the batch is cancelled.
    fn finish(self, worker: &mut Worker);
}

/// Tells whether the loop still wants a batch. Clones share the answer.
#[derive(Clone, Default)]
pub(crate) struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A pass, and how many of its rows have been claimed.
///
/// The queue holds a reference until the last row is claimed, and each worker holds one while it
/// works. So whoever drops the last reference knows that all rows are done, sees what was written
/// to them, and owns the pass.
pub(super) struct Claims<P> {
    pass: P,
    turn: u64,
    rows: usize,
    cancellation: Cancellation,
    claimed: AtomicUsize,
    /// Rows whose run returned. It falls short after a panic, or if the pool closes.
    done: AtomicUsize,
}

impl<P> Claims<P> {
    pub fn new(turn: u64, rows: usize, cancellation: Cancellation, pass: P) -> Self {
        Self { pass, turn, rows, cancellation, claimed: AtomicUsize::new(0), done: AtomicUsize::new(0) }
    }
}

pub(super) trait SharedPass: Send + Sync {
    fn has_two_runs(&self, worker: &Worker) -> bool;

    /// The next run of rows, which may be empty, and whether there are none after it.
    fn claim(&self, worker: &Worker) -> (Range<usize>, bool);

    fn run(&self, rows: Range<usize>, worker: &mut Worker);

    fn leave(self: Arc<Self>, worker: &mut Worker);
}

// A pass catches panics in the user's code itself, to name the sample. Any other, as from a `Drop`,
// is caught here. The pass is then dropped unfinished, which the loop sees as an error.
impl<P: Pass> SharedPass for Claims<P> {
    fn has_two_runs(&self, worker: &Worker) -> bool {
        self.claimed.load(Ordering::Relaxed) + worker.run_len(P::KIND) < self.rows
    }

    fn claim(&self, worker: &Worker) -> (Range<usize>, bool) {
        let (len, rows) = (worker.run_len(P::KIND), self.rows);
        let start = self.claimed.fetch_add(len, Ordering::Relaxed);
        (start.min(rows)..(start + len).min(rows), start + len >= rows)
    }

    fn run(&self, rows: Range<usize>, worker: &mut Worker) {
        let len = rows.len();
        if len > 0
            && worker
                .time_run(P::KIND, self.turn, len, |worker| catch(|| self.pass.run(rows, worker)))
                .is_ok()
        {
            self.done.fetch_add(len, Ordering::Relaxed);
        }
        if self.cancellation.is_cancelled() {
            // Rows that were passed over took no time, which says nothing of the next batch's.
            worker.forget_pace();
        }
    }

    fn leave(self: Arc<Self>, worker: &mut Worker) {
        worker.publish_times();
        let _ = catch(|| {
            if let Some(Self { pass, rows, cancellation, done, .. }) = Arc::into_inner(self)
                && done.into_inner() == rows
                && !cancellation.is_cancelled()
            {
                pass.finish(worker);
                worker.publish_times();
            }
        });
    }
}
