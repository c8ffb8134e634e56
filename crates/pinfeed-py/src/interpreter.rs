//! Good manners towards the interpreter: its lock, its signals and its forks.

use std::cell::OnceCell;
use std::process;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use parking_lot::Mutex;
use pinfeed::{BoxError, Error};
use pyo3::ffi;
use pyo3::prelude::*;

use crate::error::Result;

/// The longest that a wait goes on without looking for Ctrl-C.
const BETWEEN_SIGNALS: Duration = Duration::from_millis(50);

/// Calls `poll` without the GIL until it is ready, or a signal's handler raises.
pub fn wait<T: Send>(py: Python<'_>, mut poll: impl FnMut(Duration) -> Poll<T> + Send) -> PyResult<T> {
    loop {
        if let Poll::Ready(value) = py.detach(|| poll(BETWEEN_SIGNALS)) {
            return Ok(value);
        }
        py.check_signals()?;
    }
}

/// Runs Python from a worker, which stays one Python thread: its `threading.local`s last, and no call makes a new one.
pub fn attach<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> std::result::Result<T, BoxError> {
    thread_local!(static STATE: OnceCell<ThreadState> = const { OnceCell::new() });
    // SAFETY: this only reads a value of the thread's, and needs no GIL.
    let is_ours = unsafe { ffi::PyGILState_GetThisThreadState() }.is_null();
    let outcome = Python::try_attach(|py| {
        if is_ours {
            // SAFETY: we hold the GIL, so this only counts one more hold on the thread's state.
            STATE.with(|state| _ = state.get_or_init(|| ThreadState(unsafe { ffi::PyGILState_Ensure() })));
        }
        call(py)
    });
    Ok(outcome.ok_or("the interpreter is shutting down")??)
}

struct ThreadState(ffi::PyGILState_STATE);

impl Drop for ThreadState {
    fn drop(&mut self) {
        // SAFETY: this undoes our own hold, on the thread that took it, and with the GIL as it was then.
        Python::try_attach(|_| unsafe { ffi::PyGILState_Release(self.0) });
    }
}

/// A value that owns threads. It is dropped without the GIL, which they may need, and is refused after a fork,
/// which they do not survive.
pub struct Threaded<T: Send + Sync> {
    value: Mutex<Option<Arc<T>>>,
    process: u32,
}

impl<T: Send + Sync> Threaded<T> {
    pub fn new(value: T) -> Self {
        Self { value: Mutex::new(Some(Arc::new(value))), process: process::id() }
    }

    /// Calls `call` on the value, without the GIL.
    pub fn with<U: Send>(&self, py: Python<'_>, call: impl FnOnce(&T) -> U + Send) -> Result<U> {
        let value = self.get()?;
        Ok(py.detach(move || call(&value)))
    }

    /// For a call that is too short to give up the GIL for, as taking it back may take milliseconds.
    pub fn get(&self) -> Result<Arc<T>> {
        if process::id() != self.process {
            let cause = "this was started in another process, and its threads do not survive a fork; \
                         make it in the process that uses it";
            return Err(Error::argument(cause).into());
        }
        Ok(self.value.lock().clone().ok_or_else(|| Error::argument("the loader has been closed"))?)
    }

    pub fn close(&self) {
        if process::id() == self.process {
            let mut value = self.value.lock().take();
            Python::try_attach(|py| py.detach(|| drop(value.take())));
            // The interpreter is shutting down, and the threads can no longer end.
            std::mem::forget(value);
        }
    }
}

impl<T: Send + Sync> Drop for Threaded<T> {
    fn drop(&mut self) {
        self.close();
        // After a fork, its locks may be held by threads that no longer exist.
        std::mem::forget(self.value.get_mut().take());
    }
}
