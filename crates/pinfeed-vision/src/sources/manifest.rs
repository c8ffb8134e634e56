//! Pictures that a manifest lists, with one label or a whole row each.

use std::fmt;
use std::path::Path;

use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{ListedFiles, Manifest, Storage};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Image;

/// Pictures and their labels, from the columns `path` and `label` of a CSV, TSV or JSON Lines file.
///
/// Paths start from the manifest's folder. Integer labels are kept, and text is numbered in sorted order.
///
/// ```no_run
/// # use pinfeed_vision::ImageManifest;
/// let train = ImageManifest::open("birds/train.csv")?;
/// let valid = ImageManifest::options().path_column("file").label_column("species").open("birds/valid.tsv")?;
/// assert_eq!(train.classes(), valid.classes());
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub struct ImageManifest {
    listed: ListedFiles,
    labels: Vec<i64>,
    classes: Vec<String>,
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
    pub fn options() -> ManifestOptions {
        ManifestOptions {
            path_column: "path".into(),
            label_column: "label".into(),
            text_labels: false,
            storage: Storage::default(),
        }
    }

    /// The distinct text labels, sorted: a label is an index into them. Empty if the labels are integers.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Each sample's label, without reading a picture.
    pub fn labels(&self) -> Vec<i64> {
        self.labels.clone()
    }
}

impl Dataset for ImageManifest {
    type Item = (Image, i64);

    fn len(&self) -> usize {
        self.listed.files().len()
    }

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        check_index(index, self.len())?;
        Ok((picture(&self.listed, index)?, self.labels[index]))
    }

    fn name(&self, index: usize) -> Option<String> {
        self.listed.files().name(index)
    }

    fn will_need(&self, indices: &[usize]) {
        self.listed.files().will_need(indices);
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(
            self.labels
                .iter()
                .fold(self.listed.files().fingerprint(), |hash, &label| mix(hash, label as u64)),
        )
    }
}

impl fmt::Debug for ImageManifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ImageManifest").field(&self.listed).finish()
    }
}

fn picture(listed: &ListedFiles, index: usize) -> Result<Image> {
    Image::from_file(listed.read(index)?, &listed.files().path(index))
}

fn mix(hash: u64, value: u64) -> u64 {
    xxh3_64_with_seed(&value.to_le_bytes(), hash)
}

/// How to open a manifest of pictures. It comes from [`ImageManifest::options`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ManifestOptions {
    path_column: String,
    label_column: String,
    text_labels: bool,
    storage: Storage,
}

impl ManifestOptions {
    /// The column that holds the pictures' paths: `path` by default.
    pub fn path_column(self, name: impl Into<String>) -> Self {
        Self { path_column: name.into(), ..self }
    }

    /// The column that holds the labels: `label` by default.
    pub fn label_column(self, name: impl Into<String>) -> Self {
        Self { label_column: name.into(), ..self }
    }

    /// Whether the labels are text even where they look like numbers: `false` by default, when a column of
    /// mostly numbers must hold only integers.
    pub fn text_labels(self, text_labels: bool) -> Self {
        Self { text_labels, ..self }
    }

    /// Where the pictures are kept.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Opens a manifest with one label a picture.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<ImageManifest> {
        let (listed, labels, classes) = ListedFiles::with_labels(
            path.as_ref(),
            &self.path_column,
            &self.label_column,
            self.text_labels,
            self.storage,
        )?;
        Ok(ImageManifest { listed, labels, classes })
    }

    /// Opens a manifest with a struct of your own for each picture. Its fields choose their own columns.
    pub fn open_rows<Row: DeserializeOwned>(&self, path: impl AsRef<Path>) -> Result<ImageRows<Row>> {
        let (listed, rows) = ListedFiles::with_rows(path.as_ref(), &self.path_column, self.storage)?;
        Ok(ImageRows { listed, rows })
    }
}

/// Pictures, each with its row of a manifest: for a model with several heads, or lists of labels.
///
/// ```no_run
/// # use pinfeed_vision::ImageManifest;
/// #[derive(serde::Deserialize)]
/// struct Labels {
///     species: i64,
///     age: f32,
///     tags: Vec<i64>,
/// }
///
/// let train = ImageManifest::options().open_rows::<Labels>("birds/train.csv")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Debug)]
pub struct ImageRows<Row> {
    listed: ListedFiles,
    rows: Manifest<Row>,
}

impl<Row> ImageRows<Row> {
    /// The rows alone, to look at labels without reading a picture.
    pub fn rows(&self) -> &Manifest<Row> {
        &self.rows
    }
}

impl<Row: DeserializeOwned + Send + 'static> Dataset for ImageRows<Row> {
    type Item = (Image, Row);

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let row = self.rows.get(index)?;
        Ok((picture(&self.listed, index)?, row))
    }

    fn name(&self, index: usize) -> Option<String> {
        self.listed.files().name(index)
    }

    fn will_need(&self, indices: &[usize]) {
        self.listed.files().will_need(indices);
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(mix(self.listed.files().fingerprint(), self.rows.fingerprint()?))
    }
}
