//! The traits of all samples.

use super::Assembler;
use crate::layout::{ColumnSpec, Description, Frame};
use crate::residence::StoredRow;
use crate::rows::RowWriter;
use crate::{Backend, BoxError, Scratch};

/// What a loader can stack into batches: a [`Field`](crate::Field), a number, an image, or a group of them.
///
/// | In a sample | In its batch of `N` |
/// |---|---|
/// | a number or a `bool` | a tensor `[N]` |
/// | a `Vec` or an array of `K` numbers | a tensor `[N, K]` |
/// | [`Shaped`](crate::Shaped), an array's row, or a [`Field`](crate::Field) | a tensor `[N, ...]` |
/// | an image | a tensor `[N, C, H, W]` |
/// | [`Padded`](crate::Padded), [`Masked`](crate::Masked), [`Ragged`](crate::Ragged) | [`PaddedBatch`](crate::PaddedBatch), [`MaskedBatch`](crate::MaskedBatch), [`RaggedBatch`](crate::RaggedBatch) |
/// | [`PackedRow`](crate::PackedRow) | [`PackedBatch`](crate::PackedBatch) |
/// | an `Option` of a field | [`OptionalBatch`](crate::OptionalBatch) |
/// | `String`, `PathBuf`, [`OnHost`](crate::OnHost) | a `Vec` of them |
/// | a tuple of up to 8 samples, or a `Vec` of views | a tuple or a `Vec` of their batches |
/// | a struct `Pet` with `#[derive(Sample)]` | a struct `PetBatch<B>` with the same fields |
/// | a [`Record`](crate::Record), whose fields are named at run time | a [`RecordBatch`](crate::RecordBatch) |
///
/// Do not implement this trait by hand: its methods are not part of the public API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stacked into a batch",
    note = "a sample is a number, a `Vec` of numbers, an image, an array row or a `Field`; or a tuple of them, or a struct with `#[derive(Sample)]`",
    note = "cast `usize` to `i64`; wrap other values in `OnHost` to get them back as a `Vec`",
    note = "a closure that returns a `Result` belongs in `try_map`",
    note = "`Option`, `Padded` and `Ragged` take one field, never a tuple or a struct"
)]
// The methods are in scope wherever the prelude is, so their names must be ones that no other trait has.
pub trait Sample: Send + Sized + 'static {
    /// A batch of these samples on the backend `B`: the same structure, holding tensors.
    type Batch<B: Backend>;

    /// Whether the batch's layout depends on all its samples, so that none can be written until
    /// all are loaded.
    #[doc(hidden)]
    const NEEDS_WHOLE_BATCH: bool = false;

    /// Lists the columns, which the other two methods take in the same order.
    #[doc(hidden)]
    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError>;

    #[doc(hidden)]
    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError>;

    #[doc(hidden)]
    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B>;
}

/// A sample that is exactly one column, whose batch is one tensor. `single_column_sample!` makes it a `Sample`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a single tensor's row",
    note = "`Option`, `Padded` and `Ragged` take one field; wrap each field of a group by itself",
    note = "a tensor cannot hold `usize`; cast it to `i64`"
)]
pub trait SingleColumn: Sample {
    /// The tensor's element type.
    type Element;

    /// The row's type and shape.
    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError>;

    /// Sets every byte of `row`, which is aligned for its elements. A picture's is its interleaved u8 pixels.
    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError>;

    /// As [`write_row`](Self::write_row), into planes that are padded to `frame`. It sets the margins too.
    fn write_framed(&self, row: &mut [u8], frame: Frame<'_>, scratch: &mut Scratch) -> Result<(), BoxError> {
        frame.pad(row, |row| self.write_row(row, scratch))
    }

    /// For a resident loader: the part of an array that the row shows. The error says why no device can make it.
    #[inline]
    fn stored_row(&self) -> Result<Option<StoredRow<'_>>, BoxError> {
        Ok(None)
    }

    /// Adds its column to `description`.
    #[inline]
    fn describe_column(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        let mut spec = self.spec(scratch)?;
        if let Some(residence) = &scratch.residence {
            // Checked on any backend, so that a program that works on a CPU works on a GPU.
            spec.is_resident = match self.stored_row()? {
                Some(StoredRow::Values { bytes, may_be_computed: true, .. }) => {
                    residence.offset_of(bytes).is_some()
                }
                Some(StoredRow::Values { bytes, dtype, .. }) => {
                    residence.row_record(bytes, dtype).map(|_| true)?
                }
                Some(StoredRow::Window(window)) => residence.window_record(&window).map(|_| true)?,
                None => false,
            };
        }
        description.columns.push(spec);
        Ok(())
    }

    /// Writes its row, or the record from which the device makes that.
    #[inline]
    fn write_column(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        if row.is_gathered() {
            return row.stored(self.stored_row()?.ok_or("the row is no longer part of an array")?);
        }
        row.framed_column(|bytes, frame, scratch| match frame {
            None => self.write_row(bytes, scratch),
            Some(frame) => self.write_framed(bytes, frame, scratch),
        })
    }
}

/// Makes a [`SingleColumn`] a [`Sample`]: `single_column_sample!([E: Element] Shaped<E> => E)`.
// One impl for them all would clash with that for `Vec`s of views, as a `Vec` of numbers is a single column.
#[doc(hidden)]
#[macro_export]
macro_rules! single_column_sample {
    ($(#[$attribute:meta])* [$($generics:tt)*] $ty:ty => $element:ty) => {
        $(#[$attribute])*
        impl<$($generics)*> $crate::Sample for $ty {
            type Batch<B: $crate::Backend> = B::Tensor<$element>;

            #[inline]
            fn describe_columns(
                &self,
                description: &mut $crate::internal::Description,
                scratch: &mut $crate::Scratch,
            ) -> Result<(), $crate::BoxError> {
                $crate::internal::SingleColumn::describe_column(self, description, scratch)
            }

            #[inline]
            fn write_columns(&self, row: &mut $crate::internal::RowWriter<'_>) -> Result<(), $crate::BoxError> {
                $crate::internal::SingleColumn::write_column(self, row)
            }

            fn assemble_batch<B: $crate::Backend>(batch: &mut $crate::internal::Assembler<B>) -> Self::Batch<B> {
                batch.tensor()
            }
        }
    };
}

/// A sample that a `Vec` holds as several views. Numbers are not: a `Vec` of them is one row.
#[diagnostic::on_unimplemented(message = "a `Vec` of `{Self}` cannot be stacked into a batch")]
pub trait ListItem: Sample {}
