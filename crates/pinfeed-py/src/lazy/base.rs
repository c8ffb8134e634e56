//! The class that the others extend, which is all that a worker sees of them.

use std::sync::Arc;

use pinfeed::{BoxError, DType, Scratch};
use pinfeed_core::internal::{ColumnSpec, Frame, SingleColumn};
use pinfeed_files::zeroed;
use pyo3::PyClass;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::Values;
use crate::error::Result;
use crate::interpreter;
use crate::picture::with_context;

/// A `SingleColumn` of any type.
pub trait Row: Send + Sync {
    fn row_spec(&self, scratch: &mut Scratch) -> Written<ColumnSpec>;
    fn write(&self, row: &mut [u8], frame: Option<Frame<'_>>, scratch: &mut Scratch) -> Written<()>;
}

type Written<T> = std::result::Result<T, BoxError>;

impl<T: SingleColumn + Sync> Row for T {
    fn row_spec(&self, scratch: &mut Scratch) -> Written<ColumnSpec> {
        self.spec(scratch)
    }

    fn write(&self, row: &mut [u8], frame: Option<Frame<'_>>, scratch: &mut Scratch) -> Written<()> {
        match frame {
            Some(frame) => self.write_framed(row, frame, scratch),
            None => self.write_row(row, scratch),
        }
    }
}

/// An array that a loader's workers compute, without the GIL. `numpy.asarray` computes it at once.
#[derive(Clone)]
#[pyclass(frozen, subclass, module = "pinfeed")]
pub struct Lazy {
    pub row: Arc<dyn Row>,
    pub dtype: DType,
    pub shape: Vec<usize>,
}

impl Lazy {
    /// Its tensor, outside any batch.
    pub fn compute(&self, scratch: &mut Scratch) -> Written<Values<Vec<u8>>> {
        self.row.row_spec(scratch)?;
        let mut bytes =
            zeroed(self.shape.iter().fold(self.dtype.size(), |len, &axis| len.saturating_mul(axis)))?;
        self.row.write(&mut bytes, None, scratch)?;
        Ok(Values { dtype: self.dtype, shape: self.shape.clone(), bytes })
    }

    /// An object of the subclass `class`.
    pub fn subclass<C: PyClass<BaseType = Self>>(self, py: Python<'_>, class: C) -> Result<Py<C>> {
        Ok(Py::new(py, PyClassInitializer::from(self).add_subclass(class))?)
    }
}

#[pymethods]
impl Lazy {
    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Py<PyAny>>,
        #[allow(unused_variables, reason = "the array is always new")] copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        let column = py.detach(|| with_context(|ctx| self.compute(ctx.scratch())))?.into_column(py, false);
        Ok(interpreter::call(py, "pinfeed._outputs", "as_numpy", (column, dtype))?)
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let Self { dtype, shape, .. } = this.get();
        Ok(format!("{}({dtype} {shape:?})", this.get_type().name()?))
    }
}
