//! The one error type of the loader and its sources.

use std::path::{Path, PathBuf};
use std::{fmt, io, iter};

use crate::secrets::without_secrets;

/// Any error. Data sets, fields and `try_map` return it, so that `?` takes anything.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A result whose error is [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, or a combination of them, cannot work.
    Argument,
    /// A file or folder could not be opened, or is not what it should be.
    File,
    /// A sample could not be read, mapped or written.
    Sample,
    /// The samples of a batch disagree on shape, type or conversion.
    Mismatch,
    /// A data set, a field or a closure panicked.
    Panic,
    /// A batch did not arrive in time, or a GPU did not answer.
    Timeout,
    /// The device or the operating system refused memory, a thread or a copy.
    Device,
    /// A saved state is damaged, or belongs to another run.
    State,
}

/// A failure, with the sample or file that it concerns and its cause.
///
/// It is `Send` and `Sync`, so `?` turns it into a [`BoxError`] or an `anyhow::Error`. The wording of
/// its message may change: match on its [`kind`](Self::kind).
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    subject: Subject,
    cause: BoxError,
}

enum Subject {
    None,
    File(PathBuf),
    Sample { index: usize, name: Option<String> },
}

impl Error {
    /// An error that reads as `cause` does, for a source of your own to fail as the built-in ones do.
    pub fn new(kind: ErrorKind, cause: impl Into<BoxError>) -> Self {
        Self(Box::new(Details { kind, subject: Subject::None, cause: cause.into() }))
    }

    /// An error of the kind [`ErrorKind::Argument`].
    pub fn argument(cause: impl Into<BoxError>) -> Self {
        Self::new(ErrorKind::Argument, cause)
    }

    /// An error of the kind [`ErrorKind::File`], which reads `path: cause`.
    pub fn file(path: impl Into<PathBuf>, cause: impl Into<BoxError>) -> Self {
        let path = path.into();
        let subject = Subject::File(
            path.to_str().map(|text| without_secrets(text).into_owned().into()).unwrap_or(path),
        );
        Self(Box::new(Details { kind: ErrorKind::File, subject, cause: cause.into() }))
    }

    /// What failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The index of the sample at fault, in its data set or stream.
    pub fn sample_index(&self) -> Option<usize> {
        match self.0.subject {
            Subject::Sample { index, .. } => Some(index),
            _ => None,
        }
    }

    /// The name of the sample at fault, if its data set gives one.
    pub fn sample_name(&self) -> Option<&str> {
        match &self.0.subject {
            Subject::Sample { name, .. } => name.as_deref(),
            _ => None,
        }
    }

    /// The file at fault, for an error of the kind [`ErrorKind::File`].
    pub fn path(&self) -> Option<&Path> {
        match &self.0.subject {
            Subject::File(path) => Some(path),
            _ => None,
        }
    }

    /// The cause alone, to print or to downcast.
    pub fn reason(&self) -> &(dyn std::error::Error + Send + Sync + 'static) {
        &*self.0.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.subject {
            Subject::None => {}
            Subject::File(path) => write!(f, "{}: ", path.display())?,
            Subject::Sample { index, name: None } => write!(f, "sample {index}: ")?,
            Subject::Sample { index, name: Some(name) } => write!(f, "sample {index} ({name}): ")?,
        }
        self.0.cause.fmt(f)
    }
}

// `unwrap` and a `main` that returns an error print this form, so it is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    // The message already holds the cause, so the chain goes on from there.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.source()
    }
}

/// An error that reads `sample index (name): cause`.
pub fn error_of_sample(kind: ErrorKind, index: usize, name: Option<String>, cause: BoxError) -> Error {
    // A sample named for its file need not give the path twice.
    let names_it = |error: &Error| name.as_deref().is_some_and(|name| error.path() == Some(Path::new(name)));
    let cause = match cause.downcast::<Error>() {
        Ok(error) if names_it(&error) => error.0.cause,
        Ok(error) => error,
        Err(cause) => cause,
    };
    Error(Box::new(Details { kind, subject: Subject::Sample { index, name }, cause }))
}

/// `cause` itself if it is one of our errors, and otherwise an error of `kind`.
pub fn keep_or(kind: ErrorKind, cause: BoxError) -> Error {
    cause.downcast().map_or_else(|cause| Error::new(kind, cause), |error| *error)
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
