//! A worker's memory for pixels on their way to a batch.

/// What a buffer may hold on to for good: a megapixel of RGB.
const KEPT_BYTES: usize = 3 << 20;

/// A larger buffer is freed after this many uses in a row that did not need it.
const PATIENCE: u32 = 8;

/// Bytes that are reused from sample to sample, but do not stay large for one rare large picture.
#[derive(Default)]
pub struct PixelBuffer {
    bytes: Vec<u8>,
    small_uses: u32,
}

impl PixelBuffer {
    /// `len` bytes, with whatever was left in them.
    #[inline]
    pub fn take(&mut self, len: usize) -> &mut [u8] {
        let is_oversized = self.bytes.len() > KEPT_BYTES && len <= KEPT_BYTES;
        self.small_uses = if is_oversized { self.small_uses + 1 } else { 0 };
        if len > self.bytes.len() || self.small_uses > PATIENCE {
            // Freed first, so that the old and the new are never held together.
            self.bytes = Vec::new();
            self.bytes = vec![0; len];
        }
        &mut self.bytes[..len]
    }
}
