//! Page-locked memory and the device's memory.
//!
//! Neither is freed by a `drop`: only its owner knows when the device has finished with it.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use cudarc::driver::{result, sys};

use super::{Context, Result};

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
        // Not write-combined, which would be slow for a worker to read back.
        // SAFETY: the memory is initialised below, before anything reads it.
        let allocate = || unsafe { result::malloc_host(len, sys::CU_MEMHOSTALLOC_PORTABLE) };
        let start = context.call(&format!("pinning {len} bytes of host memory"), allocate)?;
        let start = NonNull::new(start.cast::<u8>()).ok_or("the driver gave no pinned memory")?;
        // SAFETY: the allocation holds `len` bytes.
        unsafe { start.write_bytes(0, len) };
        context.pinned_bytes.fetch_add(len as u64, Relaxed);
        Ok(Self { start, len })
    }

    /// # Safety
    ///
    /// No queued work uses the memory, and nothing uses `self` afterwards.
    pub unsafe fn free(&self, context: &Context) -> Result<()> {
        // SAFETY: the caller's promise.
        context.call("freeing pinned memory", || unsafe { result::free_host(self.start.as_ptr().cast()) })?;
        context.pinned_bytes.fetch_sub(self.len as u64, Relaxed);
        Ok(())
    }
}

/// Memory on the device, from the driver and so outside the framework's allocator.
pub struct DeviceMemory {
    pub start: sys::CUdeviceptr,
    pub len: usize,
}

impl DeviceMemory {
    pub fn allocate(context: &Context, len: usize) -> Result<Self> {
        // SAFETY: only bytes that a copy has written are ever read.
        let allocate = || unsafe { result::malloc_sync(len) };
        let start = context.call(&format!("allocating {len} bytes"), allocate)?;
        context.device_bytes.fetch_add(len as u64, Relaxed);
        Ok(Self { start, len })
    }

    /// # Safety
    ///
    /// No queued work uses the memory, and nothing uses `self` afterwards.
    pub unsafe fn free(&self, context: &Context) -> Result<()> {
        // SAFETY: the caller's promise.
        context.call("freeing memory", || unsafe { result::free_sync(self.start) })?;
        context.device_bytes.fetch_sub(self.len as u64, Relaxed);
        Ok(())
    }
}
