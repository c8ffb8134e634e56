//! Fields that some samples lack.

use super::{Assembler, ListItem, Sample, SingleColumn};
use crate::layout::{ColumnSpec, Description, Stacking};
use crate::rows::RowWriter;
use crate::{Backend, BoxError, DType, Scratch};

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

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        match self {
            Some(value) => value.describe_columns(description, scratch)?,
            None => description.columns.push(ColumnSpec::new(DType::U8, &[]).stacked_as(Stacking::Absent)),
        }
        self.is_some().describe_columns(description, scratch)
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        match self {
            Some(value) => value.write_columns(row)?,
            None => row.fill(0)?,
        }
        self.is_some().write_columns(row)
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        OptionalBatch { values: batch.optional_tensor(), present: batch.tensor() }
    }
}

impl<S: SingleColumn> ListItem for Option<S> {}
