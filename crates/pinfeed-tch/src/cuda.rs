//! libtorch's CUDA devices, and their current streams.

use std::ptr;
use std::sync::atomic::Ordering;

use pinfeed_batch::{BoxError, DeviceStream, Gpu};
use pinfeed_core::Launch;
use tch::{Cuda, Device};

use crate::os;

/// This process's own GPU, or the CPU if libtorch sees none.
///
/// It is right whether the launcher shows each process all GPUs or, like `srun --gpus-per-task=1`, only its own.
///
/// ```
/// # use pinfeed_core::{Launch, loader};
/// # use pinfeed_tch::{Tch, device_for};
/// let launch = Launch::from_env()?;
/// let loader = loader(vec![0.5_f32; 100]).shard_for(&launch).build(Tch::new(device_for(&launch)))?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[doc(alias("set_device", "local_rank"))]
pub fn device_for(launch: &Launch) -> Device {
    launch.gpu(Cuda::device_count() as usize).map_or(Device::Cpu, Device::Cuda)
}

/// The device, if both the driver and libtorch see it.
pub fn gpu(ordinal: usize) -> Result<Gpu, BoxError> {
    let gpu = pinfeed_cuda::cuda(ordinal)?;
    // Asked before the library is loaded below: libtorch keeps its first answer.
    let sees_device = (ordinal as i64) < Cuda::device_count();
    os::libtorch_cuda()?;
    match (sees_device, os::IS_LOADED_EARLY.load(Ordering::Relaxed)) {
        (true, _) => Ok(gpu),
        (false, true) => {
            Err("the driver sees it and libtorch does not, as when the driver is older than libtorch's CUDA"
                .into())
        }
        (false, false) => {
            Err("the driver sees it and libtorch does not; turn on pinfeed's `load-libtorch-cuda` feature"
                .into())
        }
    }
}

pub fn current_stream(ordinal: usize) -> Result<DeviceStream, BoxError> {
    let (ask, mut stream) = (os::libtorch_cuda()?.current_stream, ptr::null_mut());
    // SAFETY: libtorch writes one handle, and turns its exceptions into the status. It never destroys its streams,
    // which belong to each device's primary context.
    unsafe {
        match ask(ordinal.try_into()?, &mut stream) {
            0 => Ok(DeviceStream::new(ordinal, stream)),
            _ => Err(format!("libtorch has no current stream for CUDA device {ordinal}").into()),
        }
    }
}
