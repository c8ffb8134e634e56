//! What has gone wrong in one batch.

use crate::{BoxError, Error, ErrorKind, Fault};

/// The sample that is to fill a row: the planned one, or a replacement.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub row: usize,
    pub index: usize,
    /// 0 for the planned sample.
    pub attempt: u32,
}

/// A call into the user's code that failed or panicked.
pub(super) struct Failure {
    pub kind: ErrorKind,
    pub cause: BoxError,
}

impl Failure {
    pub fn new(kind: ErrorKind, cause: impl Into<BoxError>) -> Self {
        Self { kind, cause: cause.into() }
    }
}

#[derive(Default)]
pub(super) struct FaultLog {
    /// Samples that were skipped or replaced.
    pub forgiven: Vec<(Candidate, Fault)>,
    /// Rows left empty.
    pub skipped: Vec<usize>,
    /// The error of the lowest row that has one, so that timing does not choose the message.
    pub fatal: Option<(usize, Error)>,
}

impl FaultLog {
    /// Makes the batch an error, on account of `row`.
    pub fn fail(&mut self, row: usize, error: Error) {
        if self.fatal.as_ref().is_none_or(|(first, _)| row < *first) {
            self.fatal = Some((row, error));
        }
    }

    /// The samples that were skipped or replaced, in an order that timing does not change.
    pub fn into_faults(mut self) -> Vec<Fault> {
        self.forgiven.sort_by_key(|(candidate, _)| (candidate.row, candidate.attempt));
        self.forgiven.into_iter().map(|(_, fault)| fault).collect()
    }
}
