//! Some samples of a data set.

use std::ops::Range;
use std::sync::Arc;

use pinfeed_batch::internal::StoredArray;

use super::{Dataset, Subset, block_of, check_index, fingerprint_of};
use crate::{BoxError, Error, Result};

impl<T: Send + 'static> Subset<T> {
    pub(super) fn new(whole: Arc<dyn Dataset<Item = T>>, indices: Vec<usize>) -> Result<Self> {
        let checked = indices.iter().try_for_each(|&index| check_index(index, whole.len()));
        checked.map_err(|cause| Error::argument(format!("cannot take this subset: {cause}")))?;
        Ok(Self::of_valid(whole, indices))
    }

    pub(super) fn of_valid(whole: Arc<dyn Dataset<Item = T>>, indices: Vec<usize>) -> Self {
        Self { whole, indices: indices.into(), warning: None }
    }

    /// Each sample's index in the whole data set, to pick out its label or its weight.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// Its own samples' entries of `values`, which has one for each sample of the whole: their labels, say.
    pub fn pick<V: Clone>(&self, values: &[V]) -> Result<Vec<V>> {
        if values.len() != self.whole.len() {
            let (given, whole) = (values.len(), self.whole.len());
            return Err(Error::argument(format!(
                "`pick` was given {given} values, and the subset was taken from {whole} samples"
            )));
        }
        Ok(self.indices.iter().map(|&index| values[index].clone()).collect())
    }
}

impl<T: Send + 'static> Dataset for Subset<T> {
    type Item = T;

    fn len(&self) -> usize {
        self.indices.len()
    }

    fn get(&self, index: usize) -> Result<T, BoxError> {
        check_index(index, self.len())?;
        self.whole.get(self.indices[index])
    }

    fn get_many(&self, indices: &[usize]) -> Option<Vec<Result<T, BoxError>>> {
        let in_whole: Option<Vec<_>> =
            indices.iter().map(|&index| self.indices.get(index).copied()).collect();
        self.whole.get_many(&in_whole?)
    }

    fn name(&self, index: usize) -> Option<String> {
        self.whole.name(*self.indices.get(index)?)
    }

    fn will_need(&self, indices: &[usize]) {
        let in_whole: Vec<_> = indices.iter().filter_map(|&index| self.indices.get(index).copied()).collect();
        self.whole.will_need(&in_whole);
    }

    /// Neighbours here that share a block of the whole.
    fn blocks(&self) -> Vec<Range<usize>> {
        let (of_whole, mut blocks, mut start) = (self.whole.blocks(), Vec::new(), 0);
        for together in self.indices.chunk_by(|&a, &b| block_of(&of_whole, a) == block_of(&of_whole, b)) {
            if block_of(&of_whole, together[0]).is_some() {
                blocks.push(start..start + together.len());
            }
            start += together.len();
        }
        blocks
    }

    fn data_warnings(&self) -> Vec<String> {
        self.whole.data_warnings().into_iter().chain(self.warning.as_deref().map(String::from)).collect()
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        self.whole.stored_arrays()
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(fingerprint_of([self.whole.fingerprint()], self.indices.iter().copied()))
    }
}

impl<T> Clone for Subset<T> {
    fn clone(&self) -> Self {
        Self { whole: self.whole.clone(), indices: self.indices.clone(), warning: self.warning.clone() }
    }
}
