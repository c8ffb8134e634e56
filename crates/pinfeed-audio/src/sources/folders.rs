//! Sounds in folders, with and without classes.

use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{ClassTree, FileList, Storage};

use super::listed::{ListedSounds, Listing};
use crate::Sound;

/// Sounds in a folder for each class, which are numbered by name. Sounds may lie at any depth below them.
///
/// ```no_run
/// # use pinfeed_audio::SoundFolder;
/// # use pinfeed_core::Dataset;
/// let words = SoundFolder::open("speech_commands")?;
/// let (sound, label) = words.load(0)?;
/// println!("{} takes {:?} to say", words.classes()[label as usize], sound.duration());
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SoundFolder {
    tree: Arc<ClassTree>,
    sounds: Arc<ListedSounds>,
}

impl SoundFolder {
    /// The extensions, in any letter case, of the files that the sources take for sounds. A file's content
    /// decides how it is decoded. The last four are not read, and are listed so that none is left out unnoticed.
    pub const EXTENSIONS: &[&str] =
        &["wav", "wave", "flac", "mp3", "ogg", "oga", "opus", "m4a", "aac", "sph", "aif", "aiff", "webm"];

    /// Lists the sounds under `root`. None is read until it is asked for.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(root, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(root: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        Self::of_tree(ClassTree::open(root.as_ref(), Self::EXTENSIONS, storage)?, storage)
    }

    /// Numbers each class folder by its place among `names`, such as another folder's [`classes`](Self::classes).
    pub fn with_classes(self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        Self::of_tree(self.tree.with_classes(names)?, self.sounds.storage())
    }

    fn of_tree(tree: ClassTree, storage: Storage) -> Result<Self> {
        let tree = Arc::new(tree);
        Ok(Self { sounds: ListedSounds::new(Listing::Tree(tree.clone()), storage)?, tree })
    }

    /// The names of the class folders. A label is an index into them.
    pub fn classes(&self) -> &[String] {
        self.tree.classes()
    }

    /// Each sample's label, without reading a sound.
    pub fn labels(&self) -> Vec<i64> {
        self.tree.labels()
    }

    /// See [`SoundFiles::durations_ms`].
    pub fn durations_ms(&self) -> Result<Vec<usize>> {
        self.sounds.durations_ms()
    }
}

impl Dataset for SoundFolder {
    type Item = (Sound, i64);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        Ok((self.sounds.get(index)?, self.tree.label(index)))
    }

    forward!(len, name, will_need, fingerprint, data_warnings => |this| this.sounds);
}

/// Sounds with no labels: those in a folder, in a list of files, or in a manifest.
#[derive(Clone, Debug)]
pub struct SoundFiles(pub(super) Arc<ListedSounds>);

impl SoundFiles {
    /// Lists the files in `folder` and below it that have one of [`SoundFolder::EXTENSIONS`].
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(folder: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        let files = FileList::walk(folder.as_ref(), SoundFolder::EXTENSIONS, storage)?;
        ListedSounds::new(Listing::Plain(files), storage).map(Self)
    }

    /// The given files in their order, whatever their extensions.
    pub fn from_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>, storage: Storage) -> Result<Self> {
        ListedSounds::new(Listing::Plain(FileList::from_paths(paths, storage)?), storage).map(Self)
    }

    /// Each sound's duration in milliseconds, for [`Order::length_buckets`](pinfeed_core::Order::length_buckets).
    ///
    /// They come from a manifest's [`spans`](crate::SoundManifestOptions::spans), or else from the files'
    /// headers, which are read side by side. A bad file has 0, and its error comes with its sample.
    pub fn durations_ms(&self) -> Result<Vec<usize>> {
        self.0.durations_ms()
    }
}

impl Dataset for SoundFiles {
    type Item = Sound;

    fn get(&self, index: usize) -> Result<Sound, BoxError> {
        self.0.get(index)
    }

    forward!(len, name, will_need, fingerprint, data_warnings => |this| this.0);
}
