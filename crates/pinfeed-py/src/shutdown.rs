//! Threads that are still running Python when the interpreter ends.
//!
//! Before 3.14, CPython ends such a thread with `pthread_exit` when it next asks for the GIL. glibc then unwinds its
//! stack, where PyO3's and torch's destructors run without the GIL and abort the process. We park the thread
//! instead, as 3.14 does. Waiting for it is no answer, as it may be stuck for good.
//!
//! A user's daemon thread is guarded only once it has used a loader or a replay, or we have called Python on it.

use std::thread;

use pyo3::ffi;

pub fn has_begun() -> bool {
    // SAFETY: this only reads a flag, and needs no GIL.
    unsafe { ffi::Py_IsInitialized() == 0 }
}

/// From now on this thread is parked before it unwinds, should the interpreter end it. Other systems unwind nothing.
///
/// A `longjmp`, as libjpeg's on a corrupt file, undoes this. So it is said again at each call.
pub fn guard_this_thread() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::add_exit_handler();
}

/// Parks a thread that the interpreter ends inside `call` after a `longjmp`, if it unwinds this far.
pub fn guarded<T>(call: impl FnOnce() -> T) -> T {
    struct Unwinding;

    impl Drop for Unwinding {
        fn drop(&mut self) {
            if !thread::panicking() {
                park_if_begun();
            }
        }
    }

    let unwinding = Unwinding;
    let value = call();
    std::mem::forget(unwinding);
    value
}

fn park_if_begun() {
    while has_begun() {
        thread::park();
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::c_int;

    /// `struct _pthread_cleanup_buffer`: a link in a thread's list of handlers.
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Handler {
        routine: extern "C" fn(usize),
        argument: usize,
        cancel_type: c_int,
        /// The address of the next link, or 0.
        older: usize,
    }

    unsafe extern "C" {
        fn _pthread_cleanup_push(handler: *mut Handler, routine: extern "C" fn(usize), argument: usize);
        fn _pthread_cleanup_pop(handler: *mut Handler, execute: c_int);
    }

    /// glibc runs a handler once it has unwound past it. One that is not on the stack counts as passed from the
    /// start, so it runs before any destructor.
    static PARK: Handler = Handler { routine: park, argument: 0, cancel_type: 0, older: 0 };

    extern "C" fn park(_: usize) {
        super::park_if_begun();
    }

    /// Makes `PARK` the thread's list of handlers, if that is empty.
    pub fn add_exit_handler() {
        let mut link = PARK;
        let link = &raw mut link;
        // SAFETY: the push sets `older` to the list, and the pop sets the list to `older`, so `link` is not kept.
        // glibc writes to a handler only as it is pushed, so all threads can share `PARK`, which is never popped.
        unsafe {
            _pthread_cleanup_push(link, park, 0);
            if (*link).older == 0 {
                (*link).older = (&raw const PARK).expose_provenance();
            }
            _pthread_cleanup_pop(link, 0);
        }
    }
}
