//! What Python holds beside pictures, and a worker computes: masks, rasters and sounds.
//!
//! These classes are public as they stand, so their doc comments are Python's docstrings.

mod masks;
mod objects;
mod raster;
mod sound;

use std::sync::Arc;

pub use masks::{Mask, MaskStack};
pub use objects::{Objects, Targets};
use pinfeed::{BoxError, Image, Scratch};
use pinfeed_core::internal::{ColumnSpec, Frame, SingleColumn};
use pyo3::PyClass;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
pub use raster::Raster;
pub use sound::{Mel, Sound};

use crate::error::Result;
use crate::leaf::Leaf;
use crate::picture::{PyPicture, with_context};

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
    pub dtype: pinfeed::DType,
    pub shape: Vec<usize>,
}

impl Lazy {
    /// An object of the subclass `class`.
    fn subclass<C: PyClass<BaseType = Self>>(self, py: Python<'_>, class: C) -> Result<Py<C>> {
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
        let leaf = Leaf::Lazy(Box::new(self.clone()));
        let column = py.detach(|| with_context(|ctx| leaf.compute(ctx.scratch())))?.into_column(py);
        Ok(py.import("pinfeed._outputs")?.call_method1("as_numpy", (column, dtype))?)
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let Self { dtype, shape, .. } = this.get();
        Ok(format!("{}({dtype} {shape:?})", this.get_type().name()?))
    }
}

/// What labels follow: a `pinfeed.Image`, or a raster.
#[derive(FromPyObject)]
pub enum Followed {
    Image {
        #[pyo3(attribute("_picture"))]
        picture: Py<PyPicture>,
    },
    Raster(Py<Raster>),
}

impl Followed {
    fn image(&self) -> &Image {
        match self {
            Self::Image { picture } => &picture.get().0.image,
            Self::Raster(raster) => raster.get().0.frame(),
        }
    }
}
