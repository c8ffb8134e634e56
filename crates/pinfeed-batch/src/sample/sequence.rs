//! Fields whose length differs from sample to sample.

use super::{Assembler, ListItem, Sample, SingleColumn};
use crate::error::Mistake;
use crate::layout::{ColumnSpec, Description, Stacking};
use crate::rows::RowWriter;
use crate::{Backend, BoxError, DType, Element, Scratch};

/// A sequence, filled up along its first axis to the longest of its batch.
///
/// ```
/// # use pinfeed_core::{Host, Loader, Padded};
/// let sentences = vec![vec![5_i64, 6, 7], vec![8]];
/// let loader = Loader::builder(sentences).map(|tokens, _| Padded::new(tokens, 0)).batch_size(2).build(Host)?;
/// for batch in &loader {
///     let batch = batch?;
///     assert_eq!(batch.values.as_slice(), [5, 6, 7, 8, 0, 0]);
///     assert_eq!(batch.lengths.as_slice(), [3, 1]);
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[doc(alias = "pad_sequence")]
#[derive(Clone, Debug)]
pub struct Padded<S> {
    sequence: S,
    fill: [u8; 8],
    multiple: usize,
}

/// A batch of [`Padded`] sequences.
#[derive(Debug)]
#[non_exhaustive]
pub struct PaddedBatch<B: Backend, E> {
    /// The sequences, of shape `[samples, longest, ...]`.
    pub values: B::Tensor<E>,
    /// Each sequence's length before padding.
    pub lengths: B::Tensor<i64>,
}

impl<S: SingleColumn<Element: Element>> Padded<S> {
    /// Pads `sequence` at its end with `fill`.
    pub fn new(sequence: S, fill: S::Element) -> Self {
        let mut bytes = [0; 8];
        bytes[..size_of_val(&fill)].copy_from_slice(bytemuck::bytes_of(&fill));
        Self { sequence, fill: bytes, multiple: 1 }
    }

    /// Rounds the padded length up to a multiple of `multiple`, which tensor cores like to be 8.
    pub fn to_multiple_of(self, multiple: usize) -> Self {
        Self { multiple: multiple.max(1), ..self }
    }

    /// Gives the batch a mask as well as the lengths.
    pub fn with_mask(self) -> Masked<S> {
        Masked(self)
    }
}

impl<S: SingleColumn> Padded<S> {
    /// Describes the values and the lengths, and returns this sample's length.
    fn describe_with_length(
        &self,
        description: &mut Description,
        scratch: &mut Scratch,
    ) -> Result<usize, BoxError> {
        let stacking = Stacking::Padded { fill: self.fill, multiple: self.multiple };
        let length = describe_sequence(&self.sequence, stacking, description, scratch)?;
        description.columns.push(ColumnSpec::new(DType::I64, &[]));
        Ok(length)
    }
}

impl<S: SingleColumn> Sample for Padded<S> {
    type Batch<B: Backend> = PaddedBatch<B, S::Element>;
    const NEEDS_WHOLE_BATCH: bool = true;

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        self.describe_with_length(description, scratch).map(drop)
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        let length = row.sequence_length();
        self.sequence.write_columns(row)?;
        (length as i64).write_columns(row)
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        PaddedBatch { values: batch.tensor(), lengths: batch.tensor() }
    }
}

/// A [`Padded`] sequence whose batch has a mask too.
#[derive(Clone, Debug)]
pub struct Masked<S>(Padded<S>);

/// A batch of [`Masked`] sequences.
#[derive(Debug)]
#[non_exhaustive]
pub struct MaskedBatch<B: Backend, E> {
    /// The sequences, of shape `[samples, longest, ...]`.
    pub values: B::Tensor<E>,
    /// Each sequence's length before padding.
    pub lengths: B::Tensor<i64>,
    /// Of shape `[samples, longest]`: true at values, false at padding.
    pub mask: B::Tensor<bool>,
}

impl<S: SingleColumn> Sample for Masked<S> {
    type Batch<B: Backend> = MaskedBatch<B, S::Element>;
    const NEEDS_WHOLE_BATCH: bool = true;

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        let length = self.0.describe_with_length(description, scratch)?;
        let stacking = Stacking::Padded { fill: [0; 8], multiple: self.0.multiple };
        description.columns.push(ColumnSpec::new(DType::Bool, &[length]).stacked_as(stacking));
        Ok(())
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.0.write_columns(row)?;
        row.fill(true.into())
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        MaskedBatch { values: batch.tensor(), lengths: batch.tensor(), mask: batch.tensor() }
    }
}

/// A sequence that is joined to the others of its batch along its first axis, with no padding.
#[derive(Clone, Debug)]
pub struct Ragged<S>(pub S);

/// A batch of [`Ragged`] sequences.
#[derive(Debug)]
#[non_exhaustive]
pub struct RaggedBatch<B: Backend, E> {
    /// The sequences, end to end.
    pub values: B::Tensor<E>,
    /// One more than there are samples: sample `i` is `values[offsets[i]..offsets[i + 1]]`.
    pub offsets: B::Tensor<i64>,
}

impl<S: SingleColumn> Sample for Ragged<S> {
    type Batch<B: Backend> = RaggedBatch<B, S::Element>;
    const NEEDS_WHOLE_BATCH: bool = true;

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        describe_sequence(&self.0, Stacking::Ragged, description, scratch)?;
        description.columns.push(ColumnSpec::new(DType::I64, &[]).stacked_as(Stacking::Offsets));
        Ok(())
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.0.write_columns(row)?;
        row.offsets()
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        RaggedBatch { values: batch.tensor(), offsets: batch.tensor() }
    }
}

impl<S: SingleColumn> ListItem for Padded<S> {}
impl<S: SingleColumn> ListItem for Masked<S> {}
impl<S: SingleColumn> ListItem for Ragged<S> {}

/// Describes `sequence` as a column that is put together by `stacking`, and returns its length.
fn describe_sequence(
    sequence: &impl SingleColumn,
    stacking: Stacking,
    description: &mut Description,
    scratch: &mut Scratch,
) -> Result<usize, BoxError> {
    sequence.describe_columns(description, scratch)?;
    let column = description.columns.last_mut().expect("a single column describes itself");
    match (column.shape.first(), column.conversion) {
        (None, _) => Err("a single number has no length to pad or join along".into()),
        (_, Some(_)) => Err("pictures cannot be padded or ragged; resize or crop them to one size".into()),
        _ if column.is_resident => Err(Mistake(
            "`Padded` and `Ragged` cannot be made on the device; leave them or `resident` out".into(),
        )
        .into()),
        (Some(&length), None) => {
            column.stacking = stacking;
            Ok(length)
        }
    }
}
