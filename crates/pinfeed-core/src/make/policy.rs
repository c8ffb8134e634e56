//! The fault policy, which decides what comes of a bad sample.

use pinfeed_batch::internal::error_of_sample;

use super::fault_log::{Candidate, Failure};
use super::job::Job;
use crate::{ErrorKind, Fault, OnFault, Result};

/// A row whose sample and this many stand-ins are all bad is an error.
const MAX_REPLACEMENTS: u32 = 64;

impl Job {
    /// Applies the fault policy to a sample that failed, and returns its replacement if it gets one.
    #[cold]
    pub fn forgive(&self, candidate: Candidate, failure: Failure) -> Option<Candidate> {
        let Candidate { row, index, attempt } = candidate;
        let error = self.blame(index, failure);
        if error.kind() != ErrorKind::Sample || self.factory.on_fault == OnFault::Fail {
            self.faults.lock().fail(row, error);
            return None;
        }
        if attempt == MAX_REPLACEMENTS {
            let cause = format!("{}; it was the last of {attempt} bad replacements in a row", error.reason());
            let error = self.blame(index, Failure::new(ErrorKind::Sample, cause));
            self.faults.lock().fail(row, error);
            return None;
        }
        self.faults.lock().forgiven.push((candidate, Fault::new(self.epoch, index, &error)));
        let replaces = self.factory.on_fault == OnFault::Replace && !self.is_cancelled();
        let replacement = replaces.then(|| self.replacement(candidate)).flatten();
        if replacement.is_none() {
            self.faults.lock().skipped.push(row);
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

    /// The batch's error, if a row has failed or none is left.
    pub fn check(&self) -> Result<()> {
        let mut faults = self.faults.lock();
        if let Some((_, error)) = faults.fatal.take() {
            return Err(error);
        }
        match faults.forgiven.iter().min_by_key(|(candidate, _)| candidate.row) {
            Some((_, Fault { index, name, cause, .. })) if faults.skipped.len() == self.len => {
                let cause = format!(
                    "{cause}; all {} samples of its batch are bad, so skipping leaves nothing",
                    self.len
                );
                Err(error_of_sample(ErrorKind::Sample, *index, name.clone(), cause.into()))
            }
            _ => Ok(()),
        }
    }
}
