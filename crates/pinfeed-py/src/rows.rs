//! A whole batch of an array's rows as one leaf. A row of a few numbers takes less time to copy than to describe.

use numpy::{PyReadonlyArray1, PyUntypedArray};
use pinfeed::DType;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::arrays::Values;

#[derive(Clone)]
pub struct Rows {
    /// The bytes of all rows, and the shape of the chosen ones.
    values: Values,
    /// Each is that of a row.
    indices: Vec<usize>,
}

impl Rows {
    pub fn of(array: &Bound<'_, PyUntypedArray>, indices: PyReadonlyArray1<'_, usize>) -> PyResult<Self> {
        let (mut values, indices) = (Values::of(array)?, indices.as_array().to_vec());
        match values.shape.first_mut() {
            Some(rows) if indices.iter().all(|index| index < rows) => *rows = indices.len(),
            _ => return Err(PyIndexError::new_err("the array has no such rows")),
        }
        Ok(Self { values, indices })
    }

    pub fn dtype(&self) -> DType {
        self.values.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.values.shape
    }

    pub fn write(&self, out: &mut [u8]) {
        let (Some(len @ 1..), all) = (out.len().checked_div(self.indices.len()), &*self.values.bytes) else {
            return;
        };
        for (row, index) in out.chunks_exact_mut(len).zip(&self.indices) {
            row.copy_from_slice(&all[index * len..][..len]);
        }
    }
}
