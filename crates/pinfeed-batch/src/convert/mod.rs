//! Turning interleaved u8 pixels into a tensor's rows: transposed, normalised and in their final type.
//!
//! [`Conversion::table`] defines the result. A GPU looks values up in it. A CPU computes the same
//! two roundings instead, which is several times faster than gathering, and tests hold it to the table.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod conversion;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(test)]
mod tests;

pub use conversion::Conversion;
use half::{bf16, f16};
use pinfeed_simd::InstructionSet;

use crate::DType;

impl Conversion {
    /// The output for each of the 256 values of each channel, channel by channel, as native bytes.
    pub fn table(&self) -> Vec<u8> {
        let size = self.output.size();
        let mut table = vec![0; self.channels * 256 * size];
        for (entry, bytes) in table.chunks_exact_mut(size).enumerate() {
            let value = self.value(entry / 256, entry as u8);
            match self.output {
                DType::F32 => bytes.copy_from_slice(&value.to_ne_bytes()),
                DType::F16 => bytes.copy_from_slice(&f16::from_f32(value).to_ne_bytes()),
                DType::BF16 => bytes.copy_from_slice(&bf16::from_f32(value).to_ne_bytes()),
                _ => bytes[0] = value as u8,
            }
        }
        table
    }

    /// Converts one picture. `bypass_cache` is for a batch too large to be in the cache when it is read.
    pub fn apply(&self, pixels: &[u8], row: &mut [u8], bypass_cache: bool) {
        self.apply_with(InstructionSet::best(), pixels, row, bypass_cache);
    }

    fn apply_with(&self, set: InstructionSet, pixels: &[u8], row: &mut [u8], bypass_cache: bool) {
        assert!(pixels.len().is_multiple_of(self.channels) && row.len() == pixels.len() * self.output.size());
        if self.output == DType::U8 && !self.transposes() {
            return row.copy_from_slice(pixels);
        }
        let done = match set {
            // SAFETY: the processor has AVX2 and F16C, as the guard checks.
            #[cfg(target_arch = "x86_64")]
            set if set.has_avx2() => unsafe { avx2::convert(self, pixels, row, bypass_cache) },
            // SAFETY: the processor has NEON, as the guard checks.
            #[cfg(target_arch = "aarch64")]
            set if set.has_neon() && self.output == DType::F16 => unsafe {
                neon::convert_to_f16(self, pixels, row)
            },
            _ => 0,
        };
        // Only AVX2 has stores that bypass the cache.
        let _ = bypass_cache;
        portable::convert(self, pixels, row, done);
    }
}
