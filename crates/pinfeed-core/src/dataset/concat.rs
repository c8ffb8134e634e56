//! Data sets end to end.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use pinfeed_batch::internal::StoredArray;

use super::{Concat, Dataset, IntoDataset, check_index, fingerprint_of, or_each};
use crate::BoxError;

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

    /// The parts that hold any of `indices`, each with those of its own indices, in the order given.
    fn by_part(&self, indices: &[usize]) -> BTreeMap<usize, Vec<usize>> {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for (part, index) in indices.iter().filter_map(|&index| self.locate(index).ok()) {
            parts.entry(part).or_default().push(index);
        }
        parts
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

    fn get_many(&self, indices: &[usize]) -> Option<Vec<Result<T, BoxError>>> {
        let wanted = self.by_part(indices);
        let given: Vec<_> =
            wanted.iter().map(|(&part, indices)| self.parts[part].get_many(indices)).collect();
        if given.iter().all(Option::is_none) {
            return None;
        }
        let mut items = BTreeMap::new();
        for ((part, indices), many) in wanted.into_iter().zip(given) {
            items.insert(part, or_each(many, &*self.parts[part], &indices).into_iter());
        }
        let in_order: Option<_> =
            indices.iter().map(|&index| items.get_mut(&self.locate(index).ok()?.0)?.next()).collect();
        in_order.filter(|_| items.values().all(|left| left.len() == 0))
    }

    fn name(&self, index: usize) -> Option<String> {
        let (part, index) = self.locate(index).ok()?;
        self.parts[part].name(index)
    }

    fn will_need(&self, indices: &[usize]) {
        self.by_part(indices).into_iter().for_each(|(part, indices)| self.parts[part].will_need(&indices));
    }

    fn blocks(&self) -> Vec<Range<usize>> {
        let shifted = |(part, &start): (&Arc<dyn Dataset<Item = T>>, &usize)| {
            part.blocks().into_iter().map(move |block| start + block.start..start + block.end)
        };
        self.parts.iter().zip(&self.bounds).flat_map(shifted).collect()
    }

    fn data_warnings(&self) -> Vec<String> {
        self.parts.iter().flat_map(Dataset::data_warnings).collect()
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        self.parts.iter().flat_map(Dataset::stored_arrays).collect()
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
