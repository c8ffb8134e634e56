//! Fields that some samples lack.

use super::{Assembler, ColumnSpec, Description, ListItem, Sample, SingleColumn, Stacking};
use crate::ring::{Backend, RowWriter};
use crate::{BoxError, DType};

/// A batch of `Option` fields.
#[derive(Debug)]
#[non_exhaustive]
pub struct OptionalBatch<B: Backend, E> {
    /// One row a sample, of zeros (black, for a picture) where it has no value. `None` when no
    /// sample of the batch has one, since the shape is then unknown.
    pub values: Option<B::Tensor<E>>,
    /// Which samples have a value.
    pub present: B::Tensor<bool>,
}

impl<S: SingleColumn> Sample for Option<S> {
    type Batch<B: Backend> = OptionalBatch<B, S::Element>;
    const NEEDS_WHOLE_BATCH: bool = true;

    fn describe(&self, description: &mut Description) -> Result<(), BoxError> {
        match self {
            Some(value) => value.describe(description)?,
            None => description.push(ColumnSpec::new(DType::U8, &[]).stacked_as(Stacking::Absent)),
        }
        self.is_some().describe(description)
    }

    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        match self {
            Some(value) => value.write(row)?,
            None => row.fill(0),
        }
        self.is_some().write(row)
    }

    fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        OptionalBatch { values: batch.optional_tensor(), present: batch.tensor() }
    }
}

impl<S: SingleColumn> ListItem for Option<S> {}
