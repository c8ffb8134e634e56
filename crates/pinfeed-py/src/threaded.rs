//! Owning threads on behalf of a Python object.

use std::process;
use std::sync::Arc;

use parking_lot::Mutex;
use pinfeed::Error;
use pyo3::prelude::*;

use crate::error::Result;
use crate::interpreter::try_attach;
use crate::shutdown;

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
        // PyO3 frees what the workers have dropped on whichever thread calls next, and that may run Python.
        shutdown::guard_this_thread();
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
            try_attach(|py| py.detach(|| drop(value.take())));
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
