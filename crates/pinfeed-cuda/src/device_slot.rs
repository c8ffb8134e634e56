//! The device's memory for one batch, as it was staged.

use std::sync::Arc;

use crate::driver::{Context, DeviceMemory, Result};
use crate::fence::Fence;
use crate::kernel::Kernels;
use crate::pool::Reusable;

pub struct DeviceSlot {
    pub memory: DeviceMemory,
    /// Follows the latest copy into the slot, on the side stream.
    pub ready: Fence,
    /// Follows the latest read of the slot, on the compute stream.
    pub free: Fence,
    /// Every launch reads a slot. So these outlive their launches with no wait for the whole device, which
    /// would void the capture of a graph.
    pub kernels: Arc<Kernels>,
}

impl DeviceSlot {
    pub fn new(context: &Arc<Context>, kernels: &Arc<Kernels>, bytes: usize) -> Result<Self> {
        let (ready, free) = (Fence::new(context)?, Fence::new(context)?);
        // No queued work uses memory that comes from the driver, so `free` needs no first record.
        Ok(Self { memory: DeviceMemory::allocate(context, bytes)?, ready, free, kernels: kernels.clone() })
    }
}

impl Reusable for DeviceSlot {
    fn capacity(&self) -> usize {
        self.memory.len
    }

    fn is_sound(&self) -> bool {
        !self.ready.is_broken() && !self.free.is_broken()
    }
}

impl Drop for DeviceSlot {
    fn drop(&mut self) {
        let waited = self.ready.wait().and_then(|()| self.free.wait());
        if waited.is_err() {
            std::mem::forget(self.kernels.clone());
        }
        let context = self.free.event().context();
        // SAFETY: both streams have finished with the slot. If that is not known, the memory is leaked.
        context.note(waited.and_then(|()| unsafe { self.memory.free(context) }));
    }
}
