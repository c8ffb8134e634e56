//! Numbers, and arrays and `Vec`s of them, as samples.

use half::{bf16, f16};

use super::{Field, ListItem, SingleColumn};
use crate::layout::ColumnSpec;
use crate::{BoxError, Element, Scratch, single_column_sample};

impl<E: Element, const N: usize> Field for [E; N] {
    type Element = E;
    const WRITES_WHOLE_ROW: bool = true;

    fn shape(&self) -> impl AsRef<[usize]> {
        [N]
    }

    fn write(&self, row: &mut [E], _: &mut Scratch) -> Result<(), BoxError> {
        row.copy_from_slice(self);
        Ok(())
    }
}

// These are not `Field`s, which would make a `Vec` of numbers a list of views as well as a row.
macro_rules! plain_sample {
    ($ty:ty, $element:ty, |$value:ident| $shape:expr, $elements:expr) => {
        impl SingleColumn for $ty {
            type Element = $element;

            #[inline]
            fn spec(&self, _: &mut Scratch) -> Result<ColumnSpec, BoxError> {
                #[allow(unused_variables, reason = "a number's shape does not depend on it")]
                let $value = self;
                Ok(ColumnSpec::new(<$element>::DTYPE, &$shape))
            }

            #[inline]
            fn write_row(&self, row: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
                let $value = self;
                row.copy_from_slice(bytemuck::cast_slice($elements));
                Ok(())
            }
        }

        single_column_sample!([] $ty => $element);
    };
}

macro_rules! plain_samples {
    ($($element:ty),*) => {$(
        plain_sample!($element, $element, |number| [], std::slice::from_ref(number));
        plain_sample!(Vec<$element>, $element, |row| [row.len()], row);
        impl ListItem for Vec<$element> {}
    )*};
}

plain_samples!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
