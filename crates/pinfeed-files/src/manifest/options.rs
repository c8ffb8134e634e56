//! What the user says of a manifest's file.

use pinfeed_core::{Error, Result};

use crate::Storage;

/// How to read a [`Manifest`](crate::Manifest) whose layout is not found, or is found wrongly.
///
/// ```no_run
/// # use pinfeed_files::ManifestOptions;
/// # #[derive(serde::Deserialize)]
/// # struct Clip { path: String }
/// let clips = ManifestOptions::new().delimiter(':').header_row(3).open::<Clip>("clips.txt")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct ManifestOptions {
    pub(super) delimiter: Option<char>,
    pub(super) header_row: Option<u64>,
    pub(super) has_header: Option<bool>,
    pub(super) quotes: Option<bool>,
    pub(super) decimal: Option<char>,
    pub(super) require_columns: Option<bool>,
    /// Whether the cells are text to train on, in which spaces matter.
    pub(super) has_documents: bool,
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

    /// Whether a row names the columns, as one does by default.
    ///
    /// With none, the wanted columns must be all of the file's, in their order. Or else give each its number as
    /// its name, counted from 1: `#[serde(rename = "3")]`, say.
    pub fn has_header(self, has_header: bool) -> Self {
        Self { has_header: Some(has_header), ..self }
    }

    /// Whether a cell that starts with `"` runs to the closing quote, or `"` is a character like any other.
    ///
    /// By default it runs on, and a file that also makes sense the other way is an error or gets a warning.
    pub fn quotes(self, quotes: bool) -> Self {
        Self { quotes: Some(quotes), ..self }
    }

    /// The decimal mark in CSV or TSV, `.` or `,`. The other one may then stand between thousands.
    ///
    /// By default both are decimal marks, and a number such as `1,250` is an error.
    pub fn decimal(self, mark: char) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// Whether it is an error if an `Option` or a field with a default has no column at all.
    ///
    /// By default a loader warns of it, since the name may be misspelt. With `false` it does not.
    pub fn require_columns(self, require_columns: bool) -> Self {
        Self { require_columns: Some(require_columns), ..self }
    }

    /// How the file is read. Its rows are always kept in RAM.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Whether the user has said which row is the header, or that none is.
    pub(super) fn vouches_for_header(&self) -> bool {
        self.has_header.is_some() || self.header_row.is_some()
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Some(delimiter) = self.delimiter.filter(|c| !c.is_ascii() || matches!(c, '"' | '\r' | '\n')) {
            return Err(Error::argument(format!(
                "a `delimiter` is an ASCII character other than a quote or a line break, and {delimiter:?} is not"
            )));
        }
        if let Some(mark) = self.decimal.filter(|mark| !matches!(mark, '.' | ',')) {
            return Err(Error::argument(format!("a `decimal` mark is '.' or ',', and not {mark:?}")));
        }
        if self.header_row == Some(0) {
            return Err(Error::argument("`header_row` counts lines from 1, and is 0"));
        }
        if self.has_header == Some(false) && self.header_row.is_some() {
            return Err(Error::argument("a `header_row` and a `has_header` of false contradict each other"));
        }
        Ok(())
    }
}
