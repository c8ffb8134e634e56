//! A data set whose samples are changed as they are fetched.

use std::sync::Arc;

use super::{Adapted, Dataset};
use crate::BoxError;
use crate::internal::forward;

impl<D: Dataset, T> Adapted<D, T> {
    pub(super) fn new(inner: D, adapt: impl Fn(&D, usize, D::Item) -> T + Send + Sync + 'static) -> Self {
        Self { inner, adapt: Arc::new(adapt) }
    }
}

impl<D: Dataset, T: Send + 'static> Dataset for Adapted<D, T> {
    type Item = T;

    fn get(&self, index: usize) -> Result<T, BoxError> {
        Ok((self.adapt)(&self.inner, index, self.inner.get(index)?))
    }

    fn get_many(&self, indices: &[usize]) -> Option<Vec<Result<T, BoxError>>> {
        let items = self.inner.get_many(indices).filter(|items| items.len() == indices.len())?;
        let adapt = |(item, &index): (Result<_, BoxError>, _)| Ok((self.adapt)(&self.inner, index, item?));
        Some(items.into_iter().zip(indices).map(adapt).collect())
    }

    forward!(len, name, will_need, blocks, stored_arrays, fingerprint, data_warnings => |this| this.inner);
}

impl<D: Dataset + Clone, T> Clone for Adapted<D, T> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), adapt: self.adapt.clone() }
    }
}
