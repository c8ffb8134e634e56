//! Telling a table by its name, also in a build that cannot read one.

use std::path::Path;

use crate::url;

/// The formats of `Table` that have a file name's ending.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TableFormat {
    /// Apache Parquet.
    Parquet,
    /// Arrow's stream, or its file, which Feather is too.
    Arrow,
}

impl TableFormat {
    /// By the ending, in any letter case.
    pub fn of_name(path: &Path) -> Option<Self> {
        match url::shown(path).extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "parquet" | "parq" | "pq" => Some(Self::Parquet),
            "arrow" | "arrows" | "feather" | "ipc" => Some(Self::Arrow),
            _ => None,
        }
    }
}
