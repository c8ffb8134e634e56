//! Page-locked memory and the device's memory.
//!
//! Neither is freed by a `drop`: only its owner knows when the device has finished with it.

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use super::{Context, Result};

/// `CU_MEMHOSTALLOC_PORTABLE`. Not write-combined, which would be slow for a worker to read back.
const PORTABLE: u32 = 1;

/// Zeroed host memory, aligned to a page, which the device can copy from while the host goes on.
pub struct PinnedMemory {
    pub start: NonNull<u8>,
    pub len: usize,
}

// SAFETY: it is an address and a length, and reaching the bytes takes `unsafe`.
unsafe impl Send for PinnedMemory {}
// SAFETY: as above.
unsafe impl Sync for PinnedMemory {}

impl PinnedMemory {
    pub fn allocate(context: &Context, len: usize) -> Result<Self> {
        let (action, mut start) = (format!("pinning {len} bytes of host memory"), ptr::null_mut());
        // SAFETY: the memory is initialised below, before anything reads it.
        context.call(&action, |driver| unsafe { (driver.cuMemHostAlloc)(&mut start, len, PORTABLE) })?;
        let start = NonNull::new(start).ok_or("the driver gave no pinned memory")?;
        // SAFETY: the allocation holds `len` bytes.
        unsafe { start.write_bytes(0, len) };
        context.pinned_bytes.fetch_add(len as u64, Relaxed);
        Ok(Self { start, len })
    }

    /// # Safety
    ///
    /// No queued work uses the memory, and nothing uses `self` afterwards.
    pub unsafe fn free(&self, context: &Context) -> Result<()> {
        let start = self.start.as_ptr();
        // SAFETY: the caller's promise.
        context.call("freeing pinned memory", |driver| unsafe { (driver.cuMemFreeHost)(start) })?;
        context.pinned_bytes.fetch_sub(self.len as u64, Relaxed);
        Ok(())
    }
}

/// Memory on the device, from the driver and so outside the framework's allocator.
pub struct DeviceMemory {
    pub start: u64,
    pub len: usize,
}

impl DeviceMemory {
    pub fn allocate(context: &Context, len: usize) -> Result<Self> {
        let (action, mut start) = (format!("allocating {len} bytes"), 0);
        // SAFETY: only bytes that a copy has written are ever read.
        context.call(&action, |driver| unsafe { (driver.cuMemAlloc_v2)(&mut start, len) })?;
        context.device_bytes.fetch_add(len as u64, Relaxed);
        Ok(Self { start, len })
    }

    /// # Safety
    ///
    /// No queued work uses the memory, and nothing uses `self` afterwards.
    pub unsafe fn free(&self, context: &Context) -> Result<()> {
        // SAFETY: the caller's promise.
        context.call("freeing memory", |driver| unsafe { (driver.cuMemFree_v2)(self.start) })?;
        context.device_bytes.fetch_sub(self.len as u64, Relaxed);
        Ok(())
    }
}
