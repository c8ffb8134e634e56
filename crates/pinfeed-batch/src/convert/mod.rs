//! Turning interleaved u8 pixels into a tensor's rows: transposed, normalised and in their final type.
//!
//! [`Conversion::table`] defines the result. A GPU looks values up in it. A CPU computes the same
//! two roundings instead, which is several times faster than gathering, and tests hold it to the table.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod conversion;
mod portable;
#[cfg(test)]
mod tests;

pub use conversion::Conversion;

use crate::DType;

impl Conversion {
    /// The output for each of the 256 values of each channel, channel by channel, as native bytes.
    pub fn table(&self) -> Vec<u8> {
        let size = self.output.size();
        let mut table = vec![0; self.channels * 256 * size];
        for (entry, bytes) in table.chunks_exact_mut(size).enumerate() {
            portable::store(self.output, self.value(entry / 256, entry as u8), bytes);
        }
        table
    }

    /// Converts one picture. `bypass_cache` is for a batch too large to be in the cache when it is read.
    pub fn apply(&self, pixels: &[u8], row: &mut [u8], bypass_cache: bool) {
        assert!(pixels.len().is_multiple_of(self.channels) && row.len() == pixels.len() * self.output.size());
        if self.output == DType::U8 && !self.transposes() {
            return row.copy_from_slice(pixels);
        }
        #[cfg(target_arch = "x86_64")]
        let done = avx2::convert(self, pixels, row, bypass_cache);
        #[cfg(not(target_arch = "x86_64"))]
        let (done, _) = (0, bypass_cache);
        portable::convert(self, pixels, row, done);
    }
}
