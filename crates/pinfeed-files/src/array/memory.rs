//! Arrays of another library's values.

use std::path::Path;
use std::sync::Arc;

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
    array_of(Origin::Memory(name), values.into(), dtype, shape)
}

/// The same for values that were parsed from the file at `path`.
pub(crate) fn parsed_array(
    path: &Path,
    warnings: &[Arc<str>],
    values: Bytes,
    dtype: DType,
    shape: Vec<usize>,
) -> Result<AnyArray> {
    array_of(
        Origin::File { path: path.into(), member: None, warnings: warnings.into() },
        values,
        dtype,
        shape,
    )
}

fn array_of(origin: Origin, values: Bytes, dtype: DType, shape: Vec<usize>) -> Result<AnyArray> {
    let region = Region::from(Blob::from(values));
    let stored = Layout::row_major(dtype, ByteOrder::NATIVE, shape, 0)
        .and_then(|layout| region.place(layout))
        .map_err(|cause| origin.error(cause))?;
    AnyArray::new(origin, stored)
}
