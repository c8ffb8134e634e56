//! A data set made from a closure over indices.

use std::fmt;
use std::sync::Arc;

use pinfeed_batch::internal::StoredArray;

use super::{Dataset, IntoDataset, check_index};
use crate::BoxError;

/// The data set that [`from_fn`] and [`try_from_fn`] return.
pub struct FromFn<T> {
    len: usize,
    get: Arc<dyn Fn(usize) -> Result<T, BoxError> + Send + Sync>,
    stored: Option<StoredArray>,
}

impl<T> FromFn<T> {
    #[cfg(any(feature = "ndarray-0_16", feature = "ndarray-0_17"))]
    pub(crate) fn with_stored_array(self, stored: Option<StoredArray>) -> Self {
        Self { stored, ..self }
    }
}

/// A data set of `len` samples, each computed from its index.
///
/// ```
/// # use pinfeed_core::{Dataset, from_fn};
/// let squares = from_fn(100, |index| (index * index) as i64);
/// assert_eq!(squares.load(7)?, 49);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub fn from_fn<T>(len: usize, get: impl Fn(usize) -> T + Send + Sync + 'static) -> FromFn<T> {
    try_from_fn(len, move |index| Ok(get(index)))
}

/// Like [`from_fn`], for a closure that can fail.
pub fn try_from_fn<T>(
    len: usize,
    get: impl Fn(usize) -> Result<T, BoxError> + Send + Sync + 'static,
) -> FromFn<T> {
    FromFn { len, get: Arc::new(get), stored: None }
}

impl<T: Send + 'static> Dataset for FromFn<T> {
    type Item = T;

    fn len(&self) -> usize {
        self.len
    }

    fn get(&self, index: usize) -> Result<T, BoxError> {
        check_index(index, self.len)?;
        (self.get)(index)
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        self.stored.iter().cloned().collect()
    }
}

impl<T> Clone for FromFn<T> {
    fn clone(&self) -> Self {
        Self { len: self.len, get: self.get.clone(), stored: self.stored.clone() }
    }
}

impl<T: Clone + Send + Sync + 'static> IntoDataset for Vec<T> {
    type Item = T;
    type Dataset = FromFn<T>;

    fn into_dataset(self) -> FromFn<T> {
        from_fn(self.len(), move |index| self[index].clone())
    }
}

impl<T> fmt::Debug for FromFn<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FromFn({} samples)", self.len)
    }
}
