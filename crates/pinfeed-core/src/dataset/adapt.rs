//! A data set whose samples are changed as they are fetched.

use super::Dataset;
use crate::BoxError;

type Adapt<D, T> = Box<dyn Fn(&D, usize, <D as Dataset>::Item) -> T + Send + Sync>;

/// What [`Dataset::map_items`], [`Dataset::with_index`] and [`Dataset::with_name`] return.
pub struct Adapted<D: Dataset, T> {
    inner: D,
    adapt: Adapt<D, T>,
}

impl<D: Dataset, T> Adapted<D, T> {
    pub(super) fn new(inner: D, adapt: impl Fn(&D, usize, D::Item) -> T + Send + Sync + 'static) -> Self {
        Self { inner, adapt: Box::new(adapt) }
    }
}

impl<D: Dataset, T: Send + 'static> Dataset for Adapted<D, T> {
    type Item = T;

    fn len(&self) -> usize {
        self.inner.len()
    }

    fn get(&self, index: usize) -> Result<T, BoxError> {
        Ok((self.adapt)(&self.inner, index, self.inner.get(index)?))
    }

    fn name(&self, index: usize) -> Option<String> {
        self.inner.name(index)
    }

    fn will_need(&self, indices: &[usize]) {
        self.inner.will_need(indices);
    }

    fn fingerprint(&self) -> Option<u64> {
        self.inner.fingerprint()
    }
}
