//! The threads that open a source.

use std::num::NonZeroUsize;

use pinfeed_core::{Error, ErrorKind, Result};
use rayon::prelude::*;

/// A thread that waits for a subfolder lists others meanwhile, on the same stack.
const STACK_BYTES: usize = 32 << 20;

/// Runs `work` in a pool of its own, which ends with it. Rayon's global pool belongs to the user.
pub fn in_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // These threads mostly wait for the disk, so even a small machine gains from several. Each has a file
    // open, so a large one stays far below the usual limit.
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).clamp(8, 32);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .thread_name(|number| format!("pinfeed-open-{number}"))
        .build()
        .map_err(|cause| Error::new(ErrorKind::Device, format!("cannot start a thread: {cause}")))?
        .install(work)
}

/// Maps `items` on the current pool. The error is that of the first item to fail, whatever the timing.
pub fn try_map<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let mut results: Vec<Option<U>> = items.iter().map(|_| None).collect();
    let first_error = results
        .par_iter_mut()
        .zip(items)
        .find_map_first(|(result, item)| map(item).map(|value| *result = Some(value)).err());
    first_error.map_or_else(|| Ok(results.into_iter().flatten().collect()), Err)
}
