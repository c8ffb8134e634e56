//! A device's primary context, which the framework uses too.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use pinfeed_batch::BoxError;

use super::Result;
use super::library::{Driver, Handle, Status};

/// `CU_STREAM_CAPTURE_MODE_RELAXED`.
const RELAXED: i32 = 2;

/// One ring's hold on a primary context. Everything that the ring makes keeps it alive.
pub struct Context {
    driver: &'static Driver,
    pub ordinal: usize,
    device: i32,
    handle: Handle,
    /// The first failure that had no caller to go to, until `check` reports it.
    unreported: Mutex<Option<BoxError>>,
    pub pinned_bytes: AtomicU64,
    pub device_bytes: AtomicU64,
}

impl Context {
    /// `ordinal` must have passed `check_device`.
    pub fn retain(ordinal: usize) -> Result<Arc<Self>> {
        let (driver, mut device, mut handle) = (Driver::get()?, 0, Handle::NULL);
        let opened = |status| check(driver, ordinal, "opening the device", status);
        // SAFETY: the driver checks both numbers.
        unsafe {
            opened((driver.cuDeviceGet)(&mut device, ordinal as i32))?;
            opened((driver.cuDevicePrimaryCtxRetain)(&mut handle, device))?;
        }
        let (unreported, pinned_bytes, device_bytes) = Default::default();
        Ok(Arc::new(Self { driver, ordinal, device, handle, unreported, pinned_bytes, device_bytes }))
    }

    /// Runs `body` with this context current, and leaves the thread's current device as it was.
    pub fn enter<T>(&self, action: &str, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let checked = |status| check(self.driver, self.ordinal, action, status);
        // SAFETY: the context is retained for as long as `self` lives.
        checked(unsafe { (self.driver.cuCtxPushCurrent_v2)(self.handle) })?;
        let outcome = body();
        // Returning this error would lose whatever `body` has made.
        // SAFETY: this pops what was pushed above.
        self.note(checked(unsafe { (self.driver.cuCtxPopCurrent_v2)(&mut { Handle::NULL }) }));
        outcome
    }

    /// Makes one call of the driver in this context. `action` names it in its error.
    ///
    /// While any thread captures a graph, an allocation or a wait on any other voids the capture, unless that
    /// thread has said that its calls have nothing to do with it. Ours have not.
    pub(super) fn call(&self, action: &str, call: impl FnOnce(&Driver) -> Status) -> Result<()> {
        let (checked, mut mode) = (|status| check(self.driver, self.ordinal, action, status), RELAXED);
        // SAFETY: the mode is a valid one, and then the one that the thread had.
        let mut exchange_mode =
            || checked(unsafe { (self.driver.cuThreadExchangeStreamCaptureMode)(&mut mode) });
        self.enter(action, || {
            exchange_mode()?;
            let status = call(self.driver);
            self.note(exchange_mode());
            checked(status)
        })
    }

    /// Waits for all the work that any stream of the device has been given.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: it needs only a current context.
        self.call("waiting for the device", |driver| unsafe { (driver.cuCtxSynchronize)() })
    }

    /// The bytes of the device's memory that are free, and all that it has.
    pub fn memory(&self) -> Result<[u64; 2]> {
        let [mut free, mut total] = [0; 2];
        // SAFETY: it needs only a current context.
        self.call("asking for free memory", |driver| unsafe {
            (driver.cuMemGetInfo_v2)(&mut free, &mut total)
        })?;
        Ok([free as u64, total as u64])
    }

    /// As `0000:3B:00.0`.
    pub fn pci_address(&self) -> Result<String> {
        let mut text = [0; 32];
        // SAFETY: the driver writes no more than the length that it is given.
        self.call("asking for its address", |driver| unsafe {
            (driver.cuDeviceGetPCIBusId)(text.as_mut_ptr(), text.len() as i32, self.device)
        })?;
        Ok(CStr::from_bytes_until_nul(&text)?.to_string_lossy().into())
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
        let _ = unsafe { (self.driver.cuDevicePrimaryCtxRelease_v2)(self.device) };
    }
}

fn check(driver: &Driver, ordinal: usize, action: &str, status: Status) -> Result<()> {
    driver.check(status).map_err(|cause| format!("CUDA device {ordinal}: {action} failed: {cause}").into())
}
