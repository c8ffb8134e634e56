//! Arrays over memory that another library owns.

use pinfeed_core::{DType, Result};

use super::AnyArray;
use super::any::Origin;
use super::layout::{ByteOrder, Layout};
use super::stored::Region;
use crate::{Blob, Bytes};

/// The array whose first value starts `memory`. `strides` are in bytes, and messages call it `name`.
pub fn array_in_memory(
    name: &'static str,
    memory: impl AsRef<[u8]> + Send + 'static,
    dtype: DType,
    shape: Vec<usize>,
    strides: Vec<usize>,
) -> Result<AnyArray> {
    let (origin, region) = (Origin::Memory(name), Region::from(Blob::from(Bytes::from_owner(memory))));
    let stored = Layout::strided(dtype, ByteOrder::NATIVE, shape, strides, 0)
        .and_then(|layout| region.place(layout))
        .map_err(|cause| origin.error(cause))?;
    AnyArray::new(origin, stored)
}
