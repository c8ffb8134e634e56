//! Pictures with no labels.

use std::path::Path;

use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{FileList, Storage};

use super::EXTENSIONS;
use crate::Image;

/// Pictures with no labels: those in a folder, or a list of files.
#[derive(Debug)]
pub struct ImageFiles(FileList);

impl ImageFiles {
    /// Lists the pictures in `folder` and below it, by the rules of [`ImageFolder`](crate::ImageFolder).
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(folder: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        FileList::walk(folder.as_ref(), EXTENSIONS, storage).map(Self)
    }

    /// The given files in their order, whatever their extensions.
    pub fn from_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>, storage: Storage) -> Result<Self> {
        FileList::from_paths(paths, storage).map(Self)
    }
}

impl Dataset for ImageFiles {
    type Item = Image;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Result<Image, BoxError> {
        check_index(index, self.len())?;
        Ok(Image::from_file(self.0.read(index)?, &self.0.path(index))?)
    }

    fn name(&self, index: usize) -> Option<String> {
        self.0.name(index)
    }

    fn will_need(&self, indices: &[usize]) {
        self.0.will_need(indices);
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.0.fingerprint())
    }
}
