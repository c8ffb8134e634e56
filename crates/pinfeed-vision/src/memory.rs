//! Large allocations that fail as errors.
//!
//! Other crates' decoders abort when memory is refused. So work that allocates says first how much it
//! needs, and runs only if the process may have that much.

use std::io;

use memmap2::MmapMut;
use parking_lot::{Condvar, Mutex};

/// Less than this is not checked, so an ordinary picture costs no lock and no system call.
const UNCHECKED_BYTES: usize = 64 << 20;

/// What is left free under a limit, for all that is not checked.
const MARGIN_BYTES: usize = 128 << 20;

/// Without a limit, a system refuses only what is beyond its whole memory, which is more than this.
const ALWAYS_GRANTED_BYTES: usize = 1 << 30;

/// What the work in flight may still allocate. It is counted only under a limit.
static PROMISED: Mutex<usize> = Mutex::new(0);
static PROMISE_ENDED: Condvar = Condvar::new();

struct Promise(usize);

impl Drop for Promise {
    fn drop(&mut self) {
        *PROMISED.lock() -= self.0;
        PROMISE_ENDED.notify_all();
    }
}

/// Runs `work`, which allocates at most `bytes`, unless they would be refused.
///
/// It waits for other such work that is in the way, so `work` must call neither this nor the user's code.
#[inline]
pub fn with_memory<T>(bytes: usize, work: impl FnOnce() -> T) -> io::Result<T> {
    let _promise = if bytes < UNCHECKED_BYTES { None } else { promise(bytes)? };
    Ok(work())
}

#[cold]
fn promise(bytes: usize) -> io::Result<Option<Promise>> {
    if bytes_under_limits().is_none() {
        if bytes > ALWAYS_GRANTED_BYTES {
            MmapMut::map_anon(bytes).map_err(|cause| no_memory(bytes, cause))?;
        }
        return Ok(None);
    }
    // A trial mapping will not do here: it would take, for a moment, what another thread was promised.
    let mut promised = PROMISED.lock();
    while let Some(left) = bytes_under_limits().filter(|&left| left < *promised + bytes + MARGIN_BYTES) {
        if *promised == 0 {
            let left = left.saturating_sub(MARGIN_BYTES) >> 20;
            return Err(no_memory(bytes, format!("the process's `ulimit` leaves {left} MiB")));
        }
        PROMISE_ENDED.wait(&mut promised);
    }
    *promised += bytes;
    Ok(Some(Promise(bytes)))
}

pub fn no_memory(bytes: usize, cause: impl std::fmt::Display) -> io::Error {
    let message = format!("there is no memory for the {} MiB that the image needs: {cause}", bytes >> 20);
    io::Error::new(io::ErrorKind::OutOfMemory, message)
}

/// How much more the limits on the address space and on data allow, if either is set.
#[cfg(target_os = "linux")]
fn bytes_under_limits() -> Option<usize> {
    use rustix::process::{Resource, getrlimit};

    let left = |(resource, column)| {
        let limit = usize::try_from(getrlimit(resource).current?).ok()?;
        let pages: usize =
            std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(column)?.parse().ok()?;
        Some(limit.saturating_sub(pages * rustix::param::page_size()))
    };
    [(Resource::As, 0), (Resource::Data, 5)].into_iter().filter_map(left).min()
}

#[cfg(not(target_os = "linux"))]
fn bytes_under_limits() -> Option<usize> {
    None
}
