//! What has gone wrong in one batch, and the fault policy that decides what comes of it.

use super::job::{Candidate, Failure, Job};
use super::{Fault, OnFault};
use crate::ring::Ring;
use crate::{Error, ErrorKind, Result, Sample};

/// A row whose sample and this many stand-ins are all bad is an error.
const MAX_REPLACEMENTS: u32 = 64;

#[derive(Default)]
pub(super) struct Troubles {
    /// Samples that were skipped or replaced.
    forgiven: Vec<(Candidate, Fault)>,
    /// Rows left empty.
    pub skipped: Vec<usize>,
    /// The error of the lowest row that has one, so that timing does not choose the message.
    fatal: Option<(usize, Error)>,
}

impl Troubles {
    /// The samples that were skipped or replaced, in an order that timing does not change.
    pub fn take_faults(&mut self) -> Vec<Fault> {
        self.forgiven.sort_by_key(|(candidate, _)| (candidate.row, candidate.attempt));
        self.forgiven.drain(..).map(|(_, fault)| fault).collect()
    }
}

impl<S: Sample, R: Ring> Job<S, R> {
    /// Applies the fault policy to a sample that failed, and returns its replacement if it gets one.
    #[cold]
    pub fn forgive(&self, candidate: Candidate, failure: Failure) -> Option<Candidate> {
        let Candidate { row, index, attempt } = candidate;
        let error = self.blame(index, failure);
        if error.kind() != ErrorKind::Sample || self.factory.on_fault == OnFault::Fail {
            self.fail(row, error);
            return None;
        }
        if attempt == MAX_REPLACEMENTS {
            let cause = format!("{}; it was the last of {attempt} bad replacements in a row", error.reason());
            self.fail(row, self.blame(index, Failure { kind: ErrorKind::Sample, cause: cause.into() }));
            return None;
        }
        self.troubles.lock().forgiven.push((candidate, Fault::new(self.epoch, index, &error)));
        let replaces = self.factory.on_fault == OnFault::Replace && !self.is_cancelled();
        let replacement = replaces.then(|| self.replacement(candidate)).flatten();
        if replacement.is_none() {
            self.troubles.lock().skipped.push(row);
        }
        replacement
    }

    /// What `attempt` gives for `candidate`, or else for the first replacement for which it works.
    #[inline]
    pub fn first_good<T>(
        &self,
        mut candidate: Candidate,
        mut attempt: impl FnMut(Candidate) -> Result<T, Failure>,
    ) -> Option<(Candidate, T)> {
        loop {
            match attempt(candidate) {
                Ok(value) => return Some((candidate, value)),
                Err(failure) => candidate = self.forgive(candidate, failure)?,
            }
        }
    }

    /// The error that names the sample `index`.
    pub fn blame(&self, index: usize, failure: Failure) -> Error {
        Error::sample(failure.kind, index, self.factory.name(index), failure.cause)
    }

    /// Makes the batch an error, on account of `row`.
    fn fail(&self, row: usize, error: Error) {
        let fatal = &mut self.troubles.lock().fatal;
        if fatal.as_ref().is_none_or(|(first, _)| row < *first) {
            *fatal = Some((row, error));
        }
    }

    /// The batch's error, if a row has failed or none is left.
    pub fn check(&self) -> Result<()> {
        let mut troubles = self.troubles.lock();
        if let Some((_, error)) = troubles.fatal.take() {
            return Err(error);
        }
        match troubles.forgiven.iter().min_by_key(|(candidate, _)| candidate.row) {
            Some((_, Fault { index, name, cause, .. })) if troubles.skipped.len() == self.len => {
                let cause = format!(
                    "{cause}; all {} samples of its batch are bad, so skipping leaves nothing",
                    self.len
                );
                Err(Error::sample(ErrorKind::Sample, *index, name.clone(), cause.into()))
            }
            _ => Ok(()),
        }
    }
}
