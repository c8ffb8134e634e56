//! The backend of [pinfeed](https://docs.rs/pinfeed) that delivers tch tensors, on the CPU or on CUDA.
//!
//! Depend on `pinfeed` with its `tch` feature, which re-exports what is public here.

mod cpu;
mod cuda;
mod dataset;
mod form;
mod mps;
mod os;

pub use cuda::device_for;
pub use dataset::from_tensor;
use form::Form;
#[doc(hidden)]
pub use os::load_before_main;
use pinfeed_batch::{
    AnyElement, Backend, BoxError, ColumnLayout, DType, DeviceStream, DeviceTensor, Gpu, HostTensor,
};
use tch::{Device, Tensor};

/// Delivers batches as [`tch::Tensor`]s on one device.
///
/// A tensor is yours: keep, view or change it for as long as you like. On the CPU it is the memory that
/// the workers wrote, with no copy. On CUDA it comes from libtorch's allocator and is filled on
/// libtorch's current stream, from a copy that ran beside your model. For Apple's `Mps` the workers write
/// as they do for the CPU, and `next` copies the batch to the device.
///
/// Pictures are `[N, C, H, W]`; asking for their channels last changes only the strides. tch has no
/// u16, u32 or u64, so these arrive as `Kind::Int64`, and a u64 too large for that is an error.
///
/// ```
/// # use pinfeed_core::Loader;
/// # use pinfeed_tch::Tch;
/// let samples = vec![([0.5_f32, 1.5], 0_i64); 10];
/// let loader = Loader::builder(samples).batch_size(5).build(Tch::new(tch::Device::cuda_if_available()))?;
/// for batch in &loader {
///     let (features, labels) = batch?;
///     assert_eq!((features.size(), labels.size()), (vec![5, 2], vec![5]));
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "pin_memory")]
pub struct Tch {
    device: Device,
}

impl Tch {
    /// Tensors on `device`, which is the CPU, a CUDA device or `Mps`. If it cannot be used, `build` says why.
    pub fn new(device: Device) -> Self {
        Self { device }
    }
}

impl Backend for Tch {
    type Column = Tensor;
    type Tensor<E> = Tensor;

    /// i64 is what libtorch takes for tokens, classes and indices.
    fn element_type(&self, written: DType) -> DType {
        if matches!(written, DType::U16 | DType::U32 | DType::U64) { DType::I64 } else { written }
    }

    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Tensor, BoxError> {
        let tensor = cpu::lend(column)?;
        if self.device == Device::Mps { mps::upload(&tensor) } else { Ok(tensor) }
    }

    fn tensor<E>(column: Tensor) -> Tensor {
        column
    }

    fn gpu(&self) -> Result<Option<Gpu>, BoxError> {
        match self.device {
            Device::Cpu => Ok(None),
            Device::Mps => mps::check().map(|()| None),
            Device::Cuda(ordinal) => cuda::gpu(ordinal).map(Some).map_err(|cause| {
                let cure =
                    "`Device::cuda_if_available()` picks a device that works, and `device_for` a rank's own";
                format!("cannot use Device::Cuda({ordinal}): {cause}; {cure}").into()
            }),
            other => {
                let cure = "load on Device::Cpu and move each batch with `to_device`";
                Err(format!("cannot load onto Device::{other:?}; {cure}").into())
            }
        }
    }

    fn empty(&self, layout: &ColumnLayout) -> Result<DeviceTensor<Tensor>, BoxError> {
        let Device::Cuda(ordinal) = self.device else {
            return Err("only a CUDA device has such tensors".into());
        };
        let tensor = Form::of(layout)?.allocate(self.device)?;
        let address = tensor.data_ptr() as u64;
        // SAFETY: the tensor is dense, and libtorch works in each device's primary context. Its allocator reuses a
        // block only on the stream that was current when the block was made, which orders all its uses.
        Ok(unsafe { DeviceTensor::new(tensor, ordinal, address, layout.bytes()) })
    }

    fn current_stream(&self) -> Result<DeviceStream, BoxError> {
        let Device::Cuda(ordinal) = self.device else { return Err("only a CUDA device has streams".into()) };
        cuda::current_stream(ordinal)
    }
}
