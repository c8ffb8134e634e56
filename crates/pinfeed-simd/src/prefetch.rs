//! Asking for memory before it is read.

/// The bytes in a cache line of most processors.
pub const CACHE_LINE: usize = 64;

/// Starts bringing `bytes` into the processor's second-level cache.
#[inline]
pub fn prefetch(bytes: &[u8]) {
    bytes.iter().step_by(CACHE_LINE).for_each(line);
}

#[inline(always)]
fn line(byte: &u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast());
    }
    // The intrinsic is not stable.
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: every aarch64 processor has the instruction, which changes nothing that a program can see.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) byte, options(readonly, nostack, preserves_flags));
    }
    let _ = byte;
}
