//! What to do about a bad sample.

use std::{fmt, io, iter};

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
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        write!(f, "sample {}{name}: {}", self.index, self.cause)
    }
}

/// An argument that would fail with any sample. No policy forgives it, or a transform that is applied at
/// random would never show, and its samples would go missing.
#[derive(Debug)]
pub struct Mistake(pub String);

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Mistake {}

/// The kind of a sample's failure with `error`.
pub fn kind_of(error: &(dyn std::error::Error + 'static)) -> ErrorKind {
    if causes(error).any(|cause| cause.is::<Mistake>()) { ErrorKind::Argument } else { ErrorKind::Sample }
}

/// Whether `error` comes from an I/O failure that may be gone on another try.
pub fn is_passing(error: &(dyn std::error::Error + 'static)) -> bool {
    use io::ErrorKind::*;
    /// `EIO`, which network file systems give for a lost server. It has no `ErrorKind`.
    const IO_ERROR: i32 = 5;

    causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|error| {
        error.raw_os_error() == Some(IO_ERROR)
            || matches!(
                error.kind(),
                Interrupted
                    | TimedOut
                    | WouldBlock
                    | ResourceBusy
                    | StaleNetworkFileHandle
                    | ConnectionReset
                    | ConnectionAborted
                    | NotConnected
                    | NetworkDown
                    | NetworkUnreachable
                    | HostUnreachable
            )
    })
}

/// `error`, and all that led to it.
fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    iter::successors(Some(error), |error| match error.downcast_ref::<Error>() {
        Some(ours) => Some(ours.reason()),
        None => error.source(),
    })
}
