//! Pictures in a folder for each class.

use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::{check_index, forward};
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{ClassTree, Storage};

use super::listed::{picture, will_need};
use crate::Image;

/// Pictures in a folder for each class, with the class numbers and the order of torchvision's `ImageFolder`.
///
/// Classes are the root's subfolders, numbered by name, and an empty one keeps its number. Pictures may lie
/// at any depth below them. Links are followed; names that start with a dot, and system folders such as
/// `__MACOSX`, are skipped.
///
/// ```no_run
/// # use pinfeed_core::Dataset;
/// # use pinfeed_vision::ImageFolder;
/// let train = ImageFolder::open("imagenet/train")?;
/// let (image, label) = train.load(0)?;
/// println!("the first picture shows {}", train.classes()[label as usize]);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ImageFolder(Arc<ClassTree>);

impl ImageFolder {
    /// The extensions, in any letter case, of the files that the sources take for pictures: torchvision's,
    /// and three more. A file's content decides how it is decoded.
    pub const EXTENSIONS: &[&str] =
        &["jpg", "jpeg", "jpe", "jfif", "png", "webp", "bmp", "tif", "tiff", "gif", "ppm", "pgm"];

    /// Lists the pictures under `root`. None is read until it is asked for.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(root, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(root: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        ClassTree::open(root.as_ref(), Self::EXTENSIONS, storage).map(Arc::new).map(Self)
    }

    /// Numbers each class folder by its place among `names`. It is an error if any other has files.
    ///
    /// Give a validation set the training set's [`classes`](Self::classes): numbered by itself, one that lacks a
    /// class would have the labels after it shifted. With no names, nothing changes.
    pub fn with_classes(self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        self.0.with_classes(names).map(Arc::new).map(Self)
    }

    /// The names of the classes. A label is an index into them.
    pub fn classes(&self) -> &[String] {
        self.0.classes()
    }

    /// Each sample's label, without reading a picture.
    pub fn labels(&self) -> Vec<i64> {
        self.0.labels()
    }
}

impl Dataset for ImageFolder {
    type Item = (Image, i64);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        check_index(index, self.len())?;
        Ok((picture(self.0.files(), index)?, self.0.label(index)))
    }

    fn will_need(&self, indices: &[usize]) {
        will_need(self.0.files(), indices);
    }

    forward!(len, name => |this| this.0.files());
    forward!(fingerprint, data_warnings => |this| this.0);
}
