//! Sounds that a manifest lists, with a label or a row each, and the options for opening one.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::internal::{forward, hash_values};
use pinfeed_core::{BoxError, Dataset, Error, Result};
use pinfeed_files::{Labelling, ListedFiles, Manifest, ManifestOptions, PathColumn, Storage, url};
use serde::de::DeserializeOwned;

use super::folders::SoundFiles;
use super::listed::{ListedSounds, Listing};
use super::spans::Span;
use crate::Sound;

/// Sounds and their labels, from the columns `path` and `label` of a CSV, TSV or JSON Lines file.
///
/// Paths start from the manifest's folder. Integer labels are kept, and text is numbered in sorted order.
#[derive(Clone, Debug)]
pub struct SoundManifest {
    sounds: Arc<ListedSounds>,
    labels: Arc<[i64]>,
    classes: Arc<[String]>,
}

impl SoundManifest {
    /// Reads a manifest. No sound is read until it is asked for.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(path)
    }

    /// A way to open a manifest with other columns, with transcripts, or with spans of longer files.
    pub fn options() -> SoundManifestOptions {
        SoundManifestOptions {
            paths: PathColumn::named("path"),
            label_column: "label".into(),
            labelling: Labelling::default(),
            has_spans: false,
            file: ManifestOptions::new(),
            storage: Storage::default(),
        }
    }

    /// The options for NeMo's manifests: paths in `audio_filepath`, and [spans](SoundManifestOptions::spans).
    pub fn nemo() -> SoundManifestOptions {
        Self::options().path_column("audio_filepath").spans(true)
    }

    /// The names of the classes: a label is an index into them. Empty if the labels are integers.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Each sample's label, without reading a sound.
    pub fn labels(&self) -> Vec<i64> {
        self.labels.to_vec()
    }

    /// See [`SoundFiles::durations_ms`].
    pub fn durations_ms(&self) -> Result<Vec<usize>> {
        self.sounds.durations_ms()
    }
}

impl Dataset for SoundManifest {
    type Item = (Sound, i64);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        Ok((self.sounds.get(index)?, self.labels[index]))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(hash_values(self.labels.iter().map(|&label| label as u64).chain(self.sounds.fingerprint())))
    }

    forward!(len, name, will_need, data_warnings => |this| this.sounds);
}

/// Sounds, each with its row of a manifest, whose fields find their columns as those of a [`Manifest`] do.
///
/// ```no_run
/// # use pinfeed_audio::SoundManifest;
/// #[derive(serde::Deserialize)]
/// struct Transcript {
///     text: String,
/// }
///
/// let train = SoundManifest::nemo().open_rows::<Transcript>("train.jsonl")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub struct SoundRows<Row> {
    sounds: Arc<ListedSounds>,
    rows: Manifest<Row>,
}

impl<Row> SoundRows<Row> {
    /// The rows alone, to look at them without reading a sound.
    pub fn rows(&self) -> &Manifest<Row> {
        &self.rows
    }

    /// See [`SoundFiles::durations_ms`].
    pub fn durations_ms(&self) -> Result<Vec<usize>> {
        self.sounds.durations_ms()
    }
}

impl<Row: DeserializeOwned + Send + 'static> Dataset for SoundRows<Row> {
    type Item = (Sound, Row);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        Ok((self.sounds.get(index)?, self.rows.get(index)?))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(hash_values([self.sounds.fingerprint()?, self.rows.fingerprint()?]))
    }

    fn data_warnings(&self) -> Vec<String> {
        self.rows.data_warnings()
    }

    forward!(len, name, will_need => |this| this.sounds);
}

impl<Row> Clone for SoundRows<Row> {
    fn clone(&self) -> Self {
        Self { sounds: self.sounds.clone(), rows: self.rows.clone() }
    }
}

impl<Row> fmt::Debug for SoundRows<Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SoundRows").field(&self.rows).finish()
    }
}

