//! The one place where [pinfeed](https://docs.rs/pinfeed) asks what the processor can do.
//!
//! A loop that the compiler turns into vectors is written once, and [`InstructionSet::run`] compiles it for each
//! set. A kernel in intrinsics is called where `has_avx2` or
//! `has_neon` allows it.
//!
//! ```
//! use pinfeed_simd::InstructionSet;
//!
//! let mut levels = [100_u8; 256];
//! InstructionSet::best().run(
//!     #[inline(always)]
//!     || levels.iter_mut().for_each(|level| *level = level.saturating_add(200)),
//! );
//! assert_eq!(levels, [255; 256]);
//! ```

mod prefetch;
mod set;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use prefetch::{CACHE_LINE, prefetch};
pub use set::InstructionSet;
