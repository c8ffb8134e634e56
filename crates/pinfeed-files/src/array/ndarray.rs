//! Arrays of the `ndarray` crate as [`Row`]s, for each version of it.

use pinfeed_core::Element;

use super::{AnyRow, Row};
use crate::Bytes;

macro_rules! rows_from {
    ($feature:literal, $ndarray:ident) => {
        #[cfg(feature = $feature)]
        const _: () = {
            use $ndarray::{ArcArray, ArrayBase, DataOwned, Dimension};

            /// Holds an array in row-major order.
            struct Owner<E, D>(ArcArray<E, D>);

            impl<E: Element, D: Dimension> AsRef<[u8]> for Owner<E, D> {
                fn as_ref(&self) -> &[u8] {
                    bytemuck::cast_slice(self.0.as_slice().expect("the order is row-major"))
                }
            }

            /// With an `ndarray-*` feature: the whole array as one row, to make an image of it, say.
            /// It is copied only if it is not in row-major order.
            impl<E: Element, S: DataOwned<Elem = E>, D: Dimension + 'static> From<ArrayBase<S, D>> for Row<E> {
                fn from(array: ArrayBase<S, D>) -> Self {
                    let shape = array.raw_dim();
                    let row_major = match array.is_standard_layout() {
                        true => array.into_shared(),
                        false => array.as_standard_layout().into_owned().into_shared(),
                    };
                    row(Bytes::from_owner(Owner(row_major)), shape.slice())
                }
            }
        };
    };
}

rows_from!("ndarray-0_16", ndarray_0_16);
rows_from!("ndarray-0_17", ndarray_0_17);

fn row<E: Element>(bytes: Bytes, shape: &[usize]) -> Row<E> {
    AnyRow::new(bytes, shape, E::DTYPE, E::DTYPE)
        .expect("nothing is cast")
        .typed()
        .expect("it was made as `E`")
}
