//! Fields: values that write themselves into their row of a tensor.

use super::{ListItem, SingleColumn};
use crate::layout::ColumnSpec;
use crate::residence::StoredRow;
use crate::{BoxError, DType, Element, Scratch, single_column_sample};

/// One row of one tensor, written straight into the batch. Implement it for a codec of your own.
///
/// ```
/// # use pinfeed_core::{BoxError, Field, Scratch};
/// struct OneHot(usize);
///
/// impl Field for OneHot {
///     type Element = f32;
///
///     fn shape(&self) -> impl AsRef<[usize]> {
///         [10]
///     }
///
///     fn write(&self, row: &mut [f32], _: &mut Scratch) -> Result<(), BoxError> {
///         *row.get_mut(self.0).ok_or("the class is above 9")? = 1.0;
///         Ok(())
///     }
/// }
/// ```
// Where it works out a batch's type, rustc reports a type that is no `Sample` as not being a `Field`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a field that a batch can hold",
    note = "a tensor cannot hold `usize`; cast it to `i64`",
    note = "give a struct `#[derive(Sample)]`, and wrap other values in `OnHost` to get them back as a `Vec`",
    note = "`Option`, `Padded` and `Ragged` take one field, never a tuple or a struct"
)]
pub trait Field: Send + 'static {
    /// The tensor's element type.
    type Element: Element;

    /// Set this if `write` sets every element. The row may then start with an earlier batch's values,
    /// which saves zeroing it.
    const WRITES_WHOLE_ROW: bool = false;

    /// The row's shape. The batch's tensor has one more axis, in front.
    fn shape(&self) -> impl AsRef<[usize]>;

    /// Writes the row, on a worker. It starts as zeros, and holds [`shape`](Self::shape) in row-major order.
    fn write(&self, row: &mut [Self::Element], scratch: &mut Scratch) -> Result<(), BoxError>;

    #[doc(hidden)]
    #[inline]
    fn stored_values(&self) -> Option<StoredRow<'_>> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<F: Field> SingleColumn for F {
    type Element = F::Element;

    #[inline]
    fn spec(&self, _: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        Ok(ColumnSpec::new(F::Element::DTYPE, self.shape().as_ref()))
    }

    #[inline]
    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        // Slots are reused, and old bytes need not be valid as `bool`.
        if !F::WRITES_WHOLE_ROW || F::Element::DTYPE == DType::Bool {
            row.fill(0);
        }
        self.write(bytemuck::checked::cast_slice_mut(row), scratch)
    }

    #[inline]
    fn stored_row(&self) -> Result<Option<StoredRow<'_>>, BoxError> {
        Ok(self.stored_values())
    }
}

single_column_sample!(#[diagnostic::do_not_recommend] [F: Field] F => F::Element);

#[diagnostic::do_not_recommend]
impl<F: Field> ListItem for F {}
