//! The random numbers behind orders and augmentation.
//!
//! Saved states rely on every value drawn here, so nothing in this file may change its results.

use std::ops::Range;

/// SplitMix64's increment, 2^64 divided by the golden ratio.
pub(crate) const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's finaliser: a bijection in which every input bit reaches every output bit.
pub(crate) const fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// What a generator is for. Generators with different purposes are independent.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Order = 1,
    Sample = 2,
    Batch = 3,
    Replacement = 4,
    Split = 5,
    Lane = 6,
}

/// A small, fast generator whose values are the same on every machine and in every version.
///
/// It is SplitMix64, and is not fit for cryptography.
#[derive(Clone, Debug)]
pub struct Rng {
    state: u64,
}

impl Rng {
    /// The generator for `seed`.
    pub fn new(seed: u64) -> Self {
        Self { state: mix(seed.wrapping_add(GAMMA)) }
    }

    pub(crate) fn for_epoch(seed: u64, epoch: u64, purpose: Purpose) -> Self {
        Self::new(seed).branch(purpose as u64).branch(epoch)
    }

    /// An independent generator for each `key`, such as a view's number. This one does not advance.
    // The key is hashed in, never added, so that seed 1 in epoch 0 has nothing to do with seed 0 in epoch 1.
    #[inline]
    pub fn branch(&self, key: u64) -> Self {
        // The product keeps the seed and the first key from being interchangeable.
        Self { state: mix(self.state.wrapping_mul(GAMMA) ^ mix(key.wrapping_add(GAMMA))) }
    }

    /// 64 random bits. Use them to seed a generator of the `rand` crate for other distributions.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.state = self.state.wrapping_add(GAMMA);
        mix(self.state)
    }

    /// A number drawn evenly from `range`.
    #[inline]
    pub fn uniform(&mut self, range: Range<f64>) -> f64 {
        let unit = (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
        range.start + unit * (range.end - range.start)
    }

    /// A whole number drawn evenly from `0..end`, or 0 if `end` is 0.
    #[inline]
    pub fn below(&mut self, end: usize) -> usize {
        // The bias is under `end` / 2^64: far below what any run could observe.
        ((u128::from(self.next_u64()) * end as u128) >> 64) as usize
    }

    /// `true` with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform(0.0..1.0) < probability
    }

    /// A number from the standard normal distribution.
    pub fn normal(&mut self) -> f64 {
        let radius = libm::sqrt(-2.0 * libm::log(1.0 - self.uniform(0.0..1.0)));
        radius * libm::cos(self.uniform(0.0..std::f64::consts::TAU))
    }

    /// Puts `items` in an order drawn evenly from all orders.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
