//! Good manners towards the interpreter: its lock and its signals.

use std::cell::OnceCell;
use std::task::Poll;
use std::time::Duration;

use pinfeed::BoxError;
use pyo3::call::PyCallArgs;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::shutdown;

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

/// Calls a module's function, on whatever thread has called us.
pub fn call<'py>(
    py: Python<'py>,
    module: &str,
    function: &str,
    arguments: impl PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    shutdown::guard_this_thread();
    py.import(module)?.call_method1(function, arguments)
}

/// Runs Python from a worker, which stays one Python thread: its `threading.local`s last, and no call makes a new one.
pub fn attach<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, BoxError> {
    thread_local!(static STATE: OnceCell<ThreadState> = const { OnceCell::new() });
    // SAFETY: this only reads a value of the thread's, and needs no GIL.
    let is_ours = unsafe { ffi::PyGILState_GetThisThreadState() }.is_null();
    let outcome = try_attach(|py| {
        if is_ours {
            // SAFETY: we hold the GIL, so this only counts one more hold on the thread's state.
            STATE.with(|state| _ = state.get_or_init(|| ThreadState(unsafe { ffi::PyGILState_Ensure() })));
        }
        call(py)
    });
    Ok(outcome.ok_or("the interpreter is shutting down")??)
}

/// `None` once the interpreter is shutting down.
pub fn try_attach<T>(call: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    shutdown::guard_this_thread();
    Python::try_attach(|py| shutdown::guarded(|| call(py)))
}

struct ThreadState(ffi::PyGILState_STATE);

impl Drop for ThreadState {
    fn drop(&mut self) {
        // PyO3 takes a thread that the interpreter has ended inside a call for one that still holds the GIL.
        if !shutdown::has_begun() {
            // SAFETY: this undoes our own hold, on the thread that took it, and with the GIL as it was then.
            try_attach(|_| unsafe { ffi::PyGILState_Release(self.0) });
        }
    }
}
