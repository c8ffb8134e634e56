//! The instruction sets, and the choice among them.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::sync::LazyLock;
use std::{env, fmt};

#[cfg(target_arch = "x86_64")]
use crate::x86::{avx2, avx512};

/// Names the set to use in place of the widest.
const VARIABLE: &str = "PINFEED_INSTRUCTION_SET";

/// Instructions that kernels may use. Only sets that this processor has can be made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InstructionSet(Set);

/// Unsafe code relies on this: only [`InstructionSet::available`] makes any but `Portable`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Set {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

impl InstructionSet {
    /// Plain Rust, which runs anywhere.
    pub const PORTABLE: Self = Self(Set::Portable);

    /// The widest set that this processor has, or the one that `PINFEED_INSTRUCTION_SET` named at the first call.
    #[inline]
    pub fn best() -> Self {
        static BEST: LazyLock<InstructionSet> = LazyLock::new(|| {
            let sets = InstructionSet::available();
            let widest = sets[sets.len() - 1];
            let Some(name) = env::var_os(VARIABLE).filter(|name| !name.is_empty()) else { return widest };
            find(&sets, &name).unwrap_or_else(|problem| {
                // All sets give the same bytes, so a wrong name is no reason to stop.
                let _ = writeln!(io::stderr(), "pinfeed: {problem}; using {widest}");
                widest
            })
        });
        *BEST
    }

    /// Every set that this processor has, from the portable one to the widest.
    pub fn available() -> Vec<Self> {
        let sets = [
            (Set::Portable, true),
            #[cfg(target_arch = "x86_64")]
            (Set::Avx2, avx2::is_available()),
            #[cfg(target_arch = "x86_64")]
            (Set::Avx512, avx512::is_available()),
            // The kernels take a vector's first lane for its first bytes.
            #[cfg(target_arch = "aarch64")]
            (Set::Neon, cfg!(all(target_feature = "neon", target_endian = "little"))),
        ];
        sets.into_iter().filter(|&(_, is_available)| is_available).map(|(set, _)| Self(set)).collect()
    }

    /// Whether kernels may use AVX2, with BMI1, BMI2, F16C, MOVBE and POPCNT. The AVX-512 set has them too.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn has_avx2(self) -> bool {
        matches!(self.0, Set::Avx2 | Set::Avx512)
    }

    /// Whether kernels may use NEON.
    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    pub fn has_neon(self) -> bool {
        self.0 == Set::Neon
    }

    /// Calls `work`, compiled for this set as far as it is inlined. So mark the closure, and the functions with its
    /// loops, `#[inline(always)]`.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            Set::Portable => run_baseline(work),
            // SAFETY: the processor has the set, or this value would not exist.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { avx2::run(work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => unsafe { avx512::run(work) },
            // All code for this target is compiled with NEON.
            #[cfg(target_arch = "aarch64")]
            Set::Neon => run_baseline(work),
        }
    }
}

/// A function of its own, as for the other sets, so that `work` shares no registers with its caller.
#[inline(never)]
fn run_baseline<T>(work: impl FnOnce() -> T) -> T {
    work()
}

fn find(sets: &[InstructionSet], name: &OsStr) -> Result<InstructionSet, String> {
    let found = sets.iter().find(|set| name.eq_ignore_ascii_case(set.to_string()));
    found.copied().ok_or_else(|| format!("{VARIABLE} is {name:?}, but this processor's sets are {sets:?}"))
}

/// The name that `PINFEED_INSTRUCTION_SET` takes.
impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self.0 {
            Set::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => "avx512",
            #[cfg(target_arch = "aarch64")]
            Set::Neon => "neon",
        })
    }
}

impl fmt::Debug for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
