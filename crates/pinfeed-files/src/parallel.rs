//! The threads that open a source.

use std::num::NonZeroUsize;
use std::path::Path;

use pinfeed_core::{Error, ErrorKind, Result};
use rayon::prelude::*;

/// A thread that waits for a subfolder lists others meanwhile, on the same stack.
const STACK_BYTES: usize = 32 << 20;

/// Threads that wait for a server, each with a connection.
const FOR_URLS: usize = 128;

/// Runs `work` in a pool of its own, which ends with it. Rayon's global pool belongs to the user.
pub fn in_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // These threads mostly wait for the disk, so even a small machine gains from several. Each has a file
    // open, so a large one stays far below the usual limit.
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).clamp(8, 32);
    in_pool_of(threads, work)
}

/// As [`in_pool`], for work on `path` and files like it.
pub fn in_pool_for<T: Send>(path: &Path, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if crate::url::is_url(path) { in_pool_of(FOR_URLS, work) } else { in_pool(work) }
}

/// Opens files side by side. Each of `items` is or has a path like `path`.
pub fn open_each<T: Sync, U: Send>(
    path: &Path,
    items: &[T],
    open: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    match items {
        [one] => Ok(vec![open(one)?]),
        _ => in_pool_for(path, || try_map(items, &open)),
    }
}

fn in_pool_of<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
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
        .with_max_len(1)
        .find_map_first(|(result, item)| map(item).map(|value| *result = Some(value)).err());
    first_error.map_or_else(|| Ok(results.into_iter().flatten().collect()), Err)
}
