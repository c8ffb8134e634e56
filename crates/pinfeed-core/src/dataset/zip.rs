//! Two data sets side by side.

use std::ops::Range;
use std::sync::Arc;

use pinfeed_batch::internal::StoredArray;

use super::{Dataset, Zip, block_of, fingerprint_of, or_each};
use crate::{BoxError, Error, Result};

impl<A: Send + 'static, B: Send + 'static> Zip<A, B> {
    pub(super) fn new(first: Arc<dyn Dataset<Item = A>>, second: Arc<dyn Dataset<Item = B>>) -> Result<Self> {
        if first.len() != second.len() {
            let (first, second) = (describe(&*first), describe(&*second));
            return Err(Error::argument(format!("cannot pair {first} with {second}; both must be as long")));
        }
        Ok(Self { first, second })
    }
}

fn describe(dataset: &(impl Dataset + ?Sized)) -> String {
    let first_name = (!dataset.is_empty()).then(|| dataset.name(0)).flatten();
    format!(
        "{} samples{}",
        dataset.len(),
        first_name.map(|name| format!(" (from {name} on)")).unwrap_or_default()
    )
}

impl<A: Send + 'static, B: Send + 'static> Dataset for Zip<A, B> {
    type Item = (A, B);

    fn len(&self) -> usize {
        self.first.len()
    }

    fn get(&self, index: usize) -> Result<(A, B), BoxError> {
        Ok((self.first.get(index)?, self.second.get(index)?))
    }

    fn get_many(&self, indices: &[usize]) -> Option<Vec<Result<(A, B), BoxError>>> {
        let (first, second) = (self.first.get_many(indices), self.second.get_many(indices));
        if first.is_none() && second.is_none() {
            return None;
        }
        let (first, second) =
            (or_each(first, &*self.first, indices), or_each(second, &*self.second, indices));
        (first.len() == second.len())
            .then(|| first.into_iter().zip(second).map(|(a, b)| Ok((a?, b?))).collect())
    }

    fn name(&self, index: usize) -> Option<String> {
        self.first.name(index).or_else(|| self.second.name(index))
    }

    fn will_need(&self, indices: &[usize]) {
        self.first.will_need(indices);
        self.second.will_need(indices);
    }

    /// The blocks of either side, cut wherever one of the other's starts or ends.
    fn blocks(&self) -> Vec<Range<usize>> {
        let sides = [self.first.blocks(), self.second.blocks()];
        let mut bounds: Vec<_> = sides.iter().flatten().flat_map(|block| [block.start, block.end]).collect();
        bounds.sort_unstable();
        bounds.dedup();
        let pieces = bounds.windows(2).map(|pair| pair[0]..pair[1]);
        pieces.filter(|piece| sides.iter().any(|side| block_of(side, piece.start).is_some())).collect()
    }

    fn data_warnings(&self) -> Vec<String> {
        [self.first.data_warnings(), self.second.data_warnings()].concat()
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        [self.first.stored_arrays(), self.second.stored_arrays()].concat()
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(fingerprint_of([self.first.fingerprint(), self.second.fingerprint()], []))
    }
}

impl<A, B> Clone for Zip<A, B> {
    fn clone(&self) -> Self {
        Self { first: self.first.clone(), second: self.second.clone() }
    }
}
