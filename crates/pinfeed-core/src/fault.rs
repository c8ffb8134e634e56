//! What to do about a bad sample.

use std::fmt;
use std::time::Duration;

use pinfeed_batch::internal::error_of_sample;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind};

/// What a loader does with a sample that cannot be read, mapped or decoded.
///
/// A panic, samples of different shapes and a transform's argument that suits no sample are errors whatever
/// is chosen here: they are faults of the program and not of one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnFault {
    /// The batch is an error.
    #[default]
    Fail,
    /// The batch is one sample shorter. A batch with no good sample is an error.
    Skip,
    /// Another sample of the epoch takes its place: always the same one for the same seed.
    Replace,
}

/// A bad sample that was skipped or replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// The epoch in which it was met.
    pub epoch: u64,
    /// Its index in the data set or stream.
    pub index: usize,
    /// Its name, if the data set gives one.
    pub name: Option<String>,
    /// What was wrong.
    pub cause: String,
}

impl Fault {
    pub(crate) fn new(epoch: u64, index: usize, error: &Error) -> Self {
        Self { epoch, index, name: error.sample_name().map(Into::into), cause: error.reason().to_string() }
    }

    /// The error for the first one that is past the limit.
    pub(crate) fn past(&self, max_faults: u64) -> Error {
        let cause = format!(
            "{}; that is more bad samples than the {max_faults} that `max_faults` allows",
            self.cause
        );
        error_of_sample(ErrorKind::Sample, self.index, self.name.clone(), cause.into())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        write!(f, "sample {}{name}: {}", self.index, self.cause)
    }
}

/// It grows fourfold with each retry that has been made, up to 640 ms.
pub(crate) fn pause_before_retry(made: u32) -> Duration {
    Duration::from_millis(10 << (2 * made.min(3)))
}
