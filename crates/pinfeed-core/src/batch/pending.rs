//! The loop's end of a batch that the workers are making.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::Fault;
use crate::pool::Cancellation;
use crate::ring::Ring;
use crate::sample::HostValues;
use crate::{Error, ErrorKind, Result};

/// A finished batch, on its way to the device.
pub(crate) struct Filled<R: Ring> {
    pub ticket: R::Ticket,
    /// Its number among all batches that the loader has started.
    pub turn: u64,
    pub rows: usize,
    /// For each column, whether it is to be delivered.
    pub present: Vec<bool>,
    pub lists: Vec<usize>,
    pub host_rows: Vec<HostValues>,
    pub faults: Vec<Fault>,
}

/// What the loop and the workers can see of each other while a batch is made.
pub(super) struct Watch {
    pub cancellation: Cancellation,
    /// For each row, the index of the sample that a worker is inside, or `NOBODY`.
    busy: Box<[AtomicUsize]>,
}

const NOBODY: usize = usize::MAX;

impl Watch {
    /// Runs `work` on the sample `index`, where a timeout can see it.
    #[inline]
    pub fn inside<T>(&self, row: usize, index: usize, work: impl FnOnce() -> T) -> T {
        let Some(busy) = self.busy.get(row) else { return work() };
        busy.store(index, Ordering::Relaxed);
        let result = work();
        busy.store(NOBODY, Ordering::Relaxed);
        result
    }
}

/// A batch that has been started. Dropping it cancels what is left of the work.
pub(crate) struct Pending<R: Ring> {
    outcome: Receiver<Result<Filled<R>>>,
    watch: Arc<Watch>,
}

impl<R: Ring> Pending<R> {
    pub(super) fn new(rows: usize) -> (Self, Sender<Result<Filled<R>>>, Arc<Watch>) {
        let (sender, outcome) = crossbeam_channel::bounded(1);
        let busy = (0..rows).map(|_| AtomicUsize::new(NOBODY)).collect();
        let watch = Arc::new(Watch { cancellation: Cancellation::default(), busy });
        (Self { outcome, watch: watch.clone() }, sender, watch)
    }

    /// The batch, or `None` if the deadline passes first.
    pub fn wait(&self, deadline: Option<Instant>) -> Option<Result<Filled<R>>> {
        let received = match deadline {
            Some(deadline) => self.outcome.recv_deadline(deadline),
            None => self.outcome.recv().map_err(Into::into),
        };
        match received {
            Ok(outcome) => Some(outcome),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(Error::new(
                ErrorKind::Panic,
                "a worker panicked while it finished a batch or dropped a sample",
            ))),
        }
    }

    /// The first sample that a worker is inside now. Rows start in order, so it has been there longest.
    pub fn busy_sample(&self) -> Option<usize> {
        self.watch.busy.iter().map(|busy| busy.load(Ordering::Relaxed)).find(|&index| index != NOBODY)
    }
}

impl<R: Ring> Drop for Pending<R> {
    fn drop(&mut self) {
        self.watch.cancellation.cancel();
    }
}
