//! Data sets end to end.

use std::sync::Arc;

use super::{Dataset, IntoDataset, check_index, fingerprint_of};
use crate::BoxError;

/// Data sets end to end: what [`Dataset::concat`] returns, and what many can be collected into.
pub struct Concat<T> {
    parts: Vec<Arc<dyn Dataset<Item = T>>>,
    /// Where each part starts, and where the last ends.
    bounds: Vec<usize>,
}

impl<T: Send + 'static> Concat<T> {
    pub(super) fn new(parts: Vec<Arc<dyn Dataset<Item = T>>>) -> Self {
        let mut bounds = vec![0];
        for (number, part) in parts.iter().enumerate() {
            bounds.push(bounds[number] + part.len());
        }
        Self { parts, bounds }
    }

    /// The part that holds `index`, and the index in that part.
    fn locate(&self, index: usize) -> Result<(usize, usize), BoxError> {
        check_index(index, self.len())?;
        let part = self.bounds.partition_point(|&start| start <= index) - 1;
        Ok((part, index - self.bounds[part]))
    }
}

impl<D: IntoDataset> FromIterator<D> for Concat<D::Item> {
    fn from_iter<I: IntoIterator<Item = D>>(parts: I) -> Self {
        Self::new(parts.into_iter().map(|part| Arc::new(part.into_dataset()) as _).collect())
    }
}

impl<T: Send + 'static> Dataset for Concat<T> {
    type Item = T;

    fn len(&self) -> usize {
        self.bounds[self.parts.len()]
    }

    fn get(&self, index: usize) -> Result<T, BoxError> {
        let (part, index) = self.locate(index)?;
        self.parts[part].get(index)
    }

    fn name(&self, index: usize) -> Option<String> {
        let (part, index) = self.locate(index).ok()?;
        self.parts[part].name(index)
    }

    fn will_need(&self, indices: &[usize]) {
        let mut places: Vec<_> = indices.iter().filter_map(|&index| self.locate(index).ok()).collect();
        places.sort_by_key(|&(part, _)| part);
        for of_one_part in places.chunk_by(|a, b| a.0 == b.0) {
            let indices: Vec<_> = of_one_part.iter().map(|&(_, index)| index).collect();
            self.parts[of_one_part[0].0].will_need(&indices);
        }
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(fingerprint_of(self.parts.iter().map(Dataset::fingerprint), self.bounds.iter().copied()))
    }
}

impl<T> Clone for Concat<T> {
    fn clone(&self) -> Self {
        Self { parts: self.parts.clone(), bounds: self.bounds.clone() }
    }
}
