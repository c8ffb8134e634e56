//! The backend of [pinfeed](https://docs.rs/pinfeed) that delivers tch tensors, on the CPU or on CUDA.
//!
//! Depend on `pinfeed` with its `tch` feature, which re-exports [`Tch`] and [`from_tensor`].

mod cpu;
mod cuda;
mod dataset;
mod form;
mod os;
mod ring;
mod widen;

pub use dataset::from_tensor;
use pinfeed_core::{Backend, BoxError, Host};
use ring::TchRing;
use tch::{Device, Tensor};

/// Delivers batches as [`tch::Tensor`]s on one device.
///
/// A tensor is yours: keep, view or change it for as long as you like. On the CPU it is the memory that
/// the workers wrote, with no copy. On CUDA it comes from libtorch's allocator and is filled on
/// libtorch's current stream, from a copy that ran beside your model.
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
    /// Tensors on `device`, which is the CPU or a CUDA device. If it cannot be used, `build` says why.
    pub fn new(device: Device) -> Self {
        Self { device }
    }
}

impl Backend for Tch {
    type Tensor<E> = Tensor;
    type Ring = TchRing;

    fn open(&self, depth: usize) -> Result<TchRing, BoxError> {
        match self.device {
            Device::Cpu => Host.open(depth).map(TchRing::Cpu),
            Device::Cuda(ordinal) => cuda::open(ordinal, depth).map(|ring| TchRing::Cuda(Box::new(ring))),
            other => {
                let cure = "load on Device::Cpu and move each batch with `to_device`";
                Err(format!("cannot load onto Device::{other:?}; {cure}").into())
            }
        }
    }

    fn tensor<E>(column: Tensor) -> Tensor {
        column
    }
}
