//! A worker's memory for pixels on their way to a batch.

use memmap2::MmapMut;

/// What a buffer holds on to for good: a picture of about 600 pixels square.
const KEPT_BYTES: usize = 1 << 20;

/// The memory for larger pictures is freed after this many uses in a row that did not need it.
const PATIENCE: u32 = 8;

/// Bytes that are reused from sample to sample, but do not stay large for one rare large picture.
#[derive(Default)]
pub struct PixelBuffer {
    small: Vec<u8>,
    /// Mapped, since the allocator would keep a freed block in this thread's arena.
    large: Option<MmapMut>,
    small_uses: u32,
}

impl PixelBuffer {
    /// `len` bytes. Taking the same length again gives the same bytes, and any other gives leftovers.
    #[inline]
    pub fn take(&mut self, len: usize) -> &mut [u8] {
        if len > KEPT_BYTES {
            return self.take_large(len);
        }
        self.small_uses = self.small_uses.saturating_add(1);
        if self.small_uses > PATIENCE {
            self.large = None;
        }
        if len > self.small.len() {
            // Room for any later picture, of which only the part that is used becomes memory.
            self.small.reserve_exact(KEPT_BYTES - self.small.len());
            self.small.resize(len, 0);
        }
        &mut self.small[..len]
    }

    fn take_large(&mut self, len: usize) -> &mut [u8] {
        self.small_uses = 0;
        // One that is too small is freed first, so that the old and the new are never held together.
        self.large.take_if(|large| large.len() < len);
        let map = || {
            MmapMut::map_anon(len)
                .unwrap_or_else(|cause| panic!("no memory for {len} bytes of pixels: {cause}"))
        };
        &mut self.large.get_or_insert_with(map)[..len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_large_picture_is_not_paid_for_ever() {
        let mut buffer = PixelBuffer::default();
        buffer.take(5 * KEPT_BYTES)[9] = 1;
        for _ in 0..PATIENCE {
            buffer.take(100)[9] = 2;
        }
        assert_eq!((buffer.take(2 * KEPT_BYTES)[9], buffer.take(100)[9]), (1, 2));
        for _ in 0..PATIENCE {
            buffer.take(KEPT_BYTES);
        }
        assert!(buffer.large.is_none() && buffer.small.capacity() == KEPT_BYTES);
    }
}
