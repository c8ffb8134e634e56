//! A data set made from a closure over indices.

use super::{Dataset, check_index};
use crate::BoxError;

/// The data set that [`from_fn`] and [`try_from_fn`] return.
pub struct FromFn<T> {
    len: usize,
    get: Box<dyn Fn(usize) -> Result<T, BoxError> + Send + Sync>,
}

/// A data set of `len` samples, each computed from its index.
pub fn from_fn<T>(len: usize, get: impl Fn(usize) -> T + Send + Sync + 'static) -> FromFn<T> {
    try_from_fn(len, move |index| Ok(get(index)))
}

/// Like [`from_fn`], for a closure that can fail.
pub fn try_from_fn<T>(
    len: usize,
    get: impl Fn(usize) -> Result<T, BoxError> + Send + Sync + 'static,
) -> FromFn<T> {
    FromFn { len, get: Box::new(get) }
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
}
