//! Asking for a row's memory early. A worker loads a run of samples and then writes them, so the
//! misses of the whole run overlap.

const LINE: usize = 64;

/// Enough to find the page and to set the processor's own prefetcher going.
const LINES: usize = 12;

#[inline]
pub(crate) fn start_of(bytes: &[u8]) {
    bytes.iter().step_by(LINE).take(LINES).for_each(line);
}

#[inline]
fn line(byte: &u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = byte;
}
