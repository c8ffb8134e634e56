//! The backend: NumPy's arrays in ordinary memory, and on a GPU whatever tensors Python makes for us.

use std::ffi::c_void;
use std::sync::Arc;

use pinfeed::backend::{ColumnLayout, DeviceStream, DeviceTensor, Gpu};
use pinfeed::{AnyElement, Backend, BoxError, DType, HostTensor};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arrays::{self, Column};
use crate::interpreter::attach;

#[derive(Clone, Debug)]
pub struct PyBackend {
    /// Whether integers of 64 bits arrive in 32, as JAX wants them by default.
    pub narrows: bool,
    /// A GPU's number, and a `pinfeed._outputs.Cuda` for it.
    pub cuda: Option<(usize, Arc<Py<PyAny>>)>,
}

#[derive(Debug)]
pub enum Tensor {
    Host(HostTensor<AnyElement>),
    Device(Column),
    /// What a batch has beside its tensors.
    Number(usize),
}

impl Tensor {
    pub fn into_column(self, py: Python<'_>) -> PyResult<Column> {
        match self {
            Self::Host(tensor) => arrays::lend(py, tensor),
            Self::Device(column) => Ok(column),
            Self::Number(number) => Ok((number.into_py_any(py)?, String::new(), Vec::new(), false)),
        }
    }
}

impl PyBackend {
    fn framework(&self) -> Result<&(usize, Arc<Py<PyAny>>), BoxError> {
        Ok(self.cuda.as_ref().ok_or("the loader has no GPU")?)
    }
}

impl Backend for PyBackend {
    type Column = Tensor;
    type Tensor<E> = Tensor;

    fn element_type(&self, written: DType) -> DType {
        match written {
            DType::I64 if self.narrows => DType::I32,
            DType::U64 if self.narrows => DType::U32,
            _ => written,
        }
    }

    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Tensor, BoxError> {
        Ok(Tensor::Host(column))
    }

    fn tensor<E>(column: Tensor) -> Tensor {
        column
    }

    fn gpu(&self) -> Result<Option<Gpu>, BoxError> {
        self.cuda.as_ref().map(|&(ordinal, _)| pinfeed::backend::cuda(ordinal)).transpose()
    }

    fn empty(&self, layout: &ColumnLayout) -> Result<DeviceTensor<Tensor>, BoxError> {
        let ((ordinal, framework), dtype) = (self.framework()?, layout.dtype().to_string());
        let (tensor, address, bytes) =
            attach(|py| framework.call_method1(py, "empty", (&dtype, layout.shape()))?.extract(py))?;
        let tensor = Tensor::Device((tensor, dtype, layout.shape().into(), layout.is_channels_last()));
        // SAFETY: `Cuda.empty` gives a new dense tensor from torch's allocator, which works in the primary context and
        // reuses a block only on the stream that was current when the block was made.
        Ok(unsafe { DeviceTensor::new(tensor, *ordinal, address, bytes) })
    }

    fn current_stream(&self) -> Result<DeviceStream, BoxError> {
        let (ordinal, framework) = self.framework()?;
        let handle: usize = attach(|py| framework.call_method0(py, "current_stream")?.extract(py))?;
        // SAFETY: it is torch's current stream on our device.
        Ok(unsafe { DeviceStream::new(*ordinal, handle as *mut c_void) })
    }
}
