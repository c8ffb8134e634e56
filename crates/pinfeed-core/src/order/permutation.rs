//! A random permutation that is computed, not stored.

use crate::Rng;
use crate::rng::mix;

const ROUNDS: usize = 6;

/// Narrower halves mix too poorly, so short permutations are cut out of one of 256 values.
const MIN_BITS: u32 = 8;

/// A Feistel network over the next power of two, applied again until its result is in range.
pub(super) struct Permutation {
    len: u64,
    low_bits: u32,
    high_bits: u32,
    keys: [u64; ROUNDS],
}

impl Permutation {
    pub fn new(len: u64, mut rng: Rng) -> Self {
        let bits = (u64::BITS - len.saturating_sub(1).leading_zeros()).max(MIN_BITS);
        Self {
            len,
            low_bits: bits / 2,
            high_bits: bits - bits / 2,
            keys: std::array::from_fn(|_| rng.next_u64()),
        }
    }

    /// The value at `position`, which must be below the length.
    #[inline]
    pub fn at(&self, position: u64) -> u64 {
        // This ends, as the cycle through `position` comes back to it.
        assert!(position < self.len);
        let mut value = self.encipher(position);
        while value >= self.len {
            value = self.encipher(value);
        }
        value
    }

    #[inline]
    fn encipher(&self, value: u64) -> u64 {
        let (mut high, mut low) = (value >> self.low_bits, value & ((1 << self.low_bits) - 1));
        for [first, second] in self.keys.as_chunks().0 {
            high ^= mix(low ^ first) >> (64 - self.high_bits);
            low ^= mix(high ^ second) >> (64 - self.low_bits);
        }
        high << self.low_bits | low
    }
}
