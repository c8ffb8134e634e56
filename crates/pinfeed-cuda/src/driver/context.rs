//! A device's primary context, which the framework uses too.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cudarc::driver::{DriverError, result, sys};
use parking_lot::Mutex;
use pinfeed_core::BoxError;

use super::{Result, check_device, describe};

/// One ring's hold on a primary context. Everything that the ring makes keeps it alive.
pub struct Context {
    ordinal: usize,
    device: sys::CUdevice,
    handle: sys::CUcontext,
    /// The first failure that had no caller to go to, until `check` reports it.
    unreported: Mutex<Option<BoxError>>,
    pub pinned_bytes: AtomicU64,
    pub device_bytes: AtomicU64,
}

// SAFETY: the driver lets any number of threads use a context at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn retain(ordinal: usize) -> Result<Arc<Self>> {
        check_device(ordinal)?;
        let failed = |error| failure(ordinal, "opening the device", error);
        let device = result::device::get(ordinal as i32).map_err(failed)?;
        // SAFETY: the driver has just given us `device`.
        let handle = unsafe { result::primary_ctx::retain(device) }.map_err(failed)?;
        let (unreported, pinned_bytes, device_bytes) = Default::default();
        Ok(Arc::new(Self { ordinal, device, handle, unreported, pinned_bytes, device_bytes }))
    }

    /// Makes `call` with this context current, and leaves the thread's current device as it was.
    /// `action` names the call in its error.
    pub fn call<T>(
        &self,
        action: &str,
        call: impl FnOnce() -> std::result::Result<T, DriverError>,
    ) -> Result<T> {
        let failed = |error| failure(self.ordinal, action, error);
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { sys::cuCtxPushCurrent_v2(self.handle) }.result().map_err(failed)?;
        let outcome = call();
        // SAFETY: this pops what was pushed above, and the driver writes only to the temporary.
        let popped = unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) }.result();
        // Returning this error would lose whatever `call` has made.
        self.note(popped.map_err(failed));
        outcome.map_err(failed)
    }

    /// Waits for all the work that any stream of the device has been given.
    pub fn synchronize(&self) -> Result<()> {
        self.call("waiting for the device", result::ctx::synchronize)
    }

    /// Keeps an error that cannot be returned, as in a `drop`, for the next batch to report.
    pub fn note<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| _ = self.unreported.lock().get_or_insert(error)).ok()
    }

    /// Fails with the error that was noted since the last check, if there is one.
    pub fn check(&self) -> Result<()> {
        self.unreported.lock().take().map_or(Ok(()), Err)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this undoes our own retain, and nothing that we made in the context is still in use.
        let _ = unsafe { result::primary_ctx::release(self.device) };
    }
}

fn failure(ordinal: usize, action: &str, error: DriverError) -> BoxError {
    format!("CUDA device {ordinal}: {action} failed: {}", describe(error)).into()
}
