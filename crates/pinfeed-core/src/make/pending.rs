//! The loop's end of a batch that the workers are making.

use std::time::Instant;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use pinfeed_batch::internal::Ticket;

use crate::pool::Cancellation;
use crate::{Error, ErrorKind, Fault, Result};

/// A finished batch, on its way to the device.
pub(crate) struct Filled {
    pub ticket: Ticket,
    /// Its number among all batches that the loader has started.
    pub turn: u64,
    /// How many of its rows a worker would claim at once.
    pub run_len: usize,
    pub faults: Vec<Fault>,
}

/// A batch that has been started. Dropping it cancels what is left of the work.
pub(crate) struct Pending {
    pub turn: u64,
    pub(super) outcome: Receiver<Result<Filled>>,
    pub(super) cancellation: Cancellation,
}

impl Pending {
    /// The batch, or `None` if the deadline passes first.
    pub fn wait(&self, deadline: Instant) -> Option<Result<Filled>> {
        match self.outcome.recv_deadline(deadline) {
            Ok(outcome) => Some(outcome),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(Error::new(
                ErrorKind::Panic,
                "a worker panicked while it finished a batch or dropped a sample",
            ))),
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.cancellation.cancel();
    }
}
