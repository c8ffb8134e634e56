//! Arrays of another library's values.

use pinfeed_core::{DType, Result};

use super::AnyArray;
use super::any::Origin;
use super::layout::{ByteOrder, Layout};
use super::stored::Region;
use crate::{Blob, Bytes};

/// The array of `values`, which are in row-major order. Messages call it `name`.
pub fn array_in_memory(
    name: &'static str,
    values: impl Into<Bytes>,
    dtype: DType,
    shape: Vec<usize>,
) -> Result<AnyArray> {
    let (origin, region) = (Origin::Memory(name), Region::from(Blob::from(values.into())));
    let stored = Layout::row_major(dtype, ByteOrder::NATIVE, shape, 0)
        .and_then(|layout| region.place(layout))
        .map_err(|cause| origin.error(cause))?;
    AnyArray::new(origin, stored)
}
