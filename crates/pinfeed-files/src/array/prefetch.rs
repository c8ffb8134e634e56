//! Asking for a row's memory early. A worker loads a run of samples and then writes them, so the
//! misses of the whole run overlap.

use pinfeed_simd::{CACHE_LINE, prefetch};

/// Enough to find the page and to set the processor's own prefetcher going.
const LINES: usize = 12;

#[inline]
pub(crate) fn start_of(bytes: &[u8]) {
    prefetch(&bytes[..bytes.len().min(LINES * CACHE_LINE)]);
}
