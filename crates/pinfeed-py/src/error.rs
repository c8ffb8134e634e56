//! Errors on their way to Python.

use pinfeed::{BoxError, Error, ErrorKind};
use pyo3::prelude::*;

use crate::interpreter;

/// What a method returns, so that `?` takes Python's errors and ours.
pub type Result<T> = std::result::Result<T, Failure>;

pub struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<BoxError> for Failure {
    fn from(cause: BoxError) -> Self {
        Self(pinfeed_core::internal::keep_or(ErrorKind::Sample, cause))
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(Error::new(ErrorKind::Sample, error))
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        // The place is in a text that the user never sees.
        Self(Error::argument(error.to_string().split(" at line ").next().unwrap_or_default()))
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        let innermost = std::iter::successors(Some(&error), |error| error.reason().downcast_ref()).last();
        let raised = innermost.and_then(|error| error.reason().downcast_ref::<PyErr>());
        Python::attach(|py| {
            let (kind, raised) =
                (format!("{:?}", error.kind()), raised.map(|raised| raised.clone_ref(py).into_value(py)));
            let arguments =
                (kind, error.to_string(), error.sample_index(), error.sample_name(), error.path(), raised);
            let made = interpreter::call(py, "pinfeed._errors", "exception", arguments);
            made.map_or_else(|failure| failure, PyErr::from_value)
        })
    }
}
