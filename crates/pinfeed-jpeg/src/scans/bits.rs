//! Taking bits from the stream, one symbol after another.

use crate::entropy::Bits;

/// A place in the stream. It loads ahead, so that no symbol waits for memory.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    stream: Bits<'a>,
    /// The next `held` bits, first highest. Those below them are zeros or the stream's.
    window: u64,
    held: u32,
    /// The bit after those held, which starts a byte.
    loaded: usize,
}

impl<'a> BitReader<'a> {
    #[inline(always)]
    pub fn at(stream: Bits<'a>, bit: usize) -> Self {
        let mut reader = Self { stream, window: 0, held: 0, loaded: bit / 8 * 8 };
        reader.refill();
        reader.skip(bit as u32 % 8);
        reader
    }

    #[inline(always)]
    pub fn bit(&self) -> usize {
        self.loaded - self.held as usize
    }

    /// Makes the next 56 bits ready, and gives them.
    #[inline(always)]
    pub fn refill(&mut self) -> u64 {
        self.window |= self.stream.window(self.loaded / 8 * 8) >> self.held;
        self.loaded += (63 - self.held as usize) & !7;
        self.held |= 56;
        self.window
    }

    /// Passes bits that are ready.
    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.window <<= count;
        self.held -= count;
    }

    /// Takes bits that are ready, which may be none.
    #[inline(always)]
    pub fn take(&mut self, count: u32) -> u64 {
        let taken = self.window >> 1 >> (63 - count);
        self.skip(count);
        taken
    }

    /// Shifts up to 63 bits into `earlier`, where 32 are ready.
    #[inline(always)]
    pub fn append_to(&mut self, mut earlier: u64, mut count: u32) -> u64 {
        if count > 32 {
            earlier = earlier << 32 | self.take(32);
            count -= 32;
            self.refill();
        }
        earlier << count | self.take(count)
    }
}
