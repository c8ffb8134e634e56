//! Fields whose length differs from sample to sample.

use super::{Assembler, ListItem, Sample, SingleColumn};
use crate::error::Mistake;
use crate::layout::{ColumnSpec, Description, Margin, Stacking};
use crate::rows::RowWriter;
use crate::{Backend, BoxError, DType, Element, Scratch};

/// A sequence, filled up along its first axis to the longest of its batch.
///
/// A picture is filled up below and to the right instead, after it is normalised, to the greatest height and the
/// greatest width of its batch.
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
    is_2d: bool,
}

/// A batch of [`Padded`] sequences.
#[derive(Debug)]
#[non_exhaustive]
pub struct PaddedBatch<B: Backend, E> {
    /// The sequences, of shape `[samples, longest, ...]`.
    pub values: B::Tensor<E>,
    /// Each sequence's length before padding. For pictures it has the shape `[samples, 2]`: each one's height and width.
    pub lengths: B::Tensor<i64>,
}

impl<S: SingleColumn<Element: Element>> Padded<S> {
    /// Pads `sequence` at its end with `fill`.
    pub fn new(sequence: S, fill: S::Element) -> Self {
        let mut bytes = [0; 8];
        bytes[..size_of_val(&fill)].copy_from_slice(bytemuck::bytes_of(&fill));
        padded_with_bytes(sequence, bytes)
    }
}

/// Pads a sequence whose type is known only at run time. `fill` begins with the bytes of one element.
pub fn padded_with_bytes<S: SingleColumn>(sequence: S, fill: [u8; 8]) -> Padded<S> {
    Padded { sequence, fill, multiple: 1, is_2d: false }
}

impl<S: SingleColumn> Padded<S> {
    /// Rounds the padded length up to a multiple of `multiple`, which tensor cores like to be 8.
    ///
    /// Of a picture, a stack of masks or a row that is padded [`in_2d`](Self::in_2d), it rounds the height and the width.
    pub fn to_multiple_of(self, multiple: usize) -> Self {
        Self { multiple: multiple.max(1), ..self }
    }

    /// Pads the last two axes, as a picture's are, and not the first: for a segmentation mask, or an array of
    /// shape `[..., height, width]`.
    pub fn in_2d(self) -> Self {
        Self { is_2d: true, ..self }
    }

    /// Gives the batch a mask as well as the lengths.
    pub fn with_mask(self) -> Masked<S> {
        Masked(self)
    }

    /// Describes the values and the lengths, and returns the description of their mask.
    fn describe_with_lengths(
        &self,
        description: &mut Description,
        scratch: &mut Scratch,
    ) -> Result<ColumnSpec, BoxError> {
        let Self { fill, multiple, .. } = *self;
        let column = describe_sequence(&self.sequence, description, scratch)?;
        if column.conversion.is_some() || self.is_2d {
            if column.shape.len() < 2 {
                return Err(Mistake(format!("`in_2d` pads two axes, and the field is {column}")).into());
            }
            (column.margin, column.plane_margin) = (Some(Margin { fill, multiple }), None);
            let margin = Some(Margin { fill: [0; 8], multiple });
            let mask = ColumnSpec { margin, ..ColumnSpec::new(DType::Bool, &column.sides()) };
            description.columns.push(ColumnSpec::new(DType::I64, &[2]));
            return Ok(mask);
        }
        column.margin = column
            .plane_margin
            .map(|margin| if multiple > 1 { Margin { multiple, ..margin } } else { margin });
        let multiple = if column.margin.is_some() { 1 } else { multiple };
        column.stacking = Stacking::Padded { fill, multiple };
        let mask = ColumnSpec::new(DType::Bool, &column.shape[..1]);
        description.columns.push(ColumnSpec::new(DType::I64, &[]));
        Ok(mask.stacked_as(Stacking::Padded { fill: [0; 8], multiple }))
    }
}

impl<S: SingleColumn> Sample for Padded<S> {
    type Batch<B: Backend> = PaddedBatch<B, S::Element>;
    const NEEDS_WHOLE_BATCH: bool = true;

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        self.describe_with_lengths(description, scratch).map(drop)
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        if let Some(size) = row.picture_size() {
            self.sequence.write_columns(row)?;
            return size.map(|side| side as i64).write_columns(row);
        }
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
    /// As in [`PaddedBatch`].
    pub lengths: B::Tensor<i64>,
    /// Of shape `[samples, longest]`, or `[samples, height, width]` for pictures: true at values, false at padding.
    pub mask: B::Tensor<bool>,
}

impl<S: SingleColumn> Sample for Masked<S> {
    type Batch<B: Backend> = MaskedBatch<B, S::Element>;
    const NEEDS_WHOLE_BATCH: bool = true;

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        let mask = self.0.describe_with_lengths(description, scratch)?;
        description.columns.push(mask);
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
        let column = describe_sequence(&self.0, description, scratch)?;
        if column.conversion.is_some() {
            return Err(
                "pictures cannot be ragged; wrap them in `Padded`, or resize or crop them to one size".into(),
            );
        }
        // Rows that are joined along their heights are no longer pictures.
        (column.stacking, column.margin, column.is_interleaved) =
            (Stacking::Ragged, column.plane_margin, false);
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

/// Describes `sequence`, and returns its column, which has an axis to pad or join along.
fn describe_sequence<'a>(
    sequence: &impl SingleColumn,
    description: &'a mut Description,
    scratch: &mut Scratch,
) -> Result<&'a mut ColumnSpec, BoxError> {
    sequence.describe_columns(description, scratch)?;
    let column = description.columns.last_mut().expect("a single column describes itself");
    if column.shape.is_empty() {
        return Err("a single number has no length to pad or join along".into());
    }
    if column.is_resident {
        let cause = "`Padded` and `Ragged` cannot be made on the device; leave them or `resident` out";
        return Err(Mistake(cause.into()).into());
    }
    Ok(column)
}
