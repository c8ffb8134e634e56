//! What the CUDA ring needs from libtorch: its current stream, and tensors from its allocator.

use std::ffi::c_void;
use std::ptr;

use pinfeed_core::BoxError;
use pinfeed_core::internal::ColumnLayout;
use pinfeed_cuda::{CudaRing, Framework};
use tch::{Cuda, Device, Tensor};

use crate::form::Form;
use crate::os;

type CurrentStream = unsafe extern "C" fn(device: i32, stream: *mut *mut c_void) -> i32;

/// libtorch on one CUDA device.
pub struct Libtorch {
    /// A device that libtorch sees.
    ordinal: usize,
    /// From libtorch's stable C interface. It is looked up, as a CPU build of libtorch lacks it.
    current_stream: CurrentStream,
}

pub fn open(ordinal: usize, depth: usize) -> Result<CudaRing<Libtorch>, BoxError> {
    let libtorch = Libtorch::on(ordinal).map_err(|cause| {
        format!("cannot use Device::Cuda({ordinal}): {cause}; `Device::cuda_if_available()` picks a device that works")
    })?;
    CudaRing::open(ordinal, depth, libtorch)
}

impl Libtorch {
    fn on(ordinal: usize) -> Result<Self, BoxError> {
        pinfeed_cuda::check_device(ordinal)?;
        // Asked before the library is loaded below: libtorch keeps its first answer.
        let sees_device = (ordinal as i64) < Cuda::device_count();
        let library =
            os::libtorch_cuda().ok_or("this libtorch is a CPU build, or libtorch_cuda did not load")?;
        if !sees_device {
            return Err(if cfg!(feature = "load-libtorch-cuda") {
                "the driver sees it and libtorch does not, as when the driver is older than libtorch's CUDA"
            } else {
                "the driver sees it and libtorch does not; turn on pinfeed's `load-libtorch-cuda` feature"
            }
            .into());
        }
        // SAFETY: this is the function's signature, and the library is never unloaded.
        let current_stream = *unsafe { library.get("aoti_torch_get_current_cuda_stream") }?;
        Ok(Self { ordinal, current_stream })
    }
}

// SAFETY: libtorch works in each device's primary context, and never destroys its streams. Its allocator
// reuses a block only on the stream that was current when the block was made, which orders all its uses.
unsafe impl Framework for Libtorch {
    type Tensor = Tensor;

    fn compute_stream(&self) -> Result<*mut c_void, BoxError> {
        let mut stream = ptr::null_mut();
        // SAFETY: libtorch writes one handle, and turns its exceptions into the status.
        match unsafe { (self.current_stream)(self.ordinal as i32, &mut stream) } {
            0 => Ok(stream),
            _ => Err(format!("libtorch has no current stream for CUDA device {}", self.ordinal).into()),
        }
    }

    fn allocate(&self, column: &ColumnLayout) -> Result<(Tensor, u64), BoxError> {
        let tensor = Form::of(column)?.allocate(Device::Cuda(self.ordinal))?;
        let address = tensor.data_ptr() as u64;
        Ok((tensor, address))
    }
}
