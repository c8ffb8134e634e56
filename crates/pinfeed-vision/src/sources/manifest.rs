//! Pictures that a manifest lists, with one label each, and the options for opening one.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::internal::{check_index, forward};
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{Labelling, ListedFiles, ManifestOptions, PathColumn, Storage};
use serde::de::DeserializeOwned;

use super::listed::{listed_picture, will_need};
use super::rows::{ImageRows, combine};
use crate::Image;

/// Pictures and their labels, from the columns `path` and `label` of a CSV, TSV or JSON Lines file,
/// or from a text file with a path, a space and an integer on each line.
///
/// Paths start from the manifest's folder. Integer labels are kept, and text is numbered in sorted order.
///
/// ```no_run
/// # use pinfeed_vision::ImageManifest;
/// let train = ImageManifest::open("birds/train.csv")?;
/// let valid = ImageManifest::options().label_column("species").classes(train.classes()).open("birds/valid.tsv")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct ImageManifest {
    listed: Arc<ListedFiles>,
    labels: Arc<Vec<i64>>,
    classes: Arc<[String]>,
}

impl ImageManifest {
    /// Reads a manifest. No picture is looked at until it is asked for.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(path)
    }

    /// Like [`open`](Self::open), with a choice of storage for the pictures.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        Self::options().storage(storage).open(path)
    }

    /// A way to open a manifest with other columns, or with several labels a picture.
    pub fn options() -> ImageManifestOptions {
        ImageManifestOptions {
            paths: PathColumn::named("path"),
            label_column: "label".into(),
            labelling: Labelling::default(),
            file: ManifestOptions::new(),
        }
    }

    /// The names of the classes: a label is an index into them. Empty if the labels are integers.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Each sample's label, without reading a picture.
    pub fn labels(&self) -> Vec<i64> {
        self.labels.to_vec()
    }
}

impl Dataset for ImageManifest {
    type Item = (Image, i64);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        check_index(index, self.len())?;
        Ok((listed_picture(&self.listed, index)?, self.labels[index]))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(
            self.labels
                .iter()
                .fold(self.listed.files().fingerprint(), |hash, &label| combine(hash, label as u64)),
        )
    }

    fn will_need(&self, indices: &[usize]) {
        will_need(self.listed.files(), indices);
    }

    forward!(len, name => |this| this.listed.files());
    forward!(data_warnings => |this| this.listed);
}

impl fmt::Debug for ImageManifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ImageManifest").field(&self.listed).finish()
    }
}

impl<Row: DeserializeOwned> ImageRows<Row> {
    /// Reads and checks a manifest. No picture is looked at until it is asked for.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage for the pictures.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        ImageManifest::options().storage(storage).open_rows(path)
    }
}

/// How to open a manifest of pictures. It comes from [`ImageManifest::options`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ImageManifestOptions {
    paths: PathColumn,
    label_column: String,
    labelling: Labelling,
    file: ManifestOptions,
}

impl ImageManifestOptions {
    /// The column that holds the pictures' paths: `path` by default.
    pub fn path_column(mut self, name: impl Into<String>) -> Self {
        self.paths.name = name.into();
        self
    }

    /// The folder that the paths start from: the manifest's own by default. A relative one starts there too.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.paths.folder = Some(folder.into());
        self
    }

    /// What to put after each path, such as `.jpg` where the column holds ids.
    pub fn suffix(mut self, suffix: impl Into<String>) -> Self {
        self.paths.suffix = suffix.into();
        self
    }

    /// The column that holds the labels: `label` by default.
    pub fn label_column(self, name: impl Into<String>) -> Self {
        Self { label_column: name.into(), ..self }
    }

    /// Whether the labels are text even where they look like numbers: `false` by default, when a column of
    /// mostly numbers must hold only integers.
    pub fn text_labels(mut self, text_labels: bool) -> Self {
        self.labelling.is_text = text_labels;
        self
    }

    /// Numbers each label by its place among `names`, and makes any other label an error.
    ///
    /// Give a validation set the training set's [`classes`](ImageManifest::classes): numbered by itself, one
    /// that lacks a class would have the labels after it shifted. With no names, nothing changes.
    pub fn classes(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.labelling.classes = names.into_iter().map(|name| name.as_ref().into()).collect();
        self
    }

    /// The character between cells: see [`ManifestOptions::delimiter`].
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { file: self.file.delimiter(delimiter), ..self }
    }

    /// The line that names the columns, counted from 1: see [`ManifestOptions::header_row`].
    pub fn header_row(self, line: u64) -> Self {
        Self { file: self.file.header_row(line), ..self }
    }

    /// With no header, the columns are the path and then the labels: see [`ManifestOptions::has_header`].
    pub fn has_header(self, has_header: bool) -> Self {
        Self { file: self.file.has_header(has_header), ..self }
    }

    /// Whether `"` quotes a cell: see [`ManifestOptions::quotes`].
    pub fn quotes(self, quotes: bool) -> Self {
        Self { file: self.file.quotes(quotes), ..self }
    }

    /// The decimal mark in the fields of a row: see [`ManifestOptions::decimal`].
    pub fn decimal(self, mark: char) -> Self {
        Self { file: self.file.decimal(mark), ..self }
    }

    /// Whether every field of a row must have a column: see [`ManifestOptions::require_columns`].
    pub fn require_columns(self, require_columns: bool) -> Self {
        Self { file: self.file.require_columns(require_columns), ..self }
    }

    /// Where the pictures are kept.
    pub fn storage(self, storage: Storage) -> Self {
        Self { file: self.file.storage(storage), ..self }
    }

    /// Opens a manifest with one label a picture.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<ImageManifest> {
        let (listed, labels, classes) =
            self.paths.with_labels(path.as_ref(), &self.label_column, &self.labelling, self.file)?;
        Ok(ImageManifest { listed: listed.into(), labels: labels.into(), classes: classes.into() })
    }

    /// Opens a manifest with a struct of your own for each picture. Its fields choose their own columns.
    pub fn open_rows<Row: DeserializeOwned>(&self, path: impl AsRef<Path>) -> Result<ImageRows<Row>> {
        let (listed, rows) = self.paths.with_rows(path.as_ref(), self.file)?;
        Ok(ImageRows { listed: listed.into(), rows })
    }
}
