//! The choices in opening a table.

use std::path::Path;

use pinfeed_core::{BoxError, Error, Result};
use pinfeed_files::{TableFormat, identify_impostor, open_each};
use pinfeed_io::{Blob, Storage};

use crate::arrow::ArrowPart;
use crate::layout::{self, Layout};
use crate::parquet::ParquetPart;
use crate::part::{Part, without_panic};
use crate::{Table, mds};

/// How to open a [`Table`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TableOptions {
    columns: Option<Vec<String>>,
    split: Option<String>,
    storage: Storage,
}

impl Table {
    /// Opens a file, a pattern such as `train-{00..15}.parquet`, or a folder with one split.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(path)
    }

    /// For choosing the columns, the split and the storage.
    pub fn options() -> TableOptions {
        TableOptions::default()
    }
}

impl TableOptions {
    /// Reads only these columns, in this order. The default is all of them.
    pub fn columns(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { columns: Some(names.into_iter().map(|name| name.as_ref().into()).collect()), ..self }
    }

    /// Takes this split, such as `train`, of a folder that has several.
    pub fn split(self, name: impl Into<String>) -> Self {
        Self { split: Some(name.into()), ..self }
    }

    /// Where the data is kept.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Opens a file, a pattern with braces, or a folder.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        let parts =
            match layout::find(path, self.split.as_deref()).map_err(|cause| Error::file(path, cause))? {
                Layout::Mds(folder) => mds::open(&folder, self.storage)?,
                Layout::Files(paths) => open_each(path, &paths, |path| {
                    let file = Blob::open(path, self.storage)?;
                    without_panic(|| part_of(file.clone())).map_err(|cause| file.error(cause))
                })?,
            };
        Table::new(path, parts, self.columns.as_deref())
    }
}

fn part_of(file: Blob) -> Result<Box<dyn Part>, BoxError> {
    let head = || file.read_unnamed(0..file.len().min(512));
    let format = match TableFormat::of_name(file.path()) {
        Some(format) => format,
        None if head()?.starts_with(b"PAR1") => TableFormat::Parquet,
        None => TableFormat::Arrow,
    };
    let part: Result<Box<dyn Part>, _> = match format {
        TableFormat::Parquet => ParquetPart::open(file.clone()).map(|part| Box::new(part) as _),
        TableFormat::Arrow => ArrowPart::open(file.clone()).map(|part| Box::new(part) as _),
    };
    part.map_err(|cause| head().ok().and_then(|head| identify_impostor(&head)).map_or(cause, Into::into))
}
