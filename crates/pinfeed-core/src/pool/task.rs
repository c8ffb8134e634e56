//! Work on the rows of one batch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pinfeed_batch::internal::Run;

use super::{TaskKind, Worker};

/// Work to be done once for each row, by any workers, and then once for the batch.
pub(crate) trait RowTask: Send + Sync + 'static {
    fn kind(&self) -> TaskKind;

    fn run(&self, run: &mut Run, worker: &mut Worker);

    /// Runs on the worker that finishes the last row, unless the batch is cancelled.
    fn finish(self: Box<Self>, worker: &mut Worker);
}

/// Tells whether a batch is still wanted. Clones share the answer.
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
