//! What to do about a bad sample.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Error;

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
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        write!(f, "sample {}{name}: {}", self.index, self.cause)
    }
}
