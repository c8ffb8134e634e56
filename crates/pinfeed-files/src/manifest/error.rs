//! What can be wrong with a row of any format.

use std::fmt;

use pinfeed_core::BoxError;
use serde::de;

/// The longest row. It also stops a file with no line breaks, or a quote that is never closed.
pub const MAX_ROW_BYTES: usize = 16 << 20;

/// What is wrong with a row.
#[derive(Debug)]
pub enum RowError {
    /// It has no value in the column of this name.
    Missing(String),
    Invalid(String),
}

impl RowError {
    pub fn in_column(self, name: &str) -> Self {
        Self::Invalid(format!("in the column {name:?}, {self}"))
    }

    pub fn at_line(&self, line: u64) -> String {
        match self {
            Self::Missing(name) => format!("line {line} has no {name:?}"),
            Self::Invalid(cause) => format!("line {line}: {cause}"),
        }
    }
}

impl fmt::Display for RowError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(name) => write!(f, "there is no {name:?}"),
            Self::Invalid(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for RowError {}

impl de::Error for RowError {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::Invalid(cause.to_string())
    }

    fn missing_field(name: &'static str) -> Self {
        Self::Missing(name.into())
    }
}

pub fn row_too_long(line: u64) -> BoxError {
    format!("line {line} starts a row of more than {} MiB; is a quote left open?", MAX_ROW_BYTES >> 20).into()
}

pub fn not_utf8(line: u64) -> BoxError {
    format!("line {line} is not valid UTF-8; save the file as UTF-8").into()
}
