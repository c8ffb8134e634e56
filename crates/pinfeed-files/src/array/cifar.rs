//! CIFAR-10 and CIFAR-100 as they are downloaded.

use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Error, Result};
use xxhash_rust::xxh3::Xxh3;

use super::any::Origin;
use super::format::cifar::IMAGE_SHAPE;
use super::layout::Layout;
use super::stored::Stored;
use super::{AnyArray, Array, ArrayFile, Row};
use crate::Storage;
use crate::{stamp_of, url};

/// CIFAR's pictures with their labels, from its binary batches or the pickled ones that torchvision downloads.
///
/// A picture is a row of shape `[3, 32, 32]`, in planes. CIFAR-100's label is the fine one.
///
/// ```no_run
/// # use pinfeed_files::Cifar;
/// let (train, test) = (Cifar::train("cifar-10-batches-py")?, Cifar::test("cifar-10-batches-py")?);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cifar {
    images: Array<u8>,
    /// One label a picture, as in `coarse`.
    labels: Arc<[i64]>,
    coarse: Option<Arc<[i64]>>,
}

impl Cifar {
    /// Opens the training set in the folder that a download of CIFAR-10 or CIFAR-100 unpacks to.
    pub fn train(folder: impl AsRef<Path>) -> Result<Self> {
        let ten = ["data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5"];
        Self::open(&batches_in(folder.as_ref(), [&ten, &["train"]])?)
    }

    /// Opens the test set in such a folder.
    pub fn test(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open(&batches_in(folder.as_ref(), [&["test_batch"], &["test"]])?)
    }

    /// Opens one or more batches of the same data set, and joins them in the order given.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::open_with(paths, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of where the data is kept.
    pub fn open_with(paths: &[impl AsRef<Path>], storage: Storage) -> Result<Self> {
        let (first, rest) = paths.split_first().ok_or_else(|| Error::argument("no CIFAR batch was given"))?;
        let mut joined = Self::batch(first.as_ref(), storage)?;
        for path in rest {
            let next = Self::batch(path.as_ref(), storage)?;
            if next.class_count() != joined.class_count() {
                let (ours, theirs) = (next.class_count(), joined.class_count());
                let cause = format!("it is CIFAR-{ours}, and the batches before it are CIFAR-{theirs}");
                return Err(Error::file(path.as_ref(), cause));
            }
            joined = Self {
                images: AnyArray::from(joined.images).chain(next.images.into()).cast(),
                labels: [joined.labels, next.labels].concat().into(),
                coarse: joined.coarse.zip(next.coarse).map(|(first, next)| [first, next].concat().into()),
            };
        }
        Ok(joined)
    }

    fn batch(path: &Path, storage: Storage) -> Result<Self> {
        let file = ArrayFile::open_with(path, storage)?;
        // The names in a pickled batch, and then those that a binary batch is given.
        let find = |names: &[&'static str]| names.iter().copied().find(|name| file.has(name));
        let (origin, stored) = file.stored(find(&["data"]).unwrap_or("images"))?;
        let images = pictures(origin, stored)?;
        let labels = |name, classes| labels(file.any(name)?, images.len(), classes);
        let (fine, coarse) = (find(&["fine_labels", "fine"]), find(&["coarse_labels", "coarse"]));
        let (labels, coarse) = match fine.zip(coarse) {
            Some((fine, coarse)) => (labels(fine, 100)?, Some(labels(coarse, 20)?)),
            None => (labels("labels", 10)?, None),
        };
        Ok(Self { images, labels, coarse })
    }

    /// The number of classes: 10 or 100.
    pub fn class_count(&self) -> usize {
        if self.coarse.is_some() { 100 } else { 10 }
    }

    /// The pictures alone, of shape `[samples, 3, 32, 32]`.
    pub fn images(&self) -> Array<u8> {
        self.images.clone()
    }

    /// The labels alone.
    pub fn labels(&self) -> Vec<i64> {
        self.labels.to_vec()
    }

    /// The labels of CIFAR-100's 20 superclasses.
    pub fn coarse_labels(&self) -> Option<Vec<i64>> {
        self.coarse.as_deref().map(<[i64]>::to_vec)
    }
}

/// The paths of CIFAR-10's `names` or of CIFAR-100's, pickled or binary: those whose first file is there.
fn batches_in(folder: &Path, names: [&[&str]; 2]) -> Result<Vec<PathBuf>> {
    if !url::is_url(folder) {
        std::fs::metadata(folder).map_err(|cause| Error::file(folder, cause))?;
    }
    let is_file = |path: &Path| {
        path.is_file() || url::is_url(path) && !stamp_of(path).is_err_and(|error| error.kind() == NotFound)
    };
    let paths = |names: &[&str], suffix| {
        names.iter().map(|name| url::join(folder, format!("{name}{suffix}").as_ref())).collect()
    };
    let mut downloads = names.into_iter().flat_map(|names| [paths(names, ""), paths(names, ".bin")]);
    downloads.find(|paths: &Vec<PathBuf>| is_file(&paths[0])).ok_or_else(|| {
        let [ten, hundred] = names.map(|names| names[0]);
        let cause = format!(
            "it has no file `{ten}` or `{hundred}`, with or without `.bin`; \
             give the folder that the download unpacks to, such as cifar-10-batches-py"
        );
        Error::file(folder, cause)
    })
}

/// Gives each row the shape of a picture. In a pickled batch it is flat.
fn pictures(origin: Origin, mut stored: Stored) -> Result<Array<u8>> {
    let Layout { dtype, order, shape, strides, start, .. } = &stored.layout;
    let [planes, height, width] = IMAGE_SHAPE;
    match (&shape[..], &strides[..]) {
        ([_, rest @ ..], _) if rest == IMAGE_SHAPE => {}
        (&[count, length], &[row, step]) if length == planes * height * width && count > 0 => {
            let shape = vec![count, planes, height, width];
            let strides = vec![row, height * width * step, width * step, step];
            let layout = Layout::strided(*dtype, *order, shape, strides, *start);
            stored.layout = layout.map_err(|cause| origin.error(cause))?;
        }
        _ => {
            return Err(
                origin.error(format!("its shape is {shape:?}, which is not that of CIFAR's pictures"))
            );
        }
    }
    AnyArray::new(origin, stored)?.typed()
}

fn labels(array: AnyArray, pictures: usize, classes: i64) -> Result<Arc<[i64]>> {
    if array.shape() != [pictures] {
        return Err(
            array.error(format!("its shape is {:?}, and there are {pictures} pictures", array.shape()))
        );
    }
    let labels = array.clone().cast::<i64>().to_vec()?;
    match labels.iter().enumerate().find(|(_, label)| !(0..classes).contains(*label)) {
        Some((row, label)) => Err(array.error(format!("row {row}: {label} is none of {classes} classes"))),
        None => Ok(labels.into()),
    }
}

impl Dataset for Cifar {
    type Item = (Row<u8>, i64);

    #[inline]
    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        Ok((self.images.get(index)?, self.labels[index]))
    }

    fn fingerprint(&self) -> Option<u64> {
        let mut hasher = Xxh3::with_seed(self.images.fingerprint()?);
        self.labels.iter().for_each(|label| hasher.update(&label.to_le_bytes()));
        Some(hasher.digest())
    }

    forward!(len, name, will_need, stored_arrays, data_warnings => |this| this.images);
}