/// How to open a manifest of sounds. It comes from [`SoundManifest::options`] or [`SoundManifest::nemo`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SoundManifestOptions {
    paths: PathColumn,
    label_column: String,
    labelling: Labelling,
    has_spans: bool,
    file: ManifestOptions,
    storage: Storage,
}

impl SoundManifestOptions {
    /// The column that holds the sounds' paths: `path` by default.
    pub fn path_column(mut self, name: impl Into<String>) -> Self {
        self.paths.name = name.into();
        self
    }

    /// The folder that the paths start from, such as Common Voice's `clips`: the manifest's own by default.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.paths.folder = Some(folder.into());
        self
    }

    /// What to put after each path, such as `.wav` where the column holds ids.
    pub fn suffix(mut self, suffix: impl Into<String>) -> Self {
        self.paths.suffix = suffix.into();
        self
    }

    /// The column that holds the labels: `label` by default.
    pub fn label_column(self, name: impl Into<String>) -> Self {
        Self { label_column: name.into(), ..self }
    }

    /// Whether labels that look like numbers are text too, as speakers' numbers are: `false` by default.
    pub fn text_labels(mut self, text_labels: bool) -> Self {
        self.labelling.is_text = text_labels;
        self
    }

    /// Numbers the labels as `names` does, such as a training set's classes. Any other label is an error.
    pub fn classes(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.labelling.classes = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        self
    }

    /// Whether the columns `offset` and `duration` say which seconds of its file a row is: `false` by default.
    ///
    /// A row may lack either. A span may end up to 0.1 s after its file, and then ends with it. A row with no
    /// offset whose duration is within 0.1 s of its file's is the whole file.
    pub fn spans(self, has_spans: bool) -> Self {
        Self { has_spans, ..self }
    }

    /// How the manifest's own file is read: its delimiter, say, or the line of its header.
    pub fn file(self, file: ManifestOptions) -> Self {
        Self { file, ..self }
    }

    /// Where the sounds are kept.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Opens a manifest with one label a sound.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<SoundManifest> {
        let (path, file) = (path.as_ref(), self.file.storage(self.storage));
        let (listed, labels, classes) =
            self.paths.with_labels(path, &self.label_column, &self.labelling, file)?;
        Ok(SoundManifest {
            sounds: self.sounds(path, listed)?,
            labels: labels.into(),
            classes: classes.into(),
        })
    }

    /// Opens a manifest with a struct of your own for each sound.
    pub fn open_rows<Row: DeserializeOwned>(&self, path: impl AsRef<Path>) -> Result<SoundRows<Row>> {
        let (listed, rows) = self.paths.with_rows(path.as_ref(), self.file.storage(self.storage))?;
        Ok(SoundRows { sounds: self.sounds(path.as_ref(), listed)?, rows })
    }

    /// Opens a manifest for its sounds alone.
    pub fn open_files(&self, path: impl AsRef<Path>) -> Result<SoundFiles> {
        /// A row needs a field. This one's column may be missing, and takes anything.
        #[derive(serde::Deserialize)]
        struct Nothing {
            #[serde(rename = "pinfeed_unused")]
            _unused: Option<String>,
        }
        Ok(SoundFiles(self.clone().file(self.file.require_columns(false)).open_rows::<Nothing>(path)?.sounds))
    }

    fn sounds(&self, manifest: &Path, listed: ListedFiles) -> Result<Arc<ListedSounds>> {
        // The paths are read again with them, as they show which line is the header.
        let read_spans = || {
            self.paths.with_rows::<Span>(manifest, self.file.storage(Storage::Mapped).require_columns(false))
        };
        let spans = if self.has_spans { Some(read_spans()?.1) } else { None };
        if spans.as_ref().is_some_and(|spans| spans.len() != listed.files().len()) {
            return Err(Error::file(manifest, "the file has changed while it was read"));
        }
        ListedSounds::new(Listing::Manifest { path: url::shown(manifest), listed, spans }, self.storage)
    }
}
