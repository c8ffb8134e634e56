//! Manifests: tables in CSV, TSV or JSON Lines with a row for each sample.
//!
//! `table` reads any of the formats into rows of the wanted cells, which are kept as text in an arena.
//! `row` and `cell` turn that text into the user's types, once on opening as a check and again for each `get`.

mod cell;
mod columns;
mod delimited;
mod error;
mod fields;
mod file_list;
mod json_lines;
mod labels;
mod lines;
mod listed;
mod numbers;
mod options;
mod row;
mod table;
mod text_table;

use std::fmt;
use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use labels::Labelling;
pub use listed::{ListedFiles, PathColumn};
pub use options::ManifestOptions;
use parking_lot::Mutex;
use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Error, Result};
use serde::de::DeserializeOwned;
pub use text_table::TextTable;

use self::cell::Syntax;
use self::columns::Columns;
use self::error::RowError;
use self::row::Cells;
use crate::arena::Arena;
use crate::classes::spelled_twice;
use crate::quoting::name_list;
use crate::{Classes, Storage, url};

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
    /// The names of `Row`'s fields. Each row has their cells, in this order.
    fields: &'static [&'static str],
    rows: Arc<Arena>,
    syntax: Syntax,
    /// `classes` adds to them.
    warnings: Arc<AssertUnwindSafe<Mutex<Vec<String>>>>,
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

    /// The distinct texts that `label` gives for the rows, numbered in sorted order: one head's classes.
    ///
    /// If two differ only in spelling, a loader that is then built over these rows warns of it.
    pub fn classes<Label: AsRef<str>>(&self, label: impl FnMut(Row) -> Label) -> Result<Classes> {
        let mut failure = None;
        let rows = (0..self.rows.len())
            .map_while(|index| self.row(index).map_err(|cause| failure = Some(cause)).ok());
        let classes = Classes::sorted(rows.map(label));
        if let Some(cause) = failure {
            return Err(Error::file(&self.path, cause));
        }
        let warning = spelled_twice(classes.names()).map(|doubt| {
            format!("{}: {doubt}; mend them, or list the classes with `Classes::new`", self.path.display())
        });
        self.warnings.lock().extend(warning);
        Ok(classes)
    }

    fn row(&self, index: usize) -> Result<Row, RowError> {
        Cells { packed: self.rows.get(index), syntax: self.syntax }.deserialize(self.fields)
    }
}

impl ManifestOptions {
    /// Reads and checks a manifest.
    pub fn open<Row: DeserializeOwned>(self, path: impl AsRef<Path>) -> Result<Manifest<Row>> {
        let mut rows = CheckedRows::new()?;
        let columns = table::read_rows(path.as_ref(), self, rows.fields, |cells, _| rows.push(cells))?;
        rows.into_manifest(path.as_ref(), columns, self)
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
        let fields = fields::field_names::<Row>()?;
        Ok(Self { fields, rows: Arena::default(), syntax: Syntax::Text(None), row_type: PhantomData })
    }

    fn push(&mut self, cells: Cells<'_>) -> Result<(), RowError> {
        cells.deserialize::<Row>(self.fields)?;
        self.rows.push(cells.packed);
        self.syntax = cells.syntax;
        Ok(())
    }

    fn into_manifest(self, path: &Path, columns: Columns, options: ManifestOptions) -> Result<Manifest<Row>> {
        let Self { fields, mut rows, syntax, row_type } = self;
        let mut warnings = columns.warnings;
        let missing = fields::without_column::<Row>(fields, &columns.is_found);
        if !missing.is_empty() && rows.len() > 0 {
            let cause = format!(
                "there is no column {}; the columns are {}",
                name_list(&missing),
                name_list(&columns.names)
            );
            match options.require_columns {
                Some(true) => return Err(Error::file(path, cause)),
                Some(false) => {}
                None => warnings.push(format!(
                    "{cause}. Every row gets `None` or the default; mend the name, or say `require_columns(false)`"
                )),
            }
        }
        rows.shrink_to_fit();
        let warnings = Arc::new(AssertUnwindSafe(Mutex::new(named(path, warnings))));
        Ok(Manifest { path: url::shown(path), fields, rows: rows.into(), syntax, warnings, row_type })
    }
}

/// Starts each warning with the manifest's path.
fn named(path: &Path, warnings: impl IntoIterator<Item = String>) -> Vec<String> {
    warnings.into_iter().map(|warning| format!("{}: {warning}", url::shown(path).display())).collect()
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
        Ok(self.row(index)?)
    }

    fn name(&self, index: usize) -> Option<String> {
        Some(format!("{}, row {}", self.path.display(), index + 1))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.rows.fingerprint())
    }

    fn data_warnings(&self) -> Vec<String> {
        self.warnings.lock().clone()
    }
}

impl<Row> Clone for Manifest<Row> {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), rows: self.rows.clone(), warnings: self.warnings.clone(), ..*self }
    }
}

impl<Row> fmt::Debug for Manifest<Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Manifest").field("path", &self.path).field("len", &self.rows.len()).finish()
    }
}
