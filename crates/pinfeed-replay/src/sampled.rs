//! A drawn item on its way into a batch.

use std::fmt;
use std::sync::Arc;

use pinfeed_core::internal::{Assembler, Description, RowWriter};
use pinfeed_core::{Backend, BoxError, Sample, Scratch};

/// An item drawn from a [`Replay`](crate::Replay), with its key and its importance weight.
///
/// It shares the item with the buffer, and keeps it alive if the buffer pushes it out.
#[derive(Debug)]
pub struct Sampled<T> {
    item: Arc<T>,
    key: i64,
    weight: f32,
}

/// A batch of [`Sampled`] items.
#[non_exhaustive]
pub struct SampledBatch<B: Backend, T: Sample> {
    /// The items' own batch.
    pub items: T::Batch<B>,
    /// Their keys, for [`Replay::update_priorities`](crate::Replay::update_priorities).
    pub keys: B::Tensor<i64>,
    /// Their importance weights, to multiply their losses by.
    pub weights: B::Tensor<f32>,
}

impl<B: Backend, T: Sample<Batch<B>: fmt::Debug>> fmt::Debug for SampledBatch<B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { items, keys, weights } = self;
        f.debug_struct("SampledBatch")
            .field("items", items)
            .field("keys", keys)
            .field("weights", weights)
            .finish()
    }
}

impl<T> Sampled<T> {
    pub(crate) fn new(item: Arc<T>, key: i64, weight: f32) -> Self {
        Self { item, key, weight }
    }

    /// The item.
    pub fn item(&self) -> &T {
        &self.item
    }

    /// The number of items that were inserted before this one.
    pub fn key(&self) -> i64 {
        self.key
    }

    /// The chance of the buffer's rarest item over this one's, to the power beta. It is 1 at most,
    /// and always 1 where sampling is uniform.
    pub fn weight(&self) -> f32 {
        self.weight
    }

    /// Something made from the item, with the same key and weight. Call it in the loader's `map`.
    pub fn map<U>(self, map: impl FnOnce(&T) -> U) -> Sampled<U> {
        Sampled::new(Arc::new(map(&self.item)), self.key, self.weight)
    }
}

impl<T> Clone for Sampled<T> {
    fn clone(&self) -> Self {
        Self::new(self.item.clone(), self.key, self.weight)
    }
}

impl<T: Sample + Sync> Sample for Sampled<T> {
    type Batch<B: Backend> = SampledBatch<B, T>;
    const NEEDS_WHOLE_BATCH: bool = T::NEEDS_WHOLE_BATCH;

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        self.item.describe_columns(description, scratch)?;
        (self.key, self.weight).describe_columns(description, scratch)
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.item.write_columns(row)?;
        (self.key, self.weight).write_columns(row)
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        SampledBatch { items: T::assemble_batch(batch), keys: batch.tensor(), weights: batch.tensor() }
    }
}
