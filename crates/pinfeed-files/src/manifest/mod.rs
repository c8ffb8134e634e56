//! Manifests: tables in CSV, TSV or JSON Lines with a row for each sample.
//!
//! `table` reads any of the formats into rows of the wanted cells, which are kept as text in an arena.
//! `row` and `cell` turn that text into the user's types, once on opening as a check and again for each `get`.

mod cell;
mod delimited;
mod error;
mod header;
mod json_lines;
mod labels;
mod listed;
mod notation;
mod options;
mod row;
mod table;

use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use labels::Labelling;
pub use listed::ListedFiles;
pub use options::ManifestOptions;
use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Result};
use serde::de::DeserializeOwned;

use self::cell::Syntax;
use self::error::RowError;
use self::row::Cells;
use crate::Storage;
use crate::arena::Arena;

/// The rows of a CSV, TSV or JSON Lines file, each as your own struct.
///
/// Fields find their columns by name, whatever the letter case, spaces and punctuation. Other columns are
/// ignored. A field may be a number, a `bool`, text, an enum of plain variants, a list, or an `Option`,
/// which is `None` for an empty cell. Every row is checked on opening, and an error names its line.
///
/// ```no_run
/// # use pinfeed_core::Dataset;
/// # use pinfeed_files::Manifest;
/// #[derive(serde::Deserialize)]
/// struct Clip {
///     path: String,
///     speaker: i64,
///     seconds: Option<f32>,
///     tags: Vec<String>,
/// }
///
/// let clips = Manifest::<Clip>::open("clips.csv")?;
/// let first = clips.folder().join(clips.load(0)?.path);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub struct Manifest<Row> {
    path: PathBuf,
    /// The names of `Row`'s fields. Each row starts with their cells, in this order.
    fields: &'static [&'static str],
    rows: Arc<Arena>,
    syntax: Syntax,
    row_type: PhantomData<fn() -> Row>,
}

impl<Row: DeserializeOwned> Manifest<Row> {
    /// Reads and checks a manifest.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open). Rows are always kept in RAM, so `storage` only says how the file is read.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        ManifestOptions::new().storage(storage).open(path)
    }
}

impl ManifestOptions {
    /// Reads and checks a manifest.
    pub fn open<Row: DeserializeOwned>(self, path: impl AsRef<Path>) -> Result<Manifest<Row>> {
        let mut rows = CheckedRows::new()?;
        table::read_rows(path.as_ref(), self, rows.fields, |cells, _| rows.push(cells))?;
        Ok(rows.into_manifest(path.as_ref()))
    }
}

/// The rows of a manifest that is being read.
struct CheckedRows<Row> {
    fields: &'static [&'static str],
    rows: Arena,
    syntax: Syntax,
    row_type: PhantomData<fn() -> Row>,
}

impl<Row: DeserializeOwned> CheckedRows<Row> {
    fn new() -> Result<Self> {
        let fields = row::field_names::<Row>()?;
        Ok(Self { fields, rows: Arena::default(), syntax: Syntax::Text, row_type: PhantomData })
    }

    fn push(&mut self, cells: Cells<'_>) -> Result<(), RowError> {
        let cells = cells.first(self.fields.len());
        cells.deserialize::<Row>(self.fields)?;
        self.rows.push(cells.packed);
        self.syntax = cells.syntax;
        Ok(())
    }

    fn into_manifest(self, path: &Path) -> Manifest<Row> {
        let Self { fields, mut rows, syntax, row_type } = self;
        rows.shrink_to_fit();
        Manifest { path: crate::url::shown(path), fields, rows: rows.into(), syntax, row_type }
    }
}

impl<Row> Manifest<Row> {
    /// The folder that holds the manifest, which relative paths in it usually start from.
    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }
}

fn folder_of(manifest: &Path) -> &Path {
    manifest.parent().unwrap_or(Path::new(""))
}

impl<Row: DeserializeOwned + Send + 'static> Dataset for Manifest<Row> {
    type Item = Row;

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn get(&self, index: usize) -> Result<Row, BoxError> {
        check_index(index, self.len())?;
        Ok(Cells { packed: self.rows.get(index), syntax: self.syntax }.deserialize(self.fields)?)
    }

    fn name(&self, index: usize) -> Option<String> {
        Some(format!("{}, row {}", self.path.display(), index + 1))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.rows.fingerprint())
    }
}

impl<Row> Clone for Manifest<Row> {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), rows: self.rows.clone(), ..*self }
    }
}

impl<Row> fmt::Debug for Manifest<Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Manifest").field("path", &self.path).field("len", &self.rows.len()).finish()
    }
}
