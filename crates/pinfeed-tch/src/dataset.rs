//! A CPU tensor as a data set.
//!
//! Any handle on a tensor's storage can write to it or free it by resizing, and tch cannot tell whether
//! there are others. So workers read a clone that nobody else can reach. libtorch makes that clone
//! copy-on-write: the memory is shared until another handle writes, and that handle then gets the copy.

use std::ffi::c_void;
use std::{ptr, slice};

use pinfeed_core::{DType, Error, Result};
use pinfeed_files::{AnyArray, array_in_memory};
use tch::{Device, Kind, TchError, Tensor};

use crate::form::first_line;

// From libtorch's stable C interface. tch's own `data_ptr` is for writing, and so would make the copy.
unsafe extern "C" {
    fn torch_get_const_data_ptr(tensor: *const c_void, data: *mut *const c_void) -> i32;
}

const NAME: &str = "tensor";

/// A data set of a CPU tensor's rows, along its first axis. Zip two for PyTorch's `TensorDataset`.
///
/// It holds the values as they are now, without a gradient, and shares the tensor's memory. You may
/// drop the tensor or change it: libtorch copies it for you at the first change. A tensor over memory
/// that libtorch does not own, such as one from `from_blob`, is copied at once.
///
/// It is an error if the tensor is on a GPU, is sparse, has no axes, or is not of an element type.
///
/// ```
/// # use pinfeed_core::{Dataset, Loader};
/// # use pinfeed_tch::{Tch, from_tensor};
/// use tch::{Device, Tensor, kind};
///
/// let inputs = Tensor::randn([100, 8], kind::FLOAT_CPU);
/// let labels = Tensor::randint(10, [100], kind::INT64_CPU);
/// let samples = from_tensor(&inputs)?.zip(from_tensor(&labels)?)?;
/// let loader = Loader::builder(samples).batch_size(25).shuffle(true).build(Tch::new(Device::Cpu))?;
/// for batch in &loader {
///     let (inputs, labels) = batch?;
///     assert_eq!((inputs.size(), labels.size()), (vec![25, 8], vec![25]));
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub fn from_tensor(tensor: &Tensor) -> Result<AnyArray> {
    let refuse = |cause: String| Error::argument(format!("{NAME}: {cause}"));
    let dtype = check(tensor).map_err(refuse)?;
    let snapshot = Snapshot::of(tensor, dtype).map_err(|error| refuse(first_line(&error)))?;
    let (shape, strides) = (snapshot.shape.clone(), snapshot.strides.clone());
    array_in_memory(NAME, snapshot, dtype, shape, strides)
}

/// The element type, if the tensor's values lie in ordinary memory.
fn check(tensor: &Tensor) -> Result<DType, String> {
    if !tensor.defined() {
        return Err("it is undefined".into());
    }
    let device = tensor.device();
    if device != Device::Cpu {
        return Err(format!("it is on Device::{device:?}; move it with `to_device(Device::Cpu)`"));
    }
    // This fails for all tensors without strides, where asking for their strides would panic.
    if tensor.f_as_strided([0], [1], 0).is_err() {
        return Err("it is sparse, or in some other way not dense; convert it with `to_dense`".into());
    }
    Ok(match tensor.f_kind().map_err(|error| first_line(&error))? {
        Kind::Bool => DType::Bool,
        Kind::Uint8 => DType::U8,
        Kind::Int8 => DType::I8,
        Kind::Int16 => DType::I16,
        Kind::Int => DType::I32,
        Kind::Int64 => DType::I64,
        Kind::Half => DType::F16,
        Kind::BFloat16 => DType::BF16,
        Kind::Float => DType::F32,
        Kind::Double => DType::F64,
        other => return Err(format!("no batch holds Kind::{other:?}; convert it with `to_kind`")),
    })
}

/// The only handle on a storage. It is never used, so the memory stays as it is until the drop.
struct Snapshot {
    _tensor: Tensor,
    shape: Vec<usize>,
    /// In bytes.
    strides: Vec<usize>,
    /// From the first value to the end of the last. They live as long as the tensor, and no longer.
    bytes: *const [u8],
}

// SAFETY: a tensor may be sent between threads, and `bytes` is only read.
unsafe impl Send for Snapshot {}

impl Snapshot {
    fn of(tensor: &Tensor, dtype: DType) -> Result<Self, TchError> {
        // A view can be marked as negated, and its memory then holds other values than it does.
        let values = tensor.f_detach()?.f_resolve_neg()?;
        let tensor = values.f_internal_lazy_clone().or_else(|_| copy(&values))?;
        let shape: Vec<_> = tensor.size().into_iter().map(|length| length as usize).collect();
        let strides: Vec<_> = tensor.stride().into_iter().map(|step| step as usize * dtype.size()).collect();
        let bytes = if shape.contains(&0) {
            ptr::from_ref::<[u8]>(&[])
        } else {
            let last: usize = shape.iter().zip(&strides).map(|(length, step)| (length - 1) * step).sum();
            ptr::slice_from_raw_parts(first_value(&tensor)?, last + dtype.size())
        };
        Ok(Self { _tensor: tensor, shape, strides, bytes })
    }
}

impl AsRef<[u8]> for Snapshot {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the pointer is not null, strides are never negative, and libtorch keeps a view within
        // its storage. `_tensor` keeps that memory alive, and other storages copy it before they write.
        unsafe { slice::from_raw_parts(self.bytes.cast(), self.bytes.len()) }
    }
}

fn copy(tensor: &Tensor) -> Result<Tensor, TchError> {
    let mut copy = Tensor::f_empty(tensor.size(), (tensor.f_kind()?, Device::Cpu))?;
    copy.f_copy_(tensor)?;
    Ok(copy)
}

fn first_value(tensor: &Tensor) -> Result<*const u8, TchError> {
    let mut data = ptr::null();
    // SAFETY: the handle is a live `at::Tensor`. libtorch writes one pointer, or else fails by its status.
    let status = unsafe { torch_get_const_data_ptr(tensor.as_ptr().cast(), &mut data) };
    if status != 0 || data.is_null() {
        return Err(TchError::Torch("its values are not in memory".into()));
    }
    Ok(data.cast())
}
