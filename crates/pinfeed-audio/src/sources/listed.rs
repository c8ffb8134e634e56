//! Opening the sounds of a list of loose files: short ones whole, and long ones in parts.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pinfeed_core::internal::{check_index, hash_values, is_passing};
use pinfeed_core::{BoxError, Dataset, Error, Result};
use pinfeed_files::{Blob, ClassTree, FileList, ListedFiles, Manifest, Storage, url};

use super::durations::{milliseconds, small_blocks};
use super::spans::Span;
use crate::Sound;
use crate::sound::{Place, is_long, open_in_parts};

pub enum Listing {
    Plain(FileList),
    Tree(Arc<ClassTree>),
    Manifest { path: PathBuf, listed: ListedFiles, spans: Option<Manifest<Span>> },
}

pub struct ListedSounds {
    listing: Listing,
    storage: Storage,
    /// The working directory, when the paths were given.
    directory: PathBuf,
    /// Until a long file is seen, reading ahead does not ask for sizes, which takes time on a network.
    has_long_files: AtomicBool,
}

impl ListedSounds {
    pub fn new(listing: Listing, storage: Storage) -> Result<Arc<Self>> {
        const LOOKED_AT: usize = 16;
        let directory = std::env::current_dir().map_err(|cause| Error::file(".", cause))?;
        let sounds = Self { listing, storage, directory, has_long_files: false.into() };
        let mut some = (0..sounds.len()).step_by(sounds.len().div_ceil(LOOKED_AT).max(1));
        sounds.has_long_files.store(some.any(|index| sounds.is_read_in_parts(index)), Relaxed);
        Ok(sounds.into())
    }

    pub fn storage(&self) -> Storage {
        self.storage
    }

    fn files(&self) -> &FileList {
        match &self.listing {
            Listing::Plain(files) => files,
            Listing::Tree(tree) => tree.files(),
            Listing::Manifest { listed, .. } => listed.files(),
        }
    }

    fn spans(&self) -> Option<&Manifest<Span>> {
        if let Listing::Manifest { spans, .. } = &self.listing { spans.as_ref() } else { None }
    }

    fn span(&self, index: usize) -> Option<Span> {
        self.spans()?.get(index).ok()
    }

    /// Where parts of the file can be read. The list keeps to itself a web address's query, which may be needed.
    fn path_for_parts(&self, index: usize) -> Option<PathBuf> {
        match self.files().path(index) {
            path if self.storage == Storage::Preloaded || url::is_web(&path) => None,
            path if url::is_url(&path) => Some(path),
            path => Some(self.directory.join(path)),
        }
    }

    /// An object's size would cost a request, so it is taken for long where a row has an offset into it.
    fn is_read_in_parts(&self, index: usize) -> bool {
        let has_offset = || self.span(index).is_some_and(|span| span.offset.is_some());
        self.path_for_parts(index)
            .is_some_and(|path| if url::is_url(&path) { has_offset() } else { is_long(&path) })
    }

    fn open(&self, index: usize, in_parts: bool) -> Result<Sound> {
        let file: Blob = match (in_parts.then(|| self.path_for_parts(index)).flatten(), &self.listing) {
            (Some(path), _) => open_in_parts(&path, self.storage)?,
            (None, Listing::Manifest { listed, .. }) => listed.read(index)?.0.into(),
            (None, _) => self.files().read(index)?.0.into(),
        };
        let sound = Sound::from_file(file, Place::File(self.files().path(index)));
        let sound = match self.span(index) {
            Some(span) => sound.and_then(|sound| span.cut(sound).map_err(Error::argument)),
            None => sound,
        };
        sound.map_err(|error| match &self.listing {
            Listing::Manifest { path, .. } if !is_passing(&error) => {
                let cause = format!("{}; it is row {} of {}", error.reason(), index + 1, path.display());
                Error::file(self.files().path(index), cause)
            }
            _ => error,
        })
    }

    pub fn durations_ms(&self) -> Result<Vec<usize>> {
        milliseconds(self.name(0), &small_blocks(self.len()), |index| {
            match self.span(index).and_then(|span| span.duration) {
                Some(duration) => Ok(duration.0),
                None => Ok(self.open(index, true)?.duration()),
            }
        })
    }
}

impl Dataset for ListedSounds {
    type Item = Sound;

    fn len(&self) -> usize {
        self.files().len()
    }

    fn get(&self, index: usize) -> Result<Sound, BoxError> {
        check_index(index, self.len())?;
        let in_parts = self.is_read_in_parts(index);
        if in_parts && !self.has_long_files.load(Relaxed) {
            self.has_long_files.store(true, Relaxed);
        }
        Ok(self.open(index, in_parts)?)
    }

    fn name(&self, index: usize) -> Option<String> {
        self.files().name(index)
    }

    fn fingerprint(&self) -> Option<u64> {
        let files = if let Listing::Tree(tree) = &self.listing {
            tree.fingerprint()
        } else {
            self.files().fingerprint()
        };
        Some(hash_values([files].into_iter().chain(self.spans().and_then(Dataset::fingerprint))))
    }

    fn data_warnings(&self) -> Vec<String> {
        match &self.listing {
            Listing::Plain(files) => files.data_warnings(),
            Listing::Tree(tree) => tree.data_warnings(),
            Listing::Manifest { listed, .. } => listed.data_warnings(),
        }
    }

    /// Which part of a long file is needed is known only once its crop is drawn.
    fn will_need(&self, indices: &[usize]) {
        if !self.has_long_files.load(Relaxed) {
            return self.files().will_need(indices);
        }
        let is_short = |&index: &usize| index < self.len() && !self.is_read_in_parts(index);
        self.files().will_need(&indices.iter().copied().filter(is_short).collect::<Vec<_>>());
    }
}

impl fmt::Debug for ListedSounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files().fmt(f)
    }
}
