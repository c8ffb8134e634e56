//! A data set as the source of a stream.

use std::sync::Arc;

use super::recipe::Lanes;
use super::source::{Part, PartReader, Positions, StreamSource};
use crate::{BoxError, Dataset, IntoDataset};

impl<T: Send + 'static> Lanes<T> {
    /// The samples of a data set, to filter, split or pack. Each lane reads runs of neighbours.
    pub fn from_dataset(dataset: impl IntoDataset<Item = T>) -> Self {
        let dataset = Arc::new(dataset.into_dataset());
        let mut lanes = Self::new(InSequence(dataset.clone()));
        lanes.outline.warnings = dataset.data_warnings();
        lanes
    }
}

struct InSequence<D>(Arc<D>);

impl<D: Dataset> StreamSource for InSequence<D> {
    type Item = D::Item;

    fn parts(&self) -> Vec<Part> {
        vec![Part::seekable(self.0.len() as u64)]
    }

    fn open(&self, _: usize, positions: Positions) -> Result<PartReader<D::Item>, BoxError> {
        let dataset = self.0.clone();
        Ok(Box::new(positions.range().map(move |index| Ok((index, dataset.get(index as usize))))))
    }

    fn name(&self, _: usize, position: u64) -> Option<String> {
        self.0.name(position as usize)
    }

    fn fingerprint(&self) -> Option<u64> {
        self.0.fingerprint()
    }

    fn grain(&self) -> u64 {
        self.0.len().checked_div(self.0.blocks().len()).unwrap_or(1) as u64
    }
}
