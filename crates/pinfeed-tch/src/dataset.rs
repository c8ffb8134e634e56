//! A CPU tensor as a data set.
//!
//! Any handle on a tensor's storage can write to it or free it by resizing, and tch cannot tell whether
//! there are others. So workers read a copy. libtorch's copy-on-write would not do: tch reads through the
//! pointer for writing, which makes the copy, and without a lock.

use pinfeed_core::{DType, Error, Result};
use pinfeed_files::{AnyArray, array_in_memory};
use tch::{Device, Tensor};

use crate::form::{dtype_of, first_line};

const NAME: &str = "tensor";

/// A data set of a CPU tensor's rows, along its first axis. Zip two for PyTorch's `TensorDataset`.
///
/// It holds one copy of the values as they are now, which all workers share. Drop the tensor if you no
/// longer need it.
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
#[doc(alias = "TensorDataset")]
pub fn from_tensor(tensor: &Tensor) -> Result<AnyArray> {
    let refuse = |cause: String| Error::argument(format!("{NAME}: {cause}"));
    let dtype = check(tensor).map_err(refuse)?;
    let values = row_major_bytes(tensor, dtype).map_err(refuse)?;
    let shape = tensor.size().into_iter().map(|length| length as usize).collect();
    array_in_memory(NAME, values, dtype, shape)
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
    let kind = tensor.f_kind().map_err(|error| first_line(&error))?;
    dtype_of(kind).ok_or_else(|| format!("no batch holds Kind::{kind:?}; convert it with `to_kind`"))
}

fn row_major_bytes(tensor: &Tensor, dtype: DType) -> Result<Vec<u8>, String> {
    let (count, mut bytes) = (tensor.numel(), Vec::new());
    let length = count.saturating_mul(dtype.size());
    bytes.try_reserve_exact(length).map_err(|_| format!("no memory for a copy of {length} bytes"))?;
    bytes.resize(length, 0);
    // A view can be marked as negated, and its memory then holds other values than it does.
    let copied = tensor.f_resolve_neg().and_then(|values| values.f_copy_data_u8(&mut bytes, count));
    copied.map(|()| bytes).map_err(|error| first_line(&error))
}
