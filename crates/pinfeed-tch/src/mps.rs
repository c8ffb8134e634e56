//! Apple's GPU. Its batches are made in the host's memory, as for the CPU.

use pinfeed_batch::BoxError;
use tch::{Device, Tensor};

use crate::form::first_line;

pub fn check() -> Result<(), BoxError> {
    if !tch::utils::has_mps() {
        return Err(
            "cannot use Device::Mps: libtorch sees no Metal device, which needs macOS; use Device::Cpu"
                .into(),
        );
    }
    Ok(())
}

/// Waits for the copy, so the host's buffer is free for the next batch.
pub fn upload(tensor: &Tensor) -> Result<Tensor, BoxError> {
    tensor.f_to_device(Device::Mps).map_err(|error| {
        let (kind, cause) = (tensor.kind(), first_line(&error));
        format!("libtorch could not copy a tensor of {kind:?} to Device::Mps: {cause}").into()
    })
}
