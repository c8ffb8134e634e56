//! What the user says of a manifest's file.

use pinfeed_core::{Error, Result};

use crate::Storage;

/// How to read a [`Manifest`](crate::Manifest) whose delimiter or header is not found, or is found wrongly.
///
/// ```no_run
/// # use pinfeed_files::ManifestOptions;
/// # #[derive(serde::Deserialize)]
/// # struct Clip { path: String }
/// let clips = ManifestOptions::new().delimiter(':').header_row(3).open::<Clip>("clips.txt")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct ManifestOptions {
    pub(super) delimiter: Option<char>,
    pub(super) header_row: Option<u64>,
    pub(super) storage: Storage,
}

impl ManifestOptions {
    /// The options of [`Manifest::open`](crate::Manifest::open).
    pub fn new() -> Self {
        Self::default()
    }

    /// The ASCII character between cells. By default it is whichever of `,`, `;`, tab and `|` finds the columns.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// The line that names the columns, counted from 1 as an editor does. Those above it may hold anything.
    ///
    /// By default it is the row, among the first 50, that has the most of the wanted names.
    pub fn header_row(self, line: u64) -> Self {
        Self { header_row: Some(line), ..self }
    }

    /// How the file is read. Its rows are always kept in RAM.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Some(delimiter) = self.delimiter.filter(|c| !c.is_ascii() || matches!(c, '"' | '\r' | '\n')) {
            return Err(Error::argument(format!(
                "a `delimiter` is an ASCII character other than a quote or a line break, and {delimiter:?} is not"
            )));
        }
        if self.header_row == Some(0) {
            return Err(Error::argument("`header_row` counts lines from 1, and is 0"));
        }
        Ok(())
    }
}
