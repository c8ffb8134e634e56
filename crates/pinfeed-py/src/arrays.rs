//! NumPy's arrays, in both directions and without a copy.

use std::slice;

use numpy::{PyArray1, PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods, ndarray};
use pinfeed::{AnyElement, Bytes, DType, HostTensor};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::interpreter;

/// Values in row-major order.
#[derive(Clone)]
pub struct Values<B = Bytes> {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub bytes: B,
}

impl Values {
    /// A view of a C-contiguous array in this machine's byte order. Two bytes of `void` are a bf16.
    pub fn of(array: &Bound<'_, PyUntypedArray>) -> PyResult<Self> {
        let dtype = dtype_of(&array.dtype())?;
        if !array.is_c_contiguous() {
            return Err(PyTypeError::new_err("no batch holds an array that is not contiguous"));
        }
        // SAFETY: we hold the GIL, and this is an array.
        let start = unsafe { (*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data } as usize;
        let view = ArrayView { start, len: array.len() * dtype.size(), _array: array.clone().unbind() };
        Ok(Self { dtype, shape: array.shape().into(), bytes: Bytes::from_owner(view) })
    }

    /// Of whatever NumPy makes an array of.
    pub fn of_any(values: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::of(interpreter::call(values.py(), "numpy", "ascontiguousarray", (values,))?.cast()?)
    }
}

pub fn dtype_of(descriptor: &Bound<'_, PyArrayDescr>) -> PyResult<DType> {
    use DType::*;
    let types: &[DType] = match descriptor.kind() {
        _ if descriptor.is_native_byteorder() == Some(false) => &[],
        b'b' => &[Bool],
        b'u' => &[U8, U16, U32, U64],
        b'i' => &[I8, I16, I32, I64],
        b'f' => &[F16, F32, F64],
        b'V' if !descriptor.has_fields() => &[BF16],
        _ => &[],
    };
    let dtype = types.iter().copied().find(|dtype| dtype.size() == descriptor.itemsize());
    dtype.ok_or_else(|| PyTypeError::new_err(format!("no batch holds an array of {descriptor}")))
}

struct ArrayView {
    start: usize,
    len: usize,
    _array: Py<PyUntypedArray>,
}

impl AsRef<[u8]> for ArrayView {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: NumPy does not move the memory of an array that something refers to. That nobody writes to it
        // while it is being loaded is a documented condition, as it is for NumPy's own calls without the GIL.
        if self.len == 0 { &[] } else { unsafe { slice::from_raw_parts(self.start as *const u8, self.len) } }
    }
}

/// A tensor as `pinfeed._outputs` takes it: its bytes or a device's tensor, its type, its shape, and whether it
/// holds pictures with their channels last.
pub type Column = (Py<PyAny>, String, Vec<usize>, bool);

impl Values<Vec<u8>> {
    pub fn into_column(self, py: Python<'_>, is_channels_last: bool) -> Column {
        (
            PyArray1::from_vec(py, self.bytes).into_any().unbind(),
            self.dtype.to_string(),
            self.shape,
            is_channels_last,
        )
    }
}

/// The base of an array, which returns its memory to the ring when the last view of it dies.
#[pyclass(frozen)]
struct Lent(#[allow(dead_code, reason = "it is only kept")] HostTensor<AnyElement>);

pub fn lend(py: Python<'_>, mut tensor: HostTensor<AnyElement>) -> PyResult<Column> {
    let (layout, start) = (tensor.layout().clone(), tensor.as_mut_ptr());
    let base = Bound::new(py, Lent(tensor))?.into_any();
    // SAFETY: the bytes stay where they are for as long as `base` lives, and nothing else uses them.
    let bytes = unsafe {
        PyArray1::borrow_from_array(
            &ndarray::ArrayView1::from_shape_ptr(layout.bytes(), start.cast_const()),
            base,
        )
    };
    Ok((
        bytes.into_any().unbind(),
        layout.dtype().to_string(),
        layout.shape().into(),
        layout.is_channels_last(),
    ))
}
