//! Preprocessed tensors, one file a sample.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::{check_index, forward};
use pinfeed_core::{BoxError, Dataset, Element, Result};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::stored::Stored;
use super::{AnyArray, ArrayFile, Row};
use crate::{ClassTree, FileList, Storage};

/// Of the files that are samples in a folder.
pub const ARRAY_EXTENSIONS: &[&str] = &["npy", "npz", "pt", "pth", "safetensors"];

/// The array files in a folder and its subfolders, each as one sample of `E`, in the order of their paths.
///
/// Files are read when their samples are loaded. Their shapes may differ, if you then pad them, and values
/// of another type are converted as by [`AnyArray::cast`].
///
/// ```no_run
/// # use pinfeed_core::Dataset;
/// # use pinfeed_files::ArrayFiles;
/// let latents = ArrayFiles::<f32>::open("samples")?.select("latent");
/// let labels = ArrayFiles::<i64>::open("samples")?.select("label");
/// let train = latents.zip(labels)?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ArrayFiles<E> {
    files: Arc<FileList>,
    choice: Choice<E>,
}

impl<E: Element> ArrayFiles<E> {
    /// Lists the `.npy`, `.npz`, `.pt`, `.pth` and `.safetensors` files below `root`.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(root, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of where the data is kept.
    pub fn open_with(root: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        Ok(Self {
            files: FileList::walk(root.as_ref(), ARRAY_EXTENSIONS, storage)?.into(),
            choice: Choice::new(),
        })
    }

    /// Takes the array called `name` from each file. Without this, each must hold only one.
    #[must_use]
    pub fn select(self, name: &str) -> Self {
        Self { choice: self.choice.named(name), ..self }
    }

    /// Gives the nearest values of `T`, as [`AnyArray::cast_rounded`] does.
    pub fn cast_rounded<T: Element>(self) -> ArrayFiles<T> {
        ArrayFiles { files: self.files, choice: self.choice.rounded() }
    }
}

impl<E: Element> Dataset for ArrayFiles<E> {
    type Item = Row<E>;

    fn get(&self, index: usize) -> Result<Row<E>, BoxError> {
        self.choice.load(&self.files, index)
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.choice.fingerprint(self.files.fingerprint()))
    }

    forward!(len, name, will_need, data_warnings => |this| this.files);
}

/// [`ArrayFiles`] with a subfolder for each class. A sample is a row and its class's number.
#[derive(Clone, Debug)]
pub struct ArrayFolder<E> {
    tree: Arc<ClassTree>,
    choice: Choice<E>,
}

impl<E: Element> ArrayFolder<E> {
    /// Lists the array files in each subfolder of `root`. Classes are numbered as torchvision does.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(root, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of where the data is kept.
    pub fn open_with(root: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        Ok(Self {
            tree: ClassTree::open(root.as_ref(), ARRAY_EXTENSIONS, storage)?.into(),
            choice: Choice::new(),
        })
    }

    /// Takes the array called `name` from each file. Without this, each must hold only one.
    #[must_use]
    pub fn select(self, name: &str) -> Self {
        Self { choice: self.choice.named(name), ..self }
    }

    /// Gives the nearest values of `T`, as [`AnyArray::cast_rounded`] does.
    pub fn cast_rounded<T: Element>(self) -> ArrayFolder<T> {
        ArrayFolder { tree: self.tree, choice: self.choice.rounded() }
    }

    /// Numbers each class folder by its place among `names`. It is an error if any other has files.
    ///
    /// Give a validation set the training set's [`classes`](Self::classes): numbered by itself, one that lacks a
    /// class would have the labels after it shifted. With no names, nothing changes.
    pub fn with_classes(self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        Ok(Self { tree: self.tree.with_classes(names)?.into(), ..self })
    }

    /// The names of the classes. A label is an index into them.
    pub fn classes(&self) -> &[String] {
        self.tree.classes()
    }

    /// Each sample's label, for a sampler or a stratified split.
    pub fn labels(&self) -> Vec<i64> {
        self.tree.labels()
    }
}

impl<E: Element> Dataset for ArrayFolder<E> {
    type Item = (Row<E>, i64);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        Ok((self.choice.load(self.tree.files(), index)?, self.tree.label(index)))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.choice.fingerprint(self.tree.fingerprint()))
    }

    forward!(len, name, will_need => |this| this.tree.files());
    forward!(data_warnings => |this| this.tree);
}

/// A data set whose only sample is the whole array called `name`, which may be a single number.
pub fn as_one_row(file: &ArrayFile, name: &str) -> Result<AnyArray> {
    let (origin, Stored { blob, layout }) = file.stored(name)?;
    AnyArray::new(origin, Stored { blob, layout: layout.into_one_row() })
}

/// Which of a file's arrays is the sample, and as what type.
#[derive(Clone)]
struct Choice<E> {
    name: Option<String>,
    rounds: bool,
    element: PhantomData<E>,
}

impl<E: Element> Choice<E> {
    fn new() -> Self {
        Self { name: None, rounds: false, element: PhantomData }
    }

    fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    fn rounded<T>(self) -> Choice<T> {
        Choice { name: self.name, rounds: true, element: PhantomData }
    }

    fn load(&self, files: &FileList, index: usize) -> Result<Row<E>, BoxError> {
        check_index(index, files.len())?;
        let file = ArrayFile::from_blob(&files.path(index), files.map_or_read(index)?)?;
        let array = as_one_row(&file, self.name.as_deref().map_or_else(|| file.only_name(), Ok)?)?;
        if self.rounds { array.cast_rounded().get(0) } else { array.cast().get(0) }
    }

    fn fingerprint(&self, of_files: u64) -> u64 {
        xxh3_64_with_seed(self.name.as_deref().unwrap_or_default().as_bytes(), of_files)
    }
}

impl<E> fmt::Debug for Choice<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}
