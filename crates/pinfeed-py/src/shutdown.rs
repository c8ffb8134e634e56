//! Threads that are still running Python when the interpreter ends.
//!
//! Before 3.14, CPython ends such a thread with `pthread_exit` when it next asks for the GIL. glibc then unwinds its
//! stack, where PyO3's and torch's destructors run without the GIL and abort the process. We park the thread before
//! that, as 3.14 does. Waiting for it is no answer, as it may be stuck for good.
//!
//! Python that PyO3 runs on its own, such as an argument's `__fspath__`, is not covered on a user's daemon thread.

use pyo3::ffi;

pub fn has_begun() -> bool {
    // SAFETY: this only reads a flag, and needs no GIL.
    unsafe { ffi::Py_IsInitialized() == 0 }
}

/// Runs `call`, which never returns if the interpreter ends this thread in it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn parking<T>(call: impl FnOnce() -> T) -> T {
    let _handler = glibc::ExitHandler::push();
    call()
}

/// Other systems end a thread without unwinding it.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn parking<T>(call: impl FnOnce() -> T) -> T {
    call()
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::{c_int, c_void};
    use std::{ptr, thread};

    /// Room for `struct _pthread_cleanup_buffer`: three pointers and an int.
    type Buffer = [usize; 4];

    unsafe extern "C" {
        fn _pthread_cleanup_push(
            buffer: *mut Buffer,
            routine: extern "C" fn(*mut c_void),
            argument: *mut c_void,
        );
        fn _pthread_cleanup_pop(buffer: *mut Buffer, execute: c_int);
    }

    /// glibc runs a handler once it has unwound past the handler's buffer. One on the heap counts as passed from
    /// the start, so it runs before any destructor.
    pub struct ExitHandler(*mut Buffer);

    impl ExitHandler {
        pub fn push() -> Self {
            let buffer = Box::into_raw(Box::default());
            // SAFETY: glibc fills the buffer and links it into this thread's list, which `drop` undoes.
            unsafe { _pthread_cleanup_push(buffer, park, ptr::null_mut()) };
            Self(buffer)
        }
    }

    impl Drop for ExitHandler {
        fn drop(&mut self) {
            // SAFETY: `parking` holds this for the length of a call, so it is the thread's newest handler. Once it
            // is popped, nothing else points to the box.
            unsafe {
                _pthread_cleanup_pop(self.0, 0);
                drop(Box::from_raw(self.0));
            }
        }
    }

    extern "C" fn park(_: *mut c_void) {
        while super::has_begun() {
            thread::park();
        }
    }
}
