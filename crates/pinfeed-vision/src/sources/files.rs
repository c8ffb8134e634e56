//! Pictures with no labels.

use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::{check_index, forward};
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{FileList, Storage};

use super::listed::{picture, will_need};
use crate::{Image, ImageFolder};

/// Pictures with no labels: those in a folder, or a list of files.
#[derive(Clone, Debug)]
pub struct ImageFiles(Arc<FileList>);

impl ImageFiles {
    /// Lists the pictures in `folder` and below it, by the rules of [`ImageFolder`].
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(folder: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        FileList::walk(folder.as_ref(), ImageFolder::EXTENSIONS, storage).map(Arc::new).map(Self)
    }

    /// The given files in their order, whatever their extensions.
    pub fn from_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>, storage: Storage) -> Result<Self> {
        FileList::from_paths(paths, storage).map(Arc::new).map(Self)
    }
}

impl Dataset for ImageFiles {
    type Item = Image;

    fn get(&self, index: usize) -> Result<Image, BoxError> {
        check_index(index, self.len())?;
        Ok(picture(&self.0, index)?)
    }

    fn will_need(&self, indices: &[usize]) {
        will_need(&self.0, indices);
    }

    forward!(len, name, fingerprint, data_warnings => |this| this.0);
}

/// The path of the file at `index`, which `name` gives only where that is text.
pub fn path_of(files: &ImageFiles, index: usize) -> std::path::PathBuf {
    files.0.path(index)
}
