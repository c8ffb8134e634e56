//! An array whose element type is part of its own.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Element, Result};

use super::row::check_type;
use super::{AnyArray, Row};
use crate::Storage;

/// An array of `E` in a file, as a data set of its rows. Clones share the data.
///
/// ```no_run
/// # use pinfeed_core::Dataset;
/// # use pinfeed_files::Array;
/// let features = Array::<f32>::open("features.npy")?;
/// assert_eq!(features.load(0)?.shape(), &features.shape()[1..]);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Array<E> {
    /// Its type is `E`.
    pub(super) array: AnyArray,
    element: PhantomData<E>,
}

const TYPED: &str = "an array's rows have its type";

impl<E: Element> Array<E> {
    /// Opens a file that holds one array of `E`, in any format that [`ArrayFile`](crate::ArrayFile) reads.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of where the data is kept.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        AnyArray::open_with(path, storage)?.typed()
    }

    pub(super) fn new(array: AnyArray) -> Self {
        Self { array, element: PhantomData }
    }

    /// The length of each axis. The first is the number of samples.
    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// The same values as `T`, as with [`AnyArray::cast`].
    pub fn cast<T: Element>(self) -> Array<T> {
        self.array.cast()
    }

    /// The nearest values of `T`, as with [`AnyArray::cast_rounded`].
    pub fn cast_rounded<T: Element>(self) -> Array<T> {
        self.array.cast_rounded()
    }

    /// All the values in row-major order: the labels for a sampler or a stratified split, say.
    pub fn to_vec(&self) -> Result<Vec<E>> {
        let (count, mut values) = (self.shape().iter().product(), Vec::new());
        values
            .try_reserve_exact(count)
            .map_err(|_| self.array.error(format!("no memory for {count} values")))?;
        // Rows without values take no room in the file, so there may be any number of them.
        for index in 0..self.len().min(count) {
            values.extend_from_slice(&self.array.row(index)?.typed().expect(TYPED).values());
        }
        Ok(values)
    }
}

impl AnyArray {
    /// The same array with its type named. It is an error if that type is not `E`.
    pub fn typed<E: Element>(self) -> Result<Array<E>> {
        check_type::<E>(self.dtype()).map_err(|cause| self.error(cause))?;
        Ok(self.cast())
    }

    /// The same values as `E`, converted on their way into the batch.
    ///
    /// A value that `E` cannot hold exactly is an error when its row is loaded. Nothing is ever
    /// wrapped, clamped or rounded.
    pub fn cast<E: Element>(self) -> Array<E> {
        Array::new(self.cast_to(E::DTYPE))
    }

    /// Each value as the nearest that `E` has, with ties going to the even one: f64 as f32, say.
    ///
    /// A value past the range of `E`, or NaN as an integer, is still an error. Like any cast it starts from the stored
    /// values, whatever casts came before.
    #[doc(alias = "astype")]
    pub fn cast_rounded<E: Element>(self) -> Array<E> {
        Array::new(self.cast_rounded_to(E::DTYPE))
    }
}

impl<E> From<Array<E>> for AnyArray {
    fn from(typed: Array<E>) -> Self {
        typed.array
    }
}

impl<E: Element> Dataset for Array<E> {
    type Item = Row<E>;

    #[inline]
    fn get(&self, index: usize) -> Result<Row<E>, BoxError> {
        Ok(self.array.get(index)?.typed().expect(TYPED))
    }

    forward!(len, name, will_need, stored_arrays, fingerprint, data_warnings => |this| this.array);
}

impl<E> fmt::Debug for Array<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.array.fmt(f)
    }
}
