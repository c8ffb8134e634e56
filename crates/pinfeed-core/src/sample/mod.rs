//! Samples: values that describe their columns, write one row of each, and name their batch type.

mod assemble;
mod describe;
mod field;
mod group;
mod host_value;
mod optional;
mod plain;
mod sequence;
mod shaped;

pub use assemble::Assembler;
pub(crate) use assemble::HostValues;
pub(crate) use describe::Stacking;
pub use describe::{ColumnSpec, Description};
pub use field::Field;
pub use host_value::OnHost;
pub use optional::OptionalBatch;
pub use sequence::{Masked, MaskedBatch, Padded, PaddedBatch, Ragged, RaggedBatch};
pub use shaped::Shaped;

use crate::BoxError;
use crate::ring::{Backend, RowWriter};

/// What a loader can stack into batches: a [`Field`], a number, an image, or a group of them.
///
/// | In a sample | In its batch of `N` |
/// |---|---|
/// | a number or a `bool` | a tensor `[N]` |
/// | a `Vec` or an array of `K` numbers | a tensor `[N, K]` |
/// | [`Shaped`], an array's row, or a [`Field`] | a tensor `[N, ...]` |
/// | an image | a tensor `[N, C, H, W]` |
/// | [`Padded`], [`Masked`], [`Ragged`] | [`PaddedBatch`], [`MaskedBatch`], [`RaggedBatch`] |
/// | an `Option` of a field | [`OptionalBatch`] |
/// | `String`, `PathBuf`, [`OnHost`] | a `Vec` of them |
/// | a tuple of up to 8 samples, or a `Vec` of views | a tuple or a `Vec` of their batches |
/// | a struct `Pet` with `#[derive(Sample)]` | a struct `PetBatch<B>` with the same fields |
///
/// Do not implement this trait by hand: its methods are not part of the public API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stacked into a batch",
    note = "a sample is a number, a `Vec` of numbers, an image, an array row or a `Field`; or a tuple of them, or a struct with `#[derive(Sample)]`",
    note = "cast `usize` to `i64`; wrap other values in `OnHost` to get them back as a `Vec`",
    note = "a closure that returns a `Result` belongs in `try_map`",
    note = "`Option`, `Padded` and `Ragged` take one field, never a tuple or a struct"
)]
pub trait Sample: Send + Sized + 'static {
    /// A batch of these samples on the backend `B`: the same structure, holding tensors.
    type Batch<B: Backend>;

    /// Whether the batch's layout depends on all its samples, so that none can be written until
    /// all are loaded.
    #[doc(hidden)]
    const NEEDS_WHOLE_BATCH: bool = false;

    /// Lists the columns. `write` and `assemble` take them in the same order.
    #[doc(hidden)]
    fn describe(&self, description: &mut Description) -> Result<(), BoxError>;

    #[doc(hidden)]
    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError>;

    #[doc(hidden)]
    fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B>;
}

/// A sample that is exactly one column, whose batch is one tensor.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a single tensor's row",
    note = "`Option`, `Padded` and `Ragged` take one field; wrap each field of a group by itself",
    note = "a tensor cannot hold `usize`; cast it to `i64`"
)]
pub trait SingleColumn: Sample {
    /// The tensor's element type.
    type Element;
}

/// A sample that a `Vec` holds as several views. Numbers are not: a `Vec` of them is one row.
#[diagnostic::on_unimplemented(message = "a `Vec` of `{Self}` cannot be stacked into a batch")]
pub trait ListItem: Sample {}
